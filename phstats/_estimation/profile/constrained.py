"""Points on the profile of a function g of the parameters.

The maximum of the log-likelihood less a quadratic penalty on g is a point of g's profile, and the
penalty's pull there is the profile's slope. So one solver serves, with no constraint to keep.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array
from ..likelihood.assembly import Sums
from ..maximum import Maximum
from ..solver.newton import maximise
from ..solver.pruning import Pruning
from .targets import Endpoints, Target


class ProfilePoints(NamedTuple):
    points: Array
    #: g there, times the endpoint's side, so that it grows outward.
    reach: Array
    #: The root of the deviance, which is nearly linear in g.
    root: Array
    #: How fast the log-likelihood falls with `reach`.
    slope: Array
    converged: Array
    #: The penalised log-likelihood.
    height: Array
    #: The least root among the trial points at which g was infinite on the endpoint's side.
    pole: Array


def root_deviance(maximum: Maximum, values: Array, samples: Array) -> Array:
    """From the objective's values."""
    fall = maximum.estimates.loglik[samples] - values * maximum.objective.unit[samples]
    return np.sqrt(2 * np.maximum(fall, 0.0))


def stiffness_for(span: Array, slope: Array | float) -> Array:
    """A curvature for the penalty that outweighs the profile's, over `span` and at that slope."""
    return 8.0 * np.maximum(1 / span, slope / 2) ** 2


def constrained_fit(
    target: Target,
    ends: Endpoints,
    starts: Array,
    aim: Array,
    stiffness: Array,
    box: Array | None = None,
    steps: int = 40,
    goal: Array | None = None,
) -> ProfilePoints:
    """For each endpoint, the highest point whose `reach` is near `aim`.

    `starts` has the axes (endpoint, start, coordinate), and `box` (endpoint, end, coordinate).
    With a `goal`, it is only asked whether some `height` is above that, and points are rough.
    """
    maximum, objective, (count, width, dim) = target.maximum, target.objective, starts.shape
    each = np.arange(count).repeat(width)
    low, high = (target.box(ends) if box is None else box)[each].transpose(1, 0, 2)
    ends, aim, stiffness = ends.take(each), aim[each], stiffness[each]
    unit, pole = objective.unit[ends.samples], np.full(len(each), np.inf)
    derivatives = target.derivatives if goal is None else target.rough_derivatives

    def penalised(points: Array, rows: Array) -> Sums:
        own = ends.take(rows)
        likelihood, g = objective.sums(points, own.samples), derivatives(points, own)
        if (infinite := own.sides * g.value == np.inf).any():
            roots = root_deviance(maximum, likelihood.value, own.samples)
            np.fmin.at(pole, rows[infinite], roots[infinite])
        miss, weight = g.value - own.sides * aim[rows], stiffness[rows] / unit[rows]
        bend = g.gradient[:, None] * g.gradient[..., None] + miss[:, None, None] * g.hessian
        return Sums(
            likelihood.value - weight * miss * miss / 2,
            likelihood.gradient - (weight * miss)[:, None] * g.gradient,
            likelihood.hessian - weight[:, None, None] * bend,
        )

    points, size = starts.reshape(-1, dim), objective.sample.size
    pruning = Pruning(objective, points, low, high, width) if width > 1 else None
    goal = None if goal is None else goal[each] / unit
    ascent = maximise(penalised, points, low, high, size, None, pruning, goal, steps)
    heights = ascent.value * unit
    best = np.arange(count) * width + heights.reshape(count, width).argmax(axis=1)
    ascent, ends = ascent.take(best), ends.take(best)
    reach = ends.sides * target.own(ascent.point, ends)
    miss = aim[best] - reach
    slope = stiffness[best] * miss
    root = root_deviance(maximum, ascent.value + slope * miss / (2 * unit[best]), ends.samples)
    pole = pole.reshape(count, width).min(axis=1)
    return ProfilePoints(ascent.point, reach, root, slope, ascent.converged, heights[best], pole)


def roots_at(
    target: Target, element: int, truth: float, distance: float, z: float, refits: Maximum
) -> Array:
    """The root of the deviance at the `truth`, in other fits. `distance` is about `z` errors."""
    target, points = target.on(refits), refits.estimates.point
    ones = np.ones(len(points))
    ends = Endpoints(np.arange(len(points)), np.full(len(points), element), ones)
    miss = truth - target.own(points, ends)
    ends = ends._replace(sides=np.copysign(1.0, miss))
    stiffness = stiffness_for(np.fmax(distance / 4, np.abs(miss) / 8), 0.0)

    def roots(rows: Array, starts: Array) -> tuple[Array, Array]:
        own = ends.take(rows)
        aim = own.sides * truth
        found = constrained_fit(target, own, starts, aim, stiffness[rows])
        # The penalty stops a little short, and the deviance is nearly quadratic over the rest.
        rest = np.where(found.root > 0.1, (aim - found.reach) * found.slope / found.root, 0.0)
        return found.root + rest, found.points

    found, reached = roots(ends.samples, points[:, None])
    # Another branch of the profile can only lower a root, and those below `z` are not used.
    rows = np.flatnonzero(found > z)
    if len(rows):
        starts = np.concatenate([reached[:, None], refits.objective.starts()], axis=1)
        found[rows] = np.fmin(found[rows], roots(rows, starts[rows])[0])
    return found
