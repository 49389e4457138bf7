"""Fit the steps of numerical derivatives to the function."""

from collections.abc import Callable, Sequence

import numpy as np

from .jet import Array, Jet, Value, value_of

#: How far the stencil of `differentiate` reaches, as a share of the scale, at most.
_REACH = 2.0**-7.5
#: The most that an output may change over that reach.
_CHANGE = 2.0**-6


def smooth_scales(
    function: Callable[..., Array],
    centre: Array,
    arguments: Sequence[Value],
    scales: Sequence[Value],
) -> list[Value]:
    """Shrink the `scales` of the jet arguments until `function` is defined and gentle on them.

    The function's outputs, on its first axis, are logarithms, and `centre` holds their values.
    """
    values, scales = [value_of(x) for x in arguments], list(scales)
    sides = np.reshape([-_REACH, _REACH], (2, *[1] * (centre.ndim - 1)))
    defined = np.isfinite(centre).all(axis=0)
    allowed = _CHANGE * np.maximum(1.0, np.abs(centre) / 8)
    for i in (i for i, x in enumerate(arguments) if isinstance(x, Jet)):
        for _ in range(10):
            moved = function(*values[:i], values[i] + sides * scales[i], *values[i + 1 :])
            excess = (np.abs(moved - centre[:, None]) / allowed[:, None]).max(axis=(0, 1))
            excess = np.where(defined, np.fmin(excess, 32.0), 1.0)
            scales[i] = scales[i] / np.maximum(excess, 1.0)
            if np.all(excess < 32.0):
                break
    return scales
