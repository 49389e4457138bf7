"""Means over a dependence model, by the nodes and weights of its `rule`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from .._numerics.blocks import elementwise
from .._numerics.jet import Array, Value
from .entries import Values

#: Hazards within exp(+-LOG_ROOM) leave room for arithmetic.
LOG_ROOM = 600.0
#: A rule whose weights miss 1 by more has not resolved the density.
MASS_TOLERANCE = 1e-6
SOBOL_POINTS = 2**17


def representable(log_H: Array) -> Array:
    """Hazards get so far out only in a power-law tail, where ratios of terms no longer change."""
    return np.clip(log_H, -LOG_ROOM, LOG_ROOM)


def on_new_axis(values: Values) -> list[Array]:
    return [np.asarray(value)[..., None] for value in values]


def weighted_mean(values: Array, weights: Array) -> Array:
    """Apply a rule. Its farthest nodes, of no weight, may have overflowed."""
    return np.vecdot(np.where(np.isfinite(values) | (weights > 1e-13), values, 0.0), weights)


def rule_mean(model: Any, function: Callable[[Values, Values], Array], theta: Values) -> Array:
    """Of function(log H, theta), or NaN where the rule has not resolved the density."""

    def mean(_: Array, *theta: Value) -> Array:
        logs, weights = model.rule(theta)
        found = weighted_mean(function(logs, on_new_axis(theta)), weights)
        return np.where(np.abs(weights.sum(axis=-1) - 1) < MASS_TOLERANCE, found, np.nan)

    # Each set of parameters takes many thousand nodes.
    return elementwise(mean, np.zeros(()), *theta, size=8 if model.dim <= 2 else 1)


class SobolDraws:
    """Stands in for a random generator, and answers each call with a new Sobol' coordinate."""

    def __init__(self, dim: int) -> None:
        # A frailty, and the one within an Archimedean copula, take a few coordinates each.
        self._columns = iter(stats.qmc.Sobol(dim + 8, rng=0).random(SOBOL_POINTS).T + 2.0**-31)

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
