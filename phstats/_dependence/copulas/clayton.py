"""Clayton's copula, whose frailty is gamma: psi(t) = (1 + theta t)**(-1 / theta).

Its short formulas are in alpha = 1 / theta, which is the Pareto copula's parameter.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy import special

from ..._numerics.jet import Array, Value, localise, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.ranges import greatest, within
from ..._numerics.rising import log_rising
from ..._numerics.special import LOG_2, log_cdf, log_expm1_exp, log_softplus, softplus
from ..._numerics.subsets import recompute
from ..archimedean import INDEPENDENT, PERFECT, Archimedean
from ..dependence import Dependence, Given, Values
from ..differences import log_fastest_rate, log_given_frailty
from ..entries import Logs
from ..frailties.gamma import GammaFrailty
from . import clayton_terms, gamma_boxes
from .clayton_terms import is_plain, split_total

#: The least probabilities that are taken from a product, and from each term of an alternating sum.
_UNDERFLOWING, _UNCANCELLED = 1e-250, 1e-4
_MOST_SUMMED = 8


class Clayton(Archimedean):
    name, most_components = "Clayton copula", np.inf
    smooth_at_zero = exact_near_one = True

    parameters = (Parameter("theta", search=(1e-6, 1e4), edges=(INDEPENDENT, PERFECT), offset=0.5),)

    @staticmethod
    def _alpha(theta: Values) -> Value:
        return 1.0 / theta[0]

    def log_generator(self, H: Value, log_H: Value, theta: Values) -> Value:
        alpha = self._alpha(theta)
        return H / alpha + (log_cdf(log_H - np.log(alpha)) + np.log(alpha))

    def log_generator_slope(self, H: Value, log_H: Value, log_t: Value, theta: Values) -> Value:
        return H / self._alpha(theta)

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        alpha = self._alpha(theta)
        return log_rising(order, 1.0 / alpha) - (alpha + order) * softplus(log_t - np.log(alpha))

    def log_inverse_generator(self, log_t: Value, theta: Values) -> Value:
        log_alpha = np.log(self._alpha(theta))
        return log_softplus(log_t - log_alpha) + log_alpha

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        return clayton_terms.log_term(H, observed, self._alpha(theta))

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        alpha = self._alpha(theta)
        factor = localise(_log_interval_factor, H, sum(observed, 0.0), log_widths, alpha)
        return clayton_terms.log_term(H, observed, alpha) + factor

    def quick_box(
        self, start: Values | None, widths: Values, theta: Values
    ) -> tuple[Array, float] | None:
        if self.dim == 2:
            return gamma_boxes.pair_probability(start, widths, self._alpha(theta)), _UNDERFLOWING
        if start is not None or self.dim > _MOST_SUMMED:
            return None
        total = gamma_boxes.orthant_probability(widths, self._alpha(theta))
        return total, 2**self.dim * _UNCANCELLED

    def log_hazard_shares(self, H: Values, theta: Values, logs: Logs = None) -> list[Array]:
        alpha = self._alpha(theta)
        t = [value / alpha for value in H]
        if is_plain(t):
            total = np.log1p(reduce(add, map(np.expm1, t)))
            return [value - total for value in t]
        largest, rest = split_total(t)
        return [value - largest - rest for value in t]

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        if not given:
            return log_H
        alpha = self._alpha(theta)
        if quick := self.quick_conditional(component, H := np.exp(log_H), given, theta):
            return np.log(quick[0])
        t, power = H / alpha, alpha + len(given)
        largest, rest = split_total([np.exp(log) / alpha for log in given.values()])
        log_odds = (t - largest - rest) + log_cdf(log_H - np.log(alpha))
        return np.log(power) + log_softplus(log_odds)

    def quick_conditional(
        self, component: int, H: Array, given: Given, theta: Values
    ) -> tuple[Array, Array] | None:
        alpha = self._alpha(theta)
        t, others = H / alpha, [np.exp(log) / alpha for log in given.values()]
        total = others[0] if len(others) == 1 else sum(split_total(others))
        if not (within(t, 1e-100, 700.0) and greatest(total) < 400.0):
            return None
        growth, power = np.log1p(np.expm1(t) * np.exp(-total)), alpha + len(given)
        return growth * power, (t - total - growth) + np.log(power / alpha)

    def conditional_slope(
        self, component: int, log_H: Array, log_total: Array, given: Given, theta: Values
    ) -> Array:
        alpha, hazards = self._alpha(theta), [np.exp(log) for log in (log_H, *given.values())]
        log_share = self.log_hazard_shares(hazards, theta)[0]
        if not greatest(hazards[0]) / np.min(alpha) < np.inf:
            log_share = np.where(hazards[0] / alpha < np.inf, log_share, 0.0)
        return log_share + np.log1p(len(given) / alpha)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        if not given:
            return log_target
        alpha = self._alpha(theta)
        largest, rest = split_total([np.exp(log) / alpha for log in given.values()])
        log_growth = log_target - np.log(alpha + len(given))
        if within(log_growth, -200.0, 5.0) and greatest(largest) < 400.0:
            odds = np.expm1(np.exp(log_growth)) * np.exp(largest + rest)
            return np.log(np.log1p(odds) * alpha)
        log_odds = log_expm1_exp(log_growth)
        return np.log(alpha) + log_softplus(largest + (rest + log_odds))

    def draw_frailty(self, size: int, theta: Values, rng: Any) -> Array:
        return GammaFrailty().draw(size, 1.0 / self._alpha(theta), rng)

    def log_frailty_mean(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        arguments = log_fastest_rate(log_t, steps), 1.0 / self._alpha(theta), log_t, steps
        return GammaFrailty().log_mean(log_given_frailty, *arguments, order=order)

    draw = Dependence.draw  # for a few components, the closed conditional laws are quicker

    def guesses(self, tau: Array) -> Sequence[Values]:
        # `_alpha` is its own inverse.
        return [(self._alpha([(1 / np.clip(tau, 0.02, 0.98) - 1) / 2]),)]

    def log_density_mean(self, theta: Values) -> Array:
        # With `clayton_terms`' names, E t = 1 / alpha, and E D sums 1 / (alpha + i) over i.
        alpha = self._alpha(theta)
        return reduce(
            add, (np.log1p(i / alpha) - (self.dim - i) / (alpha + i) for i in range(1, self.dim))
        )

    def kendall_tau(self, theta: Values) -> Array:
        return 1 / (2 * self._alpha(theta) + 1)

    def spearman_rho(self, theta: Values) -> Array:
        """3 (3F2(1, 1, alpha; 2 alpha + 1, 2 alpha + 1; 1) - 1), which keeps its digits near 0."""
        alpha, k = np.asarray(self._alpha(theta))[..., None], np.arange(120.0)
        series = 3 * np.cumprod((k + 1) * (alpha + k) / (2 * alpha + 1 + k) ** 2, -1).sum(axis=-1)
        return recompute(series, alpha[..., 0] <= 5, super().spearman_rho, theta)

    def medial_correlation(self, theta: Values) -> Array:
        alpha = self._alpha(theta)
        # 4 S = exp(delta) at the medians. Each form of delta cancels on the other side of 1.
        weak = -alpha * np.log1p(-(np.expm1(-LOG_2 / alpha) ** 2))
        strong = LOG_2 - alpha * np.log1p(-np.expm1(-LOG_2 / alpha))
        return np.expm1(np.where(alpha > 1, weak, strong))

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return np.zeros_like(theta[0]), special.exp2(-self._alpha(theta))


class ParetoCopula(Clayton):
    name = "Pareto copula"
    parameters = (
        Parameter(
            "alpha", search=(1e-4, 1e6), edges=(PERFECT, INDEPENDENT), offset=0.5, inverted=True
        ),
    )

    @staticmethod
    def _alpha(theta: Values) -> Value:
        return theta[0]


def _log_interval_factor(H: Values, count: Value, log_widths: Values, alpha: Value) -> Value:
    """What the intervals add to the term at their starts, where `count` entries are observed."""
    inverse, log_alpha = 1.0 / alpha, np.log(alpha)
    t = [value * inverse for value in H]
    # Components that start from H = 0, as left-censored ones do, add nothing to `split_total`.
    moving = [value for value, raw in zip(t, H) if np.ndim(value_of(raw)) or raw > 0]
    largest, remainder = split_total(moving or [0.0])
    log_reaches = [
        (own - largest - remainder) + log_expm1_exp(log_width - log_alpha)
        for own, log_width in zip(t, log_widths)
        if log_width is not None
    ]
    return gamma_boxes.log_interval_factor(log_reaches, alpha + count)
