"""Turn data as users hold it into float arrays."""

from typing import Any

import numpy as np

from .._numerics.jet import Array


def column_names(data: Any) -> list[str] | None:
    """The labels of a data frame's columns, or the name of a series."""
    if hasattr(data, "columns"):
        return [str(label) for label in data.columns]
    name = getattr(data, "name", None)
    return [name] if isinstance(name, str) and name else None


def as_float(data: Any, argument: str) -> Array:
    """Return `data` as float64, with NaN for whatever is masked or missing. It may be a view."""
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, as_float(data.data, argument))
    if isinstance(data, list | tuple) and any(map(_may_hide_gaps, set(map(type, data)))):
        data = [as_float(item, argument) for item in data]
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"`{argument}` must be rectangular: its rows differ in length.") from error
    if array.dtype == object and hasattr(data, "isna"):  # pandas.NA has no float value
        array = np.where(np.asarray(data.isna()), np.nan, array)
    if array.dtype.kind not in "biuf":
        _refuse_non_numbers(array, argument, column_names(data))
    return array.astype(np.float64, copy=False)


def _may_hide_gaps(kind: type) -> bool:
    return issubclass(kind, np.ma.MaskedArray) or hasattr(kind, "isna")


def as_parameter(data: Any, argument: str) -> Any:
    """Return a NumPy scalar, or an array that later changes to `data` do not reach."""
    if type(data) is np.float64:
        return data
    if isinstance(data, (float, int)):
        return np.float64(data)
    return as_float(data, argument).copy()[()]


def _refuse_non_numbers(array: Array, argument: str, names: list[str] | None) -> None:
    for index, item in np.ndenumerate(array):
        number = item is None or hasattr(item, "__float__")
        if not number or isinstance(item, str | bytes | complex | np.datetime64 | np.timedelta64):
            place = f"row {index[0]}" if index else "it"
            if len(index) == 2:
                place += f" of column {repr(names[index[1]]) if names else index[1]}"
            shown = item.item() if isinstance(item, np.str_) else item
            raise TypeError(f"`{argument}` must hold real numbers, but {place} is {shown!r}.")


def require_components(x: Array, dim: int, argument: str) -> Array:
    if x.shape[-1:] != (dim,):
        hint = " Is it transposed? Try its `.T`." if x.ndim == 2 and len(x) == dim else ""
        raise ValueError(
            f"`{argument}` must have {dim} components on its last axis, "
            f"but its shape is {x.shape}.{hint}"
        )
    return x
