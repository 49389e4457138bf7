"""The least and greatest value of any function g of the parameters within a likelihood region."""

import numpy as np

from ..._numerics.jet import Array
from ..maximum import Maximum
from ..solver.diagnosis import Termination
from ..solver.edges import crossings
from ..solver.multistart import Multistart
from .constrained import constrained_fit, root_deviance, stiffness_for
from .endpoints import MOST_ROUNDS, Bracket, past_bounds, solve
from .targets import Endpoints, Target

#: A branch of a profile that is higher by less than this moves no limit.
_TIE = 1e-3
#: A limit from another search may overshoot by this factor.
_OVERSHOOT = 1.005
#: The rounds for limits that nobody asked for, which only show how far the region goes.
_SCOUTING = 5
#: Enough for a start on a higher branch to show that it is higher.
_RIVAL_STEPS = 15


class Profiler:
    """Finds limits one target after another, since each shows parts of the region to the next."""

    #: How far above `z` a cut-off may be, for other maxima to be taken in.
    headroom = 0.0

    def __init__(self, maximum: Maximum, z: float) -> None:
        self.maximum, self.z = maximum, z
        #: Known points of the region, with the axes (sample, point, coordinate). A search starts
        #: at the farthest, so that it takes in other maxima and is not held up at an edge.
        self.seeds = maximum.estimates.point[:, None]
        #: The least cut-off at which each seed is in the region.
        self._roots = np.zeros(self.seeds.shape[:2])
        self._starts = maximum.objective.starts()
        count, width, _ = self._starts.shape
        if width > 1:
            z += self.headroom
            ascents, terminations = Multistart(maximum.objective, slack=z * z / 2).all(self._starts)
            roots = root_deviance(maximum, ascents.value, np.arange(count).repeat(width))
            failed = np.isin(terminations, (Termination.UNBOUNDED, Termination.GIVEN_UP))
            inside = (roots < z) & ~failed
            self._add_seeds(ascents.point, roots, inside)

    def _add_seeds(self, points: Array, roots: Array, inside: Array) -> None:
        count, _, dim = self.seeds.shape
        inside = inside.reshape(count, -1)
        new = np.where(inside[..., None], points.reshape(count, -1, dim), self.seeds[:, :1])
        roots, some = np.where(inside, roots.reshape(count, -1), 0.0), inside.any(axis=0)
        self.seeds = np.concatenate([self.seeds, new[:, some]], axis=1)
        self._roots = np.hstack([self._roots, roots[:, some]])

    def interval(self, target: Target, wanted: Array | bool = True) -> Array:
        """The axes are (sample, element, end). Elements that are not `wanted` only leave seeds."""
        return self.natural(target, self.limits(target, wanted)[0])

    def natural(self, target: Target, limits: Array) -> Array:
        return target.natural(limits.reshape(-1, target.size, 2).mT).mT

    def limits(
        self, target: Target, wanted: Array | bool, cutoffs: Array | None = None
    ) -> tuple[Array, Array]:
        """For `Endpoints.every`, each with its cut-off: g's limit, and parameters that reach it."""
        ends = Endpoints.every(self.maximum.sample.count, target.size)
        cutoffs = np.full(len(ends.sides), self.z) if cutoffs is None else cutoffs
        reaches = self._reaches(target, ends, cutoffs)
        bracket, known = self._first_steps(target, ends, cutoffs, reaches)
        solve(target, ends, bracket, _SCOUTING)
        bracket.done |= ~np.broadcast_to(wanted, target.size)[ends.elements]
        solve(target, ends, bracket, MOST_ROUNDS - _SCOUTING)
        self._keep(bracket)
        reaches = self._reaches(target, ends, cutoffs) if target.cheap else reaches
        seen, farthest = self._farthest(target, ends, reaches)
        known = np.fmax(known, seen)
        rows = np.flatnonzero(_passes(known, bracket) & (known < np.inf))
        self._resume(target, ends, bracket, rows, farthest[rows], (known - bracket.centre)[rows])
        self._try_other_branches(target, ends, bracket, reaches)
        reach = np.where(_passes(known, bracket), known, bracket.centre + bracket.distance)
        return ends.sides * reach, self.maximum.values_at(bracket.safe, ends.samples)

    def _resume(
        self,
        target: Target,
        ends: Endpoints,
        bracket: Bracket,
        rows: Array,
        at: Array,
        known: Array,
    ) -> None:
        """Search again for some `rows`, from points `at` which the distances are `known`."""
        if len(rows):
            old = bracket.take(rows)
            given = old.cutoff, old.centre, old.error, known, at, old.safe, old.box, old.origin
            again = Bracket(*given, wanted=known, slope=old.slope)
            solve(target, ends.take(rows), again)
            again.distance = np.fmax(again.distance, known)
            bracket.put(rows, again)
            self._keep(bracket)

    def _keep(self, bracket: Bracket) -> None:
        self._add_seeds(bracket.safe, bracket.cutoff, bracket.cutoff > 0)

    def _try_other_branches(
        self, target: Target, ends: Endpoints, bracket: Bracket, reaches: Array
    ) -> None:
        """A profile has a branch for each maximum, and a shape's edge often has one of its own.

        Where the region meets a margin's edge, the rivals are the fit's own starts and the farthest
        seed that is on other bounds.
        """
        rows, (low, high) = np.arange(len(reaches)), target.box(ends).transpose(1, 0, 2)[:, :, None]
        spec, seeds = self.maximum.spec, self.seeds[ends.samples, : reaches.shape[1]]
        margins = np.isin(spec.free, [name for names in spec.model.names for name in names.all])
        for _ in range(min(self._starts.shape[1] - 1, 3)):
            points = np.concatenate([bracket.safe[:, None], seeds], axis=1)
            bounds = ((points <= low) | (points >= high)) & margins
            finite = (bracket.distance > 0) & (bracket.distance < np.inf)
            if not len(rows := rows[(finite & bounds.any(axis=(1, 2)))[rows]]):
                break
            own, old = ends.take(rows), bracket.take(rows)
            other = (bounds[:, 1:] != bounds[:, :1]).any(axis=2) & ~np.isnan(reaches)
            seed = seeds[rows, np.where(other, reaches, -np.inf)[rows].argmax(axis=1)]
            starts = self._starts[own.samples]
            rivals = np.concatenate([old.safe[:, None], seed[:, None], starts], axis=1)
            stiffness = stiffness_for(old.distance / 4, old.slope)
            aim = old.centre + old.distance + old.slope / stiffness
            cut = self.maximum.estimates.loglik[own.samples] - old.cutoff**2 / 2
            goal = cut - old.slope**2 / (2 * stiffness) + _TIE
            best = constrained_fit(target, own, rivals, aim, stiffness, old.box, _RIVAL_STEPS, goal)
            beaten = best.height > goal
            rows = rows[beaten]
            self._resume(target, ends, bracket, rows, best.points[beaten], old.distance[beaten])

    def _reaches(self, target: Target, ends: Endpoints, cutoffs: Array) -> Array:
        """g times each endpoint's side at each seed, or NaN if that is outside its region."""
        (samples, elements, sides), (count, width, dim) = ends, self.seeds.shape
        values = target.values(self.seeds.reshape(-1, dim), np.arange(count).repeat(width))
        reaches = sides[:, None] * values.reshape(count, width, -1)[samples, :, elements]
        return np.where(self._roots[samples] > cutoffs[:, None], np.nan, reaches)

    def _farthest(self, target: Target, ends: Endpoints, reaches: Array) -> tuple[Array, Array]:
        """The farthest reach that the seeds show to be in the region, and the seed that has it."""
        known = np.fmax.reduce(reaches, axis=1)
        seed = self.seeds[ends.samples, (reaches == known[:, None]).argmax(axis=1)]
        poles = crossings(target.objective, self.seeds).for_each(2 * target.size)
        return np.where(target.runs_off(poles, ends, np.zeros(len(known))), np.inf, known), seed

    def _first_steps(
        self, target: Target, ends: Endpoints, cutoffs: Array, reaches: Array
    ) -> tuple[Bracket, Array]:
        """The start of each search, and the farthest reach that is known to be in the region."""
        maximum, (samples, _, sides) = self.maximum, ends
        estimate, centre = self.seeds[samples, 0], reaches[:, 0]
        known, farthest = self._farthest(target, ends, reaches)
        box, (slopes, error, move) = target.narrowed_box(farthest, ends), target.tangents(ends)
        move = move * (sides * cutoffs)[:, None]
        share = np.minimum(1.5 / np.abs(move).max(axis=1), 1.0)  # a long move leaves the ridge
        straight = np.clip(estimate + share[:, None] * move, box[:, 0], box[:, 1])
        root = root_deviance(maximum, maximum.objective.values(straight, samples), samples)
        points = np.where((root < 2 * cutoffs)[:, None], straight, estimate)
        # A function that has rounded to an end of its range is measured from just inside `known`.
        centre = np.where(np.isinf(centre), known - 1, centre)
        guess = np.fmax(cutoffs * error * share, known - centre)
        points = np.where((known - centre > guess / 2)[:, None], farthest, points)
        if not (guess > 0).all():
            # At an edge there is no error to go by, but the score there may put the limit near.
            objective, every = maximum.objective, np.arange(maximum.sample.count)
            score = objective.sums(self.seeds[:, 0], every).gradient * objective.unit[:, None]
            steps = np.fmin(0.5, cutoffs[:, None] ** 2 / 2 / np.abs(score[samples]))
            guess = np.where(guess > 0, guess, np.abs(slopes * steps).max(axis=1))
        slope = np.where(known - centre < guess, cutoffs**2 / guess, 0.0)
        given = cutoffs, centre, error, guess, points, estimate, box, self._starts[samples, 0]
        bracket = Bracket(*given, wanted=guess, slope=slope)
        runs_off = past_bounds(target, ends, bracket, farthest, np.isfinite(known))[0]
        known[runs_off | target.rounds_to_end(ends, known)] = np.inf
        blurred = target.rounded & target.rounds_to_end(ends._replace(sides=-sides), -known)
        bracket.finish(~np.isfinite(known) | (guess == 0) | blurred, np.fmax(known - centre, 0.0))
        return bracket, known


def _passes(known: Array, bracket: Bracket) -> Array:
    return (known > bracket.centre + _OVERSHOOT * bracket.distance) | np.isinf(known)
