"""Box probabilities of four or more normal or t variables, from fixed quasi-random points.

The variables are drawn in turn from their ranges (Genz), under the exponential tilt that keeps the
relative error small in the tails (Botev). A t vector is a normal one over a random radius. The
estimate is smooth in its arguments, and its gradient is that of the estimate itself, so that a fit
converges to a repeatable point.

A *box* is a row of lower limits, log widths (inf for no upper limit) and correlations.
"""

from functools import cache, lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..._numerics import normal
from ..._numerics.blocks import slices
from ..._numerics.jet import Array, Jet, Value, any_jet, compose, value_of
from ..._numerics.special import log1mexp, softplus
from ..._numerics.subsets import recompute
from ..._numerics.threads import map_threads
from ..entries import Values
from .matrix import correlation_matrix, is_positive_definite, least_eigenvalue

#: The Hessian needs fewer digits than the value, and costs an estimate for each argument.
_POINTS, _HESSIAN_POINTS = 2**12, 2**9
#: An estimate whose quarters scatter by more than this share is made again from more points.
_SCATTER, _MORE_POINTS = 4e-3, 2**16
_TILT_STEPS = 12
_STEP, _DF_STEP = 1e-6, 1e-4
#: So many values at points fit the cache.
_CHUNK = 2**14


class _Estimate(NamedTuple):
    value: Array
    scatter: Array
    #: In the entries of the box, with the tilt held.
    gradient: Array
    #: The variables' means, and the log of the radius's scale.
    tilt: Array
    tilt_gradient: Array


def log_box(lower: Values, upper: Values, rho: Values, s: Value, count: int = _POINTS) -> Value:
    """As `boxes.log_box`, for vectors, with every lower limit finite."""
    widths = [np.where(np.isfinite(b), np.log(b - a), np.inf) for a, b in zip(lower, upper)]
    value, scatter = _log_box([*lower, *widths, *rho, s], len(lower), count)
    doubtful = (scatter > _SCATTER) & (count < _MORE_POINTS)
    return recompute(value, doubtful, log_box, lower, upper, rho, s, _MORE_POINTS)


def _log_box(arguments: Values, dim: int, count: int) -> tuple[Value, Array]:
    """The `arguments` are the entries of a box, and then 1 / df."""
    table = np.column_stack(np.broadcast_arrays(*map(value_of, arguments)))
    # A matrix that rounding has made singular would stop the factorisation of all.
    sound = is_positive_definite(correlation_matrix(table[:, 2 * dim : -1]))
    table[~sound, :-1] = np.where(np.arange(len(arguments) - 1) < dim, np.nan, 0.0)
    boxes, s = table[:, :-1], table[:, -1]
    if not any_jet(*arguments):
        return _estimate(boxes, s, dim, count, slopes=False)[:2]
    moving = [i for i, x in enumerate(arguments[:-1]) if any_jet(x) and np.isfinite(x).any()]
    base = _estimate(boxes, s, dim, count)
    gradient, hessian = _derivatives(boxes, s, dim, moving, base)
    first = {i: gradient[:, a] for a, i in enumerate(moving)}
    pairs = combinations_with_replacement(enumerate(moving), 2)
    second = {(i, j): hessian[:, a, b] for (a, i), (b, j) in pairs}
    if isinstance(arguments[-1], Jet):
        step, last = _DF_STEP * (s + 0.01), len(arguments) - 1
        near, far = (_estimate(boxes, s + k * step, dim, count) for k in (1, 2))
        first[last] = (4 * near.value - 3 * base.value - far.value) / (2 * step)
        second[last, last] = (base.value - 2 * near.value + far.value) / step**2
        second |= {(i, last): (near.gradient - base.gradient)[:, i] / step for i in moving}
    return compose(Jet(base.value, first, second), arguments), base.scatter


def _derivatives(
    boxes: Array, s: Array, dim: int, moving: list[int], base: _Estimate
) -> tuple[Array, Array]:
    """Move each entry a little, for the Hessian and for the share of the tilt in the gradient."""
    steps = np.full(boxes.shape, _STEP)
    steps[:, :dim] *= 1.0 + np.abs(boxes[:, :dim])
    steps[:, 2 * dim :] *= least_eigenvalue(correlation_matrix(boxes[:, 2 * dim :]))[:, None]
    moves = np.eye(boxes.shape[1] + 1, boxes.shape[1])[[*moving, -1]] * steps[:, None]
    moved = (boxes[:, None] + moves).reshape(-1, boxes.shape[1])
    found = _estimate(moved, s.repeat(len(moving) + 1), dim, _HESSIAN_POINTS)

    def slopes(field: Array) -> Array:
        field = field.reshape(len(boxes), len(moving) + 1, -1)
        return (field[:, :-1] - field[:, -1:]) / steps[:, moving, None]

    gradient = base.gradient[:, moving] + np.vecdot(slopes(found.tilt), base.tilt_gradient[:, None])
    hessian = slopes(found.gradient[:, moving])
    return gradient, (hessian + hessian.mT) / 2


def _estimate(boxes: Array, s: Array, dim: int, count: int, slopes: bool = True) -> _Estimate:
    root = np.linalg.cholesky(correlation_matrix(boxes[:, 2 * dim :]))
    spread = root.diagonal(axis1=1, axis2=2)
    lower, width = boxes[:, :dim] / spread, np.exp(boxes[:, dim : 2 * dim]) / spread
    mixing = root / spread[..., None]
    tilt = _tilt(lower, width, mixing, s)

    def sample(rows: slice) -> tuple[Array, ...]:
        return _sample(lower[rows], width[rows], mixing[rows], tilt[rows], s[rows], count, slopes)

    parts = map_threads(sample, slices(len(boxes), max(_CHUNK // count, 1)))
    value, scatter, *found = map(np.concatenate, zip(*parts))
    if not slopes:
        return _Estimate(value, scatter, *[tilt] * 3)
    by_lower, by_log_width, by_mixing, by_tilt = found
    # Back through the division by the spreads, and then through Cholesky's factorisation.
    stretch = by_lower * lower + by_log_width + np.vecdot(by_mixing, mixing)
    inner = np.tril(mixing.mT @ (by_mixing - stretch[..., None] * np.eye(dim)))
    inner, inverse = inner + np.tril(inner, -1).mT, np.linalg.inv(root)
    by_rho = (inverse.mT @ inner @ inverse)[:, *np.triu_indices(dim, 1)]
    gradient = np.hstack([by_lower / spread, by_log_width, by_rho])
    return _Estimate(value, scatter, gradient, tilt, by_tilt)


def _range(lower: Array, width: Array, u: Value = None) -> tuple[Array, Value]:
    """The normal log probability of a range, and its quantile at any `u`."""
    sign, log_share = np.ones(()), np.zeros(())
    if bounded := np.isfinite(width).any():  # far below 0, only its mirror image keeps its digits
        sign = np.where(lower + width / 2 < 0, -1.0, 1.0)
        lower = np.maximum(lower, -lower - width)
    above = normal.cumulative_hazard(lower)
    if bounded:
        log_share = log1mexp(np.fmax(normal.cumulative_hazard(lower + width) - above, 1e-300))
    if u is None:
        return log_share - above, None
    passed = (0.5 + sign * (u - 0.5)) * np.exp(log_share)
    return log_share - above, sign * normal.inverse(np.log(1e-300 + above - np.log1p(-passed)))


def _tilt(lower: Array, width: Array, mixing: Array, s: Array) -> Array:
    """Newton's method for Botev's saddle point. A fixed number of steps keeps it smooth."""
    identity, s = np.eye(lower.shape[1]), s[:, None]
    coupling, centre = mixing @ mixing.mT - identity, np.zeros(lower.shape)
    distance = softplus(lower) + softplus(-lower - width)
    radius = (1.0 + s * np.sum(distance**2, axis=1, keepdims=True)) ** -0.5
    for _ in range(_TILT_STEPS):
        low, span = radius * lower - centre, radius * width
        log_mass, finite = _range(low, span)[0], np.minimum(span, 1e100)
        left, right = (np.exp(normal.log_density(z) - log_mass) for z in (low, low + span))
        mean = left - right
        firmness = np.clip(mean * (mean - low) + right * finite, 0.0, 1.0 - 1e-12)
        miss = np.vecdot(coupling, mean[:, None]) - centre
        step = np.linalg.solve(identity + coupling * firmness[:, None], miss[..., None])[..., 0]
        centre, mean = centre + step, mean - firmness * step
        pull = np.sum(radius * lower * mean - right * finite, axis=1, keepdims=True)
        # About its slope in log(radius): each narrow range adds 2, or the steps would swing.
        size = np.hypot(pull, 1.0) + 2.0 * np.sum(right * finite, axis=1, keepdims=True)
        ratio = np.sqrt((2.0 + s * (size - pull)) / (2.0 * radius**2 + s * (size + pull)))
        radius, centre = radius * ratio, centre * ratio
    return np.hstack([np.vecdot((mixing - identity).mT, mean[:, None]), np.log(radius)])


@cache
def _points(dim: int, count: int, paired: bool) -> Array:
    """Uniform points. `paired` mirrors the first axis, so that no error goes as sqrt(1 / df)."""
    size = count // (1 + paired)
    points = (np.floor(stats.qmc.Sobol(dim, rng=0).random(size).T * size) + 0.5) / size
    return np.hstack([points, [1.0 - points[0], *points[1:]]]) if paired else points


@lru_cache(maxsize=256)
def _squared_radii(dim: int, count: int, s: float) -> Array:
    return special.gammaincinv(0.5 / s, _points(dim, count, True)[0]) * (2 * s)


def _sample(
    lower: Array, width: Array, mixing: Array, tilt: Array, s: Array, count: int, slopes: bool
) -> tuple[Array, ...]:
    """The estimate, its scatter, and its slopes in `lower`, log `width`, `mixing` and `tilt`."""
    (size, dim), heavy = lower.shape, bool(s.any())
    uniform, log_scale = _points(dim, count, heavy), tilt[:, -1:]
    radius, (log_weight, by_scale) = np.ones((size, 1)), np.zeros((2, size, 1))
    if heavy:
        squares = np.array([_squared_radii(dim, count, value) for value in s.tolist()])
        radius = np.sqrt(squares) * np.exp(log_scale)
        log_weight = (log_scale - squares * np.expm1(2 * log_scale) / 2) / s[:, None]
        by_scale = (1.0 - radius * radius) / s[:, None]
    draws, steps = np.zeros((size, dim, count)), []
    for k in range(dim):
        mean, span = tilt[:, k, None], radius * width[:, k, None]
        low = radius * lower[:, k, None] - mean - (mixing[:, k, None, :k] @ draws[:, :k])[:, 0]
        # The last variable's tilt is 0, and nothing depends on its draw.
        u = uniform[k + heavy] if k < dim - 1 else 0.5
        log_mass, draw = _range(low, span, u)
        draws[:, k] = draw + mean
        log_weight = log_weight + log_mass - mean * (draw + mean / 2)
        steps.append((low, span, log_mass, u, draw))
    total = special.logsumexp(log_weight, axis=1)
    weight = np.exp(log_weight - total[:, None])
    quarters = 4 * weight.reshape(size, 1 + heavy, 4, -1).sum(axis=(1, 3))
    found = total - np.log(count), quarters.std(axis=1)
    if not slopes:
        return found
    by_low, (by_width, by_mean) = np.zeros(draws.shape), np.zeros((2, size, dim))
    for k, (low, span, log_mass, u, draw) in reversed(list(enumerate(steps))):
        by_draw = -tilt[:, k, None] * weight - (mixing[:, None, k:, k] @ by_low[:, k:])[:, 0]

        def by_end(z: Array, share: Array, sign: float) -> Array:
            moved = by_draw * share * np.exp(np.minimum((draw - z) * (draw + z) / 2, 700.0))  # noqa: B023
            return moved + sign * weight * np.exp(normal.log_density(z) - log_mass)  # noqa: B023

        by_low[:, k] = by_end(low, 1.0 - u, -1.0)
        if np.isfinite(span).any():
            by_high = by_end(low + span, u, 1.0)
            by_low[:, k] += by_high
            by_width[:, k] = np.sum(by_high * np.minimum(span, 1e300), axis=1)
        by_mean[:, k] = np.sum(by_draw - by_low[:, k] - weight * draw, axis=1)
    by_lower = np.sum(by_low * radius[:, None], axis=2)
    by_scale = np.sum(weight * by_scale, axis=1) + np.sum(by_lower * lower + by_width, axis=1)
    by_tilt = np.column_stack([by_mean, by_scale])
    return *found, by_lower, by_width, -np.tril(by_low @ draws.mT, -1), by_tilt
