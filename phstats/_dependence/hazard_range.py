"""Derivatives in hazards that are too large or too small to be squared.

A term varies on the scale of log H, so its second derivative in H is about 1 / H**2. That leaves
float64 long before H does, whereas the derivatives in a model's parameters stay moderate.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._numerics.jet import Jet, Value, localise
from .._numerics.subsets import leaves

#: Hazards between this and its reciprocal can be squared.
LARGE = 1e100


def _is_extreme(x: Value) -> bool:
    if not isinstance(x, Jet):
        return False
    size = np.abs(x.value)
    if size.min() > 1 / LARGE:
        return size.max() > LARGE
    return bool(np.any((size > LARGE) | (size < 1 / LARGE) & (size > 0)))


def localise_in_range(function: Callable[..., Value], *arguments: Any) -> Value:
    """`localise`, unless an argument is extreme. Then the jets pass through as they are."""
    if any(map(_is_extreme, leaves(arguments))):
        return function(*arguments)
    return localise(function, *arguments)
