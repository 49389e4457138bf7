"""Functions of logarithms that neither cancel nor underflow. Each takes arrays or jets."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from .complement import complement
from .jet import Array, Jet, Value, apply_linear, value_of, with_derivatives
from .ranges import greatest, least, within

LOG_2 = float(np.log(2.0))
#: Below this, exp(x) vanishes beside 1.
LOG_EPSILON = -40.0


def _unless_tiny(function: Callable[[Array], Array], x: Array) -> Array:
    """Apply a function that is x itself wherever exp(x) vanishes beside 1."""
    if least(x) > LOG_EPSILON:
        return function(x)
    return function(np.maximum(x, LOG_EPSILON)) + np.minimum(x - LOG_EPSILON, 0.0)


def _log1mexp_derivatives(x: Array, _: Array) -> tuple[Array, Array]:
    slope = 1.0 / np.expm1(x)
    return slope, -slope * (1.0 + slope)


@with_derivatives(_log1mexp_derivatives)
def log1mexp(x: Value) -> Value:
    """log(1 - exp(-x)) for x >= 0."""
    if within(x, 1e-300, 700.0):
        return -complement(x)
    body = -complement(np.clip(x, 1e-300, 700.0))
    return np.where(x < 1e-300, np.log(x), np.where(x > 700.0, -np.exp(-x), body))


def _softplus_derivatives(x: Array, value: Array) -> tuple[Array, Array]:
    slope = -np.expm1(-value)
    return slope, slope * np.exp(-value)


@with_derivatives(_softplus_derivatives)
def softplus(x: Value) -> Value:
    """log(1 + exp(x)). `np.logaddexp` is not vectorised."""
    if greatest(x) < -LOG_EPSILON:
        return np.log1p(np.exp(x))
    return np.where(x < -LOG_EPSILON, np.log1p(np.exp(np.minimum(x, -LOG_EPSILON))), x)


def _log_softplus_derivatives(x: Array, value: Array) -> tuple[Array, Array]:
    total = np.exp(np.maximum(value, LOG_EPSILON))
    slope = -np.expm1(-total) / total
    return slope, slope * (np.exp(-total) - slope)


@with_derivatives(_log_softplus_derivatives)
def log_softplus(x: Value) -> Value:
    """log(log(1 + exp(x))), the inverse of `log_expm1_exp`."""
    return _unless_tiny(lambda x: np.log(softplus(x)), x)


def _log_cdf_derivatives(x: Array, _: Array) -> tuple[Array, Array]:
    hazard = np.exp(np.clip(x, LOG_EPSILON, 6.5))  # both derivatives vanish past exp(-665)
    slope = hazard / np.expm1(hazard)
    return slope, slope * (1.0 - hazard - slope)


@with_derivatives(_log_cdf_derivatives)
def log_cdf(x: Value) -> Value:
    """log(1 - exp(-exp(x))): a log cdf from a log cumulative hazard."""
    return _unless_tiny(lambda x: log1mexp(np.exp(x)), x)


def _log_hazard_derivatives(x: Array, value: Array) -> tuple[Array, Array]:
    odds = 1.0 / np.expm1(-x)
    slope = np.exp(x - value) * (1.0 + odds)
    return slope, slope * (1.0 + odds - slope)


@with_derivatives(_log_hazard_derivatives)
def log_hazard_of_log_cdf(x: Value) -> Value:
    """log(-log(1 - exp(x))) for x <= 0, the inverse of `log_cdf`."""
    return _unless_tiny(lambda x: np.log(-log1mexp(-x)), x)


def log_expm1_exp(x: Value) -> Value:
    """log(exp(exp(x)) - 1)."""
    if not isinstance(x, Jet) and within(x, LOG_EPSILON, 6.5):
        return np.log(np.expm1(np.exp(x)))
    return np.exp(x) + log_cdf(x)


def log_sum(terms: Sequence[Value]) -> Value:
    """log(sum(exp(term))) over a short list."""
    shift = _finite(reduce(np.maximum, map(value_of, terms)))
    return np.log(reduce(np.add, (np.exp(term - shift) for term in terms))) + shift


def log_sum_first_axis(terms: Value) -> Value:
    """log(sum(exp(terms))) along the first axis."""
    shift = _finite(value_of(terms).max(axis=0))
    return np.log(apply_linear(lambda entry: entry.sum(axis=0), np.exp(terms - shift))) + shift


def _finite(shift: Array) -> Array:
    return np.where(np.isfinite(shift), shift, 0.0)
