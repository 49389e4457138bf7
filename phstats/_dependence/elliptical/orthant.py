"""P(Z1 > h, Z2 > k) for a normal or t pair, to full relative accuracy in every tail.

With rho = tanh(x), its slope in x is g(q) / (2 pi cosh(x)). Here g is exp(-q / 2) or
(1 + q / df)**(-df / 2), and q = ((h + k)**2 exp(-2x) + (h - k)**2 exp(2x)) / 4 + (h**2 + k**2) / 2.
The probability is known at rho = -1, so it is a sum of positive terms. That integral needs an
adaptive rule, so quicker ones, which subtract, go first and serve the body of the law.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from scipy import special

from ..._numerics import normal, student
from ..._numerics.blocks import cut, flatten, slices
from ..._numerics.box_cox import scaled_expm1, scaled_log1p
from ..._numerics.jet import Array, Jet, Value, any_jet, apply_linear, as_jet, compose, value_of
from ..._numerics.quadrature import legendre, legendre_functionals
from ..._numerics.special import log1mexp, log_sum, softplus
from ..._numerics.subsets import merge, recompute, shape_of
from ..._numerics.trapezoid import log_integral

#: A fixed rule's error is about the square of its last Legendre coefficients, its *roughness*.
#: A wedge can hide a cliff at its far end, so it is allowed less.
_ROUGHNESS, _WEDGE_ROUGHNESS = 3e-7, 3e-9
#: A difference that is less than this share of its terms has lost too many digits.
_LEAST_SHARE = 1e-3
#: So many values at nodes fit the cache.
_CHUNK = 2**16
#: A wedge is followed until its kernel has fallen by exp(-_DEPTH).
_DEPTH = 37.0


def log_orthant(h: Value, k: Value, x: Value, inverse_df: Value) -> Value:
    """For finite h and k, and the correlation tanh(x)."""
    arguments = h, k, x, inverse_df
    h, k, x, s = map(value_of, arguments)
    shape = shape_of(*arguments)
    s = Jet.variable(s, 3) if isinstance(inverse_df, Jet) else s
    flat = [np.broadcast_to(z, shape).ravel() for z in (h, k)]
    flat += [
        apply_linear(lambda v: np.ravel(v)[0] if np.size(v) == 1 else flatten(v, shape), v)
        for v in (x, s)
    ]
    if student.is_normal(inverse_df) and np.size(x) == 1:
        start = np.exp(-normal.cumulative_hazard(flat[0]) - normal.cumulative_hazard(flat[1]))
        value = np.log(from_independence(flat[0], flat[1], flat[2], start))
    else:
        value = _by_wedges(24, *flat)
    for rule in (partial(_by_wedges, 48), _adaptively):
        value = recompute(value, np.isnan(value), rule, *flat)
    value = apply_linear(lambda entry: entry.reshape(shape), value)
    return _with_slopes(value, arguments) if any_jet(*arguments) else value


def _log_kernel(square: Value, inverse_df: Value) -> Value:
    """log g(q)."""
    return -0.5 * scaled_log1p(square, inverse_df)


def inflation(square: Value, count: Value, inverse_df: Value) -> Value:
    """The factor on the others' spread, given `count` components at a squared distance."""
    if student.is_normal(inverse_df):
        return 1.0
    return np.sqrt((1.0 + square * inverse_df) / (1.0 + count * inverse_df))


def _with_slopes(value: Value, arguments: Sequence[Value]) -> Jet:
    """The slopes in h, k and x have closed forms, and those give the second derivatives."""
    jet = as_jet(value)
    h, k, x, s = (
        Jet.variable(v.value, ~i) if isinstance(v, Jet) else v for i, v in enumerate(arguments)
    )
    rho, stretch = np.tanh(x), 0.5 * (np.exp(x) + np.exp(-x))

    def log_edge(known: Value, other: Value) -> Value:
        gap = (other - rho * known) * stretch / inflation(known * known, 1, s)
        return student.log_density(known, s) + student.log_tail(gap, student.raised(s, 1))

    def log_corner() -> Value:
        return _log_kernel(h * h + ((k - rho * h) * stretch) ** 2, s) - np.log(2 * np.pi * stretch)

    logs = (lambda: log_edge(h, k), lambda: log_edge(k, h), log_corner)
    found = {i: logs[i]() for i in range(3) if isinstance(arguments[i], Jet)}
    jet.first |= {i: np.exp(v.value - jet.value) * (1 if i == 2 else -1) for i, v in found.items()}
    for i, log in found.items():
        for j, slope in jet.first.items():
            if i <= j:
                jet.second[i, j] = jet.first[i] * (log.first[~j] - slope)
    return compose(jet, arguments)


def _apply_rule(
    count: int, heights: Callable[..., Value], *arguments: Value
) -> tuple[Value, Array]:
    """The mean of ``heights(*arguments)`` over the nodes, and its roughness."""
    functionals, size = legendre_functionals(count), len(arguments[0])

    def sums(rows: slice) -> Value:
        own = (apply_linear(partial(cut, rows=rows), x) for x in arguments)
        return apply_linear(functionals.__matmul__, heights(*own))

    parts: list[tuple[Any, Value]] = [(rows, sums(rows)) for rows in slices(size, _CHUNK // count)]
    mean = merge((size,), [(rows, apply_linear(itemgetter(0), part)) for rows, part in parts])
    return mean, np.concatenate([np.abs(value_of(part)[1:]).sum(axis=0) for _, part in parts])


def from_independence(h: Array, k: Array, x: Value, start: Array) -> Array:
    """A normal orthant, from its `start` at x = 0, on nodes that all share. NaN if in doubt."""
    count = 10 + int(7 * np.fmin(abs(x), 4.0))
    nodes = legendre(count)[0][:, None] * x
    stretch = np.cosh(nodes)
    factors = np.hstack([-0.5 * stretch**2, stretch * np.sinh(nodes), -np.log(stretch)])
    terms = np.array([h * h + k * k, h * k, np.ones(len(h))]).T
    mean, roughness = _apply_rule(count, lambda terms: np.exp(factors @ terms.T), terms)
    unit = x / (2 * np.pi)
    return _if_trusted(start + unit * mean, start, roughness * (abs(unit) / _ROUGHNESS))


def _by_wedges(count: int, h: Array, k: Array, x: Value, s: Value) -> Value:
    """Owen's two T functions, whose integrands are gentle at any correlation. NaN if in doubt."""

    def heights(square: Array, end: Array, s: Value) -> Value:
        stretch = np.cosh(legendre(count)[0][:, None] * end)
        if isinstance(s, Jet) or student.is_normal(s):
            return np.exp(_log_kernel(stretch * stretch * square, s)) / stretch
        return np.exp(np.log1p(stretch * stretch * (square * s)) * (-0.5 / s)) / stretch

    h, k = np.atleast_1d(h, k)
    near, far = (student.log_tail(pick(h, k), s) for pick in (np.maximum, np.minimum))
    far = np.where((h < 0) != (k < 0), np.expm1(far), np.exp(far))
    total, roughness = 0.5 * (np.exp(near) + far), 0.0
    for own, other in ((h, k), (k, h)):
        steepest = np.sqrt(scaled_expm1(2 * _DEPTH, value_of(s)) * (value_of(s) + 1.0 / own**2))
        slope = (other - np.tanh(x) * own) * np.cosh(x) / own
        end = np.arcsinh(np.clip(slope, -steepest, steepest))
        if not own.all():  # the wedge is a quadrant
            total = total - np.where(own == 0, np.sign(other) / 4, 0.0)
            end = np.where((own == 0) & (other != 0), 0.0, end)
        mean, rough = _apply_rule(count, heights, own * own, end, s)
        total, roughness = total - mean * (end / (2 * np.pi)), roughness + rough * np.abs(end)
    largest = np.maximum(np.abs(value_of(far)), np.exp(value_of(near)))
    return np.log(_if_trusted(total, largest, roughness / (2 * np.pi * _WEDGE_ROUGHNESS)))


def _if_trusted(total: Value, largest_term: Array, roughness: Value) -> Value:
    """`roughness` is in units of what is allowed."""
    # Far out, a peak may lie between the nodes.
    trusted = (total > _LEAST_SHARE * largest_term) & (largest_term > 1e-20)
    trusted &= roughness * roughness < value_of(total) * largest_term
    return total if trusted.all() else np.where(trusted, total, np.nan)


def _adaptively(h: Array, k: Array, x: Value, s: Value) -> Value:
    def log_slope(t: Array, end: Array, a: Array, b: Array, least: Array, s: Value) -> Value:
        thinning = np.exp(-t)
        growth = end * special.expit(thinning - t)
        log_step = np.log1p(thinning) - softplus(thinning - t)
        log_weight = log_step + np.log(growth / (np.pi * (1.0 + growth * growth)))
        return _log_kernel((a / growth - b * growth) ** 2 + least, s) + log_weight

    sizes = np.abs(h + k) / 2, np.abs(h - k) / 2, np.maximum(h * h, k * k)
    integral = log_integral(log_slope, -4.0, 8.0, np.exp(x), *sizes, s)
    # At a correlation of -1, the event is h < Z < -k.
    near, far = (student.log_tail(z, s) for z in (np.maximum(h, k), -np.minimum(h, k)))
    return np.where(far < near, log_sum([integral, near + log1mexp(near - far)]), integral)
