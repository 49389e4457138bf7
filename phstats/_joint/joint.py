"""A joint law with values for its parameters.

Points come as an array with the components on its first axis.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from operator import add
from typing import Any, Self

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._margins.law import Law, Margin
from .._margins.transformed import Mirrored
from .._numerics.blocks import cut, fill, fill_random, flatten
from .._numerics.jet import Array, Value
from .._numerics.subsets import amend, shape_of
from .conditional import Conditional, refuse_overflow
from .terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT, Points, log_terms


@dataclass(frozen=True, eq=False)
class Joint:
    margins: Sequence[Margin]
    dependence: Dependence
    theta: Values
    #: -1 for the mirror image, in which each component is ``loc - scale * z``.
    sign: float = 1.0

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast."""
        values = [x for m in self.margins for x in (*m.shapes, m.loc, m.scale)] + list(self.theta)
        arrays = [value for value in values if not isinstance(value, float)]
        return shape_of(*arrays) if arrays else ()

    def map(self, function: Callable[[Value], Value]) -> Self:
        """Apply `function` to each parameter."""
        margins = [
            Margin(m.law, [function(x) for x in m.shapes], function(m.loc), function(m.scale))
            for m in self.margins
        ]
        return replace(self, margins=margins, theta=[function(x) for x in self.theta])

    def by_rows(self, shape: tuple[int, ...]) -> Callable[[slice], Self]:
        """Broadcast the parameters to `shape`; the result picks flat rows of them."""
        if not self.shape:
            return lambda rows: self
        flat = self.map(lambda x: flatten(x, shape))
        return lambda rows: flat.map(lambda x: cut(x, rows))

    def evaluate(self, method: Callable[..., Array], *points: Array, vector: bool = False) -> Array:
        """Call a method below in blocks, on points that have their components last."""
        dim = len(self.margins)
        shape = points[0].shape[:-1]
        if self.shape or len(points) > 1:
            shape = np.broadcast_shapes(self.shape, *(x.shape[:-1] for x in points))
            points = tuple(np.broadcast_to(x, (*shape, dim)) for x in points)
        flat, joint = [x.reshape(-1, dim) for x in points], self.by_rows(shape)

        def block(rows: slice) -> Array:
            return method(joint(rows), *[x[rows].T for x in flat])

        return fill(block, shape, *[dim] * vector)

    def draw(self, shape: tuple[int, ...], rng: Any) -> Array:
        """Draws of the given `shape`, with the components on a last axis."""
        joint = self.by_rows(shape)

        def block(rows: slice, rng: Any) -> Array:
            part = joint(rows)
            logs = part.dependence.draw(rows.stop - rows.start, part.theta, rng)
            return np.stack(part.quantiles(logs), axis=-1)

        return fill_random(block, rng, shape, len(self.margins))

    def quantiles(self, log_cumulative: Values) -> list[Array]:
        return [
            m.law.inverse(value, *m.shapes) * (self.sign * m.scale) + m.loc
            for m, value in zip(self.margins, log_cumulative)
        ]

    def component(self, index: int, given: Mapping[int, Array] | None = None) -> Margin:
        """The law of one component, given the cumulative hazards of some others."""
        law, shapes, loc, scale = self.margins[index]
        if given or not self.dependence.is_copula:
            values = list((given or {}).values())
            law, shapes = (
                Conditional(law, self.dependence, len(values)),
                [*self.theta, *values, *shapes],
            )
        return Margin(law if self.sign > 0 else Mirrored(law), shapes, loc, scale)

    def standardise(self, index: int, x: Value) -> Value:
        margin = self.margins[index]
        return (x - margin.loc) / (self.sign * margin.scale)

    @cached_property
    def _stacked(self) -> tuple[Law, Values, Array, Array] | None:
        """Like margins as one, with a row for each: half the calls into NumPy."""
        law = self.margins[0].law
        if self.shape or any(margin.law != law for margin in self.margins):
            return None
        table = np.array([(*m.shapes, m.loc, self.sign * m.scale) for m in self.margins])
        *shapes, loc, scale = table.T[..., None]
        return law, shapes, loc, scale

    @cached_property
    def _log_scale(self) -> Value:
        return reduce(add, (np.log(margin.scale) for margin in self.margins))

    def hazards(self, x: Array) -> tuple[Values, Values]:
        """Each component's H and log h, on the standard scale."""
        cumulative, log_hazards = self._hazards(x)
        if not self.dependence.is_copula:
            for j, (law, shapes, _, _) in enumerate(self.margins):
                z = self.standardise(j, x[j])
                refuse_overflow(law, z, shapes, cumulative[j], self.dependence, self.theta)
        return cumulative, log_hazards

    def _hazards(self, x: Array) -> tuple[Values, Values]:
        if self._stacked:
            law, shapes, loc, scale = self._stacked
            z = np.subtract(x, loc, order="C")
            z /= scale
            return law.hazards(z, *shapes)
        pairs = [
            m.law.hazards(self.standardise(j, x[j]), *m.shapes) for j, m in enumerate(self.margins)
        ]
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def logpdf(self, x: Array) -> Array:
        cumulative, log_hazards = self.hazards(x)
        total = self.dependence.log_term(cumulative, [True] * len(x), self.theta) - self._log_scale
        for log_hazard in log_hazards:
            total += log_hazard
        return _zero_where_impossible(total, x, cumulative, log_hazards)

    def logsf(self, x: Array) -> Array:
        return self._log_beyond(x) if self.sign > 0 else self._log_within(x)

    def logcdf(self, x: Array) -> Array:
        return self._log_within(x) if self.sign > 0 else self._log_beyond(x)

    def _log_beyond(self, x: Array) -> Array:
        """log P(Z > z) in every component."""
        cumulative = self.hazards(x)[0]
        total = self.dependence.log_term(cumulative, [False] * len(x), self.theta)
        return _zero_where_impossible(total, x, cumulative) + 0.0

    def _log_within(self, x: Array) -> Array:
        """log P(Z <= z) in every component."""
        total = self.log_rectangle(x, np.full((len(x), 1), -self.sign * np.inf))
        shapes = [list(margin.shapes) for margin in self.margins]
        z = [self.standardise(j, row) for j, row in enumerate(x)]
        return amend(total, total > -1e-3, self._log_within_near_one, z, shapes, self.theta)

    def _log_within_near_one(self, z: Values, shapes: Values, theta: Values) -> Array:
        """Take the small chance that any component is beyond, by inclusion-exclusion."""
        cumulative = [
            m.law.cumulative_hazard(np.atleast_1d(row), *values)
            for m, row, values in zip(self.margins, z, shapes)
        ]
        union, unobserved = 0.0, [False] * len(z)
        for chosen in list(product((False, True), repeat=len(z)))[1:]:
            subset = [value if use else np.zeros(1) for value, use in zip(cumulative, chosen)]
            log_survival = self.dependence.log_term(subset, unobserved, theta)
            survival = np.where(reduce(np.maximum, subset) < np.inf, np.exp(log_survival), 0.0)
            union = union - (-1) ** sum(chosen) * survival
        return np.log1p(-union) + 0.0

    def log_rectangle(self, corner: Array, opposite: Array) -> Array:
        """log probability of the rectangle between two corners."""
        if not self.dependence.is_copula:
            self.hazards(corner)  # refuses an upper corner that is out of reach
        points, status, empty = [], np.empty(corner.shape, np.int8), False
        for j, margin in enumerate(self.margins):
            ends = self.standardise(j, corner[j]), self.standardise(j, opposite[j])
            start, end = np.minimum(*ends), np.maximum(*ends)
            low, high = margin.law.support(*margin.shapes)
            open_below, open_above = start <= low, end >= high
            status[j] = np.where(
                open_above,
                np.where(open_below, MISSING, RIGHT),
                np.where(open_below, LEFT, INTERVAL),
            )
            empty = empty | (start >= high) | (end <= low) | (corner[j] == opposite[j])
            width = np.abs(corner[j] - opposite[j]) / margin.scale
            points.append(
                Points(margin.shapes, np.where(status[j] == LEFT, end, start), end, width)
            )
        laws = [margin.law for margin in self.margins]
        total = np.minimum(log_terms(laws, points, status, self.dependence, self.theta), 0.0)
        if not np.isnan(total).any() and not np.any(empty):
            return total
        for law, (shapes, z, _, _), codes in zip(laws, points, status):
            log_cumulative = law.log_cumulative_hazard(z, *shapes)
            empty = empty | (log_cumulative == np.where(codes == LEFT, -np.inf, np.inf))
        undefined = np.isnan(corner).any(axis=0) | np.isnan(opposite).any(axis=0)
        return np.where(undefined, np.nan, np.where(empty, -np.inf, total))

    def hazard_gradient(self, x: Array) -> Array:
        if self.sign < 0:
            return self._mirrored_hazard_gradient(x)
        cumulative, log_hazards = self.hazards(x)
        shares = self.dependence.log_hazard_shares(cumulative, self.theta)
        columns = [
            np.exp(log_hazard + share) / margin.scale
            for log_hazard, share, margin in zip(log_hazards, shares, self.margins)
        ]
        return np.stack(columns, axis=-1)

    def _mirrored_hazard_gradient(self, x: Array) -> Array:
        laws = [margin.law for margin in self.margins]
        points = [Points(m.shapes, self.standardise(j, x[j])) for j, m in enumerate(self.margins)]
        log_survival, columns = self.logsf(x), []
        for j, margin in enumerate(self.margins):
            status = np.where(x == -np.inf, MISSING, LEFT)
            status[j] = OBSERVED
            log_partial = log_terms(laws, points, status, self.dependence, self.theta)
            log_partial = np.where(x[j] == -np.inf, -np.inf, log_partial)
            columns.append(np.exp(log_partial - log_survival) / margin.scale)
        return np.stack(columns, axis=-1)


def _zero_where_impossible(
    total: Array, x: Array, cumulative: Values, log_hazards: Values = ()
) -> Array:
    """Mend the NaN that infinite hazards leave in a log probability."""
    broken = np.isnan(total)
    if not broken.any():
        return total
    ends = [value > 1e300 for value in cumulative] + [value == -np.inf for value in log_hazards]
    impossible = broken & reduce(np.logical_or, ends) & ~np.isnan(x).any(axis=0)
    return np.where(impossible, -np.inf, total)
