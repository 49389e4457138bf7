"""The standard normal's cumulative hazard L, its hazard w and the inverse of L."""

from functools import cache

import numpy as np
from scipy import special

from .jet import Array, Value
from .special import LOG_EPSILON
from .subsets import amend
from .table import Table

LOG_SQRT_2PI = 0.5 * float(np.log(2 * np.pi))

# The half-line a >= 0 maps onto the table's cells by position = _STRETCH / (a + _KNEE).
_KNEE, _CELLS = 4.0, 4096
_STRETCH = _KNEE * _CELLS
_INVERSE_END, _INVERSE_CELLS_PER_UNIT = 44.0, 128


@cache
def _excess_table() -> Table:
    """Tabulate w(a) - a, which falls like 1 / a, over its position."""

    def scaled_excess(position: Array) -> Array:
        a = _STRETCH / position - _KNEE
        fraction = np.zeros_like(a)
        for depth in range(160, 0, -1):  # Laplace's continued fraction: no subtraction
            fraction = depth / (np.maximum(a, 2.0) + fraction)
        direct = np.sqrt(2 / np.pi) / special.erfcx(a / np.sqrt(2)) - a
        return np.where(a > 2.0, fraction, direct) / position

    return Table(scaled_excess, _CELLS, degree=3)


def hazards(z: Array) -> tuple[Array, Array, Array]:
    """Return L(z), log w(z) and w(|z|) - |z|.

    log w is not taken as log(pdf) + L in the upper tail, where the two cancel.
    """
    size = np.abs(z)
    position = _STRETCH / (size + _KNEE)
    excess = _excess_table()(position)
    excess *= position
    size += excess
    log_upper_hazard = np.log(size)
    log_pdf = z * z
    log_pdf *= -0.5
    log_pdf -= LOG_SQRT_2PI
    upper = log_upper_hazard - log_pdf
    negative = z < 0.0
    # The filler keeps exp off its slow path, underflow, where its value is not used.
    lower = -np.log1p(-np.exp(np.where(negative, -upper, -1.0)))
    log_pdf += lower
    return np.where(negative, lower, upper), np.where(negative, log_pdf, log_upper_hazard), excess


@cache
def _inverse_table() -> Table:
    def solve(position: Array) -> Array:
        target = np.exp(position / _INVERSE_CELLS_PER_UNIT + LOG_EPSILON)
        z = -special.ndtri_exp(-target)
        cumulative, log_hazard, _ = hazards(z)
        return z - (cumulative - target) * np.exp(-log_hazard)  # ndtri_exp alone errs by 1e-12

    return Table(solve, int((_INVERSE_END - LOG_EPSILON) * _INVERSE_CELLS_PER_UNIT), degree=4)


def inverse(log_cumulative: Value) -> Array:
    """Return the z at which log L(z) is `log_cumulative`."""
    position = log_cumulative - LOG_EPSILON
    position *= _INVERSE_CELLS_PER_UNIT
    z = _inverse_table()(position)
    beyond = (log_cumulative < LOG_EPSILON) | (log_cumulative > _INVERSE_END)
    return amend(z, beyond, _far_inverse, log_cumulative)


def _far_inverse(log_cumulative: Array) -> Array:
    """Far left, L is the cdf; far right, it is z**2 / 2."""
    right = np.sqrt(2) * np.exp(log_cumulative / 2)
    return np.where(log_cumulative > 0, right, special.ndtri_exp(log_cumulative))
