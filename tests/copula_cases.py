"""The copulas that the contract test runs over. A new family is one more row of `FAMILIES`."""

import numpy as np
import pytest

import phstats
from phstats import CopulaFamily
from phstats._dependence.archimedean import Archimedean
from phstats._dependence.copulas.clayton import Clayton
from phstats._dependence.dependence import Dependence
from phstats._dependence.rotated import flipped
from phstats._numerics.parameter import Parameter


class Bare(Dependence):
    """Clayton's terms with one component flipped, and no other method: it is not exchangeable."""

    name, parameters = "bare copula", (Parameter("theta", search=(1e-3, 50)),)

    def log_term(self, cumulative, observed, theta, logs=None):
        return flipped(Clayton(2), [True, False]).log_term(cumulative, observed, theta, logs)


class AliMikhailHaq(Archimedean):
    """Only a generator: psi(t) = (1 - theta) / (exp(t) - theta)."""

    name, parameters = "AMH copula", (Parameter("theta", -1, 1),)

    def log_generator(self, x, log_x, theta):
        return np.log(x + np.log1p(theta[0] * np.expm1(-x)))

    def log_derivative(self, order, log_t, theta):
        t = np.exp(log_t)
        z = theta[0] * np.exp(-t)
        return np.log1p(-theta[0]) - t - (order + 1) * np.log1p(-z) + (order == 2) * np.log1p(z)


EVERY = (0, 90, 180, 270)
#: A family, values for its parameters and the rotations to try.
FAMILIES = [
    (phstats.pareto_copula, (0.7,), (0,)),
    (phstats.clayton_copula, (1.5,), EVERY),
    (phstats.gumbel_copula, (1.8,), EVERY),
    (phstats.joe_copula, (2.2,), EVERY),
    (phstats.bb1_copula, (0.6, 1.4), EVERY),
    (phstats.frank_copula, (-4.0,), (0, 90, 270)),
    (phstats.fgm_copula, (0.3,), (0, 90, 270)),
    (phstats.independence_copula, (), (0,)),
    (phstats.gaussian_copula, (0.5,), (0, 90)),
    (phstats.t_copula, (-0.4, 4.0), (0,)),
    (phstats.skew_conditional_copula, (1.5,), (0,)),
    (CopulaFamily("bare_copula", Bare(2), joins_cdfs=False), (1.5,), (0,)),
    (CopulaFamily("amh_copula", AliMikhailHaq(2)), (0.6,), (0,)),
]
CASES = [(family.rotated(d), theta) for family, theta, degrees in FAMILIES for d in degrees]
every_copula = pytest.mark.parametrize(("family", "theta"), CASES, ids=[f.name for f, _ in CASES])
