"""The positive stable frailty, with Laplace transform exp(-s**index)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, apply_linear
from ..._numerics.parameter import Parameter
from ..._numerics.special import log_sum_first_axis
from ..._numerics.subsets import shape_of
from ..dependence import exponentials
from . import stable_density
from .frailty import DOMINATES, VANISHES, Frailty

#: The largest coefficient of a derivative grows like the factorial of its order.
MOST_ORDERS = 150


def log_power_coefficients(order: int, complement: Value, ndim: int) -> tuple[Array, Value]:
    """k = 1, ..., order and log c[k], on a first axis before `ndim` others.

    With A = t**a and `complement` = 1 - a, the derivative of f(A) of that order in t is, up to its
    sign, ``t**-order * sum(c[k] * (a A)**k * abs(kth derivative of f))`` for a completely
    monotone f.
    """
    k = np.arange(1, order + 1).reshape(-1, *[1] * ndim)
    row, steps = (k == 1) * 1.0, k * complement
    for d in range(1, order):
        row = row * (steps + (d - k)) + apply_linear(partial(np.roll, shift=1, axis=0), row)
    return k, np.log(row)


@dataclass(frozen=True)
class Stable(Frailty):
    name = "stable"
    has_mean = False
    most_components = MOST_ORDERS
    parameters = (
        Parameter("index", high=1.0, search=(0.01, 1 - 1e-6), edges=(DOMINATES, VANISHES)),
    )

    def _log_moment(self, order: int, s: Value, shape: Value) -> Value:
        log_s = np.log(s)
        log_power = shape * log_s
        moment = -np.exp(log_power)
        if order:
            log_rise = np.log(shape) + log_power
            if order == 1:
                log_total = log_rise
            elif order == 2:
                log_total = log_rise + np.log((1.0 - shape) - shape * moment)
            else:
                k, log_c = log_power_coefficients(order, 1.0 - shape, len(shape_of(s, shape)))
                log_total = log_sum_first_axis(log_c + k * log_rise)
            moment = moment + log_total - order * log_s
        at_zero = s <= 0
        return np.where(at_zero, np.inf if order else 0.0, moment) if np.any(at_zero) else moment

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
