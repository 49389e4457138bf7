"""Frank's copula for a pair, in sums of positive terms that are smooth through theta = 0.

With u = exp(-H), g(w) = (1 - exp(-theta w)) / theta and
D(u, v) = exp(-theta u) g(v) + exp(-theta v) g(1 - v), the copula is -log(D / g(1)) / theta.
A negative theta is its opposite, with the first u exchanged for 1 - u.
"""

import numpy as np
from numpy.polynomial import polynomial
from scipy import special

from ..._numerics.box_cox import scaled_log1p
from ..._numerics.jet import Array, Value, value_of, with_derivatives
from ..._numerics.quadrature import exponential_rule
from ..._numerics.ranges import greatest, least, within
from ..._numerics.special import log_cdf, log_expm1_exp, log_softplus
from ..._numerics.subsets import recompute
from ..entries import Values
from ..logs import log_add

_CURVATURE_SERIES = 1 / (special.factorial(np.arange(7)) * np.arange(3, 10))
#: r(z) / z**2 in powers of z**2, where r(z) = z / expm1(z) - 1 + z / 2.
_DEBYE_SERIES = special.bernoulli(16)[2::2] / special.factorial(np.arange(2, 17, 2))


def _damping_derivatives(z: Array, value: Array) -> tuple[Array, Array]:
    decay = np.exp(-z)
    curvature = (2.0 * (value - decay) / z - decay) / z
    curvature = recompute(
        curvature, z < 0.03, lambda z: polynomial.polyval(-z, _CURVATURE_SERIES), z
    )
    return -0.5 * (z * curvature + decay), curvature


@with_derivatives(_damping_derivatives)
def _damping(z: Value) -> Value:
    """(1 - exp(-z)) / z for z >= 0, so that g(w) is w times this at theta w."""
    z = -1e-300 - z
    return np.expm1(z) / z


def _log_denominator(u: Value, v: Value, theta: Value) -> Value:
    first, second = theta * u, theta * v
    shift, rest = np.minimum(value_of(first), value_of(second)), 1.0 - v
    near, far = v * _damping(second), rest * _damping(theta * rest)
    return np.log(np.exp(shift - first) * near + np.exp(shift - second) * far) - shift


def _where_negative(theta: Value, turned: Value, plain: Value) -> Value:
    negative = theta < 0
    return turned if np.all(negative) else np.where(negative, turned, plain)


def quick_term(H: Values, observed: Values, theta: Value) -> Value:
    """The term in half the steps, or None where theta or an H is too extreme for that."""
    hazards = all(greatest(value_of(own)) < 200.0 for own in H)
    if not (hazards and within(np.abs(value_of(theta)), 0.1, 300.0)):
        return None
    rate, count = -theta, sum(observed)
    exponents, whole = [np.exp(-own) * rate for own in H], np.expm1(rate)
    first, second = exponents
    factor = np.exp(second)
    ratio = (np.exp(first) * (factor - 1.0) + (np.exp(rate) - factor)) / whole
    log_ratio, unseen = np.log(ratio), None
    if not np.all(count):
        near_one = np.log1p(np.expm1(first) * np.expm1(second) / whole)
        unseen = np.log(np.where(ratio > 0.5, near_one, log_ratio) / rate)
        if not np.any(count):
            return unseen
    term = np.log(rate / whole) - log_ratio * count
    for own, exponent, mask in zip(H, exponents, observed):
        seen = exponent - own
        term = term + (
            seen if mask is True else np.where(mask, seen, np.log(np.expm1(exponent) / rate))
        )
    return term if unseen is None else np.where(count > 0, term, unseen)


def log_box(H: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
    """A box from u = a to b is log1p(theta Q) / theta, with Q = g(1) g1 g2 / (D(a) D(b)).

    Here gj = exp(-theta aj) g(bj - aj). With an observed entry, the term is Q itself.
    """
    size = np.abs(theta)
    ends, log_ratio = [], np.log(_damping(size))
    for own, mask, log_width in zip(H, observed, log_widths):
        low = high = np.exp(-own)
        log_ratio = log_ratio - own
        if log_width is not None:
            log_share = log_cdf(log_width)
            low, width = high * np.exp(-np.exp(log_width)), high * np.exp(log_share)
            log_ratio = log_ratio + log_share + np.log(_damping(size * width))
        elif mask is not True:
            low = 0.0 if mask is False else high * mask
            log_ratio = log_ratio + np.log(_damping(size * (high - low)))
        ends.append((low, high))
    (a1, b1), (a2, b2) = ends
    density = a1 is b1 and a2 is b2
    if least(value_of(theta)) < 0:
        a1, b1 = _where_negative(theta, 1.0 - b1, a1), _where_negative(theta, 1.0 - a1, b1)
    upper = _log_denominator(b1, b2, size)
    lower = upper if density else _log_denominator(a1, a2, size)
    log_ratio = log_ratio - size * (a1 + a2) - (upper + lower)
    censored = np.logical_not(observed[0] | observed[1])
    if not censored.any():
        return log_ratio
    scaled = size * np.exp(log_ratio)
    box = log_ratio + np.log(scaled_log1p(1.0, scaled))
    box = recompute(box, ~(scaled < 1e50), _log_far_box, log_ratio, size)
    return box if censored.all() else np.where(censored, box, log_ratio)


def _log_far_box(log_ratio: Value, theta: Value) -> Value:
    return log_softplus(log_ratio + np.log(theta)) - np.log(theta)


def _given(log_given: Array, theta: Value) -> tuple[Array, Array]:
    """The size of theta, and its product with the given u."""
    H, size = np.exp(log_given), np.abs(theta)
    u = np.exp(-H) if least(theta) >= 0 else _where_negative(theta, -np.expm1(-H), np.exp(-H))
    return size, size * u


def conditional(log_H: Array, log_given: Array, theta: Value) -> Array:
    """Given u, the odds against v are exp(theta (u - v)) g(1 - v) / g(v)."""
    (size, scaled), H = _given(log_given, theta), np.exp(log_H)
    own = size * np.exp(-H)
    ratio = _damping(size - own) / _damping(own)
    return log_softplus(log_expm1_exp(log_H) + np.log(ratio) + (scaled - own))


def conditional_inverse(log_target: Array, log_given: Array, theta: Value) -> Array:
    size, scaled = _given(log_given, theta)
    size = np.maximum(size, 1e-100)  # it cancels from the odds of v, whose limit this gives
    log_r, log_c = log_expm1_exp(log_target) - scaled, log_cdf(np.log(size))
    log_v = log_softplus(log_c - log_add(log_r, -size))
    log_rest = log_softplus(log_c + size + special.log_expit(log_r))
    return log_softplus(log_rest - log_v)


def rank_correlations(theta: Value) -> tuple[Array, Array]:
    """Kendall's and Spearman's, from Debye's integrals less their leading terms."""
    (nodes, weights), theta = exponential_rule(), np.asarray(theta)[..., None]
    share = -np.expm1(-np.exp(nodes))
    z = np.abs(theta) * share
    direct = (z / 2 / np.tanh(z / 2) - 1) / (z * z)
    parts = theta * share**2 * np.where(z < 0.5, polynomial.polyval(z * z, _DEBYE_SERIES), direct)
    return 4 * parts @ weights, 12 * (parts * (2 * share - 1)) @ weights
