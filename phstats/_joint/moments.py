"""Means over a joint law: moments, entropy and the expected information."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from .._dependence.means import weighted_mean
from .._margins import moments
from .._margins.law import OutOfReach
from .._numerics.blocks import fill
from .._numerics.jet import Array, Jet, Value
from .._numerics.subsets import shape_of
from .joint import Joint
from .terms import Points, log_terms


def _stack(values: Sequence[Value], shape: tuple[int, ...]) -> Array:
    return np.stack([np.broadcast_to(value, shape) for value in values], axis=-1)


def mean(joint: Joint) -> Array:
    margins = [joint.component(j) for j in range(len(joint.margins))]
    means = [moments.mean(m.law, *m.shapes) * m.scale + m.loc for m in margins]
    return _stack(means, joint.shape)


def entropy(joint: Joint) -> Array:
    margins = [joint.component(j) for j in range(len(joint.margins))]
    total = sum(moments.entropy(m.law, *m.shapes) + np.log(m.scale) for m in margins)
    return np.broadcast_to(
        total - joint.dependence.log_density_mean(joint.theta), joint.shape
    ).copy()


def covariance(joint: Joint) -> Array:
    standard = Joint(
        [m._replace(loc=0.0, scale=1.0) for m in joint.margins], joint.dependence, joint.theta
    )
    part, dim = standard.by_rows(standard.shape), len(joint.margins)
    matrix = fill(lambda rows: _standard_covariance(part(rows)), standard.shape, dim, dim, block=4)
    scale = _stack([margin.scale for margin in joint.margins], joint.shape)
    return matrix * scale[..., None] * scale[..., None, :]


def _standard_covariance(joint: Joint) -> Array:
    dim = len(joint.margins)
    described = [moments.describe(m.law, *m.shapes) for m in map(joint.component, range(dim))]

    @lru_cache(maxsize=2)
    def rule(pair: tuple[int, int], far: bool) -> tuple[list[Array], Array]:
        model, theta = joint.dependence.marginal(pair, joint.theta)
        return model.rule(theta, far)

    def deviation(j: int, log_cumulative: Array) -> Array:
        law, shapes, _, _ = joint.margins[j]
        z = law.inverse(log_cumulative, *(np.asarray(shape)[..., None] for shape in shapes))
        return z - np.asarray(described[j][0])[..., None]

    def product_mean(j: int, k: int) -> Array:
        """Go as far into the tails as it takes for the outermost nodes not to matter."""
        exists = np.isfinite(described[j][1] + described[k][1])
        for far, outermost, tolerance in ((False, 1e-18, 1e-10), (True, 1e-240, 1e-6)):
            logs, weights = rule((0, 1) if joint.dependence.exchangeable else (j, k), far)
            pair = deviation(j, logs[0]), deviation(k, logs[1])
            sizes = np.abs(pair[0] * pair[1])
            outer = weighted_mean(sizes, weights * (weights < outermost))
            # What the rule misses of the two variances bounds what it misses of the covariance.
            misses = [
                1 - weighted_mean(z * z, weights) / described[i][1] for z, i in zip(pair, (j, k))
            ]
            resolved = (outer <= tolerance * weighted_mean(sizes, weights)) & (
                np.abs(misses[0] * misses[1]) < 1e-10
            )
            if np.all(resolved | ~exists):
                return np.where(exists, weighted_mean(pair[0] * pair[1], weights), np.nan)
        raise OutOfReach(
            f"The covariance of components {j} and {k} is out of reach: their variances only just "
            "exist, so it depends on a part of the tails that float64 cannot resolve."
        )

    matrix = np.empty((*joint.shape, dim, dim))
    for j in range(dim):
        matrix[..., j, j] = described[j][1]
    for j, k in combinations(range(dim), 2):
        matrix[..., j, k] = matrix[..., k, j] = product_mean(j, k)
    return matrix


def fisher_information(joint: Joint, seeded: Joint, count: int) -> Array:
    """The mean outer product of the scores. `seeded` has jets in `count` variables."""
    logs, weights = joint.dependence.rule(joint.theta)
    points, jacobian = [], 0.0
    for (law, shapes, loc, scale), varied, log in zip(joint.margins, seeded.margins, logs):
        z = law.inverse(log, *shapes)
        z = (z * scale + (loc - varied.loc)) / varied.scale
        points.append(Points(varied.shapes, z))
        jacobian = jacobian - np.log(varied.scale)
    laws = [margin.law for margin in joint.margins]
    total: Jet = log_terms(laws, points, None, joint.dependence, seeded.theta) + jacobian
    scores = _stack([total.first.get(i, 0.0) for i in range(count)], shape_of(weights))
    # The farthest nodes, of no weight, can round onto an end of the support.
    scores = np.where(np.isfinite(scores) | (weights > 1e-12)[:, None], scores, 0.0)
    return (scores.T * weights) @ scores
