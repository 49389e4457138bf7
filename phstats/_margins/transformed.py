"""Laws made from another by fixing its parameters or by mirroring it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.jet import Array, Value, any_jet
from .._numerics.parameter import Parameter
from .._numerics.special import log_cdf
from .._numerics.subsets import recompute
from .law import DEEP, Law, Margin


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
    def given_by_cdf(self) -> bool:
        return self.law.given_by_cdf

    @cached_property
    def _margin(self) -> Margin:
        return Margin(self.law, tuple(map(np.float64, self.values)), self.loc, self.scale)

    def _at(self, z: Value) -> tuple[Value, ...]:
        return self._margin.standardise(z), *self._margin.shapes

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


@dataclass(frozen=True)
class Mirrored(Law):
    """The law of -Z: its survival function is the cdf of Z."""

    law: Law

    @property
    def name(self) -> str:
        return f"mirrored({self.law.name})"

    @property
    def shapes(self) -> tuple[Parameter, ...]:
        return self.law.shapes

    @property
    def bounds(self) -> tuple[float, float]:
        return -self.law.bounds[1], -self.law.bounds[0]

    @property
    def exact_derivatives(self) -> bool:
        return self.law.exact_derivatives

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        low, high = self.law.support(*shapes)
        return -high, -low

    def admits(self, *shapes: Value) -> Value:
        return self.law.admits(*shapes)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        opposite, log_hazard = self.law.hazards(-z, *shapes)
        cumulative = -log_cdf(self.law.log_cumulative_hazard(-z, *shapes, known=opposite))
        log_hazard = np.where(opposite >= np.inf, -np.inf, log_hazard - opposite + cumulative)
        deep = (cumulative > DEEP) & (cumulative < np.inf)
        return cumulative, recompute(log_hazard, deep, self.law._log_tiny_growth, -z, *shapes)

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if any_jet(z, *shapes):
            return self._hazards(z, *shapes)[0]
        return self.law.reversed_cumulative(-z, *shapes)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return self.law.cumulative_hazard(-z, *shapes)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return -self.law.cumulative_hazard(-z, *shapes)

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.law.hazards(-z, *shapes)[1]

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return self.law.log_density(-z, *shapes)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return -self.law.reversed_inverse(log_cumulative, *shapes)
