"""Joe's copula, whose frailty is Sibuya's: psi(t) = 1 - (1 - exp(-t))**(1 / theta)."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from ..._numerics.complement import mirror
from ..._numerics.jet import Array, Value, value_of
from ..._numerics.remainders import stirling_remainder
from ..._numerics.special import log_cdf, log_softplus
from ..archimedean import Archimedean, log_given_frailty
from ..dependence import Values
from ..entries import exponentials
from ..frailties.gamma import GammaFrailty
from ..logs import capped, finite_log, log_add
from . import counts, outer_power
from .gumbel import THETA, power_tail


class Joe(Archimedean):
    name, parameters, most_components, exact_near_one = "Joe copula", (THETA,), np.inf, True

    def log_generator(self, x: Value, log_x: Value, theta: Values) -> Value:
        return mirror(mirror(log_x) + np.log(theta[0]))

    def log_inverse_generator(self, log_t: Value, theta: Values) -> Value:
        return mirror(mirror(log_t) - np.log(theta[0]))

    def log_generator_slope(self, x: Value, log_x: Value, log_t: Value, theta: Values) -> Value:
        return (theta[0] - 1.0) * log_cdf(log_x) + (np.exp(log_t) - x) + np.log(theta[0])

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        log_power, complement = np.log(theta[0]), (theta[0] - 1.0) / theta[0]
        if not np.all(order):
            log_psi = log_cdf(mirror(log_t) - log_power)
            if not np.any(order):
                return log_psi
        log_base, t = log_cdf(log_t), np.exp(log_t)
        rest = counts.log_stirling_sum(order, -log_base - t, complement)
        derivative = (rest - log_power) - (complement * log_base + t)
        return derivative if np.all(order) else np.where(order > 0, derivative, log_psi)

    def log_fall(self, order: Value, log_t: Value, log_step: Value, theta: Values) -> Value:
        # The base 1 - exp(-t) has this start and this step.
        base = log_cdf(log_t), log_cdf(log_step) - np.exp(log_t)
        log_rise, log_growth = outer_power.log_growths(*base, 1.0 / theta[0])
        if not np.all(order):
            log_end = self.log_derivative(0, log_add(log_t, log_step), theta)
            log_step = np.where(order > 0, log_step, log_softplus(log_rise - log_end))
        return outer_power.with_power_fall(log_step, order, log_growth, *theta)

    def draw_frailty(self, size: int, theta: Values, rng: Any) -> Array:
        """V is geometric, with a success probability that is beta(a, 1 - a)."""
        a = 1 / theta[0]
        first, second = (GammaFrailty().draw(size, 1 / b, rng) + np.log(b) for b in (a, 1 - a))
        log_surprise = np.where(a < 1, log_softplus(second - first), -np.inf)
        return counts.draw_geometric(log_surprise, np.log(exponentials(rng, size)))

    def log_frailty_mean(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        def term(log_v: Array, order: Value, log_t: Value, steps: Values, a: Value) -> Value:
            return _log_weight(log_v, a) + order * log_v + log_given_frailty(log_v, log_t, steps)

        a, complement = 1.0 / theta[0], (theta[0] - 1.0) / theta[0]
        log_last = np.minimum(-reduce(np.minimum, map(value_of, steps)), -value_of(log_t))
        log_last = np.where(log_t > -1e30, -value_of(log_t), log_last)
        rest = counts.log_sum_from_two(term, log_last, order, log_t, steps, a)
        rest = rest + finite_log(complement) - special.gammaln(2.0 - a)
        return log_add(log_given_frailty(0.0, log_t, steps), rest) + np.log(a)

    def guesses(self, tau: Array) -> Sequence[Values]:
        tau = np.clip(tau, 0.02, 0.98)
        return [(1 + 1.85 * tau / (1 - tau),)]

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return power_tail(theta[0]), np.zeros_like(theta[0])


def _log_weight(log_v: Array, a: Value) -> Value:
    """log(gamma(v - a) / v!), by Stirling's formula, as the two logs would cancel."""
    log_near = capped(log_v, 40.0)
    v, power = np.exp(log_near), 1.0 + a
    main = (v + 0.5) * np.log1p(-power / (v + 1.0)) - power * (np.log(v - a) - 1.0)
    rest = stirling_remainder(1.0 / (v - a)) - stirling_remainder(1.0 / (v + 1.0))
    return main + rest - power * (log_v - log_near)
