"""Gumbel's copula: exp(-A), with A = t**(1 / theta) and t = sum(x**theta)."""

from dataclasses import dataclass
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Jet, Value, any_jet, compose, localise, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.special import log_cdf, log_softplus, log_sum
from ..._numerics.subsets import by_case, shape_of
from ..dependence import Values, count_intervals, observed_sum
from ..frailties.frailty import Frailty, NoFrailty
from ..frailties.power_derivatives import MOST_ORDERS, by_low_order, log_power_sum
from ..frailties.stable import StableFrailty
from ..hazard_range import localise_in_range
from .archimedean import MOST_SHORT_STEPS, Archimedean
from .logs import LOG_ZERO, capped, finite_log, is_log_zero, log_add, restore_infinity
from .product import Product

THETA = Parameter(
    "theta",
    low=1.0,
    closed=(True, False),
    search=(1 + 1e-6, 1e3),
    edges=(
        "the copula tends to independence (it has no negative dependence)",
        "the components tend to perfect dependence",
    ),
    offset=0.5,
)


@dataclass(frozen=True)
class Gumbel(Archimedean):
    name = "gumbel"
    parameters = (THETA,)
    most_components = MOST_ORDERS
    singular = True

    def log_given(self, x: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
        # At the small Z of an integral over the frailty, many differences would cancel.
        box = self.log_integral if count_intervals(log_widths) > MOST_SHORT_STEPS else self.log_box
        return box(NoFrailty(), x, observed, log_widths, 0.0, theta)

    def log_given_logs(self, logs: Values, observed: Values, theta: Value) -> Value:
        logs = [np.maximum(log, LOG_ZERO) for log in logs]
        return _log_term(NoFrailty(), logs, observed, 0.0, theta)

    def log_term(
        self, frailty: Frailty, x: Values, observed: Values, shape: Value, theta: Value
    ) -> Value:
        def term(shape: Value, theta: Value, *x: Value) -> Value:
            return _log_term(frailty, [finite_log(value) for value in x], observed, shape, theta)

        return localise_in_range(term, shape, theta, *x)

    def _log_derivative(
        self, frailty: Frailty, order: Value, log_t: Value, shape: Value, theta: Value
    ) -> Value:
        log_radius = log_t / theta
        radial = _log_radial(frailty, order, log_radius, shape, theta)
        return radial + order * ((1.0 - theta) * log_radius - np.log(theta))

    def _to_sum(
        self, x: Values, observed: Values, log_widths: Values, theta: Value
    ) -> tuple[Value, Values, Value]:
        logs = [finite_log(value) for value in x]
        steps = [
            _log_step(start, width, theta)
            for start, width in zip(logs, log_widths)
            if width is not None
        ]
        slopes = (mask * ((theta - 1.0) * log + np.log(theta)) for mask, log in zip(observed, logs))
        return log_sum([theta * log for log in logs]), steps, restore_infinity(reduce(add, slopes))

    def log_integral(
        self,
        frailty: Frailty,
        x: Values,
        observed: Values,
        log_widths: Values,
        shape: Value,
        theta: Value,
    ) -> Value:
        if frailty != NoFrailty():
            return super().log_integral(frailty, x, observed, log_widths, shape, theta)

        # The copula is itself a mixture: the x**theta are independent given a stable frailty.
        def mixed(
            independent: int, x: Values, observed: Values, widths: Values, theta: Value
        ) -> Value:
            if independent:
                return Product().log_given(x, observed, widths, theta)
            log_t, steps, log_jacobian = self._to_sum(x, observed, widths, theta)
            log_rate = reduce(np.maximum, map(value_of, steps), value_of(log_t))
            arguments = log_rate, 1.0 / theta, log_t, steps
            return (
                StableFrailty().log_mean(_log_product, *arguments, order=sum(observed))
                + log_jacobian
            )

        independent = np.broadcast_to(theta <= 1, shape_of(theta, *x, *log_widths, *observed))
        return by_case(independent, mixed, x, observed, log_widths, theta)

    def draw(self, dim: int, size: int, theta: Value, rng: Any) -> list[Array]:
        log_stable = StableFrailty().draw(size, 1 / theta, rng)
        return [(log - log_stable) / theta for log in Product().draw(dim, size, theta, rng)]

    def guess(self, tau: Array) -> Value:
        return 1 / (1 - np.maximum(tau, 0.02))

    def kendall_tau(self, frailty: Frailty, shape: Array, theta: Array) -> Array | None:
        return ((theta - 1) + frailty.kendall_tau(shape)) / theta

    def tail_dependence(self, lower: Value, upper: Value, theta: Array) -> tuple[Array, Array]:
        return Product().tail_dependence(lower / theta, upper / theta, theta)


def _log_step(log_start: Value, log_width: Value, theta: Value) -> Value:
    """log((start + width)**theta - start**theta)."""
    if is_log_zero(log_start):
        return theta * log_width
    log_growth = np.log(theta) + log_softplus(capped(log_width - log_start, 1e30))
    return theta * log_add(log_start, log_width) + log_cdf(log_growth)


def _log_term(
    frailty: Frailty, logs: Values, observed: Values, shape: Value, theta: Value
) -> Value:
    # Relative to the largest, so that theta multiplies no large logarithm.
    largest, count = reduce(np.maximum, map(value_of, logs)), sum(observed)
    logs = [value - largest for value in logs]

    def from_spread(spread: Value, shape: Value, theta: Value) -> Value:
        radial = _log_radial(frailty, count, largest + spread, shape, theta)
        return radial - (theta - 1.0) * count * spread if np.any(count) else radial

    total = localise(from_spread, _log_norm(logs, theta), shape, theta)
    if not np.any(count):
        return total
    log_shares = (theta - 1.0) * observed_sum(observed, logs)
    return restore_infinity(total, largest <= LOG_ZERO) + restore_infinity(log_shares)


def _log_norm(logs: Values, theta: Value) -> Value:
    """log A, from logs of x whose largest is 0."""
    exponent, own = value_of(theta), len(logs)
    powers = [np.exp(exponent * value_of(value)) for value in logs]
    total = reduce(add, powers)
    norm = np.log(total) / exponent
    if not any_jet(theta, *logs):
        return norm
    shares, gaps = [power / total for power in powers], [value_of(value) - norm for value in logs]
    mean = reduce(add, map(mul, shares, gaps))
    jet, scatter = Jet(norm, {**dict(enumerate(shares)), own: mean / exponent}, {}), 0.0
    for j, share in enumerate(shares):
        bent, deviation = exponent * share, gaps[j] - mean
        jet.second[j, j] = bent * (1.0 - share)
        for k in range(j + 1, own):
            jet.second[j, k] = -bent * shares[k]
        jet.second[j, own] = share * deviation
        scatter = scatter + jet.second[j, own] * deviation
    jet.second[own, own] = (scatter - 2.0 * jet.first[own]) / exponent
    return compose(jet, [*logs, theta])


def _log_radial(
    frailty: Frailty, order: Value, log_radius: Value, shape: Value, theta: Value
) -> Value:
    """log of sum(c[k] (A / theta)**(k - order) E Z**k exp(-Z A)), over k."""

    def log_term(k: Array, log_radius: Value, log_unit: Value, shape: Value) -> Value:
        return k * log_unit + frailty.log_moment(k, np.exp(log_radius), shape)

    def at(case: int, order: Value, log_radius: Value, shape: Value, theta: Value) -> Value:
        if case > 2:
            log_unit, complement = log_radius - np.log(theta), (theta - 1.0) / theta
            total = log_power_sum(order, complement, log_term, log_radius, log_unit, shape)
            return total - order * log_unit
        radius = np.exp(log_radius)
        if case < 2:
            return frailty.log_moment(case, radius, shape)
        first, second = (frailty.log_moment(k, radius, shape) for k in (1, 2))
        return log_add(second, first + (np.log(theta - 1.0) - log_radius))

    return by_low_order(at, order, log_radius, shape, theta)


def _log_product(log_z: Value, log_t: Value, steps: Values) -> Value:
    factors = (log_cdf(capped(log_z + step)) for step in steps)
    return reduce(add, factors, -np.exp(log_z + log_t))
