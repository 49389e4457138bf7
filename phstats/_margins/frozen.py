"""A law made from another by fixing its parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.jet import Array, Value
from .law import Law, Margin


@dataclass(frozen=True)
class Frozen(Law):
    """A law with its shapes, loc and scale built in."""

    law: Law
    values: tuple[float, ...]
    loc: float = 0.0
    scale: float = 1.0

    @property
    def name(self) -> str:
        values = ", ".join(f"{value:g}" for value in (*self.values, self.loc, self.scale))
        return f"{self.law.name}({values})"

    @cached_property
    def bounds(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            low, high = self.law.support(*map(np.float64, self.values))
        return float(low) * self.scale + self.loc, float(high) * self.scale + self.loc

    @property
    def exact_derivatives(self) -> bool:
        return self.law.exact_derivatives

    @property
    def costly_tails(self) -> bool:
        return self.law.costly_tails

    @property
    def given_by_cdf(self) -> bool:
        return self.law.given_by_cdf

    @cached_property
    def _margin(self) -> Margin:
        return Margin(self.law, tuple(map(np.float64, self.values)), self.loc, self.scale)

    def _at(self, z: Value) -> tuple[Value, ...]:
        return self._margin.standardise(z), *self._margin.shapes

    @property
    def unimodal(self) -> bool:
        return self.law.unimodal

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        cumulative, log_hazard = self.law.hazards(*self._at(z))
        return cumulative, log_hazard - np.log(self.scale)

    _hazards = hazards

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.law.cumulative_hazard(*self._at(z))

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return self.law.reversed_cumulative(*self._at(z))

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return self.law.log_density(*self._at(z)) - np.log(self.scale)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.law.log_cumulative_hazard(*self._at(z))

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.law._log_tiny_growth(*self._at(z)) - np.log(self.scale)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self._margin.quantile(log_cumulative)

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        return self._margin.place(self.law.reversed_inverse(log_reversed, *self._margin.shapes))
