"""Invert an increasing function on the line, elementwise."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import elementwise

from .jet import Array, Value

_LARGEST_LOG = 709.0


def increasing_root(
    function: Callable[..., Array], target: Array, start: Array, *arguments: Value
) -> Array:
    """The log at which ``function(log, *arguments)`` is `target`; inf if its exp would overflow.

    A target that is not finite is returned as it is.
    """
    finite = np.isfinite(target)
    args = (np.where(finite, target, 0.0), *arguments)

    def gap(x: Array, target: Array, *arguments: Value) -> Array:
        found = function(np.minimum(x, _LARGEST_LOG), *arguments) - target
        return np.where(x > _LARGEST_LOG, 1e4, np.clip(found, -1e4, 1e4))

    start = np.where(np.isfinite(start), np.minimum(start, _LARGEST_LOG - 2), 0.0)
    bracket = elementwise.bracket_root(gap, start - 0.5, start + 1.0, factor=4, args=args)
    tolerances = {"xatol": 1e-14, "xrtol": 4e-16, "fatol": 4e-16}
    root = elementwise.find_root(gap, bracket.bracket, args=args, tolerances=tolerances).x
    return np.where(finite, np.where(root > _LARGEST_LOG - 1e-9, np.inf, root), target)
