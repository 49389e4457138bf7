"""Climb with no derivatives, by a cloud of trial points."""

import numpy as np

from ..._numerics.jet import Array
from .diagnosis import Termination
from .multistart import Multistart
from .spikes import on_spike

#: With more coordinates than this, the search is too slow, and may stall short of a maximum.
_MOST_COORDINATES = 16
#: The same for a dependence model on smooth margins, whose values cost far more and gain less.
_MOST_DEPENDENT = 8
#: The clouds that are tried in turn, in units of a typical standard error.
_WIDTHS = 0.3, 1e-3, 0.03, 1e-3, 0.03
#: A cloud has shrunk onto its maximum when its better points differ by less than this.
LEVEL = 1e-7
#: A cloud that gains less than this in many generations is creeping along a ridge to a limit.
_CREEP = 1e-4
#: The most that a cloud may yet gain, as a multiple of the spread among its better points.
_HOPE = 10.0


def polish(
    climber: Multistart, points: Array, samples: Array, wanted: Array | float = -np.inf
) -> tuple[Array, Array]:
    """Return the points that clouds lead to, and their terminations. A maximum is a `KINK`.

    A cloud can collapse early, so it starts afresh until that gains nothing. A row is given up
    once it cannot reach its `wanted` value, or the best of its sample's rows.
    """
    points, values = points.copy(), climber.values(points, samples)
    wanted = np.broadcast_to(wanted, len(points))
    spike = on_spike(climber.objective, points, samples)
    kinds = np.where(spike, Termination.UNBOUNDED, Termination.NOT_CONVERGED)
    costly = not (climber.likelihood.dependence.independent or climber.rough.any())
    free = np.less(*climber.bounds(points, samples)).sum(axis=1).max()
    rows = np.flatnonzero(~spike & (0 < free <= (_MOST_DEPENDENT if costly else _MOST_COORDINATES)))
    for width in np.divide(_WIDTHS, np.sqrt(climber.objective.sample.size)):
        if not len(rows):
            break
        before, own = values[rows], samples[rows]
        points[rows], values[rows], leaders = _evolve(
            climber, points[rows], before, own, width, wanted[rows]
        )
        endings = {
            Termination.UNBOUNDED: on_spike(climber.objective, points[rows], own),
            Termination.GIVEN_UP: values[rows] < np.maximum(leaders, wanted[rows]),
            Termination.KINK: values[rows] - before < _CREEP,
        }
        kinds[rows] = np.select([*endings.values()], [*endings], Termination.NOT_CONVERGED)
        rows = rows[kinds[rows] == Termination.NOT_CONVERGED]
    return points, kinds


def _evolve(
    climber: Multistart, points: Array, heights: Array, samples: Array, width: float, wanted: Array
) -> tuple[Array, Array, Array]:
    """The best point of each cloud, its value, and the best value among its sample's clouds.

    A normal cloud, `width` across at first, takes the mean and the covariance of its best quarter
    (Hansen's rank-mu update), and so learns the direction of any ridge or wall.
    """
    (count, dim), rng = points.shape, np.random.default_rng(0)
    low, high = climber.bounds(points, samples)
    moving, rows = low < high, np.arange(count)
    free = int(moving.sum(axis=1).max())
    weights = np.log(4 * free + 0.5) - np.log(np.arange(1, 4 * free + 1))
    weights /= weights.sum()
    rate = 1 / (1 + weights @ weights * (free + 1) ** 2 / 4)
    means, roots = points.copy(), np.tile(width * np.eye(dim), (count, 1, 1))
    best, highest = points.copy(), heights.copy()
    earlier, leaders = np.full(count, -np.inf), np.full(samples.max() + 1, -np.inf)
    for generation in range(1, 60 * free):
        steps = rng.standard_normal((16 * free, dim)) @ roots[rows]
        trials = np.clip(means[rows, None] + steps, low[rows, None], high[rows, None])
        values = climber.values(trials.reshape(-1, dim), samples[rows].repeat(16 * free))
        values = values.reshape(len(rows), -1)
        order = np.argsort(-values, axis=1)[:, : len(weights)]
        ranked = np.arange(len(rows))[:, None], order
        values, steps = values[ranked], steps[ranked]
        higher = values[:, 0] > highest[rows]
        best[rows[higher]], highest[rows[higher]] = trials[ranked][higher, 0], values[higher, 0]
        # Points with no likelihood say nothing of the way up, so the cloud shrinks away from them.
        steps[values == -np.inf] = 0.0
        means[rows] += weights @ steps
        kept = np.sqrt(1 - rate) * roots[rows], np.sqrt(rate * weights)[:, None] * steps
        roots[rows] = np.linalg.qr(np.concatenate(kept, axis=1), mode="r")
        spread = values[:, 0] - values[:, -1]
        np.maximum.at(leaders, samples, highest)
        hopeless = highest[rows] + _HOPE * spread < np.maximum(wanted, leaders[samples])[rows]
        done = (spread < LEVEL) | hopeless
        done |= np.abs(roots[rows] * moving[rows, None]).max(axis=(1, 2)) < 1e-14
        if generation % (8 * free) == 0:
            done |= np.abs(values[:, -1] - earlier[rows]) < _CREEP
            earlier[rows] = values[:, -1]
        if not len(rows := rows[~done]):
            break
    return best, highest, leaders[samples]
