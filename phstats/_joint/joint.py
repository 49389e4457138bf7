"""A joint law with values for its parameters.

Points come as an array with the components on its first axis.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any, Self

import numpy as np

from .._dependence.dependence import Dependence, Given, Values
from .._margins.law import TINY, Law, Margin
from .._numerics.blocks import BLOCK, cut, fill, fill_random, flatten
from .._numerics.jet import Array, Value
from .._numerics.ranges import greatest
from .._numerics.subsets import shape_of
from .._numerics.threads import quietly
from .conditional import Conditional, refuse_overflow
from .terms import underflowed_logs


@dataclass(frozen=True, eq=False)
class Joint:
    margins: Sequence[Margin]
    dependence: Dependence
    theta: Values

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast."""
        values = list(self.theta)
        for _, shapes, loc, scale in self.margins:
            values += *shapes, loc, scale
        return () if set(map(type, values)) == {np.float64} else shape_of(*values)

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
        """Call ``method(joint, *points)`` in blocks, on points that have their components last."""
        x, dim = points[0], len(self.margins)
        if x.ndim == 2 and 0 < len(x) <= BLOCK and len(points) == 1 and not self.shape:
            return quietly(method, self, x.T)
        shape = points[0].shape[:-1]
        if self.shape or points[-1].shape != x.shape:
            shape = np.broadcast_shapes(self.shape, *(x.shape[:-1] for x in points))
            points = tuple(np.broadcast_to(x, (*shape, dim)) for x in points)
        flat, joint = [x.reshape(-1, dim) for x in points], self.by_rows(shape)

        def block(rows: slice) -> Array:
            return method(joint(rows), *[x[rows].T for x in flat])

        return fill(block, shape, *[dim] * vector)

    def on_rows(self, rows: Array, method: Callable[..., Array], *points: Array) -> Array:
        """Within a block of `evaluate`, call a method on the rows that a mask picks."""
        index = rows.nonzero()[0]
        part = self.map(lambda x: cut(x, index)) if self.shape else self
        return method(part, *[x[:, index] for x in points])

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
            m.law.inverse(value, *m.shapes) * m.scale + m.loc
            for m, value in zip(self.margins, log_cumulative)
        ]

    def reachable_log(self, index: int, log_target: Array, given: Given) -> Array:
        """The log H at a conditional log G. It is NaN where too small to be given to a frailty."""
        log = self.dependence.conditional_inverse(index, log_target, given, self.theta)
        return log if self.dependence.is_copula else np.where(log > np.log(TINY), log, np.nan)

    def marginal(self, components: Sequence[int]) -> "Joint":
        """The law of two or more components, in that order."""
        margins = [self.margins[j] for j in components]
        return Joint(margins, *self.dependence.marginal(components, self.theta))

    def component(self, index: int) -> Margin:
        """The law of one component."""
        return self.margins[index] if self.dependence.is_copula else self.conditional(index, {})

    def conditional(self, index: int, given: Given) -> Margin:
        """The law of one component, given the log cumulative hazards of some others."""
        law, shapes, loc, scale = self.margins[index]
        law = Conditional(law, self.dependence, index, tuple(given))
        return Margin(law, [*self.theta, *given.values(), *shapes], loc, scale)

    def standardise(self, index: int, x: Value) -> Value:
        margin = self.margins[index]
        return (x - margin.loc) / margin.scale

    @cached_property
    def quick_density(self) -> Callable[[Array], tuple[Array, Array | None]] | None:
        """A family's short formula for log densities, with a mask of points beyond its range."""
        return None

    @cached_property
    def log_scale(self) -> Value:
        return reduce(add, [np.log(margin.scale) for margin in self.margins])

    def hazards(self, x: Array) -> tuple[Values, Values]:
        """Each component's H and log h, on the standard scale."""
        found = self._by_margin("hazards", x)
        cumulative, log_hazards = found if self._stacked else zip(*found)
        return self._checked(x, cumulative), log_hazards

    def cumulative_hazards(self, x: Array) -> Values:
        return self._checked(x, self._by_margin("cumulative_hazard", x))

    def underflowed_logs(self, x: Array, cumulative: Values) -> Values | None:
        """The `logs` that the dependence model takes beside these cumulative hazards of `x`."""
        if self.dependence.smooth_at_zero:
            return None
        points = ((m.shapes, self.standardise(j, x[j])) for j, m in enumerate(self.margins))
        return underflowed_logs(self.dependence, [m.law for m in self.margins], points, cumulative)

    def _checked(self, x: Array, cumulative: Values) -> Values:
        if not self.dependence.is_copula:
            for j, (law, shapes, _, _) in enumerate(self.margins):
                if not greatest(cumulative[j]) < np.inf:
                    z = self.standardise(j, x[j])
                    refuse_overflow(law, z, shapes, cumulative[j], self.dependence, self.theta)
        return list(cumulative)

    def _by_margin(self, method: str, x: Array) -> Any:
        if not self._stacked:
            return [
                getattr(m.law, method)(self.standardise(j, x[j]), *m.shapes)
                for j, m in enumerate(self.margins)
            ]
        law, shapes, loc, scale = self._stacked
        z = np.subtract(x, loc, order="C")
        z /= scale
        return getattr(law, method)(z, *shapes)

    @cached_property
    def _stacked(self) -> tuple[Law, Values, Array, Array] | None:
        """Like margins as one, with a row for each: half the calls into NumPy."""
        law = self.margins[0].law
        if self.shape or any(margin.law != law for margin in self.margins[1:]):
            return None
        table = np.array([(*m.shapes, m.loc, m.scale) for m in self.margins])
        columns = table.T[..., None]
        return law, [columns[i] for i in range(len(columns) - 2)], columns[-2], columns[-1]
