"""Number the labels of clusters or categories, whatever their type."""

from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np

from .._numerics.jet import Array
from .frames import to_array, wrap


def read_groups(given: Any, argument: str) -> tuple[Array, Array]:
    """Each row's code, or -1 if its label is missing, and the labels, sorted if they can be."""
    if isinstance(given, list | tuple):
        labels = np.fromiter(given, object)  # NumPy would make 1 and "1" alike
    elif (series := wrap(given)) is None:
        labels = to_array(given)
    elif hasattr(series, "columns"):
        labels = series.to_numpy()
    elif (gaps := series.is_null().to_numpy()).any():  # they would turn large integers into floats
        codes = np.full(len(gaps), -1)
        codes[~gaps], levels = read_groups(series.drop_nulls(), argument)
        return codes, levels
    else:
        labels = series.to_numpy()
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"`{argument}` must have one label for each row, but its shape is {labels.shape}."
        )
    if labels.dtype == object:
        found = [label for label in dict.fromkeys(labels) if _is_known(label)]
        with suppress(TypeError):
            found = sorted(found)
        numbers = {label: code for code, label in enumerate(found)}
        codes = np.fromiter(map(numbers.get, labels, repeat(-1)), np.intp, len(labels))
        levels = np.fromiter(found, object)
    else:
        codes, known = np.full(len(labels), -1), labels == labels
        levels, codes[known] = np.unique(labels[known], return_inverse=True)
    if isinstance(given, np.ma.MaskedArray):
        codes[np.ma.getmaskarray(given).ravel()] = -1
    return codes, levels


def _is_known(label: Any) -> bool:
    """NaN and NaT differ from themselves, and pandas.NA will not say."""
    same = label == label
    return label is not None and (same is True or same is np.True_)


def used_groups(codes: Array, levels: Array) -> tuple[Array, Array]:
    """Number again, without the labels that no row has. A missing label stays -1."""
    used = np.bincount(codes[codes >= 0], minlength=len(levels)) > 0
    return np.append(used.cumsum() - 1, -1)[codes], levels[used]
