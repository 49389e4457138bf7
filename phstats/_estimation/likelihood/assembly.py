"""A value with its gradient and Hessian, and the chain rule between sets of parameters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet, Value, curvature_of_sum, value_of


class Sums(NamedTuple):
    """A value for each row of a batch, with its gradient and Hessian."""

    value: Array
    gradient: Array
    hessian: Array


def as_columns(values: Sequence[Value], samples: int) -> Array:
    """Numbers, or arrays or jets of shape (samples, 1), side by side."""
    table = np.empty((len(values), samples, 1))
    for k, value in enumerate(values):
        table[k] = value_of(value)
    return table[..., 0].T


def jacobian(values: Sequence[Value], samples: int, count: int) -> Array:
    """The slopes of jets of shape (samples, 1) in `count` variables: (sample, jet, variable)."""
    slopes = np.zeros((samples, len(values), count))
    for k, value in enumerate(values):
        for i, slope in value.first.items() if isinstance(value, Jet) else ():
            slopes[:, k, i, None] = slope
    return slopes


def pull_back(sums: Sums, parameters: Sequence[Jet], count: int) -> Sums:
    """Turn derivatives in `parameters` into derivatives in the variables that they are jets in."""
    slopes = jacobian(parameters, len(sums.value), count)
    hessian = slopes.mT @ sums.hessian @ slopes
    bends, gradient = np.zeros((count, count, len(slopes), 1)), sums.gradient.T.copy()[..., None]
    for (i, j), bend in curvature_of_sum(gradient, parameters).items():
        bends[i, j] = bends[j, i] = bend
    return Sums(sums.value, (sums.gradient[:, None] @ slopes)[:, 0], hessian + bends.T[0])
