"""Independent components. With one component, this is the univariate case."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.special import log_cdf
from .dependence import Dependence, Values


@dataclass(frozen=True)
class Independence(Dependence):
    dim: int = 1
    name = "independence"
    independent = additive = True

    def log_term(self, cumulative: Values, observed: Values, theta: Values) -> Value:
        return -reduce(add, cumulative)

    def log_box(
        self, cumulative: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Value:
        factors = (log_cdf(log_width) for log_width in log_widths if log_width is not None)
        return reduce(add, factors, self.log_term(cumulative, observed, theta))

    def conditional(
        self, cumulative: Array, log_cumulative: Array, given: Values, theta: Values
    ) -> tuple[Array, Array]:
        return log_cumulative, np.zeros_like(cumulative)

    def conditional_inverse(self, log_target: Array, given: Values, theta: Values) -> Array:
        return log_target
