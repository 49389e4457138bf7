"""Moments and entropy, as means over the quantiles of a law.

Where the quantiles pass float64, the tail goes on as the power law that it has become. That
settles whether a moment exists, and completes one that only just does.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._numerics.jet import Array, Value
from .law import Law, nan_if_out_of_reach, refuse
from .median_split import MedianSplit, last_slopes, over_members

_MOMENT_EDGES = np.array([0.0, *2.0 ** np.arange(-2, 12)])
_ENTROPY_EDGES = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 44])
#: It bounds an estimate that is about the square root of the error for a smooth integrand.
_RTOL = 1e-11
#: The most that a tail's continuation may be in doubt, by an estimate that errs on the safe side.
_DOUBT = 1e-6
_NEGLIGIBLE = -45.0


def _leading(valid: Array) -> Array:
    return np.logical_and.accumulate(valid, axis=1)


def _refuse_unless(resolved: Array, law: Law, what: str) -> None:
    if not resolved.all():
        refuse(
            f"{what} of `{law.name}` is out of reach at these shapes: it depends on a part of the "
            "tail that float64, or the baseline's own functions, cannot resolve."
        )


def _has_atom(split: MedianSplit, overflows: Array) -> Array:
    """Which halves have mass at infinity: their quantiles overflow where H has levelled off."""
    if not overflows.any():
        return overflows
    side = np.where(split.every < split.count, -1.0, 1.0)[:, None]
    with nan_if_out_of_reach():
        far = side * np.array([1e150, 1e300])
        logs = split.law.log_cumulative_hazard(far, *split.shapes_of(split.every))
    return overflows & ~(side * np.diff(logs) > 1e-12)[:, 0]  # a smaller rise is rounding


def _power_means(split: MedianSplit, orders: Sequence[int], centre: Value) -> tuple[Array, ...]:
    """E(Z - centre) ** order as a value and the log of its unit, and the centre.

    A centre of None is the median.
    """
    every, count, edges = split.every, split.count, _MOMENT_EDGES
    order = np.array(orders, dtype=float)[:, None]
    with nan_if_out_of_reach():
        z = split.quantile(edges, every)
    centre = np.where(np.abs(z[:count, 0]) > 1e305, 0.0, z[:count, 0]) if centre is None else centre
    deviation = z - split.column(centre, every)
    valid, log_size = _leading(np.abs(deviation) < 1e305), np.log(np.abs(deviation))
    log_terms = np.where(valid, order[..., None] * log_size - edges, -np.inf)
    log_unit = log_terms.reshape(len(order), 2, count, -1).max(axis=(1, 3))
    log_unit = np.where(np.isfinite(log_unit), log_unit, 0.0)
    log_terms -= np.tile(log_unit, 2)[..., None]

    def integrand(depth: Array, half: Array) -> Array:
        with nan_if_out_of_reach():
            deviation = split.quantile(depth, half) - split.column(centre, half)
        shift = depth + log_unit[:, half % count, None]
        size = np.exp(order[..., None] * np.log(np.abs(deviation)) - shift)
        return np.where(order[..., None] % 2 * deviation < 0, -size, size)

    matters: Value = (log_terms > _NEGLIGIBLE).any(axis=0)
    rounding = np.fmin(np.abs(np.spacing(z[:, 0]) / (z[:, 4] - z[:, 0])), 1e-4)
    used = (matters[:, 1:] | matters[:, :-1]) & valid[:, 1:]
    body = split.integrate(integrand, edges, used, _RTOL + rounding)

    last = np.maximum(valid.sum(axis=1) - 1, 0)
    _, slope, previous = last_slopes(log_size, edges, last)
    bounded = np.isfinite(split.ends()[:, 0])
    decay = 1 - order * slope
    level = np.exp(log_terms[:, every, last])
    settling = order * np.maximum(previous - slope, 0.0)
    farthest = deviation[every, np.minimum(valid.sum(axis=1), len(edges) - 1)]
    overflows = np.abs(farthest) >= 1e305
    infinite = np.where(last < 3, overflows, ~bounded & (decay + 4 * settling < 1e-9))
    infinite |= _has_atom(split, overflows & (last < len(edges) - 3))
    rest = np.where(decay > 0, level / decay, np.inf)
    doubt = rest * order * np.abs(slope - previous) / np.abs(decay)
    vanishes = (level < 1e-15) & (last >= 3) & (bounded | ~(decay <= 0))
    sign = np.sign(np.where(overflows, farthest, deviation[every, last])) ** order
    total = body + sign * np.where(vanishes & ~(rest < 1), 0.0, rest)
    resolved = (vanishes | (doubt < _DOUBT * np.maximum(np.abs(total), 1))) & np.isfinite(total)
    total = np.where(infinite, sign * np.inf, np.where(resolved, total, np.nan))
    _refuse_unless(infinite | resolved, split.law, "A moment")
    return (total[:, :count] + total[:, count:]) / 2, log_unit, centre


def _raw_moment(order: int, split: MedianSplit, centre: Value) -> Array:
    value, log_unit, _ = _power_means(split, [order], centre)
    return np.sign(value) * np.exp(np.log(np.abs(value)) + log_unit)


def raw_moment(law: Law, order: int, *shapes: Value, centre: Value = 0.0) -> Array:
    """E(Z - centre) ** order: infinite where one tail diverges, NaN where the two oppose."""
    if order == 0:
        return np.ones(np.broadcast(centre, *shapes).shape)
    return over_members(partial(_raw_moment, order), law, shapes, 1, centre)[0]


def _describe(order: int, split: MedianSplit) -> Array:
    value, log_unit, median = _power_means(split, range(1, order + 1), None)
    described = np.full((4, split.count), np.nan)
    described[0] = centre = median + value[0] * np.exp(log_unit[0])
    if order == 1:
        return described
    # In units near the standard deviation, a skewness is finite though its moment overflows.
    scaled = value * np.exp(log_unit - np.arange(1, order + 1)[:, None] * log_unit[1] / 2)
    first, second, third, fourth = np.pad(scaled, [(0, 4 - order), (0, 0)], constant_values=np.nan)
    variance = second - first**2
    third_central = third - first * (3 * second - 2 * first**2)
    fourth_central = fourth - first * (4 * third - first * (6 * second - 3 * first**2))
    kurtosis = np.where(fourth == np.inf, np.inf, fourth_central / variance**2 - 3)
    finite = np.isfinite(value[1])
    described[1] = np.where(finite, variance * np.exp(log_unit[1]), value[1] + np.abs(centre))
    described[2:] = np.where(finite, [third_central / variance**1.5, kurtosis], np.nan)
    return described


def describe(law: Law, *shapes: Value, order: int = 4) -> tuple[Value, ...]:
    """Mean, variance, skewness and excess kurtosis. Only the first `order` need be computed.

    One that diverges is infinite. It is NaN if the two tails pull it opposite ways, or if it is
    defined through a mean that is NaN or a variance that is infinite.
    """
    closed = law.closed_moments(*shapes)
    if len(closed) >= order:
        return (*closed, *[np.nan] * (4 - len(closed)))
    return tuple(over_members(partial(_describe, order), law, shapes, 4))


def mean(law: Law, *shapes: Value) -> Value:
    return describe(law, *shapes, order=1)[0]


def _entropy(split: MedianSplit) -> Array:
    every, count, edges = split.every, split.count, _ENTROPY_EDGES

    def surprise(z: Array, half: Array) -> Array:
        return -split.law.log_density(z, *split.shapes_of(half))

    def integrand(depth: Array, half: Array) -> Array:
        return (surprise(split.quantile(depth, half), half) * np.exp(-depth))[None]

    with nan_if_out_of_reach():
        z, end = split.quantile(edges, every), split.ends()
        values = surprise(z, every)
        apart = np.abs(z - end) >= 1e-10 * np.abs(end) + 1e-300
        valid = _leading(apart & (np.isfinite(values) | (edges == 0)))
        body = split.integrate(integrand, edges, valid[:, 1:], np.full(2 * count, _RTOL))[0]
    last = np.maximum(valid.sum(axis=1) - 1, 0)
    level, slope, previous = last_slopes(values, edges, last)
    beyond = np.exp(-edges[last])
    total = body + beyond * (level + slope)
    resolved = beyond * np.abs(slope - previous) < _DOUBT * np.maximum(np.abs(total), 1)
    resolved &= np.isfinite(total)
    _refuse_unless(resolved, split.law, "The entropy")
    return np.where(resolved, total, np.nan).reshape(1, 2, count).mean(axis=1)


def entropy(law: Law, *shapes: Value) -> Array:
    return over_members(_entropy, law, shapes, 1)[0]
