"""Gumbel's copula: exp(-A), with A = t**(1 / theta) and t = sum(x**theta)."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, localise, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.special import log_cdf, log_softplus, log_sum
from ..._numerics.subsets import by_case, shape_of
from ..dependence import Values
from ..frailties.frailty import Frailty, NoFrailty
from ..frailties.stable import Stable, log_power_coefficients
from .archimedean import LOG_ZERO, Archimedean, finite_log, log_add
from .copula import capped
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

    def log_given(self, x: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
        return self.log_box(NoFrailty(), x, observed, log_widths, 0.0, theta)

    def log_term(
        self, frailty: Frailty, x: Values, observed: Values, shape: Value, theta: Value
    ) -> Value:
        def term(shape: Value, theta: Value, *x: Value) -> Value:
            logs = [finite_log(value) for value in x]
            # Relative to the largest, so that theta multiplies no large logarithm.
            largest = reduce(np.maximum, map(value_of, logs))
            logs = [value - largest for value in logs]
            spread = log_sum([theta * value for value in logs]) / theta
            count = sum(observed)
            log_shares = reduce(add, (mask * value for mask, value in zip(observed, logs)))
            radial = localise(partial(_log_radial, frailty, count), largest + spread, shape, theta)
            return _restore_infinity((theta - 1.0) * (log_shares - count * spread) + radial)

        return localise(term, shape, theta, *x)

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
            theta * log_add(start, width)
            + log_cdf(np.log(theta) + log_softplus(capped(width - start, 1e30)))
            for start, width in zip(logs, log_widths)
            if width is not None
        ]
        slopes = (mask * ((theta - 1.0) * log + np.log(theta)) for mask, log in zip(observed, logs))
        return log_sum([theta * log for log in logs]), steps, _restore_infinity(reduce(add, slopes))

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
            arguments = sum(observed), log_t, steps
            return Stable().log_mean(_log_product, log_rate, 1.0 / theta, *arguments) + log_jacobian

        independent = np.broadcast_to(theta <= 1, shape_of(theta, *x, *log_widths, *observed))
        return by_case(independent, mixed, x, observed, log_widths, theta)

    def draw(self, dim: int, size: int, theta: Value, rng: Any) -> list[Array]:
        log_stable = Stable().draw(size, 1 / theta, rng)
        return [(log - log_stable) / theta for log in Product().draw(dim, size, theta, rng)]

    def guess(self, tau: Array) -> Value:
        return 1 / (1 - np.maximum(tau, 0.02))

    def kendall_tau(self, frailty: Frailty, shape: Array, theta: Array) -> Array | None:
        return ((theta - 1) + frailty.kendall_tau(shape)) / theta

    def tail_dependence(self, lower: Value, upper: Value, theta: Array) -> tuple[Array, Array]:
        return Product().tail_dependence(lower / theta, upper / theta, theta)


def _log_radial(
    frailty: Frailty, order: Value, log_radius: Value, shape: Value, theta: Value
) -> Value:
    """log of sum(c[k] A**(k - order) E Z**k exp(-Z A)) theta**order, over k."""

    def at_order(order: int, log_radius: Value, shape: Value, theta: Value) -> Value:
        radius = np.exp(log_radius)
        if order <= 1:
            return frailty.log_moment(order, radius, shape)
        coefficients = log_power_coefficients(order, 1.0 / theta, (theta - 1.0) / theta)
        terms = [
            frailty.log_moment(k, radius, shape) + (k - order) * log_radius + c
            for k, c in enumerate(coefficients, start=1)
        ]
        return log_sum(terms) + order * np.log(theta)

    orders = np.broadcast_to(order, shape_of(order, log_radius, shape, theta))
    return by_case(orders, at_order, log_radius, shape, theta)


def _log_product(log_z: Value, order: Value, log_t: Value, steps: Values) -> Value:
    factors = (log_cdf(capped(log_z + step)) for step in steps)
    return reduce(add, factors, order * log_z - np.exp(log_z + log_t))


def _restore_infinity(log: Value) -> Value:
    """Undo `LOG_ZERO`."""
    beyond = np.abs(value_of(log)) > -1e-20 * LOG_ZERO
    return np.where(beyond, value_of(log) * np.inf, log) if np.any(beyond) else log
