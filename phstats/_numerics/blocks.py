"""Cut large arrays into blocks that fit the cache.

The cuts depend on the size alone, so results do not depend on the number of threads.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .jet import Array, Value
from .threads import map_threads, quietly

BLOCK = 32_768

# glibc returns freed memory to the system, and faults it in again for the next block, until it has
# seen one large allocation freed. The pages of this one are never touched.
np.empty(4_000_000)


def slices(size: int, block: int = BLOCK) -> list[slice]:
    """Cover ``range(size)`` with pieces of nearly equal length, none above `block`."""
    count = max(-(-size // block), 1)
    return [slice(size * i // count, size * (i + 1) // count) for i in range(count)]


def flatten(x: Value, shape: tuple[int, ...]) -> Value:
    """Broadcast to `shape` and flatten, without a copy where possible. Scalars stay scalars."""
    if not getattr(x, "ndim", 0):
        return x
    return (x if x.shape == shape else np.broadcast_to(x, shape)).reshape(-1)


def cut(x: Value, rows: slice | Array) -> Value:
    return x[rows] if getattr(x, "ndim", 0) else x


def fill(
    function: Callable[[slice], Value], shape: tuple[int, ...], *trailing: int, block: int = BLOCK
) -> Array:
    """Build an array of `shape` plus `trailing` axes from ``function(flat rows)``."""
    result = np.empty((math.prod(shape), *trailing))

    def fill_block(rows: slice) -> None:
        result[rows] = function(rows)

    if 0 < len(result) <= block:
        quietly(fill_block, slice(0, len(result)))
    elif len(result):
        map_threads(fill_block, slices(len(result), block))
    return result.reshape(shape + trailing)


def elementwise(
    function: Callable[..., Value], first: Array, *others: Value, size: int = 2 * BLOCK
) -> Array:
    """Apply `function` to arguments that broadcast. It sees `first` as a non-empty vector.

    A single value comes as a vector of length one, so that work on it alone is done once. The
    default `size` of a block holds as many values as a block of pairs.
    """
    first = np.asarray(first)
    arrays = {i: x for i, x in enumerate(others) if not isinstance(x, float)}
    shape = np.broadcast(first, *arrays.values()).shape
    single = first.size == 1
    first = first.flatten() if single else flatten(first, shape)
    flat = {i: flatten(x, shape) for i, x in arrays.items()}

    def block(rows: slice) -> Value:
        arguments = list(others)
        for i, x in flat.items():
            arguments[i] = cut(x, rows)
        return function(first if single else first[rows], *arguments)

    return fill(block, shape, block=size)


def fill_random(
    function: Callable[[slice, Any], Value], rng: Any, shape: tuple[int, ...], *trailing: int
) -> Array:
    """As `fill`, with a random stream for each block as the second argument."""
    if math.prod(shape) <= BLOCK:
        return fill(lambda rows: function(rows, rng), shape, *trailing)
    entropy = int.from_bytes(rng.bytes(16))
    return fill(
        lambda rows: function(rows, np.random.default_rng([entropy, rows.start])), shape, *trailing
    )
