"""Boxes by inclusion-exclusion, over corners that share one call. NaN where the sum cancels.

In a fit, the calls into NumPy cost more than their arithmetic, and a careful formula makes many.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from .._numerics.jet import Array, Jet, Value, compose, value_of
from .._numerics.subsets import shape_of
from .entries import Values

#: A sum may carry this many of its terms' rounding errors. A fit's rows are allowed more, so that
#: only improbable ones need a second formula.
TOLERATED, _TOLERATED_IN_FITS = 1e4, 1e5
#: Beyond this, the derivatives in a width may leave float64.
_WIDEST = 1e100


def log_box(model: Any, H: Values, observed: Values, log_widths: Values, theta: Values) -> Value:
    """As `Dependence.log_box`, from the `model`'s terms."""

    def log_term(H: Values, rest: Values) -> Value:
        return model.log_term(H, rest[: len(H)], rest[len(H) :])

    widths = [None if log is None else np.exp(log) for log in log_widths]
    if not is_quadrant(H, observed, log_widths):
        return log_signed_sum(log_term, H, widths, [*observed, *theta])
    ends = [start if width is None else width for start, width in zip(H, widths)]
    return log_quadrant(model, ends, observed, [width is not None for width in widths], theta)


def is_quadrant(H: Values, observed: Values, log_widths: Values) -> bool:
    """Whether the row is a pair with intervals, all of which start from 0."""
    starts = [start for start, log in zip(H, log_widths) if log is not None]
    from_zero = bool(starts) and all(isinstance(start, float) and start == 0 for start in starts)
    # An entry that counts its events stands for many members.
    return len(H) == 2 and from_zero and all(np.asarray(mask).dtype == bool for mask in observed)


def log_quadrant(model: Any, H: Values, observed: Values, below: Values, theta: Values) -> Value:
    """A pair's term where the H marked `below` are upper bounds. Its other corners are margins."""
    first, second = (mask * 1.0 for mask in below)
    term, signs = model.log_term(H, observed, theta), (1 - 2 * first, 1 - 2 * second)
    chance, both = np.exp(term), first * second
    total = chance * (signs[0] * signs[1]) + both
    for j, weight in enumerate([second * signs[0], first * signs[1]]):
        if np.count_nonzero(weight):
            margin, own = model.marginal([j], theta)
            total = total + np.exp(margin.log_term([H[j]], [observed[j]], own)) * weight
    noise = value_of(chance) * (1.0 + np.abs(value_of(term))) + both + _WIDEST**-2
    accurate = noise < _tolerated(total) * value_of(total)
    return np.log(total) if np.all(accurate) else np.log(total) + np.where(accurate, 0.0, np.nan)


def log_signed_sum(
    function: Callable[[Values, Values], Value], starts: Values, widths: Values, rest: Values
) -> Value:
    """log of the fall in exp(function(starts, rest)) over each of the `widths` that is not None."""
    sides = [j for j, width in enumerate(widths) if width is not None]
    arguments = [*starts, *rest, *(widths[j] for j in sides)]
    (far, signs), axes = _corners(len(sides)), (-1, *[1] * len(shape_of(*arguments)))
    # Each argument moves one of the function's own, at all the corners or at the far ones.
    fixed, everywhere = len(starts) + len(rest), np.ones_like(signs)
    reaches = [*((i, everywhere) for i in range(fixed)), *zip(sides, far)]
    moves = {i: move for i, move in enumerate(reaches) if isinstance(arguments[i], Jet)}
    values, moderate = list(map(value_of, arguments)), True
    for j, ends, width in zip(sides, far, values[fixed:]):
        values[j], moderate = values[j] + ends.reshape(axes) * width, moderate & (width < _WIDEST)
    moved = {own for own, _ in moves.values()}
    local = [Jet.variable(v, i) if i in moved else v for i, v in enumerate(values[:fixed])]
    terms = function(local[: len(starts)], local[len(starts) :])

    logs = value_of(terms)
    ratios = np.exp(logs - logs[0]) * signs.reshape(axes)
    total = ratios.sum(axis=0)
    noise = (np.abs(ratios) * (1.0 + np.abs(logs))).sum(axis=0)
    accurate = (noise < (_tolerated(terms) + 10 * np.abs(logs[0])) * total) & moderate
    value = np.where(accurate, logs[0] + np.log(total), np.nan)
    if not isinstance(terms, Jet):
        return value
    return compose(_with_derivatives(value, terms, ratios / total, moves), arguments)


def _tolerated(terms: Value) -> float:
    return _TOLERATED_IN_FITS if isinstance(terms, Jet) else TOLERATED


@cache
def _corners(count: int) -> tuple[Array, Array]:
    """For each of `count` sides, which corners lie at its far end. Then the corners' signs."""
    far = np.array(list(product((0.0, 1.0), repeat=count))).T
    return far, (-1.0) ** far.sum(axis=0)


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
