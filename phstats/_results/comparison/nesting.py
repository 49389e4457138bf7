"""Find one fit's model inside another's, to tell which law their likelihood ratio has.

No family is named. A parameter that only the full model has is tried at the values where
families meet, and the two laws are then compared at a few points.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..._estimation.estimate import trial_arithmetic
from ..._estimation.model.predictor import Predictor
from ..._inference.fitted import Fitted
from ..._joint.terms import MISSING
from ..._numerics.jet import Array
from ..._numerics.parameter import Parameter

#: Each of the full model's parameters is one of the null's, by name, or a constant.
Place = dict[str, str | float]


def count_edges(null: Fitted, full: Fitted) -> int | None:
    """How many dependence parameters `null` holds at an edge, or None if no theory applies."""
    doubts = [fit.estimates.irregular | fit.estimates.unidentified for fit in (null, full)]
    if any(flags.any() for flags in (*doubts, null.estimates.edge)):
        return None
    with trial_arithmetic():
        place = _locate(null, full)
    if place is None:
        return None
    held = {n: null.spec.fixed.get(at) if isinstance(at, str) else at for n, at in place.items()}
    if any(held.get(name, value) != value for name, value in full.spec.fixed.items()):
        return None
    dependence = [parameter.name for parameter in full.model.dependence.parameters]
    edges = [
        name
        for name in full.spec.free
        if (value := held.get(name)) is not None and _at_edge(full.model.parameters[name], value)
    ]
    # At its edge, a parameter's coefficients have no effect and so no chi-square theory.
    plain = set(dependence) - {predictor.parameter for predictor in full.model.predictors}
    return len(edges) if set(edges) <= plain else None


def _at_edge(parameter: Parameter, value: float) -> bool:
    """Near enough that data could hardly tell, as an alpha of 1e4 is from independence."""
    low, high = parameter.search
    if high == np.inf:
        return False
    return value <= low + 1e-4 or value >= min(high - 1e-4, 1e4)


def _locate(null: Fitted, full: Fitted) -> Place | None:
    place: Place = {}
    for component in range(full.model.dim):
        part = _locate_margin(null, full, component)
        if part is None or any(place.setdefault(name, at) != at for name, at in part.items()):
            return None
    inner, outer = _by_target(null), _by_target(full)
    for (j, target), predictor in inner.items():
        if (j, target) not in outer and any(k == j for k, _ in outer.keys() - inner.keys()):
            return None  # the effects differ, though for some laws they are one model
        if not _spans_covariates(null, predictor, full, outer.get((j, target))):
            raise ValueError("`null` is not nested in `full`, which lacks some of its covariates.")
    for key in outer.keys() - inner.keys():
        if not _spans_covariates(null, None, full, outer[key]):
            return None
    part = _locate_dependence(null, full)
    return None if part is None else place | part


def _trials(full: Fitted, known: Place, names: Sequence[str], edges: bool) -> Iterator[Place]:
    """Every way to complete `known`, for `names`, with values at which families meet."""

    def candidates(name: str) -> list[float]:
        if name in full.spec.fixed:
            return [full.spec.fixed[name]]
        parameter = full.model.parameters[name]
        values = (*parameter.search, 0.0, 1.0) if edges else (1.0, 0.0)
        return [np.float64(value) for value in values if parameter.admits(value)]

    extra = [name for name in names if name not in known]
    return (known | dict(zip(extra, values)) for values in product(*map(candidates, extra)))


def _first_match(trials: Iterator[Place], null: Fitted, miss: Any, limit: float) -> Place | None:
    """`miss` takes the full model's values, and gives how far its law is from the null's."""
    for place in trials:
        values = {n: null.values[at] if isinstance(at, str) else at for n, at in place.items()}
        if np.abs(miss(values)).max() <= limit:
            return place
    return None


def _locate_margin(null: Fitted, full: Fitted, j: int) -> Place | None:
    """A law made from a baseline has the baseline's shapes last."""
    inner, outer = null.model.names[j], full.model.names[j]
    if len(inner.shapes) > len(outer.shapes):
        return None
    logs = np.log([0.05, 0.4, 1.0, 3.0])
    z = null.model.laws[j].inverse(logs, *(null.values[name] for name in inner.shapes))

    def miss(values: Mapping[str, float]) -> Array:
        shapes = [values[name] for name in outer.shapes]
        return full.model.laws[j].log_cumulative_hazard(z, *shapes) - logs

    known: Place = dict(zip(outer.all[::-1], inner.all[::-1]))
    if null.model.laws[j] == full.model.laws[j]:
        return known
    return _first_match(_trials(full, known, outer.shapes, edges=False), null, miss, 1e-8)


def _locate_dependence(null: Fitted, full: Fitted) -> Place | None:
    inner, outer = null.model.dependence, full.model.dependence
    names = [parameter.name for parameter in outer.parameters]
    known: Place = {p.name: p.name for p in inner.parameters if p.name in names}
    if inner == outer:
        return known
    if any(p.name in null.spec.free and p.name not in names for p in inner.parameters):
        return None
    hazards = list(np.random.default_rng(0).uniform(0.1, 2, (outer.dim, 8)))
    beyond = [False] * outer.dim
    wanted = inner.log_term(hazards, beyond, [null.values[p.name] for p in inner.parameters])

    def miss(values: Mapping[str, float]) -> Array:
        return outer.log_term(hazards, beyond, [values[name] for name in names]) - wanted

    return _first_match(_trials(full, known, names, edges=True), null, miss, 1e-4 * outer.dim)


def _by_target(fit: Fitted) -> dict[tuple[int | None, str], Predictor]:
    """Each predictor by its component and what it acts on, in words that two families share."""
    found = {}
    for p in fit.model.predictors:
        roles = {} if p.component is None else fit.model.roles(p.component)
        role = next((role for role, name in roles.items() if name == p.parameter), p.parameter)
        found[p.component, "hazard" if p.effect == "hazard" else role] = p
    return found


def _spans_covariates(
    null: Fitted, smaller: Predictor | None, full: Fitted, larger: Predictor | None
) -> bool:
    """Whether the full model's free covariates can make every effect that the null's can."""
    j = next(p for p in (smaller, larger) if p).component
    present = (full.sample.codes[slice(None) if j is None else [j], 0] != MISSING).any(axis=0)

    def columns(fit: Fitted, p: Predictor | None) -> tuple[Array, Array]:
        """The free covariates, and the effect of the held ones."""
        names = p.coefficients if p else ()
        matrix = fit.covariates()[p.design][:, present] if p else np.empty((0, present.sum()))
        held = np.array([fit.spec.fixed.get(name, 0.0) for name in names]) @ matrix
        return matrix[[name in fit.spec.free for name in names]], held

    (inner, inner_held), (outer, outer_held) = columns(null, smaller), columns(full, larger)
    targets = _standardised(np.vstack([inner, inner_held - outer_held]))
    basis = _standardised(outer)
    return bool(np.abs(targets - basis @ np.linalg.lstsq(basis, targets)[0]).max() < 1e-7)


def _standardised(rows: Array) -> Array:
    spans = np.ptp(rows, axis=1)
    return (rows.T - rows.mean(axis=1)) / np.where(spans > 0, spans, np.inf)
