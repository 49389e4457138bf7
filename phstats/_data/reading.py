"""Check the data of a fit, once, and turn them into a `Sample`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT
from .._numerics.jet import Array
from .arrays import as_float, column_names, require_components
from .covariates import read_exog
from .labels import Labels, refuse_reordered
from .sample import Sample


def read_sample(
    x: Any,
    dim: int,
    *,
    stacked: bool = False,
    argument: str = "x",
    shared: bool = False,
    weights: Any = None,
    nan_policy: str = "raise",
    censored: Any = None,
    upper: Any = None,
    entry: Any = None,
    exog: Any = None,
) -> tuple[Sample, Labels]:
    """The sample owns its arrays, so later changes to the user's do not reach it."""
    if nan_policy not in ("raise", "omit", "marginal"):
        raise ValueError(f"`nan_policy` must be 'raise', 'omit' or 'marginal', not {nan_policy!r}.")
    data = _read_responses(x, dim, stacked, argument)
    names = None if stacked else column_names(x)
    labels = Labels(argument, dim, names if names and len(set(names)) == dim else None, stacked)
    for table in x[1:] if stacked and isinstance(x, list | tuple) else ():
        refuse_reordered(x[0], table, argument, ("columns",))
    for name, given in (("censored", censored), ("upper", upper), ("entry", entry)):
        refuse_reordered(x, given, name, ("index", "columns"))
    for name, given in (("weights", weights), *(("exog", part) for part in _tables(exog, dim))):
        refuse_reordered(x, given, name)
    x = np.array(np.moveaxis(data, -1, 0), order="C")
    censored, upper, entry = (
        None if given is None else _read_like(given, name, data.shape, labels)
        for name, given in (("censored", censored), ("upper", upper), ("entry", entry))
    )
    if weights is not None:
        weights = _read_like(weights, "weights", data.shape[:-1], labels)
        bad = (weights < 0) | (weights == np.inf)
        labels.refuse(bad, "`weights` must be finite and not negative", weights)
    if exog is not None:
        exog, covariates = read_exog(exog, x.shape, stacked)
        labels = replace(labels, covariates=covariates)
    sample = Sample(x, None, upper, entry, weights, exog)
    plain = all(array is None for array in (censored, upper, entry, weights, exog))
    if not (plain and np.isfinite(x).all()):
        sample = _classify(sample, censored, _absent(sample, censored, nan_policy, labels), labels)
    if not stacked and sample.weights is not None and not sample.weights.all():
        kept = sample.weights[0] > 0
        sample, labels = sample.map(lambda a: a.compress(kept, axis=-1)), replace(labels, kept=kept)
    if sample.size == 0:
        raise ValueError(f"`{argument}` has no rows that are complete and have weight.")
    if labels.covariates:
        sample, covariates = labels.covariates.screened(sample, shared)
        labels = replace(labels, covariates=covariates)
    return _trimmed(sample), labels


def _tables(exog: Any, dim: int) -> Iterator[Any]:
    """Whatever in `exog` may have an index."""
    for part in exog[:dim] if isinstance(exog, list | tuple) else [exog]:
        yield from part.values() if isinstance(part, Mapping) else [part]


def _read_responses(x: Any, dim: int, stacked: bool, argument: str) -> Array:
    """The data with the axes (sample, row, component)."""
    data = as_float(x, argument)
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
    return data if stacked else data[None]


def _read_like(given: Any, name: str, shape: tuple[int, ...], labels: Labels) -> Array:
    """Read an argument that is a scalar or has `shape`, perhaps without its sample axis."""
    values = as_float(given, name)
    if name == "entry" and values.shape == (labels.dim,) != shape[1:2]:
        values = np.broadcast_to(values, shape[1:])  # such as a deductible for each component
    one = shape[1:2] if labels.dim == 1 else shape[1:]
    allowed = [(), one, shape[1:]] + [(shape[0], *one), shape] * labels.stacked
    if values.shape not in allowed:
        expected = (shape[0], *one) if labels.stacked else one
        rows = (values.shape[0], shape[1])
        uneven = (
            f" Row {min(rows)} is in only one." if not labels.stacked and len(set(rows)) > 1 else ""
        )
        raise ValueError(
            f"`{name}` must have the shape {expected}, to match `{labels.argument}`, "
            f"but its shape is {values.shape}.{uneven}"
        )
    values = np.broadcast_to(values.reshape(-1, *shape[1:]) if values.ndim else values, shape)
    return np.array(np.moveaxis(values, -1, 0) if len(shape) == 3 else values, order="C")


def _absent(sample: Sample, censored: Array | None, nan_policy: str, labels: Labels) -> Array:
    """Which entries are missing under `nan_policy`."""
    absent = np.isnan(sample.x)
    gaps = {labels.argument: absent}
    if censored is not None:
        gaps["censored"] = np.isnan(censored)
    if sample.entry is not None:
        gaps["entry"] = np.isnan(sample.entry) & ~absent
    if sample.weights is not None:
        gaps["weights"] = np.isnan(sample.weights)
    if sample.exog:
        assert labels.covariates
        rows = absent.shape[1:]
        for matrix, columns in zip(sample.exog, labels.covariates.columns):
            bad = ~np.isfinite(matrix) if nan_policy == "raise" else np.isinf(matrix)
            named = replace(labels, dim=len(columns), columns=columns)
            named.refuse(bad, "`exog` must be finite (`nan_policy` can omit NaN)", matrix)
        gaps["exog"] = np.stack(
            [np.broadcast_to(np.isnan(u).any(axis=0), rows) for u in sample.exog]
        )
    for name, gap in gaps.items():
        if nan_policy == "raise":
            advice = "use -inf for no truncation" if name == "entry" else "`nan_policy` can omit it"
            labels.refuse(gap, f"`{name}` has a NaN or missing value ({advice})")
        absent = absent | gap
    if nan_policy == "omit":
        absent = absent | absent.any(axis=0)
    return absent if sample.weights is None else absent | (sample.weights == 0)


def _classify(sample: Sample, censored: Array | None, absent: Array, labels: Labels) -> Sample:
    """Give each entry its status, in its simplest form. This changes the sample's own arrays."""
    x, upper, entry = sample.x, sample.upper, sample.entry
    status = np.zeros(x.shape, np.int8)
    if censored is not None:
        bad = (censored != 0) & (np.abs(censored) != 1) & ~np.isnan(censored)
        meaning = "0 (observed), 1 (right-censored) or -1 (left-censored)"
        labels.refuse(bad, f"`censored` must be {meaning}", censored)
        status[censored == 1], status[censored == -1] = RIGHT, LEFT
    if upper is not None:
        given = ~np.isnan(upper) & ~absent
        labels.refuse(given & (upper < x), f"`upper` must not be below `{labels.argument}`", upper)
        both = given & (status != OBSERVED) & ~((status == RIGHT) & (upper == np.inf))
        labels.refuse(both, "`upper` must be NaN where `censored` is not 0", upper)
        status[given & (upper > x)] = INTERVAL
        status[given & (upper == np.inf)] = RIGHT
        open_below = (status == INTERVAL) & (x == -np.inf)
        status[open_below], x[open_below] = LEFT, upper[open_below]
    labels.refuse(np.isinf(x) & ~absent, f"`{labels.argument}` must be finite", x)
    empty = absent.all(axis=0)
    status[absent] = MISSING
    if entry is not None:
        early = (x < entry) | ((x == entry) & (status == LEFT))
        labels.refuse(early & ~absent, f"`{labels.argument}` must not be before `entry`", x)
        entry[np.isnan(entry) | empty | (absent & ~np.isnan(x)) | (entry == np.inf)] = -np.inf
        # An entry time is a lower bound on a value that is missing or left-censored.
        entered = entry > -np.inf
        if (entered & (status == LEFT)).any():
            upper = x.copy() if upper is None else np.where(status == LEFT, x, upper)
        for old, new in ((LEFT, INTERVAL), (MISSING, RIGHT)):
            bounded = entered & (status == old)
            status[bounded], x[bounded] = new, entry[bounded]
    weights, exog = sample.weights, sample.exog
    if absent.any():
        present = status != MISSING
        filler = np.take_along_axis(x, present.argmax(axis=-1, keepdims=True), axis=-1)
        np.copyto(x, np.where(np.isfinite(filler), filler, 1.0), where=~present)
        weights = np.where(empty, 0.0, 1.0 if weights is None else weights)
        exog = exog and tuple(map(_filled, exog))
    upper = None if upper is None else np.where(status == INTERVAL, upper, x)
    return Sample(x, status, upper, entry, weights, exog)


def _filled(matrix: Array) -> Array:
    gaps = np.isnan(matrix)
    filler = np.take_along_axis(matrix, gaps.argmin(axis=-1, keepdims=True), axis=-1)
    return np.where(gaps, np.nan_to_num(filler), matrix)


def _trimmed(sample: Sample) -> Sample:
    """Drop the arrays that say nothing."""
    status, entry, weights = sample.status, sample.entry, sample.weights
    return replace(
        sample,
        status=status if status is not None and status.any() else None,
        upper=sample.upper if status is not None and status.max() == INTERVAL else None,
        entry=entry if entry is not None and entry.max() > -np.inf else None,
        weights=weights if weights is not None and (weights != 1).any() else None,
    )
