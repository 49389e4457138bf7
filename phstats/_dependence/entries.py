"""Helpers for the lists, with an entry for each component, that dependence models take."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeAlias

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.subsets import by_case, shape_of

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


def by_pattern(flags: Values, function: Callable[..., Value], *arguments: Values | None) -> Value:
    """``function(pattern, *arguments)`` on the rows that share each pattern of the `flags`."""
    if all(flag is False or flag.all() or not flag.any() for flag in flags):
        return function([flag is not False and bool(flag.all()) for flag in flags], *arguments)
    shape = shape_of(*flags, *(x for values in arguments for x in values or ()))
    if len(flags) > 2:
        table = np.stack([np.broadcast_to(flag, shape).ravel() for flag in flags], axis=1)
        rows, case = np.unique(table, axis=0, return_inverse=True)
        patterns, case = rows.tolist(), case.reshape(shape)
    else:
        patterns = list(np.ndindex((2,) * len(flags)))
        case = np.broadcast_to(reduce(lambda code, flag: 2 * code + flag, flags, 0), shape)
    return by_case(case, lambda c, *rest: function(patterns[c], *rest), *arguments)


def exponentials(rng: Any, size: Any) -> Array:
    """Unit exponential draws, none of which is 0."""
    return rng.standard_exponential(size) + 1e-20
