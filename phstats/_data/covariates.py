"""Read covariates for a fit, and new ones for a prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .._joint.terms import MISSING
from .._numerics.jet import Array
from .arrays import Numbers, by_name, read_numbers, same_rows
from .frames import wrap
from .sample import Sample


class Encoding(Protocol):
    """How a formula makes columns from a raw frame."""

    @property
    def terms(self) -> Mapping[str, Sequence[str]]:
        """The names of each term's columns."""

    def encode(self, data: Any) -> Numbers: ...


class Encoded(NamedTuple):
    """A formula's columns, as `exog` and `on` take them."""

    numbers: Numbers
    encoding: Encoding


@dataclass(frozen=True)
class Columns:
    """What the user passed for one matrix."""

    argument: str
    given: tuple[str, ...] = ()
    #: Whether the columns came with names.
    named: bool = True
    #: Whether it came in a list, with a matrix for each margin.
    separate: bool = False
    #: Those that get coefficients: all but a constant one.
    used: tuple[str, ...] = ()
    encoding: Encoding | None = None

    def read_new(self, data: Any, by_position: bool) -> Array:
        """The used columns on the first axis: by name if both sides have names."""
        if not self.used:
            return np.empty(0)
        if self.encoding:
            values, names, _ = self.encoding.encode(data)
        elif self.named and (found := by_name(data, self.used, self.argument)) is not None:
            values, names = found, self.used
        elif not by_position:
            raise ValueError(f"`{self.argument}` needs new values too: pass them with `on=`.")
        elif isinstance(data, Mapping):
            values, names = np.asarray(by_name(data, self.used, self.argument)), self.used
        else:
            (values, own, _), names = read_numbers(data, self.argument), self.given
            if self.named and own not in (None, names):
                raise ValueError(f"`{self.argument}` lacks the columns {list(self.used)}.")
            values = values[..., None] if len(names) == 1 and values.ndim < 2 else values
        assert names
        if values.shape[-1:] != (len(names),):
            raise ValueError(
                f"`{self.argument}` must have the fit's {len(names)} columns on its last axis, "
                f"but its shape is {values.shape}."
            )
        return np.moveaxis(values, -1, 0)[[names.index(name) for name in self.used]]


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

    def screened(self, sample: Sample, shared: bool | Sequence[str]) -> tuple[Sample, Self]:
        """Drop a constant column, which is the intercept. A shared one may vary across margins."""
        assert sample.exog
        exog: list[Array] = []
        matrices: list[Columns] = []
        for b, key in enumerate((None, *self.on)):
            block = slice(b * self.dim, (b + 1) * self.dim)
            columns, arrays = self.matrices[block], sample.exog[block]
            for own, array, used in zip(
                columns, arrays, _varying(columns, arrays, sample, shared, key)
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


def _varying(
    columns: Sequence[Columns],
    arrays: Sequence[Array],
    sample: Sample,
    shared: bool | Sequence[str],
    key: str | None,
) -> list[tuple[str, ...]]:
    """The columns of each margin that are not constant, in one order if all are `shared`."""
    if shared is True and len({len(own.given) for own in columns}) > 1:
        raise ValueError(
            f"With `shared=True`, `{columns[0].argument}` needs the same columns for every margin."
        )
    alike = len({frozenset(own.given) for own in columns}) == 1
    if shared is True and not alike:
        places = {(name, k) for own in columns if own.named for k, name in enumerate(own.given)}
        if len(places) > len({name for name, _ in places}):
            raise ValueError(
                f"With `shared=True`, columns of other names go by position, so those of one name "
                f"need one position: {[list(own.given) for own in columns]}."
            )
    ranges: dict[Any, list[float]] = {}
    coefficients = []
    for j, (own, array) in enumerate(zip(columns, arrays)):
        keys: list[Any] = [(j, name) for name in own.given]
        if shared is True:
            keys = list(own.given if alike else range(len(keys)))
        elif shared:
            keys = [n if (f"{key}:{n}" if key else n) in shared else (j, n) for _, n in keys]
        coefficients.append(dict(zip(keys, own.given)))
        if keys:
            for k, *ends in zip(keys, *_extremes(array, sample.codes[j])):
                ranges.setdefault(k, []).extend(ends)
    used = []
    for own, names in zip(columns, coefficients):
        constant = [k for k in names if len(set(ranges[k]) - {np.inf, -np.inf}) == 1]
        spare = 0 if own.encoding else 1  # a formula has its intercept already
        if sample.size > 1 and (len(constant) > spare or any(0 in ranges[k] for k in constant)):
            raise ValueError(
                f"The columns {[names[k] for k in constant]} of `{own.argument}` are constant, so "
                "they are collinear with the intercept. Is a group empty? Drop them."
            )
        order = coefficients[0] if shared is True else names
        used.append(tuple(names[k] for k in order if k not in constant))
    return used


def _extremes(array: Array, codes: Array) -> tuple[list[float], list[float]]:
    """Each column's least and greatest value among the rows that are present."""
    present = codes != MISSING
    if array.shape[1] == 1:
        present = present.any(axis=0)
    where = True if present.all() else present
    return (
        array.min(axis=(1, 2), where=where, initial=np.inf).tolist(),
        array.max(axis=(1, 2), where=where, initial=-np.inf).tolist(),
    )
