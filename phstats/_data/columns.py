"""The columns of one matrix of covariates: their names, and which of them get coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._joint.terms import MISSING
from .._numerics.jet import Array
from .arrays import Numbers, by_name, read_numbers
from .sample import Sample


class Encoding(Protocol):
    """How a formula makes columns from a raw frame."""

    @property
    def terms(self) -> Mapping[str, Sequence[str]]:
        """The names of each term's columns."""

    def encode(self, data: Any) -> Numbers: ...

    def dummies(self) -> list[str]: ...

    def to_plain(self) -> dict[str, Any]: ...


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
            raise ValueError(
                f"`{self.argument}` needs new values too. Give its columns names, in the fit and "
                "here, or pass them to `predict` with `on=`."
            )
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


def varying(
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
