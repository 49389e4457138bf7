"""The probability that a joint law gives to a rectangle, or to the orthant below a point."""

from functools import partial, reduce

import numpy as np

from .._dependence.boxes import log_outside
from .._dependence.dependence import Values
from .._dependence.logs import NEAR_ONE
from .._margins.law import NARROW, TINY
from .._numerics.jet import Array, Value
from .._numerics.ranges import within
from .._numerics.subsets import by_case, recompute
from .joint import Joint
from .terms import INTERVAL, LEFT, MISSING, RIGHT, Points, log_terms


def orthant(joint: Joint, x: Array, log: bool) -> Array:
    """P(Z <= z) in every component, or its log."""
    cumulative = joint.cumulative_hazards(x)
    total, doubtful = _from_hazards(joint, None, cumulative, log)
    if doubtful is not None:
        total = _mend(joint, total, doubtful, log, x, np.full(x.shape, -np.inf))
    return mend_near_one(joint, total, cumulative, None, up=False) if log else total


def rectangle(joint: Joint, upper: Array, lower: Array, log: bool) -> Array:
    """P(lower < X <= upper), or its log."""
    start, end = joint.cumulative_hazards(lower), joint.cumulative_hazards(upper)
    widths = [high - low for low, high in zip(start, end)]
    for j, (width, high) in enumerate(zip(widths, end)):
        narrow = width < NARROW * high
        if np.count_nonzero(narrow):
            width[narrow] = joint.on_rows(narrow, partial(_narrow_width, j), lower, upper)
    total, doubtful = _from_hazards(joint, start, widths, log)
    return total if doubtful is None else _mend(joint, total, doubtful, log, upper, lower)


def _narrow_width(j: int, joint: Joint, lower: Array, upper: Array) -> Array:
    law, shapes, _, scale = joint.margins[j]
    z, width = joint.standardise(j, lower[j]), (upper[j] - lower[j]) / scale
    return np.exp(law.log_narrow_increment(z, width, *shapes))


def _from_hazards(
    joint: Joint, start: Values | None, widths: Values, log: bool
) -> tuple[Array, Array | None]:
    """A box from its extent in H, and a mask of any rows where that does not suffice."""
    dim, quick = len(widths), joint.dependence.quick_box(start, widths, joint.theta)
    if quick is None:
        total, doubtful = _log_box(joint, start, widths)
        return total if log else np.exp(total), doubtful if np.count_nonzero(doubtful) else None
    total, least = quick
    most = 1 - 2**dim * 1e-14  # past it, rounding could give more than 1
    sound = within(total, least, most)
    return np.log(total) if log else total, None if sound else ~((total > least) & (total < most))


def _log_box(joint: Joint, start: Values | None, widths: Values) -> tuple[Array, Array]:
    def log_box(usable: int, start: Values, widths: Values, theta: Values) -> Value:
        if not usable:
            return np.full_like(widths[0], np.nan)
        logs = [np.log(width) for width in widths]
        return np.minimum(joint.dependence.log_box(start, [False] * len(logs), logs, theta), 0.0)

    usable = (reduce(np.minimum, widths) > TINY) & (reduce(np.maximum, widths) < np.inf)
    start = [0.0] * len(widths) if start is None else list(start)
    total = by_case(usable, log_box, start, list(widths), joint.theta)
    return total, np.isnan(total)


def _mend(joint: Joint, total: Array, rows: Array, log: bool, *corners: Array) -> Array:
    found = joint.on_rows(rows, _log_rectangle, *corners)
    total[rows] = found if log else np.exp(found)
    return total


def mend_near_one(
    joint: Joint, total: Array, cumulative: Values, logs: Values | None, up: bool
) -> Array:
    """Take a log orthant that is near 0 from the small chance of lying outside it."""

    def from_outside(cumulative: Values, theta: Values, logs: Values | None) -> Array:
        points = [np.atleast_1d(value) for value in cumulative]
        outside = log_outside(joint.dependence.log_probability, points, theta, logs, up)
        return np.log1p(-np.exp(outside)) + 0.0

    return recompute(total, total >= -NEAR_ONE, from_outside, list(cumulative), joint.theta, logs)


def _log_rectangle(joint: Joint, corner: Array, opposite: Array) -> Array:
    """As a row of censored entries, which is right for any corners."""
    points, status, empty = [], np.empty(corner.shape, np.int8), False
    for j, margin in enumerate(joint.margins):
        ends = joint.standardise(j, corner[j]), joint.standardise(j, opposite[j])
        start, end = np.minimum(*ends), np.maximum(*ends)
        low, high = margin.law.support(*margin.shapes)
        open_below, open_above = start <= low, end >= high
        status[j] = np.where(
            open_above, np.where(open_below, MISSING, RIGHT), np.where(open_below, LEFT, INTERVAL)
        )
        empty = empty | (start >= high) | (end <= low) | (corner[j] == opposite[j])
        width = np.abs(corner[j] - opposite[j]) / margin.scale
        points.append(Points(margin.shapes, np.where(status[j] == LEFT, end, start), end, width))
    laws = [margin.law for margin in joint.margins]
    total = np.minimum(log_terms(laws, points, status, joint.dependence, joint.theta), 0.0)
    if not np.isnan(total).any() and not np.any(empty):
        return total
    for law, (shapes, z, _, _), codes in zip(laws, points, status):
        log_cumulative = law.log_cumulative_hazard(z, *shapes)
        empty = empty | (log_cumulative == np.where(codes == LEFT, -np.inf, np.inf))
    undefined = np.isnan(corner).any(axis=0) | np.isnan(opposite).any(axis=0)
    return np.where(undefined, np.nan, np.where(empty, -np.inf, total))
