"""The exponential, Weibull, Rayleigh, Gompertz, lognormal and uniform laws, with scipy's shapes."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from .._numerics.jet import Array, Value, value_of
from .._numerics.parameter import Parameter
from .._numerics.special import LOG_2, softplus
from .anchor import anchor
from .extreme_value import GumbelLeft
from .law import Law
from .logarithm import Logarithm
from .normal import Normal

_NORMAL = Normal()


def log_deviation(x: Array) -> Array:
    return np.maximum(np.log(x).std(axis=-1), 1e-4)


class Exponential(Law):
    name = "expon"
    logarithm = Logarithm(GumbelLeft())
    unimodal = True
    bounds = (0.0, np.inf)
    hazard_intercept = "scale"

    def hazard_slope(self, shapes: Sequence[Value], scale: Value) -> Value:
        return -1.0

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        return z, np.where(np.isnan(z), np.nan, 0.0)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return np.exp(log_cumulative)

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        return 1.0, 1.0, 2.0, 6.0


class Weibull(Law):
    name = "weibull_min"
    logarithm = Logarithm(GumbelLeft())
    unimodal = True
    shapes = (Parameter("c", edges=("", "it tends to `gumbel_l`")),)
    bounds = (0.0, np.inf)
    hazard_intercept = "scale"

    def hazard_slope(self, shapes: Sequence[Value], scale: Value) -> Value:
        return -1.0 / shapes[0]

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        (c,) = shapes
        log_z = np.log(z)
        log_power = log_z * c
        log_hazard = log_power - log_z + np.log(c)
        at_end = np.isinf(value_of(log_z))
        if at_end.any():
            limit = special.xlogy(value_of(c) - 1, value_of(z))
            log_hazard = np.where(at_end, limit, log_hazard)
        return np.exp(log_power), log_hazard

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return np.exp(shapes[0] * np.log(z))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return shapes[0] * np.log(z)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return np.exp(log_cumulative / shapes[0])

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        return 1.0, np.log(shapes[0])

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(np.pi / np.sqrt(6) / log_deviation(x),)]

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        return (special.gamma(1 + 1 / shapes[0]),)


class Rayleigh(Law):
    name = "rayleigh"
    unimodal = True
    bounds = (0.0, np.inf)
    hazard_intercept = "scale"

    def hazard_slope(self, shapes: Sequence[Value], scale: Value) -> Value:
        return -0.5

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        return 0.5 * z * z, np.log(z)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return 2 * np.log(z) - LOG_2

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return np.exp(0.5 * (log_cumulative + LOG_2))


class Gompertz(Law):
    name = "gompertz"
    unimodal = True
    shapes = (Parameter("c", search=(1e-30, 1e6), edges=("", "it tends to an exponential law")),)
    bounds = (0.0, np.inf)
    hazard_intercept = "c"

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        return np.expm1(z) * shapes[0], z + np.log(shapes[0])

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return np.log(np.expm1(z)) + np.log(shapes[0])

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return softplus(log_cumulative - np.log(shapes[0]))


class Lognormal(Law):
    name = "lognorm"
    logarithm = Logarithm(_NORMAL, sharpens=False)
    unimodal = True
    shapes = (Parameter("s", edges=("it tends to a normal law", "")),)
    bounds = (0.0, np.inf)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        (s,) = shapes
        log_z = np.log(z)
        cumulative, log_hazard = _NORMAL.hazards(log_z / s)
        log_hazard = log_hazard - log_z - np.log(s)
        at_end = np.isinf(value_of(log_z))
        return cumulative, np.where(at_end, -np.inf, log_hazard) if at_end.any() else log_hazard

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return _NORMAL.cumulative_hazard(np.log(z) / shapes[0])

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return _NORMAL._log_tiny_cumulative_hazard(np.log(z) / shapes[0])

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        log_z = np.log(z)
        return _NORMAL._log_tiny_growth(log_z / shapes[0]) - log_z - np.log(shapes[0])

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return np.exp(shapes[0] * _NORMAL.inverse(log_cumulative))

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        z, log_hazard = anchor(_NORMAL, ())
        log_z = shapes[0] * z
        return np.exp(log_z), log_hazard - log_z - np.log(shapes[0])

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(log_deviation(x),)]

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        square = shapes[0] ** 2
        return np.exp(square / 2), np.exp(square) * np.expm1(square)


class Uniform(Law):
    name = "uniform"
    unimodal = True
    bounds = (0.0, 1.0)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        cumulative = -np.log1p(-z)
        return cumulative, cumulative

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return -np.expm1(-np.exp(log_cumulative))
