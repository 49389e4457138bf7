"""The gamma frailty, with mean 1."""

from typing import Any

import numpy as np

from ..._numerics.jet import Array, Jet, Value, any_jet, compose, value_of, wants_hessian
from ..._numerics.parameter import Parameter
from ..._numerics.ranges import greatest
from ..._numerics.remainders import exp_remainder, log1p_ratio_derivatives, stirling_remainder
from ..._numerics.rising import log_rising
from ..._numerics.special import log_expm1_exp, log_softplus, softplus
from ..._numerics.subsets import recompute
from ..hazard_range import LARGE
from .frailty import DOMINATES, VANISHES, Frailty, standardised


class GammaFrailty(Frailty):
    name = "gamma"
    closed_orders = np.inf
    parameters = (
        Parameter("variance", search=(1e-6, 1e3), edges=(VANISHES, DOMINATES), offset=0.5),
    )

    def log_moment(self, order: Value, s: Value, shape: Value) -> Value:
        order, rate, variance = order + self.size_bias, value_of(s), value_of(shape)
        x = variance * rate
        log_base = np.log1p(x)
        log_base = recompute(
            log_base, x == np.inf, lambda a, b: np.log(a) + np.log(b), variance, rate
        )
        value = (-1.0 / variance - order) * log_base
        if not any_jet(s, shape):
            return value + log_rising(order, shape)
        inverse = 1.0 / (1.0 + x)
        reach = rate * inverse
        if greatest(rate) > LARGE:  # differentiate in s / (1 + x), as inverse**2 would underflow
            s, inverse = s * inverse, 1.0
        pull = (1.0 + order * variance) * inverse
        slope, curvature = log1p_ratio_derivatives(variance, rate, log_base, reach)
        moment = Jet(value, {0: -pull, 1: -slope - order * reach}, {})
        if wants_hessian(s, shape):
            moment.second = {
                (0, 0): pull * variance * inverse,
                (0, 1): pull * reach - order * inverse,
                (1, 1): order * reach * reach - curvature,
            }
        return compose(moment, [s, shape]) + log_rising(order, shape)

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        log_z, square, constant = standardised(u, shape)
        return log_z, (constant - stirling_remainder(shape)) - square * exp_remainder(log_z)

    def power_law_below(self, log_rate: Array, shape: Array) -> Value:
        return -np.logaddexp(log_rate, -np.log(shape))

    def log_marginal(self, log_s: Array, shape: Value) -> Array:
        return log_softplus(log_s + np.log(shape)) - np.log(shape)

    def log_marginal_slope(self, log_s: Array, log_marginal: Array, shape: Value) -> Array:
        return -softplus(log_s + np.log(shape))

    def log_marginal_inverse(self, log_target: Array, shape: Value) -> Array:
        return log_expm1_exp(log_target + np.log(shape)) - np.log(shape)

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        if np.all(shape < 1):
            return np.log(rng.standard_gamma(1 / shape, size) * shape)
        # Z itself underflows when the variance is large.
        boosted = np.log(rng.standard_gamma(1 / shape + 1, size) * shape)
        return boosted - rng.standard_exponential(size) * shape

    def guess(self, tau: Array) -> Value:
        return 2 * tau / (1 - tau)

    def tail_indices(self, shape: Array) -> tuple[Value, Value]:
        return 1 / shape, 1.0

    def kendall_tau(self, shape: Array) -> Array:
        return shape / (shape + 2)
