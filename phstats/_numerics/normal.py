"""The standard normal's cumulative hazard L, its hazard w and the inverse of L."""

from functools import cache

import numpy as np
from scipy import special

from .jet import Array, Value
from .ranges import greatest, within
from .special import LOG_EPSILON
from .subsets import recompute
from .table import PiecewisePolynomial

LOG_SQRT_2PI = 0.5 * float(np.log(2 * np.pi))

# The half-line a >= 0 maps onto the table's cells by position = _STRETCH / (a + _KNEE).
_KNEE, _CELLS = 4.0, 4096
_STRETCH = _KNEE * _CELLS
_BODY_START, _BODY_END, _BODY_CELLS_PER_UNIT = -8.0, 24.0, 256
#: Up to this many points, one call of scipy's scalar loop is quicker than a table's dozen calls.
FEW = 512
#: Up to this z, log w loses under two digits as log(pdf) + L.
UNCANCELLED = 6.0
#: Up to this log L, `ndtri_exp` keeps all its digits.
_NDTRI_EXP_END = 7.0
_INVERSE_END, _INVERSE_CELLS_PER_UNIT = 44.0, 512


@cache
def _excess_table() -> PiecewisePolynomial:
    """Tabulate w(a) - a, which falls like 1 / a, over its position."""

    def scaled_excess(position: Array) -> Array:
        a = _STRETCH / position - _KNEE
        fraction = np.zeros_like(a)
        for depth in range(160, 0, -1):  # Laplace's continued fraction: no subtraction
            fraction = depth / (np.maximum(a, 2.0) + fraction)
        direct = np.sqrt(2 / np.pi) / special.erfcx(a / np.sqrt(2)) - a
        return np.where(a > 2.0, fraction, direct) / position

    return PiecewisePolynomial(scaled_excess, _CELLS, degree=3)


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
    log_pdf = log_density(z)
    upper = log_upper_hazard - log_pdf
    negative = z < 0.0
    # The filler keeps exp off its slow path, underflow, where its value is not used.
    lower = -np.log1p(-np.exp(np.where(negative, -upper, -1.0)))
    log_pdf += lower
    return np.where(negative, lower, upper), np.where(negative, log_pdf, log_upper_hazard), excess


@cache
def _log_cumulative_table() -> PiecewisePolynomial:
    """log L alone takes half the operations of `hazards`."""

    def log_cumulative(position: Array) -> Array:
        return np.log(-special.log_ndtr(-_BODY_START - position / _BODY_CELLS_PER_UNIT))

    cells = int((_BODY_END - _BODY_START) * _BODY_CELLS_PER_UNIT)
    return PiecewisePolynomial(log_cumulative, cells, degree=3)


def cumulative_hazard(z: Array) -> Array:
    """Return L(z)."""
    if z.size <= FEW:
        return 0.0 - special.log_ndtr(-z)
    beyond = False if within(z, _BODY_START, _BODY_END) else ~((z > _BODY_START) & (z < _BODY_END))
    if np.count_nonzero(beyond) > z.size // 4:
        return hazards(z)[0]
    position = z - _BODY_START
    position *= _BODY_CELLS_PER_UNIT
    log_cumulative = _log_cumulative_table()(position)
    return recompute(np.exp(log_cumulative, out=log_cumulative), beyond, cumulative_hazard, z)


def log_density(z: Value) -> Value:
    density = -0.5 * z
    density *= z
    density -= LOG_SQRT_2PI
    return density


def _split_hazards(z: Array) -> tuple[Array, Array, Value, Value]:
    """L and log w by the shorter way, if few points are far right; those points; w - z there."""
    far: Value = () if greatest(z) < UNCANCELLED else np.flatnonzero(z >= UNCANCELLED)
    if len(far) > max(z.size - 4 * FEW, 0) // 8:
        cumulative, log_hazard, excess = hazards(z)
        return cumulative, log_hazard, far, excess.take(far)
    cumulative, log_hazard, excess = cumulative_hazard(z), log_density(z), far
    log_hazard += cumulative
    if len(far):
        _, exact, excess = hazards(z.take(far))
        log_hazard.put(far, exact)
    return cumulative, log_hazard, far, excess


def cumulative_and_log_hazard(z: Array) -> tuple[Array, Array]:
    return _split_hazards(z)[:2]


def hazards_and_slope(z: Array) -> tuple[Array, Array, Array, Array]:
    """Return L(z), log w(z), w(z) and the slope of log w, w(z) - z, which cancels far right."""
    cumulative, log_hazard, far, excess = _split_hazards(z)
    slope = np.asarray((hazard := np.exp(log_hazard)) - z)
    if len(far):
        slope.put(far, excess)
    return cumulative, log_hazard, hazard, slope


@cache
def _inverse_table() -> PiecewisePolynomial:
    def solve(position: Array) -> Array:
        target = np.exp(position / _INVERSE_CELLS_PER_UNIT + LOG_EPSILON)
        z = -special.ndtri_exp(-target)
        cumulative, log_hazard, _ = hazards(z)
        return z - (cumulative - target) * np.exp(-log_hazard)  # ndtri_exp alone errs by 1e-12

    return PiecewisePolynomial(
        solve, int((_INVERSE_END - LOG_EPSILON) * _INVERSE_CELLS_PER_UNIT), degree=3
    )


def inverse(log_cumulative: Value) -> Array:
    """Return the z at which log L(z) is `log_cumulative`."""
    if log_cumulative.size <= FEW and within(log_cumulative, LOG_EPSILON, _NDTRI_EXP_END):
        return -special.ndtri_exp(-np.exp(log_cumulative))
    position = log_cumulative - LOG_EPSILON
    position *= _INVERSE_CELLS_PER_UNIT
    z = _inverse_table()(position)
    if within(log_cumulative, LOG_EPSILON, _INVERSE_END):
        return z
    beyond = (log_cumulative < LOG_EPSILON) | (log_cumulative > _INVERSE_END)
    return recompute(z, beyond, _far_inverse, log_cumulative)


def _far_inverse(log_cumulative: Array) -> Array:
    """Far left, L is the cdf; far right, it is z**2 / 2."""
    right = np.sqrt(2) * np.exp(log_cumulative / 2)
    return np.where(log_cumulative > 0, right, special.ndtri_exp(log_cumulative))
