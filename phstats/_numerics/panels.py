"""Adaptive Gauss-Legendre quadrature of many integrals in shared array operations.

SciPy's adaptive routines call the integrand once for each panel, or cannot follow a kink.
"""

from collections.abc import Callable

import numpy as np

from .jet import Array
from .quadrature import legendre, legendre_functionals

_NODES = 20
_ROUNDS = 40
#: With more open panels than this to an integral, what they follow is noise.
_MOST_PANELS = 512


def integrate_panels(
    function: Callable[[Array, Array], Array], owner: Array, start: Array, end: Array, rtol: Array
) -> Array:
    """Sum the integrals over the panels of each owner, to that owner's `rtol` or better.

    ``function(x, owner)`` takes a row of points for each panel, and returns any number of
    integrands along a new first axis. The result has them there too, and owners on the second.
    """

    def by_owner(values: Array) -> Array:
        return np.array([np.bincount(owner, row, len(rtol)) for row in values])

    total = size = np.zeros(1)
    for count in range(_ROUNDS):
        width = end - start
        values = function(start[:, None] + width[:, None] * legendre(_NODES)[0], owner)
        sums = values @ legendre_functionals(_NODES).T * width[:, None]
        magnitude = np.abs(sums)
        allowed = rtol * (size + by_owner(magnitude[..., 0]))
        rough = (magnitude[..., 1] + magnitude[..., 2] > allowed[:, owner]).any(axis=0)
        crowded = np.bincount(owner, rough, len(rtol)) > _MOST_PANELS
        rough &= ~crowded[owner] & (count < _ROUNDS - 1)
        total = total + by_owner(np.where(rough, 0.0, sums[..., 0]))
        if not rough.any():
            break
        size = size + by_owner(np.where(rough, 0.0, magnitude[..., 0]))
        owner, start, end = np.tile(owner[rough], 2), start[rough], end[rough]
        middle = (start + end) / 2
        start, end = np.concatenate([start, middle]), np.concatenate([middle, end])
    return total
