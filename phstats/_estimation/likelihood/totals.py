"""Sum the derivatives of rows into a score and a Hessian.

A *bordered* matrix holds all three sums: the value at [0, 0], the gradient in the rest of the first
row and column, and the Hessian in what is left. Its first axis is for the samples.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet, Value, as_jet, value_of
from ..._numerics.products import inner
from .predictors import FIRST_VARIABLE, Design, Layout, Predictors


class Cells(NamedTuple):
    """Flat places in a bordered matrix, and for each sample what is to be added there."""

    places: Array
    values: Array


def scatter(parts: Sequence[Cells], size: int) -> Array:
    """The bordered matrices for `size` free parameters. A place may come many times."""
    places = np.concatenate([part.places for part in parts])
    values, area = np.concatenate([part.values for part in parts], axis=1), (size + 1) ** 2
    count = len(values)
    if count > 1:
        places = (places + np.arange(0, count * area, area)[:, None]).ravel()
    return np.bincount(places, values.ravel(), count * area).reshape(count, size + 1, size + 1)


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

    def sums(self, weights: Array | None, size: int, order: int) -> Cells:
        """Its share of the bordered matrix for `size` free parameters."""
        jet = as_jet(self.jet)
        if order == 1:
            jet = Jet(jet.value, {i - FIRST_VARIABLE[1]: x for i, x in jet.first.items()}, {})
        entries = [jet.value, *jet.first.values(), *jet.second.values()]
        table = np.empty((len(entries), *self.shape))
        for k, entry in enumerate(entries):
            table[k] = entry
        if weights is not None:
            table *= weights
        table, (stacked, count, _) = table.transpose(1, 2, 0, 3), self.shape
        source, places, featured = _layout(
            tuple(jet.first), tuple(jet.second), self.predictors.layout, size
        )
        sums = np.add.reduce(table, axis=-1)
        if self.design:
            features, blocks = self.design.features, [sums]
            for k, down, across in featured:
                left = table[:, :, k, None]
                left = left * features[:, :, down] if down else left
                blocks.append(inner(left, features[:, :, across]).reshape(stacked, count, -1))
            sums = np.concatenate(blocks, axis=-1)
        return Cells(places, sums.take(source, axis=-1).transpose(1, 0, 2).reshape(count, -1))


@lru_cache(maxsize=256)
def _layout(
    first: tuple[int, ...], second: tuple[tuple[int, int], ...], layout: Layout, size: int
) -> tuple[Array, Array, list[tuple[int, slice | None, slice]]]:
    """Plan `Terms.sums`: which of its sums are wanted, and their places for each component in turn.

    Then the entries that are summed against features, with the rows of those on either side.
    """
    # The border counts as one more variable, the first. It has no features, and so one place.
    features = [own and slice(*own) for own in (None, *layout.rows)]
    ends = list(accumulate((own.stop - own.start if own else 1 for own in features), initial=0))
    pairs = [(0, 0), *((0, i + 1) for i in first), *((i + 1, j + 1) for i, j in second)]
    sources, offset, featured = np.full((ends[-1], ends[-1]), -1), len(pairs), []
    for k, pair in enumerate(pairs):
        i, j = sorted(pair, key=lambda i: features[i] is not None)
        block = sources[ends[i] : ends[i + 1], ends[j] : ends[j + 1]]
        block[:] = k
        if across := features[j]:
            featured.append((k, features[i], across))
            block[:] = offset + np.arange(block.size).reshape(block.shape)
            offset += block.size
        sources[ends[j] : ends[j + 1], ends[i] : ends[i + 1]] = block.T.copy()
    rows, columns = np.nonzero(sources >= 0)
    positions = _bordered(np.array(layout.positions, int))
    places = positions[:, rows] * (size + 1) + positions[:, columns]
    return sources[rows, columns], places.ravel(), featured


class Coupling(NamedTuple):
    """A block of the Hessian, by the positions of its parameters. Its transpose is added too."""

    down: Array
    across: Array
    matrix: Array

    def sums(self, size: int) -> Cells:
        down, across, values = self.down[:, None] + 1, self.across + 1, self.matrix
        places = np.concatenate([down * (size + 1) + across, across * (size + 1) + down], axis=None)
        return Cells(places, np.concatenate([values, values], axis=1).reshape(len(values), -1))


def couple(
    slopes: Sequence[Array],
    positions: Sequence[Array],
    second: Mapping[tuple[int, int], Value],
    weights: Array | None,
    count: int,
) -> list[Coupling]:
    """The Hessian that a function of several arguments owes to its `second` derivatives in them.

    Each argument has `slopes` (sample, parameter, row) in the parameters at some `positions`.
    """
    partners: dict[int, list[int]] = {}
    for i, j in second:
        partners.setdefault(j, []).append(i)
    couplings = []
    for j, own in partners.items():
        down, end = np.concatenate([positions[i] for i in own]), 0
        left = np.empty((len(down), count, slopes[j].shape[-1]))
        for i in own:
            start, end = end, end + len(positions[i])
            curvature = second[i, j] / 2 if i == j else second[i, j]
            np.multiply(slopes[i].transpose(1, 0, 2), curvature, out=left[start:end])
        right = slopes[j] if weights is None else slopes[j] * weights[:, None]
        couplings.append(Coupling(down, positions[j], inner(left.transpose(1, 0, 2), right)))
    return couplings


def _bordered(positions: Array) -> Array:
    places = np.zeros((len(positions), positions.shape[1] + 1), int)
    places[:, 1:] = positions + 1
    return places
