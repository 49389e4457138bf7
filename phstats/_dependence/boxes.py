"""Boxes of any dependence model, from its terms."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from operator import add

import numpy as np

from .._numerics.jet import Array, Value, value_of
from .._numerics.special import log_sum, softplus
from .._numerics.subsets import by_case, recompute, shape_of
from .._numerics.trapezoid import log_integral
from .entries import Logs, Values, by_pattern, count_intervals, require_few_intervals, with_entry
from .logs import finite_logs, log_add

#: A closed form that cancels may carry this many rounding errors.
TOLERATED = 1e4
#: Each nested integral takes about 50 times the work, so a box that needs more of them is NaN.
_MOST_NESTED = 4


def log_box(
    log_term: Callable[..., Value],
    H: Values,
    observed: Values,
    log_widths: Values,
    theta: Values,
    logs: Logs,
) -> Value:
    """By inclusion-exclusion, or where that cancels by integrating over the shortest interval."""
    count, logs = count_intervals(log_widths), finite_logs(H, logs)
    require_few_intervals(count)
    start = log_term(H, observed, theta, logs)
    if not count:
        return start
    ends = [
        [(value, log, 1)] + ([] if w is None else [(value + np.exp(w), log_add(log, w), -1)])
        for value, log, w in zip(H, logs, log_widths)
    ]
    total, noise = 1.0, 1.0 + np.abs(value_of(start))
    for corner in list(product(*ends))[1:]:
        hazards, own_logs, signs = zip(*corner)
        term = log_term(hazards, observed, theta, own_logs)
        ratio = np.exp(term - start)
        total = total + np.prod(signs) * ratio
        noise = noise + value_of(ratio) * (1.0 + np.minimum(np.abs(value_of(term)), 1e300))
    box = start + np.log(total)
    cancelled = np.isfinite(noise) & ~(noise < TOLERATED * value_of(total))
    if count > _MOST_NESTED:
        return np.where(cancelled & ~(noise < TOLERATED**2 * value_of(total)), np.nan, box)
    integral = partial(_log_integrated_box, log_term)
    return recompute(box, cancelled, integral, H, observed, log_widths, theta, logs)


def _log_integrated_box(
    log_term: Callable[..., Value],
    H: Values,
    observed: Values,
    log_widths: Values,
    theta: Values,
    logs: Values,
) -> Value:
    def density(
        j: int, offset: Value, H: Values, masks: Values, widths: Values, theta: Values, logs: Values
    ) -> Value:
        H = with_entry(H, j, H[j] + np.exp(offset))
        logs = with_entry(logs, j, log_add(logs[j], offset))
        masks, widths = with_entry(masks, j, True), with_entry(widths, j, None)
        return log_box(log_term, H, masks, widths, theta, logs)

    def over(j: int, H: Values, masks: Values, widths: Values, *rest: Values) -> Value:
        return log_integral_from_zero(partial(density, j), widths[j], H, masks, widths, *rest)

    shape = shape_of(*H, *observed, *log_widths, *theta)
    widths = [np.broadcast_to(np.inf if w is None else value_of(w), shape) for w in log_widths]
    return by_case(np.argmin(widths, axis=0), over, H, observed, log_widths, theta, logs)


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
