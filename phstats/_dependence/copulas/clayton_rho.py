"""Spearman's rho of Clayton's copula, in alpha = 1 / theta."""

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.quadrature import exponential_rule


def spearman_rho(alpha: Value) -> Array:
    """3 (3F2(1, 1, alpha; 2 alpha + 1, 2 alpha + 1; 1) - 1), by its series where that is quick."""
    alpha = np.asarray(alpha)[..., None]
    k = np.arange(120.0)
    series = 3 * np.cumprod((k + 1) * (alpha + k) / (2 * alpha + 1 + k) ** 2, axis=-1).sum(axis=-1)
    return np.where(alpha[..., 0] > 5, series, _integral(alpha))


def _integral(alpha: Array) -> Array:
    """24 times the integral of the copula below the diagonal, less 3.

    Along the ray v = r u the copula is v (1 + w (1 - u**(1 / alpha)))**-alpha, w = r**(1 / alpha).
    Both u**3 and r**2 are uniform under the weight u**2 r, and the integrand is smooth in their
    log(-log).
    """
    nodes, weights = exponential_rule()
    exponential = np.exp(nodes)
    along = -np.expm1(-exponential / (3 * alpha))[..., None]
    across = np.exp(-exponential / (2 * alpha))[..., None, :]
    return 1 + 4 * np.expm1(-alpha[..., None] * np.log1p(along * across)) @ weights @ weights
