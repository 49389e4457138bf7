"""The logistic, log-logistic, Burr XII and Laplace laws, with scipy's shapes."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from .._numerics.jet import Array, Value, value_of
from .._numerics.parameter import Parameter
from .._numerics.special import LOG_2, log_cdf, log_expm1_exp, softplus
from .law import Law
from .lifetimes import log_deviation
from .logarithm import Logarithm


class Logistic(Law):
    name = "logistic"
    unimodal = True

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        return softplus(z), -softplus(-z)

    _hazards = hazards  # right on the whole line as it stands

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return softplus(z)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return z

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return log_expm1_exp(log_cumulative)


class LogLogistic(Law):
    name = "fisk"
    logarithm = Logarithm(Logistic())
    unimodal = True
    shapes = (Parameter("c", edges=("", "it tends to a logistic law")),)
    bounds = (0.0, np.inf)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        (c,) = shapes
        log_z = np.log(z)
        log_odds = c * log_z
        log_hazard = np.log(c) - log_z - softplus(-log_odds)
        at_start = value_of(z) == 0
        if at_start.any():
            log_hazard = np.where(at_start, special.xlogy(value_of(c) - 1, 0.0), log_hazard)
        return softplus(log_odds), log_hazard

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return softplus(shapes[0] * np.log(z))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return shapes[0] * np.log(z)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return np.exp(log_expm1_exp(log_cumulative) / shapes[0])

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(np.pi / np.sqrt(3) / log_deviation(x),)]


class Burr(Law):
    """The log-logistic hazard times d. It tends to Pareto's as c grows, where z**c overflows."""

    name = "burr12"
    shapes = (Parameter("c"), Parameter("d"))
    bounds = (0.0, np.inf)
    hazard_intercept = "d"

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        c, d = shapes
        cumulative, log_hazard = LogLogistic()._hazards(z, c)
        return cumulative * d, log_hazard + np.log(d)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return LogLogistic().log_cumulative_hazard(z, shapes[0]) + np.log(shapes[1])

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return LogLogistic().inverse(log_cumulative - np.log(shapes[1]), shapes[0])

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        c, d = shapes
        log_failed = np.log(-np.expm1(-1.0 / d))
        log_z = (1.0 / d + log_failed) / c
        return np.exp(log_z), np.log(c * d) + log_failed - log_z


class Laplace(Law):
    name = "laplace"
    exact_derivatives = False  # it has none at its kink

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        lower = -np.log1p(-0.5 * np.exp(z))
        upper = z > 0.0
        return np.where(upper, z + LOG_2, lower), np.where(upper, 0.0, z - LOG_2 + lower)

    _hazards = hazards

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return z - LOG_2

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        upper = np.exp(log_cumulative) - LOG_2
        return np.where(upper > 0, upper, log_cdf(log_cumulative) + LOG_2)
