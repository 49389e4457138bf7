"""The Farlie-Gumbel-Morgenstern copula: prod(u) (1 + theta prod(1 - u)), with u = exp(-H)."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..._numerics.special import log_expm1_exp, log_softplus
from ..dependence import Dependence, Given, Values
from ..entries import Logs
from ..independence import Independence

THETA = Parameter(
    "theta",
    -1.0,
    1.0,
    closed=(True, True),
    search=(-1 + 1e-6, 1 - 1e-6),  # at the very ends, the density vanishes in two corners
    edges=(
        "the copula is at its most negative dependence, a Kendall's tau of -2/9",
        "the copula is at its most positive dependence, a Kendall's tau of 2/9",
    ),
)


def _tilts(means: Iterable[tuple[Value, Value]], theta: Value) -> tuple[Value, Value]:
    """1 + a and 1 - a, for a = theta prod(1 - 2 u), from each u and 1 - u, in positive terms."""
    high, low = 1.0 + theta, 1.0 - theta
    for u, rest in means:
        high, low = high * rest + low * u, high * u + low * rest
    return high, low


def _shares(H: Value) -> tuple[Value, Value]:
    return np.exp(-H), -np.expm1(-H)


class FGM(Dependence):
    """Past a pair, any proper subset of its components is independent."""

    name, parameters, most_components = "FGM copula", (THETA,), np.inf
    smooth_at_zero = exchangeable = True
    symmetric = property(lambda self: self.dim % 2 == 0)

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        return (self, theta) if len(components) == self.dim else (Independence(len(components)), ())

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        def means(own: Value, mask: Value, log_width: Value) -> tuple[Value, Value]:
            """Of u and 1 - u, over the entry's range of u."""
            u, rest = _shares(own)
            if log_width is not None:
                end, end_rest = _shares(own + np.exp(log_width))
                return 0.5 * (u + end), 0.5 * (rest + end_rest)
            if mask is True:
                return u, rest
            moved = u * (0.5 - 0.5 * mask)
            return u - moved, rest + moved

        tilt = _tilts(map(means, H, observed, log_widths), *theta)[0]
        return Independence().log_box(H, observed, log_widths, ()) + np.log(tilt)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        """Given all the others, u has the cdf u (1 + a (1 - u))."""
        if len(given) < self.dim - 1:
            return log_target
        high, low = _tilts((_shares(np.exp(log)) for log in given.values()), *theta)
        q, rest = _shares(np.exp(log_target))
        root = np.sqrt(high * high * rest + low * low * q)
        return log_softplus(log_expm1_exp(log_target) + np.log((high + root) / (low + root)))

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [(np.clip(4.5 * tau, -0.8, 0.8),)]

    def kendall_tau(self, theta: Values) -> Array:
        return 2 * theta[0] / 9

    def spearman_rho(self, theta: Values) -> Array:
        return theta[0] / 3

    def medial_correlation(self, theta: Values) -> Array:
        return theta[0] / 4
