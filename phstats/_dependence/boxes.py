"""Boxes of any dependence model, as sums and integrals in which nothing cancels."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add

import numpy as np

from .._numerics.jet import Array, Value, value_of
from .._numerics.special import log_sum, softplus
from .._numerics.subsets import by_case, shape_of
from .._numerics.trapezoid import log_integral
from .entries import Logs, Values, by_pattern, with_entry
from .logs import finite_logs, log_add

#: Each nested integral takes about 50 times the work, so a box that needs more of them is NaN.
MOST_NESTED = 4


def log_integrated_box(
    log_box: Callable[..., Value], H: Values, observed: Values, log_widths: Values, *rest: Values
) -> Value:
    """Integrate a model's `log_box` over the shortest interval. The `rest` are theta and `logs`."""

    def density(j: int, offset: Value, *row: Values) -> Value:
        H, masks, widths, theta, logs = row
        H = with_entry(H, j, H[j] + np.exp(offset))
        logs = logs and with_entry(logs, j, log_add(finite_logs(H, logs)[j], offset))
        return log_box(H, with_entry(masks, j, True), with_entry(widths, j, None), theta, logs)

    def over(j: int, H: Values, masks: Values, widths: Values, *rest: Values) -> Value:
        return log_integral_from_zero(partial(density, j), widths[j], H, masks, widths, *rest)

    shape = shape_of(*H, *observed, *log_widths, *rest[0])
    widths = [np.broadcast_to(np.inf if w is None else value_of(w), shape) for w in log_widths]
    return by_case(np.argmin(widths, axis=0), over, H, observed, log_widths, *rest)


def log_integral_from_zero(
    function: Callable[..., Value], log_width: Value, *arguments: Value
) -> Value:
    """log of the integral of exp(function(log offset, *arguments)) over offsets up to a width."""

    def integrand(t: Array, log_width: Value, *arguments: Value) -> Value:
        """The tanh-sinh rule, whose nodes crowd towards both ends."""
        logit = 2.0 * np.sinh(t)
        log_offset = log_width - softplus(-logit)
        log_slope = log_offset + (np.log(2.0 * np.cosh(t)) - softplus(logit))
        return function(log_offset, *arguments) + log_slope

    return log_integral(integrand, -3.7, 3.7, log_width, *arguments)


def log_outside(
    log_probability: Callable[..., Value], H: Values, theta: Values, logs: Logs, up: bool
) -> Value:
    """log of the chance of lying outside the orthant above H, or with `up` false the one below.

    It sums the chances that each component is the first to lie outside, so nothing cancels.
    """

    def total(infinite: Values, H: Values, logs: Values, theta: Values) -> Value:
        free = 0.0, -np.inf, None
        above = [(value, log, None) for value, log in zip(H, logs)]
        below = [free if whole else (0.0, -np.inf, log) for whole, log in zip(infinite, logs)]
        inside, outside = (above, below) if up else (below, above)
        terms = []
        for j in np.flatnonzero(np.logical_not(infinite)):
            starts, own_logs, widths = zip(*inside[:j], outside[j], *[free] * (len(H) - j - 1))
            terms.append(log_probability(starts, [False] * len(H), widths, theta, own_logs))
        return log_sum(terms) if terms else -reduce(add, H)

    infinite = [not up and np.asarray(value >= np.inf) for value in H]
    return by_pattern(infinite, total, H, finite_logs(H, logs), theta)
