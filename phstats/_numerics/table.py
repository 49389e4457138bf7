"""Piecewise polynomials on an even grid.

SciPy's special functions are scalar loops. Reading coefficients with `take` and summing them
with vectorised arithmetic gives the same digits in about a third of the time.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from .jet import Array


class PiecewisePolynomial:
    """Interpolates `function` on [0, cells] at the Chebyshev points of each unit cell."""

    def __init__(self, function: Callable[[Array], Array], cells: int, degree: int) -> None:
        # Short binary fractions, so that every cell has exactly the same offsets.
        nodes = np.round((chebyshev.chebpts1(degree + 1) + 1) * 2**11) / 2**12
        values = function(np.arange(cells + 1.0) + nodes[:, None])
        level = values[0]  # taken out, so that the solver's rounding acts on small numbers
        solved = np.linalg.solve(polynomial.polyvander(-nodes, degree), values - level)
        solved[0] += level
        self._coefficients = solved.T.copy()

    def __call__(self, position: Array) -> Array:
        offset = np.floor(position)
        coefficients = self._coefficients.take(offset.astype(np.intp), axis=0, mode="clip")
        offset -= position  # the polynomials are in minus the offset, which needs no new array
        total = coefficients[..., -1] * offset
        for power in range(coefficients.shape[-1] - 2, 0, -1):
            total += coefficients[..., power]
            total *= offset
        total += coefficients[..., 0]
        return total
