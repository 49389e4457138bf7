"""The lognormal frailty, with median 1. It has no closed forms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, value_of
from ..._numerics.parameter import Parameter
from .frailty import DOMINATES, VANISHES, Frailty, standardised


@dataclass(frozen=True)
class Lognormal(Frailty):
    name = "lognormal"
    has_closed_moments = False
    parameters = (Parameter("sigma2", search=(1e-6, 1e3), edges=(VANISHES, DOMINATES), offset=0.5),)

    def _log_moment_by_order(self, order: Value, s: Value, shape: Value) -> Value:
        def tilt(log_z: Value, s: Value) -> Value:
            return s * -np.exp(np.minimum(log_z, 700.0))

        moment = self.log_mean(tilt, np.log(value_of(s)), shape, s, order=order - self.power)
        return self._mend_near_one(moment, order, s, shape)

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        log_z, square, constant = standardised(u, shape)
        return log_z, constant - 0.5 * square

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        return np.sqrt(shape) * rng.standard_normal(size)

    def guess(self, tau: Array) -> Value:
        return 2 * tau / (1 - tau) ** 2
