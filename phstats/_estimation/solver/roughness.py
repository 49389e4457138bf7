"""Laws with a kink, a cusp or a dip, whose likelihood has a local maximum near every value."""

import numpy as np

from ..._numerics.jet import Array
from ..likelihood.assembly import Sums
from .multistart import Multistart
from .newton import Ascent, maximise

#: The points of a scan along one coordinate, and the most peaks that are climbed from.
_SCAN, _PEAKS = 96, 8
_SCORING_STEPS = 10


def scan(climber: Multistart, centres: Array, samples: Array, lost: Array) -> Array:
    """The highest peaks on lines through some points, along each rough coordinate.

    `centres` and the result, which is padded with NaN, have the axes (sample, point, coordinate).
    A sample that is `lost`, with no maximum yet, gets more peaks: its highest may all be spikes.
    """
    count, _, dim = centres.shape
    # A few standard errors, since the data's spread is the unit of every coordinate.
    reach = min(6 / np.sqrt(climber.objective.sample.size), 1.5)
    steps = np.linspace(-reach, reach, _SCAN)[:, None] * np.eye(dim)[climber.rough, None]
    lines = (centres[:, :, None, None] + steps).reshape(-1, dim)
    own = samples.repeat(len(lines) // count)
    lines = np.clip(lines, *climber.bounds(lines, own))
    values = climber.values(lines, own).reshape(count, -1, _SCAN)
    padded = np.pad(values, [(0, 0), (0, 0), (1, 1)], constant_values=-np.inf)
    peaks = np.where((values > padded[..., :-2]) & (values >= padded[..., 2:]), values, -np.inf)
    best = np.arange(count)[:, None], np.argsort(-peaks.reshape(count, -1), axis=1)[:, : 5 * _PEAKS]
    real = np.isfinite(peaks.reshape(count, -1)[best])
    real[~lost, _PEAKS:] = False
    return np.where(real[..., None], lines.reshape(count, -1, dim)[best], np.nan)


def gather(climber: Multistart, ascents: Ascent, rows: Array, samples: Array) -> None:
    """Move on the `rows` of ascents that stalled among a large sample's kinks, in place.

    The scores' variance feels the curvature of a kink, which no Hessian does, so it stands in.
    Most ascents then meet.
    """
    objective, points = climber.objective, ascents.point[rows]

    def sums(points: Array, index: Array) -> Sums:
        # One point at a time, since scores take as much memory as the data.
        pairs = zip(points[:, None], samples[index, None])
        scores = (objective.scores(*pair, climber.likelihood)[0] for pair in pairs)
        gradients, hessians = zip(*((each.sum(axis=1), -each @ each.T) for each in scores))
        return Sums(climber.values(points, samples[index]), np.array(gradients), np.array(hessians))

    size, (low, high) = objective.sample.size, climber.bounds(points, samples)
    found = maximise(sums, points, low, high, size, steps=_SCORING_STEPS)
    up = found.value > ascents.value[rows]
    ascents.point[rows[up]], ascents.value[rows[up]] = found.point[up], found.value[up]
