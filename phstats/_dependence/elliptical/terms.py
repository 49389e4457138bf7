"""A row's term: the density of its observed scores, times the chance of the rest given them."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from ..._numerics import student
from ..._numerics.box_cox import scaled_log1p
from ..._numerics.jet import Value, localise
from ..._numerics.subsets import by_case, shape_of
from ..dependence import Values
from .boxes import log_box, standardised
from .orthant import inflation
from .scores import Scores

_LEFT_OUT, _CENSORED, _OBSERVED = range(3)


def log_given(
    count: Value,
    square: Value,
    ranges: Sequence[Values],
    covariances: Values,
    s: Value,
    log_determinant: Value = 0.0,
) -> Value:
    """The term, given the `log_determinant` of the observed components' correlations.

    There are `count` of those, at a squared distance from the centre. Each of the `ranges` has a
    censored component's two limits, and its mean and variance given them, as if all were normal.
    """
    level = student.log_constant(s, count) - 0.5 * log_determinant
    term = scaled_log1p(square, s) * (-0.5 - 0.5 * count * s) + level
    if not ranges:
        return term
    factor, spreads = inflation(square, count, s), [np.sqrt(own[3]) for own in ranges]
    lower, upper = (
        [standardised(own[end], own[2], spread * factor) for own, spread in zip(ranges, spreads)]
        for end in (0, 1)
    )
    rho = [x / (a * b) for x, (a, b) in zip(covariances, combinations(spreads, 2))]
    return term + log_box(lower, upper, rho, student.raised(s, count))


def by_kind(term: Callable[..., Value], row: Scores, *theta: Value) -> Value:
    """A pair's terms, from ``term(observed scores, censored ranges, *theta)`` on like rows."""

    def of_kinds(kinds: tuple[int, int], *arguments: Value) -> Value:
        known = [arguments[j] for j in (0, 1) if kinds[j] == _OBSERVED]
        ranges = [arguments[j:4:2] for j in (0, 1) if kinds[j] == _CENSORED]
        return term(known, ranges, *arguments[4:]) if known or ranges else 0.0

    first, second = (
        _OBSERVED if known is True else np.where(known, _OBSERVED, np.isfinite(a) | np.isfinite(b))
        for a, b, known in zip(*row[:3])
    )
    arguments = *row.lower, *row.upper, *theta
    case = np.asarray(3 * first + second)
    case = np.broadcast_to(case, shape_of(case, *arguments)) if case.ndim else case
    found = by_case(case, lambda c, own: localise(of_kinds, divmod(c, 3), *own), arguments)
    return row.offset + found


def log_pair(known: Values, ranges: Sequence[Values], rho: Value, s: Value) -> Value:
    if not known:
        return log_box([own[0] for own in ranges], [own[1] for own in ranges], [rho], s)
    square, mean, variance = known[0] * known[0], rho * known[0], (1.0 - rho) * (1.0 + rho)
    if len(known) == 1:
        return log_given(1, square, [(*own, mean, variance) for own in ranges], [], s)
    gap = known[1] - mean
    return log_given(2, square + gap * gap * (1.0 / variance), [], [], s, np.log(variance))
