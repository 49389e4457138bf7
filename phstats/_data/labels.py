"""Speak of the data in the user's own rows and names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numerics.jet import Array, Value
from .covariates import Covariates


@dataclass(frozen=True, eq=False)
class Labels:
    """How the user's data were laid out and named."""

    argument: str
    dim: int
    #: The columns' own names, if they had any.
    columns: Sequence[str] | None
    stacked: bool
    covariates: Covariates | None = None
    #: Which of the user's rows a single sample kept, or None for all.
    kept: Array | None = None
    #: The label of each code in `Sample.cluster`.
    clusters: Array | None = None
    #: For each matrix of covariates, which of the user's rows lacked one. The sample has a filler.
    gaps: Sequence[Array] = ()
    #: The labels of the user's rows, which only pandas has.
    index: Any = None

    @property
    def responses(self) -> Sequence[str]:
        name = "x" if self.stacked else self.argument  # so that a stack's names are a single fit's
        numbered = [f"{name}{j + 1}" for j in range(self.dim)]
        return self.columns or ([name] if self.dim == 1 else numbered)

    def position(self, component: Any) -> int:
        return position_of(component, self.dim, self.responses)

    def column(self, j: int) -> str:
        if self.columns:
            return f"column {self.columns[j]!r}"
        return f"column {j}" if self.dim > 1 else f"`{self.argument}`"

    def refuse(self, bad: Value, complaint: str, values: Array | None = None) -> None:
        """Raise `complaint`, with the first place at which `bad` holds."""
        if not bad.any():
            return
        by_row = np.moveaxis(bad, 0, -1) if bad.ndim == 3 else bad
        sample, row, *column = np.unravel_index(by_row.argmax(), by_row.shape)
        place = f"row {row if self.kept is None else np.flatnonzero(self.kept)[row]}"
        if column and (self.dim > 1 or self.columns):
            place += f" of {self.column(int(column[0]))}"
        if self.stacked:
            place += f" in sample {sample}"
        if values is not None:
            place += f", which is {np.broadcast_to(values, bad.shape)[*column, sample, row]:g}"
        raise ValueError(f"{complaint}: see {place}.")

    def by_row(self, values: Array) -> Array:
        """Lay out `values`, one for each kept row, by the user's rows, with NaN for the others."""
        if self.kept is None:
            return values
        whole = np.full((len(self.kept), *values.shape[1:]), np.nan)
        whole[self.kept] = values
        return whole


def position_of(key: Any, dim: int, columns: Sequence[str] | None) -> int:
    """A component by position or name. ``x1``, ``x2``, ... serve unless a column's name clashes."""
    own = {name: j for j, name in enumerate(columns or ())}
    names = {f"x{j + 1}": j for j in range(dim)}
    names = own if any(names.get(name, j) != j for name, j in own.items()) else own | names
    if isinstance(key, bool) or not isinstance(key, str | int | np.integer):
        raise TypeError(f"A component is a name, or a position counted from 0, not {key!r}.")
    if isinstance(key, str):
        if key not in names:
            raise ValueError(f"No component is called {key!r}; there are {list(names)}.")
        return names[key]
    if not -dim <= key < dim:
        raise ValueError(f"A `component` is counted from 0, and the last is {dim - 1}; got {key}.")
    return int(key) % dim


def same_columns(
    own: tuple[str, ...] | None, other: tuple[str, ...] | None, argument: str
) -> tuple[str, ...] | None:
    """The columns' names, if either has any. They go by position: all the same, or all others."""
    if own and other and own != other and len(own) == len(other) and set(own) & set(other):
        fault = "the labels of the data's columns in another order"
        raise ValueError(
            f"`{argument}` has {fault if set(own) == set(other) else 'other columns'}: "
            f"{list(other)}, where the data have {list(own)}. Select those, or pass an array."
        )
    return own or other
