"""The positive stable frailty, with Laplace transform exp(-s**index)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..._numerics.special import log_sum
from . import stable_density
from .frailty import DOMINATES, VANISHES, Frailty


def log_power_coefficients(order: int, index: Value, complement: Value) -> list[Value]:
    """log c[k] for k = 1, ..., order, where `complement` is 1 - index.

    With A = t**index, the derivative of f(A) of that order in t is, up to its sign,
    ``t**-order * sum(c[k] * A**k * abs(kth derivative of f))`` for a completely monotone f.
    """
    log_index = np.log(index)
    row = [log_index]
    for d in range(1, order):
        kept = [c + np.log((d - k) + k * complement) for k, c in enumerate(row, start=1)]
        raised = [c + log_index for c in row]
        row = [kept[0], *map(log_sum, zip(kept[1:], raised)), raised[-1]]
    return row


@dataclass(frozen=True)
class Stable(Frailty):
    name = "stable"
    has_mean = False
    parameters = (
        Parameter("index", high=1.0, search=(0.01, 1 - 1e-6), edges=(DOMINATES, VANISHES)),
    )

    def _log_moment(self, order: int, s: Value, shape: Value) -> Value:
        log_s = np.log(s)
        moment = -np.exp(shape * log_s)
        if order:
            coefficients = log_power_coefficients(order, shape, 1.0 - shape)
            terms = [c + (k * shape - order) * log_s for k, c in enumerate(coefficients, start=1)]
            moment = moment + (log_sum(terms) if order > 1 else terms[0])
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
        ratio = np.sin(rest * angle) / (sine * rng.standard_exponential(size))
        log_z = np.log(np.sin(shape * angle) / sine) + rest / shape * np.log(ratio)
        return np.where(rest > 0, log_z, 0.0)

    def guess(self, tau: Array) -> Value:
        return 1 - tau

    def tail_indices(self, shape: Array) -> tuple[Value, Value]:
        return np.inf, shape

    def kendall_tau(self, shape: Array) -> Array:
        return 1 - shape
