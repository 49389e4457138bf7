"""Read the thresholds at which users say that data are censored."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._numerics.jet import Array
from .arrays import as_float


def read_threshold(
    given: Any, name: str, y: Array, absent: float, columns: Sequence[str] | None = None
) -> Array:
    """Thresholds shaped like `Sample.x`, for the table `y`. They may be NaN only where it is.

    Thresholds that are labelled by some of its `columns` go to those.
    """
    if columns and hasattr(given, "keys") and all(str(key) in columns for key in given.keys()):  # noqa: SIM118
        named = {str(key): value for key, value in given.items()}
        parts = (
            read_threshold(named.get(c), name, y[:, [j]], absent) for j, c in enumerate(columns)
        )
        return np.concatenate(list(parts))
    if isinstance(given, list | tuple):
        given = [absent if item is None else item for item in given]
    values = as_float(absent if given is None else given, name)
    rows, dim = y.shape
    if values.shape == (rows,) and rows != dim:
        values = values[:, None]
    if values.shape not in [(), (dim,), (1, dim), (rows, 1), (rows, dim)]:
        raise ValueError(
            f"`{name}` must be one number, or have one for each of the {dim} responses, the "
            f"{rows} rows or both, but its shape is {values.shape}."
        )
    values = np.broadcast_to(values.copy(), y.shape)
    unknown = np.isnan(values) & ~np.isnan(y)
    if unknown.any():
        raise ValueError(
            f"`{name}` is NaN in row {np.argwhere(unknown)[0, 0]}. Use {absent} for none."
        )
    # Data that were once in single precision stop at the threshold as it was rounded there.
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32).astype(float)
    single = (y == rounded) & (y != values)
    return (np.where(single.any(axis=0), rounded, values) if single.any() else values).T[:, None]
