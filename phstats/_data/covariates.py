"""Read covariates for a fit, and new ones for a prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._numerics.jet import Array
from .arrays import Numbers, read_numbers, same_rows
from .columns import Columns, Encoded, varying
from .frames import read_frame, wrap
from .sample import Sample


@dataclass(frozen=True)
class Covariates:
    """The columns of `Sample.exog`: a matrix for each margin, of `exog` and then of each key."""

    matrices: tuple[Columns, ...]
    #: The keys of the argument `on`.
    on: tuple[str, ...] = ()

    @property
    def dim(self) -> int:
        return len(self.matrices) // (1 + len(self.on))

    @property
    def names(self) -> list[list[str]]:
        """The used columns of each matrix."""
        return [list(matrix.used) for matrix in self.matrices]

    @property
    def terms(self) -> list[dict[str, list[str]]]:
        """For each matrix, the used columns of each term. With no formula, a column is a term."""
        return [
            {
                term: used
                for term, names in (
                    m.encoding.terms if m.encoding else {name: [name] for name in m.used}
                ).items()
                if (used := [name for name in names if name in m.used])
            }
            for m in self.matrices
        ]

    def dummies(self, exog: Sequence[Array]) -> list[list[str]]:
        """For each matrix, its variables that are zeros and ones."""
        return [
            m.encoding.dummies()
            if m.encoding
            else [name for name, x in zip(m.used, matrix) if np.isin(x, (0, 1)).all()]
            for m, matrix in zip(self.matrices, exog)
        ]

    def screened(self, sample: Sample, shared: bool | Sequence[str]) -> tuple[Sample, Self]:
        """Drop a constant column, which is the intercept. A shared one may vary across margins."""
        assert sample.exog
        exog: list[Array] = []
        matrices: list[Columns] = []
        for b, key in enumerate((None, *self.on)):
            block = slice(b * self.dim, (b + 1) * self.dim)
            columns, arrays = self.matrices[block], sample.exog[block]
            for own, array, used in zip(
                columns, arrays, varying(columns, arrays, sample, shared, key)
            ):
                exog.append(array if used == own.given else array[[*map(own.given.index, used)]])
                matrices.append(replace(own, used=used))
        return replace(sample, exog=tuple(exog)), replace(self, matrices=tuple(matrices))

    def read_new(self, exog: Any, on: Any = None, *, missing: bool = False) -> list[Array]:
        """Every matrix at new rows, with the used covariates on its first axis.

        A key that is not in `on` takes its columns from `exog`, by name. NaN passes if `missing`.
        """
        on, dim, found = _read_keys(on), self.dim, []
        exog = exog if (frame := wrap(exog)) is None else frame  # a lazy one is collected once
        if unknown := [key for key in on if key not in self.on]:
            raise ValueError(f"`on` names {unknown}, but the fit's keys are {list(self.on)}.")
        if not any(self.names) and (table := read_frame(exog)):  # as for "y ~ 1": only rows count
            rows = np.broadcast_shapes(*map(np.shape, table.columns.values()))
            return [np.empty((0, *rows))] * len(self.matrices)
        alone = len({matrix.argument for matrix in self.matrices if matrix.used}) == 1
        for i, matrix in enumerate(self.matrices):
            key = (None, *self.on)[i // dim]
            data = on.get(key, exog)
            separate = matrix.separate or (key not in on and self.matrices[0].separate)
            if separate and isinstance(data, list | tuple):
                if len(data) != dim:
                    raise ValueError(
                        f"`{matrix.argument}` must be a list of {dim} matrices, as in the fit."
                    )
                data = data[i % dim]
            if data is None and matrix.used:
                raise ValueError(f"`{matrix.argument}` needs new values of {list(matrix.used)}.")
            found.append(matrix.read_new(data, key is None or key in on or alone))
            if (np.isinf(found[-1]) if missing else ~np.isfinite(found[-1])).any():
                raise ValueError(f"`{matrix.argument}` must be finite, with no missing values.")
        return found


def _read_keys(on: Any) -> Mapping[Any, Any]:
    if on is not None and not (isinstance(on, Mapping) and all(isinstance(k, str) for k in on)):
        raise TypeError("`on` must map names of parameters to covariates, as in {'c': covariates}.")
    return on or {}


def read_covariates(
    exog: Any, on: Any, shape: tuple[int, ...], stacked: bool, index: Any
) -> tuple[tuple[Array, ...] | None, Covariates | None, Any]:
    """Each is one matrix, or a list of one for each margin. `shape` is that of `Sample.x`.

    `index` labels the rows, if any argument so far did, and is returned likewise.
    """
    on = _read_keys(on)
    if exog is None and not on:
        return None, None, index
    dim, _, size = shape
    read = []
    for argument, given in {"exog": exog, **{f"on[{k!r}]": v for k, v in on.items()}}.items():
        separate = type(given) in (list, tuple) and len(given) == dim
        separate = separate and (dim != size or any(np.ndim(item) != 1 for item in given))
        for item in given if separate else [given]:
            item, encoding = item if isinstance(item, Encoded) else (item, None)
            numbers = read_numbers(np.empty((size, 0)) if item is None else item, argument, size)
            index = same_rows(index, numbers.index, argument)
            matrix, names = _as_matrix(numbers, argument, shape, stacked)
            named = numbers.columns is not None or not names
            columns = Columns(argument, names, named, separate, encoding=encoding)
            read += [(matrix, columns)] * (1 if separate else dim)
    arrays, matrices = zip(*read)
    return arrays, Covariates(matrices, tuple(on)), index


def _as_matrix(
    numbers: Numbers, argument: str, shape: tuple[int, ...], stacked: bool
) -> tuple[Array, tuple[str, ...]]:
    _, count, size = shape
    given = np.empty((size, 0)) if numbers.columns == () else numbers.values
    matrix = given[:, None] if given.ndim == 1 else given
    if matrix.shape[:-1] not in [(size,)] + [(count, size)] * stacked:
        uneven = f" Row {min(len(matrix), size)} is in only one." if matrix.ndim == 2 else ""
        raise ValueError(
            f"`{argument}` must be a matrix with the data's {size} rows, or a list of one for each "
            f"margin, but its shape is {given.shape}.{uneven}"
        )
    names = numbers.columns or tuple(f"exog{k + 1}" for k in range(matrix.shape[-1]))
    matrix = matrix if matrix.ndim == 3 else matrix[None]
    return np.array(matrix.transpose(2, 0, 1), order="C"), names
