"""The raw columns that formulas use, each as numbers or as categories."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ..._numerics.jet import Array
from ..arrays import column_floats, same_rows
from ..frames import Frame, declared_levels, holds_labels, row_labels, wrap
from ..groups import read_groups, used_groups

Level = str | int | float


class Categories(NamedTuple):
    #: Each row's position among the levels, or -1 if it is missing.
    codes: Array
    levels: tuple[Level, ...]
    #: Whether the column's type lists the levels, so that one can have no rows.
    declared: bool = False

    @classmethod
    def of(cls, column: Any, name: str) -> "Categories":
        if isinstance(column, Categories):
            return column
        codes, levels = read_groups(column, name)
        return cls(codes, tuple(map(_plain, levels.tolist())))

    def recoded(self, levels: tuple[Level, ...], name: str) -> "Categories":
        """The same rows, numbered by other `levels`, which must cover them."""
        if levels == self.levels:
            return Categories(self.codes, levels, declared=True)  # which may spell 1 as True
        position = {level: k for k, level in enumerate(levels)}
        if unseen := [level for level in self.observed().levels if level not in position]:
            raise ValueError(
                f"`{name}` has the level {unseen[0]!r}, which is not among the fit's levels: "
                f"{list(levels[:20])}{' and more' * (len(levels) > 20)}."
            )
        codes = np.array([*(position.get(level, -1) for level in self.levels), -1])
        return Categories(codes[self.codes], levels, declared=True)

    def observed(self) -> "Categories":
        codes, used = used_groups(self.codes, np.arange(len(self.levels)))
        return Categories(codes, tuple(self.levels[k] for k in used))


Variable = Array | Categories


def _plain(level: Any) -> Level:
    """As JSON keeps it. A whole number is one level, whether it comes as 2 or as 2.0."""
    level = level.item() if isinstance(level, np.number | np.bool_) else level
    if isinstance(level, float) and np.isfinite(level):
        return int(level) if level.is_integer() else level
    return level if isinstance(level, int) else str(level)


def read_variables(
    frame: Frame, names: Collection[str], argument: str
) -> tuple[dict[str, Variable], tuple[int, ...], Any]:
    """The variables with one axis of one length, their shape as given, and the rows' labels."""
    found: dict[str, Variable] = {}
    shapes, index = {}, frame.index
    for name in names:
        column, label = frame.columns[name], f"{argument}[{name!r}]"
        if holds_labels(column := column if (series := wrap(column)) is None else series):
            single = isinstance(column, str)
            found[name] = categories = Categories.of([column] if single else column, label)
            if (levels := declared_levels(column)) is not None:
                found[name] = categories.recoded(tuple(map(_plain, levels)), name)
            shapes[name] = () if single else categories.codes.shape
        else:
            values = column_floats(column, label)
            found[name], shapes[name] = np.atleast_1d(values), values.shape
        if series is not None and frame.index is None:
            index = same_rows(index, row_labels(series), label)
    shape = max(shapes.values(), default=())
    if len(shape) > 1 or set(shapes.values()) - {shape, ()}:
        raise ValueError(f"The columns of `{argument}` must have one length, but have {shapes}.")
    for name, own in shapes.items():
        if own != shape:
            found[name] = select(found[name], np.zeros(shape, int))
    return found, shape, index


def select(variable: Variable, rows: Array) -> Variable:
    if isinstance(variable, Categories):
        return variable._replace(codes=variable.codes[rows])
    return variable[rows]


def is_missing(variable: Variable) -> Array:
    return variable.codes < 0 if isinstance(variable, Categories) else np.isnan(variable)


def blanked(variable: Variable, rows: Array) -> Variable:
    """With `rows` missing, so that they set no level, knot or centre."""
    if not isinstance(variable, Categories):
        return np.where(rows, np.nan, variable)
    variable = variable._replace(codes=np.where(rows, -1, variable.codes))
    return variable if variable.declared else variable.observed()
