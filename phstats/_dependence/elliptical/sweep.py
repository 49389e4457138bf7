"""Terms with their derivatives from matrix algebra, for rows with equally many censored components.

Border the correlation matrix R with a row's scores, to make M, and sweep out the observed
components. What is left, S, holds the censored ones' covariances and residuals, and minus the
squared distance of the observed. The term is a function of S, less log det(R_observed) / 2.

With K the inverse of R_observed padded with zeros, and V the sweep's rows, dS = V dM V' and
d2S = -2 V dM K dM V'. So jets need follow only the few entries of S, whatever the size of M.

*Variables* are numbered in this order: the scores, the correlations, the widths and 1 / df.
"""

from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet, Value, value_of
from ..dependence import Values
from .boxes import standardised
from .terms import log_given


class ScoredRows(NamedTuple):
    """Arrays with the axes (row, component)."""

    #: The observed score, or else the limit that is nearer to 0.
    score: Array
    #: From that limit to the other, with a sign.
    width: Array
    observed: Array
    censored: Array


@cache
def _cells(dim: int) -> Array:
    """The row and the column of M that each score and correlation fills."""
    return np.hstack([[range(dim), [dim] * dim], np.triu_indices(dim, 1)])


class Sweep:
    """`matrix` is R and `inverse` is K, by row or for all. `s` is 1 / df, as a jet if it varies."""

    def __init__(
        self, rows: ScoredRows, matrix: Array, inverse: Array, s: Value, differentiate: bool
    ) -> None:
        (size, self._dim), self._inverse = rows.score.shape, inverse
        self._censored = np.nonzero(rows.censored)[1].reshape(size, -1)
        count, each = self._censored.shape[1], np.arange(size)[:, None]
        kept = np.concatenate([matrix[each % len(matrix), self._censored], rows.score[:, None]], 1)
        self._swept = kept @ inverse if len(inverse) > 1 else np.tensordot(kept, inverse[0], 1)
        rest = -np.vecdot(self._swept[:, :, None], kept[:, None])
        rest[..., :count] += np.take_along_axis(kept, self._censored[:, None], axis=2)
        #: The term's *inputs* are these entries of S, then the widths, and then 1 / df.
        self._entries = np.triu_indices(count + 1)
        inputs = [*rest.mT[:, *self._entries].T, *rows.width[each, self._censored].T]
        if differentiate:
            inputs = [
                Jet.variable(x, i) if np.isfinite(x).any() else x for i, x in enumerate(inputs)
            ]
        inputs.append(Jet.variable(s.value, len(inputs)) if isinstance(s, Jet) else s)
        self._term, self._inputs = _term(rows.observed.sum(axis=1), count, inputs), len(inputs)
        #: Without the determinant.
        self.value = value_of(self._term)

    @cached_property
    def _sweep(self) -> Array:
        """V."""
        size, count, _ = self._swept.shape
        sweep = np.concatenate([-self._swept, np.zeros((size, count, 1))], axis=2)
        own = np.insert(self._censored, count - 1, self._dim, axis=1)
        sweep[np.arange(size)[:, None], np.arange(count), own] = 1.0
        return sweep

    @cached_property
    def derivatives(self) -> tuple[Array, Array]:
        """The term's gradient and Hessian in its inputs."""
        shape = len(self._swept), self._inputs, self._inputs
        first, second = np.zeros(shape[:2]), np.zeros(shape)
        for i, entry in self._term.first.items():
            first[:, i] = entry
        for (i, j), entry in self._term.second.items():
            second[:, i, j] = second[:, j, i] = entry
        return first, second

    @cached_property
    def factors(self) -> tuple[Array, Array]:
        """K and B, bordered. Beyond that through the inputs, the Hessian is tr(K dM B dM)."""
        size, count, _ = self._sweep.shape
        slopes = np.zeros((size, count, count))
        slopes[:, *self._entries] = self.derivatives[0][:, : len(self._entries[0])]
        inverse = np.pad(self._inverse, ((0, 0), (0, 1), (0, 1)))
        return inverse, inverse / 2 - self._sweep.mT @ ((slopes + slopes.mT) @ self._sweep)

    def cells(self, variables: Array) -> Array:
        """The rows and the columns in M of the variables that have any."""
        cells = _cells(self._dim)
        return cells[:, variables[variables < cells.shape[1]]]

    def slopes(self, variables: Array) -> Array:
        """Of the inputs in some sorted variables, with the axes (row, input, variable)."""
        (a, b), (i, j) = self._entries, self.cells(variables)
        first_width = _cells(self._dim).shape[1]
        slopes = np.zeros((len(self._swept), self._inputs, len(variables)))
        left, right = self._sweep[..., i], self._sweep[..., j]
        slopes[:, : len(a), : len(i)] = left[:, a] * right[:, b] + right[:, a] * left[:, b]
        slopes[:, len(a) : -1] = self._censored[..., None] + first_width == variables
        slopes[:, -1] = variables == first_width + self._dim
        return slopes

    def gradient(self, variables: Array, slopes: Array) -> Array:
        gradient, (i, j) = (self.derivatives[0][:, None] @ slopes)[:, 0], self.cells(variables)
        gradient[:, : len(i)] -= self.factors[0][:, i, j]
        return gradient

    def hessian(self, variables: Array, slopes: Array) -> Array:
        (i, j), (inverse, other) = self.cells(variables), self.factors
        hessian = slopes.mT @ (self.derivatives[1] @ slopes)
        for a, b in ((i, j), (j, i)):
            for c, d in ((i, j), (j, i)):
                if a.min(initial=self._dim) < self._dim > c.min(initial=self._dim):  # else K is 0
                    block = inverse[:, a[:, None], c] * other[:, b[:, None], d]
                    hessian[:, : len(i), : len(i)] += block
        return hessian


def _term(observed: Array, count: int, inputs: Values) -> Value:
    entry = dict(zip(combinations_with_replacement(range(count + 1), 2), inputs))
    ranges = []
    for c, width in enumerate(inputs[len(entry) : -1]):
        near = entry[c, count]
        far = standardised(width, -near, 1.0)
        ranges.append((np.minimum(near, far), np.maximum(near, far), 0.0, entry[c, c]))
    covariances = [entry[pair] for pair in combinations(range(count), 2)]
    return log_given(observed, -entry[count, count], ranges, covariances, inputs[-1])
