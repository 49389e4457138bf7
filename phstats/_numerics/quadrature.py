"""Fixed quadrature rules, which take whole arrays of integrands and carry derivatives."""

from functools import cache

import numpy as np
from scipy import special

from .jet import Array


@cache
def legendre(count: int) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on (0, 1)."""
    return special.roots_sh_legendre(count)


@cache
def legendre_functionals(count: int) -> Array:
    """Rows that take values at those nodes to the mean and the last two Legendre coefficients."""
    nodes, weights = legendre(count)
    return weights * special.eval_sh_legendre([[0], [count - 2], [count - 1]], nodes)


@cache
def exponential_rule(far: bool = False) -> tuple[Array, Array]:
    """Nodes log(E) and weights for the mean of a function of a unit exponential E.

    The trapezoid rule in log(E) converges geometrically for the smooth functions met here. A
    change of variable thins the nodes where E is too small to matter. It reaches tail
    probabilities of 1e-20, or with `far` of 1e-260.
    """
    u = np.arange(-18.4, 6.45, 0.1) if far else np.arange(-15.6, 4.5, 0.2)
    thinning = np.exp(-12.0 - u)
    nodes = u - thinning
    weights = np.exp(nodes - np.exp(nodes)) * (1 + thinning)
    return nodes, weights / weights.sum()
