"""Evaluate each case of a formula only where it applies, on arrays or jets."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .jet import Array, Jet, Value, apply_linear, spliced, value_of
from .ranges import greatest, least


def shape_of(*values: Value) -> tuple[int, ...]:
    shapes = {np.shape(x) for x in map(value_of, values) if not isinstance(x, float)}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def leaves(arguments: Sequence[Any]) -> Iterator[Value]:
    for item in arguments:
        yield from leaves(item) if isinstance(item, list | tuple) else [item]


def take(x: Any, shape: tuple[int, ...], index: Array) -> Any:
    """Pick the flat `index` out of `x` broadcast to `shape`. Lists and tuples are taken apart."""
    if isinstance(x, list | tuple):
        return [take(item, shape, index) for item in x]

    def pick(array: Value) -> Value:
        if not isinstance(array, np.ndarray) or array.ndim == 0:
            return array
        if array.size == 1:
            return array.ravel()[0]
        return (array if array.shape == shape else np.broadcast_to(array, shape)).take(index)

    return apply_linear(pick, x)


def merge(shape: tuple[int, ...], parts: Sequence[tuple[Array, Value]]) -> Value:
    """Undo `take`: lay each (flat index, values) part into one array or jet."""

    def lay(pieces: Sequence[tuple[Array, Value]]) -> Array:
        whole = np.zeros(shape)
        flat = whole.reshape(-1)
        for index, values in pieces:
            flat[index] = values
        return whole

    def lay_entries(order: str) -> dict[Any, Array]:
        pieces: dict[Any, list[tuple[Array, Value]]] = {}
        for index, jet in jets:
            for key, entry in getattr(jet, order).items():
                pieces.setdefault(key, []).append((index, entry))
        return {key: lay(found) for key, found in pieces.items()}

    value = lay([(index, value_of(part)) for index, part in parts])
    jets = [(index, part) for index, part in parts if isinstance(part, Jet)]
    return Jet(value, lay_entries("first"), lay_entries("second")) if jets else value


def by_case(case: Value, function: Callable[..., Value], *arguments: Any) -> Value:
    """Return ``function(c, *arguments)`` on the elements where `case` is c, for each c.

    `case` holds small non-negative integers or booleans, and has the shape of the result.
    """
    case = np.asarray(case)
    low, high = (int(least(case)), int(greatest(case))) if case.size else (0, 0)
    if low == high:
        return function(high, *arguments)
    parts = []
    for c in (low, high) if high == low + 1 else np.unique(case).tolist():
        index = np.flatnonzero(case == c)
        parts.append((index, function(c, *take(arguments, case.shape, index))))
    return merge(case.shape, parts)


def recompute(
    result: Value, where: Value, function: Callable[..., Value], *arguments: Any
) -> Value:
    """Return `result` with ``function(*arguments)`` in the places, usually few, marked `where`."""
    if not np.count_nonzero(where):
        return result
    shape = shape_of(result, where)
    where = where if np.shape(where) == shape else np.broadcast_to(where, shape)
    index = where.ravel().nonzero()[0]

    def replaced(old: Value, new: Value) -> Array:
        whole = np.full(shape, old, dtype=float)
        whole.reshape(-1)[index] = new
        return whole

    return spliced(replaced, result, function(*take(arguments, shape, index)))
