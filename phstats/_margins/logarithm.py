"""The law of log Z, for lifetimes whose logarithm is a standard law times a constant."""

from dataclasses import dataclass

import numpy as np

from .._numerics.jet import Array, Value
from .law import Law


@dataclass(frozen=True)
class Logarithm(Law):
    """The lifetime's shape, if it has one, is that constant, or its reciprocal if it `sharpens`."""

    standard: Law
    sharpens: bool = True

    @property
    def name(self) -> str:
        return f"scaled {self.standard.name}"

    def _standardised(self, z: Value, *shapes: Value) -> Value:
        return z if not shapes else z * shapes[0] if self.sharpens else z / shapes[0]

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        cumulative, log_hazard = self.standard.hazards(self._standardised(z, *shapes))
        for log in map(np.log, shapes):
            log_hazard = log_hazard + log if self.sharpens else log_hazard - log
        return cumulative, log_hazard

    _hazards = hazards  # right on the whole line as it stands

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.standard.cumulative_hazard(self._standardised(z, *shapes))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.standard.log_cumulative_hazard(self._standardised(z, *shapes))

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self.standard.inverse(log_cumulative) / self._standardised(1.0, *shapes)
