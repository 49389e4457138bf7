"""The inverse Gaussian frailty, with mean 1."""

from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..._numerics.remainders import exp_remainder
from ..._numerics.special import LOG_2, softplus
from .frailty import VANISHES, Frailty, standardised

_HEAVIEST = "the frailty tends to a stable one of index 1/2, whose Kendall's tau is 1/2"


class InverseGaussianFrailty(Frailty):
    name = "inverse-gaussian"
    closed_orders = 64
    rival_taus = (0.48,)  # nearly stable, which passes for a change of Weibull shapes
    parameters = (
        Parameter("variance", search=(1e-6, 1e6), edges=(VANISHES, _HEAVIEST), offset=0.5),
    )

    def _closed_moment(self, order: Value, s: Value, shape: Value) -> Value:
        root = np.sqrt(1.0 + (2.0 * shape) * s)
        moment = (-2.0 * s) / (1.0 + root)
        if not np.any(order):
            return moment
        moment = moment - order * np.log(root)
        # Successive moments have the ratio q / root, where q follows Bessel's recurrence.
        ratio: Value = 1.0
        for d in range(1, int(np.max(order))):
            ratio = ((2 * d - 1) * shape) / root + 1.0 / ratio
            moment = moment + np.log(ratio) * (order > d)
        return moment

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        log_z, square, constant = standardised(u, shape)
        cosh_remainder = exp_remainder(log_z) + exp_remainder(-log_z)
        return log_z, constant - 0.5 * (log_z + square * cosh_remainder)

    def log_marginal(self, log_s: Array, shape: Value) -> Array:
        log_root = 0.5 * softplus(log_s + np.log(2 * shape))
        return np.where(log_s < np.inf, log_s + LOG_2 - softplus(log_root), log_s)

    def log_marginal_slope(self, log_s: Array, log_marginal: Array, shape: Value) -> Array:
        return -0.5 * softplus(log_s + np.log(2 * shape))

    def log_marginal_inverse(self, log_target: Array, shape: Value) -> Array:
        return log_target + softplus(log_target + np.log(shape / 2))

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        # Z + 1 / Z - 2 is the variance times a squared normal; pick one of its two roots.
        root = 2 * np.arcsinh(np.sqrt(shape) * rng.standard_normal(size) / 2)
        return np.where(rng.random(size) * (1 + np.exp(root)) < 1, root, -root)

    def guess(self, tau: Array) -> Value:
        tau = np.minimum(tau, 0.48)
        return 2 * tau / (1 - 2 * tau) ** 1.3
