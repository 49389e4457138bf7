"""Data frames of any library, through narwhals, which is imported when the first one arrives."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

_PLAIN = (np.ndarray, list, tuple, float, int, np.generic, str, dict, type(None))


class Frame(NamedTuple):
    """Columns by name, each a narwhals series or whatever a mapping held."""

    columns: dict[str, Any]
    #: The rows' labels, which only pandas has.
    index: Any = None


def wrap(data: Any) -> Any:
    """`data` as an eager narwhals frame or series, or None if it is neither."""
    if isinstance(data, _PLAIN):
        return None
    import narwhals as nw

    eager = nw.DataFrame, nw.Series
    if isinstance(data, eager):
        return data
    found = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(found, nw.LazyFrame):
        return found.collect()
    if isinstance(found, eager):
        return found
    return nw.from_arrow(data, backend="pyarrow") if hasattr(data, "column_names") else None


def column_names(data: Any) -> list[str] | None:
    """Of what `read_frame` takes, once it has been wrapped."""
    names = data if isinstance(data, Mapping) else getattr(data, "columns", None)
    names = data.dtype.names if isinstance(data, np.ndarray) else names
    return None if names is None else [str(name) for name in names]


def read_frame(data: Any, only: Collection[str] | None = None) -> Frame | None:
    """The columns of a frame, mapping or structured array, or `only` those that it has of some."""
    if isinstance(data, Frame):
        return data
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        return Frame({str(k): v for k, v in data.items() if only is None or str(k) in only})
    frame = wrap(data)
    if not hasattr(frame, "columns"):
        return None
    wanted = [name for name in frame.columns if only is None or str(name) in only]
    return Frame({str(name): frame.get_column(name) for name in wanted}, row_labels(frame))


def numeric_table(wrapped: Any) -> np.ndarray | None:
    """A frame of plain numbers in one piece, which is much quicker than column by column."""
    kinds = wrapped.schema.values() if hasattr(wrapped, "columns") else ()
    if not kinds or not all(kind.is_numeric() for kind in kinds):
        return None
    table = np.asarray(wrapped.to_native())
    return table.astype(np.float64, copy=False) if table.dtype.kind in "iuf" else None


def read_row(data: Any) -> Frame | None:
    """A series that is labelled by text, taken as one row of a frame."""
    series = wrap(data)
    index = None if series is None or hasattr(series, "columns") else row_labels(series)
    if index is None or index.inferred_type != "string":
        return None
    return Frame(dict(zip(index, series)))


def pick_columns(data: Any, names: Sequence[str], argument: str) -> Frame | None:
    """Those columns of a frame, a mapping or a frame's row. None if `data` has no such labels."""
    if (frame := read_frame(data, names)) is None:
        frame = read_row(data)
        if frame is None or (len(names) == 1 and names[0] not in frame.columns):
            return None  # a series may be the one column, with labels on its rows
    require_columns(frame.columns, names, argument)
    return Frame({name: frame.columns[name] for name in names}, frame.index)


def require_columns(present: Collection[str], names: Collection[str], argument: str) -> None:
    if lacking := [name for name in names if name not in present]:
        close = get_close_matches(lacking[0], list(present), n=1, cutoff=0.8)
        hint = f" Is {close[0]!r} meant?" if close else ""
        raise ValueError(f"`{argument}` lacks the columns {lacking}.{hint}")


def row_labels(wrapped: Any) -> Any:
    import narwhals as nw

    return nw.maybe_get_index(wrapped)


def index_of(data: Any) -> Any:
    """The labels of the rows of anything that has them."""
    return None if (wrapped := wrap(data)) is None else row_labels(wrapped)


def is_categorical(column: Any) -> bool:
    """Of a narwhals series, or of the bare arrays of pandas and pyarrow, which narwhals leaves."""
    kind = getattr(column, "dtype", None)
    named = type(kind).__name__ in ("Categorical", "Enum", "CategoricalDtype")
    return named or hasattr(column, "dictionary")


def holds_labels(column: Any) -> bool:
    """Whether a column has categories or any text."""
    kind: Any = getattr(column, "dtype", None)
    if hasattr(kind, "is_numeric") and kind.is_numeric():
        return False
    if is_categorical(column) or type(kind).__name__ == "String":
        return True
    array = to_array(column)
    objects = array.flat if array.dtype == object else ()
    return array.dtype.kind in "UT" or any(isinstance(item, str) for item in objects)


def declared_levels(column: Any) -> list[Any] | None:
    """The levels that a column's type lists, where their order is the user's own."""
    native = column.to_native() if hasattr(column, "to_native") else column
    kind: Any = getattr(native, "dtype", None)
    # The Categorical of polars pools the levels of all its columns; its Enum does not.
    if hasattr(kind, "categories") and type(kind).__name__ != "Categorical":
        return list(kind.categories)
    ordered = getattr(getattr(native, "type", None), "ordered", False)
    return column.cat.get_categories().to_list() if ordered and native is not column else None


def to_array(column: Any) -> np.ndarray:
    """A narwhals series or any other array-like. Among objects, a missing value is None."""
    series = hasattr(column, "to_native")
    array = column.to_numpy() if series else np.asarray(column)
    if array.dtype == object and (series or hasattr(column, "isna")):
        gaps = column.is_null().to_numpy() if series else column.isna()
        return np.where(gaps, np.array(None), array)
    return array
