"""What a profile follows: a vector g of the coordinates of the search, with its derivatives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._data.sample import pick
from ..._estimation.likelihood.assembly import Sums, as_columns, jacobian, pull_back
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter
from ..fitted import Fitted
from .quantities import Quantity, at_points, with_differences


class Walks(NamedTuple):
    """Each row follows one element of g, for one sample, in one direction."""

    samples: Array
    elements: Array
    sides: Array

    def take(self, rows: Array) -> "Walks":
        return Walks._make(field[rows] for field in self)


class Target:
    """A vector g of the coordinates, on the scale on which it is profiled."""

    size: int

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.objective = fitted, fitted.objective

    def evaluate(self, points: Array, walks: Walks) -> tuple[Sums, Sums]:
        """The log-likelihood and each walk's element of g, with their derivatives."""
        raise NotImplementedError

    def values(self, points: Array, samples: Array) -> Array:
        """All elements, as columns."""
        raise NotImplementedError

    def runs_off(self, points: Array, walks: Walks) -> Array:
        """Whether only a bound of the search keeps g from going on without limit."""
        return np.zeros(len(points), bool)

    def natural(self, values: Array) -> Array:
        """Undo the change of scale. The elements are on the second axis."""
        return values


class FunctionTarget(Target):
    def __init__(self, fitted: Fitted, quantity: Quantity) -> None:
        super().__init__(fitted)
        self.quantity, self.size = quantity, int(np.prod(quantity.shape))

    def evaluate(self, points: Array, walks: Walks) -> tuple[Sums, Sums]:
        parts = with_differences(self.quantity, self.objective, points, walks.samples)
        own = Sums._make(part[np.arange(len(points)), walks.elements] for part in parts)
        return self.objective.sums(points, walks.samples), own

    def values(self, points: Array, samples: Array) -> Array:
        return at_points(self.quantity, self.objective, points, samples)


class ParameterTarget(Target):
    def __init__(self, fitted: Fitted, names: Sequence[str]) -> None:
        super().__init__(fitted)
        self.parameters = [fitted.model.parameters[name] for name in names]
        self.size = len(names)

    def _scaled(self, natural: dict[str, Value]) -> list[Value]:
        return [p.to_search(natural[p.name]) for p in self.parameters]

    def evaluate(self, points: Array, walks: Walks) -> tuple[Sums, Sums]:
        (count, dim), samples = points.shape, walks.samples
        scaled = self._scaled(self.objective.natural(points, samples))
        value = as_columns(scaled, count)[np.arange(count), walks.elements]
        chosen = Sums(value, np.eye(self.size)[walks.elements], np.zeros((self.size, self.size)))
        return self.objective.sums(points, samples), pull_back(chosen, scaled, dim)

    def values(self, points: Array, samples: Array) -> Array:
        return as_columns(self._scaled(self.objective.natural(points, samples, False)), len(points))

    def runs_off(self, points: Array, walks: Walks) -> Array:
        objective, (samples, elements, sides) = self.objective, walks
        edge = (points >= objective.high[samples]) * 1 - (points <= objective.low[samples])
        found, rows = np.zeros(len(points), bool), np.arange(len(points))
        if not edge.any():
            return found
        for k, p in enumerate(self.parameters):
            if is_bounded(p):
                found |= (elements == k) & (edge[:, objective.spec.free.index(p.name)] == sides)
        # A loc or a scale runs off with a shape if it keeps moving as that shape passes its bound.
        natural = objective.natural(points, samples)
        slopes = jacobian(self._scaled(natural), *points.shape)[rows, elements]
        for coordinates in objective.margins:
            units = {
                coordinates.names.loc: pick(coordinates.spread, samples)[:, 0],
                coordinates.names.scale: 1.0,
            }
            paces: dict[str, Value] = {
                name: edge[:, objective.spec.free.index(name)] > 0 for name in coordinates.gaps
            }
            for name, shape in zip(coordinates.names.shapes, coordinates.shapes):
                if name in objective.spec.free and np.isfinite(shape.low):
                    coordinate = Jet.variable(points[:, objective.spec.free.index(name)], 0)
                    paces[name] = 1 / shape.link(shape.from_search(coordinate)).first[0]
            for k, p in enumerate(self.parameters):
                for name, pace in paces.items() if p.name in units else ():
                    i = objective.spec.free.index(name)
                    drift = sides * edge[:, i] * slopes[:, i] * pace
                    found |= (elements == k) & (drift > 0.01 * units[p.name])
        return found

    def natural(self, values: Array) -> Array:
        columns = [
            np.where(np.isinf(x), np.where(x > 0, p.high, p.low), p.from_search(x))
            for p, x in zip(self.parameters, np.moveaxis(values, 1, 0))
        ]
        return np.stack(columns, axis=1)


def is_bounded(parameter: Parameter) -> bool:
    """Whether the search has bounds for it: a shape or a dependence parameter."""
    return bool(np.isfinite(parameter.search[1]))
