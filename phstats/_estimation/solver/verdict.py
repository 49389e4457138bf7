"""What the end of a search means for each of the model's parameters."""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Value
from ..likelihood.assembly import jacobian
from ..model.specification import Specification
from .coordinates import MarginCoordinates
from .covariance import Information
from .diagnosis import Termination
from .objective import Objective
from .regularity import irregular_parameters

#: A parameter moves with a direction if it makes this share of the move that it could.
_DRIFT = 1e-3


class Verdict(NamedTuple):
    """Flags with the axes (sample, parameter), as in `Estimates`."""

    edge: Array
    unidentified: Array
    irregular: Array
    #: The parameters with no valid error, for any of these reasons.
    invalid: Array


def judge(
    objective: Objective,
    terminations: Array,
    information: Information,
    natural: dict[str, Value],
    values: Array,
    slopes: Array,
) -> Verdict:
    """`natural` has the parameters as jets, whose `values` and `slopes` are also given."""
    spec, order = objective.spec, objective.spec.model.order
    kinked = (terminations == Termination.KINK)[:, None]
    found = kinked | (terminations == Termination.CONVERGED)[:, None]
    edge, (irregular, limit) = np.zeros(values.shape, np.int8), np.zeros((2, *values.shape), bool)
    free = [name not in spec.fixed for name in order]
    edge[:, free] = information.edge * found
    objective.charts.orient(edge, slopes)
    unidentified, runaway = (found * flags for flags in _drifts(spec, natural, information))
    invalid = unidentified | (edge != 0) | ~found
    named = dict(zip(order, values.T))
    for coordinates, (j, *_) in zip(objective.margins, spec.model.groups.values()):
        if edge.any():
            limit |= _artefacts(spec, coordinates, edge)
        for name, blunt in irregular_parameters(coordinates, spec.model.laws[j], named).items():
            irregular[:, order.index(name)] |= blunt
    for p in spec.model.predictors:
        if p.parameter in objective.charts.lifts:  # on its wall, the wall sets their curvature
            own = np.isin(order, spec.model.names[p.component or 0].shapes)
            invalid |= edge[:, own].any(axis=1, keepdims=True) & np.isin(order, p.coefficients)
    invalid |= limit
    irregular &= ~invalid | irregular.all(axis=1, keepdims=True)
    irregular = (irregular | kinked & ~limit.any(axis=1, keepdims=True)) & found
    return Verdict(edge + runaway, unidentified, irregular, (invalid | irregular | kinked) & free)


def _drifts(
    spec: Specification, natural: dict[str, Value], information: Information
) -> tuple[Array, Array]:
    """Which reported parameters move where the likelihood is flat; and which way, to a limit."""
    count, dim = information.scaling.shape
    if not information.flat.any():
        return np.zeros((count, len(natural)), bool), np.zeros((count, len(natural)), np.int8)
    centred, linked = {p.parameter for p in spec.model.predictors}, spec.model.linked(natural)
    slopes = jacobian([(linked if n in centred else natural)[n] for n in natural], count, dim)
    least, ridge = _DRIFT * np.abs(slopes), information.ridge[:, None]
    drift = np.abs(slopes @ information.flat).max(axis=2)
    drifts = drift > np.vecdot(least, information.scaling[:, None])
    pull = np.vecdot(slopes, ridge)
    runs = drifts & (np.abs(pull) > np.vecdot(least, np.abs(ridge)))
    return drifts, (np.sign(pull) * runs).astype(np.int8)


def _artefacts(spec: Specification, coordinates: MarginCoordinates, edge: Array) -> Array:
    """The parameters of a margin that depend on where the search stops, near a limit law."""
    names, order = coordinates.names, spec.model.order
    sides, found = dict(zip(order, edge.T[..., None])), np.zeros(edge.shape, bool)
    placing, everything = (np.isin(order, own) for own in ((names.loc, names.scale), names.all))
    for name in names.shapes:
        # At a closed end of its domain, a shape gives a member of the family and no mere limit.
        below, above = spec.model.parameters[name].closed
        found |= placing & ((sides[name] < 0) & (not below) | (sides[name] > 0) & (not above))
    for name in (names.loc, names.scale):
        found |= everything & (sides[name] > 0 if name in coordinates.gaps else sides[name] != 0)
    return found
