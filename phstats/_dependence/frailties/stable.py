"""The positive stable frailty, with Laplace transform exp(-s**index)."""

from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..entries import exponentials
from . import stable_density
from .frailty import DOMINATES, VANISHES, Frailty
from .power_derivatives import by_low_order, log_power_sum


class StableFrailty(Frailty):
    name = "stable"
    has_mean = False
    closed_orders = 200
    parameters = (
        Parameter(
            "index", high=1.0, search=(0.01, 1 - 1e-6), edges=(DOMINATES, VANISHES), inverted=True
        ),
    )

    def _log_moment(self, order: Value, s: Value, shape: Value) -> Value:
        moment, at_zero = super()._log_moment(order, s, shape), s <= 0
        if not np.any(at_zero):
            return moment
        return np.where(at_zero, np.where(order > 0, np.inf, 0.0), moment)

    def _closed_moment(self, order: Value, s: Value, shape: Value) -> Value:
        def at(case: int, order: Value, s: Value, a: Value) -> Value:
            log_s = np.log(s)
            log_power = a * log_s
            power = np.exp(log_power)
            if case == 0:
                return -power
            log_total = log_rise = np.log(a) + log_power
            if case == 2:
                log_total = log_rise + np.log((1.0 - a) + a * power)
            elif case == 3:
                log_total = log_power_sum(order, 1.0 - a, np.multiply, log_rise)
            return log_total - power - order * log_s

        return by_low_order(at, order, s, shape)

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        return stable_density.chart(u, shape)

    def log_marginal(self, log_s: Array, shape: Value) -> Array:
        return shape * log_s

    def log_marginal_slope(self, log_s: Array, log_marginal: Array, shape: Value) -> Array:
        return np.log(shape) + (shape - 1) * log_s

    def log_marginal_inverse(self, log_target: Array, shape: Value) -> Array:
        return log_target / shape

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        """Kanter's representation. An index of 1 gives Z = 1."""
        angle, rest = np.pi * (1 - rng.random(size)), 1 - shape
        sine = np.sin(angle)
        ratio = np.sin(rest * angle) / (sine * exponentials(rng, size))
        log_z = np.log(np.sin(shape * angle) / sine) + rest / shape * np.log(ratio)
        return np.where(rest > 0, log_z, 0.0)

    def guess(self, tau: Array) -> Value:
        return 1 - tau

    def tail_indices(self, shape: Array) -> tuple[Value, Value]:
        return np.inf, shape

    def kendall_tau(self, shape: Array) -> Array:
        return 1 - shape
