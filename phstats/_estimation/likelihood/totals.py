"""Sum the derivatives of rows into a score and a Hessian.

A *bordered* matrix holds all three sums: the value at [0, 0], the gradient in the rest of the first
row and column, and the Hessian in what is left. Its first axis is for the samples.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet, Value, value_of
from ..._numerics.products import inner
from .predictors import FIRST_VARIABLE, Design, Predictors


class Terms(NamedTuple):
    """A part of the log-likelihood, of `shape` (component, sample, row), and its parameters."""

    jet: Value
    shape: tuple[int, ...]
    predictors: Predictors
    design: Design | None

    def total(self, weights: Array | None) -> Array:
        terms = np.broadcast_to(value_of(self.jet), self.shape)
        return (terms if weights is None else terms * weights).sum(axis=-1).sum(axis=0)

    def by_row(self, order: int) -> tuple[Array, Array]:
        """Each row's value and slopes on a third axis, and their places in a bordered vector."""
        values = np.broadcast_to(value_of(self.jet), self.shape)[:, :, None]
        if not order or not isinstance(self.jet, Jet):
            return values, np.zeros((len(values), 1), int)
        slopes = self.predictors.slopes(self.jet.first, self.design, self.shape, order)
        return np.concatenate([values, slopes], axis=2), _bordered(self.predictors.positions)

    def sums(self, weights: Array | None, size: int, order: int) -> Array:
        """The bordered matrix for `size` free parameters."""
        jet = self.jet if isinstance(self.jet, Jet) else Jet(self.jet, {}, {})
        if order == 1:
            jet = Jet(jet.value, {i - FIRST_VARIABLE[1]: x for i, x in jet.first.items()}, {})
        entries, rows = [jet.value, *jet.first.values(), *jet.second.values()], self.predictors.rows
        table = np.empty((len(entries), *self.shape))
        for k, entry in enumerate(entries):
            table[k] = entry
        if weights is not None:
            table *= weights
        table = table.transpose(1, 2, 0, 3)
        if self.design is None:
            products = [table.sum(axis=-1)]
        else:
            features = self.design.features
            products = [inner(table, features)]
            for k, (i, j) in enumerate(jet.second, 1 + len(jet.first)):
                if rows[i] and rows[j]:
                    weighted = features[:, :, rows[i]] * table[:, :, k, None]
                    products.append(inner(weighted, features[:, :, rows[j]]))
        flat = [part.reshape(*self.shape[:2], -1) for part in products]
        flat.append(np.zeros((*self.shape[:2], 1)))
        spans = tuple([own and (own.start, own.stop) for own in rows])
        places = _places(tuple(jet.first), tuple(jet.second), spans)
        local = np.concatenate(flat, axis=-1).take(places, axis=-1)
        return _scatter(local, _bordered(self.predictors.positions), size)


@lru_cache(maxsize=256)
def _places(
    first: tuple[int, ...],
    second: tuple[tuple[int, int], ...],
    rows: tuple[tuple[int, int] | None, ...],
) -> Array:
    """Where each cell of a bordered matrix is among the products of `Terms.sums`, or -1 for zero.

    `rows` has each variable's range of features, or None if its only feature is the row of ones.
    """
    # The border counts as one more variable, the first, with no features.
    features = [np.arange(*own or (0, 1)) for own in (None, *rows)]
    ends = list(accumulate(map(len, features), initial=0))
    width = max(own[-1] for own in features) + 1
    pairs = [(0, 0), *((i + 1, 0) for i in first), *((i + 1, j + 1) for i, j in second)]
    places, offset = np.full((ends[-1], ends[-1]), -1), len(pairs) * width
    for k, (i, j) in enumerate(pairs):
        block = k * width + features[i][:, None] + features[j]
        if features[i][0] and features[j][0]:
            block, offset = offset + np.arange(block.size).reshape(block.shape), offset + block.size
        down, across = slice(ends[i], ends[i + 1]), slice(ends[j], ends[j + 1])
        places[down, across], places[across, down] = block, block.T
    return places


class Coupling(NamedTuple):
    """The Hessian that a function of several arguments owes to its own curvature."""

    #: By argument, its slopes (sample, parameter, row) and the positions of those parameters.
    slopes: Sequence[Array]
    positions: Sequence[Array]
    #: The function's second derivatives in its arguments, each (1, sample, row) or less.
    second: Mapping[tuple[int, int], Value]
    weights: Array | None

    def sums(self, count: int, size: int) -> Array:
        ends = list(accumulate(map(len, self.positions), initial=0))
        rows = self.slopes[0].shape[-1]
        matrix, left = np.zeros((count, ends[-1], ends[-1])), np.empty((ends[-1], count, rows))
        for j, right in enumerate(self.slopes):
            start, end = ends[j], ends[j + 1]
            for i in range(j + 1):
                own, curvature = left[ends[i] : ends[i + 1]], self.second.get((i, j), 0.0)
                np.multiply(self.slopes[i].transpose(1, 0, 2), curvature, out=own)
            weighted = right if self.weights is None else right * self.weights[:, None]
            block = inner(left[:end].transpose(1, 0, 2), weighted)
            matrix[:, :end, start:end], matrix[:, start:end, :end] = block, block.mT
        return _scatter(matrix[None], np.concatenate(self.positions)[None] + 1, size)


def _bordered(positions: Array) -> Array:
    places = np.zeros((len(positions), positions.shape[1] + 1), int)
    places[:, 1:] = positions + 1
    return places


def _scatter(local: Array, places: Array, size: int) -> Array:
    """Add each component's matrix into a bordered one. Parameters that share a place add up."""
    count, size = local.shape[1], size + 1
    cells = (places * size)[:, None, :, None] + places[:, None, None, :]
    if count > 1:
        cells = cells + np.arange(0, count * size * size, size * size)[:, None, None]
    totals = np.bincount(cells.ravel(), local.ravel(), count * size * size)
    return totals.reshape(count, size, size)
