"""From the arguments of ``fit`` to its result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.labels import Labels
from .._data.reading import read_sample
from .._data.sample import Sample
from .._dependence.dependence import Dependence
from .._estimation.estimate import estimate
from .._estimation.model.model import Model
from .._estimation.model.regression import with_predictors
from .._estimation.model.specification import Specification
from .._estimation.ranks import are_ranks, ranked
from .._estimation.solver.diagnosis import (
    refuse_degenerate,
    refuse_many_intervals,
    refuse_outside_support,
)
from .._joint.terms import INTERVAL, MISSING, OBSERVED
from .clusters.checks import refuse_misfits
from .fitted import Family, Fitted


def prepare(
    model: Model,
    x: Any,
    *,
    fixed: Any = None,
    start: Any = None,
    other_start: Mapping[str, float] | None = None,
    method: str = "ml",
    effect: str | None = None,
    shared: bool | Sequence[str] = False,
    cov_type: str | None = None,
    join: Callable[[int], tuple[Dependence, str]] | None = None,
    scipy_call: bool = False,
    bare_copula: bool = False,
    **data: Any,
) -> tuple[Specification, Sample, Labels]:
    """Check the arguments. `data` are those of `read_sample`.

    `join` gives the model within clusters, and its name, from the size of the largest.
    """
    if effect is not None and data.get("exog") is None:
        raise ValueError("`effect` says what `exog` acts on, but there is no `exog`.")
    sample, labels = read_sample(x, model.dim, shared=shared, **data)
    if sample.truncated and method in ("two-stage", "augmented"):
        raise ValueError(
            f"`method={method!r}` cannot take `entry` or `cutoff`: one component's truncation "
            "changes the others' margins. Use `method='ml'`."
        )
    if join and sample.cluster is not None:
        model = model.in_clusters(*join(int(np.bincount(sample.cluster[0]).max())))
    refuse_misfits(model, sample, labels)
    model = _for_data(model, sample, shared)
    if shared and model.dim > 1:
        separate, model = model, model.shared(None if isinstance(shared, bool) else shared)
        other_start = other_start and model.values(separate.joint(other_start))
    if model.dim == 1 and not scipy_call and model.laws[0].bounds[0] == 0:
        model = replace(model, held={model.names[0].loc: 0.0, **model.held})
    if found := labels.covariates:
        if any(found.names[: model.dim]) and bare_copula:
            raise ValueError("A copula has no margins for `exog` to act on. Use `on`.")
        model = with_predictors(model, effect, found.on, found.names, labels.responses, shared)
    if not isinstance(shared, bool):
        known = {*model.order, *(name.removeprefix("margin_") for name in model.order)}
        if unknown := [name for name in shared if name not in known]:
            raise ValueError(f"`shared` names {unknown}, which no margin has.")
    if method == "ranks":
        sample = _as_ranks(sample, bare_copula)
    ranks = method == "ranks" or (bare_copula and cov_type is None and are_ranks(sample))
    method, cov_type = ("ml", cov_type or "robust") if ranks else (method, cov_type)
    spec = Specification.checked(model, sample, fixed, start, method, other_start, cov_type)
    return replace(spec, ranks=True) if ranks else spec, sample, labels


def _as_ranks(sample: Sample, bare_copula: bool) -> Sample:
    if not bare_copula:
        raise ValueError("`method='ranks'` fits a copula alone, as in `gumbel_copula.fit`.")
    codes = sample.codes
    partial = (codes != OBSERVED).any(axis=0) & (codes != MISSING).any(axis=0)
    if partial.any() or sample.truncated:
        raise ValueError(
            "`method='ranks'` needs complete rows, with no censoring or truncation. For others, "
            "give the margins a law with `joint`."
        )
    return ranked(sample)


def _for_data(model: Model, sample: Sample, shared: bool | Sequence[str]) -> Model:
    """Let a law whose shapes place it see its event times, from which a spline takes its knots."""
    if not any(law.held for law in model.laws):
        return model
    laws = list(model.laws)
    for j, law in enumerate(model.laws):
        # Shapes mean the same in two margins only if their knots are the same.
        pool = shared if isinstance(shared, bool) else any(p.name in shared for p in law.shapes)
        own = [k for k, other in enumerate(model.laws) if k == j or (pool and other == law)]
        events = (sample.codes[own] == OBSERVED) | (sample.codes[own] == INTERVAL)
        weights = None if sample.weights is None else (sample.weights * events)[events]
        laws[j] = law.for_data(sample.tops[own][events], weights)
    return replace(model, laws=tuple(laws))


def run(
    family: Family, spec: Specification, sample: Sample, labels: Labels, rng: Any = None
) -> Fitted:
    refuse_many_intervals(spec, sample)
    refuse_outside_support(spec, sample, labels)
    rng = np.random.default_rng(rng) if spec.method == "augmented" else None
    estimates = estimate(spec, sample, rng)
    if not labels.stacked and not estimates.success[0]:
        refuse_degenerate(spec, sample, labels)
    return Fitted(spec, sample, estimates, family, labels)
