"""Formulas for the scipy laws whose own are slow, closed to jets, or cancel at some shapes.

They take scipy's shapes, and points inside the support.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from .._numerics.blocks import elementwise
from .._numerics.box_cox import scaled_log1p
from .._numerics.jet import Array, Value, any_jet, value_of, with_derivatives
from .._numerics.normal import LOG_SQRT_2PI, log_density
from .._numerics.remainders import exp_remainder, stirling_remainder
from .._numerics.special import LOG_2, log1mexp, log_cdf, log_sum, log_sum_first_axis, softplus
from .._numerics.tracing import apply, by_differences
from .._numerics.trapezoid import log_integral
from .normal import Normal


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
    def side(k: Value, y: Value) -> Value:
        """log of the normal density at y over its hazard at k - y, in a form for each sign."""
        cumulative, log_hazard = Normal().hazards(k - y)
        return np.where(k > y, log_density(y) - log_hazard, k * (0.5 * k - y) - cumulative)

    log_x = np.log(x)
    z = (log_x - u) / s
    return log_sum([side(a * s, z), side(b * s, -z)]) + np.log(a * b / (a + b)) - log_x


def _exponweib(x: Value, a: Value, c: Value) -> Value:
    log_x = np.log(x)
    log_power = c * log_x
    return np.log(a * c) + (a - 1) * log_cdf(log_power) + log_power - np.exp(log_power) - log_x


def _log_gauss_kernel(logit: Value, a: Value, b: Value, c: Value, log_end: Value) -> Value:
    """The density of the logit, but for its constant. `log_end` is log(1 + z)."""
    log_x, log_rest = special.log_expit(logit), special.log_expit(-logit)
    return a * log_x + b * log_rest - c * log_sum([log_end + log_x, log_rest])


def _log_gauss_constant(*shapes: Value) -> Value:
    """It is integrated, since scipy's `hyp2f1` can lose every digit of it."""

    def stretched(u: Value, *shapes: Value) -> Value:  # a small a or b gives a very long tail
        return _log_gauss_kernel(8 * np.sinh(u / 8), *shapes) + np.log(np.cosh(u / 8))

    return log_integral(stretched, -30.0, 30.0, *shapes)


def _gausshyper(x: Value, a: Value, b: Value, c: Value, z: Value) -> Value:
    constant = _log_gauss_constant(a, b, c, np.log1p(z))
    return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - c * np.log1p(z * x) - constant


def _gausshyper_tail(side: int, x: Value, a: Value, b: Value, c: Value, z: Value) -> Value:
    def beyond(u: Value, start: Value, *shapes: Value) -> Value:
        return _log_gauss_kernel(start + side * np.exp(u), *shapes) + u

    shapes = a, b, c, np.log1p(z)
    log_mass = log_integral(beyond, -5.0, 5.0, special.logit(x), *shapes)
    return np.exp(log_mass - _log_gauss_constant(*shapes))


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


def _nct(x: Value, df: Value, nc: Value) -> Value:
    """scipy's can overflow at a large df, and is very slow where x and nc have opposite signs."""
    if any_jet(x, df, nc):
        return _nct_by_rule(x, df, nc)
    return elementwise(_nct_by_rule, x, df, nc, size=512)


def _nct_by_rule(x: Value, df: Value, nc: Value) -> Value:
    """The mean of s pdf(x s - nc), where df s**2 is chi-squared, as an integral over log s."""
    z, n, shift = map(value_of, (x, df, nc))
    radius = np.hypot(np.sqrt(n), z)
    pull = np.arcsinh(z / radius * shift / (2 * np.sqrt(n + 1)))
    mode = pull + 0.5 * np.log1p(n) - np.log(radius)
    width = 1 / np.sqrt((n + 1) * (1 + np.exp(2 * pull)))
    # The lower tail is only exponential, so the nodes spread out there. They give 13 digits.
    t = np.arange(-7.0, 8.1, 0.2).reshape(-1, *[1] * np.ndim(mode))
    spread = 0.3 * np.exp(-t)
    log_s = mode + width * (t + 0.3 - spread)
    miss = x * np.exp(log_s) - nc
    terms = log_s + np.log1p(spread) - 0.5 * (miss * miss + df * (np.expm1(2 * log_s) - 2 * log_s))
    constant = 0.5 * np.log(0.5 * df) - stirling_remainder(2 / df) - np.log(np.pi)
    return log_sum_first_axis(terms) + np.log(0.2 * width) + constant


def _pearson3(x: Value, skew: Value) -> Value:
    q = 0.5 * skew
    w = scaled_log1p(x, q)
    return log_gamma_density(w, q) - q * w


def _recipinvgauss(x: Value, mu: Value) -> Value:
    return (1 / mu - x) * (x - 1 / mu) / (2 * x) - 0.5 * np.log(x) - LOG_SQRT_2PI


def _skewnorm(x: Value, a: Value) -> Value:
    return special.log_ndtr(a * x) - 0.5 * x * x + (LOG_2 - LOG_SQRT_2PI)


def _skewnorm_sf(x: Value, a: Value) -> Value:
    """scipy's calls `quad` at each point where this cancels."""
    return np.maximum(special.ndtr(-x) + 2 * special.owens_t(x, a), 0.0)


def _log_half_rise_derivatives(a: Array, _: Array) -> tuple[Array, Array]:
    return special.psi(a + 0.5) - special.psi(a), special.zeta(2, a + 0.5) - special.zeta(2, a)


@with_derivatives(_log_half_rise_derivatives)
def _log_half_rise(a: Value) -> Value:
    """log(Gamma(a + 1/2) / Gamma(a)), which would cancel as a difference."""
    return np.log(special.poch(a, 0.5))


def _t(x: Value, df: Value) -> Value:
    """`student.log_density` is smooth through the normal law, but its jets cost five times more."""
    constant = _log_half_rise(0.5 * df) - 0.5 * np.log(np.pi * df)
    return np.log1p(x * x / df) * (-0.5 * df - 0.5) + constant


def _trapezoid(x: Value, c: Value, d: Value) -> Value:
    height = np.where(x < c, x / c, np.where(x > d, (1 - x) / (1 - d), 1.0))
    return np.log(2 * height / (1 + d - c))


def _truncnorm(x: Value, a: Value, b: Value) -> Value:
    high, low = (special.log_ndtr(np.where(a > 0, -u, v)) for u, v in ((a, b), (b, a)))
    return -0.5 * x * x - (high + np.log(-np.expm1(low - high)) + LOG_SQRT_2PI)


def _truncpareto(x: Value, b: Value, c: Value) -> Value:
    return np.log(b / -np.expm1(-b * np.log(c))) - (b + 1) * np.log(x)


def _log_rise(start: Value, end: Value, c: Value) -> Value:
    """log(end**c - start**c)."""
    return c * np.log(end) + log1mexp(-c * np.log(start / end))


def _truncweibull_min(x: Value, c: Value, a: Value, b: Value) -> Value:
    constant = np.log(c) - log_cdf(_log_rise(a, b, c))
    return constant + (c - 1) * np.log(x) - np.exp(_log_rise(a, x, c))


def _truncweibull_min_mass(low: Value, high: Value, c: Value, a: Value, b: Value) -> Value:
    passed = np.where(low > a, np.exp(_log_rise(a, low, c)), 0.0)
    return np.exp(log_cdf(_log_rise(low, high, c)) - log_cdf(_log_rise(a, b, c)) - passed)


def _gennorm_sf(x: Value, beta: Value) -> Value:
    """At a large beta the power underflows over most of the body, where the density is level."""
    power, level = np.abs(x) ** beta, 1 - np.abs(x) / special.gamma(1 + 1 / beta)
    outside = np.where(power > 1e-300, special.gammaincc(1 / beta, power), level)
    return np.where(x > 0, outside / 2, 1 - outside / 2)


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
    "nct": _nct,
    "pearson3": _pearson3,
    "recipinvgauss": _recipinvgauss,
    "skewnorm": _skewnorm,
    "t": _t,
    "trapezoid": _trapezoid,
    "triang": lambda x, c: _trapezoid(x, c, c),
    "truncnorm": _truncnorm,
    "truncpareto": _truncpareto,
    "truncweibull_min": _truncweibull_min,
}
#: Those with a Bessel function or an integral at each point, so that their jets are costly.
COSTLY_JETS = frozenset({"genhyperbolic", "nct"})
#: By law and by scipy's name for the method. These take arrays only.
TAILS: dict[tuple[str, str], Callable[..., Value]] = {
    ("gausshyper", "sf"): partial(_gausshyper_tail, 1),
    ("gausshyper", "cdf"): partial(_gausshyper_tail, -1),
    ("gennorm", "sf"): _gennorm_sf,
    ("gennorm", "cdf"): lambda x, beta: _gennorm_sf(-x, beta),
    ("skewnorm", "sf"): _skewnorm_sf,
    ("skewnorm", "cdf"): lambda x, a: _skewnorm_sf(-x, -a),
    ("truncweibull_min", "sf"): lambda x, c, a, b: _truncweibull_min_mass(x, b, c, a, b),
    ("truncweibull_min", "cdf"): lambda x, c, a, b: _truncweibull_min_mass(a, x, c, a, b),
}
