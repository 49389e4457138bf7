"""Ends of a support that only some shapes have, such as the extreme-value laws'.

Near the data, such an end is a curved wall that Newton's method creeps along. While the shapes keep
it finite, its gap from the data can be a coordinate, as that of a permanent end always is.
"""

import numpy as np

from ..._numerics.jet import Array
from .coordinates import Inputs
from .diagnosis import Termination
from .multistart import Multistart
from .objective import Objective
from .shapes import has_passing_end
from .spikes import has_no_limit


def climb_by_gaps(climber: Multistart, points: Array, samples: Array) -> tuple[Array, Array]:
    """Return the points that this leads to, and their terminations. Some have no such end."""
    objective, spec, points = climber.objective, climber.objective.spec, points.copy()
    terminations = np.full(len(points), Termination.NOT_CONVERGED)
    for i in range(len(points) if any(map(has_passing_end, spec.model.laws)) else 0):
        values = _values(objective, points[i], samples[i])
        gapped = Objective(spec, objective.sample.select(samples[i : i + 1]), values)
        if all(a.gaps.keys() == b.gaps.keys() for a, b in zip(gapped.margins, objective.margins)):
            continue
        other = Multistart(gapped, climber.held, climber.likelihood.dependence)
        start = _convert(objective, gapped, points[i], samples[i], 0)
        found, (kind,) = other.climb(start[None], first := np.zeros(1, int))
        if has_no_limit(other, found, first)[0]:
            kind = Termination.UNBOUNDED
        if kind != Termination.NO_START:
            points[i] = _convert(gapped, objective, found.point[0], 0, samples[i])
            terminations[i] = kind
    return np.clip(points, objective.low[samples], objective.high[samples]), terminations


def _values(objective: Objective, point: Array, sample: int) -> dict[str, float]:
    natural = objective.natural(point[None], np.array([sample]), jets=False)
    return {name: float(np.ravel(value)[0]) for name, value in natural.items()}


def _convert(source: Objective, target: Objective, point: Array, old: int, new: int) -> Array:
    """A point of one objective's sample `old`, in the coordinates of another's sample `new`."""
    values, point = _values(source, point, old), point.copy()
    for before, after in zip(source.margins, target.margins):
        if before.gaps.keys() != after.gaps.keys():
            *shapes, loc, scale = (np.full((1, 1), values[name]) for name in after.names.all)
            found = after.point(Inputs(shapes, loc - after.origin, np.log(scale)))
            for name, column in found.items():
                point[target.spec.positions[name]] = np.resize(column, target.sample.count)[new]
    return point
