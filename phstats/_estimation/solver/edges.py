"""What lies past a bound of the search, judged from the ridge that leads to it."""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet
from ..._numerics.parameter import Parameter
from ..likelihood.assembly import as_columns, jacobian
from .newton import maximise
from .objective import Objective

#: Points on a ridge, as shares of the bound's size on its parameter's link scale. The first two
#: give a slope. The others halve it, so a function that has a limit changes less and less.
SHARES = np.array([0.99, 1.0, 0.5, 0.25])
#: A change in log-likelihood that says nothing.
_LEVEL = 0.01
#: Points that lose more than this have left the ridge, and climb back onto it in a few steps.
_OFF_RIDGE, _STEPS = 1.0, 12
#: In the coordinates of the search.
_AHEAD = 0.2


class Ridges(NamedTuple):
    """A row for each coordinate that some point has on a bound."""

    rows: Array
    coordinates: Array
    #: 0 for a lower bound and 1 for an upper.
    ends: Array
    #: The axes are (ridge, step, coordinate): a step for each of `SHARES`.
    points: Array
    #: Whether the log-likelihood stays above the floor all the way to the domain's end.
    endless: Array
    #: Where it falls instead, the bound moved twice as far out, if the coordinate goes on. Or NaN.
    wider: Array

    def for_each(self, count: int) -> "Ridges":
        """As if each point had been given `count` times in a row."""
        rows = (self.rows[:, None] * count + np.arange(count)).ravel()
        return Ridges(rows, *(field.repeat(count, axis=0) for field in self[1:]))


def ridges(objective: Objective, points: Array, samples: Array, box: Array, floor: Array) -> Ridges:
    """Each argument has a row for each point, whose log-likelihood is about `floor` or more.

    The `box` has the lower and the upper bounds on its second axis.
    """
    low, high = box.transpose(1, 0, 2)
    outward = (points >= high) * 1.0 - (points <= low)
    size, pace = _sizes(objective, points, samples, outward)
    rows, coordinates = np.nonzero(pace > 0)
    outward, size, pace = (x[rows, coordinates][:, None] for x in (outward, size, pace))
    # A coordinate is a link, or else a logarithm with an offset, which its pace reveals.
    back = np.logaddexp(np.log(pace) + size * (1 - SHARES), np.log1p(-pace))
    own = np.eye(points.shape[1], dtype=bool)[coordinates, None]
    path = points[rows, None] - own * (outward * np.where(SHARES < 1, back, 0.0))[..., None]
    owners, floor = samples[rows, None].repeat(len(SHARES), axis=1), floor[rows]

    def judge(logliks: Array) -> tuple[Array, Array]:
        """The fall to come is at most the slope times the size, if the slope dies as its square."""
        fall = (logliks[:, 0] - logliks[:, 1]) / (1 - SHARES[0])
        return ~(fall > _LEVEL), logliks[:, 1] - fall > floor

    logliks = np.zeros(owners.shape)
    if len(rows):
        flat = path.reshape(owners.size, -1)
        logliks = objective.values(flat, owners.ravel()).reshape(owners.shape)
        logliks = logliks * objective.unit[owners]
    level, above = judge(logliks)
    strayed = ~(level | above) | ~(logliks.min(axis=1) > logliks[:, 1] - _OFF_RIDGE)
    if strayed.any():
        starts, whose = path[strayed], owners[strayed].ravel()
        flat = starts.reshape(len(whose), -1)
        held = [np.where(own[strayed], starts, x[rows[strayed], None]) for x in (low, high)]
        ascent = maximise(
            lambda points, rows: objective.sums(points, whose[rows]),
            flat,
            *(x.reshape(flat.shape) for x in held),
            objective.sample.size,
            steps=_STEPS,
        )
        path[strayed] = ascent.point.reshape(starts.shape)
        logliks[strayed] = (ascent.value * objective.unit[whose]).reshape(-1, len(SHARES))
        level, above = judge(logliks)
    wider = points[rows, coordinates] + (outward * size)[:, 0]
    wider[level | above | (pace[:, 0] < 0.99)] = np.nan
    return Ridges(rows, coordinates, (outward[:, 0] > 0) * 1, path, np.isnan(wider), wider)


def crossings(objective: Objective, points: Array) -> Ridges:
    """For each sample that has one among its `points`, both ways into a limit law inside the box.

    A chart can pass through such a law, where its coordinate is zero and a parameter has a pole.
    The axes of `points` are (sample, point, coordinate).
    """
    flat = points.reshape(-1, points.shape[-1])
    low, high = np.full((2, *flat.shape), np.inf) * np.array([-1, 1])[:, None, None]
    objective.charts.restarts(flat, low, high)  # it bounds the points that are too near
    nearest = np.minimum(np.abs(low), np.abs(high))
    rows, coordinates = (index.repeat(2) for index in np.nonzero(nearest < np.inf))
    ends = np.resize([0, 1], len(rows))
    steps = ((1 - 2 * ends) * nearest[rows, coordinates])[:, None] / SHARES
    own = np.eye(flat.shape[1], dtype=bool)[coordinates, None]
    path = np.where(own, steps[..., None], flat[rows, None])
    return Ridges(rows // points.shape[1], coordinates, ends, path, rows >= 0, rows * np.nan)


def short_of_overflow(objective: Objective, points: Array, samples: Array, box: Array) -> Array:
    """`box`, drawn in past each point where the arithmetic fails if a shape goes a bit farther."""
    spec, found = objective.spec, np.zeros(box.shape, bool)
    parameters = [spec.model.parameters[name] for name in spec.free]
    shapes = [i for i, p in enumerate(parameters) if _is_bounded_shape(p)]
    moves = np.array([-_AHEAD, _AHEAD])[:, None, None] * np.eye(len(parameters))[shapes]
    trials = np.clip(points[:, None, None] + moves, box[:, :1, None], box[:, 1:, None])
    if shapes:
        sums = objective.sums(trials.reshape(-1, len(parameters)), samples.repeat(2 * len(shapes)))
        failed = ~np.isfinite(sums.value + sums.hessian.sum(axis=(1, 2)))
        found[..., shapes] = failed.reshape(trials.shape[:3])
    back = points[:, None] + np.array([[_AHEAD], [-_AHEAD]])
    return np.where(found & ~found.all(axis=1, keepdims=True), back, box)


def _is_bounded_shape(parameter: Parameter) -> bool:
    return parameter.search[1] < np.inf and parameter.low > -np.inf


def _sizes(objective: Objective, points: Array, samples: Array, outward: Array) -> list[Array]:
    """Each bound's size on the link scale, and the coordinate's change for a unit change there.

    That pace is zero off the bounds, and on one that is the end of the domain itself.
    """
    spec, natural = objective.spec, objective.natural(points, samples)
    parameters = [spec.model.parameters[name] for name in spec.free]
    linked: list[Jet] = [p.link(natural[p.name]) for p in parameters]
    slopes = jacobian(linked, *points.shape).diagonal(axis1=1, axis2=2)
    # Any other coordinate serves as its own link. One whose lower bound is positive is a gap.
    shapes = list(map(_is_bounded_shape, parameters))
    size = np.abs(np.where(shapes, as_columns(linked, len(points)), points))
    pace = np.where(shapes, np.minimum(1 / np.abs(slopes), 1.0), outward * points > 0)
    return [size, np.where((outward != 0) & np.isfinite(size), pace, 0.0)]
