"""The terms of three or more components, with derivatives from matrix algebra.

Border the correlation matrix R with a row's scores, to make M, and sweep out the observed
components. What is left, S, holds the censored ones' covariances and residuals, and minus the
squared distance of the observed. The term is a function of S, less log det(R_observed) / 2.

With K the inverse of R_observed padded with zeros, and V the sweep's rows, dS = V dM V' and
d2S = -2 V dM K dM V'. So jets need follow only the few entries of S, whatever the size of M.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..._numerics.blocks import slices
from ..._numerics.jet import Array, Jet, Value, compose, value_of
from ..._numerics.subsets import shape_of
from ..dependence import Values
from .boxes import standardised
from .matrix import correlation_matrix, is_positive_definite
from .scores import Scores
from .terms import log_given

#: The quasi-random rule's error, and its work, grow with the number of censored components.
MOST_CENSORED = 12
#: Bounds the size of the arrays for one group of rows.
_MOST_ENTRIES = 2**21


class _Rows(NamedTuple):
    """Arrays with the axes (row, component)."""

    #: The observed score, or else the limit that is nearer to 0.
    score: Array
    #: From that limit to the other, with a sign.
    width: Array
    observed: Array
    censored: Array


class Terms:
    """The terms of some rows. Its `variables` are the scores, rho, the widths and 1 / df."""

    def __init__(self, row: Scores, rho: Values, s: Value) -> None:
        self.offset, self.dim = row.offset, len(row.lower)
        self.shape = shape_of(*row.lower, *row.upper, *row.observed, *rho, s)
        score, width, censored = zip(*map(_placed, *row[:3]))
        self._rows = _Rows(*map(self._columns, (score, width, row.observed, censored)))
        self._counts = self._rows.censored.sum(axis=1)
        if self._counts.max(initial=0) > MOST_CENSORED:
            raise ValueError(
                f"A Gaussian or t copula takes at most {MOST_CENSORED} censored components in one "
                f"row, or that many limits in a cdf or sf; here there are {self._counts.max()}."
            )
        self.variables = [*score, *rho, *width, s]
        self.moving = [e for e, x in enumerate(self.variables) if isinstance(x, Jet)]
        #: The row and the column of M that each of the first variables fills.
        self.cells = np.hstack(
            [[range(self.dim), [self.dim] * self.dim], np.triu_indices(self.dim, 1)]
        )
        entries = np.stack(np.broadcast_arrays(*map(value_of, rho)), axis=-1)
        matrices = correlation_matrix(entries.reshape(-1, len(rho)))
        self._valid = is_positive_definite(matrices)
        self._matrices = np.where(self._valid[:, None, None], matrices, np.eye(self.dim))
        self._which = self._columns([np.arange(len(matrices)).reshape(entries.shape[:-1])])[:, 0]
        self._s = value_of(s) if np.ndim(value_of(s)) == 0 else self._columns([s])[:, 0]

    def _columns(self, values: Values) -> Array:
        return np.array([np.broadcast_to(value_of(x), self.shape).ravel() for x in values]).T

    def groups(self, variables: Sequence[int]) -> Iterator["Group"]:
        """Rows with equal numbers of censored components, to be differentiated in `variables`."""
        for count in np.unique(self._counts).tolist():
            rows = np.flatnonzero(self._counts == count)
            each = self.dim**2 + len(self.moving) ** 2 + (count + 2) ** 2 * len(variables) // 2
            for index in (rows[part] for part in slices(len(rows), _MOST_ENTRIES // each + 1)):
                own = _Rows._make(field[index] for field in self._rows)
                s = self._s[index] if np.ndim(self._s) else self._s
                yield Group(self, index, own, *self._distinct(index), s, variables)

    def _distinct(self, index: Array) -> tuple[Array, Array, Array]:
        """Each row's R, K and log det(R_observed), found once for each pattern."""
        which, observed = self._which[index], self._rows.observed[index]
        keys = np.hstack([np.packbits(observed, axis=1), which[:, None].copy().view(np.uint8)])
        keys = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}")[:, 0]
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        matrix, both = (
            self._matrices[which[first]],
            observed[first, :, None] & observed[first, None],
        )
        padded = np.where(both, matrix, np.eye(self.dim))
        log_determinant = np.where(self._valid[which[first]], np.linalg.slogdet(padded)[1], np.nan)
        found = matrix, np.linalg.inv(padded) * both, log_determinant
        return found if len(first) == 1 else tuple(x[pattern] for x in found)

    def total(self, groups: Iterator["Group"] | None = None) -> Value:
        """The terms, as a jet if any variable is."""
        moving, size = self.moving, len(self._counts)
        curved = any(i >= 0 for e in moving for i in self.variables[e].first)
        upper = np.triu_indices(len(moving) * curved)
        value, first, second = (
            np.empty(size),
            np.empty((len(moving), size)),
            np.empty((len(upper[0]), size)),
        )
        for group in groups or self.groups(moving):
            value[group.index] = group.value
            if moving:
                first[:, group.index] = group.gradient(moving).T
            if curved:
                second[:, group.index] = group.hessian(moving)[:, *upper].T
        value, first, second = (
            x.reshape(x.shape[:-1] + self.shape) for x in (value, first, second)
        )
        jet = Jet(
            value, dict(enumerate(first)), dict(zip(zip(*(x.tolist() for x in upper)), second))
        )
        return self.offset + (
            compose(jet, [self.variables[e] for e in moving]) if moving else value
        )


def _placed(lower: Value, upper: Value, observed: Value) -> tuple[Value, Value, Value]:
    if observed is True:
        return lower, np.inf, False
    limited = np.isfinite(lower) | np.isfinite(upper)
    censored = limited & np.logical_not(observed)
    from_upper = censored & (np.abs(value_of(upper)) < np.abs(value_of(lower)))
    if np.any(from_upper):
        lower, upper = np.where(from_upper, upper, lower), np.where(from_upper, lower, upper)
    return np.where(limited, lower, 0.0), standardised(upper, lower, 1.0), censored


class Group:
    """Some rows' terms, and their derivatives in the `Terms.variables` of given numbers."""

    def __init__(
        self,
        terms: Terms,
        index: Array,
        rows: _Rows,
        matrix: Array,
        inverse: Array,
        log_determinant: Array,
        s: Value,
        variables: Sequence[int],
    ) -> None:
        self.index, self.inverse, self._cells = index, inverse, terms.cells
        size = len(index)
        self._open = np.nonzero(rows.censored)[1].reshape(size, -1)
        count, each = self._open.shape[1], np.arange(size)[:, None]
        columns = np.concatenate([matrix[each % len(matrix), self._open], rows.score[:, None]], 1)
        self._swept = (
            columns @ inverse if len(inverse) > 1 else np.tensordot(columns, inverse[0], 1)
        )
        rest = -np.vecdot(self._swept[:, :, None], columns[:, None])
        rest[..., :count] += np.take_along_axis(columns, self._open[:, None], axis=2)
        rest[:, :count, count] = rest[:, count, :count]
        #: The term is a function of these entries of S, then of the widths, and then of 1 / df.
        self._pairs = np.triu_indices(count + 1)
        inputs = [*rest[:, *self._pairs].T, *rows.width[each, self._open].T, s]
        varies = [bool(variables)] * len(self._pairs[0])
        varies += [bool(variables) and np.isfinite(x).any() for x in inputs[len(varies) : -1]]
        varies += [isinstance(terms.variables[-1], Jet)]
        inputs = [Jet.variable(x, i) if varies[i] else x for i, x in enumerate(inputs)]
        self._term = _term(rows.observed.sum(axis=1), count, inputs)
        self.value = value_of(self._term) - 0.5 * log_determinant

    @cached_property
    def _sweep(self) -> Array:
        """V."""
        size, count, dim = self._swept.shape
        sweep = np.concatenate([-self._swept, np.zeros((size, count, 1))], axis=2)
        sweep[
            np.arange(size)[:, None], np.arange(count), np.insert(self._open, count - 1, dim, 1)
        ] = 1
        return sweep

    @cached_property
    def _derivatives(self) -> tuple[Array, Array]:
        count = len(self._pairs[0]) + self._open.shape[1] + 1
        first, second = (
            np.zeros((len(self.index), count)),
            np.zeros((len(self.index), count, count)),
        )
        for i, entry in self._term.first.items():
            first[:, i] = entry
        for (i, j), entry in self._term.second.items():
            second[:, i, j] = second[:, j, i] = entry
        return first, second

    def slopes(self, variables: Sequence[int]) -> Array:
        """Of the term's inputs in the variables, with the axes (row, input, variable)."""
        numbers, (a, b), sweep = np.asarray(variables), self._pairs, self._sweep
        entries, widths = self._cells.shape[1], self._open.shape[1]
        slopes = np.zeros((len(sweep), len(a) + widths + 1, len(numbers)))
        i, j = self._cells[:, numbers[numbers < entries]]
        left, right = sweep[..., i], sweep[..., j]
        slopes[:, : len(a), : len(i)] = left[:, a] * right[:, b] + right[:, a] * left[:, b]
        slopes[:, len(a) : -1] = self._open[..., None] + entries == numbers
        slopes[:, -1] = numbers == entries + sweep.shape[2] - 1
        return slopes

    def bent(self, slopes: Array) -> Array:
        """The term's Hessian in its inputs, times their `slopes`."""
        return self._derivatives[1] @ slopes

    @cached_property
    def factors(self) -> tuple[Array, Array]:
        """K and B, bordered. The rest of the Hessian is the quadratic form tr(K dM B dM)."""
        size, count, _ = self._sweep.shape
        weights = np.zeros((size, count, count))
        weights[:, *self._pairs] = self._derivatives[0][:, : len(self._pairs[0])]
        inverse = np.pad(self.inverse, ((0, 0), (0, 1), (0, 1)))
        return inverse, inverse / 2 - self._sweep.mT @ ((weights + weights.mT) @ self._sweep)

    def cells(self, variables: Sequence[int]) -> Array:
        """The rows and columns of the variables that are in M. Those come first."""
        return self._cells[:, [e for e in variables if e < self._cells.shape[1]]]

    def gradient(self, variables: Sequence[int]) -> Array:
        gradient = (self._derivatives[0][:, None] @ self.slopes(variables))[:, 0]
        i, j = self.cells(variables)
        gradient[:, : len(i)] -= np.pad(self.inverse, ((0, 0), (0, 1), (0, 1)))[:, i, j]
        return gradient

    def hessian(self, variables: Sequence[int]) -> Array:
        slopes, (i, j), (inverse, other) = (
            self.slopes(variables),
            self.cells(variables),
            self.factors,
        )
        hessian = slopes.mT @ self.bent(slopes)
        for a, b in ((i, j), (j, i)):
            hessian[:, : len(i), : len(i)] += inverse[:, a[:, None], i] * other[:, b[:, None], j]
            hessian[:, : len(i), : len(i)] += inverse[:, a[:, None], j] * other[:, b[:, None], i]
        return hessian


def _term(observed: Array, count: int, inputs: Values) -> Value:
    entry = dict(zip(zip(*np.triu_indices(count + 1)), inputs))
    ranges = []
    for c, width in enumerate(inputs[len(entry) : -1]):
        near = entry[c, count]
        far = standardised(width, -near, 1.0)
        ranges.append((np.minimum(near, far), np.maximum(near, far), 0.0, entry[c, c]))
    covariances = [entry[pair] for pair in combinations(range(count), 2)]
    return log_given(observed, -entry[count, count], ranges, covariances, inputs[-1])
