"""Logs of hazards that may be zero or huge, kept finite so that derivatives stay so."""

from collections.abc import Sequence

import numpy as np

from .._numerics.jet import Jet, Value, any_jet, compose, value_of
from .._numerics.ranges import least

#: Stands in for log 0, whose products with a vanishing weight would be NaN.
LOG_ZERO = -1e100
#: Stands in for the log of an infinite width, whose derivatives would be NaN.
LOG_UNBOUNDED = 300.0
#: A log probability above minus this is taken from its complement, to keep its relative accuracy.
NEAR_ONE = 1e-3
_NEGLIGIBLE = 1e-100
#: exp of this is as good as infinite for a hazard, and leaves room for products.
_LOG_HUGE = 300.0


def is_log_zero(log: Value) -> bool:
    """Whether it is `LOG_ZERO` in every row, as where a left-censored entry starts."""
    value = value_of(log)
    return not getattr(value, "ndim", 0) and bool(value <= LOG_ZERO)


def log_add(a: Value, b: Value) -> Value:
    """`np.logaddexp`, for jets too."""
    if is_log_zero(a) or is_log_zero(b):
        return b if is_log_zero(a) else a
    first, second = value_of(a), value_of(b)
    larger = np.maximum(first, second)
    total = larger + np.log1p(np.exp(np.minimum(first, second) - larger))
    if not any_jet(a, b):
        return total
    p, q = np.exp(first - total), np.exp(second - total)
    bend = p * q
    return compose(Jet(total, {0: p, 1: q}, {(0, 0): bend, (0, 1): -bend, (1, 1): bend}), [a, b])


def finite_log(x: Value) -> Value:
    return np.log(x) if least(value_of(x)) > 0 else np.where(x <= 0, LOG_ZERO, np.log(x))


def flushed(H: Value) -> Value:
    """For a model that is smooth at 0: a jet so near it that its log would overflow becomes 0."""
    tiny = isinstance(H, Jet) and not least(H.value) > _NEGLIGIBLE
    return np.where(H < _NEGLIGIBLE, 0.0, H) if tiny else H


def restore_infinity(log: Value, where: Value = True) -> Value:
    """Undo `LOG_ZERO`."""
    if not np.any(where):
        return log
    beyond = where & (np.abs(value_of(log)) > -1e-20 * LOG_ZERO)
    return np.where(beyond, value_of(log) * np.inf, log) if np.any(beyond) else log


def capped(log: Value, limit: float = _LOG_HUGE) -> Value:
    """`np.minimum`, which is slow on jets, only if it is needed."""
    return np.minimum(log, limit) if np.any(log > limit) else log


def finite_logs(cumulative: Sequence[Value], logs: Sequence[Value] | None) -> list[Value]:
    """Each log H, from the `logs` of `Dependence.log_probability` if there are any."""
    if logs is None:
        return [finite_log(x) for x in cumulative]
    return [x if least(value_of(x)) > LOG_ZERO else np.maximum(x, LOG_ZERO) for x in logs]


def finite_width(log_width: Value) -> Value:
    """With `LOG_UNBOUNDED` in place of inf. None, for no interval, stays None."""
    unbounded = log_width is not None and log_width >= np.inf
    return (
        np.where(unbounded, LOG_UNBOUNDED, log_width) if np.count_nonzero(unbounded) else log_width
    )
