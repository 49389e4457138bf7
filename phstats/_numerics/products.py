"""Matrix products with one long axis, in pieces on which BLAS starts no threads of its own.

Those would fight with ours, and make the order of a sum depend on their number.
"""

import numpy as np

from .blocks import slices
from .jet import Array

#: The most multiplications in one piece. OpenBLAS goes parallel from 262,144, or for a vector
#: from 9,216.
_MATRIX_WORK, _VECTOR_WORK = 250_000, 9_000
#: Up to this many, sums are quicker one by one than as a matrix.
_FEW_SUMS = 48
_SHORTEST = 512


def _longest_piece(rows: int, columns: int) -> int:
    work = _VECTOR_WORK if rows == 1 or columns == 1 else _MATRIX_WORK
    return max(work // max(rows * columns, 1), _SHORTEST)


def product(small: Array, long: Array, out: Array) -> None:
    """Put ``small @ long`` in `out`."""
    for part in slices(long.shape[-1], _longest_piece(*small.shape)):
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
    (rows, length), columns = left.shape[-2:], right.shape[-2]
    few = length > _SHORTEST and rows * columns <= _FEW_SUMS

    def sums(a: Array, b: Array) -> Array:
        return np.vecdot(a[..., None, :], b[..., None, :, :]) if few else a @ b.mT

    if length <= (_VECTOR_WORK if few else _longest_piece(rows, columns)):
        return sums(left, right)
    # NumPy lets other threads run only during a call that has many results, so one call takes all
    # the pieces. They are long enough for those results to take less memory than the arguments.
    piece = min(max(_SHORTEST, rows * columns // 8), length)
    end = length - length % piece
    a, b = (x[..., :end].reshape(*x.shape[:-1], -1, piece).swapaxes(-2, -3) for x in (left, right))
    return sums(a, b).sum(axis=-3) + sums(left[..., end:], right[..., end:])
