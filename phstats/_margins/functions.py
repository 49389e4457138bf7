"""The functions that users ask of a univariate law, each from its cumulative hazard."""

from collections.abc import Callable
from functools import partial, wraps

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.ranges import least
from .._numerics.subsets import recompute
from .law import Law, Margin, OutOfReach, nan_if_out_of_reach

Function = Callable[[Margin, Array], Array]
#: A log density that changes by less than this, so near an end, has levelled off.
_LEVEL = 1e-5


def _saturates(level: float, beyond: float) -> Callable[[Function], Function]:
    """Mark a function that rounds to `beyond` once H passes `level`, and is flat where H is 0.

    It then has a value at some points that are out of the baseline's reach.
    """

    def extend(function: Function) -> Function:
        @wraps(function)
        def extended(margin: Margin, x: Array) -> Array:
            try:
                return function(margin, x)
            except OutOfReach:
                with nan_if_out_of_reach():
                    result = function(margin, x)
                    above = x > margin.quantile(np.log([level]))
                    below = np.isnan(result) & (cumulative_hazard(margin, x) == 0)
                result = np.where(above, beyond, np.where(below, 0.0, result))
                if (np.isnan(result) & ~np.isnan(x)).any():
                    raise
                return result

        return extended

    return extend


def cumulative_hazard(margin: Margin, x: Array) -> Array:
    return margin.law.cumulative_hazard(margin.standardise(x), *margin.shapes)


@_saturates(np.inf, np.inf)
def hazard(margin: Margin, x: Array) -> Array:
    return np.exp(margin.law.hazards(margin.standardise(x), *margin.shapes)[1]) / margin.scale


def logpdf(margin: Margin, x: Array) -> Array:
    law, shapes, z = margin.law, margin.shapes, margin.standardise(x)
    density = law.log_density(z, *shapes)
    if not least(density) > -np.inf:
        low, high = law.support(*shapes)
        # Laws give their own density where the support starts at zero.
        at_end = ((z == high) | (z == low) & (z != 0)) & np.isfinite(z) & ~(density > -np.inf)
        inward = np.where(z == high, -1.0, 1.0)
        density = recompute(density, at_end, partial(_limiting_density, law), z, inward, *shapes)
    return density - np.log(margin.scale)


def _limiting_density(law: Law, end: Array, inward: Array, *shapes: Value) -> Array:
    """Near an end, a density is a power of the distance: it vanishes, levels off or explodes."""
    step = inward * np.where(end == 0, 1e-100, 64 * np.abs(np.spacing(end)))
    with nan_if_out_of_reach():
        near, far = (law.log_density(np.atleast_1d(end + k * step), *shapes) for k in (1, 16))
    return np.where(np.abs(near - far) < _LEVEL, near, np.where(near > far, np.inf, -np.inf))


@_saturates(800.0, 0.0)
def pdf(margin: Margin, x: Array) -> Array:
    return np.exp(logpdf(margin, x))


def logsf(margin: Margin, x: Array) -> Array:
    return 0.0 - cumulative_hazard(margin, x)


def logcdf(margin: Margin, x: Array) -> Array:
    return 0.0 - margin.law.reversed_cumulative(margin.standardise(x), *margin.shapes)


@_saturates(746.0, 0.0)
def sf(margin: Margin, x: Array) -> Array:
    if margin.law.given_by_cdf:
        return 0.0 - np.expm1(logcdf(margin, x))
    return np.exp(-cumulative_hazard(margin, x))


@_saturates(40.0, 1.0)
def cdf(margin: Margin, x: Array) -> Array:
    if margin.law.given_by_cdf:
        return np.exp(logcdf(margin, x))
    return -np.expm1(-cumulative_hazard(margin, x))


def _quantile(margin: Margin, q: Array, upper: bool) -> Array:
    law = margin.law
    log_tail = np.log1p(-q) if upper == law.given_by_cdf else np.log(q)
    inverse = law.reversed_inverse if law.given_by_cdf else law.inverse
    return margin.place(inverse(np.log(-log_tail), *margin.shapes))


def ppf(margin: Margin, q: Array) -> Array:
    return _quantile(margin, q, upper=False)


def isf(margin: Margin, q: Array) -> Array:
    return _quantile(margin, q, upper=True)
