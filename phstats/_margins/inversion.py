"""Invert a cumulative hazard by Newton's method, inside a bracket."""

from collections.abc import Callable

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.subsets import take

#: Newton's steps, then as many halvings as part any two floats.
_NEWTON_STEPS, _HALVINGS = 30, 66


def _midpoint(low: Array, high: Array) -> Array:
    """The float that has as many floats between it and `low` as between it and `high`."""
    ranks = [np.abs(x).view(np.int64) * np.where(x < 0, -1, 1) for x in (low, high)]
    rank = (ranks[0] >> 1) + (ranks[1] >> 1) + (ranks[0] & ranks[1] & 1)
    return np.abs(rank).view(np.float64) * np.sign(rank)


def _newton_point(z: Array, move: Array, low: Array, high: Array, reach: float) -> Array:
    """Take a step in the log of the distance from the nearer end, or else from the origin."""
    nearer = np.where(z - low < high - z, low, high)
    pivot = np.where(np.isfinite(nearer), nearer, -np.copysign(1.0, z))
    log_stretch = np.clip(move / (z - pivot), -reach, reach)
    near = z + (z - pivot) * np.expm1(log_stretch)
    return np.where(log_stretch > -0.5, near, pivot + (z - pivot) * np.exp(log_stretch))


def _settle(
    low: Array, left: Array, right: Array, high: Array, left_miss: Array, right_miss: Array
) -> Array:
    """Choose between neighbouring floats. Beside one out of reach, only an end will do."""
    unknown = np.maximum(left_miss, right_miss) == np.inf
    root = np.where(unknown, np.nan, np.where(left_miss < right_miss, left, right))
    for end, point, miss in (low, left, left_miss), (high, right, right_miss):
        beside = (point == end) | (np.abs(point - end) < 1e-290 + 1e-15 * np.abs(point))
        root = np.where(beside & (miss == np.inf), end, root)
    return root


def invert(
    logs: Callable[..., tuple[Array, Array]],
    target: Array,
    z: Array,
    low: Array,
    high: Array,
    *shapes: Value,
) -> Array:
    """Solve log H = `target` from the starts `z`, between the support's ends. All are vectors.

    ``logs(z, *shapes)`` gives log H and log(h / H). Inside the support, an infinite log H marks
    a point out of reach on that side. A root among such points is NaN.
    """
    root, index = np.full(len(z), np.nan), np.arange(len(z))
    left, right = low, high
    left_miss, right_miss = np.full((2, len(z)), np.inf)
    z = np.where((low < z) & (z < high), z, _midpoint(low, high))
    for count in range(_NEWTON_STEPS + _HALVINGS):
        log_cumulative, log_growth = logs(z, *shapes)
        miss = log_cumulative - target
        under, over = miss < 0, miss > 0
        left, left_miss = np.where(under, z, left), np.where(under, -miss, left_miss)
        right, right_miss = np.where(over, z, right), np.where(over, miss, right_miss)
        point = _newton_point(z, -miss * np.exp(-log_growth), low, high, 2.0 ** min(count + 1, 11))
        inner = np.nextafter(left, right), np.nextafter(right, left)
        usable = (left <= point) & (point <= right) & np.isfinite(miss + log_growth)
        # The error after a step is about the square of the miss before it.
        close = (usable & (np.abs(miss) < 1e-9)) | (np.abs(miss) <= 1e-15 * (1 + np.abs(target)))
        answer = np.where(usable, point, z)
        tight = (inner[0] >= right) & ~close
        if tight.any():
            answer = np.where(tight, _settle(low, left, right, high, left_miss, right_miss), answer)
        answer = np.where(np.isnan(miss), np.nan, answer)
        done = close | tight | np.isnan(miss)
        root[index[done]] = answer[done]
        if done.all():
            break
        # A step onto an end of the support, or one too short to move, goes to the next float.
        newton = usable & (count < _NEWTON_STEPS)
        z = np.where(newton, np.clip(point, *inner), _midpoint(left, right))
        rest = np.flatnonzero(~done)
        index, target, z, low, high, left, right, left_miss, right_miss = (
            x[rest] for x in (index, target, z, low, high, left, right, left_miss, right_miss)
        )
        shapes = take(shapes, done.shape, rest)
    return root
