"""Sum the derivatives of rows into a score and a Hessian.

A *bordered* matrix holds all three sums: the value at [0, 0], the gradient in the rest of the first
row and column, and the Hessian in what is left. Its first axis is for the samples.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet, Value, as_jet, value_of
from ..._numerics.products import inner
from .predictors import FIRST_VARIABLE, Design, Layout, Predictors


class Cells(NamedTuple):
    """Flat places in a bordered matrix, and for each sample what is added there and opposite."""

    places: Array
    values: Array


def scatter(parts: Sequence[Cells], size: int) -> Array:
    """The bordered matrices for `size` free parameters. A place may come many times."""
    places, values = zip(*parts)
    count, area, cells = len(values[0]), (size + 1) ** 2, np.concatenate(places)
    if count > 1:
        cells = (cells + np.arange(0, count * area, area)[:, None]).ravel()
    half = np.bincount(cells, np.concatenate(values, axis=1).ravel(), count * area)
    half = half.reshape(count, size + 1, size + 1)
    return half + half.mT


def cells(down: Array, across: Array, matrix: Array, size: int) -> Cells:
    """A block of the Hessian, by the positions of its parameters. Its transpose is added too."""
    places = (down * (size + 1))[:, None] + (across + (size + 2))
    return Cells(places.ravel(), matrix.reshape(len(matrix), -1))


class Terms(NamedTuple):
    """A part of the log-likelihood, of `shape` (component, sample, row), and its parameters."""

    jet: Value
    shape: tuple[int, ...]
    predictors: Predictors
    design: Design | None

    def _by_entry(self, entry: Value) -> Array:
        whole = getattr(entry, "shape", None) == self.shape
        return entry if whole else np.full(self.shape, entry)

    def total(self, weights: Array | None) -> Array:
        terms = self._by_entry(value_of(self.jet))
        return np.add.reduce(terms if weights is None else terms * weights, -1).sum(axis=0)

    def by_row(self, order: int) -> tuple[Array, Array]:
        """Each row's value and slopes on a third axis, and their places in a bordered vector."""
        values = self._by_entry(value_of(self.jet))[:, :, None]
        if not order or not isinstance(self.jet, Jet):
            return values, np.zeros((len(values), 1), int)
        slopes = self.predictors.slopes(self.jet.first, self.design, self.shape, order)
        return np.concatenate([values, slopes], axis=2), _bordered(self.predictors.positions)

    def sums(self, weights: Array | None, size: int, order: int) -> Cells:
        """Its share of the bordered matrix for `size` free parameters."""
        jet = as_jet(self.jet if weights is None else self.jet * weights)
        second = jet.second if order == 2 else {}
        variables = tuple(jet.first), tuple(second), FIRST_VARIABLE[order]
        places, shares, factors = _layout(*variables, self.predictors.layout, size)
        sums, features = [], self.design and self.design.features
        for entry, (down, across) in zip(
            (jet.value, *jet.first.values(), *second.values()), factors
        ):
            entry = self._by_entry(entry)
            if features is None or not across:
                sums.append(np.add.reduce(entry, -1, keepdims=True))
                continue
            left = entry[:, :, None] * features[:, :, down] if down else entry[:, :, None]
            sums.append(inner(left, features[:, :, across]).reshape(*self.shape[:2], -1))
        values = np.concatenate(sums, axis=-1) * shares
        return Cells(places, values.transpose(1, 0, 2).reshape(self.shape[1], -1))


@lru_cache(maxsize=256)
def _layout(
    first: tuple[int, ...],
    second: tuple[tuple[int, int], ...],
    start: int,
    layout: Layout,
    size: int,
) -> tuple[Array, Array, list[tuple[slice | None, slice | None]]]:
    """Plan `Terms.sums` for a jet whose variables are numbered from `start`.

    Return the places of its sums, the share of each that `scatter` takes, and for each of the
    jet's entries the rows of the features that multiply it on either side.
    """
    # The border counts as one more variable, the first. It has no features, and so one place.
    features = [own and slice(*own) for own in (None, *layout.rows)]
    widths = [own.stop - own.start if own else 1 for own in features]
    positions = np.split(_bordered(np.array(layout.positions, int)), np.cumsum(widths), axis=1)
    pairs = [(0, 0), *((0, i - start + 1) for i in first), *((i + 1, j + 1) for i, j in second)]
    places, shares, factors = [], [], []
    for pair in pairs:
        i, j = sorted(pair, key=lambda i: features[i] is not None)
        block = positions[i][:, :, None] * (size + 1) + positions[j][:, None]
        places.append(block.reshape(len(block), -1))
        shares += [0.5 if i == j else 1.0] * block[0].size
        factors.append((features[i], features[j]))
    return np.hstack(places).ravel(), np.array(shares), factors


def couple(
    slopes: Sequence[Array],
    positions: Sequence[Array],
    second: Mapping[tuple[int, int], Value],
    weights: Array | None,
    shape: tuple[int, ...],
) -> list[Cells]:
    """The Hessian that a function of several arguments owes to its `second` derivatives in them.

    Each argument has `slopes` (sample, parameter, row) in the parameters at some `positions`.
    `shape` is that of the working values.
    """
    partners: dict[int, list[int]] = {}
    for i, j in second:
        partners.setdefault(j, []).append(i)
    found, (count, size) = [], shape
    for j, own in partners.items():
        down, end = np.concatenate([positions[i] for i in own]), 0
        left = np.empty((len(down), count, slopes[j].shape[-1]))
        for i in own:
            start, end = end, end + len(positions[i])
            curvature = second[i, j] / 2 if i == j else second[i, j]
            np.multiply(slopes[i].transpose(1, 0, 2), curvature, out=left[start:end])
        right = slopes[j] if weights is None else slopes[j] * weights[:, None]
        found.append(cells(down, positions[j], inner(left.transpose(1, 0, 2), right), size))
    return found


def _bordered(positions: Array) -> Array:
    places = np.zeros((len(positions), positions.shape[1] + 1), int)
    places[:, 1:] = positions + 1
    return places
