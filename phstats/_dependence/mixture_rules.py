"""Nodes and weights for means over a copula mixed with a frailty."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import special, stats

from .._numerics.blocks import cut, fill, flatten
from .._numerics.jet import Array, Value
from .._numerics.quadrature import exponential_rule
from .._numerics.special import softplus
from .._numerics.subsets import shape_of
from .copulas.copula import Copula
from .dependence import Dependence, Values
from .frailties.frailty import LOG_RANGE, Frailty


def few_at_a_time(function: Callable[..., Array], *values: Value, block: int = 8) -> Array:
    """Apply `function` to values that broadcast, each of which may take many thousand nodes."""
    shape = shape_of(*values)
    flat = [flatten(value, shape) for value in values]
    return fill(lambda rows: function(*(cut(x, rows) for x in flat)), shape, block=block)


def representable(log_x: Array) -> Array:
    """Hazards get so far out only in a power-law tail, where ratios of terms no longer change."""
    return np.clip(log_x, -LOG_RANGE, LOG_RANGE)


def new_axes(*values: Value) -> list[Array]:
    return [np.asarray(value)[..., None, None] for value in values]


@cache
def _gap_rule() -> tuple[Array, Array]:
    """Nodes and weights on (0, inf). A log scale near 0 resolves a narrow ridge on the diagonal."""
    t = np.arange(-15.6, 16.5, 0.25)
    left, right = np.exp(-12.0 - t), np.exp(t / 2 - 5.0)
    u = t - left + right
    return softplus(u), 0.25 * special.expit(u) * (1 + left + right / 2)


def ordered_pairs(
    frailty: Frailty, copula: Copula, shape: Value, theta: Value, far: bool = False
) -> tuple[Array, Array, Array]:
    """A rule for the larger and the smaller log hazard of a pair, on two new last axes.

    The larger runs over the margin's quantiles. The law of the gap is free of the frailty.
    """
    nodes, weights = exponential_rule(far)
    shape, theta = new_axes(shape, theta)
    larger = frailty.log_marginal_inverse(nodes[:, None], shape)
    gaps, spacing = _gap_rule()
    log_x = representable(larger)
    pair = np.exp(log_x), np.exp(log_x - gaps)
    log_density = copula.log_term(frailty, pair, [True, True], shape, theta)
    log_given = log_density - frailty.log_moment(1, pair[0], shape) + (log_x - gaps)
    masses = 2 * weights[:, None] * np.exp(log_given) * spacing
    return (
        larger,
        larger - gaps,
        np.where(np.isnan(masses) & (weights[:, None] < 1e-13), 0.0, masses),
    )


class _Sobol:
    """Stands in for a random generator, and answers each call with a new Sobol' coordinate."""

    def __init__(self, count: int) -> None:
        self._columns = iter(stats.qmc.Sobol(count, rng=0).random_base2(17).T + 2.0**-31)

    def random(self, size: Any) -> Array:
        if isinstance(size, tuple):
            return np.stack([next(self._columns) for _ in range(size[0])])
        return next(self._columns)

    def standard_exponential(self, size: Any) -> Array:
        return -np.log(self.random(size))

    def standard_normal(self, size: Any) -> Array:
        return special.ndtri(self.random(size))

    def standard_gamma(self, shape: Value, size: Any) -> Array:
        return special.gammaincinv(shape, self.random(size))


def sobol_rule(dependence: Dependence, theta: Values) -> tuple[list[Array], Array]:
    theta = [np.asarray(value)[..., None] for value in theta]
    logs = dependence.draw(2**17, theta, _Sobol(dependence.dim + 4))
    return list(np.broadcast_arrays(*logs)), np.full(2**17, 2.0**-17)
