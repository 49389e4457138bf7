"""Confidence limits from the replicates of one number."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ..._numerics.jet import Array

METHODS = ("percentile", "basic", "normal", "bca")


def bootstrap_limits(
    method: str, level: float, estimate: float, replicates: Array, jackknife: Callable[[], Array]
) -> Array:
    """The two limits. A replicate may be infinite, as it is at some edges."""
    tails = np.array([1 - level, 1 + level]) / 2
    if np.isnan(replicates).any() or np.isnan(estimate):
        return np.full(2, np.nan)
    if (replicates == estimate).all() and np.isfinite(estimate):
        return np.full(2, estimate)
    if method == "percentile":
        return quantiles(replicates, tails)
    if method == "bca":
        return quantiles(replicates, _corrected(tails, estimate, replicates, jackknife()))
    if np.isinf(estimate):
        return np.full(2, np.nan)
    if method == "basic":
        return 2 * estimate - quantiles(replicates, tails)[::-1]
    return estimate + special.ndtri(tails) * deviation(replicates)


def deviation(replicates: Array) -> Array:
    """Along the first axis."""
    if len(replicates) < 2:
        return np.full(replicates.shape[1:], np.nan)
    with np.errstate(all="ignore"):
        spread = np.std(replicates - replicates[0], axis=0, ddof=1)  # exactly 0 if it is held
    return np.where(np.isinf(replicates).any(axis=0), np.inf, spread)


def quantiles(replicates: Array, levels: Array) -> Array:
    if np.isnan(levels).any():
        return np.full(2, np.nan)
    low, high, between = (
        np.quantile(replicates, levels, axis=0, method=way) for way in ("lower", "higher", "linear")
    )
    # Interpolation gives NaN beside an infinite value.
    return np.select([np.isinf(low), np.isinf(high)], [low, high], between)


def _corrected(tails: Array, estimate: float, replicates: Array, jackknife: Array) -> Array:
    """Efron's levels, corrected for bias and acceleration. NaN if the bias is infinite."""
    bias = special.ndtri(np.mean(replicates < estimate) + np.mean(replicates == estimate) / 2)
    influence = jackknife.mean() - jackknife
    acceleration = 0.0
    if np.ptp(jackknife) != 0:
        influence /= np.abs(influence).max()
        acceleration = (influence**3).sum() / (6 * (influence**2).sum() ** 1.5)
    shifted = bias + special.ndtri(tails)
    return special.ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 0.0))
