"""Means of a quantity over rows, and its difference or ratio between two sets of rows."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from ..._estimation.uncertainty import Uncertainty
from ..._numerics.jet import Array, Jet, Value
from .functionals import CovariateRows
from .linearisation import Linearisation
from .quantities import Smooth
from .scales import Scale

CONTRASTS: dict[str, Callable[[Value, Value], Value]] = {
    "difference": np.subtract,
    "ratio": np.divide,
}


class Derived(Smooth):
    """It is formed on its parts' natural scales, for one fit."""

    def natural(self, uncertainty: Uncertainty) -> tuple[Array, Array]:
        """The table and its gradient."""
        raise NotImplementedError

    def linearise(self, uncertainty: Uncertainty) -> Linearisation:
        value, gradient = self.natural(uncertainty)
        linked = self.scale.link(value)
        slope = self.scale.inverse_with_slope(linked)[1]
        return Linearisation.of(linked, gradient / np.where(slope == 0, np.inf, slope)[..., None])

    def extremes(self, uncertainty: Uncertainty, z: float, columns: Array) -> Array:
        """Only if all its rows are at an end of their range is a mean there too."""
        values, root = uncertainty.values[0], uncertainty.root[0]
        tables = self.linked(values + z * np.concatenate([0 * root.T[:1], root.T, -root.T]))
        tables = tables.reshape(len(tables), -1, len(self.scale.low))[..., columns]
        return np.array([np.fmin.reduce(tables), np.fmax.reduce(tables)])


def _natural(quantity: Smooth, uncertainty: Uncertainty) -> Linearisation:
    linked, slopes, basis = quantity.linearise(uncertainty)
    value, slope = quantity.scale.inverse_with_slope(linked)
    return Linearisation(value, np.where(slope == 0, 0.0, slopes * slope), basis)


class Average(Derived):
    def __init__(self, part: Smooth, rows: CovariateRows) -> None:
        self.fitted, self.part, self.rows = rows.fitted, part, rows
        self.shape, self.scale = part.shape[len(rows.shape) :], part.scale
        weights = np.ones(rows.count) if rows.weights is None else rows.weights
        self.weights = weights / weights.sum()

    def scaled(self, uncertainty: Uncertainty) -> Self:
        return type(self)(self.part.scaled(uncertainty), self.rows)

    def values(self, values: Array) -> Array:
        # A few sets of parameters at a time, since each may have many rows.
        parts = np.array_split(values, min(len(values), 1 + len(values) * self.part.size // 2**20))
        tables = (self.part.values(x).reshape(len(x), len(self.weights), -1) for x in parts)
        return np.concatenate([self.weights @ table for table in tables])

    def natural(self, uncertainty: Uncertainty) -> tuple[Array, Array]:
        value, slopes, basis = _natural(self.part, uncertainty)
        gradient = np.tensordot(slopes, self.weights[:, None] * basis, ([0, 1], [0, 1]))
        return (self.weights @ value)[None], gradient[None]


class Contrast(Derived):
    def __init__(self, parts: Sequence[Smooth], kind: str) -> None:
        """The second of the `parts` has the rows of the first, or only one."""
        self.parts, self.kind = parts, kind
        self.fitted, self.shape = parts[0].fitted, parts[0].shape

    @property
    def scale(self) -> Scale:  # type: ignore[override]
        first, second = (part.scale for part in self.parts)
        low, high = first.low - second.high, first.high - second.low
        if self.kind == "ratio":
            low = np.where((first.low >= 0) & (second.low >= 0), 0.0, -np.inf)
            high = np.full(len(low), np.inf)
        return Scale.between(low, high, len(low))

    def scaled(self, uncertainty: Uncertainty) -> Self:
        return type(self)([part.scaled(uncertainty) for part in self.parts], self.kind)

    def values(self, values: Array) -> Array:
        first, second = (part.values(values) for part in self.parts)
        first = first.reshape(len(values), -1, second.shape[1])
        return CONTRASTS[self.kind](first, second[:, None]).reshape(len(values), -1)

    def natural(self, uncertainty: Uncertainty) -> tuple[Array, Array]:
        parts = (_natural(part, uncertainty) for part in self.parts)
        jet = CONTRASTS[self.kind](*(Jet(x.value[..., None], {-1: x.gradient}, {}) for x in parts))
        return jet.value[..., 0], jet.first[-1]
