"""Covariates that move a parameter: link(parameter) = link(intercept) + design @ coefficients."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter


class Predictor(NamedTuple):
    #: The name of the intercept.
    parameter: str
    #: The margin whose parameter it is, or None for one of the dependence model's.
    component: int | None
    #: The position of its covariates in `Sample.exog`.
    design: int
    columns: tuple[str, ...]
    coefficients: tuple[str, ...]
    #: "location", "scale" or "hazard" for `exog`, and None for `on`.
    effect: str | None = None
    #: The covariates at which the parameter is its intercept: their means, or else zeros.
    centre: tuple[float, ...] = ()

    def shift(self, values: Mapping[str, Value], covariates: Array | None) -> Value:
        """The linear predictor at covariates, which are on a first axis, or else at zero."""
        columns = [0.0] * len(self.centre) if covariates is None else covariates
        terms = zip(self.coefficients, columns, self.centre, strict=True)
        return sum(values[name] * (column - centre) for name, column, centre in terms)


def shifted(parameter: Parameter, value: Value, shift: Value) -> Value:
    """Add `shift` on the link scale, without the link itself, which is infinite at an edge."""
    low, high = parameter.low, parameter.high
    if high == np.inf:
        return value + shift if low == -np.inf else low + (value - low) * np.exp(shift)
    if low == -np.inf:
        return high - (high - value) * np.exp(-shift)
    above = (value - low) * np.exp(np.minimum(shift, 700.0))
    return low + (high - low) * (above / (above + (high - value)))
