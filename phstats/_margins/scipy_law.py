"""Any continuous scipy law as a margin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._numerics.differences import differentiate
from .._numerics.jet import Array, Value, any_jet, value_of
from .._numerics.parameter import Parameter
from . import scipy_internals
from .law import Law


@dataclass(frozen=True)
class ScipyLaw(Law):
    dist: Any
    exact_derivatives = False

    @property
    def name(self) -> str:
        return self.dist.name

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        return scipy_internals.shape_parameters(self.dist)

    @property
    def bounds(self) -> tuple[float, float]:
        return float(self.dist.a), float(self.dist.b)

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        return self.dist.support(*shapes)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        if any_jet(z, *shapes):
            point, values = value_of(z), [value_of(shape) for shape in shapes]
            low, high = self.support(*values)
            room = np.minimum(np.minimum(point - low, high - point), 1 + np.abs(point))
            scales = [room, *(np.abs(v) + (p.low < 0) for p, v in zip(self.shapes, values))]
            cumulative, log_hazard = differentiate(self._hazards, [z, *shapes], scales)
            return cumulative, log_hazard
        cumulative = -self.dist.logsf(z, *shapes)
        return cumulative, self.dist.logpdf(z, *shapes) + cumulative

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self.dist.isf(np.exp(-np.exp(log_cumulative)), *shapes)
