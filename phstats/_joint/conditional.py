"""One component's law, marginally or given the values of others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._margins.law import Law
from .._margins.proportional import prepend_shapes
from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter


@dataclass(frozen=True)
class Conditional(Law):
    """Its shapes are the dependence parameters, the others' cumulative hazards, then the law's."""

    law: Law
    dependence: Dependence
    given: int

    @property
    def name(self) -> str:
        return f"{'conditional' if self.given else 'marginal'}({self.law.name})"

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        hazard = Parameter("", closed=(True, False))
        given = [replace(hazard, name=f"given{i + 1}") for i in range(self.given)]
        return prepend_shapes([*self.dependence.parameters, *given], self.law)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.law.bounds

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        return self.law.support(*self._split(shapes)[2])

    def _split(self, shapes: Values) -> tuple[Values, Values, Values]:
        count = len(self.dependence.parameters)
        return shapes[count : count + self.given], shapes[:count], shapes[count + self.given :]

    def _logs(self, z: Array, shapes: Sequence[Value]) -> tuple[Array, Array]:
        given, theta, own = self._split(shapes)
        cumulative, log_hazard = self.law.hazards(z, *own)
        log_cumulative = self.law.log_cumulative_hazard(z, *own, known=cumulative)
        log_total, log_slope = self.dependence.conditional(cumulative, log_cumulative, given, theta)
        return log_total, log_hazard + log_slope

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        log_total, log_hazard = self._logs(z, shapes)
        return np.exp(log_total), log_hazard

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self._logs(z, shapes)[0]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        given, theta, own = self._split(shapes)
        inner = self.dependence.conditional_inverse(log_cumulative, given, theta)
        return self.law.inverse(inner, *own)
