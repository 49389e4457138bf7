"""Read the thresholds at which users say that data are censored."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._numerics.jet import Array
from .arrays import read_numbers, same_rows
from .frames import read_frame, read_row
from .labels import Labels

#: Ties this close to a threshold, as a share of the mean distance from it, are that threshold.
_SAME = 1e-6
#: Ties this close may be the threshold rounded to a few digits, or may be data.
_DOUBTFUL = 1e-2


def read_threshold(
    given: Any,
    name: str,
    y: Array,
    absent: float,
    columns: Sequence[str] | None = None,
    index: Any = None,
    missing: bool = False,
) -> Array:
    """Thresholds shaped like `Sample.x`, for the table `y`. They may be NaN where it is.

    Those that are labelled by some of its `columns` go to those. Any NaN passes if `missing`.
    """
    rows, dim = y.shape
    frame = read_frame(given)
    if frame is None and columns and (getattr(given, "shape", ()) != (rows,) or rows == dim):
        frame = read_row(given)
    if frame and (isinstance(given, Mapping) or frame.columns.keys() & set(columns or ())):
        if not columns or frame.columns.keys() - set(columns):
            raise ValueError(
                f"`{name}` names {list(frame.columns)}, but the responses are "
                f"{list(columns) if columns else 'not named'}."
            )
        same_rows(index, frame.index, name)
        parts = (
            read_threshold(frame.columns.get(column), name, y[:, [j]], absent, None, index, missing)
            for j, column in enumerate(columns)
        )
        return np.concatenate(list(parts))
    if isinstance(given, list | tuple):
        given = [absent if item is None else item for item in given]
    values, _, own = read_numbers(absent if given is None else given, name)
    if columns and frame and values.ndim == 1:
        raise ValueError(f"`{name}` names {list(own)}, but the responses are {list(columns)}.")
    if values.shape == (rows,) and rows != dim:
        values = values[:, None]
    if values.shape not in [(), (dim,), (1, dim), (rows, 1), (rows, dim)]:
        raise ValueError(
            f"`{name}` must be one number, or have one for each of the {dim} responses, the "
            f"{rows} rows or both, but its shape is {values.shape}."
        )
    same_rows(index, own if values.ndim == 2 else None, name)
    values = np.broadcast_to(values.copy(), y.shape)
    unknown = np.isnan(values) & ~np.isnan(y)
    if unknown.any() and not missing:
        raise ValueError(
            f"`{name}` is NaN in row {np.argwhere(unknown)[0, 0]}. Use {absent} for none."
        )
    # Data that were once in single precision stop at the threshold as it was rounded there.
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32).astype(float)
    single = (y == rounded) & (y != values)
    return (np.where(single.any(axis=0), rounded, values) if single.any() else values).T[:, None]


def settle_ties(x: Array, threshold: Array, name: str, labels: Labels) -> None:
    """Move a pile of ties onto a threshold that it misses only by rounding, or refuse it.

    Taken as observed, such a pile would bias every estimate. Both arrays are like `Sample.x`.
    """
    for j, (values, ends) in enumerate(zip(x[:, 0], threshold[:, 0])):
        with np.errstate(invalid="ignore"):
            gaps = np.abs(values - ends)
        known = gaps[np.isfinite(gaps)]
        if not known.any():
            continue
        typical = known.mean()
        near, counts = np.unique(
            known[(known > 0) & (known <= _SAME * typical)], return_counts=True
        )
        if (piles := near[counts > 1]).size:
            np.copyto(values, ends, where=np.isin(gaps, piles))
        elif (least := known.min()) > 0 and np.count_nonzero(known == least) > 1:
            # Nothing is censored. Rounding moves a value by at most half the data's own step.
            step = known.min(where=known > least, initial=np.inf) - least
            if least <= _DOUBTFUL * typical or least <= step / 2 < np.inf:
                pile = gaps == least
                raise ValueError(
                    f"No value of {labels.column(j)} is at `{name}`, but {pile.sum()} are tied at "
                    f"{values[pile][0]:.15g}, beside {ends[pile][0]:.15g}. If they are censored, "
                    f"pass their value as `{name}`. If none is, pass an infinite threshold."
                )
