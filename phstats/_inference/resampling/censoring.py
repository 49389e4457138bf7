"""The times at which simulated data are censored.

Each source draws one side's limits, with the axes (component, sample, row) or fewer.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import MISSING
from ..._margins.law import Margin
from ..._numerics.jet import Array
from ..diagnostics.empirical import product_limit


class Known(NamedTuple):
    limits: Array

    def draw(self, count: int, rng: Any) -> Array:
        return self.limits


class _Clock(NamedTuple):
    """The censoring time of some components: seen in some rows, and a lower bound in the rest."""

    components: Sequence[int]
    x: Array
    seen: Array
    #: The times of the estimate's steps and then inf, and its cumulative hazard after each step.
    times: Array
    cumulative: Array

    @classmethod
    def of(cls, components: Sequence[int], x: Array, seen: Array, entry: Array | None) -> Self:
        times, shares = product_limit(x, seen, np.ones(len(x)), entry, ties_at_risk=False)
        # A finite last step keeps later entrants' steps apart, and no exponential draw passes it.
        steps = -np.log(np.maximum(1 - shares, 1e-30))
        return cls(components, x, seen, np.append(times, np.inf), steps.cumsum())

    def draw(self, count: int, rng: Any) -> Array:
        passed = np.append(0.0, self.cumulative)[np.searchsorted(self.times, self.x)]
        target = passed + rng.standard_exponential((count, len(self.x)))
        return np.where(self.seen, self.x, self.times[np.searchsorted(self.cumulative, target)])


class ReverseKaplanMeier:
    """A censored entry keeps its time. The others draw one, given that it is past their value."""

    def __init__(self, sample: Sample, code: int, sign: int) -> None:
        """`sign` is 1 for right-censoring and -1 for left, and `code` is that side's status."""
        self._sign, self._dim, self._size = sign, len(sample.x), sample.size
        seen = sample.codes[:, 0] == code
        x = np.where(sample.codes[:, 0] == MISSING, -np.inf, sign * sample.x[:, 0])
        entry = None if sample.entry is None else sample.entry[0, 0]
        columns = np.flatnonzero(seen.any(axis=1)).tolist()
        # One follow-up for the whole row shows as ties at the row's last time, and nowhere else.
        common = (seen.sum(axis=0) > 1).any() and (x == x[columns].max(axis=0))[seen].all()
        self._clocks = [
            _Clock.of(group, x[group].max(axis=0), seen[group].any(axis=0), entry)
            for group in ([columns] if common else [[j] for j in columns])
        ]

    def draw(self, count: int, rng: Any) -> Array:
        limits = np.full((self._dim, count, self._size), np.inf)
        for clock in self._clocks:
            limits[clock.components] = clock.draw(count, rng)
        return self._sign * limits


class RandomTimes(NamedTuple):
    """Independent times from one law for the whole row, or from a law for each component."""

    #: None is for a component that is not censored.
    margins: Sequence[Margin | None]
    #: Fixed limits, at which follow-up ends in any case.
    latest: Array

    def draw(self, count: int, rng: Any) -> Array:
        shape = count, self.latest.shape[-1]
        times = [
            margin.quantile(np.log(rng.exponential(1, shape))) if margin else np.full(shape, np.inf)
            for margin in self.margins
        ]
        return np.minimum(times, self.latest)


Source = Known | ReverseKaplanMeier | RandomTimes
