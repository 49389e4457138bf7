"""Nodes and weights for means over a copula mixed with a frailty."""

from functools import cache
from typing import Any

import numpy as np
from scipy import special, stats

from ..._numerics.jet import Array, Value
from ..._numerics.quadrature import exponential_rule
from ..._numerics.special import softplus
from ..dependence import Dependence, Values
from ..entries import on_new_axis
from ..frailties.frailty import LOG_RANGE

#: A rule whose weights miss 1 by more has not resolved the density.
MASS_TOLERANCE = 1e-6


def representable(log_x: Array) -> Array:
    """Hazards get so far out only in a power-law tail, where ratios of terms no longer change."""
    return np.clip(log_x, -LOG_RANGE, LOG_RANGE)


@cache
def gap_rule(step: float = 0.25) -> tuple[Array, Array]:
    """Nodes and weights on (0, inf). A log scale near 0 resolves a narrow ridge on the diagonal."""
    t = np.arange(-15.6, 16.5, step)
    left, right = np.exp(-12.0 - t), np.exp(t / 2 - 5.0)
    u = t - left + right
    return softplus(u), step * special.expit(u) * (1 + left + right / 2)


def ordered_pairs(
    model: Dependence, theta: Values, far: bool = False
) -> tuple[Array, Array, Values]:
    """The larger and the smaller log hazard of a pair, on two new last axes, and their weights
    where the first and where the second component is the larger.

    The larger runs over the margin's quantiles. The law of the gap is free of the frailty.
    """
    (nodes, weights), (gaps, spacing) = exponential_rule(far), gap_rule()
    theta, weights = on_new_axis(on_new_axis(theta)), weights[:, None]
    larger = model.conditional_inverse(0, nodes[:, None], {}, theta)
    log_x = representable(larger)
    pair = np.exp(log_x), np.exp(log_x - gaps)
    log_total = model.conditional(0, log_x, {}, theta)
    log_margin = model.conditional_slope(0, log_x, log_total, {}, theta) - np.exp(log_total)

    def masses(pair: Values) -> Array:
        log_given = model.log_term(pair, [True, True], theta) - log_margin + (log_x - gaps)
        found = weights * np.exp(log_given) * spacing
        return np.where(np.isnan(found) & (weights < 1e-13), 0.0, found)

    first = masses(pair)
    return larger, larger - gaps, (first, first if model.exchangeable else masses(pair[::-1]))


def pair_rule(model: Dependence, theta: Values, far: bool) -> tuple[list[Array], Array]:
    larger, smaller, masses = ordered_pairs(model, theta, far)
    larger, smaller, *masses = (
        value.reshape(*value.shape[:-2], -1)
        for value in np.broadcast_arrays(larger, smaller, *masses)
    )
    logs = [np.concatenate(pair, axis=-1) for pair in ((larger, smaller), (smaller, larger))]
    return logs, np.concatenate(masses, axis=-1)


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
    logs = dependence.draw(2**17, on_new_axis(theta), _Sobol(dependence.dim + 8))
    return list(np.broadcast_arrays(*logs)), np.full(2**17, 2.0**-17)
