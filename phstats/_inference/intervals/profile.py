"""The limits of any function g of the parameters within a likelihood region."""

import numpy as np

from ..._estimation.solver.diagnosis import Termination
from ..._estimation.solver.multistart import Multistart
from ..._numerics.jet import Array, Value
from ..fitted import Fitted
from .targets import Target, Walks
from .walk import Ends, depth, higher_branches, walk


class Region:
    """The points whose log-likelihood is within ``z**2 / 2`` of each sample's maximum."""

    def __init__(self, fitted: Fitted, z: float) -> None:
        self.fitted, self.z, objective = fitted, z, fitted.objective
        #: Known points of the region, with the axes (sample, point, coordinate). A walk starts at
        #: the farthest, so that it takes in other maxima and is not held up at an edge.
        self.seeds = fitted.estimates.point[:, None]
        self._starts = objective.starts()
        count, width, _ = self._starts.shape
        if width > 1:
            ascents, terminations = Multistart(objective, slack=z * z / 2).all(self._starts)
            inside = depth(fitted, ascents.value, np.arange(count).repeat(width)) < z
            self._add_seeds(ascents.point, inside & (terminations != Termination.UNBOUNDED))

    def _add_seeds(self, points: Array, inside: Array) -> None:
        count, _, dim = self.seeds.shape
        new = np.where(
            inside.reshape(count, -1, 1), points.reshape(count, -1, dim), self.seeds[:, :1]
        )
        self.seeds = np.concatenate([self.seeds, new], axis=1)

    def limits(self, target: Target) -> Array:
        """The least and greatest g in the region, with the axes (sample, element, end)."""
        count, z = self.fitted.sample.count, self.z
        samples, elements, ends = np.indices((count, target.size, 2)).reshape(3, -1)
        walks = Walks(samples, elements, 2.0 * ends - 1)
        centre, guess, known = self._first_steps(target, walks)
        distance, points, _ = found = walk(target, walks, z, centre, guess, known)
        self._add_seeds(points, distance >= 0)
        rows = np.flatnonzero(self._meets_edge()[samples])
        starts = self._starts if self.fitted.objective.soft else self._starts_and_edges()
        for _ in range(self._starts.shape[1] - 1):
            rows = rows[(distance[rows] > 0) & (distance[rows] < np.inf)]
            if not len(rows):
                break
            own = Ends._make(field[rows] for field in found)
            beaten, higher = higher_branches(
                target, walks.take(rows), centre[rows], own, starts[samples[rows]]
            )
            rows, known = rows[beaten], own.distance[beaten]
            again = walk(
                target,
                walks.take(rows),
                z,
                centre[rows],
                Ends(known, higher, own.pull[beaten]),
                known,
            )
            for field, new in zip(found, again):
                field[rows] = new
            distance[rows] = np.fmax(again.distance, known)
        self._add_seeds(points, distance >= 0)
        return target.natural((centre + walks.sides * distance).reshape(count, target.size, 2))

    def _at_edge(self) -> Value:
        objective = self.fitted.objective
        return (self.seeds <= objective.low[:, None]) | (self.seeds >= objective.high[:, None])

    def _meets_edge(self) -> Value:
        """A shape's edge often has a maximum of its own."""
        objective = self.fitted.objective
        shapes = [name for names in self.fitted.model.names for name in names.shapes]
        return self._at_edge()[..., np.isin(objective.spec.free, shapes)].any(axis=(1, 2))

    def _starts_and_edges(self) -> Array:
        """The usual starts know of soft edges alone, so add the seeds that are on others."""
        return np.concatenate([self._starts, self.seeds[:, self._at_edge().any(axis=(0, 2))]], 1)

    def _first_steps(self, target: Target, walks: Walks) -> tuple[Array, Ends, Array]:
        """g at the estimate; then a guess at each limit, and a floor for its distance."""
        (samples, elements, sides), (count, width, dim) = walks, self.seeds.shape
        objective, estimates = target.objective, self.fitted.estimates
        everyone, estimate = np.arange(count).repeat(width), estimates.point[samples]
        at_seeds = target.values(self.seeds.reshape(-1, dim), everyone).reshape(count, width, -1)
        centre = at_seeds[samples, 0, elements]
        reaches = np.nan_to_num(sides[:, None] * (at_seeds[samples, :, elements] - centre[:, None]))
        farthest, known = self.seeds[samples, reaches.argmax(axis=1)], reaches.max(axis=1)
        slopes = target.evaluate(estimate, walks)[1].gradient
        direction = (estimates.point_cov[samples] @ slopes[..., None])[..., 0]
        error = np.sqrt(np.vecdot(direction, slopes))
        move = np.nan_to_num(direction * (sides * self.z / error)[:, None])
        share = np.minimum(1.5 / np.abs(move).max(axis=1), 1.0)  # a long move leaves the ridge
        guess = np.maximum(self.z * error * share, known)
        straight = estimate + share[:, None] * move
        straight = np.clip(straight, objective.low[samples], objective.high[samples])
        near = depth(self.fitted, objective.values(straight, samples), samples) < 2 * self.z
        points = np.where(near[:, None], straight, estimate)
        points = np.where((known > guess / 2)[:, None], farthest, points)
        # At an edge the estimate has no error to go by.
        guess = np.where(guess > 0, guess, 0.5 * np.abs(slopes).max(axis=1))
        known[target.runs_off(farthest, walks)] = np.inf
        return centre, Ends(guess, points, np.where(known < guess, self.z**2 / guess, 0.0)), known
