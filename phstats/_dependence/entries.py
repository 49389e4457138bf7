"""Helpers for the lists, with an entry for each component, that dependence models take."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from operator import add
from typing import Any, TypeAlias

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.ranges import greatest, least
from .._numerics.subsets import by_case, leaves, shape_of

Values: TypeAlias = Sequence[Value]
#: Each log H, where an H may have underflowed, or else None.
Logs: TypeAlias = Values | None

#: The work doubles with each interval in a row.
MOST_INTERVALS = 12


def count_intervals(log_widths: Values) -> int:
    return len([value for value in log_widths if value is not None])


def require_few_intervals(count: int) -> None:
    if count > MOST_INTERVALS:
        raise ValueError(
            f"At most {MOST_INTERVALS} components of one row can be bounded from above, as in a "
            "cdf or by left or interval censoring (or from below, under a copula that joins "
            f"cdfs); here {count} are."
        )


def with_entry(values: Values, index: int, value: Value) -> list[Value]:
    return [*values[:index], value, *values[index + 1 :]]


def largest_last(values: Values) -> list[Value]:
    """Move the largest to the end, element by element."""
    values = list(values)
    for j in range(1, len(values)):
        pair = values[j - 1], values[j]
        values[j - 1], values[j] = np.minimum(*pair), np.maximum(*pair)
    return values


def observed_sum(observed: Values, values: Values) -> Value:
    """The sum of the values whose masks are true."""
    terms = [
        x if mask is True else mask * x for mask, x in zip(observed, values) if mask is not False
    ]
    return reduce(add, terms) if terms else 0.0


def by_pattern(codes: Values, function: Callable[..., Value], *arguments: Any) -> Value:
    """``function(pattern, *arguments)`` on the rows that share each pattern of 0s, 1s and 2s."""
    if all(least(code) >= greatest(code) for code in codes):
        return function([int(max(greatest(code), 0)) for code in codes], *arguments)
    shape = shape_of(*codes, *leaves(arguments))
    if len(codes) > 4:
        table = np.stack([np.broadcast_to(code, shape).ravel() for code in codes], axis=1)
        rows, case = np.unique(table, axis=0, return_inverse=True)
        patterns, case = rows.tolist(), case.reshape(shape)
    else:  # quicker than sorting
        patterns = list(product(range(3), repeat=len(codes)))
        case = np.broadcast_to(reduce(lambda total, code: 3 * total + code, codes, 0), shape)
    return by_case(case, lambda c, *rest: function(patterns[c], *rest), *arguments)


def exponentials(rng: Any, size: Any) -> Array:
    """Unit exponential draws, none of which is 0."""
    return rng.standard_exponential(size) + 1e-20
