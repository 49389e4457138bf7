"""Gumbel's copula, whose frailty is stable: psi(t) = exp(-t**(1 / theta))."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._numerics.increasing_root import halley_root
from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..._numerics.special import LOG_2
from ..._numerics.subsets import by_case, shape_of
from ..archimedean import PERFECT, Archimedean
from ..differences import log_fastest_rate, log_given_frailty
from ..entries import Logs, Values
from ..frailties.power_derivatives import MOST_ORDERS
from ..frailties.stable import StableFrailty
from ..logs import finite_logs
from . import outer_power

THETA = Parameter(
    "theta",
    low=1.0,
    closed=(True, False),
    search=(1 + 1e-6, 1e3),
    edges=("the copula tends to independence (it has no negative dependence)", PERFECT),
    offset=0.5,
)


def _log_moment(order: Value, log_radius: Value) -> Value:
    return -np.exp(log_radius)


class Gumbel(Archimedean):
    name, parameters, most_components = "Gumbel copula", (THETA,), MOST_ORDERS
    exact_near_one = True

    def log_generator(self, H: Value, log_H: Value, theta: Values) -> Value:
        return theta[0] * log_H

    def log_generator_slope(self, H: Value, log_H: Value, log_t: Value, theta: Values) -> Value:
        return (theta[0] - 1.0) * log_H + np.log(theta[0])

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        return outer_power.log_derivative(_log_moment, order, log_t, *theta)

    def log_step(
        self, H: Value, log_H: Value, log_t: Value, log_width: Value, theta: Values
    ) -> Value:
        return outer_power.log_growths(log_H, log_width, *theta)[0]

    def log_fall(self, order: Value, log_t: Value, log_step: Value, theta: Values) -> Value:
        log_rise, log_growth = outer_power.log_growths(log_t, log_step, 1.0 / theta[0])
        return outer_power.add_power_fall(log_rise, order, log_growth, *theta)

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        return outer_power.log_term(_log_moment, finite_logs(H, logs), observed, *theta)

    def quick_fall(self, H: Array, other: Array, theta: Values) -> Array:
        return H * outer_power.root_growth(np.exp(theta[0] * np.log(other / H)), theta[0])

    def quick_inverse(self, log_target: Array, log_given: Array, theta: Values) -> Array:
        """With y the log of the radius over the given H, G = H expm1(y) + (theta - 1) y."""

        def miss(y: Array, H: Array, excess: Value, target: Array) -> Values:
            rise = H * np.expm1(y)
            curvature = rise + H
            return rise + excess * y - target, curvature + excess, curvature

        (power,), H, target = theta, np.exp(log_given), np.exp(log_target)
        above = np.minimum(target / (H + (power - 1)), np.log1p(target / H))
        y = halley_root(miss, above, H, power - 1, target)
        y = np.where((y > 1e-290) & (H > 1e-290), y, np.nan)  # else one has underflowed
        return log_given + y + np.log(-np.expm1(-power * y)) / power

    def draw_frailty(self, size: int, theta: Values, rng: Any) -> Array:
        return StableFrailty().draw(size, 1 / theta[0], rng)

    def log_frailty_mean(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        def mean(certain: int, order: Value, log_t: Value, steps: Values, power: Value) -> Value:
            if certain:  # at theta = 1 the frailty is 1, and has no density
                return log_given_frailty(0.0, log_t, steps)
            arguments = log_fastest_rate(log_t, steps), 1.0 / power, log_t, steps
            return StableFrailty().log_mean(log_given_frailty, *arguments, order=order)

        certain = np.broadcast_to(theta[0] <= 1, shape_of(order, log_t, *steps, *theta))
        return by_case(certain, mean, order, log_t, steps, *theta)

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [(1 / (1 - np.clip(tau, 0.02, 0.98)),)]

    def kendall_tau(self, theta: Values) -> Array:
        return (theta[0] - 1) / theta[0]

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return power_tail(theta[0]), np.zeros_like(theta[0])


def power_tail(power: Value) -> Array:
    """2 - 2**(1 / power): the tail dependence at H = 0, if 1 - psi(t) goes as t**(1 / power)."""
    return -2 * np.expm1((1 - power) / power * LOG_2) + 0.0
