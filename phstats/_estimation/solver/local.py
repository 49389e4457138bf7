"""Carry on a stalled ascent in coordinates that suit the place where it stalled.

Newton's method creeps along a curved wall. An end of the support that only some shapes have, such
as an extreme-value law's, is straight if its gap from the data is a coordinate. A cliff or a peak
of the density at loc, such as `skewnorm` has near its limit, is straight if the origin is there.
"""

import numpy as np

from ..._numerics.jet import Array
from .coordinates import Inputs
from .diagnosis import Termination
from .multistart import Multistart
from .objective import Objective
from .shapes import has_passing_end
from .spikes import has_no_limit


def climb_locally(climber: Multistart, points: Array, samples: Array) -> tuple[Array, Array]:
    """Return the points that this leads to, and their terminations."""
    objective, spec, points = climber.objective, climber.objective.spec, points.copy()
    terminations = np.full(len(points), Termination.NOT_CONVERGED)
    shifts = not climber.rough.any() and any(m.free_loc and not m.gaps for m in objective.margins)
    for i in range(len(points) if shifts or any(map(has_passing_end, spec.model.laws)) else 0):
        values = _values(objective, points[i], samples[i])
        local = Objective(spec, objective.sample.select(samples[i : i + 1]), values)
        other = Multistart(local, climber.held, climber.likelihood.dependence)
        start = _convert(objective, local, points[i], samples[i], 0)
        found, (kind,) = other.climb(start[None], first := np.zeros(1, int))
        if has_no_limit(other, found, first)[0]:
            kind = Termination.UNBOUNDED
        if kind != Termination.NO_START:
            points[i] = _convert(local, objective, found.point[0], 0, samples[i])
            terminations[i] = kind
    return np.clip(points, objective.low[samples], objective.high[samples]), terminations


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
