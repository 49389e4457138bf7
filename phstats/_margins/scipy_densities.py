"""Log densities for the scipy laws whose own are slow, or closed to jets.

They take scipy's shapes, and points inside the support.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from .._numerics.jet import Value
from .._numerics.normal import LOG_SQRT_2PI
from .._numerics.special import LOG_2


def _log_bessel_k(order: Value, x: Value) -> Value:
    return np.log(special.kve(order, x)) - x


def _softplus(x: Value) -> Value:
    return -special.log_expit(-x)


def _burr(x: Value, c: Value, d: Value) -> Value:
    log_x = np.log(x)
    return np.log(c * d) - (c + 1) * log_x - (d + 1) * _softplus(-c * log_x)


def _genhyperbolic(x: Value, p: Value, a: Value, b: Value) -> Value:
    root, radius = np.sqrt((a - b) * (a + b)), np.hypot(1.0, x)
    constant = p * np.log(root) - (p - 0.5) * np.log(a) - _log_bessel_k(p, root) - LOG_SQRT_2PI
    return _log_bessel_k(p - 0.5, a * radius) + (p - 0.5) * np.log(radius) + b * x + constant


def _geninvgauss(x: Value, p: Value, b: Value) -> Value:
    return (p - 1) * np.log(x) - b / 2 * (x + 1 / x) - (LOG_2 + _log_bessel_k(p, b))


def _jf_skew_t(x: Value, a: Value, b: Value) -> Value:
    """The logit of a beta variable is twice the angle, so no power of 2 overflows."""
    logit = 2 * np.arcsinh(x / np.sqrt(a + b))
    constant = 2 * LOG_2 - special.betaln(a, b) - 0.5 * np.log(a + b)
    return constant - (a + 0.5) * _softplus(-logit) - (b + 0.5) * _softplus(logit)


def _recipinvgauss(x: Value, mu: Value) -> Value:
    return (1 / mu - x) * (x - 1 / mu) / (2 * x) - 0.5 * np.log(x) - LOG_SQRT_2PI


def _skewnorm(x: Value, a: Value) -> Value:
    return special.log_ndtr(a * x) - 0.5 * x * x + (LOG_2 - LOG_SQRT_2PI)


def _truncnorm(x: Value, a: Value, b: Value) -> Value:
    high, low = (special.log_ndtr(np.where(a > 0, -u, v)) for u, v in ((a, b), (b, a)))
    return -0.5 * x * x - (high + np.log(-np.expm1(low - high)) + LOG_SQRT_2PI)


LOG_DENSITIES: dict[str, Callable[..., Value]] = {
    "burr": _burr,
    "cauchy": lambda x: -2 * np.log(np.hypot(1.0, x)) - np.log(np.pi),
    "genhyperbolic": _genhyperbolic,
    "geninvgauss": _geninvgauss,
    "jf_skew_t": _jf_skew_t,
    "recipinvgauss": _recipinvgauss,
    "skewnorm": _skewnorm,
    "truncnorm": _truncnorm,
}
