"""Read covariates for a fit, and new ones for a prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._joint.terms import MISSING
from .._numerics.jet import Array
from .arrays import as_float, column_names
from .sample import Sample

#: Columns are collinear if a unit combination of them, standardised, has less variance than this.
_COLLINEAR = 1e-11


@dataclass(frozen=True)
class Covariates:
    """The columns that the user passed for each margin."""

    columns: tuple[tuple[str, ...], ...]
    #: Whether the columns came with names.
    named: bool
    #: Whether each margin had its own matrix.
    separate: bool
    #: The positions of the columns that get coefficients: all but a constant one.
    used: tuple[tuple[int, ...], ...] = ()

    @property
    def names(self) -> list[list[str]]:
        return [[columns[k] for k in used] for columns, used in zip(self.columns, self.used)]

    def screened(self, sample: Sample, shared: bool) -> tuple[Sample, Self]:
        """Drop a constant column, which is the intercept, and refuse collinear ones."""
        assert sample.exog
        components = range(len(self.columns))
        if shared and len({len(columns) for columns in self.columns}) > 1:
            raise ValueError("With `shared=True`, `exog` needs the same columns for every margin.")
        exog = sample.exog
        if shared and self.named and len({frozenset(columns) for columns in self.columns}) == 1:
            orders = [[columns.index(name) for name in self.columns[0]] for columns in self.columns]
            exog = tuple(matrix[order] for matrix, order in zip(exog, orders))
            self = replace(self, columns=self.columns[:1] * len(exog))
        used: list[tuple[int, ...]] = []
        for group in [list(components)] if shared else [[j] for j in components]:
            if used and not self.separate and not (sample.codes == MISSING).any():
                used.append(used[0])
                continue
            pooled = replace(sample, exog=exog).pooled(group)
            used += [_independent_columns(pooled, self.columns[group[0]])] * len(group)
        exog = tuple(u if len(k) == len(u) else u[list(k)] for u, k in zip(exog, used))
        return replace(sample, exog=exog), replace(self, used=tuple(used))

    def read_new(self, exog: Any) -> list[Array]:
        """An array for each margin, with the used covariates on its first axis."""
        dim = len(self.columns)
        if not (self.separate and isinstance(exog, list | tuple)):
            exog = [exog] * dim
        if len(exog) != dim:
            raise ValueError(f"`exog` must be a list of {dim} matrices, as it was in the fit.")
        return [self._read_new_matrix(matrix, j) for j, matrix in enumerate(exog)]

    def _read_new_matrix(self, exog: Any, j: int) -> Array:
        columns, used, names = self.columns[j], list(self.used[j]), self.names[j]
        if not used:
            return np.empty(0)
        keys = {str(key): key for key in exog.keys()} if hasattr(exog, "keys") else {}  # noqa: SIM118
        if all(name in keys for name in names):
            matrix = np.stack(
                np.broadcast_arrays(*(as_float(exog[keys[n]], "exog") for n in names))
            )
        elif isinstance(exog, Mapping) or (self.named and hasattr(exog, "columns")):
            raise ValueError(f"`exog` lacks the columns {[n for n in names if n not in keys]}.")
        else:
            matrix = as_float(exog, "exog")
            if len(columns) == 1 and matrix.ndim < 2:
                matrix = matrix[..., None]
            if matrix.shape[-1:] != (len(columns),):
                raise ValueError(
                    f"`exog` must have the fit's {len(columns)} columns on its last axis, "
                    f"but its shape is {matrix.shape}."
                )
            matrix = np.moveaxis(matrix, -1, 0)[used]
        if not np.isfinite(matrix).all():
            raise ValueError("`exog` must be finite, with no missing values.")
        return matrix


def read_exog(
    exog: Any, shape: tuple[int, ...], stacked: bool
) -> tuple[tuple[Array, ...], Covariates]:
    """Read one matrix for all margins, or a list of one for each. `shape` is that of `Sample.x`."""
    dim, _, size = shape
    separate = isinstance(exog, list | tuple) and len(exog) == dim
    separate = separate and (dim != size or any(np.ndim(item) != 1 for item in exog))
    parts = [_read_matrix(item, shape, stacked) for item in (exog if separate else [exog])]
    matrices, columns, named = zip(*(parts if separate else parts * dim))
    return matrices, Covariates(columns, all(named), separate)


def _read_matrix(
    exog: Any, shape: tuple[int, ...], stacked: bool
) -> tuple[Array, tuple[str, ...], bool]:
    _, count, size = shape
    if exog is None:
        return np.empty((0, 1, size)), (), True
    names = column_names(exog)
    _refuse_categories(exog)
    if isinstance(exog, np.ndarray) and exog.dtype.names:
        exog = {name: exog[name] for name in exog.dtype.names}
    if isinstance(exog, Mapping):
        names, exog = [str(name) for name in exog], _side_by_side(exog, size)
    given = as_float(exog, "exog")
    matrix = given[:, None] if given.ndim == 1 else given
    if matrix.shape[:-1] not in [(size,)] + [(count, size)] * stacked:
        uneven = f" Row {min(len(matrix), size)} is in only one." if matrix.ndim == 2 else ""
        raise ValueError(
            f"`exog` must be a matrix with the data's {size} rows, or a list of one for each "
            f"margin, but its shape is {given.shape}.{uneven}"
        )
    columns = tuple(names or (f"exog{k + 1}" for k in range(matrix.shape[-1])))
    if len(set(columns)) < len(columns):
        repeated = sorted({name for name in columns if columns.count(name) > 1})
        raise ValueError(f"`exog` has more than one column named {repeated}.")
    matrix = np.moveaxis(matrix if matrix.ndim == 3 else matrix[None], -1, 0)
    return np.array(matrix, order="C"), columns, names is not None


def _refuse_categories(exog: Any) -> None:
    """Numbered categories would pass for a measurement."""
    columns = exog.values() if isinstance(exog, Mapping) else [exog]
    kinds = [getattr(column, "dtype", None) for column in columns]
    kinds += list(getattr(exog, "dtypes", ())) if hasattr(exog, "columns") else []
    if any(len(getattr(kind, "categories", ())) > 2 for kind in kinds):
        raise TypeError(
            "`exog` has a categorical column with more than two levels. Encode it first, as with "
            "`pandas.get_dummies(exog, drop_first=True)`."
        )


def _side_by_side(columns: Mapping[Any, Any], size: int) -> Array:
    matrix = np.empty((size, len(columns)))
    for k, (name, given) in enumerate(columns.items()):
        column = as_float(given, f"exog[{name!r}]")
        if column.shape not in ((), (size,)):
            raise ValueError(
                f"`exog[{name!r}]` must be one number or have the data's {size} rows, but its "
                f"shape is {column.shape}."
            )
        matrix[:, k] = column
    return matrix


def _independent_columns(pooled: Sample, columns: Sequence[str]) -> tuple[int, ...]:
    assert pooled.exog
    (matrix,) = pooled.exog
    present = pooled.codes[0] != MISSING
    if matrix.shape[1] == 1:
        present = present.any(axis=0, keepdims=True)
    if not len(matrix) or present.sum() < 2:
        return tuple(range(len(matrix)))
    rows = matrix.reshape(len(matrix), -1).compress(present.ravel(), axis=1)
    spans = np.ptp(rows, axis=1)
    constant = np.flatnonzero(spans == 0)
    if len(constant) > 1 or (rows[constant, 0] == 0).any():
        _refuse_collinear([columns[k] for k in constant.tolist()])
    used = np.flatnonzero(spans)
    if len(used):
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.where(spans > 0, spans, 1.0)[:, None]
        gram = (rows @ rows.T)[np.ix_(used, used)]
        sizes = np.sqrt(gram.diagonal())
        variances, combinations = np.linalg.eigh(gram / sizes / sizes[:, None])
        involved = (np.abs(combinations[:, variances < _COLLINEAR]) > 1e-4).any(axis=1)
        if involved.any():
            _refuse_collinear([columns[k] for k in used[involved]])
    return tuple(used.tolist())


def _refuse_collinear(names: list[str]) -> None:
    raise ValueError(
        f"The columns {names} of `exog` are collinear, with each other or with the intercept. "
        "Drop one of them."
    )
