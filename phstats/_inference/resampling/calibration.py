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

from ..._estimation.profile.constrained import roots_at
from ..._estimation.profile.profiler import Profiler
from ..._estimation.profile.targets import Endpoints, Target
from ..._numerics.jet import Array
from ..fitted import Fitted
from .parametric import Parametric
from .replicate import Schedule, simulate
from .replications import require_some_success, warn_of_failures


class Calibrated(Profiler):
    """For one fit. No cut-off is below the chi-square one, so chance cannot shorten an interval."""

    maximum: Fitted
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
        limits, values = self.limits(target, wanted)
        ends, cutoffs = Endpoints.every(1, target.size), np.full(len(limits), self.z)
        distances = np.abs(limits - target.estimate.repeat(2))
        asked = np.broadcast_to(wanted, target.size).repeat(2)
        for i in np.flatnonzero(asked & (distances > 0) & (distances < np.inf)):
            null = partial(roots_at, target, ends.elements[i], limits[i], distances[i], self.z)
            cutoffs[i] = max(self._critical_root(null, values[i]), self.z)
        if (cutoffs > self.z).any():
            limits = np.where(cutoffs > self.z, self.limits(target, wanted, cutoffs)[0], limits)
        return self.natural(target, limits)

    def _critical_root(self, statistic: Any, values: Array) -> float:
        fitted = self.maximum
        held = replace(fitted, estimates=fitted.estimates._replace(values=values[None]))
        scheme = Parametric.like(held)
        roots, terminations = simulate("calibration", fitted, scheme, self._schedule, statistic)
        require_some_success(terminations, "resample")
        roots = np.sort(roots[np.isfinite(roots)])
        warn_of_failures(len(terminations) - len(roots))
        return roots[min(self._rank(len(roots)), len(roots)) - 1] if len(roots) else np.nan
