"""The factor by which intervals multiply a term of Clayton's copula, or of a gamma frailty.

It is the mean of prod(1 - exp(-G * c)) over G ~ gamma(power), with one c for each interval:
its reach, which is its width over the rate of the frailty's law at the start of the box.
Inclusion-exclusion would cancel for narrow intervals and in the lower tail.
"""

from functools import reduce
from operator import add

import numpy as np

from ..._numerics.jet import Array, Value, value_of
from ..._numerics.special import log1mexp, log_cdf, log_softplus, log_sum_first_axis, softplus
from ..._numerics.subsets import by_case, recompute, shape_of
from ..entries import Values, largest_last, require_few_intervals


def log_interval_factor(log_reaches: Values, power: Value) -> Value:
    if not log_reaches:
        return 0.0
    if len(log_reaches) == 1:
        return log_cdf(np.log(power) + log_softplus(log_reaches[0]))
    if len(log_reaches) == 2:
        return _log_pair(log_reaches[0], log_reaches[1], power)
    require_few_intervals(len(log_reaches))
    ordered = largest_last(log_reaches)
    short = np.exp(value_of(ordered[-1])) * (value_of(power) + len(ordered)) < 1
    routes = _log_expanded, _log_integral
    return by_case(short, lambda case, *rest: routes[case](*rest), ordered, power)


def pair_cdf(
    first: Value, second: Value, log_first: Value, log_second: Value, alpha: Value
) -> Value:
    """F1 F2 + S1 S2 expm1(delta), from each component's expm1(t) and log S."""
    delta = np.log1p(first * second / (first + second + 1.0)) * alpha
    together = np.expm1(delta) * np.exp(log_first + log_second)
    return np.expm1(log_first) * np.expm1(log_second) + together


def _log_pair(first: Value, second: Value, power: Value) -> Value:
    c1, c2 = np.exp(first), np.exp(second)
    log_first, log_second = np.log1p(c1) * -power, np.log1p(c2) * -power
    factor = np.log(pair_cdf(c1, c2, log_first, log_second, power))
    # Elsewhere a product leaves float64, or the log of a number near 1 keeps too few digits.
    plain = (factor > -200.0) & (factor < -1e-4) & (first < 100.0) & (second < 100.0)
    return recompute(factor, ~plain, _log_far_pair, first, second, power)


def _log_far_pair(first: Value, second: Value, power: Value) -> Value:
    """`_log_pair`, in logs throughout."""
    log_power = np.log(power)
    product = log_cdf(log_power + log_softplus(first)) + log_cdf(log_power + log_softplus(second))
    # delta / power = log1p(c1 c2 / (1 + c1 + c2)), with the longer reach divided out.
    longer, shorter = np.maximum(first, second), np.minimum(first, second)
    spread = softplus(shorter - longer)
    log_sum = longer + spread
    log_delta = log_power + log_softplus(shorter - spread - softplus(-log_sum))
    excess = log_cdf(log_delta) - power * softplus(log_sum)
    return product + softplus(excess - product)


def _log_expanded(log_reaches: Values, power: Value) -> Value:
    """Expand the longest reach's factor. It is long, so the two terms differ well."""
    *others, longest = log_reaches
    tau = softplus(longest)
    whole = log_interval_factor(others, power)
    removed = log_interval_factor([value - tau for value in others], power) - power * tau
    return recompute(whole, whole - removed < 700, lambda a, b: a + log1mexp(a - b), whole, removed)


def _log_integral(log_reaches: Values, power: Value) -> Value:
    """All reaches are short: take out prod(G c) and integrate the smooth rest over log G."""
    count = len(log_reaches)
    tilted = power + count
    axes = (1,) * len(shape_of(*log_reaches, power))
    offsets = np.arange(-24.0, 9.0, 1 / 3).reshape(-1, *axes) / np.sqrt(value_of(tilted))
    log_g = np.log(value_of(tilted)) + offsets
    log_weights = tilted * offsets - value_of(tilted) * np.expm1(offsets)
    rest = reduce(add, (log_cdf(log_g + value) - log_g for value in log_reaches))
    moment = reduce(add, (np.log(power + i) for i in range(count)))
    return moment + log_sum_first_axis(log_weights + rest) - log_sum_first_axis(log_weights)


def pair_probability(start: Values | None, widths: Values, alpha: Value) -> Array:
    """P(start < H <= start + width) in both components, as a sum of positive terms.

    This is Clayton's box without logarithms. It is not finite, or is 0, where it overflows.
    """
    first, second = (np.expm1(width / alpha) for width in widths)
    if start is None:
        return pair_cdf(first, second, -widths[0], -widths[1], alpha)
    excesses = [np.expm1(value / alpha) for value in start]
    excess = excesses[0] + excesses[1]
    total = excess + 1.0
    first *= (excesses[0] + 1.0) / total
    second *= (excesses[1] + 1.0) / total
    logs = np.log1p(first) * -alpha, np.log1p(second) * -alpha
    return pair_cdf(first, second, *logs, alpha) * np.exp(np.log1p(excess) * -alpha)


def orthant_probability(H: Values, alpha: Value) -> Array:
    """The chance of lying below every H, by inclusion-exclusion: it errs by about 2**dim eps."""

    def alternating_sum(excess: Value, rest: Values) -> Value:
        if not rest:
            return np.exp(np.log1p(excess) * -alpha)
        return alternating_sum(excess, rest[1:]) - alternating_sum(excess + rest[0], rest[1:])

    excesses = [np.expm1(value / alpha) for value in H]
    return np.where(reduce(add, excesses) < np.inf, alternating_sum(0.0, excesses), np.nan)
