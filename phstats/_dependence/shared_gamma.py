"""Components that are independent given a gamma frailty.

Given any events and survivals the frailty is still gamma, so boxes, conditional laws and their
quantiles have closed forms that other mixtures lack.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.special import log_expm1_exp, log_softplus
from .dependence import Values
from .mixture import Mixture
from .pareto_intervals import log_interval_factor


@dataclass(frozen=True)
class SharedGamma(Mixture):
    def _posterior(self, events: Value, cumulative: Values, theta: Values) -> tuple[Value, Value]:
        """The shape and the rate of the frailty's law, given these hazards and so many events."""
        variance, scale = theta
        shape = 1.0 / variance
        return shape + (events + self.frailty.power), reduce(add, cumulative, shape / scale)

    def log_box(
        self, cumulative: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Value:
        shape, rate = self._posterior(sum(observed), cumulative, theta)
        log_rate = np.log(rate)
        log_reaches = [value - log_rate for value in log_widths if value is not None]
        return self.log_term(cumulative, observed, theta) + log_interval_factor(log_reaches, shape)

    def log_hazard_shares(self, cumulative: Values, theta: Values) -> list[Array]:
        shape, rate = self._posterior(0, cumulative, theta)
        return [np.where(rate < np.inf, np.log(shape / rate), np.nan)] * self.dim

    def conditional(
        self, cumulative: Array, log_cumulative: Array, given: Values, theta: Values
    ) -> tuple[Array, Array]:
        shape, rate = self._posterior(len(given), given, theta)
        log_shape = np.log(shape)
        log_total = log_shape + log_softplus(log_cumulative - np.log(rate))
        return log_total, log_shape - np.log(rate + cumulative)

    def conditional_inverse(self, log_target: Array, given: Values, theta: Values) -> Array:
        shape, rate = self._posterior(len(given), given, theta)
        return log_expm1_exp(log_target - np.log(shape)) + np.log(rate)
