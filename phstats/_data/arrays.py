"""Turn data as users hold it into float arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._numerics.jet import Array
from .frames import (
    Frame,
    is_categorical,
    numeric_table,
    pick_columns,
    read_frame,
    row_labels,
    to_array,
    wrap,
)

_NOT_REAL = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)
_BARE = {float, int, bool, list, tuple, type(None), np.ndarray, np.float64, np.int64, np.bool_}


class Numbers(NamedTuple):
    """Float64 values, NaN where they were masked or missing, with the labels that they had."""

    values: Array
    #: The names of a frame's columns, or of a series.
    columns: tuple[str, ...] | None = None
    index: Any = None


def read_numbers(data: Any, argument: str, size: int | None = None) -> Numbers:
    """Read an array-like, series, frame or mapping of columns. The values may be a view.

    Each column of a mapping is one number or has `size` rows, if that is known.
    """
    if type(data) is np.ndarray and data.dtype.kind in "biuf":
        return Numbers(data.astype(np.float64, copy=False))
    if isinstance(data, Numbers):
        return data
    wrapped = wrap(data)
    data = data if wrapped is None else wrapped
    if (table := numeric_table(wrapped)) is not None:
        return Numbers(table, tuple(map(str, data.columns)), row_labels(data))
    if (frame := read_frame(data)) is not None:
        return _side_by_side(frame, argument, size)
    if wrapped is None:
        return Numbers(column_floats(data, argument))
    name = (data.name,) if isinstance(data.name, str) and data.name else None
    return Numbers(column_floats(data, argument), name, row_labels(data))


def as_float(data: Any, argument: str) -> Array:
    """Return `data` as float64, with NaN for whatever is masked or missing. It may be a view."""
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    if isinstance(data, Mapping):
        raise TypeError(f"`{argument}` must be an array, not a mapping.")
    return read_numbers(data, argument).values


def by_name(data: Any, names: Sequence[str], argument: str) -> Array | None:
    """Some columns of a frame, a mapping or a frame's row, on the last axis. None for an array."""
    frame = pick_columns(data, names, argument)
    return frame and _side_by_side(frame, argument, None).values


def as_parameter(data: Any, argument: str) -> Any:
    """Return a NumPy scalar, or an array that later changes to `data` do not reach."""
    if type(data) is np.float64:
        return data
    if isinstance(data, (float, int)):
        return np.float64(data)
    return as_float(data, argument).copy()[()]


def as_flag(value: Any, argument: str) -> bool:
    """Refuse what merely has a truth value, such as "no"."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"`{argument}` must be True or False, not {value!r}.")
    return bool(value)


def same_rows(index: Any, other: Any, argument: str) -> Any:
    """The rows' labels, if either has any. Rows go by position, so other labels are a mistake."""
    if index is None or other is None:
        return other if index is None else index
    if len(index) == len(other) and not index.equals(other):
        fault = "the labels of the data's rows in another order"
        if set(index) != set(other):
            fault = "other row labels than the data"
        raise ValueError(
            f"`{argument}` has {fault}. Rows are matched by position: align it with `reindex`, or "
            "pass an array."
        )
    return index


def _side_by_side(frame: Frame, argument: str, size: int | None) -> Numbers:
    """Columns broadcast against each other, and lie on the last axis."""
    columns, index = [], frame.index
    for name, given in frame.columns.items():
        label = f"{argument}[{name!r}]"
        if frame.index is None:
            column, _, own = read_numbers(given, label)
            index = same_rows(index, own, label)
        else:
            column = column_floats(given, label)
        if size is not None and column.shape[-1:] not in ((), (size,)):  # a stack has more axes
            raise ValueError(
                f"`{label}` must be one number or have the data's {size} rows, but its shape is "
                f"{column.shape}."
            )
        columns.append(column if column.ndim or size is None else np.full(size, column))
    try:
        values = np.array(np.broadcast_arrays(*columns))
    except ValueError:
        shapes = {name: column.shape for name, column in zip(frame.columns, columns)}
        raise ValueError(f"The columns of `{argument}` differ in shape: {shapes}.") from None
    return Numbers(np.moveaxis(values, 0, -1), tuple(frame.columns), index)


def column_floats(data: Any, argument: str) -> Array:
    """The values of a narwhals series, or of an array-like that is no frame."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, column_floats(data.data, argument))
    if isinstance(data, list | tuple):
        kinds = set(map(type, data)) - _BARE  # others may hide gaps or categories
        if any(hasattr(kind, "__len__") and kind not in _NOT_REAL for kind in kinds):
            data = [as_float(item, argument) for item in data]
    elif is_categorical(data):
        raise TypeError(
            f"`{argument}` holds categories, which are not numbers. Use a formula with `regress`, "
            "or encode them first, as with `pandas.get_dummies(..., drop_first=True)`."
        )
    try:
        array = to_array(data)
    except ValueError as error:
        raise ValueError(f"`{argument}` must be rectangular: its rows differ in length.") from error
    if array.dtype.kind not in "biuf":
        array = _only_numbers(array, argument)
    return array.astype(np.float64, copy=False)


def _only_numbers(array: Array, argument: str) -> Array:
    """Refuse other objects. pandas.NA, which has no float value, becomes None."""
    kinds = set(map(type, array.flat)) - {type(None)}
    if gaps := {kind for kind in kinds if kind.__name__ == "NAType"}:
        items = (None if type(item) in gaps else item for item in array.flat)
        array, kinds = np.fromiter(items, object).reshape(array.shape), kinds - gaps
    bad = {kind for kind in kinds if issubclass(kind, _NOT_REAL) or not hasattr(kind, "__float__")}
    for index, item in np.ndenumerate(array) if bad else ():
        if type(item) in bad:
            place = f"row {index[0]}" if index else "it"
            place += f" of column {index[1]}" if len(index) == 2 else ""
            shown = item.item() if isinstance(item, np.str_) else item
            timed = "time" in type(item).__name__.lower() + type(item).__module__
            advice = " Subtract an origin from dates, and divide durations by their unit." * timed
            raise TypeError(
                f"`{argument}` must hold real numbers, but {place} is {shown!r}.{advice}"
            )
    return array


def require_components(x: Array, dim: int, argument: str) -> Array:
    if x.shape[-1:] != (dim,):
        hint = " Is it transposed? Try its `.T`." if x.ndim == 2 and len(x) == dim else ""
        raise ValueError(
            f"`{argument}` must have {dim} components on its last axis, "
            f"but its shape is {x.shape}.{hint}"
        )
    return x
