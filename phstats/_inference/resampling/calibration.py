"""Profile intervals whose cut-offs come from a parametric bootstrap.

A limit is the value that a likelihood-ratio test only just accepts, so the test's law is simulated
there: from the fit that is held at that limit. Draws from the estimate would be cheaper, but they
give the wrong law when the estimate is on an edge and the truth is not.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from ..._numerics.jet import Array
from ..fitted import Fitted
from ..profile.constrained import constrained_fit, stiffness_for
from ..profile.function_target import parameters_at
from ..profile.profiler import Profiler
from ..profile.targets import Endpoints, Target
from .parametric import Parametric
from .replicate import Schedule, simulate
from .replications import require_some_success, warn_of_failures


class Calibrated(Profiler):
    """For one fit. No cut-off is below the chi-square one, so chance cannot shorten an interval."""

    headroom = 1.0

    def __init__(self, schedule: Schedule, fitted: Fitted, z: float) -> None:
        Parametric.like(fitted)  # it refuses data that cannot be simulated
        super().__init__(fitted, z)
        self._schedule, self._level = schedule, special.erf(z / np.sqrt(2))
        if self._rank(schedule.count) > schedule.count:
            raise ValueError(f"`n_resamples` is too few for a level of {self._level:g}.")

    def _rank(self, count: int) -> int:
        """The order statistic that makes a Monte Carlo test exact."""
        return int(np.ceil(self._level * (count + 1) - 1e-9))

    def interval(self, target: Target, wanted: Array | bool = True) -> Array:
        limits, points = self.limits(target, wanted)
        ends, cutoffs = Endpoints.every(1, target.size), np.full(len(limits), self.z)
        distances = np.abs(limits - target.values(self.seeds[:, 0], np.zeros(1, int)).repeat(2))
        asked = np.broadcast_to(wanted, target.size).repeat(2)
        for i in np.flatnonzero(asked & (distances > 0) & (distances < np.inf)):
            null = partial(_roots, target, ends.elements[i], limits[i], distances[i], self.z)
            cutoffs[i] = max(self._critical_root(null, points[i]), self.z)
        if (cutoffs > self.z).any():
            limits = np.where(cutoffs > self.z, self.limits(target, wanted, cutoffs)[0], limits)
        return self.natural(target, limits)

    def _critical_root(self, statistic: Any, point: Array) -> float:
        fitted, values = self.fitted, parameters_at(self.fitted, point[None], np.zeros(1, int))
        held = replace(fitted, estimates=fitted.estimates._replace(values=values))
        scheme = Parametric.like(held)
        roots, terminations = simulate("calibration", fitted, scheme, self._schedule, statistic)
        require_some_success(terminations, "resample")
        roots = np.sort(roots[np.isfinite(roots)])
        warn_of_failures(len(terminations) - len(roots))
        return roots[min(self._rank(len(roots)), len(roots)) - 1] if len(roots) else np.nan


def _roots(
    target: Target, element: int, truth: float, distance: float, z: float, refits: Fitted
) -> Array:
    """Each refit's root of the deviance at the `truth`. `distance` is about `z` errors."""
    target, points = target.on(refits), refits.estimates.point
    ones = np.ones(len(points))
    ends = Endpoints(np.arange(len(points)), np.full(len(points), element), ones)
    miss = truth - target.own(points, ends)
    ends = ends._replace(sides=np.copysign(1.0, miss))
    stiffness = stiffness_for(np.fmax(distance / 4, np.abs(miss) / 8), 0.0)

    def roots(rows: Array, starts: Array) -> tuple[Array, Array]:
        own = ends.take(rows)
        aim = own.sides * truth
        found = constrained_fit(target, own, starts, aim, stiffness[rows])
        # The penalty stops a little short, and the deviance is nearly quadratic over the rest.
        rest = np.where(found.root > 0.1, (aim - found.reach) * found.slope / found.root, 0.0)
        return found.root + rest, found.points

    found, reached = roots(ends.samples, points[:, None])
    # Another branch of the profile can only lower a root, and those below `z` are not used.
    rows = np.flatnonzero(found > z)
    if len(rows):
        starts = np.concatenate([reached[:, None], refits.objective.starts()], axis=1)
        found[rows] = np.fmin(found[rows], roots(rows, starts[rows])[0])
    return found
