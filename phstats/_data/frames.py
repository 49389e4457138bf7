"""Data frames of any library, through narwhals, which is imported when the first one arrives."""

from collections.abc import Collection, Mapping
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

    found = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(found, nw.LazyFrame):
        return found.collect()
    if isinstance(found, nw.DataFrame | nw.Series):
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


def read_labelled(data: Any, only: Collection[str] | None = None, row: bool = True) -> Frame | None:
    """As `read_frame`, but a series that is labelled by text serves as one `row` of a frame."""
    if (wrapped := wrap(data)) is None or hasattr(wrapped, "columns"):
        return read_frame(data if wrapped is None else wrapped, only)
    index = row_labels(wrapped)
    is_row = row and index is not None and index.inferred_type == "string"
    return read_frame(dict(zip(index, wrapped)), only) if is_row else None


def require_columns(frame: Frame, names: Collection[str], argument: str) -> None:
    if lacking := [name for name in names if name not in frame.columns]:
        raise ValueError(f"`{argument}` lacks the columns {lacking}.")


def row_labels(wrapped: Any) -> Any:
    import narwhals as nw

    return nw.maybe_get_index(wrapped)


def is_categorical(column: Any) -> bool:
    """Of a narwhals series, or of the bare arrays of pandas and pyarrow, which narwhals leaves."""
    kind = getattr(column, "dtype", None)
    named = type(kind).__name__ in ("Categorical", "Enum", "CategoricalDtype")
    return named or hasattr(column, "dictionary")


def holds_labels(column: Any) -> bool:
    """Whether a column has categories or any text."""
    kind = getattr(column, "dtype", None)
    if is_categorical(column) or type(kind).__name__ == "String":
        return True
    if hasattr(kind, "is_numeric") and kind.is_numeric():
        return False
    array = to_array(column)
    objects = array.flat if array.dtype == object else ()
    return array.dtype.kind in "UT" or any(isinstance(item, str) for item in objects)


def declared_levels(column: Any) -> list[Any] | None:
    """The levels that a column's type lists, where their order is the user's own."""
    native = column.to_native() if hasattr(column, "to_native") else column
    if hasattr(kind := getattr(native, "dtype", None), "categories") and (
        type(kind).__name__ != "Categorical"  # polars pools those of all its columns
    ):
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
