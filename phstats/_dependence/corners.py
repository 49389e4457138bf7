"""Quick boxes, by inclusion-exclusion over corners that share one call. NaN where they cancel.

In a fit, the calls into NumPy cost more than their arithmetic, and a careful formula makes many.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from .._numerics.jet import Array, Jet, Value, compose, value_of
from .._numerics.subsets import shape_of
from .entries import Values, pair_ends

#: A row of a fit may carry this many of its terms' rounding errors. Only improbable rows come near.
_TOLERATED = 1e5
#: Beyond this, the derivatives in a width may leave float64.
_WIDEST = 1e100
#: `log_quadrant` is trusted above this value, and where its one difference keeps this share.
_SMALLEST, _UNCANCELLED = 1e-140, 1e-2


@cache
def _corners(count: int) -> tuple[Array, Array]:
    """For each of `count` sides, which corners lie at its far end. Then the corners' signs."""
    far = np.array(list(product((0.0, 1.0), repeat=count))).T
    return far, (-1.0) ** far.sum(axis=0)


def log_box(
    log_term: Callable[..., Value],
    starts: Values,
    observed: Values,
    log_widths: Values,
    theta: Values,
    is_copula: bool,
) -> Value:
    """As `Dependence.log_box`, or NaN where the sum cancels."""
    if is_copula and (ends := pair_ends(starts, observed, log_widths)):
        return log_pair(log_term, ends, observed, [log is not None for log in log_widths], theta)
    widths = {j: np.exp(log) for j, log in enumerate(log_widths) if log is not None}
    sides, arguments = list(widths), [*starts, *theta, *widths.values()]
    shape = shape_of(*arguments, *observed)
    (far, signs), axes = _corners(len(sides)), (-1, *[1] * len(shape))
    # Each argument moves one of the term's own, at all the corners or at the far ones.
    fixed, everywhere = len(starts) + len(theta), np.ones_like(signs)
    reaches = [*((i, everywhere) for i in range(fixed)), *zip(sides, far)]
    moves = {i: move for i, move in enumerate(reaches) if isinstance(arguments[i], Jet)}
    values, signs, moderate = list(map(value_of, arguments)), signs.reshape(axes), True
    for j, ends, width in zip(sides, far, values[fixed:]):
        values[j], moderate = values[j] + ends.reshape(axes) * width, moderate & (width < _WIDEST)
    moved = {own for own, _ in moves.values()}
    local = [Jet.variable(v, i) if i in moved else v for i, v in enumerate(values[:fixed])]
    term = log_term(local[: len(starts)], observed, local[len(starts) :])

    ratios = np.exp(term.value - term.value[0]) * signs
    total = ratios.sum(axis=0)
    noise = (np.abs(ratios) * (1.0 + np.abs(term.value))).sum(axis=0)
    accurate = (noise < _TOLERATED * total) & moderate
    value = np.where(accurate, term.value[0] + np.log(total), np.nan)
    return compose(_with_derivatives(value, term, ratios / total, moves), arguments)


def log_pair(
    log_term: Callable[..., Value], H: Values, observed: Values, below: Values, theta: Values
) -> Value:
    """A copula's term for a pair whose H are upper bounds wherever `below`, or NaN if it cancels.

    Its other corners lie on the margins, which are known.
    """
    first, second = (mask * 1.0 for mask in below)
    term, signs = log_term(H, observed, theta), (1 - 2 * first, 1 - 2 * second)
    total = np.exp(term) * (signs[0] * signs[1]) + (both := first * second)
    noise = np.exp(value_of(term)) * (1.0 + np.abs(value_of(term))) + both
    for own, weight in (H[0], second * signs[0]), (H[1], first * signs[1]):
        if np.count_nonzero(weight):
            total = total + np.exp(-own) * weight
    accurate = (noise < _TOLERATED * value_of(total)) & (total > _WIDEST**-2)
    return np.log(total) + np.where(accurate, 0.0, np.nan)


def _with_derivatives(value: Array, term: Jet, weights: Array, moves: dict[int, Any]) -> Jet:
    """They are the weighted means and covariances of the corners' own."""

    def total(corners: Array, entry: Array) -> Array:
        return (corners @ entry.reshape(len(corners), -1)).reshape(value.shape)

    slopes = {i: weights * entry for i, entry in term.first.items()}
    moments = {
        (i, j): slopes[i] * term.first[j] + weights * term.second.get((i, j), 0.0)
        for i, j in combinations_with_replacement(sorted(slopes), 2)
    }
    first = {i: total(at, slopes[own]) for i, (own, at) in moves.items() if own in slopes}
    second = {}
    for i, j in combinations_with_replacement(first, 2):
        (a, left), (b, right) = moves[i], moves[j]
        second[i, j] = total(left * right, moments[min(a, b), max(a, b)]) - first[i] * first[j]
    return Jet(value, first, second)


def log_quadrant(fall: Callable[..., Array], ends: Values, below: Values) -> Array:
    """As `log_pair` with nothing observed, for arrays, from an `Archimedean.quick_fall`."""
    low, H = ends if below[0] else ends[::-1]
    if all(below):
        low, H = np.minimum(low, H), np.maximum(low, H)
    drop = fall(H, low)
    chance = np.exp(-H) * -np.expm1(-drop)
    sound = (drop < np.inf) & (np.minimum(low, H) > _SMALLEST)
    if all(below):
        whole = -np.expm1(-low)
        chance = whole - chance
        sound &= (chance > _UNCANCELLED * whole) & (np.inf > H)
    return np.where(sound & (chance > _SMALLEST), np.log(chance), np.nan)
