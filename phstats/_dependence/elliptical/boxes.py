"""The log probability that standard normal or t variables lie in a box, on arrays or jets."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from ..._numerics import student
from ..._numerics.jet import Array, Value, apply_linear, localise, value_of
from ..._numerics.special import log1mexp
from ..._numerics.subsets import by_case, leaves, recompute, shape_of, take
from ..._numerics.trapezoid import log_integral
from ..corners import log_signed_sum
from ..entries import Values, by_pattern
from . import quasi_random
from .orthant import inflation, log_orthant

#: A score that can still be squared, and is so far past any limit that more makes no difference.
_FARTHEST = 1e150


def log_box(lower: Values, upper: Values, rho: Values, inverse_df: Value) -> Value:
    """Each variable has a finite limit. `rho` holds the correlations 12, 13, ..., 23, ...."""
    lower, upper, signs = zip(*(turned_up(*ends, len(lower) <= 3) for ends in zip(lower, upper)))
    rho = [x * (a * b) for x, (a, b) in zip(rho, combinations(signs, 2))]
    if len(lower) == 1:
        return _log_interval(lower[0], upper[0], inverse_df)
    if len(lower) == 2:
        return by_pattern(
            [*map(np.isfinite, upper)], _log_rectangle, lower, upper, [*rho, inverse_df]
        )
    method = _by_integral if len(lower) == 3 else quasi_random.log_box
    return localise(_once_each, method, lower, upper, rho, inverse_df)


def _once_each(method: Callable[..., Value], *box: Any) -> Value:
    """These methods are dear, and rows that are censored at the same limits have the same box."""
    shape = shape_of(*leaves(box))
    table = np.array([np.broadcast_to(value_of(x), shape).ravel() for x in leaves(box)])
    _, first, rows = np.unique(table, axis=1, return_index=True, return_inverse=True)
    found = method(*take(box, shape, first))
    return apply_linear(lambda x: np.broadcast_to(x, first.shape)[rows.reshape(shape)], found)


def turned_up(lower: Value, upper: Value, higher: bool = True) -> tuple[Value, Value, Value]:
    """A range or its mirror image, whichever starts finitely and lies `higher`, and the sign.

    A quasi-random estimate would jump if a range turned as it moved across 0.
    """
    turn = value_of(lower) + value_of(upper) < 0 if higher else np.isinf(value_of(lower))
    if not np.any(turn):
        return lower, upper, 1.0
    if np.all(turn):
        return -upper, -lower, -1.0
    return np.where(turn, -upper, lower), np.where(turn, -lower, upper), 1.0 - 2.0 * turn


def _log_interval(lower: Value, upper: Value, inverse_df: Value) -> Value:
    def bounded(beyond: Value, upper: Value, inverse_df: Value) -> Value:
        return beyond + log1mexp(beyond - student.log_tail(upper, inverse_df))

    beyond = localise(student.log_tail, lower, inverse_df)
    return recompute(beyond, np.isfinite(upper), bounded, beyond, upper, inverse_df)


def _log_rectangle(bounded: Values, lower: Values, upper: Values, theta: Values) -> Value:
    own = np.arctanh(theta[0]), theta[1]
    if not any(bounded):
        return log_orthant(lower[0], lower[1], *own)
    widths = [high - low if finite else None for finite, low, high in zip(bounded, lower, upper)]
    box = log_signed_sum(lambda ends, own: log_orthant(*ends, *own), lower, widths, own)
    return recompute(box, np.isnan(box), _by_integral, lower, upper, theta[:1], theta[1])


def _by_integral(lower: Values, upper: Values, rho: Values, inverse_df: Value) -> Value:
    """Integrate over the variable that is the most confined, given which the rest vary gently."""
    count = len(lower)

    def log_rest(known: Value, lower: Values, upper: Values, rho: Values, s: Value) -> Value:
        spreads = [np.sqrt((1.0 - x) * (1.0 + x)) for x in rho[: count - 1]]
        partial = [(x - rho[0] * rho[1]) / (spreads[0] * spreads[1]) for x in rho[2:]]
        factor = inflation(known * known, 1, s)
        lower, upper = (
            [standardised(z, x * known, spread * factor) for z, x, spread in zip(end, rho, spreads)]
            for end in (lower, upper)
        )
        return log_box(lower, upper, partial, student.raised(s, 1))

    def integral(lower: Values, upper: Values, rho: Values, s: Value) -> Value:
        return log_mean_within(lower[0], upper[0], s, log_rest, lower[1:], upper[1:], rho, s)

    def over(first: int, lower: Values, upper: Values, rho: Values, s: Value) -> Value:
        order = [first, *(j for j in range(count) if j != first)]
        rho = [rho[i + j - 1] for i, j in combinations(order, 2)]
        return localise(integral, [lower[j] for j in order], [upper[j] for j in order], rho, s)

    shape = shape_of(*lower, *upper, *rho, inverse_df)
    alone = [_log_interval(*map(value_of, (*ends, inverse_df))) for ends in zip(lower, upper)]
    first = np.argmin([np.broadcast_to(x, shape) for x in alone], axis=0)
    return by_case(first, over, lower, upper, rho, inverse_df)


def log_mean_within(
    low: Value, high: Value, inverse_df: Value, function: Callable[..., Value], *arguments: Any
) -> Value:
    """log of the mean of exp(function(Z, *arguments)), taken only from a finite `low` to `high`."""

    def log_slice(t: Array, start: Value, width: Value, unit: Array, s: Value, rest: Any) -> Value:
        # The root nears each end of its range double-exponentially in t.
        thinning = np.exp(-t)
        log_reach = t - thinning + np.log(unit)
        decay = -np.exp(log_reach) / width
        root = start - width * np.expm1(decay)
        score = student.score_of(root, s)
        found = function(np.where(score < _FARTHEST, score, _FARTHEST), *rest)
        return found + student.log_root_density(root, s) + decay + (log_reach + np.log1p(thinning))

    start = student.root_of(low, inverse_df)
    size = 1.0 + np.abs(value_of(start))
    width = np.where(np.isfinite(high), student.root_of(high, inverse_df) - start, 1e6 * size)
    unit = np.minimum(value_of(width), 1.0 / size)
    return log_integral(log_slice, -4.0, 4.0, start, width, unit, inverse_df, arguments)


def standardised(limit: Value, centre: Value, spread: Value) -> Value:
    """An infinite limit stays so, and gets no derivatives."""
    finite = np.isfinite(limit)
    if not np.any(finite):
        return value_of(limit)
    moved = (limit - centre) / spread
    return moved if np.all(finite) else np.where(finite, moved, value_of(limit))
