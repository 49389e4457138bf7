"""What lies past a bound of the search, judged from the ridge that leads to it."""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet
from ..likelihood.assembly import as_columns, jacobian
from .newton import maximise
from .objective import Objective

#: Points on a ridge, as shares of the bound's size on its parameter's link scale. The first two
#: give a slope. The others halve it, so a function that has a limit changes less and less.
SHARES = np.array([0.99, 1.0, 0.5, 0.25])
#: A change in log-likelihood that says nothing.
_LEVEL = 0.01
#: Points that lose more than this have left the ridge, and climb back onto it in a few steps.
_OFF_RIDGE, _STEPS = 1.0, 25


class Ridges(NamedTuple):
    """A row for each coordinate that some point has on a bound."""

    rows: Array
    coordinates: Array
    #: 0 for a lower bound and 1 for an upper.
    ends: Array
    #: The axes are (ridge, step, coordinate): a step for each of `SHARES`.
    points: Array
    #: NaN if the log-likelihood stays above the floor all the way to the domain's end. Where it
    #: falls instead, the bound moved twice as far out.
    wider: Array
    #: Whether the points failed to find the ridge, and so tell only of their own coordinate.
    lost: Array

    def for_each(self, count: int) -> "Ridges":
        """As if each point had been given `count` times in a row."""
        rows = (self.rows[:, None] * count + np.arange(count)).ravel()
        return Ridges(rows, *(field.repeat(count, axis=0) for field in self[1:]))


def ridges(
    objective: Objective, points: Array, samples: Array, box: Array, floor: Array, origins: Array
) -> Ridges:
    """Each argument has a row for each point, whose log-likelihood is about `floor` or more.

    The `box` has the lower and upper bounds on its second axis. The points came from `origins`.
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
    if not len(rows):
        return Ridges(rows, coordinates, rows, path, np.zeros(0), rows > 0)
    whose, unit = samples[rows].repeat(len(SHARES)), objective.unit[samples[rows], None]
    flat, ends = path.reshape(len(whose), -1), (outward[:, 0] > 0) * 1
    value, gradient, _ = objective.sums(flat, whose)

    def judge() -> tuple[Array, Array]:
        """The fall to come is the slope times the size, if the slope dies out as its square."""
        logliks = value.reshape(len(rows), -1) * unit
        slopes = gradient.reshape(path.shape)[np.arange(len(rows)), 1, coordinates]
        fall = -slopes * (outward * size * pace * unit)[:, 0]
        falls = (fall > _LEVEL) & ~(logliks[:, 1] - fall > floor[rows])
        return falls, falls | ~(logliks.min(axis=1) > logliks[:, 1] - _OFF_RIDGE)

    lost = np.zeros(len(flat), bool)
    if len(strayed := np.flatnonzero(judge()[1].repeat(len(SHARES)))):
        least, most = (np.where(own, path, x[rows, None]).reshape(flat.shape) for x in (low, high))
        way = (origins - points)[rows, None]
        shares = ((path - points[rows, None]) / way).sum(axis=2, where=own, keepdims=True)
        starts = points[rows, None] + np.nan_to_num(shares).clip(0, 1) * way
        ascent = maximise(
            lambda points, index: objective.sums(points, whose[index]),
            starts.reshape(flat.shape),
            least,
            most,
            objective.sample.size,
            strayed,
            steps=_STEPS,
        )
        for field, climbed in zip((flat, value, gradient), ascent):
            field[strayed] = climbed[strayed]
        lost[strayed] = ~ascent.converged[strayed]
    wider = points[rows, coordinates] + (outward * size)[:, 0]
    wider[~judge()[0] | (pace[:, 0] < 1)] = np.nan
    lost = lost.reshape(len(rows), -1).max(axis=1)
    return Ridges(rows, coordinates, ends, flat.reshape(path.shape), wider, lost)


def crossings(objective: Objective, points: Array) -> Ridges:
    """For each sample that has one among its `points`, both ways into a limit law inside the box.

    A chart can pass through such a law, where its coordinate is zero and a parameter has a pole.
    The axes of `points` are (sample, point, coordinate).
    """
    flat = points.reshape(-1, points.shape[-1])
    nearest = objective.charts.near_poles(flat)
    rows, coordinates = (index.repeat(2) for index in np.nonzero(nearest))
    ends = np.resize([0, 1], len(rows))
    steps = ((1 - 2 * ends) * nearest[rows, coordinates])[:, None] / SHARES
    own = np.eye(flat.shape[1], dtype=bool)[coordinates, None]
    path = np.where(own, steps[..., None], flat[rows, None])
    return Ridges(rows // points.shape[1], coordinates, ends, path, rows * np.nan, rows < 0)


def _sizes(objective: Objective, points: Array, samples: Array, outward: Array) -> list[Array]:
    """Each bound's size on the link scale, and the coordinate's change for a unit change there.

    That pace is zero off the bounds, and on one that is the end of the domain itself.
    """
    spec, natural = objective.spec, objective.natural(points, samples)
    parameters = [spec.model.parameters[name] for name in spec.free]
    linked: list[Jet] = [p.link(natural[p.name]) for p in parameters]
    slopes = jacobian(linked, *points.shape).diagonal(axis1=1, axis2=2)
    # Any other coordinate serves as its own link. One whose lower bound is positive is a gap.
    shapes = [p.search[1] < np.inf and p.low > -np.inf for p in parameters]
    soft = shapes & ~(np.abs(slopes) < 10)
    size = np.abs(np.where(soft, as_columns(linked, len(points)), points))
    pace = np.where(soft, 1 / np.abs(slopes), outward * points > 0)
    return [size, np.where((outward != 0) & np.isfinite(size), pace, 0.0)]
