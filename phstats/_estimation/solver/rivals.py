"""Other maxima in the strength of the dependence.

A margin that does not suit its data can be bent so that a quite different dependence explains the
rest. A frailty can take up an outlying cluster, and a copula an outlying row.
"""

import numpy as np

from ..._margins.law import Margin
from ..._numerics.jet import Array
from .coordinates import MarginCoordinates
from .empirical import EmpiricalMargin
from .incumbent import Incumbent

#: The values of Kendall's tau at which the margins are fitted anew, within so many steps.
_TAUS, _STEPS = (-0.9, 0.0, 0.9), 30
#: So few rows can have several maxima with no other sign.
_FEW_ROWS = 20
#: Ranks that agree this well are at odds with a frailty model at an edge.
_CLEAR_TAU = 0.2
#: A value is an outlier if only one sample in so many would have it, under exponential tails.
_RARITY = 1000


def try_other_strengths(best: Incumbent) -> None:
    """Where there is a sign of another maximum, climb from a weak and a strong dependence."""
    climber, objective = best.climber, best.climber.objective
    dependence = objective.spec.model.dependence
    moving = climber.among(p.name for p in dependence.parameters)
    if not moving.any() or not len(samples := np.flatnonzero(_in_doubt(best, moving))):
        return
    guesses = [guess for tau in _TAUS for guess in dependence.guesses(np.full((1, 1), tau))]
    strengths = np.unique(objective.dependence_starts(guesses, {})[:, 0, moving], axis=0)
    starts = best.ascent.point[samples, None].repeat(len(strengths), axis=1)
    starts[..., moving] = strengths
    points, own = starts.reshape(-1, len(moving)), samples.repeat(len(strengths))
    found, _ = climber.climb(points, own, pilot=bool(climber.pilot), held=moving, steps=_STEPS)
    best.restart(found.point.reshape(starts.shape), samples)


def _in_doubt(best: Incumbent, moving: Array) -> Array:
    objective = best.climber.objective
    doubt = np.asarray(best.information.edge[:, moving].any(axis=1, keepdims=True))
    doubt &= not objective.spec.model.dependence.is_copula and objective.tau > _CLEAR_TAU
    doubt |= objective.sample.size <= _FEW_ROWS
    reach = np.log(_RARITY * objective.sample.size)
    strays = [_has_outlier(own, reach) for own in objective.margins]
    if np.any(strays):
        model = objective.spec.model
        values = objective.natural(best.ascent.point, slice(None), jets=False)
        for own, stray, (j, *_) in zip(objective.margins, strays, model.groups.values()):
            if stray.any():
                doubt |= stray & ~_suits(model.margin(values, j), own.empirical, reach)
    return doubt[:, 0]


def _has_outlier(own: MarginCoordinates, reach: float) -> Array:
    """Whether a value is far from the body of the data. Lifetimes go by their logarithms."""
    data = own.empirical
    x = np.concatenate([data.lowest, data.points[:, 2::7], data.highest], axis=1)
    if own.law.bounds[0] == 0 and not own.free_loc:
        x = np.log(x - own.origin)
    gaps = x[:, 1:] - x[:, :-1]
    return np.maximum(gaps[:, :1], gaps[:, 2:]) > 0.5 * reach * gaps[:, 1:2]


def _suits(margin: Margin, data: EmpiricalMargin, reach: float) -> Array:
    """Whether the fitted law follows the body of the data, and has tails that hold the extremes."""
    z = margin.standardise(np.concatenate([data.lowest, data.highest, data.points], axis=1))
    logs = margin.law.log_cumulative_hazard(z, *margin.shapes)
    follows = (np.abs(logs[:, 2:] - data.log_cumulative) < 0.7).all(axis=1, keepdims=True)
    return follows & (logs[:, :1] > -reach) & (logs[:, 1:2] < np.log(reach))
