"""The Hessian in many correlations, summed over rows: by row it would not fit in memory.

A correlation is *plain* if it is free and has no covariates. Every other variable of a `Sweep`
moves with a few parameters, and its slopes in them are its *features*.
"""

from collections.abc import Sequence

import numpy as np

from ..._numerics.jet import Array, Jet, Value
from ..pairwise import SummedCurvature
from .dense import DenseTerms
from .sweep import Sweep


def summed_curvature(
    terms: DenseTerms, slopes: Sequence[Array], weights: Value
) -> tuple[Value, SummedCurvature]:
    """See `Pairwise.dense_probability`."""
    sums = _RunningSums(terms, slopes, 1.0 if weights is None else weights)
    term = terms.total(set(sums.plain), sums.add, sums.samples)
    across = [number for e in sums.plain for number in terms.variables[e].first]
    return term, SummedCurvature([*sums.down, *across], across, sums.matrix())


class _RunningSums:
    def __init__(self, terms: DenseTerms, slopes: Sequence[Array], weights: Value) -> None:
        dim, (count, size) = terms.dim, terms.shape[-2:]
        self._dim, self._half = dim, np.triu_indices(dim)
        self._weights, self.samples = terms.columns([weights]), np.arange(count).repeat(size)
        self.plain: list[int] = []
        self.down: list[int] = []
        # For each feature and then each plain correlation, its place among the moving variables.
        owners, columns, features = [], [], []
        for k, e in enumerate(terms.moving.tolist()):
            variable: Jet = terms.variables[e]
            is_rho = dim <= e < len(terms.variables) - dim - 1
            if is_rho and len(variable.first) == 1 and not variable.second:
                self.plain.append(e)
                columns.append(k)
                continue
            for number, slope in variable.first.items():
                self.down.append(number)
                features += [slope * own for own in slopes[number].transpose(1, 0, 2)]
                owners += [k] * slopes[number].shape[1]
        self._moving, self._owners, self._columns = terms.moving, owners, columns
        self._features = terms.columns(features) if features else np.zeros((count * size, 0))
        #: The Hessian through the inputs; and the factors of tr(K dM B dM), for a feature and a
        #: correlation, and for two correlations.
        self._through = np.zeros((count, len(owners) + len(columns), len(columns)))
        self._crossed = np.zeros((count, len(owners), dim, dim))
        self._paired = np.zeros((count, len(self._half[0]), len(self._half[0])))

    def add(self, rows: Array, sweep: Sweep, slopes: Array) -> None:
        """Take in some rows of one sample."""
        sample, dim, features = self.samples[rows[0]], self._dim, self._features[rows]
        weights, curvature = self._weights[rows, None], sweep.derivatives[1]
        used = np.flatnonzero(curvature.any(axis=(0, 1)))
        slopes, curvature = slopes[:, used], curvature[:, used[:, None], used] * weights
        plain = slopes[..., self._columns]
        left = np.concatenate([slopes[..., self._owners] * features[:, None], plain], axis=2)
        self._through[sample] += np.tensordot(left, curvature @ plain, ([0, 1], [0, 1]))
        inverse, other = sweep.factors[0][..., :dim], sweep.factors[1][..., :dim] * weights
        cells = sweep.cells(self._moving).T
        for f, k in enumerate(self._owners):
            for i, j in (cells[k], cells[k, ::-1]) if k < len(cells) else ():
                self._crossed[sample, f] += (inverse[:, i] * features[:, f, None]).T @ other[:, j]
        other = other if len(inverse) > 1 else other.sum(axis=0, keepdims=True)
        self._paired[sample] += inverse[:, *self._half].T @ other[:, *self._half]

    def matrix(self) -> Array:
        dim, (rows, columns), matrix = self._dim, self._half, self._through
        i, j = np.array(np.triu_indices(dim, 1))[:, np.array(self.plain, int) - dim]
        matrix[:, : len(self._owners)] += self._crossed[..., i, j] + self._crossed[..., j, i]
        place = np.zeros((dim, dim), int)
        place[rows, columns] = place[columns, rows] = np.arange(len(rows))
        for a, b in ((i, j), (j, i)):
            for c, d in ((i, j), (j, i)):
                matrix[:, len(self._owners) :] += self._paired[:, place[a][:, c], place[b][:, d]]
        return matrix
