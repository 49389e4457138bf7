"""Sum the derivatives of rows into a score and a Hessian.

A row's log-likelihood is a jet in a few variables, such as a standardised value. Each variable
is linear, to first order, in some of the parameters, and its slopes in them are its features.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import numpy as np

from ..._numerics.blocks import slices
from ..._numerics.jet import Array, Jet, Value, value_of

#: On a longer product BLAS starts threads of its own, which would fight with ours.
_PRODUCT_ROWS = 2100


class Sums(NamedTuple):
    """A value for each row of a batch, with its gradient and Hessian."""

    value: Array
    gradient: Array
    hessian: Array


class Variables:
    """The variables of one block of rows, of `shape` (samples, rows)."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        #: The parameter that each feature of each variable belongs to. One may come again.
        self.slots: list[int] = []
        self._features: list[Array | None] = []

    def plain(self, value: Value, slot: int) -> Jet:
        """A parameter itself."""
        return self.linear(value, [slot], None)

    def linear(self, value: Value, slots: Sequence[int], features: Array | None) -> Jet:
        self.slots += slots
        self._features.append(features)
        return Jet.variable(value, len(self._features) - 1)

    def total(self, jet: Jet, weights: Array | None) -> Sums:
        sizes = tuple(0 if features is None else len(features) for features in self._features)
        groups, gather = _plan(tuple(jet.first), tuple(jet.second), sizes)
        entries: dict[Any, Value] = {(): jet.value, **jet.first}
        entries.update(jet.second)
        count, size = self.shape
        pieces = []
        for left, height, members in groups:
            stack = np.empty((height, count, size))
            for key, right, rows in members:
                if right is None:
                    stack[rows] = entries[key]
                else:
                    np.multiply(self._features[right], entries[key], out=stack[rows])
            if left is None:
                factor = np.ones((1, 1, size)) if weights is None else weights[None]
            else:
                factor = self._features[left] if weights is None else self._features[left] * weights
            pieces.append(_sum_of_products(stack, factor).reshape(count, -1))
        flat = np.concatenate([*pieces, np.zeros((count, 1))], axis=1)
        table = flat.take(gather, axis=1)
        return Sums(flat[:, 0], table[:, 0], table[:, 1:])

    def by_row(self, jet: Jet) -> Array:
        """Each row's gradient, with the axes (sample, slot, row)."""
        ones = np.ones((1, *self.shape))
        parts = [
            jet.first.get(i, 0.0) * (ones if features is None else features * ones)
            for i, features in enumerate(self._features)
        ]
        return np.concatenate(parts).transpose(1, 0, 2)


def _sum_of_products(left: Array, right: Array) -> Array:
    """From the axes (entry, sample, row) to (sample, left entry, right entry)."""
    left, right = left.transpose(1, 0, 2), right.transpose(1, 2, 0)
    if left.shape[-1] <= _PRODUCT_ROWS:
        return left @ right
    return reduce(add, (left[..., s] @ right[:, s] for s in slices(left.shape[-1], _PRODUCT_ROWS)))


@lru_cache(maxsize=256)
def _plan(
    first: tuple[int, ...], second: tuple[tuple[int, int], ...], sizes: tuple[int, ...]
) -> tuple[list[Any], Array]:
    """Arrange the sums as one matrix product for each variable with features, and one for the rest.

    Also return where, in those products laid end to end, the gradient and the Hessian are.
    """
    starts = list(accumulate((max(size, 1) for size in sizes), initial=0))
    members: dict[int | None, list[tuple[Any, int | None, int | None]]] = {None: [((), None, None)]}
    for i in first:
        members.setdefault(i if sizes[i] else None, []).append((i, i, None))
    for key in second:
        small, large = sorted(key, key=sizes.__getitem__)
        members.setdefault(large if sizes[large] else None, []).append((key, large, small))
    gather = np.full((starts[-1] + 1, starts[-1]), -1)
    groups, offset = [], 0
    for left, items in members.items():
        width, height, placed = 1 if left is None else sizes[left], 0, []
        for key, own, other in items:
            depth = 1 if other is None else max(sizes[other], 1)
            places = offset + height * width + np.arange(depth * width).reshape(depth, width)
            if own is not None:
                columns = slice(starts[own], starts[own + 1])
                if other is None:
                    gather[0, columns] = places[0]
                else:
                    rows = slice(starts[other], starts[other + 1])
                    gather[1:][rows, columns], gather[1:][columns, rows] = places, places.T
            right = other if other is not None and sizes[other] else None
            placed.append((key, right, slice(height, height + depth)))
            height += depth
        groups.append((left, height, placed))
        offset += height * width
    return groups, gather


def as_columns(values: Sequence[Value], samples: int) -> Array:
    """Numbers, or arrays or jets of shape (samples, 1), side by side."""
    return _laid_out([value_of(value) for value in values], samples).T


def _laid_out(entries: list[Value], samples: int) -> Array:
    """Scalars, or arrays of the shape (samples, 1), as rows."""
    if samples == 1 and all(isinstance(entry, float) for entry in entries):
        return np.array(entries)[:, None]
    table = np.empty((len(entries), samples, 1))
    for k, entry in enumerate(entries):
        table[k] = entry
    return table[..., 0]


def jacobian(values: Sequence[Value], samples: int, count: int) -> Array:
    """The slopes of jets of shape (samples, 1) in `count` variables: (sample, jet, variable)."""
    jets = [(k, value.first) for k, value in enumerate(values) if isinstance(value, Jet)]
    slopes = np.zeros((samples, len(values) * count))
    entries = [entry for _, first in jets for entry in first.values()]
    slopes[:, [k * count + i for k, first in jets for i in first]] = _laid_out(entries, samples).T
    return slopes.reshape(samples, len(values), count)


def pull_back(sums: Sums, parameters: Sequence[Jet], count: int) -> Sums:
    """Turn derivatives in `parameters` into derivatives in the variables that they are jets in."""
    samples = len(sums.value)
    slopes = jacobian(parameters, samples, count)
    hessian = slopes.transpose(0, 2, 1) @ sums.hessian @ slopes
    if entries := [entry for jet in parameters for entry in jet.second.values()]:
        owners, cells = _cells(tuple(tuple(jet.second) for jet in parameters), count)
        bends = sums.gradient.take(owners, axis=1) * _laid_out(entries, samples).T
        cells = cells + np.arange(0, hessian.size, count * count)[:, None]
        halves = np.bincount(cells.ravel(), bends.ravel(), hessian.size).reshape(hessian.shape)
        hessian += np.where(halves, halves, halves.transpose(0, 2, 1))
    return Sums(sums.value, (sums.gradient[:, None] @ slopes)[:, 0], hessian)


@lru_cache(maxsize=64)
def _cells(keys: tuple[tuple[tuple[int, int], ...], ...], count: int) -> tuple[Array, Array]:
    """For each second derivative, its parameter and its flat place in the upper triangle."""
    owners, rows, columns = np.array([(k, *key) for k, own in enumerate(keys) for key in own]).T
    return owners, rows * count + columns
