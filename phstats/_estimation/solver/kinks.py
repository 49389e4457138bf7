"""Maxima that Newton's method cannot confirm: on a kink, as Laplace's is, or against a wall."""

import numpy as np

from ..._numerics.jet import Array
from .covariance import Information
from .diagnosis import Termination
from .local import climb_locally
from .multistart import Multistart
from .newton import Ascent
from .spikes import has_no_limit, on_spike

#: With more coordinates than this, the search is too slow, and may stall short of a maximum.
_MOST_COORDINATES = 16
#: The same for a dependence model on smooth margins, whose values cost far more and gain less.
_MOST_DEPENDENT = 8
#: The clouds that are tried in turn, in units of a typical standard error.
_WIDTHS = 0.3, 1e-3, 0.03, 1e-3, 0.03
#: A cloud has shrunk onto its maximum when its better points differ by less than this.
_LEVEL = 1e-7
#: A cloud that gains less than this in many generations is creeping along a ridge to a limit.
_CREEP = 1e-4
#: The step that tests a curvature, in standard errors. The falls to both sides sum to its square.
_PROBE = 0.3


def finish(
    climber: Multistart,
    ascents: Ascent,
    terminations: Array,
    rows: Array,
    samples: Array,
    wanted: Array,
) -> None:
    """Carry on with some `rows` of ascents, in place, unless they cannot reach `wanted`."""
    # Along a chart's wall, a cloud would creep for minutes to a point that is no estimate.
    if not len(rows) or climber.objective.charts.walls:
        return
    objective, dim = climber.objective, ascents.point.shape[1]
    points, kinds = climb_locally(climber, ascents.point[rows], samples)
    values = climber.values(points, samples)
    moved = values > ascents.value[rows] - _LEVEL
    ascents.point[rows[moved]], ascents.value[rows[moved]] = points[moved], values[moved]
    ascents.gradient[rows], ascents.hessian[rows] = 0.0, -np.eye(dim)  # neither is known now
    terminations[rows] = np.where(
        moved & (kinds == Termination.UNBOUNDED), kinds, Termination.NOT_CONVERGED
    )
    going = np.flatnonzero(terminations[rows] == Termination.NOT_CONVERGED)
    gain = np.where(moved & (kinds == Termination.CONVERGED), 0.0, np.inf)
    costly = not (climber.likelihood.dependence.independent or climber.rough.any())
    most = _MOST_DEPENDENT if costly else _MOST_COORDINATES
    # A cloud can collapse early, so it starts afresh until that gains nothing.
    for width in (*_WIDTHS, None):
        if not len(going):
            break
        spike = on_spike(objective, ascents.point[rows[going]], samples[going])
        arrived = ~spike & (gain[going] < _CREEP)
        terminations[rows[going[spike]]] = Termination.UNBOUNDED
        terminations[rows[going[arrived]]] = Termination.KINK
        going = going[~spike & ~arrived]
        at, own = rows[going], samples[going]
        low, high = climber.bounds(ascents.point[at], own)
        if not (width and 0 < (low < high).sum(axis=1).max(initial=0) <= most):
            break
        width /= np.sqrt(objective.sample.size)
        ascents.point[at], values = evolve(climber, ascents.point[at], own, width, wanted[going])
        gain[going], ascents.value[at] = values - ascents.value[at], values
        going = going[values > wanted[going]]
    kinked = terminations[rows] == Termination.KINK
    if kinked.any() and not climber.rough.any():
        # Newton's method may only have lost its way to a smooth maximum.
        at = rows[kinked]
        smooth, kinds = climber.climb(ascents.point[at], samples[kinked], steps=8)
        kept = (kinds == Termination.CONVERGED) & (smooth.value > ascents.value[at] - _LEVEL)
        for field, new in zip((*ascents, terminations), (*smooth, kinds)):
            field[at[kept]] = new[kept]
        terminations[at[kept & has_no_limit(climber, smooth, samples[kinked])]] = (
            Termination.UNBOUNDED
        )


def evolve(
    climber: Multistart, points: Array, samples: Array, width: float, wanted: Array
) -> tuple[Array, Array]:
    """Climb from each of `points` with no derivatives.

    A normal cloud of trial points, `width` across at first, takes the mean and the covariance of
    its best quarter (Hansen's rank-mu update), and so learns the direction of any ridge or wall.
    A row is given up once it cannot reach its `wanted` value. Return the best points and values.
    """
    (count, dim), rng = points.shape, np.random.default_rng(0)
    low, high = climber.bounds(points, samples)
    moving, rows = low < high, np.arange(count)
    free = int(moving.sum(axis=1).max())
    weights = np.log(4 * free + 0.5) - np.log(np.arange(1, 4 * free + 1))
    weights /= weights.sum()
    rate = 1 / (1 + weights @ weights * (free + 1) ** 2 / 4)
    means, roots = points.copy(), np.tile(width * np.eye(dim), (count, 1, 1))
    best, highest = points.copy(), climber.values(points, samples)
    earlier = np.full(count, -np.inf)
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
        done = (spread < _LEVEL) | (highest[rows] + 30 * spread < wanted[rows])
        done |= np.abs(roots[rows] * moving[rows, None]).max(axis=(1, 2)) < 1e-14
        if generation % (8 * free) == 0:
            done |= np.abs(values[:, -1] - earlier[rows]) < _CREEP
            earlier[rows] = values[:, -1]
        if not len(rows := rows[~done]):
            break
    return best, highest


def misled(climber: Multistart, ascent: Ascent, information: Information, samples: Array) -> Array:
    """Those of `samples` whose Hessian gives a false picture, as real steps show.

    Between kinks a likelihood can look flat, and across one too curved.
    """
    point, cov, flat = (
        ascent.point[samples],
        information.inverse[samples],
        information.flat[samples],
    )
    low, high = (bound[:, None] for bound in climber.bounds(point, samples))
    point, errors = point[:, None], np.sqrt(cov.diagonal(axis1=1, axis2=2))
    lengths = np.linalg.norm(flat, axis=1) * np.sqrt(climber.objective.sample.size) / 2
    steps = np.concatenate([_PROBE * cov / errors[..., None], flat.mT / lengths[..., None]], axis=1)
    curved = np.arange(steps.shape[1]) < point.shape[-1]
    inside = (np.abs(steps) <= np.minimum(point - low, high - point)).all(axis=2)
    rows, axes = np.nonzero(np.where(curved, inside, np.isfinite(steps).all(axis=2)))
    if not len(rows):
        return rows
    trials = np.clip(
        point[rows, 0] + np.multiply.outer([1, -1], steps[rows, axes]), low[rows, 0], high[rows, 0]
    )
    values = climber.values(trials.reshape(2 * len(rows), -1), np.tile(samples[rows], 2))
    falls = ascent.value[samples[rows]] - values.reshape(2, -1)
    too_curved, not_flat = falls.sum(axis=0) < 0.6 * _PROBE**2, ~(np.abs(falls) < 0.2).all(axis=0)
    return samples[np.unique(rows[np.where(curved[axes], too_curved, not_flat)])]
