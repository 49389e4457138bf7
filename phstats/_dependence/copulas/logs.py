"""Logs of hazards that may be zero or huge, kept finite so that derivatives stay so."""

import numpy as np

from ..._numerics.jet import Value, value_of
from ..._numerics.special import softplus

#: Stands in for log 0, whose products with a vanishing weight would be NaN.
LOG_ZERO = -1e100
#: exp of this is as good as infinite for a hazard, and leaves room for products.
_LOG_HUGE = 300.0


def is_log_zero(log: Value) -> bool:
    """Whether it is `LOG_ZERO` in every row, as where a left-censored entry starts."""
    return np.ndim(value_of(log)) == 0 and bool(value_of(log) <= LOG_ZERO)


def log_add(a: Value, b: Value) -> Value:
    if is_log_zero(a):
        return b
    larger = np.maximum(a, b)
    return larger + softplus(np.minimum(a, b) - larger)


def finite_log(x: Value) -> Value:
    zero = x <= 0
    return np.where(zero, LOG_ZERO, np.log(x)) if np.any(zero) else np.log(x)


def restore_infinity(log: Value, where: Value = True) -> Value:
    """Undo `LOG_ZERO`."""
    if not np.any(where):
        return log
    beyond = where & (np.abs(value_of(log)) > -1e-20 * LOG_ZERO)
    return np.where(beyond, value_of(log) * np.inf, log) if np.any(beyond) else log


def capped(log: Value, limit: float = _LOG_HUGE) -> Value:
    return np.minimum(log, limit) if np.any(log > limit) else log
