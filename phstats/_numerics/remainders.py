"""What is left of a function beyond its leading terms, by series where subtraction would cancel."""

import numpy as np
from numpy.polynomial import polynomial
from scipy import special

from .jet import Array, Value, with_derivatives
from .normal import LOG_SQRT_2PI
from .subsets import recompute

_EXP = 1 / special.factorial(np.arange(2, 13))
_LOG1P = (-1.0) ** np.arange(9) / np.arange(1, 10)
_STIRLING = np.array([0, 1 / 12, 0, -1 / 360, 0, 1 / 1260, 0, -1 / 1680, 0, 1 / 1188])


def _series(coefficients: Array, x: Array, order: int = 0) -> Array:
    for _ in range(order):  # `polyder` takes longer than the sum
        coefficients = coefficients[1:] * np.arange(1, len(coefficients))
    return polynomial.polyval(x, coefficients)


def _exp_remainder_derivatives(x: Array, value: Array) -> tuple[Array, Array]:
    slope = value + (1.0 - 2.0 * value) / x
    curvature = slope + (value - 3.0 * slope) / x
    small = np.abs(x) < 0.1
    return (
        recompute(slope, small, lambda x: _series(_EXP, x, 1), x),
        recompute(curvature, small, lambda x: _series(_EXP, x, 2), x),
    )


@with_derivatives(_exp_remainder_derivatives)
def exp_remainder(x: Value) -> Value:
    """(exp(x) - 1 - x) / x**2."""
    return recompute((np.expm1(x) - x) / (x * x), np.abs(x) < 0.1, lambda x: _series(_EXP, x), x)


def log1p_ratio_derivatives(a: Value, s: Value, log: Array, reach: Array) -> tuple[Array, Array]:
    """Two derivatives of log1p(a s) / a in a, given log1p(a s) and s / (1 + a s)."""
    inverse = np.divide(1.0, a)
    slope = (reach - log * inverse) * inverse
    curvature = (reach * reach + 2.0 * slope) * -inverse
    if np.min(np.abs(a)) > 1e-2:  # the absolute errors are below 1e-11 s
        return slope, curvature
    small = np.abs(log) < 1e-2
    return (
        np.where(small, s * s * _series(_LOG1P, a * s, 1), slope),
        np.where(small, s * s * s * _series(_LOG1P, a * s, 2), curvature),
    )


def _stirling_derivatives(x: Array, _: Array) -> tuple[Array, Array]:
    a = 1.0 / x
    slope = special.digamma(a) - np.log(a) + x / 2
    curvature = special.zeta(2.0, a) - x - x * x / 2
    return (
        np.where(a > 16, _series(_STIRLING, x, 1), -a * a * slope),
        np.where(a > 16, _series(_STIRLING, x, 2), a**3 * (2 * slope + a * curvature)),
    )


@with_derivatives(_stirling_derivatives)
def stirling_remainder(x: Value) -> Value:
    """log gamma(a) less Stirling's approximation to it, at a = 1 / x."""
    a = 1.0 / x
    direct = special.gammaln(a) - (a - 0.5) * np.log(a) + a - LOG_SQRT_2PI
    return np.where(a > 16, _series(_STIRLING, x), direct)
