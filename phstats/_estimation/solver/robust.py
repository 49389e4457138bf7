"""The variance of the score as the data show it, for errors that do not rest on the model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._data.sample import Sample, pick
from ..._numerics.blocks import BLOCK, slices
from ..._numerics.jet import Array
from ..._numerics.products import inner
from ..ranks import sum_from
from .objective import Objective

#: A forward difference on the logit scale, good to about six digits.
_STEP = 1e-7


def score_variance(
    objective: Objective, points: Array, scores: Callable[[Array, Array], Array]
) -> Array:
    """The sum of outer products over independent units, with weights in the objective's unit.

    A unit is a cluster if there are any, and else a row. `scores` is as `Objective.scores`.
    """
    sample, parts = objective.sample, []
    for batch in slices(len(points), max(BLOCK // sample.size, 1)):
        samples = np.arange(len(points))[batch]
        own = scores(points[batch], samples)
        totals, copies = _by_unit(own, sample, samples, objective.spec.model.clustered)
        unit = objective.unit[batch, None, None]
        parts.append(inner(totals * (unit / copies[:, None]), totals))
    return np.concatenate(parts)


def rank_scores(objective: Objective, points: Array, samples: Array) -> Array:
    """Each row's score plus its effect, through the ranks, on the other rows' scores.

    This is the correction of Genest, Ghoudi and Rivest (1995).
    """
    sample, scores = objective.likelihood.sample, objective.scores(points, samples)
    weights = np.ones((1, sample.size)) if sample.weights is None else sample.weights
    weights = pick(weights, samples)[:, None]
    total, effects = weights.sum(axis=-1, keepdims=True), 0.0
    for j, u in enumerate(sample.x):
        moved, step = sample.x.copy(), _STEP * u * (1 - u)
        moved[j] += step
        likelihood = replace(objective.likelihood, sample=replace(sample, x=moved))
        change = objective.scores(points, samples, likelihood) - scores
        slopes = change / pick(step, samples)[:, None]
        effects = effects + sum_from(pick(u, samples)[:, None], slopes) / total
    return scores + weights * (effects - np.vecdot(effects, weights)[..., None] / total)


def _by_unit(scores: Array, sample: Sample, samples: Array, joined: bool) -> tuple[Array, Array]:
    """Each unit's total, and how many independent copies of it that total stands for.

    Where a model has `joined` the members of a cluster, their weight counts whole clusters.
    """
    copies = np.ones((1, 1))
    if sample.cluster is None:
        if sample.weights is not None and not sample.has_sampling_weights:
            copies = np.maximum(pick(sample.weights, samples), 1.0)
        return scores, copies
    width, (count, dim, _) = sample.cluster.max() + 1, scores.shape
    cells = np.arange(count * dim).reshape(count, dim, 1) * width
    cells = cells + pick(sample.cluster, samples)[:, None]
    totals = np.bincount(cells.ravel(), scores.ravel(), count * dim * width)
    if joined and sample.weights is not None and not sample.has_sampling_weights:
        weights = pick(sample.weights, samples)
        copies = np.ones((len(weights), width))
        np.maximum.at(copies.T, sample.cluster[0], weights.T)
    return totals.reshape(count, dim, width), copies
