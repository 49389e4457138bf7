"""What is known of each row of a single sample, as a box that holds its true values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._data.sample import Sample
from ..._joint.joint import Joint
from ..._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT, Points, log_terms
from ..._margins import functions
from ..._numerics.blocks import cut
from ..._numerics.increasing_root import increasing_root
from ..._numerics.jet import Array, Value


class Box(NamedTuple):
    """Ends with the axes (component, row). They agree for an exact value."""

    low: Array
    high: Array

    @classmethod
    def window(cls, sample: Sample) -> "Box":
        """Where a row had to lie to be in the sample."""
        low, high = np.full(sample.x.shape, -np.inf), np.full(sample.x.shape, np.inf)
        for start in (sample.entry, sample.at_risk):
            low = low if start is None else np.maximum(low, start)
        high = high if sample.cutoff is None else np.minimum(high, sample.cutoff)
        return cls(low[:, 0], high[:, 0])

    @classmethod
    def recorded(cls, sample: Sample) -> "Box":
        (high, low), window = sample.extremes(), cls.window(sample)
        return cls(np.maximum(low[:, 0], window.low), np.minimum(high[:, 0], window.high))

    def with_ends(self, j: int, low: Array, high: Array) -> "Box":
        box = Box(self.low.copy(), self.high.copy())
        box.low[j], box.high[j] = low, high
        return box

    def hazard(self, joint: Joint, j: int, x: Array) -> Array:
        """A component's cumulative hazard at `x`, given that the row lies in this box."""
        beyond = self.with_ends(j, x, self.high[j]).log_probability(joint)
        hazard = np.maximum(self.log_probability(joint) - beyond, 0)
        return np.where(x < self.high[j], hazard, np.inf)

    def log_probability(self, joint: Joint) -> Array:
        """It is a density in the standardised values that are exact."""
        low, high = self
        below, above = low == -np.inf, high == np.inf
        cases = [low == high, below & above, above, below]
        status = np.select(cases, [OBSERVED, MISSING, RIGHT, LEFT], INTERVAL)
        points = []
        for j, margin in enumerate(joint.margins):
            z = margin.standardise(np.where(below[j], high[j], low[j]))
            z = np.where(status[j] == MISSING, margin.law.inverse(np.zeros(1), *margin.shapes), z)
            width = (high[j] - low[j]) / margin.scale
            points.append(Points(margin.shapes, z, margin.standardise(high[j]), width))
        laws = [margin.law for margin in joint.margins]
        return log_terms(laws, points, status.astype(np.int8), joint.dependence, joint.theta)


def partial_log_terms(joint: Joint, known: Mapping[int, tuple[Array, Value]]) -> Array:
    """The log probability of what is known of some components, whatever the others are.

    `known` maps components to their values and statuses. The result is a density in the
    standardised values of those that are observed.
    """
    shape = np.broadcast_shapes(joint.shape, *(np.shape(x) for x, _ in known.values()))
    margins = joint.margins
    dependence, theta = joint.dependence.marginal(list(known), joint.theta)
    status = np.array([np.broadcast_to(codes, shape) for _, codes in known.values()], np.int8)
    points = [
        Points(margins[j].shapes, np.broadcast_to(joint.standardise(j, x), shape))
        for j, (x, _) in known.items()
    ]
    laws = [margins[j].law for j in known]
    return np.broadcast_to(log_terms(laws, points, status, dependence, theta), shape)


def completed(joint: Joint, record: Box, wanted: Array, rng: Any) -> Box:
    """Draw each wanted value that is not exact, given all that is known of its row."""
    for j in range(len(joint.margins)):
        rows = np.flatnonzero(wanted[j] & (record.low[j] < record.high[j]))
        if len(rows):
            low, high = record.low[j].copy(), record.high[j].copy()
            low[rows] = high[rows] = _draw(joint, record, j, rows, rng)
            record = record.with_ends(j, low, high)
    return record


def _draw(joint: Joint, record: Box, j: int, rows: Array, rng: Any) -> Array:
    """Solve for the point past which the row keeps a uniform share of its probability."""

    def at(log_cumulative: Array, rows: Array) -> tuple[Array, Array]:
        rows = rows.astype(int)
        law = joint.map(lambda value: cut(value, rows))
        box = Box(record.low[:, rows], record.high[:, rows])
        x = np.clip(law.margins[j].quantile(log_cumulative), box.low[j], box.high[j])
        beyond = box.with_ends(j, x, box.high[j]).log_probability(law)
        return x, np.where((x < box.high[j]) & ~np.isnan(beyond), -beyond, np.inf)

    target = rng.standard_exponential(len(rows)) - record.log_probability(joint)[rows]
    passed = functions.cumulative_hazard(joint.margins[j], record.low[j])[rows]
    root = increasing_root(lambda *point: at(*point)[1], target, np.log(passed + 0.5), rows)
    return at(root, rows)[0]
