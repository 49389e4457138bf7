"""The terms of three or more components, in rows of any patterns of censoring."""

from collections.abc import Callable, Container, Iterator
from typing import Any

import numpy as np

from ..._numerics.blocks import cut, slices
from ..._numerics.jet import Array, Jet, Value, compose, value_of
from ..._numerics.subsets import shape_of
from ..dependence import Values
from .boxes import standardised
from .matrix import is_positive_definite, matrix_of
from .scores import Scores
from .sweep import ScoredRows, Sweep

#: The quasi-random rule's error, and its work, grow with the number of censored components.
MOST_CENSORED = 12
#: Bounds the size of the arrays for one group of rows.
_MOST_ENTRIES = 2**22


class DenseTerms:
    """Rows are flattened. The `variables` are in the order that a `Sweep` numbers them."""

    def __init__(self, row: Scores, rho: Values, s: Value) -> None:
        self._offset, self.dim = row.offset, len(row.lower)
        self.shape = shape_of(*row.lower, *row.upper, *row.observed, *rho, s)
        score, width, censored = zip(*map(_placed, *row[:3]))
        self._rows = ScoredRows(*map(self.columns, (score, width, row.observed, censored)))
        self._counts = self._rows.censored.sum(axis=1)
        if self._counts.max(initial=0) > MOST_CENSORED:
            raise ValueError(
                f"A Gaussian or t copula takes at most {MOST_CENSORED} censored components in one "
                f"row, or that many limits in a cdf or sf; here there are {self._counts.max()}."
            )
        self.variables = [*score, *rho, *width, s]
        self.moving = np.flatnonzero([isinstance(x, Jet) for x in self.variables])
        matrices = matrix_of([*map(value_of, rho)])
        self._which = self.columns(
            [np.arange(matrices[..., 0, 0].size).reshape(matrices.shape[:-2])]
        )
        matrices = matrices.reshape(-1, self.dim, self.dim)
        self._valid = is_positive_definite(matrices)
        self._matrices = np.where(self._valid[:, None, None], matrices, np.eye(self.dim))
        self._s = self.columns([s])[:, 0] if np.ndim(value_of(s)) else value_of(s)

    def columns(self, values: Values) -> Array:
        return np.array([np.broadcast_to(value_of(x), self.shape).ravel() for x in values]).T

    def total(
        self,
        spared: Container[int] = (),
        visit: Callable[..., Any] | None = None,
        parts: Value = 0,
    ) -> Value:
        """The terms, as a jet if any variable is, with no second derivatives in those `spared`.

        ``visit(rows, sweep, slopes)`` sees each group of rows, which lies in one of the `parts`.
        """
        moving = self.moving
        bends = [e not in spared and max(self.variables[e].first, default=-1) >= 0 for e in moving]
        curved, size = np.flatnonzero(bends), len(self._counts)
        pairs = np.triu_indices(len(curved))
        value, first, second = (np.empty((k, size)) for k in (1, len(moving), len(pairs[0])))
        for rows in self._groups(parts, len(moving), len(curved)):
            matrix, inverse, log_determinant = self._distinct(rows)
            s = cut(self._s, rows)
            s = Jet(s, {}, {}) if isinstance(self.variables[-1], Jet) else s
            own = ScoredRows._make(field[rows] for field in self._rows)
            sweep = Sweep(own, matrix, inverse, s, bool(len(moving)))
            value[0, rows] = sweep.value - 0.5 * log_determinant
            if len(moving):
                slopes = sweep.slopes(moving)
                first[:, rows] = sweep.gradient(moving, slopes).T
                second[:, rows] = sweep.hessian(moving[curved], slopes[..., curved])[:, *pairs].T
                if visit:
                    visit(rows, sweep, slopes)
        value, first, second = (x.reshape(len(x), *self.shape) for x in (value, first, second))
        keys = zip(*(curved[side].tolist() for side in pairs))
        jet = Jet(value[0], dict(enumerate(first)), dict(zip(keys, second)))
        arguments = [self.variables[e] for e in moving]
        return self._offset + (compose(jet, arguments) if arguments else value[0])

    def _groups(self, parts: Value, moving: int, curved: int) -> Iterator[Array]:
        kinds = self._counts + (MOST_CENSORED + 1) * parts
        for kind in np.unique(kinds):
            rows = np.flatnonzero(kinds == kind)
            each = self.dim**2 + curved**2 + (self._counts[rows[0]] + 2) ** 2 * moving // 2
            yield from (rows[part] for part in slices(len(rows), _MOST_ENTRIES // each + 1))

    def _distinct(self, rows: Array) -> tuple[Array, ...]:
        """Each row's R, K and log det(R_observed), found once for each pattern."""
        which, observed = self._which[rows], self._rows.observed[rows]
        first = pattern = np.zeros(1, int)
        if (which != which[0]).any() or (observed != observed[0]).any():
            keys = np.hstack([np.packbits(observed, axis=1), which.view(np.uint8)])
            keys = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}")[:, 0]
            _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        which, both = which[first, 0], observed[first, :, None] & observed[first, None]
        padded = np.where(both, self._matrices[which], np.eye(self.dim))
        log_determinant = np.where(self._valid[which], np.linalg.slogdet(padded)[1], np.nan)
        found = self._matrices[which], np.linalg.inv(padded) * both, log_determinant
        return tuple(x[pattern] for x in found)


def _placed(lower: Value, upper: Value, observed: Value) -> tuple[Value, Value, Value]:
    """A component's score and width, as in `ScoredRows`, and whether it is censored."""
    if observed is True:
        return lower, np.inf, False
    limited = np.isfinite(lower) | np.isfinite(upper)
    censored = limited & np.logical_not(observed)
    from_upper = censored & (np.abs(value_of(upper)) < np.abs(value_of(lower)))
    if np.any(from_upper):
        lower, upper = np.where(from_upper, upper, lower), np.where(from_upper, lower, upper)
    return np.where(limited, lower, 0.0), standardised(upper, lower, 1.0), censored
