"""The generalised gamma law, in scipy's parameters and in Prentice's.

Both make w = (log z - mu) / sigma follow a standardised log-gamma law, whose shape q passes
through zero at the normal law. scipy's are a = 1 / q**2, c = q / sigma and a log scale of
mu - log(a) / c, which leaves float64 before q reaches zero. So a fit searches in Prentice's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from .._numerics.jet import Array, Value, localise, value_of
from .._numerics.parameter import Parameter, real
from .._numerics.remainders import exp_remainder
from .._numerics.subsets import by_case, recompute
from .chart import Chart
from .law import Law, Limit, Margin
from .lifetimes import log_deviation
from .scipy_densities import log_gamma_density
from .scipy_law import ScipyLaw

#: Below this q, incomplete gamma functions lose more digits than a saddlepoint expansion does.
_NEARLY_NORMAL = 3e-3
#: How far scipy's log scale may be from mu: for the scale to be finite, and its variance too.
_FINITE, _FINITE_VARIANCE = 650.0, 300.0


def _tail(upper: bool, w: Array, q: Array) -> Array:
    def of_gamma(upper: int, w: Array, q: Array) -> Array:
        a = 1.0 / (q * q)
        log_x = q * w + np.log(a)
        mass = (special.gammaincc if upper else special.gammainc)(a, a * np.exp(q * w))
        return recompute(mass, log_x < -600.0, lambda *x: underflowing(upper, *x), a, log_x)

    def underflowing(upper: int, a: Array, log_x: Array) -> Array:
        log_mass = a * log_x - special.gammaln(a + 1)
        return -np.expm1(log_mass) if upper else np.exp(log_mass)

    def saddlepoint(w: Array, q: Array) -> Array:
        root = w * np.sqrt(2 * exp_remainder(q * w))
        eta = q * root
        score = root + q * (1 / 3 - eta / 36 - eta * eta / 1620 + q * q * (13 / 1620))
        return special.ndtr(-score if upper else score)

    w, near = np.broadcast_arrays(w, np.abs(q) < _NEARLY_NORMAL)
    case = np.where(near, 2, (q > 0) == upper)
    return by_case(case, lambda k, *x: saddlepoint(*x) if k == 2 else of_gamma(k, *x), w, q)


def _quantile(upper: bool, mass: Array, q: Array) -> Array:
    """Nearly: `ScipyLaw` finishes it."""
    a, same = 1.0 / (q * q), (q > 0) == upper
    x = np.where(same, special.gammainccinv(a, mass), special.gammaincinv(a, mass))
    leading = (np.where(same, np.log1p(-mass), np.log(mass)) + special.gammaln(a + 1)) / a
    w = (np.where(x > 1e-250, np.log(x), leading) - np.log(a)) / q
    return np.where(np.abs(q) < _NEARLY_NORMAL, special.ndtri(mass) * (-1 if upper else 1), w)


class _LogGammaFormulas(stats.rv_continuous):
    def _argcheck(self, q: Array) -> Array:
        return np.isfinite(q)

    def _sf(self, w: Array, q: Array) -> Array:
        return _tail(True, w, q)

    def _cdf(self, w: Array, q: Array) -> Array:
        return _tail(False, w, q)

    def _isf(self, mass: Array, q: Array) -> Array:
        return _quantile(True, mass, q)

    def _ppf(self, mass: Array, q: Array) -> Array:
        return _quantile(False, mass, q)

    def _logpdf(self, w: Value, q: Value) -> Value:
        return log_gamma_density(w, q)


class _LogGamma(ScipyLaw):
    def _density_jet(self, z: Value, *shapes: Value) -> Value:
        return localise(log_gamma_density, z, *shapes)

    def _tail_scales(
        self, logs: Callable[..., Array], centre: Array, z: Array, *shapes: Value
    ) -> list[Value]:
        return [1.0, 1.0 / (1.0 / (1.0 + np.abs(shapes[0].value)) + np.fmin(np.abs(z), 30.0) / 2)]


_LOG_GAMMA = _LogGamma(_LogGammaFormulas(name="gengamma"))


@dataclass(frozen=True)
class _Prentice(Law):
    """Its first shape is arcsinh(q), in which the ridge to a power law is straight."""

    name = "gengamma"
    shapes: tuple[Parameter, ...] = (real("a", float(np.arcsinh(1e3))), Parameter("c"))
    bounds = (0.0, np.inf)
    exact_derivatives = False

    def _parts(self, shapes: Sequence[Value]) -> tuple[Value, Value, Value]:
        """q, sigma and mu."""
        return (np.expm1(shapes[0]) - np.expm1(-shapes[0])) / 2, shapes[1], 0.0

    def _inner(self, z: Value, shapes: Sequence[Value]) -> tuple[Value, Value, Value]:
        """w, q and log(dz / dw)."""
        (q, sigma, mu), log_z = self._parts(shapes), np.log(z)
        return (log_z - mu) / sigma, q, log_z + np.log(sigma)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        w, q, log_stretch = self._inner(z, shapes)
        cumulative, log_hazard = _LOG_GAMMA.hazards(w, q)
        return cumulative, self._from_start(log_hazard - log_stretch, z, shapes)

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return _LOG_GAMMA.cumulative_hazard(*self._inner(z, shapes)[:2])

    def log_density(self, z: Value, *shapes: Value) -> Value:
        w, q, log_stretch = self._inner(z, shapes)
        density = _LOG_GAMMA.log_density(w, q) - log_stretch
        outside = (z < 0) | (z >= np.inf)
        density = np.where(outside, -np.inf, density) if outside.any() else density
        return self._from_start(density, z, shapes)

    def _from_start(self, log_density: Value, z: Value, shapes: Sequence[Value]) -> Value:
        """Put in the limit at zero, where the density is a power of z."""
        if not (at_start := value_of(z) == 0).any():
            return log_density
        q, sigma, mu = self._parts([value_of(shape) for shape in shapes])
        a, power = 1.0 / (q * q), np.round(1.0 / (q * sigma), 14)
        level = np.log(q / sigma) + a * np.log(a) - special.gammaln(a) - mu * power
        limit = np.where(q > 0, level + special.xlogy(power - 1, 0.0), -np.inf)
        return np.where(at_start, limit, log_density)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return _LOG_GAMMA.log_cumulative_hazard(*self._inner(z, shapes)[:2])

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        w, q, log_stretch = self._inner(z, shapes)
        return _LOG_GAMMA._log_tiny_growth(w, q) - log_stretch

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        q, sigma, mu = self._parts(shapes)
        return np.exp(mu + sigma * _LOG_GAMMA.inverse(log_cumulative, q))

    def rough_inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        q, sigma, mu = self._parts(shapes)
        return np.exp(mu + sigma * _LOG_GAMMA.rough_inverse(log_cumulative, q))

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        """Where w is zero."""
        _, sigma, mu = self._parts(shapes)
        return np.exp(mu), -mu - np.log(sigma)

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        sigma = log_deviation(x)
        return [(0.5, 0.9 * sigma), (-0.5, 0.9 * sigma)]


class _PrenticeChart(Chart):
    def natural(self, shapes: Sequence[Value], log_scale: Value) -> tuple[list[Value], Value]:
        angle, sigma = shapes
        size = value_of(angle)
        # Too near the lognormal law, the nearest member that float64 can name stands in.
        angle = angle + (
            np.copysign(np.maximum(abs(size), _least_angle(sigma, _FINITE)), size) - size
        )
        q = _Prentice()._parts([angle, sigma])[0]
        a, c = 1.0 / (q * q), q / sigma
        return [a, c], log_scale - np.log(a) / c

    def searched(self, shapes: Sequence[Value], log_scale: Value) -> tuple[list[Value], Value]:
        q, sigma, mu = GeneralisedGamma()._parts(shapes)
        return [np.arcsinh(q), sigma], log_scale + mu

    def holds_pole(self, limits: Sequence[Array]) -> Array:
        return limits[1].prod(axis=1) <= 0

    def nameable(self, shapes: Sequence[Array]) -> tuple[Value, Value]:
        least = _least_angle(shapes[1], _FINITE_VARIANCE)
        least *= np.where(abs(shapes[0]) < least, 1.05, 1.0)  # sigma will move a little
        return np.where(shapes[0] >= 0, least, -np.inf), np.where(shapes[0] < 0, -least, np.inf)


def _least_angle(sigma: Value, offset: float) -> Array:
    ratio = 2 * value_of(sigma) / offset
    return np.maximum(ratio * special.lambertw(1 / ratio).real, 1e-3)


@dataclass(frozen=True)
class GeneralisedGamma(_Prentice):
    shapes: tuple[Parameter, ...] = (
        Parameter("a", edges=("it tends to a power law", "it tends to a lognormal law")),
        real("c", 1e6),
    )

    def admits(self, *shapes: Value) -> Value:
        return super().admits(*shapes) & (value_of(shapes[1]) != 0)

    def _parts(self, shapes: Sequence[Value]) -> tuple[Value, Value, Value]:
        a, c = shapes
        q = np.sign(value_of(c)) / np.sqrt(a)
        return q, q / c, np.log(a) / c

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(a, sign / np.sqrt(a) / log_deviation(x)) for a in (1.0, 9.0) for sign in (1, -1)]

    def limit(self, shape: int, upper: bool, margin: Margin) -> Limit | None:
        if shape or not upper:
            return None
        q, sigma, mu = self._parts(margin.shapes)
        scale = np.exp(np.log(margin.scale) + mu - sigma * q / 2)
        return Limit("lognorm", {"s": sigma, "loc": margin.loc, "scale": scale})

    @property
    def chart(self) -> Chart:
        return _PrenticeChart(_Prentice(), 2)

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        a, c = shapes
        return (np.where(a + 1 / c > 0, special.poch(a, 1 / c), np.inf),)
