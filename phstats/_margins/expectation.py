"""The mean of a user's function, integrated over probability so that no scale can hide the mass.

A point is named by its depth t: the tail beyond it holds exp(-abs(t)) / 2, and t is negative
below the median. The function is first scanned for jumps and kinks, which quadrature could miss.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._numerics.breaks import elementwise_function, find_breaks
from .._numerics.jet import Array
from .._numerics.panels import integrate_panels
from .._numerics.special import LOG_2, log_cdf, log_hazard_of_log_cdf
from .law import Margin, nan_if_out_of_reach, refuse
from .median_split import diverges, last_slopes

#: Depths past the start of a tail. The weight exp(-depth) underflows soon after the last.
_KNOTS = np.r_[0:4:0.25, 4:12:0.5, 12:40:2, np.geomspace(40, 700, 20)]
#: The rest of a tail may be left out once the integrand has fallen to this share of its peak.
_NEGLIGIBLE = 1e-7
_RTOL = 1e-12


def _depth(margin: Margin, x: Array) -> Array:
    log_cumulative = margin.law.log_cumulative_hazard(margin.standardise(x), *margin.shapes)
    upper = log_cumulative > np.log(LOG_2)
    return np.where(upper, np.exp(log_cumulative) - LOG_2, log_cdf(log_cumulative) + LOG_2)


def _quantile(margin: Margin, depth: Array) -> Array:
    log_tail = -np.abs(depth) - LOG_2
    with nan_if_out_of_reach():
        return margin.quantile(
            np.where(depth > 0, np.log(-log_tail), log_hazard_of_log_cdf(log_tail))
        )


def _knots(margin: Margin, start: float, end: float, inner: float) -> Array:
    """Depths that spread from `inner`, and close in on the plateau of a law with a cure."""
    with nan_if_out_of_reach():
        plateau = _depth(margin, np.array([np.finfo(float).max]))
    knots = np.r_[inner - _KNOTS, inner + _KNOTS]
    if plateau < knots[-1]:
        knots = np.r_[knots, plateau - np.exp(-_KNOTS[_KNOTS < 30]), plateau]
    return np.unique(knots.clip(start, end))


def expect(
    margin: Margin,
    function: Callable[[Any], Any],
    limits: Array,
    conditional: bool,
    points: Sequence[float] | Array = (),
) -> float:
    """E(function(X); limits[0] < X < limits[1]). `points` are known breaks of the function."""
    if limits[0] > limits[1]:
        backwards = expect(margin, function, limits[::-1], conditional, points)
        return backwards if conditional else -backwards
    start, end = _depth(margin, limits)
    if not start < end:
        return 0.0 if start == end and not conditional else np.nan
    inner = np.clip(0.0, start, end)  # weights are relative to the one here, which may underflow

    def weight(depth: Array) -> Array:
        return np.exp(abs(inner) - np.abs(depth))

    knots = _knots(margin, start, end, inner)
    x = _quantile(margin, knots)
    # The function may be undefined at the limits and the median themselves.
    middles = (knots[1:] + knots[:-1]) / 2
    samples = _quantile(margin, middles)
    known = ~np.isnan(samples)
    evaluate, takes_arrays = elementwise_function(function, samples[known])
    sizes = np.full(len(middles), np.inf)
    sizes[known] = np.abs(evaluate(samples[known])) * weight(middles[known])
    if np.isnan(sizes[weight(middles) > _RTOL]).any():
        return np.nan
    first, last = _within_reach(np.isfinite(sizes) & ~np.isnan(x[1:] + x[:-1]), middles - inner)
    cut_short = [
        i for i, j, limit in ((first, first, start), (last - 1, last, end)) if knots[j] != limit
    ]
    if last - first >= 3:
        depths = inner + np.outer(middles[[first, last - 1]] - inner, [0.6, 0.8, 1.0])
        tails = np.interp(depths, middles, np.arange(len(middles))).round().astype(int)
        growth = last_slopes(np.log(sizes[tails]), np.abs(middles[tails]), np.array([2, 2]))[1:]
        if endless := [i for i in tails[diverges(*growth), 2] if i in cut_short]:
            return np.sum(evaluate(samples[endless]) * np.inf)
    if first == last or (sizes[cut_short] > _NEGLIGIBLE * sizes[first:last].max() + 1e-250).any():
        refuse(
            f"This expectation under `{margin.law.name}` depends on a part of the tail "
            "that is out of reach."
        )
        return np.nan
    knots, x = knots[first : last + 1], x[first : last + 1]
    masses = np.abs(np.diff(weight(knots)))
    breaks, shares = find_breaks(evaluate, x, masses, cells=256 if takes_arrays else 8)
    with nan_if_out_of_reach():
        breaks = _depth(margin, np.r_[breaks, points, x[0]])
    edges = np.unique(np.r_[knots, breaks[(knots[0] < breaks) & (breaks < knots[-1])]])
    used = ~(shares[np.searchsorted(knots, edges[:-1], side="right") - 1] < 1e-6 * _RTOL)

    def integrand(depth: Array, _: Array) -> Array:
        return (evaluate(_quantile(margin, depth)) * weight(depth))[None]

    panels = np.zeros(used.sum(), int), edges[:-1][used], edges[1:][used]
    total = integrate_panels(integrand, *panels, np.array([_RTOL])).item() if used.any() else 0.0
    mass = -np.expm1(start - inner) - np.expm1(inner - end)
    return total / mass if conditional else total * np.exp(-abs(inner)) / 2


def _within_reach(finite: Array, offsets: Array) -> tuple[int, int]:
    """The range of the run of `finite` panels that lies around an offset of zero."""
    below, above = (np.flatnonzero(~finite & side) for side in (offsets < 0, offsets >= 0))
    return below.max(initial=-1) + 1, above.min(initial=len(finite))
