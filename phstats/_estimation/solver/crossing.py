"""An end of the support may recede as a shape nears 0, as an extreme-value index does.

The gap to that end then reaches its widest before the shape can change its sign. That stops a
climb, and looks like a limit law, even where the likelihood goes on rising.
"""

import numpy as np

from ..._numerics.jet import Array
from .diagnosis import Termination
from .multistart import Multistart

#: A shape this near 0 may be held there by a gap, and its profile is seen this far to each side.
_NEAR, _PROBES = 0.01, (-0.05, -0.01, 0.01, 0.05)
#: A climb may stall this far short of the widest gap, on the log scale.
_WIDE = 4.0


def stopped_at_zero(climber: Multistart, points: Array, samples: Array) -> Array:
    """Which coordinates of each point are such shapes."""
    objective = climber.objective
    wide = (climber.gaps & (points > objective.high[samples] - _WIDE)).any(axis=1, keepdims=True)
    if not wide.any():
        return np.asarray(wide)
    signed = [objective.spec.model.parameters[name].low < 0 for name in objective.spec.free]
    return wide & climber.shapes & signed & (np.abs(points) < _NEAR)


def beside_zero(climber: Multistart, points: Array, samples: Array, i: int) -> tuple[Array, Array]:
    """The highest point of the profile of coordinate `i` on either side of 0, and its value."""
    objective, (count, dim) = climber.objective, points.shape
    starts = np.hstack([objective.start_at({objective.spec.free[i]: x}) for x in _PROBES])
    starts = np.where(climber.moving, starts[samples], points[:, None]).reshape(-1, dim)
    found, kinds = climber.climb(starts, samples.repeat(len(_PROBES)), held=np.arange(dim) == i)
    values = np.where(kinds == Termination.UNBOUNDED, -np.inf, found.value)
    best = values.reshape(count, -1).argmax(axis=1) + len(_PROBES) * np.arange(count)
    return found.point[best], values[best]
