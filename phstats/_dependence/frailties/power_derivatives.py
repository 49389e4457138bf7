"""Derivatives of any order of f(t**a), by Faà di Bruno's formula.

With A = t**a and f completely monotone, that of order n in t is, up to its sign,
``t**-n * sum(c[n, k] * (a A)**k * abs(kth derivative of f at A))`` over k. No c is negative.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from ..._numerics.jet import Array, Jet, Value, apply_linear, compose, value_of
from ..._numerics.subsets import by_case, merge, shape_of, take

#: c[n, k] k! / n! lies between about 1 and 1.58**n. Times `_SHRINK`**n it stays within float64.
MOST_ORDERS, _SHRINK = 2000, 0.8
#: Terms in one pass, which bounds the memory.
_MOST_TERMS = 2**18


def by_low_order(function: Callable[..., Value], order: Value, *arguments: Value) -> Value:
    """``function(min(order, 3), order, *arguments)``: the orders of a pair have short formulas."""
    case = np.minimum(order, 3).astype(int)
    if case.ndim:
        case = np.broadcast_to(case, shape_of(order, *arguments))
    return by_case(case, function, order, *arguments)


def log_power_sum(
    order: Value, complement: Value, log_term: Callable[..., Value], *arguments: Value
) -> Value:
    """log of the sum of ``c[order, k] * exp(log_term(k, *arguments))``, for orders of 1 or more.

    `complement` is 1 - a. The terms lie end to end, so each element pays for its own order alone.
    """
    shape = shape_of(order, complement, *arguments)
    orders = np.broadcast_to(order, shape).astype(int).ravel()
    ascending = np.argsort(orders, kind="stable")

    def sums(index: Array) -> Value:
        counts = orders[index]
        starts, owner = np.cumsum(counts) - counts, np.repeat(index, counts)
        k = np.arange(1, len(owner) + 1) - np.repeat(starts, counts)
        distinct, which = np.unique(take(value_of(complement), shape, index), return_inverse=True)
        which = np.broadcast_to(which, index.shape)
        log_c = _log_coefficients(counts, distinct, which, isinstance(complement, Jet))
        own, *rest = take([complement, *arguments], shape, owner)
        terms = compose(log_c, [own]) + log_term(k, *rest)
        shift = np.nan_to_num(np.maximum.reduceat(value_of(terms), starts), posinf=0.0, neginf=0.0)
        scaled = np.exp(terms - np.repeat(shift, counts))
        return np.log(apply_linear(lambda entry: np.add.reduceat(entry, starts), scaled)) + shift

    cuts = np.flatnonzero(np.diff(orders[ascending].cumsum() // _MOST_TERMS)) + 1
    return merge(shape, [(index, sums(index)) for index in np.split(ascending, cuts)])


def _log_coefficients(orders: Array, complements: Array, which: Array, derivatives: bool) -> Value:
    """log c[n, 1], ..., log c[n, n] for each of the sorted `orders`, at ``complements[which]``.

    They follow from c[n, k] = (n - 1 - k a) c[n - 1, k] + c[n - 1, k - 1], times k! / n!.
    """
    most = orders[-1]
    k = np.arange(most + 1.0)
    steps, ends = k * complements[:, None], np.searchsorted(orders, k, side="right").tolist()
    countdown, log_factorials = (most - 1.0) - k, special.gammaln(k + 1)
    # Taylor coefficients in the complement. A row of zeros stands for the one before the value.
    table = np.zeros((2 + 2 * derivatives, len(complements), most + 1))
    previous, current = table[:-1], table[1:]
    current[0, :, 1] = _SHRINK
    found, log_scales = [], []
    for n in range(1, most + 1):
        live = slice(1, n + 1)
        row = current[..., live]
        if n > 1:  # in place, as this loop is most of the work for a large cluster
            carried = current[..., :n] + previous[..., live]
            carried *= k[live]
            row *= steps[:, live] + countdown[-n:]
            carried += row
            np.multiply(carried, _SHRINK / n, out=row)
        if ends[n] > ends[n - 1]:
            wanted = which[ends[n - 1] : ends[n]]
            found.append(row[:, wanted].reshape(len(row), -1))
            log_scale = log_factorials[n] - log_factorials[live] - n * np.log(_SHRINK)
            log_scales.append(np.tile(log_scale, len(wanted)))
    value, *rest = np.concatenate(found, axis=1)
    scaled = Jet(value, {0: rest[0]}, {(0, 0): 2.0 * rest[1]}) if rest else value
    return np.log(scaled) + np.concatenate(log_scales)
