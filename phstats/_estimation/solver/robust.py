"""The variance of the score as the data show it, for errors that do not rest on the model."""

from collections.abc import Callable

import numpy as np

from ..._data.sample import Sample, pick
from ..._numerics.blocks import BLOCK, slices
from ..._numerics.jet import Array
from ..._numerics.products import inner
from .objective import Objective


def score_variance(
    objective: Objective, points: Array, scores: Callable[[Array, Array], Array]
) -> Array:
    """The sum of outer products over independent units, with weights in the objective's unit.

    A unit is a cluster if there are any, and else a row. `scores` is as `Objective.scores`.
    """
    sample, parts = objective.sample, []
    for batch in slices(len(points), max(BLOCK // sample.size, 1)):
        samples = np.arange(len(points))[batch]
        totals, copies = _by_unit(scores(points[batch], samples), sample, samples)
        unit = objective.unit[batch, None, None]
        parts.append(inner(totals * (unit / copies[:, None]), totals))
    return np.concatenate(parts)


def _by_unit(scores: Array, sample: Sample, samples: Array) -> tuple[Array, Array]:
    """Each unit's total, and how many independent copies of it that total stands for."""
    copies = np.ones((1, 1))
    if sample.cluster is None:
        if sample.weights is not None and not sample.has_sampling_weights:
            copies = np.maximum(pick(sample.weights, samples), 1.0)
        return scores, copies
    width, (count, dim, _) = sample.cluster.max() + 1, scores.shape
    cells = np.arange(count * dim).reshape(count, dim, 1) * width
    cells = cells + pick(sample.cluster, samples)[:, None]
    totals = np.bincount(cells.ravel(), scores.ravel(), count * dim * width)
    return totals.reshape(count, dim, width), copies
