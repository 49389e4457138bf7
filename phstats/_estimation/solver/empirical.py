"""A rough picture of one margin's data, for starting values and for the units of the search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import INTERVAL, MISSING, OBSERVED, RIGHT
from ..._numerics.jet import Array, Value
from ..model.model import Model

_LEVELS = (np.arange(12) + 0.5) / 12
#: By status: observed, right-censored, missing, left-censored and in an interval.
_SHRINKAGE, _SHIFT = np.array([[1, 0.5, 0, 0.5, 1], [0, 0.5, 0, -0.5, 0]])


class EmpiricalMargin:
    """Everything has a row for each sample, and refers to the mean covariates."""

    def __init__(self, model: Model, j: int, pooled: Sample, known: Mapping[str, Value]) -> None:
        self.names, self.effect = model.names[j], model.effect(j)
        self.coefficients: list[Value] = []
        self.centre = self.deviation = np.empty((0, 1, 1))
        self.weights: Value = pooled.weights
        if pooled.status is not None and (pooled.status == MISSING).any():
            self.weights = (pooled.status[0] != MISSING) * (
                1.0 if pooled.weights is None else pooled.weights
            )
        if self.effect:
            pooled = self._without_covariates(pooled, known, model.laws[j].bounds[0] >= 0)
        #: The data with the covariates' rough effect taken out.
        self.sample = pooled
        self.values = _midpoints(pooled)
        self.order = self.values.argsort(axis=-1)
        #: A dozen points of the empirical law, and the log cumulative hazard at each.
        self.points, self.log_cumulative = self._empirical_points()
        below, above = (ends[0] for ends in pooled.extremes())
        self.lowest, self.highest = below.min(-1, keepdims=True), above.max(-1, keepdims=True)
        self.middle = self.points.sum(axis=-1, keepdims=True) / len(_LEVELS)
        self.spread = (self.points[:, -3:-2] - self.points[:, 2:3]) / 1.6
        if not self.spread.all():
            wide = np.ptp(self.values, axis=-1, keepdims=True) / 4
            for fallback in (wide, np.abs(self.middle), 1.0):
                self.spread = np.where(self.spread > 0, self.spread, fallback)

    @property
    def shift(self) -> Value:
        """The linear predictor at the mean covariates."""
        return sum(mean * value for mean, value in zip(self.centre, self.coefficients))

    def _without_covariates(
        self, pooled: Sample, known: Mapping[str, Value], positive: bool
    ) -> Sample:
        assert pooled.exog
        weights = np.ones((1, pooled.size)) if self.weights is None else self.weights
        weights = weights / weights.sum(axis=-1, keepdims=True)
        self.centre = np.vecdot(pooled.exog[0], weights)[..., None]
        centred = pooled.exog[0] - self.centre
        self.deviation = np.sqrt(np.vecdot(centred * centred, weights))[..., None]
        self.deviation[self.deviation <= 1e-14 * np.abs(self.centre)] = 1.0
        loc = known.get(self.names.loc)
        response = _midpoints(pooled)
        if self.effect == "scale" and positive and loc is not None:
            response = np.nan_to_num(np.log(response - loc), neginf=np.nan)
            response = np.where(
                np.isnan(response), np.fmin.reduce(response, -1, keepdims=True), response
            )
        elif self.effect != "location":
            response = np.zeros_like(response)
        design = (centred / self.deviation).transpose(1, 0, 2)
        weighted = design * weights[:, None]
        gram = weighted @ design.transpose(0, 2, 1) + 1e-12 * np.eye(len(centred))
        moments = weighted @ (response - np.vecdot(response, weights)[:, None])[..., None]
        least_squares = np.linalg.solve(gram, moments).transpose(1, 0, 2) / self.deviation
        if pooled.status is not None:
            # Censoring shrinks the slopes by about the share of entries that it spares.
            spared = (pooled.status[0] == OBSERVED) | (pooled.status[0] == INTERVAL)
            least_squares /= np.maximum(np.vecdot(spared, weights), 0.25)[:, None]
        self.coefficients = [
            known.get(n, fit) for n, fit in zip(self.names.coefficients, least_squares)
        ]
        effect = sum(value * u for value, u in zip(self.coefficients, centred))

        def adjust(x: Array) -> Array:
            if self.effect == "scale" and loc is not None:
                return loc + (x - loc) * np.exp(-effect)
            return x - effect if self.effect == "location" else x

        upper = None if pooled.upper is None else adjust(pooled.upper)
        return replace(pooled, x=adjust(pooled.x), upper=upper)

    def _empirical_points(self) -> tuple[Array, Array]:
        samples = np.arange(len(self.values))[:, None]
        if self.sample.status is None and self.weights is None:
            ranks = (_LEVELS * self.sample.size).astype(int)
            cumulative = -np.log1p(-(ranks + 0.5) / self.sample.size)
            return self.values[samples, self.order[:, ranks]], np.log(cumulative)[None]
        codes = self.sample.codes[0][samples, self.order]
        weights = np.broadcast_to(1.0 if self.weights is None else self.weights, codes.shape)
        weights = weights[samples, self.order]
        at_risk = weights[:, ::-1].cumsum(axis=-1)[:, ::-1]
        steps = np.where((codes != RIGHT) & (weights > 0), weights / at_risk, 0.0)
        cumulative = steps.cumsum(axis=-1) - steps / 2  # Nelson and Aalen's, in mid-step
        exact = (codes == OBSERVED) | (codes == INTERVAL)
        usable = np.where(exact.any(axis=-1, keepdims=True), exact, steps > 0)
        shares = (weights * usable).cumsum(axis=-1)
        ranks = (shares[:, None] < (shares[:, -1:] * _LEVELS)[..., None]).sum(axis=-1)
        return self.values[samples, self.order[samples, ranks]], np.log(cumulative[samples, ranks])


def _midpoints(pooled: Sample) -> Array:
    return pooled.x[0] if pooled.upper is None else (pooled.x[0] + pooled.upper[0]) / 2


def rough_tau(orders: Sequence[Array], codes: Array | None) -> Array:
    """Kendall's tau, averaged over pairs, as a normal law with these ranks would have it.

    A censored value takes the middle one of the ranks that it might have.
    """
    dim, (count, size) = len(orders), orders[0].shape
    scores, samples = np.empty((dim, count, size)), np.arange(count)[:, None]
    for j, order in enumerate(orders):
        scores[j, samples, order] = (2 * np.arange(size) + 1.0) / size - 1
    if codes is not None:
        scores = scores * _SHRINKAGE.take(codes) + _SHIFT.take(codes)
        scores -= scores.mean(axis=-1, keepdims=True)
    total = (scores / np.sqrt(np.vecdot(scores, scores) + 1e-9)[..., None]).sum(axis=0)
    rho = (np.vecdot(total, total) - dim) / (dim * (dim - 1))
    return np.arcsin((2 * np.sin(np.pi / 6 * rho)).clip(-1, 1))[:, None] * (2 / np.pi)
