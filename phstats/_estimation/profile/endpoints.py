"""Follow a profile out to its cut-off, by Newton's method on the root of the deviance.

A limit is infinite on evidence alone: the profile has levelled off above the cut-off, or g has a
pole in the region, or it diverges along a ridge that stays in it. Where the arithmetic fails
before any of these, the limit is not known.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..._numerics.jet import Array
from ..solver.edges import ridges
from .constrained import ProfilePoints, constrained_fit, stiffness_for
from .targets import Endpoints, Target

#: These bound the work. A round is one constrained fit, which the next may take up again.
MOST_ROUNDS, _STEPS, _MOST_STALLS = 24, 12, 3
#: A root of the deviance this near the cut-off needs only Newton's last step.
_ARRIVED = 3e-3
#: Where rounding keeps a search this near the cut-off, proportion gives the limit to about 1%.
_NEARLY = 0.04
#: A profile is level if its slope, kept up over a thousand e-folds of distance, misses the cut-off.
_LEVEL = 1e-3
#: Nearer than this many first guesses, a profile that has not fallen may yet come to a cliff.
_PLATEAU = 300.0
#: A stall this far from the origin is an overflow, and the search keeps back by this share.
_REMOTE, _BACK = 3.0, 0.05
#: A bound of the search is moved out to this many times its log, which is about as far as float64.
_WIDEST = 40.0


@dataclass
class Bracket:
    """A row for each endpoint. Distances are along g, outward from its estimate."""

    cutoff: Array
    #: g at the estimate, times the endpoint's side.
    centre: Array
    #: g's standard error, and the first guess at the distance, which sets the tolerances.
    error: Array
    guess: Array
    #: Where the next fit starts, and the latest point that was in the region, or at its limit.
    points: Array
    safe: Array
    #: The bounds of the search, as `constrained_fit` takes them.
    box: Array
    #: A point in the body of the parameter space: the fit's first start.
    origin: Array
    #: The distance to try next, and the slope that the profile should have there.
    wanted: Array
    slope: Array
    #: Distances known to be short of the limit and past it, and the last that was reached.
    inner: Any = 0.0
    outer: Any = np.inf
    reached: Any = 0.0
    #: The fall in log-likelihood for an e-fold of distance, where it was last measured, and
    #: whether it is dying out.
    measured: Any = 0.0
    rate: Any = np.nan
    levelling: Any = False
    #: Whether the next fit only takes up the last, and the height at which that ended.
    height: Any = np.nan
    resumed: Any = False
    #: How many fits in a row have got nowhere, and how many have only nearly arrived.
    stalls: Any = 0
    misses: Any = 0
    #: The limit's distance, or NaN if it is not known.
    distance: Any = np.nan
    done: Any = False

    def __post_init__(self) -> None:
        for name, x in vars(self).items():
            vars(self)[name] = x.copy() if np.ndim(x) else np.full(len(self.guess), x)

    def take(self, rows: Array) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def put(self, rows: Array, part: Self) -> None:
        for name, values in vars(part).items():
            getattr(self, name)[rows] = values

    def finish(self, which: Array, distance: Any) -> None:
        which = which & ~self.done
        self.distance, self.done = np.where(which, distance, self.distance), self.done | which


def solve(target: Target, ends: Endpoints, bracket: Bracket, rounds: int = MOST_ROUNDS) -> None:
    for turn in range(rounds):
        rows = np.flatnonzero(~bracket.done)
        if not len(rows):
            break
        own, part = ends.take(rows), bracket.take(rows)
        span = np.clip(part.outer - part.inner, part.wanted / 256, part.wanted / 2)
        stiffness = stiffness_for(span, part.slope)
        aim = part.centre + part.wanted + part.slope / stiffness
        found = constrained_fit(target, own, part.points[:, None], aim, stiffness, part.box, _STEPS)
        _judge(target, own, part, found)
        _handle_stalls(part, found)
        _advance(part, found, bisect=turn > 6 and turn % 2 == 1)
        bracket.put(rows, part)


def _judge(target: Target, ends: Endpoints, bracket: Bracket, found: ProfilePoints) -> None:
    """Finish the searches that have their answer, and move the bounds that hold up others."""
    z, root, slope, reached = bracket.cutoff, found.root, found.slope, found.reach - bracket.centre
    inside = root < z
    arrived = found.converged & (np.abs(root - z) < _ARRIVED) & (slope > 0)
    runs_off, widened = past_bounds(target, ends, bracket, found.points, inside | arrived)
    bracket.finish(runs_off | (found.pole < z), np.inf)
    bracket.outer[widened] = np.inf
    bracket.finish(inside & _has_levelled(bracket, found), np.inf)
    bracket.safe[arrived] = found.points[arrived]
    bracket.finish(arrived & ~widened, reached + (z - root) * root / slope)
    stuck = inside & found.converged & (np.abs(reached - bracket.reached) < 1e-7 * bracket.guess)
    bracket.finish(stuck & ~widened & ~bracket.resumed, reached)
    bracket.finish(inside & target.rounds_to_end(ends, found.reach), np.inf)


def _has_levelled(bracket: Bracket, found: ProfilePoints) -> Array:
    """Measure the profile's slope each time that the distance has grown by half."""
    z, root, reached = bracket.cutoff, found.root, found.reach - bracket.centre
    new = (root < z) & found.converged & (reached > 1.5 * bracket.measured)
    new &= bracket.outer == np.inf
    rate, before, room = found.slope * reached, bracket.rate.copy(), (z * z - root * root) / 2
    level = new & (rate < _LEVEL * room)
    # If it dies out as fast as 1 / distance, the rate is itself the fall that is still to come.
    dying = level | (rate < 0.8 * before) & (3 * rate < room)
    bracket.levelling[new], bracket.rate[new] = dying[new], rate[new]
    bracket.measured[new] = reached[new]
    far = bracket.levelling & (reached > _PLATEAU * bracket.guess)
    return far | level & (before < _LEVEL * room) & (root > 0.1)


def _handle_stalls(bracket: Bracket, found: ProfilePoints) -> None:
    """Deal with the fits that rounding or an overflow keeps from converging."""
    z, root, reached = bracket.cutoff, found.root, found.reach - bracket.centre
    inside = root < z
    asked = np.abs(bracket.wanted - bracket.reached)
    stalled = ~found.converged & ~(np.abs(reached - bracket.reached) > 0.1 * asked)
    stalled &= ~(bracket.resumed & (found.height > bracket.height + _NEARLY))
    bracket.height = found.height
    bracket.stalls = np.where(stalled, bracket.stalls + 1, 0)
    # Far along a ridge the arithmetic fails. That is a bound too, and the solver can follow one.
    moves = found.points - bracket.origin
    rows = np.flatnonzero(stalled & inside & (np.abs(moves) > _REMOTE).any(axis=1))
    found.points[rows] -= _BACK * (moves * (np.abs(moves) > _REMOTE))[rows]
    longest = rows, np.abs(moves[rows]).argmax(axis=1)
    bracket.box[rows, (moves[longest] > 0) * 1, longest[1]] = found.points[longest]
    bracket.stalls[rows] = 0
    still = ~found.converged & (np.abs(reached - bracket.reached) < 0.01 * reached)
    near = (np.abs(root - z) < _NEARLY) & (still | (bracket.outer < np.inf))
    bracket.misses += near
    bracket.finish(near & (bracket.misses >= _MOST_STALLS + 2 * ~still), reached * z / root)
    bracket.finish(bracket.stalls >= _MOST_STALLS + 2 * ~inside, np.nan)


def _advance(bracket: Bracket, found: ProfilePoints, bisect: bool) -> None:
    """Take Newton's step where it stays within the bracket, and else bisect or stride out.

    `bisect` breaks the cycles into which Newton's steps can fall between two branches.
    """
    z, root, slope, reached = bracket.cutoff, found.root, found.slope, found.reach - bracket.centre
    inside = root < z
    inner = np.where(inside, np.maximum(reached, bracket.inner), bracket.inner)
    outer = np.where(found.converged & ~inside, reached, bracket.outer)
    outer = np.where(outer > inner, outer, np.inf)
    newton = reached + (z - root) * root / slope
    # After a stall, a longer stride may clear the kink or the gap that caused it.
    ceiling = np.where(bracket.stalls, bracket.wanted, np.maximum(inner, bracket.guess / 2))
    ceiling = np.minimum(outer, 3 * ceiling)
    sound = found.converged & (slope > 0) & (root > 0.1) & (newton > inner) & (newton < ceiling)
    sound &= (outer == np.inf) | (not bisect)
    # An edge can hold a fit outside against the penalty. Then go back, and ask for less.
    trusted = inside | found.converged & (slope > 0) & (reached != bracket.reached)
    closed = np.where(trusted, outer, np.minimum(outer, bracket.wanted))
    wanted = np.where(sound, newton, np.where(closed < np.inf, (inner + closed) / 2, ceiling))
    slope = np.where(sound, slope * z / root, np.where(trusted, np.maximum(slope, 0), 0.0))
    # A fit that ran out of steps near the region goes on from where it is, with the same aim.
    bracket.resumed = resumed = ~found.converged & (root < z + 1) & (bracket.stalls == 0)
    bracket.safe = np.where(inside[:, None], found.points, bracket.safe)
    bracket.points = np.where((trusted | resumed)[:, None], found.points, bracket.safe)
    bracket.wanted = np.where(resumed, bracket.wanted, wanted)
    bracket.slope = np.where(resumed, bracket.slope, slope)
    bracket.inner, bracket.outer, bracket.reached = inner, outer, reached
    bracket.finish(outer - inner < 1e-6 * inner, inner)


def past_bounds(
    target: Target, ends: Endpoints, bracket: Bracket, points: Array, inside: Array
) -> Array:
    """Look past the bounds that points of the region are on, and widen those that cut it short.

    The two rows say where g runs off, and where a bound gave way.
    """
    runs_off, widened = found = np.zeros((2, len(points)), bool)
    low, high = bracket.box.transpose(1, 0, 2)
    rows = np.flatnonzero(inside & ((points <= low) | (points >= high)).any(axis=1))
    if len(rows):
        own = ends.take(rows)
        floor = target.maximum.estimates.loglik[own.samples] - bracket.cutoff[rows] ** 2 / 2
        box, origin = bracket.box[rows], bracket.origin[rows]
        paths = ridges(target.objective, points[rows], own.samples, box, floor, origin)
        where = rows[paths.rows], paths.ends, paths.coordinates
        gives = paths.wider / target.box(ends)[where] <= _WIDEST
        paths.wider[~gives] = np.nan
        runs_off[rows] = target.runs_off(paths, own, bracket.error[rows])
        bracket.box[where] = np.where(gives, paths.wider, bracket.box[where])
        widened[where[0][gives]] = True
    return found
