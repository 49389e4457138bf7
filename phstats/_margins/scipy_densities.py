"""Log densities for the scipy laws whose own are slow, or closed to jets.

They take scipy's shapes, and points inside the support.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from .._numerics.box_cox import scaled_log1p
from .._numerics.jet import Value
from .._numerics.normal import LOG_SQRT_2PI
from .._numerics.remainders import exp_remainder, stirling_remainder
from .._numerics.special import LOG_2, log_cdf, log_sum, softplus
from .._numerics.tracing import apply, by_differences


def _log_bessel_k(order: Value, x: Value) -> Value:
    return np.log(by_differences(special.kve, order, x)) - x


def log_gamma_density(w: Value, q: Value) -> Value:
    """Of w = log(G / a) / q, where G is gamma with shape a = 1 / q**2. It is normal at q = 0."""
    return w * w * -exp_remainder(q * w) - (stirling_remainder(q * q + 1e-300) + LOG_SQRT_2PI)


def _burr(x: Value, c: Value, d: Value) -> Value:
    log_x = np.log(x)
    return np.log(c * d) - (c + 1) * log_x - (d + 1) * softplus(-c * log_x)


def _crystalball(x: Value, beta: Value, m: Value) -> Value:
    edge = -0.5 * beta * beta
    tail = edge - m * np.log1p(np.maximum(-x - beta, 0.0) * (beta / m))
    mass = m / (beta * (m - 1)) * np.exp(edge) + np.sqrt(2 * np.pi) * special.ndtr(beta)
    return np.where(x > -beta, -0.5 * x * x, tail) - np.log(mass)


def _dpareto_lognorm(x: Value, u: Value, s: Value, a: Value, b: Value) -> Value:
    log_x = np.log(x)
    z = (log_x - u) / s
    sides = [k * (0.5 * k - y) + special.log_ndtr(y - k) for k, y in ((a * s, z), (b * s, -z))]
    return log_sum(sides) + np.log(a * b / (a + b)) - log_x


def _exponweib(x: Value, a: Value, c: Value) -> Value:
    log_x = np.log(x)
    log_power = c * log_x
    return np.log(a * c) + (a - 1) * log_cdf(log_power) + log_power - np.exp(log_power) - log_x


def _gausshyper(x: Value, a: Value, b: Value, c: Value, z: Value) -> Value:
    """Pfaff's or Euler's transformation makes 2F1(c, a; a + b; -z) a series that cannot cancel."""
    second = np.where((z > 0) == (c > 0), b, a)
    first, point = np.where(c > 0, c, a + b - c), np.where(z > 0, z / (1 + z), -z)
    power = np.where(z > 0, np.where(c > 0, -c, -a), np.where(c > 0, 0.0, b - c))
    series = by_differences(special.hyp2f1, first, second, a + b, point)
    constant = special.betaln(a, b) + np.log(series) + power * np.log1p(z)
    return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - c * np.log1p(z * x) - constant


def _genhalflogistic(x: Value, c: Value) -> Value:
    log_odds = np.log1p(-c * x) / c
    return LOG_2 + (1 - c) * log_odds - 2 * np.log1p(np.exp(log_odds))


def _genhyperbolic(x: Value, p: Value, a: Value, b: Value) -> Value:
    root, radius = np.sqrt((a - b) * (a + b)), apply(np.hypot, 1.0, x)
    constant = p * np.log(root) - (p - 0.5) * np.log(a) - _log_bessel_k(p, root) - LOG_SQRT_2PI
    return _log_bessel_k(p - 0.5, a * radius) + (p - 0.5) * np.log(radius) + b * x + constant


def _geninvgauss(x: Value, p: Value, b: Value) -> Value:
    return (p - 1) * np.log(x) - b / 2 * (x + 1 / x) - (LOG_2 + _log_bessel_k(p, b))


def _jf_skew_t(x: Value, a: Value, b: Value) -> Value:
    """The logit of a beta variable is twice the angle, so no power of 2 overflows."""
    logit = 2 * np.arcsinh(x / np.sqrt(a + b))
    constant = 2 * LOG_2 - special.betaln(a, b) - 0.5 * np.log(a + b)
    return constant - (a + 0.5) * softplus(-logit) - (b + 0.5) * softplus(logit)


def _kappa4(x: Value, h: Value, k: Value) -> Value:
    y = scaled_log1p(x, -k)
    return (k - 1) * y + (h - 1) * scaled_log1p(np.exp(-y), -h)


def _pearson3(x: Value, skew: Value) -> Value:
    q = 0.5 * skew
    w = scaled_log1p(x, q)
    return log_gamma_density(w, q) - q * w


def _recipinvgauss(x: Value, mu: Value) -> Value:
    return (1 / mu - x) * (x - 1 / mu) / (2 * x) - 0.5 * np.log(x) - LOG_SQRT_2PI


def _skewnorm(x: Value, a: Value) -> Value:
    return special.log_ndtr(a * x) - 0.5 * x * x + (LOG_2 - LOG_SQRT_2PI)


def _trapezoid(x: Value, c: Value, d: Value) -> Value:
    height = np.where(x < c, x / c, np.where(x > d, (1 - x) / (1 - d), 1.0))
    return np.log(2 * height / (1 + d - c))


def _truncnorm(x: Value, a: Value, b: Value) -> Value:
    high, low = (special.log_ndtr(np.where(a > 0, -u, v)) for u, v in ((a, b), (b, a)))
    return -0.5 * x * x - (high + np.log(-np.expm1(low - high)) + LOG_SQRT_2PI)


def _truncpareto(x: Value, b: Value, c: Value) -> Value:
    return np.log(b / -np.expm1(-b * np.log(c))) - (b + 1) * np.log(x)


LOG_DENSITIES: dict[str, Callable[..., Value]] = {
    "burr": _burr,
    "cauchy": lambda x: -2 * np.log(apply(np.hypot, 1.0, x)) - np.log(np.pi),
    "cosine": lambda x: 2 * np.log(np.cos(0.5 * x)) - np.log(np.pi),
    "crystalball": _crystalball,
    "dpareto_lognorm": _dpareto_lognorm,
    "exponweib": _exponweib,
    "gausshyper": _gausshyper,
    "genhalflogistic": _genhalflogistic,
    "genhyperbolic": _genhyperbolic,
    "geninvgauss": _geninvgauss,
    "gibrat": lambda x: (-0.5 * np.log(x) - 1) * np.log(x) - LOG_SQRT_2PI,
    "invweibull": lambda x, c: np.log(c) - (c + 1) * np.log(x) - np.exp(-c * np.log(x)),
    "jf_skew_t": _jf_skew_t,
    "kappa4": _kappa4,
    "pearson3": _pearson3,
    "recipinvgauss": _recipinvgauss,
    "skewnorm": _skewnorm,
    "trapezoid": _trapezoid,
    "triang": lambda x, c: _trapezoid(x, c, c),
    "truncnorm": _truncnorm,
    "truncpareto": _truncpareto,
}
