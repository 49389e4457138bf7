"""The mean of a user's function, integrated over probability so that no scale can hide the mass."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import integrate

from .._numerics.jet import Array
from .._numerics.special import LOG_2, log_cdf, log_hazard_of_log_cdf
from . import functions
from .law import Margin, nan_if_out_of_reach, refuse

#: The weight exp(-depth) underflows soon after this.
_DEEPEST = 700.0
#: The rest of a tail may be left out once the integrand has fallen to this share of its peak.
_NEGLIGIBLE = 1e-8


def expect(
    margin: Margin, function: Callable[[Any], Any], limits: Array, conditional: bool, **options: Any
) -> float:
    """E(function(X); limits[0] < X < limits[1]). The `options` are those of `quad`."""
    if limits[0] > limits[1]:
        backwards = expect(margin, function, limits[::-1], conditional, **options)
        return backwards if conditional else -backwards
    points = np.clip(options.pop("points", None) or [], *limits)
    cuts = np.sort([*limits, *points, *np.clip(functions.ppf(margin, np.array([0.5])), *limits)])
    log_cumulative = margin.law.log_cumulative_hazard(margin.standardise(cuts), *margin.shapes)
    if np.isnan(log_cumulative).any():
        return np.nan
    pieces = [
        _piece(margin, function, start, end, options)
        for start, end in pairwise(log_cumulative)
        if start < end
    ]
    if not pieces:
        return np.nan if conditional else 0.0
    log_units, integrals, masses = np.array(pieces).T
    units = np.exp(log_units - (log_units.max() if conditional else 0.0))
    return units @ integrals / (units @ masses if conditional else 1.0)


def _piece(
    margin: Margin, function: Callable[[Any], Any], start: float, end: float, options: Any
) -> tuple[float, float, float]:
    """A log unit, and in that unit the integral and the mass between two values of log H."""
    upper = start + end > 2 * np.log(LOG_2) or end == np.inf
    inner, outer = -np.exp([start, end]) if upper else log_cdf(np.array([end, start]))

    sizes: dict[float, float] = {}
    missed: list[float] = []

    def integrand(depth: float) -> float:
        log_mass = np.array([inner - depth])
        with nan_if_out_of_reach():
            x = margin.quantile(np.log(-log_mass) if upper else log_hazard_of_log_cdf(log_mass))[0]
        if depth > _DEEPEST or not np.isfinite(x):
            missed.append(depth)
            return 0.0
        value = function(x) * np.exp(-depth)
        sizes[depth] = abs(value)
        return value

    span = inner - outer
    size = max(abs(integrand(min(span, 4.0) * share)) for share in (0.05, 0.3, 0.9))
    options = {"epsabs": 1e-9 * size, "limit": 200} | options  # free of the function's units
    integral = integrate.quad(integrand, 0.0, span if span < _DEEPEST else np.inf, **options)[0]
    if missed and not (sizes and sizes[max(sizes)] <= _NEGLIGIBLE * max(sizes.values())):
        refuse(
            f"This expectation under `{margin.law.name}` diverges, or depends on a part of the "
            "tail that is out of reach."
        )
    return inner, integral, -np.expm1(-span)
