"""Student's t law on arrays or jets, in both far tails, with derivatives in 1 / df too.

Everything is smooth in `inverse_df`. It is positive, or the float 0.0 for the normal law.

A score z overflows long before its tail probability's log does. So the work is done on its *root*,
the y of the same sign with y**2 = df log(1 + z**2 / df), which is nearly normal.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from . import normal
from .blocks import elementwise
from .box_cox import scaled_log1p
from .complement import mirror
from .jet import Array, Jet, Value, any_jet, compose, localise, value_of, with_derivatives
from .quadrature import legendre
from .ranges import within
from .remainders import stirling_remainder
from .special import log_hazard_of_log_cdf, log_sum_first_axis
from .subsets import by_case, recompute
from .table import PiecewisePolynomial

_NODES = 44
#: The tail's integrand is followed until it has fallen by exp(-_DEPTH).
_DEPTH = 37.0
#: With this many points to a value of df, tabulating the law for it is quicker than quadrature.
_MANY = 600
_TABLED_ROOTS, _TABLED_LOGS = (-6.5, 6.5), (-17.0, 2.875)
_MOST_STEPS = 40


def is_normal(inverse_df: Value) -> bool:
    return isinstance(inverse_df, float) and inverse_df == 0.0


def raised(inverse_df: Value, count: Value) -> Value:
    """1 / (df + count): that of the other components of a t vector, given `count` of them."""
    return 0.0 if is_normal(inverse_df) else inverse_df / (1.0 + count * inverse_df)


def log_constant(inverse_df: Value, dim: Value = 1) -> Value:
    """The log density at the centre of the spherical law, less that of the normal one."""
    if is_normal(inverse_df):
        return 0.0
    s = value_of(inverse_df)
    if isinstance(inverse_df, Jet) and np.size(s) == 1 and isinstance(dim, int):
        jet = _constant_jet(np.asarray(s).item(), dim)
        return inverse_df.chain(jet.value + 0 * s, jet.first[0], jet.second[0, 0])
    return localise(_log_constant, inverse_df, dim)


def _log_constant(s: Value, dim: Value) -> Value:
    stirling = stirling_remainder(2 * s / (1.0 + dim * s)) - stirling_remainder(2 * s)
    return 0.5 * ((1.0 + (dim - 1) * s) * scaled_log1p(np.asarray(dim), s) - dim) + stirling


@lru_cache(maxsize=16)
def _constant_jet(s: float, dim: int) -> Jet:
    """One evaluation of a likelihood asks for it dozens of times."""
    return _log_constant(Jet.variable(np.float64(s), 0), dim)


def log_density(z: Value, inverse_df: Value) -> Value:
    root = root_of(z, inverse_df)
    level = log_constant(inverse_df) - normal.LOG_SQRT_2PI
    return root * root * (-0.5 * (1.0 + inverse_df)) + level


def log_tail(z: Value, inverse_df: Value) -> Value:
    """log P(Z > z)."""
    if is_normal(inverse_df) and not isinstance(z, Jet):
        return -normal.cumulative_hazard(np.asarray(z))
    return -np.exp(log_cumulative(root_of(z, inverse_df), inverse_df))


def _log_exprel_derivatives(x: Array, _: Array) -> tuple[Array, Array]:
    odds, inverse, square, small = 1.0 / np.expm1(x), 1.0 / x, x * x, x < 0.03
    return (
        np.where(
            small, 0.5 + x * (1 / 12 - square * (1 / 720 - square / 30240)), 1.0 + odds - inverse
        ),
        np.where(
            small,
            1 / 12 - square * (1 / 240 - square / 6048),
            inverse * inverse - odds * (1.0 + odds),
        ),
    )


@with_derivatives(_log_exprel_derivatives)
def _log_exprel(x: Value) -> Value:
    """log((exp(x) - 1) / x) for x >= 0."""
    negative = -1e-300 - x
    return np.log(np.expm1(negative) / negative) + x


def log_stretch(root: Value, inverse_df: Value) -> Value:
    """log(z / y), from the root y."""
    return 0.5 * _log_exprel(root * root * inverse_df)


def score_of(root: Value, inverse_df: Value) -> Value:
    if is_normal(inverse_df):
        return root
    score = localise(lambda y, s: y * np.exp(log_stretch(y, s)), root, inverse_df)
    return recompute(score, np.isinf(value_of(root)), value_of, root)


def root_of(z: Value, inverse_df: Value) -> Value:
    def body(z: Value, s: Value) -> Value:
        return z * np.sqrt(scaled_log1p(np.ones(()), z * z * s))

    def far(z: Value, s: Value) -> Value:
        return np.sign(value_of(z)) * np.sqrt((2.0 * np.log(np.abs(z)) + np.log(s)) / s)

    if is_normal(inverse_df):
        return z
    unsquarable = np.abs(value_of(z)) > 1e40
    return recompute(localise(body, z, inverse_df), unsquarable, far, z, inverse_df)


def log_root_density(root: Value, inverse_df: Value) -> Value:
    if is_normal(inverse_df):
        return normal.log_density(root)
    square = root * root
    x = square * inverse_df
    return 0.5 * (x - _log_exprel(x) - square) + (log_constant(inverse_df) - normal.LOG_SQRT_2PI)


def log_cumulative(root: Value, inverse_df: Value) -> Value:
    """The log of the cumulative hazard at a root."""
    y, s = np.asarray(value_of(root)), value_of(inverse_df)
    if is_normal(inverse_df):
        value = np.log(normal.cumulative_hazard(y))
        value = recompute(value, y < -30.0, lambda y: -normal.cumulative_hazard(-y), y)
    else:
        value = _evaluate(_by_quadrature, _TABLED_ROOTS, 8, y, s)
    if not any_jet(root, inverse_df):
        return value
    return compose(_local_jet(y, value, inverse_df), [root, inverse_df])


def inverse(log_cumulative: Value, inverse_df: Value) -> Value:
    """The root at which the cumulative hazard has this log."""
    log, s = np.asarray(value_of(log_cumulative)), value_of(inverse_df)
    if is_normal(inverse_df):
        root = normal.inverse(np.atleast_1d(log)).reshape(log.shape)
    else:
        root = _evaluate(_by_newton, _TABLED_LOGS, 8, log, s)
    if not any_jet(log_cumulative, inverse_df):
        return root
    forward = _local_jet(root, log, inverse_df)
    slope, bend = 1.0 / forward.first[0], forward.second
    jet = Jet(root, {0: slope}, {(0, 0): -bend[0, 0] * slope * slope * slope})
    if isinstance(inverse_df, Jet):
        jet.first[1] = drift = -forward.first[1] * slope
        mixed = bend[0, 1] + bend[0, 0] * drift
        jet.second[0, 1] = -mixed * slope * slope
        jet.second[1, 1] = -(bend[1, 1] + (bend[0, 1] + mixed) * drift) * slope
    return compose(jet, [log_cumulative, inverse_df])


def _local_jet(root: Array, log: Array, inverse_df: Value) -> Jet:
    """The `log` cumulative hazard, with derivatives in the root and, if it varies, in 1 / df."""
    s, varies, cumulative = value_of(inverse_df), isinstance(inverse_df, Jet), np.exp(log)
    density = log_root_density(Jet.variable(root, -1), Jet.variable(s, -2) if varies else s)
    slope, excess = np.exp(density.value + cumulative - log), cumulative - 1.0
    jet = Jet(log, {0: slope}, {(0, 0): slope * (density.first[-1] + excess * slope)})
    if varies:
        jet.first[1], jet.second[1, 1] = (_evaluate(f, _TABLED_ROOTS, 2, root, s) for f in _IN_DF)
        jet.second[0, 1] = slope * (density.first[-2] + excess * jet.first[1])
    return jet


def _by_quadrature(root: Array, inverse_df: Value) -> Value:
    """`log_cumulative` of a vector, from the smaller tail."""
    nodes, weights = (column[:, None] for column in legendre(_NODES))
    size = np.abs(root)
    # For a small df the density has a corner of width sqrt(df) at 0, so the nodes crowd there.
    unit = size + 1.0 / np.sqrt(0.1 + value_of(inverse_df))
    span = np.arcsinh(2 * _DEPTH / (np.sqrt(size * size + 2 * _DEPTH) + size) / unit)
    angles = nodes * span
    terms = log_root_density(size + unit * np.sinh(angles), inverse_df)
    tail = log_sum_first_axis(terms + np.log(np.cosh(angles) * weights)) + np.log(unit * span)
    tail = np.where(size > 1e150, -np.inf, tail)
    return np.where(root > 0, np.log(-tail), log_hazard_of_log_cdf(tail))


_IN_DF = (
    lambda root, s: _by_quadrature(root, Jet.variable(s, -1)).first[-1],
    lambda root, s: _by_quadrature(root, Jet.variable(s, 0)).second[0, 0],
)


def _by_newton(log: Array, inverse_df: Value) -> Array:
    """`inverse` of a vector. It solves for the log of the smaller tail, which is nearly concave."""
    sign, target = np.sign(log - np.log(np.log(2.0))), np.exp(np.maximum(log, mirror(log)))
    size = np.abs(normal.inverse(log))
    for _ in range(_MOST_STEPS):
        cumulative = np.exp(log_cumulative(size, inverse_df))
        hazard = np.maximum(np.exp(log_root_density(size, inverse_df) + cumulative), size)
        step = np.where(size < 1e8, (cumulative - target) / hazard, 0.0)
        size = size - step
        if not np.any(np.abs(step) > 1e-8):  # the error is now about its square
            break
    return sign * size


def _evaluate(
    function: Callable[..., Array], ends: tuple[float, float], cells: int, x: Array, s: Value
) -> Array:
    """``function(x, s)``, through tables with so many `cells` to a unit of x where that pays."""
    directly = partial(elementwise, function, size=1024)

    def from_table(k: int, x: Array) -> Array:
        s = float(values[k])
        if s > 1.0:  # the corner is too sharp for the cells
            return directly(x, s)
        found = _table(function, ends, cells, s)((x - ends[0]) * cells)
        beyond = not within(x, *ends) and ~((x > ends[0]) & (x < ends[1]))
        return recompute(found, beyond, directly, x, s)

    values, case = np.unique(s, return_inverse=True)
    shape = np.broadcast_shapes(x.shape, np.shape(s))
    if np.prod(shape) < _MANY * max(len(values), 1):
        return directly(x, s)
    x = np.broadcast_to(x, shape)
    if len(values) == 1:
        return from_table(0, x)
    return by_case(np.broadcast_to(case.reshape(np.shape(s)), shape), from_table, x)


@lru_cache(maxsize=64)
def _table(
    function: Callable[..., Array], ends: tuple[float, float], cells: int, s: float
) -> PiecewisePolynomial:
    def at(position: Array) -> Array:
        return function(ends[0] + position.ravel() / cells, s).reshape(position.shape)

    return PiecewisePolynomial(at, int((ends[1] - ends[0]) * cells), degree=7)
