"""Clayton's copula under a frailty. Its mixtures have no closed forms."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, any_jet
from ..._numerics.special import log1mexp
from ..._numerics.subsets import recompute
from ..clayton import THETA, Clayton
from ..dependence import Values, count_intervals, largest_last
from ..frailties.frailty import NEAR_ONE, Frailty
from ..frailties.gamma import GammaFrailty
from ..hazard_range import localise_in_range
from .copula import Copula, scaled
from .logs import capped


@dataclass(frozen=True)
class MixedClayton(Copula):
    name = "clayton"
    parameters = (THETA,)
    most_components = 50  # a fit integrates every entry of each row's Hessian

    def log_given(self, x: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
        if not count_intervals(log_widths):
            return Clayton(len(x)).log_term(x, observed, [theta])
        return Clayton(len(x)).log_box(x, observed, log_widths, [theta])

    def stiffness(self, theta: Array) -> Value:
        return 1.0 + theta

    def log_term(
        self, frailty: Frailty, x: Values, observed: Values, shape: Value, theta: Value
    ) -> Value:
        def complement(log_z: Value, x: Values, theta: Value) -> Value:
            log_survival = Clayton(len(x)).log_term(scaled(x, log_z), [False] * len(x), [theta])
            return log1mexp(-np.maximum(log_survival, -700.0))

        def from_complement(x: Values, shape: Value, theta: Value) -> Value:
            log_rate = self.log_rate(x, (), theta)
            return log1mexp(-frailty.log_mean(complement, log_rate, shape, x, theta))

        if len(x) > 4 and any_jet(shape, theta, *x):  # this route has fewer variables
            term = super().log_term(frailty, x, observed, shape, theta)
        else:
            term = localise_in_range(partial(self._log_mean, frailty, observed), shape, theta, *x)
        near = (sum(observed) + frailty.power == 0) & (term > -NEAR_ONE)
        if not np.any(near):
            return term
        moved = near & (reduce(add, x) > 0)
        return recompute(np.where(near, 0.0, term), moved, from_complement, x, shape, theta)

    def _log_mean(
        self, frailty: Frailty, observed: Values, shape: Value, theta: Value, *x: Value
    ) -> Value:
        """The term, with all that does not depend on Z taken out of the integrand."""
        *others, largest = largest_last(x)
        count = sum(observed, 0.0)
        rate = largest + theta * reduce(add, (m * (largest - v) for m, v in zip(observed, x)))
        slopes = [slope for v in others for slope in (theta * (v - largest), -theta * v)]
        integral = partial(frailty.log_mean, _log_tilt, self.log_rate(x, (), theta), order=count)
        mean = localise_in_range(integral, shape, rate, 1.0 / theta + count, *slopes)
        return reduce(add, (np.log1p(i * theta) * (count > i) for i in range(1, len(x))), mean)

    def draw(self, dim: int, size: int, theta: Value, rng: Any) -> list[Array]:
        return Clayton(dim).draw(size, [theta], rng)

    def guess(self, tau: Array) -> Value:
        return Clayton().guesses(tau)[0][0]

    def tail_dependence(self, lower: Value, upper: Value, theta: Array) -> tuple[Array, Array]:
        """Means over G ~ gamma of r(G) = C(G, G) exp(G), which falls from 1 to 2**(-1 / theta)."""

        def log_ratio(log_g: Array, theta: Array) -> Array:
            return -np.log1p(-np.expm1(-theta * np.exp(log_g))) / theta

        def log_slope(log_g: Array, theta: Array) -> Array:  # (1 - r) / G
            log_g = np.maximum(log_g, -100.0)
            return log1mexp(-log_ratio(log_g, theta)) - log_g

        def gamma_mean(function: Any, power: Array) -> Array:
            def integrand(log_z: Array, power: Array, theta: Array) -> Array:
                return function(log_z + np.log(power), theta)

            log_rate = np.log(power * self.stiffness(theta))
            return np.exp(GammaFrailty().log_mean(integrand, log_rate, 1 / power, power, theta))

        heavy, reaches_zero = lower < 1, upper < np.inf
        slope = gamma_mean(log_slope, np.where(heavy, 1 - lower, 1.0))
        ratio = gamma_mean(log_ratio, np.where(reaches_zero, upper, 1.0))
        return (
            np.where(heavy, 1 - lower * slope, 0.0),
            np.where(reaches_zero, ratio, np.exp2(-1 / theta)),
        )


def _log_tilt(log_z: Value, rate: Value, power: Value, *slopes: Value) -> Value:
    z = np.exp(capped(log_z, 700.0))
    pairs = zip(slopes[::2], slopes[1::2])
    deficit = reduce(add, (np.exp(z * gap) * np.expm1(z * own) for gap, own in pairs))
    return -z * rate - power * np.log1p(-deficit)
