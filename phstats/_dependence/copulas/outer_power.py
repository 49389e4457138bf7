"""Functions L(A) of the radius A = t**(1 / power), where L is a frailty's Laplace transform.

Gumbel's copula has L(A) = exp(-A). BB1, and Gumbel's under a frailty, have others.
``log_moment(k, log A, *shape)`` is the log of the absolute kth derivative of L.
"""

from collections.abc import Callable
from functools import reduce
from operator import add, mul

import numpy as np

from ..._numerics.jet import Array, Jet, Value, any_jet, compose, localise, value_of, wants_hessian
from ..._numerics.special import log_cdf, log_softplus
from ..entries import Values, observed_sum
from ..frailties.power_derivatives import by_low_order, log_power_sum
from ..logs import LOG_ZERO, capped, finite_log, is_log_zero, log_add, restore_infinity

LogMoment = Callable[..., Value]


def log_derivative(
    log_moment: LogMoment, order: Value, log_t: Value, power: Value, *shape: Value
) -> Value:
    log_radius = log_t / power
    radial = _log_radial(log_moment, order, log_radius, power, *shape)
    if not np.any(order):
        return radial
    return radial + order * ((1.0 - power) * log_radius - np.log(power))


def log_growths(log_start: Value, log_step: Value, exponent: Value) -> tuple[Value, Value]:
    """The logs of how much start**exponent grows over a step, and of how much log(start) does."""
    if is_log_zero(log_start):
        return exponent * log_step, 70.0  # an infinite growth, as far as exp(-growth) can tell
    log_growth = log_softplus(capped(log_step - log_start, 1e30))
    log_share = log_cdf(np.log(exponent) + log_growth)
    return exponent * log_add(log_start, log_step) + log_share, log_growth


def root_growth(share: Array, power: Value) -> Array:
    """The share by which the radius grows when t grows by this one."""
    return np.expm1(np.log1p(share) / power)


def add_power_fall(log_fall: Value, order: Value, log_growth: Value, power: Value) -> Value:
    """Add the fall of the factor t**(1 / power - 1), which a first derivative has."""
    if not np.any(order):
        return log_fall
    return log_add(log_fall, finite_log(order * (power - 1.0) / power) + log_growth)


def log_term(
    log_moment: LogMoment, logs: Values, observed: Values, power: Value, *shape: Value
) -> Value:
    """The term where t = sum(H**power), from each finite log H."""
    # Relative to the largest, so that the power multiplies no large logarithm.
    largest, count = reduce(np.maximum, map(value_of, logs)), sum(observed)
    logs = [value - largest for value in logs]

    def from_spread(spread: Value, power: Value, *shape: Value) -> Value:
        radial = _log_radial(log_moment, count, largest + spread, power, *shape)
        return radial - (power - 1.0) * count * spread if np.any(count) else radial

    total = localise(from_spread, _log_norm(logs, power), power, *shape)
    if not np.any(count):
        return total
    log_shares = (power - 1.0) * observed_sum(observed, logs)
    return restore_infinity(total, largest <= LOG_ZERO) + restore_infinity(log_shares)


def _log_norm(logs: Values, power: Value) -> Value:
    """log A, from logs of H whose largest is 0."""
    exponent, own = value_of(power), len(logs)
    parts = [np.exp(exponent * value_of(value)) for value in logs]
    total = reduce(add, parts)
    norm = np.log(total) / exponent
    if not any_jet(power, *logs):
        return norm
    shares, gaps = [part / total for part in parts], [value_of(value) - norm for value in logs]
    mean = reduce(add, map(mul, shares, gaps))
    jet, scatter = Jet(norm, {**dict(enumerate(shares)), own: mean / exponent}, {}), 0.0
    if not wants_hessian(power, *logs):
        return compose(jet, [*logs, power])
    for j, share in enumerate(shares):
        bent, deviation = exponent * share, gaps[j] - mean
        jet.second[j, j] = bent * (1.0 - share)
        for k in range(j + 1, own):
            jet.second[j, k] = -bent * shares[k]
        jet.second[j, own] = share * deviation
        scatter = scatter + jet.second[j, own] * deviation
    jet.second[own, own] = (scatter - 2.0 * jet.first[own]) / exponent
    return compose(jet, [*logs, power])


def _log_radial(
    log_moment: LogMoment, order: Value, log_radius: Value, power: Value, *shape: Value
) -> Value:
    """log of sum(c[k] (A / power)**(k - order) abs(kth derivative of L)), over k."""

    def log_part(k: Array, log_unit: Value, log_radius: Value, *shape: Value) -> Value:
        return k * log_unit + log_moment(k, log_radius, *shape)

    def at(case: int, order: Value, log_radius: Value, power: Value, *shape: Value) -> Value:
        if case > 2:
            log_unit, complement = log_radius - np.log(power), (power - 1.0) / power
            total = log_power_sum(order, complement, log_part, log_unit, log_radius, *shape)
            return total - order * log_unit
        if case < 2:
            return log_moment(case, log_radius, *shape)
        first, second = (log_moment(k, log_radius, *shape) for k in (1, 2))
        return log_add(second, first + (np.log(power - 1.0) - log_radius))

    return by_low_order(at, order, log_radius, power, *shape)
