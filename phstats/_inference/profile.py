"""Profile likelihood, for any function g of the parameters.

The maximum of the log-likelihood less a quadratic penalty on g is a point of g's profile, and the
penalty's pull there is the profile's slope. So one solver serves, with no constraint to keep, and
Newton's method moves the penalty until the profile has fallen by the right amount.
"""

import numpy as np

from .._estimation.assembly import Sums
from .._estimation.newton import Ascent, maximise
from .._estimation.outcome import Outcome
from .._estimation.search import Search
from .._numerics.jet import Array
from .fitted import Fitted
from .targets import Target, Walks

#: The penalty's curvature, in units of the distance over which the profile is being explored.
_STIFFNESS = 8.0
_MOST_ROUNDS = 40


def penalised(target: Target, points: Array, walks: Walks, aim: Array, stiffness: Array) -> Ascent:
    def objective(points: Array, rows: Array) -> Sums:
        likelihood, g = target.evaluate(points, walks.take(rows))
        miss, weight = g.value - aim[rows], stiffness[rows]
        bend = g.gradient[:, None] * g.gradient[..., None] + miss[:, None, None] * g.hessian
        return Sums(
            likelihood.value - weight * miss * miss / 2,
            likelihood.gradient - (weight * miss)[:, None] * g.gradient,
            likelihood.hessian - weight[:, None, None] * bend,
        )

    problem = target.problem
    low, high = problem.low[walks.samples], problem.high[walks.samples]
    return maximise(objective, points, low, high, problem.sample.size)


class Region:
    """The points whose log-likelihood is within ``z**2 / 2`` of each sample's maximum."""

    def __init__(self, fitted: Fitted, z: float) -> None:
        self.fitted, self.z, problem = fitted, z, fitted.problem
        estimate = fitted.estimates.point[:, None]
        #: Known points of the region, with the axes (sample, point, coordinate). A walk starts at
        #: the farthest, so that it takes in other maxima and is not held up at an edge.
        self.seeds = estimate
        starts = problem.starts()
        if starts.shape[1] > 1:
            ascents, outcomes = Search(problem).all(starts)
            samples = np.arange(len(starts)).repeat(starts.shape[1])
            inside = (self.depth(ascents.value, samples) < z) & (outcomes != Outcome.UNBOUNDED)
            self._add_seeds(ascents.point, inside)

    def _add_seeds(self, points: Array, inside: Array) -> None:
        count, _, dim = self.seeds.shape
        new = np.where(
            inside.reshape(count, -1, 1), points.reshape(count, -1, dim), self.seeds[:, :1]
        )
        self.seeds = np.concatenate([self.seeds, new], axis=1)

    def depth(self, values: Array, samples: Array) -> Array:
        """The root of twice the fall in log-likelihood, which is nearly linear in g."""
        fall = self.fitted.estimates.loglik[samples] - values * self.fitted.problem.unit[samples]
        return np.sqrt(2 * np.maximum(fall, 0.0))

    def limits(self, target: Target) -> Array:
        """The least and greatest g in the region, with the axes (sample, element, end)."""
        count = self.fitted.sample.count
        samples, elements, ends = np.indices((count, target.size, 2)).reshape(3, -1)
        walks = Walks(samples, elements, 2.0 * ends - 1)
        centre, points, guess, known = self._first_steps(target, walks)
        distance, points = self._walk(target, walks, centre, points, guess, known)
        self._add_seeds(points, distance >= 0)
        limits = centre + walks.sides * distance
        return target.natural(limits.reshape(count, target.size, 2))

    def _first_steps(self, target: Target, walks: Walks) -> tuple[Array, Array, Array, Array]:
        """g at the estimate; then a start, a guess at the limit's distance and a floor for it."""
        (samples, elements, sides), (count, width, dim) = walks, self.seeds.shape
        estimates = self.fitted.estimates
        everyone = np.arange(count).repeat(width)
        at_seeds = target.values(self.seeds.reshape(-1, dim), everyone).reshape(count, width, -1)
        centre = at_seeds[samples, 0, elements]
        reaches = np.nan_to_num(sides[:, None] * (at_seeds[samples, :, elements] - centre[:, None]))
        farthest, known = self.seeds[samples, reaches.argmax(axis=1)], reaches.max(axis=1)
        slopes = target.evaluate(estimates.point[samples], walks)[1].gradient
        direction = (estimates.point_cov[samples] @ slopes[..., None])[..., 0]
        error = np.sqrt(np.vecdot(direction, slopes))
        move = np.nan_to_num(direction * (sides * self.z / error)[:, None])
        share = np.minimum(1.5 / np.abs(move).max(axis=1), 1.0)  # a long move leaves the ridge
        guess = np.maximum(self.z * error * share, known)
        points = np.where((known > guess / 2)[:, None], farthest, estimates.point[samples])
        straight = np.clip(
            estimates.point[samples] + share[:, None] * move,
            target.problem.low[samples],
            target.problem.high[samples],
        )
        near = (known <= guess / 2) & (
            self.depth(target.problem.values(straight, samples), samples) < 2 * self.z
        )
        points[near] = straight[near]
        # At an edge the estimate has no error to go by.
        guess = np.where(guess > 0, guess, 0.5 * np.abs(slopes).max(axis=1))
        known[target.runs_off(farthest, walks)] = np.inf
        return centre, points, guess, known

    def _walk(
        self, target: Target, walks: Walks, centre: Array, points: Array, guess: Array, known: Array
    ) -> tuple[Array, Array]:
        """Return each limit's distance from `centre`, or NaN, and a point there."""
        z, unit = self.z, target.problem.unit[walks.samples]
        found = np.where(known == np.inf, np.inf, np.where(guess > 0, np.nan, known))
        inner, outer, last = (
            np.zeros(len(found)),
            np.full(len(found), np.inf),
            np.full(len(found), -1.0),
        )
        wanted, pull, first = (
            guess.copy(),
            np.where(known < guess, z * z / guess, 0.0),
            guess.copy(),
        )
        rows, safe = np.flatnonzero(np.isnan(found)), self.fitted.estimates.point[walks.samples]
        for _ in range(_MOST_ROUNDS):
            if not len(rows):
                break
            own, sides = walks.take(rows), walks.sides[rows]
            span = np.clip(outer[rows] - inner[rows], wanted[rows] / 8, wanted[rows] / 2)
            stiffness = _STIFFNESS / span**2
            aim = wanted[rows] + pull[rows] / stiffness
            ascent = penalised(
                target, points[rows], own, centre[rows] + sides * aim, stiffness / unit[rows]
            )
            g = target.values(ascent.point, own.samples)[np.arange(len(rows)), own.elements]
            reached = sides * (g - centre[rows])
            slope = stiffness * (aim - reached)
            depth = self.depth(
                ascent.value + slope * (aim - reached) / (2 * unit[rows]), own.samples
            )
            inside = depth < z
            trusted = inside | ascent.converged
            inner[rows] = np.where(inside, np.maximum(reached, inner[rows]), inner[rows])
            outer[rows] = np.where(trusted & ~inside, reached, outer[rows])
            outer[rows] = np.where(outer[rows] > inner[rows], outer[rows], np.inf)
            safe[rows[inside]] = ascent.point[inside]
            points[rows] = np.where(trusted[:, None], ascent.point, safe[rows])
            newton = reached + (z - depth) * depth / slope
            ceiling = np.minimum(outer[rows], 3 * np.maximum(inner[rows], first[rows] / 2))
            sound = (
                trusted & (slope > 0) & (depth > 0.1) & (newton > inner[rows]) & (newton < ceiling)
            )
            closed = np.where(trusted, outer[rows], wanted[rows])
            wanted[rows] = np.where(
                sound, newton, np.where(closed < np.inf, (inner[rows] + closed) / 2, ceiling)
            )
            pull[rows] = np.where(
                sound, slope * z / depth, np.where(trusted, np.clip(slope, 0, None), 0.0)
            )
            arrived = ascent.converged & (np.abs(depth - z) < 3e-3) & (slope > 0)
            stuck = inside & (np.abs(reached - last[rows]) < 1e-7 * first[rows])
            pinched = outer[rows] - inner[rows] < 1e-6 * inner[rows]
            endless = inside & (target.runs_off(ascent.point, own) | (reached > 1e8 * first[rows]))
            found[rows] = np.select(
                [endless, arrived, stuck | pinched], [np.inf, newton, inner[rows]], np.nan
            )
            last[rows] = reached
            rows = rows[np.isnan(found[rows])]
        return np.maximum(found, known), points
