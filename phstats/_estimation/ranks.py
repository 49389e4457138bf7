"""A copula fitted to ranks, whose margins are thereby estimated from the same data."""

from dataclasses import replace

import numpy as np
from scipy import stats

from .._data.sample import Sample
from .._joint.terms import MISSING
from .._numerics.jet import Array
from .model.specification import Specification

#: How far rounding in a file may have moved a scaled rank, in steps between ranks.
_ROUNDING = 0.25


def are_ranks(sample: Sample) -> bool:
    """Whether each value lies within its own step of its column's empirical cdf.

    Scaled ranks do, by any convention. A column of n uniform draws almost never does.
    """
    if sample.status is not None or sample.weights is not None or sample.size < 5:
        return False
    first = sample.x[0, 0]  # one value nearly always shows that they are not, without a sort
    if np.count_nonzero(first < first[0]) > first[0] * sample.size + _ROUNDING:
        return False
    if np.count_nonzero(first <= first[0]) < first[0] * sample.size - _ROUNDING:
        return False
    steps = np.sort(sample.x, axis=-1) * sample.size
    rises, places = np.diff(steps, axis=-1) > 0, np.arange(1, sample.size)
    # Only the last of some ties must be below its place, and only the first above.
    misplaced = (steps[..., :-1] > places + _ROUNDING) | (steps[..., 1:] < places - _ROUNDING)
    return not (rises & misplaced).any()


def ranked(sample: Sample) -> Sample:
    """Replace each value by its rank over n + 1. Ties share their mean rank."""
    if sample.weights is None:
        return replace(sample, x=stats.rankdata(sample.x, axis=-1) / (sample.size + 1))
    weights = np.broadcast_to(sample.weights, sample.x.shape)
    above, below = (sum_from(sign * sample.x, weights) for sign in (1, -1))
    total = sample.nobs[:, None]
    x = np.where(sample.codes == MISSING, 0.5, (total + 1 + below - above) / (2 * total + 2))
    return replace(sample, x=x)


def as_fitted(spec: Specification, sample: Sample) -> Sample:
    """A resample of ranks, or a draw in their place, must be ranked afresh."""
    return ranked(sample) if spec.ranks and not are_ranks(sample) else sample


def sum_from(x: Array, terms: Array) -> Array:
    """For each value on the last axis, the sum of `terms` over the values that are as large."""
    order = np.broadcast_to(np.argsort(-x, axis=-1), terms.shape)
    totals = np.take_along_axis(terms, order, axis=-1).cumsum(axis=-1)
    last = stats.rankdata(-x, "max", axis=-1).astype(int) - 1
    return np.take_along_axis(totals, np.broadcast_to(last, terms.shape), axis=-1)
