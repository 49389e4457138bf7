"""One component's law given others, for any dependence model, as ratios of its terms.

These take jets. See `Dependence.conditional` for the names.
"""

from functools import reduce
from operator import add

import numpy as np

from .._numerics.increasing_root import increasing_root, newton_root
from .._numerics.jet import Array, Value, value_of
from .._numerics.special import log_hazard_of_log_cdf
from .._numerics.subsets import recompute
from .dependence import Dependence, Values


def conditional(
    model: Dependence, cumulative: Value, log_cumulative: Value, given: Values, theta: Values
) -> tuple[Value, Value]:
    whole = _log_part(model, np.zeros(1), False, None, given, theta)
    log_total = _log_total(model, log_cumulative, whole, given, theta)
    log_density = _log_part(model, cumulative, True, None, given, theta) - whole
    return log_total, log_density + np.exp(log_total)


def conditional_inverse(
    model: Dependence, log_target: Array, given: Values, theta: Values
) -> Array:
    def function(log_x: Array, whole: Array, *rest: Array) -> Array:
        return _log_total(model, log_x, whole, rest[: len(given)], rest[len(given) :])

    def with_slope(log_x: Array, whole: Array, *rest: Array) -> tuple[Array, Array]:
        log_total, own = function(log_x, whole, *rest), (rest[: len(given)], rest[len(given) :])
        log_density = _log_part(model, np.exp(log_x), True, None, *own) - whole
        return log_total, log_density + np.exp(log_total) + (log_x - log_total)

    def bracketed(log_target: Value, *rest: Value) -> Array:
        return increasing_root(function, np.atleast_1d(log_target), *rest)

    whole = _log_part(model, np.zeros(1), False, None, given, theta)
    start = np.minimum(log_target, 0.0) + np.log(reduce(add, given))
    arguments = log_target, start, whole, *given, *theta
    root = newton_root(with_slope, *arguments)
    return recompute(root, np.isnan(root), bracketed, *arguments)


def _log_part(
    model: Dependence, x: Value, observed: bool, log_width: Value, given: Values, theta: Values
) -> Value:
    """The term of one component beside the observed `given`, with any others dropped."""
    dropped = model.dim - 1 - len(given)
    cumulative = [x, *given, *[0.0] * dropped]
    masks = [observed, *[True] * len(given), *[False] * dropped]
    if log_width is None:
        return model.log_term(cumulative, masks, theta)
    return model.log_box(cumulative, masks, [log_width, *[None] * (model.dim - 1)], theta)


def _log_total(
    model: Dependence, log_x: Value, whole: Value, given: Values, theta: Values
) -> Value:
    """log G, where `whole` is the term of the `given` alone."""

    def from_cdf(log_x: Value, whole: Value, given: Values, theta: Values) -> Value:
        log_cdf = _log_part(model, 0.0, False, log_x + np.zeros(1), given, theta) - whole
        return log_hazard_of_log_cdf(log_cdf)

    x, inside = np.exp(log_x), np.isfinite(log_x)
    total = whole - _log_part(model, x, False, None, given, theta)
    cancelled = inside & (total < np.minimum(1e-2 + 1e-3 * np.abs(value_of(whole)), 1.0))
    log_total = recompute(np.log(total), cancelled, from_cdf, log_x, whole, given, theta)
    return np.where(x >= np.inf, np.inf, np.where(inside, log_total, value_of(log_x)))
