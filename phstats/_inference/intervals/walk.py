"""Walk along the profile of a function g of the parameters, until it has fallen far enough.

The maximum of the log-likelihood less a quadratic penalty on g is a point of g's profile, and the
penalty's pull there is the profile's slope. So one solver serves, with no constraint to keep, and
Newton's method moves the penalty.
"""

from typing import NamedTuple

import numpy as np

from ..._estimation.likelihood.assembly import Sums
from ..._estimation.solver.newton import Ascent, maximise
from ..._estimation.solver.pruning import Pruning
from ..._numerics.jet import Array
from ..fitted import Fitted
from .targets import Target, Walks

_MOST_ROUNDS = 40


def depth(fitted: Fitted, values: Array, samples: Array) -> Array:
    """The root of twice the fall in log-likelihood, which is nearly linear in g."""
    fall = fitted.estimates.loglik[samples] - values * fitted.objective.unit[samples]
    return np.sqrt(2 * np.maximum(fall, 0.0))


def _stiffness(span: Array, pull: Array) -> Array:
    """A curvature for the penalty that outweighs the profile's, over `span` and at that slope."""
    return 8.0 * np.maximum(1 / span, pull / 2) ** 2


def penalised(
    target: Target,
    points: Array,
    walks: Walks,
    aim: Array,
    stiffness: Array,
    pruning: Pruning | None = None,
) -> Ascent:
    objective = target.objective
    weights = stiffness / objective.unit[walks.samples]

    def function(points: Array, rows: Array) -> Sums:
        likelihood, g = target.evaluate(points, walks.take(rows))
        miss, weight = g.value - aim[rows], weights[rows]
        bend = g.gradient[:, None] * g.gradient[..., None] + miss[:, None, None] * g.hessian
        return Sums(
            likelihood.value - weight * miss * miss / 2,
            likelihood.gradient - (weight * miss)[:, None] * g.gradient,
            likelihood.hessian - weight[:, None, None] * bend,
        )

    low, high = objective.low[walks.samples], objective.high[walks.samples]
    return maximise(function, points, low, high, objective.sample.size, pruning=pruning)


class Ends(NamedTuple):
    """Where walks ended: the distance or NaN, a point there, and the profile's slope."""

    distance: Array
    points: Array
    pull: Array


class _Progress(NamedTuple):
    """A row for each walk. Distances are along g, from its estimate, in the walk's direction."""

    centre: Array
    points: Array
    #: The latest point that was short of the limit.
    safe: Array
    #: The first guess at the limit, which sets the unit of the tolerances.
    first: Array
    #: Distances known to be short of the limit and past it, the last reached and the next to try.
    inner: Array
    outer: Array
    reached: Array
    wanted: Array
    #: The slope that the profile should have at `wanted`.
    pull: Array
    #: The limit, or NaN while the walk goes on.
    found: Array


def walk(target: Target, walks: Walks, z: float, centre: Array, guess: Ends, known: Array) -> Ends:
    """Go from `centre` until the depth is `z`: near `guess`, and at least `known` away."""
    first = guess.distance
    state = _Progress(
        centre=centre.copy(),
        points=guess.points.copy(),
        safe=target.fitted.estimates.point[walks.samples],
        first=first.copy(),
        inner=np.zeros_like(first),
        outer=np.full_like(first, np.inf),
        reached=np.full_like(first, -1.0),
        wanted=first.copy(),
        pull=guess.pull.copy(),
        found=np.where(known == np.inf, np.inf, np.where(first == 0, known, np.nan)),
    )
    for turn in range(_MOST_ROUNDS):
        rows = np.flatnonzero(np.isnan(state.found) & (first > 0))
        if not len(rows):
            break
        old = _Progress._make(field[rows] for field in state)
        bisect = turn > 6 and turn % 2 == 1  # Newton's steps can cycle between two branches
        for field, new in zip(state, _step(target, walks.take(rows), z, old, bisect)):
            field[rows] = new
    # What is known comes from the ends of other walks, which may have gone a little too far.
    distance = np.where(known > 1.005 * state.found, known, state.found)
    return Ends(distance, state.points, state.pull)


def _step(target: Target, walks: Walks, z: float, old: _Progress, bisect: bool) -> _Progress:
    samples, elements, sides = walks
    span = np.clip(old.outer - old.inner, old.wanted / 256, old.wanted / 2)
    stiffness = _stiffness(span, old.pull)
    aim = old.wanted + old.pull / stiffness
    ascent = penalised(target, old.points, walks, old.centre + sides * aim, stiffness)
    g = target.values(ascent.point, samples)[np.arange(len(samples)), elements]
    reached = sides * (g - old.centre)
    slope = stiffness * (aim - reached)
    penalty = slope * (aim - reached) / (2 * target.objective.unit[samples])
    fallen = depth(target.fitted, ascent.value + penalty, samples)

    inside = fallen < z
    trusted = inside | ascent.converged
    inner = np.where(inside, np.maximum(reached, old.inner), old.inner)
    outer = np.where(trusted & ~inside, reached, old.outer)
    outer = np.where(outer > inner, outer, np.inf)
    safe = np.where(inside[:, None], ascent.point, old.safe)

    # Take Newton's step where it stays within the bracket, and else bisect or stride out.
    newton = reached + (z - fallen) * fallen / slope
    ceiling = np.minimum(outer, 3 * np.maximum(inner, old.first / 2))
    sound = trusted & (slope > 0) & (fallen > 0.1) & (newton > inner) & (newton < ceiling)
    sound &= (outer == np.inf) | (not bisect)
    # An edge can hold an ascent outside against the penalty. Then go back, and ask for less.
    trusted &= inside | (slope > 0)
    closed = np.where(trusted, outer, np.minimum(outer, old.wanted))
    cautious = np.where(closed < np.inf, (inner + closed) / 2, ceiling)

    arrived = ascent.converged & (np.abs(fallen - z) < 3e-3) & (slope > 0)
    stuck = inside & (np.abs(reached - old.reached) < 1e-7 * old.first)
    pinched = outer - inner < 1e-6 * inner
    # A profile that is flat until the arithmetic fails has no limit that can be known.
    flat = (reached > np.where(fallen < 0.01, 300, 1e8) * old.first) | stuck & ~ascent.converged
    endless = inside & (flat | target.runs_off(ascent.point, walks))
    return old._replace(
        points=np.where(trusted[:, None], ascent.point, safe),
        safe=safe,
        inner=inner,
        outer=outer,
        reached=reached,
        wanted=np.where(sound, newton, cautious),
        pull=np.where(sound, slope * z / fallen, np.where(trusted, np.maximum(slope, 0), 0.0)),
        found=np.select([endless, arrived, stuck | pinched], [np.inf, newton, inner], np.nan),
    )


def higher_branches(
    target: Target, walks: Walks, centre: Array, ends: Ends, starts: Array
) -> tuple[Array, Array]:
    """A profile has a branch for each maximum. Find the walks that ended on a lower one.

    `starts` has the axes (walk, start, coordinate).
    Return those walks, and for each a point on the highest branch.
    """
    starts = np.concatenate([ends.points[:, None], starts], axis=1)
    objective, (count, width, dim) = target.objective, starts.shape
    rows, points = np.arange(count).repeat(width), starts.reshape(-1, dim)
    stiffness = _stiffness(ends.distance / 4, ends.pull)
    aim = centre + walks.sides * (ends.distance + ends.pull / stiffness)
    pruning = Pruning(objective, points, objective.low[walks.samples[rows]], width)
    ascents = penalised(target, points, walks.take(rows), aim[rows], stiffness[rows], pruning)
    values = ascents.value.reshape(count, width) * objective.unit[walks.samples, None]
    beaten = np.flatnonzero(values.max(axis=1) > values[:, 0] + 1e-3)
    return beaten, ascents.point[beaten * width + values[beaten].argmax(axis=1)]
