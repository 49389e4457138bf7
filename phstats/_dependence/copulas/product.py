"""Components that are independent given their frailty."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value
from ..dependence import Values, exponentials
from ..frailties.frailty import Frailty
from ..independence import Independence
from .archimedean import Archimedean
from .logs import finite_log


@dataclass(frozen=True)
class Product(Archimedean):
    name = "independence"
    parameters = ()

    def log_given(self, x: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
        return Independence(len(x)).log_box(x, observed, log_widths, ())

    def log_term(
        self, frailty: Frailty, x: Values, observed: Values, shape: Value, theta: Value
    ) -> Value:
        return frailty.log_moment(sum(observed), reduce(add, x), shape)

    def _log_derivative(
        self, frailty: Frailty, order: Value, log_t: Value, shape: Value, theta: Value
    ) -> Value:
        return frailty.log_moment(order, np.exp(log_t), shape)

    def _to_sum(
        self, x: Values, observed: Values, log_widths: Values, theta: Value
    ) -> tuple[Value, Values, Value]:
        return finite_log(reduce(add, x)), [w for w in log_widths if w is not None], 0.0

    def draw(self, dim: int, size: int, theta: Value, rng: Any) -> list[Array]:
        return [np.log(exponentials(rng, size)) for _ in range(dim)]

    def kendall_tau(self, frailty: Frailty, shape: Array, theta: Array) -> Array | None:
        return frailty.kendall_tau(shape)

    def tail_dependence(self, lower: Value, upper: Value, theta: Array) -> tuple[Array, Array]:
        return -2 * np.expm1((lower - 1) * np.log(2)) + 0.0, np.exp2(-upper)
