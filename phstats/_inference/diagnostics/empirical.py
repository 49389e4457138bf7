"""Estimates of a law from censored data, with no model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import LEFT, MISSING, OBSERVED, RIGHT
from ..._numerics.jet import Array
from .records import Box

#: Rows times iterations, past which a picture is not worth the wait.
_MOST_WORK = 10**7


class Empirical(NamedTuple):
    """A law estimated with no model. It has mass at points, or somewhere within intervals."""

    low: Array
    high: Array
    #: The survival function before the first step, and then after each.
    survival: Array
    name: str

    @classmethod
    def of(cls, sample: Sample, fitted_sf: Callable[[Array], Array]) -> "Empirical":
        """Nothing is known outside the times of truncation, so those shares are the model's."""
        present = sample.codes[0, 0] != MISSING
        sample = sample.map(lambda array: array[..., present])
        x, codes, weights = sample.x[0, 0], sample.codes[0, 0], sample.row_weights
        (entry,), (cutoff,) = Box.window(sample)
        start, end = fitted_sf(np.array([entry.min(), cutoff.max()]))
        whole = np.isinf(entry).all()
        if np.isinf(cutoff).all() and np.isin(codes, (OBSERVED, RIGHT)).all():
            times, shares = product_limit(x, codes == OBSERVED, weights, entry)
            name = "data" if whole and not codes.any() else "Kaplan-Meier"
            return cls(times, times, start * np.append(1.0, 1 - shares).cumprod(), name)
        end = end if np.isfinite(cutoff).all() else 0.0
        if whole and np.isin(codes, (OBSERVED, LEFT)).all():  # the same, in reversed time
            times, shares = product_limit(-x, codes == OBSERVED, weights, -cutoff)
            survival = 1 - (1 - end) * np.append(1.0, 1 - shares).cumprod()[::-1]
            return cls(-times[::-1], -times[::-1], survival, "Kaplan-Meier")
        (low,), (high,) = Box.recorded(sample)
        low, high, masses = turnbull(
            low, high, weights, entry, cutoff, lambda t: (start - fitted_sf(t)) / (start - end)
        )
        survival = end + (start - end) * np.append(masses[::-1].cumsum()[::-1], 0.0)
        first, stop = int(low[0] == -np.inf), len(low) - int(high[-1] == np.inf)
        return cls(low[first:stop], high[first:stop], survival[first : stop + 1], "Turnbull")

    @property
    def masses(self) -> Array:
        return -np.diff(self.survival)

    @property
    def middles(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def corners(self) -> tuple[Array, Array]:
        """The survival function's path. It falls evenly across an interval that holds mass."""
        return np.column_stack([self.low, self.high]).ravel(), self.survival.repeat(2)[1:-1]


def product_limit(
    x: Array, event: Array, weights: Array, entry: Array | None = None, ties_at_risk: bool = True
) -> tuple[Array, Array]:
    """The times of events, and Kaplan and Meier's share of those at risk that each one takes.

    A censored value that ties with an event is at risk of it, unless `ties_at_risk` is false.
    """
    if entry is not None:
        # An event at the time of entry was at risk of itself. A loss there was never at risk.
        weights = np.where(event | (entry < x), weights, 0.0)
        entry = np.minimum(entry, np.nextafter(x, -np.inf))
    times, which = np.unique(x[event], return_inverse=True)
    events = np.bincount(which, weights[event], len(times))
    at_risk = count_from(x, weights, times if ties_at_risk else np.nextafter(times, np.inf))
    at_risk = at_risk if ties_at_risk else at_risk + events
    if entry is not None:
        at_risk = at_risk - count_from(entry, weights, times)
    return times, np.minimum(events / at_risk, 1.0)


def count_from(values: Array, weights: Array, times: Array) -> Array:
    """The weight of the values that are at or after each time."""
    order = values.argsort()
    return np.append(weights[order][::-1].cumsum()[::-1], 0)[np.searchsorted(values[order], times)]


def turnbull(
    low: Array,
    high: Array,
    weights: Array,
    entry: Array,
    cutoff: Array | float = np.inf,
    cdf: Callable[[Array], Array] | None = None,
) -> tuple[Array, Array, Array]:
    """Turnbull's estimate from values in (low, high], which are exact where the ends agree.

    Return the two ends of each interval that holds mass, and the masses. The iteration is slow
    where the likelihood is flat, and stops with the cdf good to about 0.005: enough for a picture.

    Truncation can leave an interval that few rows rule out, and the likelihood then rises as it
    takes all the mass. Such an interval keeps its share of a model's `cdf`, if there is one.
    """
    low = np.where(low == high, np.nextafter(low, -np.inf), low)
    entry = np.minimum(entry, low)
    tops = np.unique(np.concatenate([high, entry[entry > -np.inf]]))
    starts = np.unique(np.append(low, cutoff))
    before = np.searchsorted(starts, tops) - 1
    innermost = (before >= 0) & (starts[before] >= np.append(-np.inf, tops[:-1]))
    bottoms, tops = starts[before[innermost]], tops[innermost]
    first, last, entered, left = (
        np.searchsorted(tops, end, "right") for end in np.broadcast_arrays(low, high, entry, cutoff)
    )
    size = len(tops) + 1

    def covering(start: Array, stop: Array, values: Array | None = None) -> Array:
        """For each interval, the count of the ranges that hold it, or the sum of their values."""
        return (np.bincount(start, values, size) - np.bincount(stop, values, size)).cumsum()[:-1]

    def pull(start: Array, stop: Array) -> Array:
        totals = np.append(0.0, masses.cumsum())
        return covering(start, stop, weights / np.maximum(totals[stop] - totals[start], 1e-12))

    masses, held, free = np.full(len(tops), 1 / len(tops)), np.zeros(len(tops)), np.True_
    if cdf:
        exposed = covering(entered, left)
        free = (exposed == len(low)) | (exposed - covering(first, last) >= np.sqrt(len(low)))
        held = np.diff(cdf(tops[:-1]), prepend=0.0, append=1.0) * ~free
    for _ in range(min(5000, max(_MOST_WORK // len(low), 200))):
        updated = np.where(free, masses * pull(first, last) / pull(entered, left), 0.0)
        updated = held + updated * (1 - held.sum()) / (updated.sum() or 1.0)
        change, masses = np.abs((updated - masses).cumsum()).max(), updated
        if change < 1e-7:
            break
    return bottoms, tops, masses
