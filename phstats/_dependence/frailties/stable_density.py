"""The density of the positive stable law, tabulated once for each index a.

With b = 1 - a, Kanter's representation is log Z = log a + (b / a) (log b + V), where
V = k(angle) - log E for a uniform angle in (0, pi) and a unit exponential E. As a tends to 1, V
keeps a bulk of unit width and grows a tail like 1 / V**2 out to 1 / b. The coordinate w runs
through that tail on the log scale, so the density of w is smooth at every index.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from ..._numerics.jet import Array, Jet, Value, apply_linear, compose, value_of
from ..._numerics.special import log_sum_first_axis, softplus
from ..._numerics.subsets import by_case
from ..._numerics.table import PiecewisePolynomial

#: The table runs from this w to so far beyond log(1 / b), with polynomials of this degree.
_LOWEST, _TAIL, _DEGREE = -26.0, 36.0, 12
#: Kanter's integral serves below this V, and the inversion integral above it.
_SWITCH = 10.0


def chart(u: Array, index: Value) -> tuple[Value, Value]:
    """log Z and the log density of u, for `u` with one column for each index."""
    fixed = value_of(index)
    w = u * fixed
    v, log_slope = _kanter_variable(w, index)
    log_z = np.log(index) + (1.0 - index) / index * (np.log(1.0 - index) + v)
    residual = compose(_residual(w, fixed, isinstance(index, Jet)), [index])
    return log_z, residual + _asymptote(v, index) + log_slope + np.log(fixed)


def _kanter_variable(w: Array, a: Value) -> tuple[Value, Value]:
    """V and log dV/dw."""
    odds, past_knee = a / (1.0 - a), w + (np.log(1.0 - a) - 2.0)
    ramp = softplus(past_knee)
    return w + odds * ramp, np.log1p(odds * np.exp(past_knee - ramp))


def _asymptote(v: Value, a: Value) -> Value:
    """The log density of V in both of its tails, up to constants."""
    return (a - 0.5) * softplus(-v) - (1.0 - a) * v - np.exp(-v)


def _residual(w: Array, index: Array, derivatives: bool) -> Value:
    """The log density of V less `_asymptote`, from the table of each distinct index."""

    def read(k: int, w: Array) -> Value:
        cells, table = _table(float(distinct[k]), derivatives)
        position = np.clip(w - _LOWEST, 0.0, cells - 1)
        value, *rest = (table(position + j * cells) for j in range(1 + 2 * derivatives))
        return Jet(value, {0: rest[0]}, {(0, 0): rest[1]}) if rest else value

    distinct, group = np.unique(index, return_inverse=True)
    group = np.broadcast_to(group.reshape(np.shape(index)), w.shape)
    return read(0, w) if len(distinct) == 1 else by_case(group, read, w)


@lru_cache(maxsize=1024)
def _table(index: float, derivatives: bool) -> tuple[int, PiecewisePolynomial]:
    """The residual, over so many cells of w.

    Its two derivatives in the index, at a fixed w, follow in as many cells again.
    """
    a = Jet.variable(np.float64(index), 0) if derivatives else np.float64(index)
    cells = int(_TAIL - np.log1p(-index) - _LOWEST) + 1

    def residuals(position: Array) -> Array:
        v = _kanter_variable(position[:, :cells].ravel() + _LOWEST, a)[0]
        found = by_case(v > _SWITCH, lambda far, v: (_inverted if far else _kanter)(v, a), v)
        entries = [found.value, found.first[0], found.second[0, 0]] if derivatives else [found]
        return np.hstack([entry.reshape(-1, cells) for entry in entries])

    return cells, PiecewisePolynomial(residuals, cells * (1 + 2 * derivatives) - 1, _DEGREE)


def _log_kanter_ratio(q: Array, a: Value) -> Value:
    """k at the angle pi tanh(q). It rises from 0 like a angle**2 / 2."""
    b, fraction = 1.0 - a, np.tanh(q)
    angle = np.pi * fraction
    # Near 0 the closed form cancels: sum the series of log(sin(x) / x) instead.
    series, geometric, a_power, b_power = 0.0, 0.0, 1.0, 1.0
    for n in range(1, 9):
        geometric = geometric + a_power * (1.0 + a)
        a_power, b_power = a_power * a * a, b_power * b * b
        series = series + (a * geometric + (1.0 - b_power)) * (
            special.zeta(2 * n) / n * fraction ** (2 * n)
        )
    sine = np.sin(np.pi * np.minimum(fraction, 2 * special.expit(-2 * q)))
    if a > 0.5:  # sin(a angle) / sine is near 1
        shift = 2.0 * np.sin(b * (angle / 2)) ** 2 + np.sin(b * angle) * (np.cos(angle) / sine)
        first, second = np.log1p(-shift) - np.log1p(-b), np.sin(b * angle)
    else:
        first = np.log(np.sin(a * angle) / (a * sine))
        second = np.sin(a * angle + 2 * np.pi * special.expit(-2 * q))
    return np.where(fraction < 0.1, series, a / b * first + np.log(second / (b * sine)))


def _kanter(v: Value, a: Value) -> Value:
    """The residual, by the midpoint rule over the angle.

    Points whose integrands end at about the same angle share their nodes.
    """
    grid = np.exp(np.linspace(-16.0, 2.7, 400))
    log_k = np.log(_log_kanter_ratio(grid, value_of(a)))
    # Each band of V is 2 wide, and the last takes all from 0 up.
    band = np.clip(np.floor((value_of(v) - _LOWEST) / 2), 0, -_LOWEST / 2).astype(int)
    last = int(-_LOWEST / 2)

    def integrate(band: int, v: Value) -> Value:
        top, count = (_SWITCH, 320) if band == last else (_LOWEST + 2 * band + 2, 96)
        end = np.interp(np.log(np.log1p(45 * np.exp(top))), log_k, np.log(grid))
        step = np.exp(end) / count
        q = (np.arange(count)[:, None] + 0.5) * step
        k = _log_kanter_ratio(q, a)
        terms = (k + np.log(step / np.cosh(q) ** 2)) - np.exp(-v) * np.expm1(k)
        return log_sum_first_axis(terms) - a * v - (a - 0.5) * softplus(-v)

    return by_case(band, integrate, v)


def _inverted(v: Value, a: Value) -> Value:
    """The residual, by inverting the Laplace transform along its cut. It barely oscillates here."""
    b = 1.0 - a
    log_x = -b * (v + np.log(b)) - a * np.log(a)  # x = Z**-a
    t = np.arange(-8.0, 5.0, 0.125)[:, None]
    thinning = np.exp(-4.5 - t)
    log_r = (t - thinning) - np.log(-np.expm1(-b * v))
    r, log_ratio = np.exp(log_r), log_x - b * log_r
    power = r * np.exp(log_ratio)
    exponent = r * np.expm1(log_ratio) - 2.0 * np.sin(b * (np.pi / 2)) ** 2 * power
    sine = np.sin(np.pi * (b if a > 0.5 else a))
    terms = np.exp(exponent + log_r) * np.sin(sine * power) * (0.125 / np.pi * (1 + thinning))
    total = apply_linear(lambda entry: entry.sum(axis=0), terms)
    return np.log(total * (b / a)) - _asymptote(v, a)
