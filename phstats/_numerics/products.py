"""Matrix products with one long axis, in pieces on which BLAS starts no threads of its own.

Those would fight with ours, and make the order of a sum depend on their number.
"""

from functools import reduce
from operator import add

import numpy as np

from .blocks import slices
from .jet import Array

#: The most multiplications in one piece. OpenBLAS goes parallel from 262,144, or for a vector
#: from 9,216.
_MATRIX_WORK, _VECTOR_WORK = 250_000, 9_000
#: Up to this many, sums are quicker one by one than as a matrix.
_FEW_SUMS = 48


def _pieces(rows: int, columns: int, length: int) -> list[slice]:
    work = _VECTOR_WORK if rows == 1 or columns == 1 else _MATRIX_WORK
    return slices(length, max(work // max(rows * columns, 1), 512))


def product(small: Array, long: Array, out: Array) -> None:
    """Put ``small @ long`` in `out`."""
    for part in _pieces(len(small), small.shape[1], long.shape[-1]):
        np.matmul(small, long[..., part], out=out[..., part])


def combine(coefficients: Array, rows: Array) -> Array:
    """Sum `rows` (group, sample, row, entry), each times its coefficient (group, sample, row)."""
    if rows.shape[1] > 1 or coefficients.shape[1] == 1:
        return np.einsum("...k,...kn->...n", coefficients, rows)
    sums = np.empty((*coefficients.shape[:2], rows.shape[-1]))
    for own, (shared,), out in zip(coefficients, rows, sums):
        product(own, shared, out)
    return sums


def inner(left: Array, right: Array) -> Array:
    """``left @ right.mT``, which sums over the last axis of both."""
    if left.shape[-1] <= 512:
        return left @ right.mT
    if left.shape[-2] * right.shape[-2] <= _FEW_SUMS:
        left, right, parts = (
            left[..., None, :],
            right[..., None, :, :],
            _pieces(1, 1, left.shape[-1]),
        )
        return reduce(add, [np.vecdot(left[..., part], right[..., part]) for part in parts])
    parts = _pieces(left.shape[-2], right.shape[-2], left.shape[-1])
    return reduce(add, [left[..., part] @ right[..., part].mT for part in parts])
