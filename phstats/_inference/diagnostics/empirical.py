"""Estimates of a law from censored data, with no model."""

from collections.abc import Callable

import numpy as np

from ..._numerics.jet import Array

#: Rows times iterations, past which a picture is not worth the wait.
_MOST_WORK = 10**7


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

    def beyond(values: Array, weights: Array, inclusive: bool) -> Array:
        order = values.argsort()
        totals = np.append(weights[order][::-1].cumsum()[::-1], 0.0)
        return totals[np.searchsorted(values[order], times, "left" if inclusive else "right")]

    at_risk = beyond(x, weights, True) if ties_at_risk else beyond(x, weights, False) + events
    if entry is not None:
        at_risk = at_risk - beyond(entry, weights, True)
    return times, np.minimum(events / at_risk, 1.0)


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
