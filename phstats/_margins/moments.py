"""Moments and entropy, as means over the quantiles of a law."""

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.quadrature import exponential_rule
from .law import Law


def _quantiles(law: Law, shapes: tuple[Value, ...]) -> tuple[Array, Array]:
    nodes, weights = exponential_rule()
    return law.inverse(nodes, *(np.asarray(shape)[..., None] for shape in shapes)), weights


def raw_moment(law: Law, order: int, *shapes: Value) -> Array:
    z, weights = _quantiles(law, shapes)
    return z**order @ weights


def describe(law: Law, *shapes: Value) -> tuple[Array, Array, Array, Array]:
    """Mean, variance, skewness and excess kurtosis."""
    z, weights = _quantiles(law, shapes)
    mean = z @ weights
    second, third, fourth = ((z - mean[..., None]) ** order @ weights for order in (2, 3, 4))
    return mean, second, third / second**1.5, fourth / second**2 - 3


def entropy(law: Law, *shapes: Value) -> Array:
    z, weights = _quantiles(law, shapes)
    return 1 - law.hazards(z, *(np.asarray(shape)[..., None] for shape in shapes))[1] @ weights
