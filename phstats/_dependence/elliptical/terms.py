"""A row's term: the density of its observed scores, times the chance of the rest given them."""

from itertools import combinations

import numpy as np

from ..._numerics import student
from ..._numerics.jet import Value, localise
from ..._numerics.subsets import by_case, shape_of
from ..dependence import Values
from .boxes import log_box, standardised
from .orthant import inflation, log_kernel
from .scores import Scores

_LEFT_OUT, _CENSORED, _OBSERVED = range(3)


def log_given(
    count: Value, square: Value, ranges: list[Values], covariances: Values, s: Value
) -> Value:
    """The term, less half the log determinant of the observed components' correlations.

    There are `count` of those, at a squared distance from the centre. Each of the `ranges` has a
    censored component's two limits, and its mean and variance given them, as if all were normal.
    """
    term = (1.0 + count * s) * log_kernel(square, s) + student.log_constant(s, count)
    if not ranges:
        return term
    factor, spreads = inflation(square, count, s), [np.sqrt(own[3]) for own in ranges]
    lower, upper = (
        [standardised(own[end], own[2], spread * factor) for own, spread in zip(ranges, spreads)]
        for end in (0, 1)
    )
    rho = [x / (a * b) for x, (a, b) in zip(covariances, combinations(spreads, 2))]
    return term + log_box(lower, upper, rho, student.raised(s, count))


def log_pair(row: Scores, rho: Value, s: Value) -> Value:
    first, second = (
        _OBSERVED if known is True else np.where(known, _OBSERVED, np.isfinite(a) | np.isfinite(b))
        for a, b, known in zip(*row[:3])
    )
    arguments = rho, s, *row.lower, *row.upper
    case = np.asarray(3 * first + second)
    case = np.broadcast_to(case, shape_of(case, *arguments)) if case.ndim else case
    return row.offset + by_case(case, lambda c, own: localise(_pair, divmod(c, 3), *own), arguments)


def _pair(kinds: tuple[int, int], rho: Value, s: Value, *limits: Value) -> Value:
    known = [limits[j] for j in (0, 1) if kinds[j] == _OBSERVED]
    ends = [limits[j::2] for j in (0, 1) if kinds[j] == _CENSORED]
    if not known:
        return log_box(*([own[end] for own in ends] for end in (0, 1)), [rho], s) if ends else 0.0
    square, mean, variance = known[0] * known[0], rho * known[0], (1.0 - rho) * (1.0 + rho)
    if len(known) == 1:
        return log_given(1, square, [(*own, mean, variance) for own in ends], [], s)
    gap = known[1] - mean
    return log_given(2, square + gap * gap / variance, [], [], s) - 0.5 * np.log(variance)
