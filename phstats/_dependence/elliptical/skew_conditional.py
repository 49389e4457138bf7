"""The copula with density 2 Phi(skew z1 z2), where each z is a normal score.

Given z1, z2 is skew-normal with shape skew z1. Its tail is then an orthant of a normal pair.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from ..._numerics import student
from ..._numerics.jet import Array, Value
from ..._numerics.parameter import WideParameter
from ..._numerics.quadrature import exponential_rule
from ..._numerics.special import LOG_2, log1mexp, log_sum
from ..._numerics.subsets import recompute, shape_of
from ..dependence import Dependence, Values
from ..entries import Logs
from .boxes import log_box, log_mean_within, turned_up
from .orthant import log_orthant
from .scores import scores
from .terms import by_kind

SKEW = WideParameter(
    "skew",
    -np.inf,
    search=(-1e6, 1e6),
    edges=(
        "the components tend to lie on opposite sides of their medians",
        "the components tend to lie on the same side of their medians",
    ),
)


class SkewConditional(Dependence):
    name = "skew-conditional copula"
    parameters = (SKEW,)
    exchangeable = symmetric = True

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        return by_kind(_term, scores(H, observed, log_widths, logs, 0.0), *theta)

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [[np.tan(np.pi * np.clip(tau, -0.45, 0.45))]]

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        first, second, judge = rng.standard_normal((3, size))
        second = np.where(judge < theta[0] * first * second, second, -second)
        return [student.log_cumulative(z, 0.0) for z in (first, second)]

    def log_density_mean(self, theta: Values) -> Array:
        return _mean(
            lambda x, _: sum(special.xlogy(p, 2 * p) for p in special.ndtr([x, -x])), *theta
        )

    def spearman_rho(self, theta: Values) -> Array:
        return 12 * _mean(lambda x, centred: centred * special.erf(x / np.sqrt(2)), *theta)

    def kendall_tau(self, theta: Values) -> Array:
        """The density less 1 is odd in each score, which makes this exact."""
        return 2 / 3 * self.spearman_rho(theta)

    def medial_correlation(self, theta: Values) -> Array:
        return _mean(lambda x, _: special.erf(x / np.sqrt(2)), *theta)


def _mean(function: Callable[[Array, Array], Value], skew: Value) -> Array:
    """Of function(skew |z1 z2|, |u1 - 1/2| |u2 - 1/2|), for independent components."""
    nodes, weights = exponential_rule()
    half = -0.5 * np.expm1(-np.exp(nodes))
    size = -special.ndtri_exp(-np.exp(nodes) - LOG_2)
    sizes, centred = np.outer(size, size), np.outer(half, half)
    return np.vectorize(lambda x: weights @ function(x * sizes, centred) @ weights, "d")(skew)


def _term(known: Values, ranges: Sequence[Values], skew: Value) -> Value:
    if len(known) == 2:
        density = LOG_2 + special.log_ndtr(skew * known[0] * known[1])
        return density - 0.5 * (known[0] * known[0] + known[1] * known[1])
    if known:
        given = _log_given(known[0], ranges[0][0], ranges[0][1], skew) if ranges else 0.0
        return given - 0.5 * known[0] * known[0]
    if len(ranges) == 1:
        return log_box(ranges[0][:1], ranges[0][1:], [], 0.0)
    # The integrand turns sharply at 0, so each side of it is integrated alone.
    (low, high), others = ranges
    blank = np.full(shape_of(low, high, *others, skew), -np.inf)
    sides = [
        recompute(blank, b > 0, _log_side, np.maximum(a, 0.0), b, *others, sign * skew)
        for sign, a, b in ((1.0, low, high), (-1.0, -high, -low))
    ]
    return log_sum(sides)


def _log_side(low: Value, high: Value, *rest: Value) -> Value:
    return log_mean_within(low, high, 0.0, _log_given, *rest)


def _log_given(known: Value, lower: Value, upper: Value, skew: Value) -> Value:
    """The log probability of a range of one score, given the other."""

    def beyond(z: Value, x: Value) -> Value:
        return LOG_2 + log_orthant(z, 0.0, x, 0.0)

    def bounded(whole: Value, upper: Value, x: Value) -> Value:
        return whole + log1mexp(whole - beyond(upper, x))

    lower, upper, sign = turned_up(lower, upper)
    x = np.arcsinh(sign * skew * known)
    whole = beyond(lower, x)
    return recompute(whole, np.isfinite(upper), bounded, whole, upper, x)
