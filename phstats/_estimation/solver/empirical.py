"""A rough picture of one margin's data, for starting values and for the units of the search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special, stats

from ..._data.sample import Sample
from ..._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT
from ..._numerics.jet import Array

_LEVELS = (np.arange(12) + 0.5) / 12
#: A bound this many ranges beyond the data says nothing of where they lie.
_FAR = 3.0
#: By status: observed, right-censored, missing, left-censored and in an interval.
_SHRINKAGE, _SHIFT = np.array([[1, 0.5, 0, 0.5, 1], [0, 0.5, 0, -0.5, 0]])


class EmpiricalMargin:
    """Everything has a row for each sample. Any covariates' rough effect has been taken out."""

    def __init__(self, pooled: Sample) -> None:
        self.sample, self.weights, self.censored_share = pooled, pooled.weights, 0.0
        if pooled.status is not None:
            counts = np.bincount(pooled.status.ravel(), minlength=5).tolist()
            self.censored_share = (counts[RIGHT] + counts[LEFT]) / max(
                sum(counts) - counts[MISSING], 1
            )
            if counts[MISSING]:
                weights = 1.0 if pooled.weights is None else pooled.weights
                self.weights = (pooled.status[0] != MISSING) * weights
        self.values = _midpoints(pooled)
        self.order = self.values.argsort(axis=-1)
        #: A dozen points of the empirical law, and the log cumulative hazard at each.
        self.points, self.log_cumulative = self._empirical_points()
        below, above = (ends[0] for ends in pooled.extremes())
        self.lowest, self.highest = below.min(-1, keepdims=True), above.max(-1, keepdims=True)
        self.middle = self.points.sum(axis=-1, keepdims=True) / len(_LEVELS)
        self.median = self.points[:, 6:7]
        self.spread = (self.points[:, -3:-2] - self.points[:, 2:3]) / 1.6
        if not self.spread.all():
            wide = np.ptp(self.values, axis=-1, keepdims=True) / 4
            for fallback in (wide, np.abs(self.middle), 1.0):
                self.spread = np.where(self.spread > 0, self.spread, fallback)

    def _empirical_points(self) -> tuple[Array, Array]:
        samples = np.arange(len(self.values))[:, None]
        if self.sample.status is None and self.weights is None:
            ranks = (_LEVELS * self.sample.size).astype(int)
            cumulative = -np.log1p(-(ranks + 0.5) / self.sample.size)
            return self.values[samples, self.order[:, ranks]], np.log(cumulative)[None]
        order = self.order + samples * self.sample.size
        codes, weights = self.sample.codes[0].take(order), np.ones(order.shape)
        weights = weights if self.weights is None else (weights * self.weights).take(order)
        at_risk = weights[:, ::-1].cumsum(axis=-1)[:, ::-1]
        steps = np.where((codes != RIGHT) & (weights > 0), weights / at_risk, 0.0)
        cumulative = steps.cumsum(axis=-1) - steps / 2  # Nelson and Aalen's, in mid-step
        cumulative[cumulative == 0] = 0.1 / codes.shape[-1]  # as in a sample with no event
        exact = (codes == OBSERVED) | (codes == INTERVAL)
        usable = np.where(exact.any(axis=-1, keepdims=True), exact, steps > 0)
        shares = (weights * usable).cumsum(axis=-1)
        ranks = (shares[:, None] >= (shares[:, -1:] * _LEVELS)[..., None]).argmax(axis=-1)
        return self.values[samples, self.order[samples, ranks]], np.log(cumulative[samples, ranks])


def without_far_ends(sample: Sample) -> Sample:
    """Take a bound that is far beyond all the data, such as a stand-in for infinity, as none."""
    if sample.status is None or sample.status.max() < LEFT:
        return sample
    tops, bottoms = sample.extremes()
    least, most = tops.min(axis=-1, keepdims=True), bottoms.max(axis=-1, keepdims=True)
    reach = np.where(most > least, _FAR * (most - least), np.inf)
    below, above = bottoms > least - reach, tops < most + reach
    kinds = np.select([below & above, below, above], [sample.status, RIGHT, LEFT], MISSING)
    status = kinds.astype(np.int8)
    x = np.select([below, above], [sample.x, tops], np.clip(sample.x, least - reach, most + reach))
    upper = None if sample.upper is None else np.where(status == INTERVAL, tops, x)
    return replace(sample, x=x, status=status, upper=upper)


def _midpoints(pooled: Sample) -> Array:
    return pooled.x[0] if pooled.upper is None else (pooled.x[0] + pooled.upper[0]) / 2


def rough_tau(sample: Sample, orders: Sequence[Array]) -> Array:
    """Kendall's tau, averaged over pairs, as a normal law with these ranks would have it.

    `orders` sort the components, unless some were pooled. The pairs are within a row or, for one
    component, within a cluster. A censored value takes the middle one of its possible ranks.
    """
    dim, count, size = sample.x.shape
    scores, samples = np.empty(sample.x.shape), np.arange(count)[:, None]
    for j, order in enumerate(orders if len(orders) == dim else sample.x.argsort(axis=-1)):
        scores[j, samples, order] = (2 * np.arange(size) + 1.0) / size - 1
    present = np.ones((dim, 1, 1))
    if sample.status is not None:
        present = sample.status != MISSING
        scores = scores * _SHRINKAGE.take(sample.status) + _SHIFT.take(sample.status)
        scores -= scores.sum(axis=-1, keepdims=True) / (present.sum(axis=-1, keepdims=True) + 1e-9)
        scores *= present
    if dim == 1 and sample.cluster is not None:
        cells = (sample.cluster + samples * (width := sample.cluster.max() + 1)).ravel()
        totals, members = (
            np.bincount(cells, (part + 0 * scores).ravel(), count * width).reshape(count, width)
            for part in (scores, present)
        )
    else:
        totals, members = scores.sum(axis=0), present.sum(axis=0) + np.zeros(size)
    squares, pairs = np.vecdot(scores, scores).sum(axis=0), np.vecdot(members, members - 1)
    rho = (np.vecdot(totals, totals) - squares) * members.sum(axis=-1) / (squares * pairs + 1e-9)
    return np.arcsin((2 * np.sin(np.pi / 6 * rho.clip(-1, 1))).clip(-1, 1))[:, None] * (2 / np.pi)


def score_correlations(sample: Sample) -> Array:
    """Each sample's correlations of normal scores, over the rows that have both of a pair."""
    present = np.broadcast_to(sample.codes != MISSING, sample.x.shape)
    ranks = stats.rankdata(np.where(present, sample.x, np.inf), axis=-1)
    scores = np.where(present, special.ndtri(ranks / (present.sum(-1, keepdims=True) + 1)), 0.0)
    scores, present = scores.transpose(1, 0, 2), present.transpose(1, 0, 2) * 1.0
    weighted = scores if sample.weights is None else scores * sample.weights[:, None]
    squares = (weighted * scores) @ present.mT
    return weighted @ scores.mT / np.sqrt(squares * squares.mT + 1e-9)
