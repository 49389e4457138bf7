"""Tell a likelihood that grows without bound from one that rises to a limit."""

from collections.abc import Iterator

import numpy as np

from ..._data.sample import pick
from ..._joint.terms import OBSERVED
from ..._margins.functions import logpdf
from ..._numerics.jet import Array
from .multistart import Multistart
from .newton import Ascent
from .objective import Objective

#: A value is on a spike if, at one of these shares of the data's spread to both sides of it, the
#: log density has fallen this far. A cusp of finite height falls by less.
_SHARES, _NEAR_FALL, _FAR_FALL = np.array([1e-9, 1e-7, 1e-5])[:, None, None], 0.02, 1.0
#: A shape's bound stands for an end of its domain if it is this far out on its logarithmic scale.
FAR = 5.0
#: A density that collapses gains about half a unit, or more, for each unit of a shape's logarithm.
STEEP = 0.2
#: Over `_BACK` units before its bound, even a profile that levels off as slowly as 1 / log(shape)
#: is steeper than at the bound by more than this factor.
_BACK, _LEVELLING = 2.0, 1.05


def _falls(objective: Objective, points: Array, samples: Array) -> Iterator[Array]:
    """How far each margin's log density falls beside its values, by (side, share, point, row)."""
    model, sample = objective.spec.model, objective.sample.select(samples)
    joint = model.joint_at(objective.natural(points, samples, jets=False), sample.exog or ())
    for coordinates in objective.margins:
        for j in model.groups[coordinates.names]:
            margin, x = joint.margins[j], sample.x[j]
            reach, pinned = pick(coordinates.spread, samples), False
            if not coordinates.free_loc:  # values may span many decades above a held loc
                distance, pinned = np.abs(x - margin.loc), x == margin.loc
                nearest = np.where(pinned, np.inf, distance).min(axis=-1, keepdims=True)
                reach = np.minimum(reach, np.maximum(distance, nearest))
            steps = np.maximum(_SHARES * reach, 64 * np.spacing(np.abs(x)))
            falls = logpdf(margin, x) - np.stack([logpdf(margin, x + k * steps) for k in (-1, 1)])
            # An end of the support that is held on a value stops no search.
            falls = np.where(pinned & (falls == np.inf), falls[::-1], falls)
            yield np.where(sample.codes[j] == OBSERVED, falls, 0.0)


def on_spike(objective: Objective, points: Array, samples: Array) -> Array:
    """Whether a margin has a spike on an observed value: only so is a likelihood unbounded."""
    found = np.zeros(len(points), bool)
    for near, middle, far in (falls.min(axis=0) for falls in _falls(objective, points, samples)):
        steady = ~(middle - near < 0.8 * (far - middle))
        found |= ((near > _NEAR_FALL) & steady | (far > _FAR_FALL)).any(axis=1)
    return found


def on_wall(objective: Objective, points: Array, samples: Array) -> Array:
    """Whether a margin's support ends at an observed value."""
    ended = (falls == np.inf for falls in _falls(objective, points, samples))
    return np.any([flags.any(axis=(0, 1, 3)) for flags in ended], axis=0)


def far_without_limit(climber: Multistart, points: Array, samples: Array) -> Array:
    """Whether a shape with a narrow range, such as an extreme-value index, is far out in it."""
    narrow = (climber.objective.high - climber.objective.low)[samples] < 3 * FAR
    return narrow & climber.shapes & (np.abs(points) > FAR)


def has_no_limit(climber: Multistart, ascent: Ascent, samples: Array) -> Array:
    """Whether a margin rests on a far bound, with a spike or a profile that does not level off."""
    objective, point = climber.objective, ascent.point
    edge = (point >= objective.high[samples]) * 1 - (point <= objective.low[samples])
    slopes = ascent.gradient * edge * ((climber.shapes | climber.scales) & (np.abs(point) > FAR))
    steep = slopes > STEEP
    found = steep.any(axis=1)
    if len(rows := np.flatnonzero(found)):
        back = (point - _BACK * edge * steep)[rows]
        fall = ascent.value[rows] - climber.climb(back, samples[rows], held=steep[rows])[0].value
        steady = fall < _LEVELLING * _BACK * (slopes * steep).sum(axis=1)[rows]
        # Against a wall, rounding in the gap can be what has levelled the profile.
        there = objective, point[rows], samples[rows]
        found[rows] = steady | on_spike(*there) | on_wall(*there)
    return found | (edge * far_without_limit(climber, point, samples)).any(axis=1)
