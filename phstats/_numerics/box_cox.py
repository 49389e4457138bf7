"""log(1 + shape * z) / shape and its inverse, smooth through shape = 0."""

from collections.abc import Callable

import numpy as np
from scipy import special

from .jet import Array, Jet, Value, any_jet, compose, value_of
from .ranges import least
from .remainders import log1p_ratio_derivatives


def scaled_log1p(z: Value, shape: Value) -> Value:
    """log(1 + shape * z) / shape, which is z at shape = 0 and infinite past its pole."""
    if any_jet(z, shape):
        return compose(_jet(value_of(z), value_of(shape), isinstance(shape, Jet)), [z, shape])
    return _scaled(_log1p, z, shape)


def scaled_expm1(y: Value, shape: Value) -> Value:
    """(exp(shape * y) - 1) / shape, the inverse of `scaled_log1p`. The shape may be a jet."""
    if isinstance(shape, Jet):
        x = shape.value * y
        slope, curvature = (y**k * special.hyp1f1(k, k + 1, x) / k for k in (2, 3))
        return shape.chain(_scaled(np.expm1, y, shape.value), slope, curvature)
    return _scaled(np.expm1, y, shape)


def _log1p(x: Array) -> Array:
    return np.log1p(x if least(x) > -1.0 else np.maximum(x, -1.0))


def _scaled(function: Callable[[Array], Array], x: Array, shape: Value) -> Array:
    if isinstance(shape, float) and not 0 < abs(shape) < 1e-10:
        return function(shape * x) / shape if shape else x
    product = shape * x
    linear = (np.abs(product) < 1e-17) | (shape == 0)
    result = function(product) / shape
    return np.where(linear, x, result) if linear.any() else result


def _jet(z: Array, shape: Value, shape_varies: bool) -> Jet:
    value, slope = _scaled(_log1p, z, shape), 1.0 / (1.0 + shape * z)
    jet = Jet(value, {0: slope}, {(0, 0): -shape * slope * slope})
    if shape_varies:
        reach = z * slope
        jet.first[1], jet.second[1, 1] = log1p_ratio_derivatives(shape, z, shape * value, reach)
        jet.second[0, 1] = -reach * slope
    return jet
