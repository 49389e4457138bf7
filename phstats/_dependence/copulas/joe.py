"""Joe's copula, whose frailty is Sibuya's: psi(t) = 1 - (1 - exp(-t))**(1 / theta)."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy import special

from ..._numerics.complement import complement, mirror
from ..._numerics.increasing_root import halley_root
from ..._numerics.jet import Array, Value, value_of
from ..._numerics.ranges import within
from ..._numerics.remainders import stirling_remainder
from ..._numerics.special import log1mexp, log_cdf, log_softplus
from ..archimedean import Archimedean
from ..differences import log_given_frailty
from ..entries import Logs, Values, exponentials, observed_sum
from ..frailties.gamma import GammaFrailty
from ..logs import capped, finite_log, log_add
from . import counts, outer_power
from .gumbel import THETA, power_tail


class Joe(Archimedean):
    name, parameters, most_components, exact_near_one = "Joe copula", (THETA,), np.inf, True

    def log_generator(self, H: Value, log_H: Value, theta: Values) -> Value:
        return mirror(mirror(log_H) + np.log(theta[0]))

    def log_inverse_generator(self, log_t: Value, theta: Values) -> Value:
        return mirror(mirror(log_t) - np.log(theta[0]))

    def log_generator_slope(self, H: Value, log_H: Value, log_t: Value, theta: Values) -> Value:
        return (theta[0] - 1.0) * log_cdf(log_H) + (np.exp(log_t) - H) + np.log(theta[0])

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        log_power, excess = np.log(theta[0]), (theta[0] - 1.0) / theta[0]
        if not np.all(order):
            log_psi = log_cdf(mirror(log_t) - log_power)
            if not np.any(order):
                return log_psi
        log_base, t = log_cdf(log_t), np.exp(log_t)
        rest = counts.log_stirling_sum(order, -log_base - t, excess)
        derivative = (rest - log_power) - (excess * log_base + t)
        return derivative if np.all(order) else np.where(order > 0, derivative, log_psi)

    def log_fall(self, order: Value, log_t: Value, log_step: Value, theta: Values) -> Value:
        # The base 1 - exp(-t) has this start and this step.
        base = log_cdf(log_t), log_cdf(log_step) - np.exp(log_t)
        log_rise, log_growth = outer_power.log_growths(*base, 1.0 / theta[0])
        if not np.all(order):
            log_end = self.log_derivative(0, log_add(log_t, log_step), theta)
            log_step = np.where(order > 0, log_step, log_softplus(log_rise - log_end))
        return outer_power.add_power_fall(log_step, order, log_growth, *theta)

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        """From t itself, which is quicker than from its log, unless some t leaves float64."""
        power, count = theta[0], sum(observed)
        flips = [complement(own) for own in H]
        parts = [complement(flip * power) for flip in flips]
        t = reduce(add, parts)
        if not all(within(value_of(value), 1e-100, 200.0) for value in (*parts, t)):
            return super().log_term(H, observed, theta, logs)
        base, excess = complement(t), (power - 1.0) / power
        if not np.any(count):
            return log1mexp(base / power)
        slopes = [part - own - (power - 1.0) * flip for flip, part, own in zip(flips, parts, H)]
        term = observed_sum(observed, slopes) + (count - 1) * np.log(power)
        term = term + counts.log_stirling_sum(count, base - t, excess) + (excess * base - t)
        return term if np.all(count) else np.where(count > 0, term, log1mexp(base / power))

    def quick_fall(self, H: Array, other: Array, theta: Values) -> Array:
        log_own, log_other = -complement(H), -complement(other)
        share = np.exp(theta[0] * (log_other - log_own)) * -np.expm1(theta[0] * log_own)
        return -np.log1p(-np.expm1(H) * outer_power.root_growth(share, theta[0]))

    def quick_inverse(self, log_target: Array, log_given: Array, theta: Values) -> Array:
        """With z the log odds of (1 - u)**theta, G = a softplus(z) + (1 - a) softplus(z + d).

        Here a = 1 / theta, and the given u has (1 - u)**theta = exp(-d).
        """

        def miss(z: Array, depth: Array, a: Value, target: Array) -> Values:
            own, shifted = np.exp(z), np.exp(z + depth)
            value = a * np.log1p(own) + (1 - a) * np.log1p(shifted) - target
            own, shifted = own / (1.0 + own), shifted / (1.0 + shifted)
            first, second = a * own, (1 - a) * shifted
            slope = first + second
            return value, slope, slope - first * own - second * shifted

        a, target = 1 / theta[0], np.exp(log_target)
        depth = complement(np.exp(log_given)) / a
        # Two upper bounds: by convexity, and from the second term alone.
        bounds = np.expm1(target) * np.exp(a * depth), np.expm1(target / (1 - a))
        z = halley_root(miss, np.log(np.minimum(*bounds)) - depth, depth, a, target)
        return np.log(complement(a * np.log1p(np.exp(-np.where(z > -700, z, np.nan)))))

    def draw_frailty(self, size: int, theta: Values, rng: Any) -> Array:
        """V is geometric, with a success probability that is beta(a, 1 - a)."""
        a = 1 / theta[0]
        first, second = (GammaFrailty().draw(size, 1 / b, rng) + np.log(b) for b in (a, 1 - a))
        log_surprise = np.where(a < 1, log_softplus(second - first), -np.inf)
        return counts.draw_geometric(log_surprise, np.log(exponentials(rng, size)))

    def log_frailty_mean(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        def term(log_v: Array, order: Value, log_t: Value, steps: Values, a: Value) -> Value:
            return _log_weight(log_v, a) + order * log_v + log_given_frailty(log_v, log_t, steps)

        a, excess = 1.0 / theta[0], (theta[0] - 1.0) / theta[0]
        log_last = np.minimum(-reduce(np.minimum, map(value_of, steps)), -value_of(log_t))
        log_last = np.where(log_t > -1e30, -value_of(log_t), log_last)
        rest = counts.log_sum_from_two(term, log_last, order, log_t, steps, a)
        rest = rest + finite_log(excess) - special.gammaln(2.0 - a)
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
