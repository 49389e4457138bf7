"""The lognormal frailty, with median 1. It has no closed forms."""

from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from .frailty import DOMINATES, VANISHES, Frailty, standardised


class LognormalFrailty(Frailty):
    name = "lognormal"
    parameters = (Parameter("sigma2", search=(1e-6, 1e3), edges=(VANISHES, DOMINATES), offset=0.5),)

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        log_z, square, constant = standardised(u, shape)
        return log_z, constant - 0.5 * square

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        return np.sqrt(shape) * rng.standard_normal(size)

    def guess(self, tau: Array) -> Value:
        return 2 * tau / (1 - tau) ** 2
