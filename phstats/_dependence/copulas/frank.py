"""Frank's copula, whose frailty is logarithmic: psi(t) = -log(1 - c exp(-t)) / theta.

Here c = 1 - exp(-theta). A pair has formulas of its own, for a theta of either sign.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._numerics.complement import mirror
from ..._numerics.jet import Array, Value, localise, value_of
from ..._numerics.parameter import Parameter, WideParameter
from ..._numerics.special import log_cdf, log_expm1_exp, log_softplus
from ..archimedean import PERFECT, Archimedean
from ..dependence import Dependence, Given, Values
from ..differences import log_given_frailty
from ..entries import Logs, exponentials
from ..logs import log_add
from . import counts, frank_pair

_THETA = Parameter(
    "theta",
    search=(1e-6, 1e4),
    edges=(
        "the components tend to independence (only a pair can be negatively dependent)",
        PERFECT,
    ),
    offset=2.0,
)
_PAIR_THETA = WideParameter(
    "theta",
    low=-np.inf,
    search=(-1e4, 1e4),
    edges=("the components tend to perfect negative dependence", PERFECT),
)


class Frank(Archimedean):
    name, most_components, smooth_at_zero = "Frank copula", np.inf, True
    parameters = property(lambda self: (_PAIR_THETA if self.dim == 2 else _THETA,))
    symmetric = property(lambda self: self.dim == 2)
    sums_by_cluster = property(lambda self: self.dim > 2)

    def log_generator(self, H: Value, log_H: Value, theta: Values) -> Value:
        log_theta = np.log(theta[0])
        log_ratio = log_cdf(log_theta + log_cdf(log_H)) - log_expm1_exp(log_theta - H)
        return log_softplus(log_ratio)

    def log_generator_slope(self, H: Value, log_H: Value, log_t: Value, theta: Values) -> Value:
        log_scaled = np.log(theta[0]) - H
        return log_scaled - log_expm1_exp(log_scaled)

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        log_odds = _log_odds(log_t, theta[0])
        derivative = log_odds + counts.log_stirling_sum(order, log_odds, 1.0)
        return np.where(order > 0, derivative, log_softplus(log_odds)) - np.log(theta[0])

    def log_inverse_generator(self, log_t: Value, theta: Values) -> Value:
        log_rest = log_softplus(log_expm1_exp(np.log(theta[0])) + log_cdf(log_t))
        return log_softplus(log_rest - log_softplus(_log_odds(log_t, theta[0])))

    def log_frailty_mean(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        def term(log_v: Value, order: Value, log_y: Value, steps: Values) -> Value:
            return (order - 1) * log_v + log_given_frailty(log_v, log_y, steps)

        log_y = log_add(log_t, mirror(np.log(theta[0])))
        rest = counts.log_sum_from_two(term, -value_of(log_y), order, log_y, steps)
        return log_add(term(0.0, order, log_y, steps), rest) - np.log(theta[0])

    def draw_frailty(self, size: int, theta: Values, rng: Any) -> Array:
        """V is geometric, with a success probability of exp(-theta U) for a uniform U."""
        first, second = exponentials(rng, (2, size))
        return counts.draw_geometric(np.log(theta[0]) - first, np.log(second))

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        term = frank_pair.quick_term(H, observed, *theta) if self.dim == 2 else None
        return super().log_term(H, observed, theta, logs) if term is None else term

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        if self.dim != 2:
            return super().log_box(H, observed, log_widths, theta, logs)
        return localise(frank_pair.log_box, H, observed, log_widths, *theta)

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        if len(given) != 1:
            return super().conditional(component, log_H, given, theta)
        return frank_pair.conditional(log_H, *given.values(), *theta)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        if len(given) != 1:
            return super().conditional_inverse(component, log_target, given, theta)
        return frank_pair.conditional_inverse(log_target, *given.values(), *theta)

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        return (Dependence if self.dim == 2 else Archimedean).draw(self, size, theta, rng)

    def guesses(self, tau: Array) -> Sequence[Values]:
        tau = np.clip(tau, -0.98 if self.dim == 2 else 0.02, 0.98)
        return [(tau * (9 - 8 * np.abs(tau) + 3 * tau * tau) / (1 - np.abs(tau)),)]

    def kendall_tau(self, theta: Values) -> Array:
        return frank_pair.rank_correlations(*theta)[0]

    def spearman_rho(self, theta: Values) -> Array:
        return frank_pair.rank_correlations(*theta)[1]


def _log_odds(log_t: Value, theta: Value) -> Value:
    """The log odds of c exp(-t)."""
    return -log_expm1_exp(log_add(log_t, mirror(np.log(theta))))
