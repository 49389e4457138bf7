"""Trace the profile likelihood of a coordinate, from a point out to a bound.

A profile shows the other maxima that lie along a ridge. It also tells a limit, which it rises to
on one side alone, from a parameter that is not identified, for which it is level on both.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array
from .coordinates import REMOTE
from .diagnosis import Termination
from .multistart import Multistart
from .newton import Ascent, diagonalise

#: Past a valley this deep in log-likelihood, no higher maximum is looked for.
_VALLEY = 3.0
#: Values of a profile that are closer than this are level.
_LEVEL = 1e-5
_MOST_RUNGS, _MOST_MISSES, _STEPS_PER_RUNG = 7, 3, 8


class Profiles(NamedTuple):
    """A row for each path."""

    #: The highest point that seems to be near another maximum, or NaN.
    promising: Array
    #: Whether the profile was seen to stay as high as it began, and how far it was seen to fall.
    holds: Array
    fall: Array


def trace(
    climber: Multistart, base: Ascent, samples: Array, moves: Array, growth: Array, peak: Array
) -> Profiles:
    """Each path makes its row of `moves`, which is along one coordinate, in growing strides.

    The other coordinates climb at each rung. `peak` is the value to beat, or -inf for none.
    """
    count, dim = moves.shape
    low, high = climber.bounds(base.point, samples)
    pinned, last, moves = moves != 0, base.take(np.arange(count)), moves.copy()
    bounded = ((base.point <= low) | (base.point >= high)) & (np.abs(base.point) < REMOTE)
    found = Profiles(np.full((count, dim), np.nan), np.zeros(count, bool), np.zeros(count))
    promise, top, going = np.full(count, -np.inf), peak.copy(), np.ones(count, bool)
    misses = np.zeros(count, int)
    for _ in range(_MOST_RUNGS):
        shift = np.clip(last.point + moves, low, high) - last.point
        if not len(rows := np.flatnonzero(going & (np.abs(shift) > 1e-9).any(axis=1))):
            break
        here, own = last.take(rows), samples[rows]
        starts = _predict(climber, here, own, shift[rows], low[rows], high[rows])
        rung, terminations = climber.climb(
            starts, own, held=pinned[rows], goal=top[rows], steps=_STEPS_PER_RUNG
        )
        sound = (terminations != Termination.NO_START) & (terminations != Termination.UNBOUNDED)
        slope, lost = np.vecdot(rung.gradient, shift[rows]), peak[rows] == -np.inf
        rising = (slope > _LEVEL) | (rung.value > here.value + _LEVEL)
        # With no maximum known, the highest rungs lead back to a spike. So take the last to rise.
        last_rise = (slope > -_LEVEL) | (promise[rows] == -np.inf)
        better = sound & np.where(lost, last_rise, rising & (rung.value > promise[rows]))
        found.promising[rows[better]], promise[rows[better]] = (
            rung.point[better],
            rung.value[better],
        )
        fall = peak[rows] - rung.value
        found.holds[rows] |= sound & (fall < _LEVEL)
        # A fall says nothing of the profile if the climb stalled, or if a bound caused it.
        free = ~((rung.point <= low[rows]) | (rung.point >= high[rows])) | (bounded | pinned)[rows]
        fell = rows[known := sound & rung.converged & free.all(axis=1) & (fall >= _LEVEL)]
        found.fall[fell] = np.maximum(found.fall[fell], fall[known])
        settled = sound & rung.converged
        top[rows[settled]] = np.maximum(top[rows], rung.value)[settled]
        misses[rows] += ~settled & ~(lost & (terminations == Termination.UNBOUNDED))
        going[rows] = ~(settled & (rung.value < top[rows] - _VALLEY)) & (
            misses[rows] < _MOST_MISSES
        )
        # A profile that has levelled off below the peak is at a lower limit.
        going[rows] &= ~(settled & (np.abs(rung.value - here.value) < 0.01 * np.minimum(fall, 0.2)))
        for field, new in zip(last, rung):
            field[rows[sound]] = new[sound]
        # A path that has left the maxima for a spike turns back. One that has met none goes on.
        overshot = ~sound & (here.value > -np.inf)
        moves[rows] *= np.select([overshot, sound & ~settled], [0.45, 1.0], growth[rows])[:, None]
    return found


def _predict(
    climber: Multistart, here: Ascent, samples: Array, shift: Array, low: Array, high: Array
) -> Array:
    """The best start for the next rung: with the others on the ridge's tangent, or short of it."""
    moving = (shift == 0) & (here.point > low) & (here.point < high)
    values, directions, _ = diagonalise(here.hessian, moving, climber.objective.sample.size)
    pull = (shift[:, None] @ here.hessian @ directions)[:, 0]
    tangent = (directions @ (pull / np.maximum(np.abs(values), 1e-9))[..., None])[..., 0]
    trials = np.clip(here.point + shift + np.multiply.outer([1, 0.5, 0], tangent), low, high)
    heights = climber.values(trials.reshape(-1, shift.shape[1]), np.tile(samples, 3))
    return trials[np.fmax(heights, -np.inf).reshape(3, -1).argmax(axis=0), np.arange(len(shift))]
