"""Tell a likelihood that grows without bound from one that rises to a limit."""

import numpy as np

from ..._data.sample import pick
from ..._joint.terms import OBSERVED
from ..._margins.functions import logpdf
from ..._numerics.jet import Array
from .newton import Ascent, diagonalise
from .objective import Objective

#: A value is on a spike if, at one of these shares of the data's spread to both sides of it, the
#: log density has fallen this far. A cusp of finite height falls by less.
_SHARES, _FALLS = np.array([[1e-9, 1e-5], [0.02, 1.0]])[..., None, None]
#: A shape's bound stands for an end of its domain if it is this far out on its logarithmic scale.
FAR = 5.0
#: A density that collapses gains about half a unit, or more, for each unit of a shape's logarithm.
STEEP = 0.2
#: Even an approach to a limit as slow as 1 / log(shape) loses more of its slope over that unit.
_LEVELLING = 0.02


def on_spike(objective: Objective, points: Array, samples: Array) -> Array:
    """Whether a margin has a spike on an observed value: only so is a likelihood unbounded."""
    model, sample = objective.spec.model, objective.sample.select(samples)
    joint = model.joint_at(objective.natural(points, samples, jets=False), sample.exog or ())
    found = np.zeros(len(points), bool)
    for coordinates in objective.margins:
        for j in model.groups[coordinates.names]:
            margin, x = joint.margins[j], sample.x[j]
            reach = pick(coordinates.spread, samples)
            if not coordinates.free_loc:  # values may span many decades above a held loc
                reach = np.minimum(reach, np.abs(x - margin.loc))
            steps = np.maximum(_SHARES * reach, 64 * np.spacing(np.abs(x)))
            beside = np.fmax(logpdf(margin, x - steps), logpdf(margin, x + steps))
            peaked = (logpdf(margin, x) - beside > _FALLS) & (sample.codes[j] == OBSERVED)
            found |= peaked.any(axis=(0, -1))
    return found


def has_no_limit(objective: Objective, ascent: Ascent, samples: Array, watched: Array) -> Array:
    """Whether a `watched` coordinate rests on a far bound with a profile that does not level off."""
    point = ascent.point
    edge = (point >= objective.high[samples]) * 1 - (point <= objective.low[samples])
    slopes = ascent.gradient * edge * (watched & (np.abs(point) > FAR))
    found = slopes.max(axis=1) > STEEP
    if len(rows := np.flatnonzero(found)):
        hessian, outward = ascent.hessian[rows], (edge * (slopes > STEEP))[rows]
        values, directions, _ = diagonalise(hessian, edge[rows] == 0, objective.sample.size)
        turn = outward[:, None] @ hessian
        pull = (turn @ directions)[:, 0]
        bend = np.vecdot(turn[:, 0], outward) + np.vecdot(pull, pull / np.maximum(values, 1e-9))
        steady = bend > -_LEVELLING * slopes[rows].max(axis=1)
        found[rows] = steady | on_spike(objective, point[rows], samples[rows])
    return found
