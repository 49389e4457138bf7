"""The Pareto, Lomax and generalised Pareto laws, with scipy's shapes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._numerics.box_cox import scaled_expm1, scaled_log1p
from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter
from .extreme_value import GAMMA, end_of_support
from .law import Law

_INDEX = Parameter("c", edges=("", "it tends to an exponential law"), offset=0.02, inverted=True)


def _quartile_gamma(x: Array) -> Array:
    """Pickands's estimate of the extreme-value index, kept positive."""
    median, quartile = np.quantile(x - x.min(axis=-1, keepdims=True), [0.5, 0.75], axis=-1)
    return np.clip(np.nan_to_num(np.log2(quartile / median - 1)), 0.1, 5.0)


class Lomax(Law):
    name = "lomax"
    shapes = (_INDEX,)
    hazard_intercept = "c"
    bounds = (0.0, np.inf)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        log_base = np.log1p(z - self.bounds[0])
        return shapes[0] * log_base, np.log(shapes[0]) - log_base

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return np.log(shapes[0]) + np.log(np.log1p(z - self.bounds[0]))

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return np.expm1(np.exp(log_cumulative) / shapes[0]) + self.bounds[0]

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(1 / _quartile_gamma(x),)]


class Pareto(Lomax):
    name = "pareto"
    shapes = (replace(_INDEX, name="b"),)
    hazard_intercept = "b"
    bounds = (1.0, np.inf)


class GeneralisedPareto(Law):
    name = "genpareto"
    shapes = (replace(GAMMA, name="c"),)
    bounds = (0.0, np.inf)

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        return 0.0, end_of_support(shapes[0], 1.0)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        cumulative = scaled_log1p(z, shapes[0])
        return cumulative, -shapes[0] * cumulative

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return scaled_expm1(np.exp(log_cumulative), shapes[0])

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(_quartile_gamma(x),)]
