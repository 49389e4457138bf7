"""The Pareto copula under Clayton's parameter, theta = 1 / alpha."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._numerics.jet import Array
from .._numerics.parameter import Parameter
from .dependence import Dependence, Values
from .pareto import ALPHA, Pareto

THETA = Parameter("theta", search=(1e-6, 1e4), edges=ALPHA.edges[::-1], offset=0.5)


def _at_alpha(method: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a method of `Pareto` whose last argument is theta."""

    def adapted(self: "Clayton", *arguments: Any) -> Any:
        *others, (theta,) = arguments
        return method(Pareto(self.dim), *others, [1.0 / theta])

    return adapted


@dataclass(frozen=True)
class Clayton(Dependence):
    dim: int = 2
    name = "Clayton copula"
    parameters = (THETA,)

    log_term = _at_alpha(Pareto.log_term)
    log_box = _at_alpha(Pareto.log_box)
    log_hazard_shares = _at_alpha(Pareto.log_hazard_shares)
    conditional = _at_alpha(Pareto.conditional)
    conditional_inverse = _at_alpha(Pareto.conditional_inverse)
    log_density_mean = _at_alpha(Pareto.log_density_mean)
    kendall_tau = _at_alpha(Pareto.kendall_tau)
    spearman_rho = _at_alpha(Pareto.spearman_rho)
    medial_correlation = _at_alpha(Pareto.medial_correlation)
    tail_dependence = _at_alpha(Pareto.tail_dependence)

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [(1 / alpha,) for (alpha,) in Pareto(self.dim).guesses(tau)]
