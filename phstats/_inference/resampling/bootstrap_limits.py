"""Confidence limits from replicates, which have the axes (replicate, element)."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ..._numerics.jet import Array

METHODS = ("percentile", "basic", "normal", "bca")


@np.errstate(all="ignore")
def bootstrap_limits(
    method: str, level: float, estimate: Array, replicates: Array, jackknife: Callable[[], Array]
) -> Array:
    """The axes are (end, element). A replicate may be infinite, as it is at some edges."""
    tails = np.array([[1 - level], [1 + level]]) / 2
    if method == "bca":
        tails = _corrected(tails, estimate, replicates, jackknife())
    limits, finite = _quantiles(replicates, tails), np.where(np.isinf(estimate), np.nan, estimate)
    if method == "basic":
        limits = 2 * finite - limits[::-1]
    elif method == "normal":
        limits = finite + special.ndtri(tails) * deviation(replicates)
    limits = np.where((replicates == finite).all(axis=0), estimate, limits)
    return np.where(np.isnan(replicates).any(axis=0) | np.isnan(estimate), np.nan, limits)


def deviation(replicates: Array) -> Array:
    if len(replicates) < 2:
        return np.full(replicates.shape[1:], np.nan)
    with np.errstate(all="ignore"):
        spread = np.std(replicates - replicates[0], axis=0, ddof=1)  # exactly 0 if it is held
    return np.where(np.isinf(replicates).any(axis=0), np.inf, spread)


def _quantiles(replicates: Array, levels: Array) -> Array:
    """Each element has its own levels. NumPy's interpolation gives NaN beside an infinite value."""
    ordered, place = np.sort(replicates, axis=0), levels * (len(replicates) - 1)
    ranks = (np.nan_to_num(rounded(place)).astype(int) for rounded in (np.floor, np.ceil))
    low, high = (np.take_along_axis(ordered, rank, axis=0) for rank in ranks)
    between = low + place % 1 * (high - low)
    return np.select([np.isnan(place), np.isinf(low), np.isinf(high)], [np.nan, low, high], between)


def _corrected(tails: Array, estimate: Array, replicates: Array, jackknife: Array) -> Array:
    """Efron's levels, corrected for bias and acceleration. NaN if the bias is infinite."""
    bias = special.ndtri(np.mean((replicates < estimate) + (replicates == estimate) / 2, axis=0))
    influence = jackknife.mean(axis=0) - jackknife
    influence /= np.abs(influence).max(axis=0)
    skewness = (influence**3).sum(axis=0) / (influence**2).sum(axis=0) ** 1.5
    acceleration = np.where(np.ptp(jackknife, axis=0) == 0, 0.0, skewness / 6)
    shifted = bias + special.ndtri(tails)
    return special.ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 0.0))
