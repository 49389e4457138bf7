"""The mean of a user's function under a joint law with one value for each parameter.

The variables are the normal scores of the Rosenblatt transform, which are independent, so neither
a scale nor strong dependence can hide the mass.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from .._margins.law import nan_if_out_of_reach, refuse
from .._margins.median_split import diverges, last_slopes
from .._margins.normal import Normal
from .._numerics.jet import Array
from .._numerics.scores import KNOTS, Means, OfScores, score_means
from .joint import Joint

#: It takes an array for each component, and they broadcast.
Integrand = Callable[..., Array]

#: These bound estimates that are far above the error. The outer one must clear the inner's noise.
_INNER_RTOL, _OUTER_RTOL = 1e-9, 1e-8
#: The most that a result may be in doubt, relatively.
_DOUBT = 1e-6
#: The widest central panels, and the most rough outer ones. A band that only some lines meet
#: looks like noise, and calls for the finer scan.
_SCANS = (0.1, 12), (0.006, 48)
#: The log of the share of its peak past which an integrand is left out.
_NEGLIGIBLE = -30.0
_MIDDLE = len(KNOTS) // 2
_log_hazard = Normal().log_cumulative_hazard


def _tails(values: Array, knots: Array) -> tuple[Array, Array, Array]:
    """The panels that matter, the mean beyond the last finite `values`, and its doubt.

    A tail goes on as the power law that it has become, and is infinite if that does not decay.
    """
    values, knots = (np.r_[x[:, _MIDDLE::-1], x[:, _MIDDLE:]] for x in (values, knots))
    depth, rows = -special.log_ndtr(-np.abs(knots)), np.arange(len(values))
    valid = np.logical_and.accumulate(np.isfinite(values), axis=1)
    last = np.maximum(valid.sum(axis=1) - 1, 0)
    logs = np.log(np.abs(values)) - depth
    log_level, slope, previous = last_slopes(logs, depth, last)
    level, bend = np.sign(values[rows, last]) * np.exp(log_level), previous - slope
    rest = np.where(slope < 0, level / -slope, 0.0)
    doubt = np.where((slope < 0) & np.isfinite(bend), np.abs(rest * bend / slope), np.abs(level))
    rest = np.where(diverges(slope, previous), level * np.inf, rest)
    peak = np.where(valid, logs, -np.inf).reshape(2, -1, _MIDDLE + 1).max(axis=(0, 2))
    matters = (logs > np.tile(peak, 2)[:, None] + _NEGLIGIBLE) | (np.abs(knots) < 5)
    below, above = np.split((matters[:, 1:] | matters[:, :-1]) & valid[:, 1:], 2)
    return np.c_[below[:, ::-1], above], np.add(*np.split(rest, 2)), np.add(*np.split(doubt, 2))


def line_means(function: OfScores, knots: Array, rtol: float, place: Any, **options: Any) -> Means:
    """The mean along each line, with its tails."""
    lines = np.arange(len(knots))
    used, rest, doubt = _tails(function(place(knots, lines) if place else knots, lines), knots)
    if not used.any():
        return Means(rest + np.nan, rest, doubt)
    found = score_means(lambda *at: function(*at)[None], knots, used, rtol, place, **options)
    value = np.where(np.isinf(rest), rest, found.value[0] + rest)
    return Means(value, found.size[0], found.doubt[0] + doubt)


def _divergence(joint: Joint, g: Integrand) -> float:
    """Follow each component into its tails, with the others low, middling and high given it.

    The result is 0 if the mean converges along all these rays.
    """
    dim, total = len(joint.margins), 0.0
    scores = np.broadcast_arrays(KNOTS, np.array([[-4.0], [0.1], [4.0]]))
    own, others = map(_log_hazard, scores)
    for j in range(dim):
        logs: dict[int, Array] = {}
        for k in (j, *range(j), *range(j + 1, dim)):
            logs[k] = joint.reachable_log(k, others if logs else own, logs)
        x = joint.quantiles([logs[k] for k in range(dim)])
        values = np.where(np.isnan(x).any(axis=0), np.nan, g(*x))
        rest = _tails(values, scores[0])[1]
        atoms = np.isinf(x[j]) & np.isinf(values) & (np.abs(KNOTS) < 7)  # as under a cure
        total += rest[~np.isfinite(rest)].sum() + values[atoms].sum()
    return total


def _pair_mean(joint: Joint, g: Integrand, scan: float, most: int) -> Means:
    inverse, theta, peak = joint.dependence.conditional_inverse, joint.theta, 1e-280

    def value_at(j: int, log: Array) -> Array:
        """A point that rounds onto an end of the support is kept inside."""
        margin = joint.margins[j]
        ends = margin.place(np.array(margin.law.support(*margin.shapes), float))
        inside = np.where(np.isfinite(ends), np.nextafter(ends, ends[::-1]), ends)
        return margin.quantile(log).clip(*inside)

    def alone(j: int, z: Array) -> Array:
        return joint.reachable_log(j, _log_hazard(z), {})

    def given_first(z: Array) -> Array:
        """The conditional means. One is NaN if its doubt could tell on the whole."""
        nonlocal peak
        log = alone(0, z[:, None])
        first = value_at(0, log)
        # Each line has a grid of its own, so that no band slips through them all.
        value, size, doubt = line_means(
            lambda x, line: g(first[line], x),
            KNOTS + 0.05 * np.sin(1e4 * z[:, None]),
            _INNER_RTOL,
            lambda z, line: value_at(1, inverse(1, _log_hazard(z), {0: log[line]}, theta)),
            scan=scan,
        )
        weight = np.exp(-z * z / 2)
        sound = np.isfinite(value + log[:, 0]) & (doubt <= _DOUBT * size)
        peak = np.max(size * weight, where=sound, initial=peak)
        sound |= np.isfinite(value + log[:, 0]) & (doubt * weight <= _OUTER_RTOL * peak)
        return np.where(sound, value, np.nan)

    def outer(z: Array, _: Array) -> Array:
        blocks = np.array_split(z.ravel(), int(z.size / (1000 * scan)) + 1)
        return np.concatenate([given_first(block) for block in blocks]).reshape(1, *z.shape)

    # Breaks in the first component are the ones that several lines of the second have in common.
    second, narrow = value_at(1, alone(1, np.linspace(-4, 4, 24)[:, None])), [np.empty((0, 2))]
    line_means(
        lambda x, line: g(x, second[line]),
        np.tile(KNOTS, (len(second), 1)),
        _OUTER_RTOL / 4,
        lambda z, _: value_at(0, alone(0, z)),
        scan=scan / 4,
        narrow=narrow,
    )
    panels, counts = np.unique(np.concatenate(narrow), axis=0, return_counts=True)
    edges = np.union1d(KNOTS, panels[counts > 1].round(13))
    used, rest, doubt = _tails(given_first(KNOTS)[None], KNOTS[None])
    used = used[:, np.searchsorted(KNOTS, edges[:-1], side="right").clip(1, len(KNOTS) - 1) - 1]
    if not np.isfinite(rest):
        return Means(rest, np.ones(1), np.zeros(1))
    if not used.any():
        return Means(rest, rest, rest + np.nan)
    found = score_means(outer, edges[None], used, _OUTER_RTOL, most=most)
    if found.doubt > 0 and scan == _SCANS[0][0]:
        return _pair_mean(joint, g, *_SCANS[1])
    return Means(found.value[0] + rest, found.size[0], found.doubt[0] + doubt)


def expect(joint: Joint, g: Integrand) -> float:
    with np.errstate(all="ignore"), nan_if_out_of_reach():
        if infinite := _divergence(joint, g):
            return infinite
        if len(joint.margins) != 2:
            logs, weights = joint.dependence.rule(joint.theta)
            return float(g(*joint.quantiles(logs)) @ weights)
        value, size, doubt = _pair_mean(joint, g, *_SCANS[0])
    if doubt <= _DOUBT * np.abs(size) + 1e-290:
        return value.item()
    refuse(
        "This expectation is out of reach: `g` is NaN or has a pole, has detail too fine to "
        "follow, or depends on a part of the tails that float64 cannot resolve."
    )
    return np.nan
