"""The envelope of a saved model: its format, version, size and checksum."""

import hashlib
import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from ..._numerics.jet import Array

_FORMAT, _VERSION = "phstats model", 1
#: A full covariance for 50 correlated components takes about 80 MB.
_MOST_BYTES = 128 * 2**20


def _checksum(fit: Any) -> str:
    return hashlib.sha256(json.dumps(fit, separators=(",", ":")).encode()).hexdigest()


def as_text(fit: dict[str, Any]) -> str:
    whole = {"format": _FORMAT, "version": _VERSION, "fit": fit, "sha256": _checksum(fit)}
    text = json.dumps(whole, indent=1, allow_nan=False) + "\n"
    text = re.sub(r"\n +(?=[-\d])|(?<=\d)\n +(?=])", " ", text)  # a list of numbers is one line
    if len(text) > _MOST_BYTES:
        raise ValueError(f"The model would take more than {_MOST_BYTES >> 20} MB to store.")
    return text


def write(text: str, path: str | os.PathLike[str]) -> None:
    """Replace the file in one step, so that a failure leaves an earlier one whole."""
    path = Path(path).resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("x", encoding="ascii") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> Any:
    """What `as_text` was given."""
    with Path(path).open("rb") as file:
        text = file.read(_MOST_BYTES + 1)
    if len(text) > _MOST_BYTES:
        raise ValueError(f"{path} is too large: a saved model is at most {_MOST_BYTES >> 20} MB.")
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not a saved model: {error}") from None
    if not isinstance(whole, dict) or whole.get("format") != _FORMAT:
        raise ValueError(f"{path} is not a model that phstats saved.")
    if type(found := whole.get("version")) is int and found > _VERSION:
        raise ValueError(
            f"{path} is in format {found}, which is newer than this release reads ({_VERSION}). "
            "Upgrade phstats."
        )
    if found != _VERSION or whole.get("sha256") != _checksum(whole.get("fit")):
        raise ValueError(f"{path} is damaged: it has changed since it was saved.")
    return whole["fit"]


def plain(numbers: Any) -> Any:
    """Nested lists. JSON has no infinity or NaN, so those become the texts "inf" and "nan"."""
    array = np.asarray(numbers, float)
    cells = array.astype(object)
    cells[~np.isfinite(array)] = array[~np.isfinite(array)].astype(str)
    return cells.tolist()


def numbers(cells: Any, *shape: int) -> Array:
    """The inverse of `plain`. The result must have `shape`, where -1 is any length."""
    array = np.array(cells, float)
    if array.ndim != len(shape) or any(n not in (-1, m) for n, m in zip(shape, array.shape)):
        raise ValueError(f"an array has the shape {array.shape}")
    return array


def texts(cells: Any) -> tuple[str, ...]:
    if not isinstance(cells, list) or not all(isinstance(cell, str) for cell in cells):
        raise ValueError("a name is not text")
    return tuple(cells)
