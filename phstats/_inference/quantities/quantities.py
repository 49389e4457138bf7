"""Quantities: functions from the parameters' values to numbers that can be given limits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np

from ..._estimation.uncertainty import Uncertainty
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter
from ..fitted import Fitted
from .linearisation import Curve, Linearisation, UncertainArguments, as_column
from .probing import find_scale
from .scales import ALL, Scale


class Quantity:
    """A table of numbers, with a row for each set of covariates. Flattened, they are elements."""

    fitted: Fitted
    #: The shape in which users see the table.
    shape: tuple[int, ...] = ()
    #: The parameter that it is, if it is one.
    parameter: str | None = None

    @property
    def size(self) -> int:
        return prod(self.shape)

    def shaped(self, elements: Array) -> Any:
        elements = elements + 0.0  # a lower limit, found as minus an upper one, may be -0.0
        return elements.reshape(self.shape) if self.shape else float(elements[0])

    def values(self, values: Array) -> Array:
        """From rows of `Estimates.values` to rows of elements."""
        raise NotImplementedError


Quantities = Mapping[str, Quantity]


class Reported(Quantity):
    """A parameter as users know it."""

    def __init__(self, fitted: Fitted, parameter: str) -> None:
        self.fitted, self.parameter = fitted, parameter

    def values(self, values: Array) -> Array:
        return self.fitted.model.reported(self.fitted.named(values))[str(self.parameter)][:, None]


class Smooth(Quantity):
    """A quantity that has slopes. Its other methods need the result of `scaled`."""

    scale: Scale
    #: Whether it is rounded before it is put on its scale, and so loses digits near an end.
    rounded: bool = True

    def scaled(self, uncertainty: Uncertainty) -> Self:
        """With its scale known. One that has no slopes after all is refused."""
        raise NotImplementedError

    def linearise(self, uncertainty: Uncertainty) -> Linearisation:
        """On its scale. The rows run over the samples, and within each over the covariates."""
        raise NotImplementedError

    def linked(self, values: Array) -> Array:
        """`values`, on its scale."""
        table = self.values(values).reshape(-1, len(self.scale.low))
        return self.scale.link(table).reshape(len(values), -1)

    def linked_each(self, values: Array, elements: Array) -> Array:
        """One element for each row of `values`."""
        return self.linked(values)[np.arange(len(values)), elements]

    def inputs(self, values: Mapping[str, Value], elements: Array) -> Sequence[Value]:
        """The few functions of `values` on which each element depends."""
        return list(values.values())

    def varies(self, linked: Array) -> Any:
        """Where it is known to depend on the parameters, given its estimate."""
        return False

    def extremes(self, uncertainty: Uncertainty, z: float, columns: Array) -> Array:
        """Its least and greatest `z` errors away, on its scale: (end, row, column)."""
        raise NotImplementedError


@dataclass(frozen=True)
class Functional(Smooth):
    """A curve of the distribution at each row of covariates."""

    fitted: Fitted
    #: The curve's arguments, from values by name and from covariates. It takes jets.
    arguments: Callable[[Mapping[str, Value], Sequence[Array]], Sequence[Value]]
    parameters: Sequence[Parameter]
    curve: Curve
    #: The axes of each array are (covariate, row).
    exog: Sequence[Array]
    rows: int
    shape: tuple[int, ...]
    #: If it is known, the curve's values are on this scale.
    scale: Any = None
    #: Whether a user wrote the curve, so that it may not be smooth.
    unchecked: bool = False
    rounded: bool = True
    #: The arguments at the estimates, which `scaled` keeps.
    at: UncertainArguments | None = None

    def _at(self, uncertainty: Uncertainty) -> UncertainArguments:
        if self.at:
            return self.at
        columns = enumerate(self.fitted.named(uncertainty.values[:, None]).items())
        named = {name: Jet.variable(column, ~i) for i, (name, column) in columns}
        jets = self.arguments(named | dict(self.fitted.spec.fixed), self.exog)
        root = np.concatenate([uncertainty.root, uncertainty.flat], axis=-1)
        return UncertainArguments.of(self.parameters, jets, root, self.rows)

    def _table(self, values: Array) -> Array:
        arguments = self.arguments(self.fitted.named(values[:, None]), self.exog)
        shape = len(values), self.rows
        table = self.curve([as_column(x, shape) for x in arguments], ALL)
        return np.broadcast_to(table, (prod(shape), table.shape[-1]))

    def values(self, values: Array) -> Array:
        table = self._table(values)
        return (self.scale.inverse(table) if self.scale else table).reshape(len(values), -1)

    def linked(self, values: Array) -> Array:
        return self._table(values).reshape(len(values), -1)

    def inputs(self, values: Mapping[str, Value], elements: Array) -> Sequence[Value]:
        rows = elements[:, None] // len(self.scale.low)
        return self.arguments(values, [x[:, rows] for x in self.exog])

    def linked_each(self, values: Array, elements: Array) -> Array:
        arguments = self.inputs(self.fitted.named(values[:, None]), elements)
        return self.curve(arguments, elements[:, None] % len(self.scale.low))[:, 0]

    def scaled(self, uncertainty: Uncertainty) -> Self:
        at = self._at(uncertainty)
        if self.scale:
            return replace(self, at=at)
        scale = find_scale(self.curve, at, self.unchecked)

        def curve(arguments: Sequence[Value], columns: Any) -> Array:
            return scale.link(self.curve(arguments, columns), columns)

        return replace(self, curve=curve, scale=scale, at=at)

    def varies(self, linked: Array) -> Any:
        return (self.scale.low < self.scale.high) & (self.rounded | np.isfinite(linked))

    def linearise(self, uncertainty: Uncertainty) -> Linearisation:
        # A formula that keeps all its digits needs only short steps to one side: half the work.
        refinement = 1.0 if self.rounded else 300.0
        return self._at(uncertainty).linearise(self.curve, refinement, central=self.rounded)

    def extremes(self, uncertainty: Uncertainty, z: float, columns: Array) -> Array:
        at = self._at(uncertainty)
        shifts = [0 * at.axes.sum(axis=0), *(z * at.axes), *(-z * at.axes)]
        tables = [self.curve(at.moved(shift), columns[None]) for shift in shifts]
        return np.array([np.fmin.reduce(tables), np.fmax.reduce(tables)])
