"""Pass between -log(p) and -log(1 - p) without a branch, which is slow on unsorted arrays."""

import numpy as np

from .jet import Array
from .ranges import within
from .subsets import recompute

#: `complement` keeps its digits on arguments between exp(-LOG_RANGE) and LOG_RANGE.
LOG_RANGE = 660.0


def complement(x: Array) -> Array:
    """Turn -log(p) into -log(1 - p). It is its own inverse."""
    return np.log1p(1.0 / np.expm1(x))


def mirror(x: Array) -> Array:
    """Turn log(-log(p)) into log(-log(1 - p)), for any x. It is its own inverse."""
    mirrored = np.log(complement(np.exp(x)))
    if within(mirrored, -LOG_RANGE, LOG_RANGE):
        return mirrored
    return recompute(mirrored, np.abs(mirrored) > LOG_RANGE, _far_mirror, x)


def _far_mirror(x: Array) -> Array:
    return np.where(x < 0, np.log(-x), -np.exp(x))
