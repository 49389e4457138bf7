"""Trace the profile likelihood of a coordinate, from a point out to a bound.

A profile shows the other maxima that lie along a ridge. It also tells a limit, which it rises to
on one side alone, from a parameter that is not identified, for which it is level on both.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array
from .coordinates import REMOTE
from .covariance import LOOSE
from .diagnosis import Termination
from .incumbent import GAIN, Incumbent
from .multistart import Multistart
from .newton import Ascent, diagonalise

#: Past a valley this deep in log-likelihood, no higher maximum is looked for.
_VALLEY = 3.0
#: Values of a profile that are closer than this are level.
_LEVEL = 1e-5
#: A path ends after so many rungs, or so many that had no maximum within so many steps.
_MOST_RUNGS, _MOST_MISSES, _STEPS = 7, 3, 8


class Profiles(NamedTuple):
    """A row for each path."""

    #: The highest point that seems to be near another maximum, or NaN; and its value.
    promising: Array
    promise: Array
    #: Whether the profile was seen to stay as high as it began, and how far it was seen to fall.
    holds: Array
    fall: Array


def follow_ridges(best: Incumbent, starts: Array, samples: Array) -> Array:
    """Trace the coordinates in doubt both ways, and restart from what that shows.

    Return the side on which each coordinate rises to a limit, or 0. Each sample has one start.
    """
    climber, objective, dim = best.climber, best.climber.objective, starts.shape[1]
    strides = np.minimum((objective.high - objective.low)[samples] / 4, 1.0)
    remote = (np.abs(best.ascent.point * best.information.edge)[samples] >= REMOTE).any(axis=1)
    doubtful = _in_doubt(best, samples, strides, remote)
    limits = np.zeros(doubtful.shape, np.int8)
    if not doubtful.any():
        return limits
    owners, axes = (index.repeat(2) for index in np.nonzero(doubtful))
    own, sides, starts = samples[owners], np.resize([-1, 1], len(axes)), starts[owners]
    base, peaks = best.ascent.take(own), best.peaks[own]
    lost = peaks == -np.inf
    base.point[lost], base.value[lost], base.hessian[lost] = starts[lost], -np.inf, -np.eye(dim)
    moves = np.eye(dim)[axes] * (sides * strides[owners, axes])[:, None]
    found = _trace(climber, base, own, moves)
    table = np.full((len(samples), dim, 2, dim), np.nan)
    table[owners, axes, (sides + 1) // 2] = found.promising
    best.restart(table.reshape(len(samples), -1, dim), samples)
    ends = np.where(sides < 0, objective.low[own, axes], objective.high[own, axes])
    level = (
        (found.holds | remote[owners] | (np.vecdot(base.point, moves != 0) == ends))
        & (found.fall == 0)
        & ~lost
        & (found.promise < best.peaks[own] + GAIN)  # or else it rises to a spike
    )
    limit = level & (found.fall.reshape(-1, 2)[:, ::-1].ravel() > GAIN)
    # The way back can be too long or too curved to trace. Then ask how high the start can get.
    if len(rows := np.flatnonzero(level & ~limit & (np.vecdot(base.point - starts, moves) > 1))):
        held, own = moves[rows] != 0, own[rows]
        back, _ = climber.climb(starts[rows], own, held=held)
        inside = (back.point > objective.low[own]) & (back.point < objective.high[own]) | held
        limit[rows] = back.converged & inside.all(axis=1) & (back.value < peaks[rows] - GAIN)
    limits[owners[limit], axes[limit]] = sides[limit]
    return limits


def _in_doubt(best: Incumbent, samples: Array, strides: Array, remote: Array) -> Array:
    """The coordinates along which there may be a limit, or another maximum."""
    climber, information = best.climber, best.information
    variances = information.inverse[samples].diagonal(axis1=1, axis2=2)
    flat = np.abs(information.flat[samples])
    doubtful = (flat > 0.1 * flat.max(axis=1, keepdims=True, initial=0.0)).any(axis=2)
    doubtful |= (variances > LOOSE) | climber.shapes & remote[:, None]
    if not climber.unimodal:
        loose = (variances > (strides / 2) ** 2) | (information.edge[samples] != 0)
        doubtful |= climber.shapes & (loose | doubtful.any(axis=1, keepdims=True))
        # A gap that is held at its widest hides how loose the shapes are.
        doubtful |= climber.gaps & (information.edge[samples] > 0)
    # A profile is no guide among kinks, and a large sample has no maximum that its starts miss.
    hopeful = not climber.rough.any() and climber.pilot is None
    smooth = best.terminations[samples, None] == Termination.CONVERGED
    return np.where(smooth, doubtful, (climber.shapes | climber.gaps) & hopeful)


def _trace(climber: Multistart, base: Ascent, samples: Array, moves: Array) -> Profiles:
    """Each path makes its row of `moves`, which is along one coordinate, in growing strides.

    The other coordinates climb at each rung. A `base` whose value is -inf is no maximum.
    """
    (count, dim), lost = moves.shape, base.value == -np.inf
    low, high = climber.bounds(base.point, samples)
    pinned, last, moves = moves != 0, base.take(np.arange(count)), moves.copy()
    at_edge = ((base.point <= low) | (base.point >= high)) & (np.abs(base.point) < REMOTE)
    promise, top, misses = np.full(count, -np.inf), base.value.copy(), np.zeros(count)
    found = Profiles(np.full((count, dim), np.nan), promise, np.zeros(count, bool), np.zeros(count))
    for _ in range(_MOST_RUNGS):
        shift = np.clip(last.point + moves, low, high) - last.point
        rows = np.flatnonzero((misses < _MOST_MISSES) & (np.abs(shift) > 1e-9).any(axis=1))
        if not len(rows):
            break
        here, own, bounds = last.take(rows), samples[rows], (low[rows], high[rows])
        tangent, shortfall = _ridge(climber, here, shift[rows], *bounds)
        # A ridge ends where a gap that follows it is at its widest.
        widening = climber.gaps & (tangent > 0)
        room = np.where(widening, (bounds[1] - here.point) / tangent, 1.0).min(axis=1, initial=1.0)
        shift[rows], tangent = shift[rows] * room[:, None], tangent * room[:, None]
        starts = _predict(climber, here.point + shift[rows], tangent, own, *bounds)
        goal = top[rows] + _LEVEL
        rung, kinds = climber.climb(starts, own, held=pinned[rows], goal=goal, steps=_STEPS)
        spike, settled = kinds == Termination.UNBOUNDED, kinds == Termination.CONVERGED
        widest = (climber.gaps & ~pinned[rows] & (rung.point >= bounds[1])).any(axis=1)
        deep = rung.value < top[rows] - _VALLEY
        sound, fall = ~spike & (rung.value > -np.inf), base.value[rows] - rung.value
        for field, new in zip(last, rung):
            field[rows[sound]] = new[sound]

        # A rung may stop short of the ridge, which must not pass for a rise of the profile.
        along = shift[rows] + _ridge(climber, rung, shift[rows], *bounds)[0] * settled[:, None]
        slope, rise = np.vecdot(rung.gradient, along), rung.value - here.value
        highest = (np.maximum(slope, rise - shortfall) > _LEVEL) & (rung.value > promise[rows])
        # With no maximum known, the highest rungs lead back to a spike. So take the last to rise.
        latest = (slope > -_LEVEL) | (promise[rows] == -np.inf)
        kept = sound & (~widest | (fall < 0)) & np.where(lost[rows], latest, highest)
        found.promising[rows[kept]], promise[rows[kept]] = rung.point[kept], rung.value[kept]

        found.holds[rows] |= sound & (fall < _LEVEL)
        # A fall says nothing of the profile if the climb stalled, or if a bound caused it.
        free = (rung.point > bounds[0]) & (rung.point < bounds[1]) | (at_edge | pinned)[rows]
        fell = settled & free.all(axis=1) & (fall >= _LEVEL)
        found.fall[rows] = np.maximum(found.fall[rows], np.where(fell, fall, 0.0))

        top[rows] = np.maximum(top[rows], np.where(settled, rung.value, -np.inf))
        at_lower_limit = np.abs(rise) < 0.01 * np.minimum(fall, 0.2)
        ended = settled & (at_lower_limit | deep) | widest & (deep | (room < 1))
        misses[rows] += np.where(ended, np.inf, ~settled & ~(lost[rows] & spike))
        # A path that has left the maxima for a spike turns back. One that has met none goes on.
        cases = [~sound & (here.value > -np.inf), sound & ~settled, lost[rows]]
        moves[rows] *= np.select(cases, [0.45, 1.0, 1.4], 2.0)[:, None]
    return found


def _ridge(
    climber: Multistart, here: Ascent, shift: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """How the other coordinates follow a `shift`, and a bound on what they have yet to gain."""
    moving = (shift == 0) & (here.point > low) & (here.point < high)
    values, directions, _ = diagonalise(here.hessian, moving, climber.objective.sample.size)
    spread = directions / np.maximum(np.abs(values), 1e-9)[:, None] @ directions.mT
    gain = (here.gradient[:, None] @ spread @ here.gradient[..., None])[:, 0, 0]
    return (shift[:, None] @ here.hessian @ spread)[:, 0], np.where(here.converged, gain, 0.0)


def _predict(
    climber: Multistart, shifted: Array, tangent: Array, samples: Array, low: Array, high: Array
) -> Array:
    """The best start for the next rung: with the others on the ridge's tangent, or short of it."""
    trials = np.clip(shifted + np.multiply.outer([1, 0.5, 0], tangent), low, high)
    heights = climber.values(trials.reshape(-1, shifted.shape[1]), np.tile(samples, 3))
    return trials[heights.reshape(3, -1).argmax(axis=0), np.arange(len(shifted))]
