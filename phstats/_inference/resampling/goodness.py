"""A test of the whole model, by an Anderson-Darling distance between censored data and its law.

Under the law, one component's survival probability U is uniform, and so is another's, V, given
what was recorded of the first; and the two are independent. A censored entry confines its U or V
to an interval, on which it is uniform, so the indicator of U <= u gives way to its mean there.
That keeps every residual's mean at zero, whatever the independent censoring.
"""

from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._dependence.clusters import Clusters
from ..._estimation.estimate import trial_arithmetic
from ..._estimation.model.model import Model
from ..._estimation.ranks import as_fitted
from ..._joint.joint import Joint
from ..._joint.terms import LEFT, MISSING, OBSERVED, RIGHT
from ..._numerics.blocks import slices
from ..._numerics.jet import Array
from ..diagnostics.records import partial_log_terms
from ..fitted import Fitted
from .parametric import Parametric
from .replicate import Schedule, simulate
from .significance import Significance

#: Midpoints in arcsine, which crowd in the tails. A pair's work grows with their square.
_ALONE, _PAIRED = 128, 24


def goodness_of_fit(fitted: Fitted, schedule: Schedule, left: Any, right: Any) -> Significance:
    fitted.require_success()
    scheme = Parametric.like(fitted, left, right)
    (statistic,) = _statistic(replace(fitted, sample=scheme.design))
    if np.isnan(statistic):
        raise ValueError("The fitted law gives some of the data no probability.")
    null, terminations = simulate("fit test", fitted, scheme, schedule, _statistic)
    title = f"Anderson-Darling test of {fitted.model.name}: {scheme.description}"
    return Significance.simulated(title, statistic, null, terminations)


def _statistic(fits: Fitted) -> Array:
    with trial_arithmetic():
        return discrepancy(fits.model, fits.estimates.values, as_fitted(fits.spec, fits.sample))


@np.errstate(all="ignore")
def discrepancy(model: Model, values: Array, sample: Sample) -> Array:
    """The statistic for each sample at its row of `values`. There are no weights or intervals."""
    named = dict(zip(model.order, values.T[..., None]))
    totals, sample = np.zeros(1), _in_pairs(sample) if model.clustered else sample
    for rows in slices(sample.size, max(2**14 // sample.count, 1)):
        part = sample.select(slice(None), rows)
        exog = part.exog or [np.empty(0)] * len(part.x)
        joint = model.joint_at(named, exog)
        if model.clustered:
            margins = [*joint.margins, *model.joint_at(named, exog[len(exog) // 2 :]).margins]
            joint = Joint(margins, *joint.dependence.marginal((0, 1), joint.theta))
        totals = totals + (_alone(joint, part) if len(part.x) == 1 else _paired(joint, part))
    return np.square(totals).reshape(len(totals), sample.count, -1).sum(-1).mean(0) / sample.size


def _in_pairs(sample: Sample) -> Sample:
    """Each member in one pair, so that the work is linear. One left over has a missing partner."""
    assert sample.cluster is not None
    shuffled = np.random.default_rng(0).permutation(sample.size)  # the rows may be sorted by time
    order = shuffled[sample.cluster[0, shuffled].argsort(kind="stable")]
    clusters = Clusters(sample.cluster[0, order])
    first = np.flatnonzero((np.arange(sample.size) - clusters.starts[clusters.owner]) % 2 == 0)
    alone = np.append(clusters.leads, True)[first + 1]
    rows = order[[first, first + ~alone]]

    def side_by_side(array: Array) -> Array:
        return np.moveaxis(array[0][:, rows], 1, 0)

    status = side_by_side(sample.codes)
    status[1][:, alone] = MISSING
    exog = sample.exog and tuple(matrix[..., side] for side in rows for matrix in sample.exog)
    return Sample(side_by_side(sample.x), status, exog=exog)


def _alone(joint: Joint, sample: Sample) -> Array:
    def beyond(x: Array) -> Array:
        found = partial_log_terms(joint, {0: (x, RIGHT)})
        return found if sample.cutoff is None else found + np.log(-np.expm1(past_cutoff - found))

    if sample.cutoff is not None:
        past_cutoff = partial_log_terms(joint, {0: (sample.cutoff[0], RIGHT)})
    entry = np.full(1, -np.inf) if sample.entry is None else sample.entry[0]
    log_survival = beyond(sample.x[0]) - beyond(entry)
    return _residuals(log_survival, sample.codes[0], _ALONE).sum(axis=1)[None]


def _paired(joint: Joint, sample: Sample) -> Array:
    """For each ordered pair, the sums of U's residuals, of V's, and of their products."""
    x, codes = sample.x, sample.codes
    own, recorded, sums = [], [], []
    for j in range(len(x)):
        own.append(_residuals(partial_log_terms(joint, {j: (x[j], RIGHT)}), codes[j], _PAIRED))
        recorded.append(partial_log_terms(joint, {j: (x[j], codes[j])}))
    for j, k in permutations(range(len(x)), 2):
        both = partial_log_terms(joint, {j: (x[j], codes[j]), k: (x[k], RIGHT)})
        given = _residuals(both - recorded[j], codes[k], _PAIRED)
        margins = np.stack([own[j].sum(axis=1), given.sum(axis=1)], axis=1)
        sums.append(np.concatenate([margins, own[j].transpose(0, 2, 1) @ given], axis=1))
    return np.array(sums)


def _residuals(log_survival: Array, codes: Array, count: int) -> Array:
    """P(U <= u given the record) - u on a last axis, scaled so that squares sum to the integral."""
    nodes = np.sin((np.arange(count) + 0.5) * np.pi / (2 * count)) ** 2
    survival = np.exp(np.minimum(log_survival, 0.0))
    chances = (survival[..., None] <= nodes).astype(float)
    censored = codes != OBSERVED
    if censored.any():
        kinds, at = codes[censored, None], survival[censored, None]
        low, high = np.where(kinds == LEFT, at, 0.0), np.where(kinds == RIGHT, at, 1.0)
        chances[censored] = np.clip((nodes - low) / (high - low), 0.0, 1.0)
    chances -= nodes
    chances[np.isnan(survival) & (codes != MISSING)] = np.nan
    chances *= np.sqrt(np.pi / count / np.sqrt(nodes * (1 - nodes)))
    return chances
