"""The mass of a tail over the density at its start, from the log density alone.

A tail is integrated in y, the log of the distance from a pivot: the end of the support if that is
finite, else a point behind the start. Light and power-law tails alike then fall like exp(-rate*y).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from .._numerics.blocks import slices
from .._numerics.jet import Array, Jet, Value, as_jet, value_of
from .._numerics.special import log_sum_first_axis
from .._numerics.subsets import take

#: A rule that agrees this well with the one of half its nodes has converged.
CONVERGED = 1e-9
#: Below this log density, its rounding passes the error of Laplace's approximation.
_ASYMPTOTIC = -1e5
#: The steps of the rules that are tried in turn.
STEPS = (1 / 6, 1 / 12, 1 / 48)
_NEGLIGIBLE = -45.0


@dataclass
class _Integrand:
    """The integrands of tails, in rows, with the points of each along the second axis."""

    log_density: Callable[..., Array]
    z: Array
    start: Array
    pivot: Array
    #: 1 where the tail leaves the pivot, -1 where it nears it.
    sense: Array
    shapes: list[Value]

    @classmethod
    def of(
        cls, log_density: Callable[..., Array], z: Array, start: Array, *rest: Value
    ) -> "_Integrand":
        end, other, *shapes = rest
        sense = np.where(np.isfinite(end), -1.0, 1.0) + np.zeros_like(z)
        shapes = take(shapes, z.shape, np.arange(len(z)))
        given = z[:, None], start[:, None], _pivot(z, end, other)[:, None], sense[:, None]
        return cls(log_density, *given, [x[:, None] if np.ndim(x) else x for x in shapes])

    def rows(self, index: Array) -> "_Integrand":
        z, start, pivot, sense = (x[index] for x in (self.z, self.start, self.pivot, self.sense))
        shapes = [shape[index] if np.ndim(shape) else shape for shape in self.shapes]
        return _Integrand(self.log_density, z, start, pivot, sense, shapes)

    def at(self, y: Array) -> tuple[Array, Array, Array]:
        """The log integrand over that at z; the y to which x was rounded; x itself."""
        arm, log_stretch = self.z - self.pivot, self.sense * y
        x = np.where(
            log_stretch > -0.5,
            self.z + arm * np.expm1(log_stretch),
            self.pivot + arm * np.exp(log_stretch),
        )
        actual = np.where(
            log_stretch > -0.5, np.log1p((x - self.z) / arm), np.log((x - self.pivot) / arm)
        )
        inside = np.isfinite(actual)
        fall = self.log_density(np.where(inside, x, self.z), *self.shapes) - self.start + actual
        return np.where(inside, fall, np.nan), self.sense * actual, x


def log_mills_ratio(
    log_density: Callable[..., Array],
    z: Array,
    start: Array,
    end: Value,
    other: Value,
    *shapes: Value,
) -> tuple[Array, Array]:
    """Return log(mass between z and `end` / density at z), and the mass's relative error.

    `z` is a vector with log densities `start`, and `other` is the support's other end.
    """
    tails = _Integrand.of(log_density, z, start, end, other, *shapes)
    ratio, error = np.full(len(z), np.nan), np.full(len(z), np.inf)
    far = start < _ASYMPTOTIC
    for method, chosen in (_laplace, far), (_integrate, ~far):
        index = np.flatnonzero(chosen & np.isfinite(start))
        for rows in slices(len(index), 1024) if len(index) else ():
            ratio[index[rows]], error[index[rows]] = method(tails.rows(index[rows]))
    error = np.where(np.isfinite(ratio), error, np.inf)
    return ratio + np.log(np.abs(z - tails.pivot[:, 0])), error


def log_mills_jet(
    log_density: Callable[..., Value], step: float, z: Value, start: Value, *rest: Value
) -> Jet:
    """`log_mills_ratio` on jets, by one rule and with no check: the caller must compare values."""
    end, other, *shapes = rest
    tails = _Integrand.of(log_density, *map(value_of, (z, start, *rest)))
    (u, weights), unit = _rule(step), _unit(_decay_rate(tails))
    fall, _, x = (array.T for array in tails.at(u * unit))
    log_weights = np.log(weights * unit).T
    # Derivatives may overflow where the mass has ended, so z stands in for those nodes.
    used = np.logical_and.accumulate(fall > _NEGLIGIBLE)
    nodes = slice(max(used.sum(axis=0).max(), 1))
    log_stretch = np.where(used, (u * unit * tails.sense).T, 0.0)[nodes]
    log_weights = np.where(used, log_weights, -np.inf)[nodes] + log_stretch
    arm = z - _pivot(value_of(z), end, other)
    points: Value = np.where(used, x, value_of(z))[nodes]
    if isinstance(moved := z + arm * np.expm1(log_stretch), Jet):
        points = Jet(points, moved.first, moved.second)
    terms = log_density(points, *shapes) - start + log_weights
    return as_jet(log_sum_first_axis(terms) + np.log(np.abs(arm)))


def _pivot(z: Array, end: Value, other: Value) -> Value:
    behind = np.where(np.isfinite(other), other, z - np.sign(value_of(end)) * (1 + np.abs(z)))
    return np.where(np.isfinite(end), end, behind)


def _laplace(tails: _Integrand) -> tuple[Array, Array]:
    """Two terms of the expansion, from differences of log(-log integrand), which is smooth."""
    step, depth = 2.0**-10, -tails.start[:, 0]
    fall = tails.at(step * np.array([1.0, -1.0, 2.0, -2.0]))[0]
    up, down, far_up, far_down = np.log1p(fall / tails.start).T
    slope = (8 * (up - down) - (far_up - far_down)) / (12 * step)
    rate = depth * slope + slope + (up + down) / step**2 / slope
    return -np.log(rate), ((up - down) / (2 * step * slope) - 1) ** 2 / 100


def _decay_rate(tails: _Integrand) -> Array:
    """The slope of a chord that reaches back over about one e-fold."""
    least = np.maximum(1e-7, 4 * np.abs(np.spacing(tails.z) / (tails.z - tails.pivot)))
    fall, y, _ = tails.at(-least)
    local = -fall / y
    fall, y, _ = tails.at(-np.fmax(np.minimum(1 / np.abs(local), 0.25), least))
    return np.where(fall > 0, -fall / y, local)


def _unit(rate: Array) -> Array:
    return 1 / np.where(rate > 1e-3, rate, np.fmax(-rate, 1.0))


@cache
def _rule(step: float) -> tuple[Array, Array]:
    """A double-exponential rule on (0, inf) for integrands near exp(-u)."""
    t = np.arange(-3.6, 6.0, step)
    u = np.exp(t - np.exp(-t))
    return u, step * u * (1 + np.exp(-t))


def _integrate(tails: _Integrand) -> tuple[Array, Array]:
    rate = _decay_rate(tails)
    total, error = np.empty(len(rate)), np.empty(len(rate))
    index = np.arange(len(rate))
    for step in STEPS:
        total[index], error[index] = _trapezoid(tails.rows(index), rate[index], step)
        index = index[~(error[index] < CONVERGED)]
        if not len(index):
            break
    return np.log(total), np.where(np.isnan(error), np.inf, error)


def _trapezoid(tails: _Integrand, rate: Array, step: float) -> tuple[Array, Array]:
    u, weights = _rule(step)
    unit = _unit(rate)
    y = u * unit
    fall, rounded, x = tails.at(y)
    fall = fall - rate * (y - rounded)
    # Formulas often return noise far beyond where the mass has ended.
    ended = np.logical_or.accumulate((fall < _NEGLIGIBLE) & (fall > -np.inf), axis=1)
    lost = np.logical_or.accumulate(~np.isfinite(fall), axis=1) & ~ended
    doubt = np.zeros_like(rate)
    if lost.any():
        # Where float64 gives out, go on as a power law, and see how well one has held so far.
        first = lost.argmax(axis=1)[:, None]
        level, reach = (np.take_along_axis(a, np.maximum(first - 1, 0), axis=1) for a in (fall, y))
        arm = np.abs(np.take_along_axis(x, first, axis=1) - tails.pivot)
        fall = np.where(lost, level - rate * (y - reach), fall)
        # Anywhere else, the density has truly dropped to zero.
        at_limit = (arm > 1e100) | (arm < 1e-13 * np.abs(tails.pivot) + 1e-50)
        at_limit |= level + tails.start < -600
        doubt = np.where(at_limit, np.minimum(np.abs(level + rate * reach), 1.0), 1.0)
    terms = np.where(ended, 0.0, np.exp(fall)) * weights
    total = terms.sum(axis=1)
    error = np.abs(total - 2 * terms[:, ::2].sum(axis=1)) + terms[:, -1] / step
    error += (terms * lost * doubt).sum(axis=1)
    return total * unit[:, 0], error / total
