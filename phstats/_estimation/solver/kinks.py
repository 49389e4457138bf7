"""Maxima that Newton's method cannot confirm: on a kink, as Laplace's is, or against a wall."""

from collections.abc import Callable

import numpy as np

from ..._numerics.jet import Array

#: With more coordinates than this, the search is too slow, and may stall short of a maximum.
MOST_COORDINATES = 16
#: A cloud has shrunk onto its maximum when its better points differ by less than this.
_LEVEL = 1e-7
#: A cloud that gains less than this in many generations is creeping along a ridge to a limit.
_CREEP = 1e-4


def evolve(
    values_at: Callable[[Array, Array], Array],
    points: Array,
    low: Array,
    high: Array,
    width: float,
    wanted: Array,
) -> tuple[Array, Array]:
    """Climb from each of `points` with no derivatives, calling ``values_at(points, their rows)``.

    A normal cloud of trial points, `width` across at first, takes the mean and the covariance of
    its best quarter (Hansen's rank-mu update), and so learns the direction of any ridge or wall.
    A row is given up once it cannot reach its `wanted` value. Return the best points and values.
    """
    (count, dim), rng = points.shape, np.random.default_rng(0)
    moving, rows = low < high, np.arange(count)
    free = int(moving.sum(axis=1).max())
    weights = np.log(4 * free + 0.5) - np.log(np.arange(1, 4 * free + 1))
    weights /= weights.sum()
    rate = 1 / (1 + weights @ weights * (free + 1) ** 2 / 4)
    means, roots = points.copy(), np.tile(width * np.eye(dim), (count, 1, 1))
    best, highest = points.copy(), np.nan_to_num(values_at(points, rows), nan=-np.inf)
    earlier = np.full(count, -np.inf)
    for generation in range(1, 60 * free):
        steps = rng.standard_normal((16 * free, dim)) @ roots[rows]
        trials = np.clip(means[rows, None] + steps, low[rows, None], high[rows, None])
        values = values_at(trials.reshape(-1, dim), rows.repeat(16 * free)).reshape(len(rows), -1)
        order = np.argsort(-values, axis=1)[:, : len(weights)]
        ranked = np.arange(len(rows))[:, None], order
        values, steps = np.fmax(values[ranked], -np.inf), steps[ranked]
        higher = values[:, 0] > highest[rows]
        best[rows[higher]], highest[rows[higher]] = trials[ranked][higher, 0], values[higher, 0]
        # Points with no likelihood say nothing of the way up, so the cloud shrinks away from them.
        steps[values == -np.inf] = 0.0
        means[rows] += weights @ steps
        kept = np.sqrt(1 - rate) * roots[rows], np.sqrt(rate * weights)[:, None] * steps
        roots[rows] = np.linalg.qr(np.concatenate(kept, axis=1), mode="r")
        spread = values[:, 0] - values[:, -1]
        done = (spread < _LEVEL) | (highest[rows] + 30 * spread < wanted[rows])
        done |= np.abs(roots[rows] * moving[rows, None]).max(axis=(1, 2)) < 1e-14
        if generation % (8 * free) == 0:
            done |= np.abs(values[:, -1] - earlier[rows]) < _CREEP
            earlier[rows] = values[:, -1]
        if not len(rows := rows[~done]):
            break
    return best, highest


def curvature_misleads(
    values_at: Callable[[Array], Array],
    point: Array,
    room: Array,
    cov: Array,
    flat: Array,
    size: int,
) -> bool:
    """Between kinks a likelihood can look flat, and across one too curved. So take real steps.

    `room` is each coordinate's distance from its nearer bound.
    """
    errors, flat = np.sqrt(cov.diagonal()), flat.T[flat.any(axis=0)]
    curved = 0.3 * cov[errors > 0] / errors[errors > 0, None]
    curved = curved[(np.abs(curved) <= room).all(axis=1)]
    flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    steps = np.vstack([curved, flat * (2 / np.sqrt(size))])
    values = values_at(point + np.vstack([np.zeros(len(point)), steps, -steps]))
    falls = (values[0] - values[1:]).reshape(2, -1)
    too_curved = falls[:, : len(curved)].sum(axis=0) < 0.6 * 0.3**2
    return bool(too_curved.any() or not (np.abs(falls[:, len(curved) :]) < 0.2).all())
