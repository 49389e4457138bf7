"""Frailties made from a normal law by cutting or folding it.

Y is made from a normal variable with mean m, the `ratio`, and deviation 1. Then Z = Y / E Y, so
that Z tends to 1 as m grows.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ..._numerics.jet import Array, Value, value_of
from ..._numerics.normal import LOG_SQRT_2PI
from ..._numerics.parameter import Parameter
from ..._numerics.quadrature import legendre
from ..._numerics.special import LOG_2, log_sum, log_sum_first_axis, softplus
from ..._numerics.subsets import shape_of
from ..entries import exponentials
from .frailty import VANISHES, Frailty
from .half_moments import log_half_moments

_HALF_NORMAL_MEAN = math.sqrt(2 / math.pi)
_HALF_NORMAL = "the frailty tends to a half-normal one, the most variable of its family"
_EXPONENTIAL = "the frailty tends to an exponential one, the most variable of its family"


@dataclass(frozen=True)
class Ratio(Parameter):
    """A likelihood is smooth in 1 / m**2 far out, and in m**flatness near 0."""

    flatness: int = 1

    def to_search(self, value: Value) -> Value:
        sine = value / np.sqrt(1.0 + value * value)
        return 2.0 * (sine**self.flatness if self.flatness > 1 else sine)

    def from_search(self, coordinate: Value) -> Value:
        sine = 0.5 * coordinate
        if self.flatness > 1:
            sine = sine ** (1 / self.flatness)
        return sine / np.sqrt((1.0 - sine) * (1.0 + sine))


class _FromNormal(Frailty):
    closed_orders = 16

    def _mean(self, m: Value) -> Value:
        raise NotImplementedError

    def _log_raw_moment(self, order: Value, s: Value, shape: Value) -> Value:
        """log E Y**order exp(-s Y)."""
        raise NotImplementedError

    def _closed_moment(self, order: Value, s: Value, shape: Value) -> Value:
        mean = self._mean(shape)
        raw = self._log_raw_moment(order, s / mean, shape)
        return self._mend_near_one(raw - order * np.log(mean), order, s, shape)

    def _log_marginal_cdf(self, log_s: Value, shape: Value) -> Value:
        """The integral of E Z exp(-u Z) over u < s, which is nearly a polynomial for small s."""
        axes = (1,) * len(shape_of(log_s, shape))
        nodes, weights = (rule.reshape(-1, *axes) for rule in legendre(3))
        log_density = self._closed_moment(1, np.exp(log_s) * nodes, shape)
        return log_s + log_sum_first_axis(log_density + np.log(weights))

    def _log_density(self, y: Value, m: Value) -> Value:
        raise NotImplementedError

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        mean = self._mean(shape)
        narrowing = np.where(shape > 1, value_of(mean) / mean, 1.0)
        log_z = u if isinstance(narrowing, np.ndarray) else u * narrowing
        log_density = self._log_density(mean * np.exp(log_z), shape)
        return log_z, log_density + log_z + np.log(mean * narrowing)

    def power_law_below(self, log_rate: Array, shape: Array) -> Value:
        return -np.logaddexp(log_rate, np.log(self._mean(shape) * (np.abs(shape) + 1)))

    def tail_indices(self, shape: Array) -> tuple[Value, Value]:
        return 1.0, 1.0

    def guess(self, tau: Array) -> Value:
        return np.sqrt(np.maximum(0.5 / tau - 1, 1.0))


class TruncatedNormalFrailty(_FromNormal):
    """Y = m + abs(N): the normal law cut at its mean."""

    name = "truncated-normal"
    parameters = (
        Ratio("ratio", closed=(True, False), search=(1e-6, 1e3), edges=(_HALF_NORMAL, VANISHES)),
    )

    def _mean(self, m: Value) -> Value:
        return m + _HALF_NORMAL_MEAN

    def _log_raw_moment(self, order: Value, s: Value, shape: Value) -> Value:
        halves = log_half_moments(s, *range(int(np.max(order)) + 1))
        log_m = np.log(np.maximum(shape, 1e-300))  # so that its 0th power is 1 at m = 0
        orders = np.arange(len(halves))
        terms = [
            half + (np.log(special.binom(orders, i))[np.int_(order)] + (order - i) * log_m)
            for i, half in enumerate(halves)
        ]
        total = log_sum(terms) if len(terms) > 1 else halves[0]
        return total - shape * s + math.log(_HALF_NORMAL_MEAN)

    def log_marginal_slope(self, log_s: Array, log_marginal: Array, shape: Value) -> Array:
        # The moments share a factor exp(-m s), whose log would swamp their ratio.
        mean = self._mean(shape)
        mass, first = log_half_moments(np.exp(log_s) / mean, 0, 1)
        return np.log((shape + np.exp(first - mass)) / mean)

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        excess = np.exp(u)
        log_density = u - 0.5 * excess * excess + math.log(_HALF_NORMAL_MEAN)
        log_y = np.where(shape > 0, np.log(shape + excess), u)
        return log_y - np.log(self._mean(shape)), log_density

    def power_law_below(self, log_rate: Array, shape: Array) -> Value:
        return -softplus(log_rate - np.log(self._mean(shape)))

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        return np.log((shape + np.abs(rng.standard_normal(size))) / self._mean(shape))

    def tail_indices(self, shape: Array) -> tuple[Value, Value]:
        return np.where(shape > 0, np.inf, 1.0), 1.0

    def guess(self, tau: Array) -> Value:
        return np.maximum(np.sqrt(0.16 / tau) - 0.8, 0.1)


class ZeroTruncatedNormalFrailty(_FromNormal):
    """Y = m + N, given that it is positive."""

    name = "zero-truncated-normal"
    parameters = (Ratio("ratio", -np.inf, search=(-300.0, 300.0), edges=(_EXPONENTIAL, VANISHES)),)

    def _mean(self, m: Value) -> Value:
        mass, first = log_half_moments(-m, 0, 1)
        return np.where(m > 0, m + np.exp(-0.5 * m * m - mass), np.exp(first - mass))

    def _log_raw_moment(self, order: Value, s: Value, shape: Value) -> Value:
        return _log_positive_part(order, s, shape) - log_half_moments(-shape, 0)[0]

    def _log_density(self, y: Value, m: Value) -> Value:
        exponent = np.where(m > 0, -0.5 * (y - m) ** 2, y * (m - 0.5 * y))
        return exponent - log_half_moments(-m, 0)[0]

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        # Inverting the normal cdf cancels for very negative m. There, Newton's method solves for
        # the Y whose cumulative hazard is the target.
        target, mass = exponentials(rng, size), log_half_moments(-shape, 0)[0]
        y = shape - special.ndtri_exp(special.log_ndtr(shape) - target)
        far = np.broadcast_to(shape < -3, y.shape)
        if far.any():
            near = 2 * target / (np.sqrt(shape * shape + 2 * target) - shape)
            for _ in range(5):
                rest = log_half_moments(near - shape, 0)[0]
                near = near - (near * (near / 2 - shape) + mass - rest - target) * np.exp(rest)
            y = np.where(far, near, y)
        return np.log(y / self._mean(shape))

    def guess(self, tau: Array) -> Value:
        return np.interp(tau, (0.005, 0.02, 0.06, 0.12, 0.2, 0.25, 0.3), (10, 5, 3, 2, 1, 0, -1.5))


class FoldedNormalFrailty(_FromNormal):
    """Y = abs(m + N)."""

    name = "folded-normal"
    parameters = (
        Ratio(
            "ratio",
            closed=(True, False),
            search=(0.03, 300.0),
            edges=(_HALF_NORMAL, VANISHES),
            flatness=4,
        ),
    )

    def _mean(self, m: Value) -> Value:
        return m + np.exp(log_half_moments(m, 1)[0] - 0.5 * m * m + (LOG_2 - LOG_SQRT_2PI))

    def _log_raw_moment(self, order: Value, s: Value, shape: Value) -> Value:
        folded = log_half_moments(s + shape, order)[0] - 0.5 * shape * shape
        unfolded = _log_positive_part(order, s, shape)
        return unfolded + softplus(folded - unfolded) - LOG_SQRT_2PI

    def _log_density(self, y: Value, m: Value) -> Value:
        return np.log1p(np.exp(-2.0 * m * y)) - 0.5 * (y - m) ** 2 - LOG_SQRT_2PI

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        return np.log(np.abs(shape + rng.standard_normal(size)) / self._mean(shape))


def _log_positive_part(order: Value, s: Value, m: Value) -> Value:
    """log of the integral of y**order exp(-s y - (y - m)**2 / 2 + min(m, 0)**2 / 2) over y > 0."""
    # The squares of s - m and of m cancel on paper.
    exponent = np.where(s < m, s * (0.5 * s - m), np.where(m > 0, -0.5 * m * m, 0.0))
    return log_half_moments(s - m, order)[0] + exponent
