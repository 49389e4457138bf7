"""Quick tests of an array's range, which let a short formula run without guards.

`argmin` and `argmax` cost a tenth of `min` and `max` on a small array, and need no mask on a
large one. Like them, they pick a NaN, so that every comparison with the result is false.
"""

import numpy as np

from .jet import Value


def least(x: Value) -> float:
    if not isinstance(x, np.ndarray):
        return x
    return x.item(x.argmin()) if x.size else np.inf


def greatest(x: Value) -> float:
    if not isinstance(x, np.ndarray):
        return x
    return x.item(x.argmax()) if x.size else -np.inf


def within(x: Value, low: Value, high: Value) -> bool:
    """Whether all of `x` is above every `low` and below every `high`."""
    return greatest(low) < least(x) and greatest(x) < least(high)
