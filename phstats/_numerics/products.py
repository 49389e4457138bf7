"""Matrix products with one long axis, in pieces on which BLAS starts no threads of its own.

Those would fight with ours, and make the order of a sum depend on their number.
"""

from functools import reduce
from operator import add

import numpy as np

from .blocks import slices
from .jet import Array

PRODUCT_ROWS = 2100


def product(small: Array, long: Array, out: Array) -> None:
    """Put ``small @ long`` in `out`."""
    for part in slices(long.shape[-1], PRODUCT_ROWS):
        np.matmul(small, long[..., part], out=out[..., part])


def inner(left: Array, right: Array) -> Array:
    """``left @ right.mT``, which sums over the last axis of both."""
    if left.shape[-1] <= PRODUCT_ROWS:
        return left @ right.mT
    parts = slices(left.shape[-1], PRODUCT_ROWS)
    return reduce(add, (left[..., part] @ right[..., part].mT for part in parts))
