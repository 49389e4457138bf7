"""Piecewise polynomials on an even grid.

SciPy's special functions are scalar loops. Reading coefficients with `take` and summing them
with vectorised arithmetic gives the same digits in about a third of the time.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from .jet import Array


class Table:
    """Interpolates `function` on [0, cells] at the Chebyshev points of each unit cell."""

    def __init__(self, function: Callable[[Array], Array], cells: int, degree: int) -> None:
        nodes = (chebyshev.chebpts1(degree + 1) + 1) / 2
        positions = np.arange(cells + 1.0)[:, None] + nodes
        values = function(positions)
        level = values[:, :1]  # taken out, so that the solver's rounding acts on small numbers
        offsets = positions - np.floor(positions)
        solved = np.linalg.solve(
            polynomial.polyvander(offsets, degree), (values - level)[..., None]
        )
        self._coefficients = solved[..., 0]
        self._coefficients[:, :1] += level

    def __call__(self, position: Array) -> Array:
        cell = np.floor(position)
        coefficients = self._coefficients.take(cell.astype(np.intp), axis=0, mode="clip")
        offset = position - cell
        total = coefficients[..., -1] * offset
        for power in range(coefficients.shape[-1] - 2, 0, -1):
            total += coefficients[..., power]
            total *= offset
        total += coefficients[..., 0]
        return total
