"""Carry on stalled ascents in coordinates that suit the place where they stalled.

Newton's method creeps along a curved wall. An end of the support that only some shapes have, such
as an extreme-value law's, is straight if its gap from the data is a coordinate. A cliff or a peak
of the density at loc, such as `skewnorm` has near its limit, is straight if the origin is there.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from ..._numerics.jet import Array
from .cloud import LEVEL, polish
from .coordinates import Inputs
from .diagnosis import Termination
from .multistart import Multistart
from .objective import Objective
from .shapes import has_passing_end
from .spikes import has_no_limit, on_spike

#: The coordinates are chosen afresh so many times, after so many steps.
_ROUNDS, _STEPS = 3, 20
#: Below this coordinate of a gap that moves with the shapes, rounding swamps the Hessian.
_CLOSED = 1e-3


def climb_locally(climber: Multistart, points: Array, samples: Array) -> tuple[Array, Array]:
    """Return the points that this leads to, and their terminations. A maximum is a `KINK`."""
    objective, points = climber.objective, points.copy()
    kinds = np.full(len(points), Termination.NOT_CONVERGED)
    shifts = not climber.rough.any() and any(m.free_loc and not m.gaps for m in objective.margins)
    helps = shifts or any(map(has_passing_end, objective.spec.model.laws))
    for _ in range(_ROUNDS * helps):
        places = defaultdict(list)
        for i in np.flatnonzero(kinds == Termination.NOT_CONVERGED):
            places[_place(objective, points[i], samples[i])].append(i)
        for (sample, *_), rows in places.items():
            points[rows], kinds[rows] = _climb(climber, points[rows], sample)
    return points, kinds


def _place(objective: Objective, point: Array, sample: int) -> tuple[Any, ...]:
    """Ascents share their coordinates if their supports end alike, or else if loc is the same."""
    values = _values(objective, point, sample)
    place: list[Any] = [sample]
    for m in objective.margins:
        ends = np.isfinite(m.law.support(*(values[name] for name in m.names.shapes)))
        place += [*ends, ends.any() or np.round(values[m.names.loc] / m.spread.max(), 2)]
    return tuple(place)


def _climb(climber: Multistart, points: Array, sample: int) -> tuple[Array, Array]:
    """In the coordinates that suit the first of one sample's `points`."""
    objective, own = climber.objective, np.zeros(len(points), int)
    near = _values(objective, points[0], sample)
    local = Objective(objective.spec, objective.sample.select(np.array([sample])), near)
    other = Multistart(local, climber.held, climber.likelihood.dependence)
    starts = np.array([_convert(objective, local, point, sample, 0) for point in points])
    found, kinds = other.climb(starts, own, steps=_STEPS)
    kinds[has_no_limit(other, found, own) | on_spike(local, found.point, own)] = (
        Termination.UNBOUNDED
    )
    kinds[kinds == Termination.CONVERGED] = Termination.KINK
    walled = ((found.point < _CLOSED) & other.gaps & ~climber.gaps).any(axis=1)
    if (rows := walled & np.isin(kinds, (Termination.KINK, Termination.NOT_CONVERGED))).any():
        found.point[rows], kinds[rows] = polish(other, found.point[rows], own[rows])
    ends = np.array([_convert(local, objective, point, 0, sample) for point in found.point])
    ends, own = ends.clip(objective.low[sample], objective.high[sample]), own + sample
    # Rounding, or a bound that only these coordinates have, may have lost what was gained.
    kept = climber.values(ends, own) > climber.values(points, own) - LEVEL
    return np.where(kept[:, None], ends, points), np.where(kept, kinds, Termination.NOT_CONVERGED)


def _values(objective: Objective, point: Array, sample: int) -> dict[str, float]:
    natural = objective.natural(point[None], np.array([sample]), jets=False)
    return {name: float(np.ravel(value)[0]) for name, value in natural.items()}


def _convert(source: Objective, target: Objective, point: Array, old: int, new: int) -> Array:
    """A point of one objective's sample `old`, in the coordinates of another's sample `new`."""
    values, point = _values(source, point, old), point.copy()
    for before, after in zip(source.margins, target.margins):
        if before.gaps.keys() != after.gaps.keys() or (after.free_loc and not after.gaps):
            *shapes, loc, scale = (np.full((1, 1), values[name]) for name in after.names.all)
            found = after.point(Inputs(shapes, loc - after.origin, np.log(scale)))
            for name, column in found.items():
                point[target.spec.positions[name]] = np.resize(column, target.sample.count)[new]
    return point
