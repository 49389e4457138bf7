"""Frailties that are counts with P(V = v) proportional to c**v gamma(v - a) / v!.

Frank's is logarithmic, with a = 0. Joe's is Sibuya's, with c = 1.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from ..._numerics.complement import mirror
from ..._numerics.jet import Array, Value
from ..._numerics.special import log_sum_first_axis, softplus
from ..._numerics.subsets import recompute, shape_of
from ..._numerics.trapezoid import log_integral
from ..logs import finite_log, log_add

#: A sum passes into an integral about this count, over a normal cdf of this width. The two then
#: differ by exp(-2 (pi width)**2).
_HANDOVER, _WIDTH = 15.0, 1.5


def log_stirling_sum(order: Value, log_h: Value, one_less_a: Value) -> Value:
    """log of the sum over k of S(order, k) gamma(k - a) / gamma(1 - a) h**(k - 1), or 0 at order 0.

    S counts partitions into k parts. These sums make psi's derivatives.
    """

    def log_rest(order: Value, log_h: Value, one_less_a: Value) -> Value:
        orders, which = np.unique(np.atleast_1d(order).astype(int), return_inverse=True)
        k = np.arange(2.0, orders[-1] + 1)[:, None]
        log_rising = special.gammaln(one_less_a + (k - 1)) - special.gammaln(one_less_a + 1.0)
        return log_sum_first_axis(_log_stirling(orders)[2:, which] + log_rising + (k - 2) * log_h)

    if np.max(order) < 2:
        return 0.0
    rest: Value = 0.0
    if np.max(order) > 2:
        rest = np.zeros(shape_of(order, log_h, one_less_a))
        rest = recompute(rest, np.greater(order, 2), log_rest, order, log_h, one_less_a)
    total = softplus(finite_log(one_less_a) + log_h + rest)
    return total if np.min(order) > 1 else np.where(order > 1, total, 0.0)


def _log_stirling(orders: Array) -> Array:
    """log S(n, k), with a row for each k from 0 and a column for each n of the sorted `orders`."""
    k = np.arange(orders[-1] + 1.0)
    row, log_k, found = np.log(k == 0, dtype=float), np.log(k), []
    for n in range(1, len(k)):
        row = np.logaddexp(log_k + row, np.roll(row, 1))
        found += [row] * (n in orders)
    return np.stack(found, axis=1)


def log_sum_from_two(function: Callable[..., Value], log_last: Array, *arguments: Value) -> Value:
    """log of the sum of exp(function(log v, *arguments)) over v = 2, 3, ...

    The function is smooth, and falls at least as a power of v beyond exp(`log_last`).
    """

    def integrand(u: Array, knee: Array, *arguments: Value) -> Value:
        stretch = np.exp(u - knee)
        log_excess = u + stretch
        log_share = special.log_ndtr((2.0 + np.exp(log_excess) - _HANDOVER) / _WIDTH)
        log_v = np.logaddexp(log_excess, np.log(2.0))
        return function(log_v, *arguments) + (log_share + log_excess + np.log1p(stretch))

    knee = np.maximum(log_last, 3.0) + 3.0
    far = log_integral(integrand, 0.0, knee + 5.0, knee, *arguments)
    v = np.arange(2.0, 2 * _HANDOVER).reshape(-1, *[1] * len(shape_of(far)))
    near = function(np.log(v), *arguments) + special.log_ndtr((_HANDOVER - v) / _WIDTH)
    return log_add(log_sum_first_axis(near), far)


def draw_geometric(log_surprise: Array, log_exponential: Array) -> Array:
    """log of the number of trials up to a success, whose chance is exp(-exp(log_surprise))."""
    log_trials = log_exponential - mirror(log_surprise)
    return np.where(log_trials < 36, np.log(np.floor(np.exp(log_trials)) + 1), log_trials)
