"""Check the data of a fit, once, and turn them into a `Sample`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._numerics.jet import Array
from .arrays import Numbers, read_numbers, require_components, same_rows
from .covariates import read_covariates
from .frames import row_labels, wrap
from .groups import read_groups, used_groups
from .labels import Labels, same_columns
from .sample import Sample
from .status import classify, trimmed

#: Bounds on the values, which may be one number for each component, and what stands for none.
_BOUNDS = {"entry": "-inf", "at_risk": "-inf", "cutoff": "inf"}


def read_sample(
    x: Any,
    dim: int,
    *,
    stacked: bool = False,
    argument: str = "x",
    shared: bool | Sequence[str] = False,
    weights: Any = None,
    nan_policy: str = "raise",
    censored: Any = None,
    event: Any = None,
    upper: Any = None,
    entry: Any = None,
    at_risk: Any = None,
    cutoff: Any = None,
    exog: Any = None,
    on: Mapping[str, Any] | None = None,
    cluster: Any = None,
) -> tuple[Sample, Labels]:
    """The sample owns its arrays, so later changes to the user's do not reach it."""
    if nan_policy not in ("raise", "omit", "marginal"):
        raise ValueError(f"`nan_policy` must be 'raise', 'omit' or 'marginal', not {nan_policy!r}.")
    if censored is not None and event is not None:
        raise ValueError("`event` is the opposite of `censored`: pass only one of them.")
    shared = _read_shared(shared)
    data, names, index = _read_responses(x, dim, stacked, argument)
    labels = Labels(argument, dim, None if stacked else names, stacked)
    arrays: dict[str, Any] = {"censored": censored, "event": event, "upper": upper}
    arrays |= {"entry": entry, "at_risk": at_risk, "cutoff": cutoff, "weights": weights}
    arrays = {name: given for name, given in arrays.items() if given is not None}
    for name, given in arrays.items():
        numbers = read_numbers(given, name)
        if name in _BOUNDS and numbers.values.shape == (dim,) != data.shape[1:2]:
            numbers = _by_component(numbers, data.shape[1])  # such as a deductible for each
        index = same_rows(index, numbers.index, name)
        if name != "weights" and dim > 1:
            same_columns(names, numbers.columns, name)
        shape = data.shape[:-1] if name == "weights" else data.shape
        arrays[name] = _laid_like(numbers.values, name, shape, labels)
    censored = _read_flags(arrays, labels)
    if weights is not None:
        bad = (arrays["weights"] < 0) | (arrays["weights"] == np.inf)
        labels.refuse(bad, "`weights` must be finite and not negative", arrays["weights"])
    x = np.array(data.transpose(2, 0, 1), order="C")
    exog, covariates, index = read_covariates(exog, on, x.shape, stacked, index)
    clusters = None
    if cluster is not None:
        cluster, clusters = _read_cluster(cluster, x.shape[-1], index)
    gaps = [np.isnan(m).any(axis=(0, 1)) for m in exog] if exog and nan_policy != "raise" else []
    labels = Labels(argument, dim, labels.columns, stacked, covariates, gaps=gaps, index=index)
    rest = {name: array for name, array in arrays.items() if name not in ("censored", "event")}
    sample = Sample(x, exog=exog, cluster=cluster, **rest)
    if arrays or exog or cluster is not None or not np.isfinite(x).all():
        sample = classify(sample, censored, _absent(sample, arrays, nan_policy, labels), labels)
    droppable = not stacked or cluster is not None  # an omitted row must not enlarge a cluster
    if droppable and sample.weights is not None and not sample.weights.any(axis=0).all():
        kept = sample.weights.max(axis=0) > 0
        sample, labels = sample.map(lambda a: a.compress(kept, axis=-1)), replace(labels, kept=kept)
    if sample.size == 0:
        raise ValueError(f"`{argument}` has no rows that are complete and have weight.")
    if sample.cluster is not None and clusters is not None:
        codes, clusters = used_groups(sample.cluster, clusters)
        sample, labels = replace(sample, cluster=codes), replace(labels, clusters=clusters)
    if covariates:
        sample, covariates = covariates.screened(sample, shared)
        labels = replace(labels, covariates=covariates)
    return trimmed(sample), labels


def _read_shared(shared: Any) -> bool | Sequence[str]:
    if isinstance(shared, bool | np.bool_):
        return bool(shared)
    if isinstance(shared, list | tuple) and all(isinstance(name, str) for name in shared):
        return shared
    raise TypeError(f"`shared` must be True, False or a list of names, not {shared!r}.")


def _read_responses(x: Any, dim: int, stacked: bool, argument: str) -> Numbers:
    """The data with the axes (sample, row, component)."""
    names = None
    if stacked and type(x) in (list, tuple):
        parts = [read_numbers(part, argument) for part in x]
        for part in parts if dim > 1 else ():
            names = same_columns(names, part.columns, argument)
        x = [part.values for part in parts]
    data, columns, index = read_numbers(x, argument)
    shape = data.shape
    if dim == 1 and data.ndim == 1 + stacked:
        data = data[..., None]
    if data.ndim != 2 + stacked or (dim == 1 and data.shape[-1] != 1):
        expected = ", ".join(["samples"] * stacked + ["rows"] + [str(dim)] * (dim > 1))
        raise ValueError(
            f"`{argument}` must have the shape ({expected}), but its shape is {shape}."
        )
    require_components(data, dim, argument)
    if data.size == 0:
        raise ValueError(f"`{argument}` is empty: its shape is {shape}.")
    return Numbers(data, names) if stacked else Numbers(data[None], columns, index)


def _by_component(numbers: Numbers, size: int) -> Numbers:
    """Repeat one value for each component in every row. A series' labels name the components."""
    values, columns, index = numbers
    columns = columns if index is None else tuple(map(str, index))
    return Numbers(np.broadcast_to(values, (size, len(values))), columns)


def _laid_like(values: Array, name: str, shape: tuple[int, ...], labels: Labels) -> Array:
    """Copy an argument that is a scalar or has `shape`, perhaps without its sample axis."""
    one = shape[1:2] if labels.dim == 1 else shape[1:]
    allowed = [(), one, shape[1:]] + [(shape[0], *one), shape] * labels.stacked
    if values.shape not in allowed + [(*one, 1)] * (len(one) == 1):
        expected = (shape[0], *one) if labels.stacked else one
        rows = (values.shape[0], shape[1])
        uneven = (
            f" Row {min(rows)} is in only one." if not labels.stacked and len(set(rows)) > 1 else ""
        )
        raise ValueError(
            f"`{name}` must have the shape {expected}, to match `{labels.argument}`, "
            f"but its shape is {values.shape}.{uneven}"
        )
    laid = np.empty(shape[2:] + shape[:2])
    view = laid.transpose(1, 2, 0) if len(shape) == 3 else laid
    view[...] = values.reshape(-1, *shape[1:]) if values.ndim else values
    return laid


def _read_flags(arrays: Mapping[str, Array], labels: Labels) -> Array | None:
    """The codes that `censored` takes, from that or from `event`."""
    if (event := arrays.get("event")) is not None:
        bad = (event != 0) & (event != 1) & ~np.isnan(event)
        labels.refuse(bad, "`event` must be 1 (observed) or 0 (right-censored)", event)
        return 1 - event
    if (censored := arrays.get("censored")) is not None:
        bad = (censored != 0) & (np.abs(censored) != 1) & ~np.isnan(censored)
        meaning = "0 (observed), 1 (right-censored) or -1 (left-censored)"
        labels.refuse(bad, f"`censored` must be {meaning}", censored)
    return censored


def _read_cluster(given: Any, size: int, index: Any) -> tuple[Array, Array]:
    if (series := wrap(given)) is not None:
        same_rows(index, row_labels(series), "cluster")
    codes, clusters = read_groups(given if series is None else series, "cluster")
    if len(codes) != size:
        raise ValueError(f"`cluster` must label the data's {size} rows, but it has {len(codes)}.")
    return codes[None], clusters


def _absent(sample: Sample, arrays: Mapping[str, Array], nan_policy: str, labels: Labels) -> Array:
    """Which entries are missing under `nan_policy`."""
    absent = np.isnan(sample.x)
    gaps = {labels.argument: absent}
    for name, array in arrays.items():
        if name != "upper":
            gaps[name] = np.isnan(array) & ~absent if name in _BOUNDS else np.isnan(array)
    if sample.cluster is not None:
        gaps["cluster"] = sample.cluster < 0
    for name, gap in gaps.items():
        if nan_policy == "raise":
            advice = (
                f"use {_BOUNDS[name]} for none" if name in _BOUNDS else "`nan_policy` can omit it"
            )
            labels.refuse(gap, f"`{name}` has a NaN or missing value ({advice})")
        absent = absent | gap
    for i, matrix in enumerate(sample.exog or ()):
        if not np.isfinite(matrix).all():
            assert labels.covariates
            own = labels.covariates.matrices[i]
            bad = ~np.isfinite(matrix) if nan_policy == "raise" else np.isinf(matrix)
            named = replace(labels, dim=len(own.given), columns=own.given)
            named.refuse(
                bad, f"`{own.argument}` must be finite (`nan_policy` can omit NaN)", matrix
            )
            absent[i % labels.dim] |= np.isnan(matrix).any(axis=0)
    if nan_policy == "omit":
        absent = absent | absent.any(axis=0)
    return absent if sample.weights is None else absent | (sample.weights == 0)
