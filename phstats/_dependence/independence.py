"""Independent components. With one component, this is the univariate case."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.special import log_cdf
from .clusters import Clusters
from .dependence import Dependence, Given, Values
from .entries import Logs, exponentials


@dataclass(frozen=True)
class Independence(Dependence):
    dim: int = 1
    name, parameters, most_components = "independence copula", (), np.inf
    smooth_at_zero = exact_near_one = exchangeable = symmetric = independent = additive = True
    sums_by_cluster = True

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        return Independence(len(components)), ()

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        return -reduce(add, H)

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        factors = (log_cdf(log_width) for log_width in log_widths if log_width is not None)
        return reduce(add, factors, self.log_term(H, observed, theta))

    def merge_members(
        self, H: Value, logs: Value, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value, Value]:
        return clusters.total(H) if logs is None else clusters.log_total(logs), 0.0, 0.0

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        return log_H

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        return log_target

    def draw_members(self, owner: Array, place: Array, theta: Values, rng: Any) -> Array:
        return np.log(exponentials(rng, len(owner)))

    def kendall_tau(self, theta: Values) -> Array:
        return np.zeros(())

    spearman_rho = medial_correlation = log_density_mean = kendall_tau
