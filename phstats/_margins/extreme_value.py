"""The generalised extreme-value laws of maxima and of minima."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._numerics.box_cox import scaled_expm1, scaled_log1p
from .._numerics.complement import LOG_RANGE, complement, mirror
from .._numerics.jet import Array, Value, any_jet, value_of, with_derivatives
from .._numerics.parameter import Parameter
from .._numerics.special import LOG_2, LOG_EPSILON, log_cdf
from .._numerics.subsets import recompute
from .law import Law

#: Below -1 the likelihood is unbounded at the end of the support.
GAMMA = Parameter(
    "gamma",
    -np.inf,
    search=(-1.0, 10.0),
    edges=("the support ends at the most extreme value, and past it there is no maximum", ""),
)


def end_of_support(gamma: Value, side: float) -> Value:
    """The root of 1 + gamma * z if it lies on that `side` of zero, else that side's infinity."""
    if isinstance(gamma, float):
        return -1.0 / gamma if side * gamma < 0 else side * np.inf
    if not (finite := side * value_of(gamma) < 0).any():
        return np.full(finite.shape, side * np.inf)
    return np.where(finite, np.divide(-1.0, gamma), side * np.inf)


def _log_ratio_derivatives(log_w: Array, log_ratio: Array) -> tuple[Array, Array]:
    w, ratio = np.exp(log_w), np.exp(log_ratio)
    slope = 1.0 - w - ratio
    return slope, -w - ratio * slope


@with_derivatives(_log_ratio_derivatives)
def _log_ratio(log_w: Value) -> Value:
    """log(w / expm1(w)). It vanishes in the upper tail, where log(pdf) and H would cancel."""
    w = np.exp(np.clip(log_w, LOG_EPSILON, 700.0))
    return np.where(log_w > 700.0, -np.inf, np.log(w / -np.expm1(-w)) - w)


#: The log exponent of `Maxima` where H is 1.
_AT_ANCHOR = np.log(-np.log1p(-np.exp(-1.0)))
_RATIO_AT_ANCHOR = _log_ratio(_AT_ANCHOR)[()]


def _log_density(log_exponent: Value, gamma: Value) -> Value:
    density = (1 + gamma) * log_exponent - np.exp(log_exponent)
    outside = np.isinf(value_of(log_exponent))
    return np.where(outside, -np.inf, density) if outside.any() else density


def _l_moment_gamma(x: Array) -> Array:
    """Hosking's estimate from the L-skewness, shrunk until the support holds the sample."""
    count = x.shape[-1]
    ordered = np.sort(x - x.mean(axis=-1, keepdims=True), axis=-1)
    rank = np.arange(count) / max(count - 1, 1)
    spread = ordered @ (2 * rank) / count
    third = ordered @ (6 * rank * (np.arange(count) - 1) / max(count - 2, 1) - 6 * rank) / count
    c = 2 / (3 + np.nan_to_num(third / spread)) - LOG_2 / np.log(3)
    gamma = -(7.859 + 2.9554 * c) * c
    scale = spread / LOG_2
    lowest, highest = (ordered[..., end] / scale + np.euler_gamma for end in (0, -1))
    return np.nan_to_num(np.clip(gamma, -0.8 / highest, 0.8 / np.maximum(-lowest, 0.4)))


class _ExtremeValue(Law):
    unimodal = True

    @property
    def shapes(self) -> tuple[Parameter, ...]:
        return (GAMMA,)

    def _gamma(self, shapes: Sequence[Value]) -> Value:
        return shapes[0]


class Maxima(_ExtremeValue):
    """-log(cdf) = (1 + gamma * z) ** (-1 / gamma)."""

    name = "GEV"
    given_by_cdf = True

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        gamma = self._gamma(shapes)
        return end_of_support(gamma, -1.0), end_of_support(gamma, 1.0)

    def _log_exponent(self, z: Value, shapes: Sequence[Value]) -> Value:
        return -scaled_log1p(z, self._gamma(shapes))

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        log_exponent = self._log_exponent(z, shapes)
        log_hazard = self._gamma(shapes) * log_exponent + _log_ratio(log_exponent)
        return -log_cdf(log_exponent), log_hazard

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if any_jet(z, *shapes):
            return self.hazards(z, *shapes)[0]
        log_exponent = self._log_exponent(z, shapes)
        far = log_exponent < -LOG_RANGE
        return recompute(complement(np.exp(log_exponent)), far, np.negative, log_exponent)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return np.exp(self._log_exponent(z, shapes))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return -np.exp(self._log_exponent(z, shapes))

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return (1 + self._gamma(shapes)) * self._log_exponent(z, shapes)

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return _log_density(self._log_exponent(z, shapes), self._gamma(shapes))

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self.reversed_inverse(mirror(log_cumulative), *shapes)

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        return scaled_expm1(-log_reversed, self._gamma(shapes))

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        gamma = self._gamma(shapes)
        return scaled_expm1(-_AT_ANCHOR, gamma), gamma * _AT_ANCHOR + _RATIO_AT_ANCHOR

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(self._gamma([_l_moment_gamma(x)]),), (0.0,)] if self.shapes else []


class Minima(_ExtremeValue):
    """The mirror image of `Maxima`: H = (1 - gamma * z) ** (-1 / gamma)."""

    name = "mirrored GEV"

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        gamma = -self._gamma(shapes)
        return end_of_support(gamma, -1.0), end_of_support(gamma, 1.0)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        log_cumulative = self._log_tiny_cumulative_hazard(z, *shapes)
        return np.exp(log_cumulative), (1 + self._gamma(shapes)) * log_cumulative

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if any_jet(z, *shapes):
            return self.hazards(z, *shapes)[0]
        return np.exp(self._log_tiny_cumulative_hazard(z, *shapes))

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return _log_density(self._log_tiny_cumulative_hazard(z, *shapes), self._gamma(shapes))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return scaled_log1p(z, -self._gamma(shapes))

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return -np.log1p(-self._gamma(shapes) * z)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return scaled_expm1(log_cumulative, -self._gamma(shapes))

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        return 0.0, 0.0

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(_l_moment_gamma(-x),), (0.0,)] if self.shapes else []


class GeneralisedExtreme(Maxima):
    name = "genextreme"
    shapes = (replace(GAMMA, name="c", search=(-10.0, 1.0), edges=GAMMA.edges[::-1]),)

    def _gamma(self, shapes: Sequence[Value]) -> Value:
        return -shapes[0]


class _Gumbel:
    shapes: tuple[Parameter, ...] = ()

    def _gamma(self, shapes: Sequence[Value]) -> Value:
        return 0.0


class GumbelRight(_Gumbel, Maxima):
    name = "gumbel_r"


class GumbelLeft(_Gumbel, Minima):
    name = "gumbel_l"
    hazard_intercept = "loc"

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        return np.exp(z), z

    def hazard_slope(self, shapes: Sequence[Value], scale: Value) -> Value:
        return -scale
