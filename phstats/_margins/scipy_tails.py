"""Both tails of a scipy law, also where its own functions cancel or underflow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.ranges import least, within
from .._numerics.special import log1mexp, log_hazard_of_log_cdf
from .._numerics.subsets import by_case, recompute, shape_of, take
from .._numerics.tracing import takes_jets, trace
from . import scipy_internals
from .mills_ratio import CONVERGED, log_mills_ratio
from .scipy_densities import LOG_DENSITIES, TAILS
from .scipy_internals import is_scipys_own

#: Laws whose cdf and sf keep their relative accuracy until they underflow. The tests check it.
ACCURATE_TAILS = frozenset(
    """
    beta betaprime burr12 cauchy chi chi2 dgamma dweibull erlang exponpow f gamma gengamma gennorm
    gibrat gompertz halfcauchy halfgennorm halflogistic halfnorm hypsecant invgamma invweibull
    irwinhall johnsonsb johnsonsu ksone kstwobign landau laplace_asymmetric levy loglaplace
    maxwell moyal nakagami powerlaw t weibull_max
    """.split()  # noqa: SIM905
)
#: Those of them whose quantiles lose digits at some shapes, or in some versions of scipy.
_ROUGH_QUANTILES = frozenset({"gengamma", "gennorm", "t"})
#: Laws whose own quantile function is a slow search too.
_SEARCHED = frozenset({"invgauss", "ncf", "nct", "ncx2", "norminvgauss", "rice"})
#: Laws whose cdf is a call to `quad`, which can miss the mass from afar.
_INTEGRATED = frozenset({"genhyperbolic", "geninvgauss"})
#: Laws whose cdf is an incomplete gamma or beta function, or a series of them.
_SPECIAL = frozenset(
    """
    beta betaprime chi chi2 f gamma gengamma halfgennorm invgamma jf_skew_t loggamma nakagami ncf
    nct ncx2 rdist rice t
    """.split()  # noqa: SIM905
)
#: A probability above this has nine digits even if it was taken as one minus its complement.
_UNCANCELLED = 1e-7
_TAIL, _UNDERFLOWING = 1e-3, 1e-280
#: The values of log H between which both tails hold more than `_TAIL`.
_PLAIN_TARGETS = tuple(np.log([-np.log1p(-_TAIL), -np.log(_TAIL)]).tolist())


@dataclass(frozen=True)
class Tails:
    """Methods take vectors of points strictly inside the support, and valid shapes."""

    dist: Any

    @cached_property
    def trusted(self) -> bool:
        return is_scipys_own(self.dist) or type(self.dist).__module__.startswith(__package__)

    @cached_property
    def _accurate(self) -> bool:
        return self.trusted and self.dist.name in ACCURATE_TAILS

    def _own_tail(self, method: str) -> Callable[..., Array] | None:
        return TAILS.get((self.dist.name, method)) if is_scipys_own(self.dist) else None

    @cached_property
    def integrated(self) -> bool:
        return self.dist.name in _INTEGRATED or not scipy_internals.overrides(self.dist, "cdf")

    @cached_property
    def worth_interpolating(self) -> bool:
        return self.trusted and (self.integrated or self.dist.name in _SPECIAL)

    @cached_property
    def has_quantiles(self) -> bool:
        """scipy's default is a scalar search."""
        return scipy_internals.overrides(self.dist, "ppf") and self.dist.name not in _SEARCHED

    @cached_property
    def _exact_quantiles(self) -> bool:
        return self._accurate and self.has_quantiles and self.dist.name not in _ROUGH_QUANTILES

    @cached_property
    def least_log_density(self) -> float:
        """The log of a subnormal density has lost digits."""
        in_logs = self._own_density or scipy_internals.overrides(self.dist, "logpdf")
        return -np.inf if in_logs else -715.0

    def call(self, method: str, *arguments: Value) -> Array:
        if own := self._own_tail(method):
            return own(*arguments)
        return scipy_internals.call(self.dist, method, *arguments, broadcast=not self._accurate)

    @cached_property
    def _own_density(self) -> Callable[..., Value] | None:
        return LOG_DENSITIES.get(self.dist.name) if is_scipys_own(self.dist) else None

    @cached_property
    def broadcasts(self) -> bool:
        """A formula of scipy's that takes jets is made of ufuncs alone."""
        return is_scipys_own(self.dist) and takes_jets(self.density_jet, 1 + self.dist.numargs)

    def density_jet(self, z: Value, *shapes: Value) -> Value:
        """The log density on jets, or None if its formula does not take them."""
        if self._own_density:
            return self._own_density(z, *shapes)
        return trace(scipy_internals.formula(self.dist, "logpdf"), z, *shapes)

    def log_density(self, z: Array, *shapes: Value) -> Array:
        if self._own_density:
            density = self._own_density(z, *shapes)
            # At the very start of the support, the formulas here do not give the limit.
            return recompute(density, z == 0, partial(self.call, "logpdf"), z, *shapes)
        if self.broadcasts:  # so what depends on the shapes alone is worked out once
            formula = scipy_internals.formula(self.dist, "logpdf")
            density = formula(np.array(z, dtype=float), *shapes) + np.zeros(shape_of(z, *shapes))
        else:
            density = self.call("logpdf", z, *shapes)
        if least(density) >= self.least_log_density:
            return density
        return np.where(density < self.least_log_density, -np.inf, density)

    def quantile(
        self, target: Array, low: Array, high: Array, *shapes: Value
    ) -> tuple[Array, Array]:
        """A start for the z at which log H is `target`, and where that is already the answer."""
        if not self.has_quantiles:
            inset = np.minimum((high - low) / 2, 1.0)
            return np.clip(0.0, low + inset, high - inset), np.zeros(len(target), bool)
        z, mass = self._from_nearer_quantile(target, *shapes)
        return z, self._exact_quantiles & (mass > _TAIL)

    def _from_nearer_quantile(self, target: Array, *shapes: Value) -> tuple[Array, Array]:
        """scipy's quantiles, and the mass of the tail that they were asked for."""
        log_survival, upper = -np.exp(target), target > 0
        mass = np.where(upper, np.exp(log_survival), -np.expm1(log_survival))

        def side(upper: int, mass: Array, *shapes: Value) -> Array:
            return self.call("isf" if upper else "ppf", np.maximum(mass, 1e-8), *shapes)

        return by_case(upper, side, mass, *shapes), mass

    def evaluate(
        self, z: Array, low: Value, high: Value, *shapes: Value, hazard: bool = True
    ) -> Array:
        """Return H, log H, log h and log(h / H) in rows; without `hazard`, the last two are void.

        Out of reach, log H is infinite and log h is NaN.
        """
        if self.integrated and not self._own_tail("cdf"):
            return self._by_quadrature(z, low, high, *shapes)
        return self._by_formula(z, low, high, *shapes, hazard=hazard)

    def plain_cumulative(self, z: Array, *shapes: Value) -> Array | None:
        """H, if scipy's own tails need no check at any of the points."""
        if not self._accurate:
            return None
        cumulative, mass, _ = self._from_nearer_tail(z, *shapes)
        return cumulative if within(mass, _UNDERFLOWING, 0.95) else None

    def plain_quantile(self, target: Array, *shapes: Value) -> Array | None:
        """As `quantile`, if that is the answer at all of the points."""
        if not (self._exact_quantiles and within(target, *_PLAIN_TARGETS)):
            return None
        return self._from_nearer_quantile(target, *shapes)[0]

    def _from_nearer_tail(self, z: Array, *shapes: Value) -> tuple[Array, Array, Array]:
        """H, the mass of the tail that gave it, and where that is the upper one."""
        mass = self.call("sf", z, *shapes)
        upper, cumulative = mass <= 0.9, -np.log(mass)
        index = (~upper).nonzero()[0]
        if len(index):
            mass[index] = lower = self.call("cdf", z[index], *take(shapes, z.shape, index))
            cumulative[index] = -np.log1p(-lower)
        return cumulative, mass, upper

    def _by_formula(
        self, z: Array, low: Value, high: Value, *shapes: Value, hazard: bool = True
    ) -> Array:
        cumulative, mass, upper = self._from_nearer_tail(z, *shapes)
        rows = np.empty((4, len(z)))
        rows[0], rows[1] = cumulative, np.log(cumulative)
        if hazard:
            rows[2] = self.log_density(z, *shapes) + cumulative
            rows[3] = rows[2] - rows[1]
        doubtful = ~((mass > (_UNDERFLOWING if self._accurate else _TAIL)) & (mass < 0.95))
        if hazard:
            doubtful |= ~(rows[2] > -np.inf) & (mass < _UNCANCELLED)
        index = np.flatnonzero(doubtful)
        if len(index):
            rest = take([low, high, *shapes], z.shape, index)
            rows[:, index] = self._recover(z[index], mass[index], upper[index], *rest)
        return rows

    def _side(
        self, z: Array, start: Array, upper: Value, low: Value, high: Value, *shapes: Value
    ) -> tuple[Array, Array]:
        ends = np.where(upper, high, low), np.where(upper, low, high)
        return log_mills_ratio(self.log_density, z, start, *ends, *shapes)

    def _recover(self, z: Array, mass: Array, upper: Array, *rest: Value) -> Array:
        """Choose between scipy's `mass` in a tail and the integral of its density."""
        low, high, *shapes = rest
        start = self.log_density(z, *shapes)
        broken = ~(mass < 0.95)  # NaN, or a cdf and sf that disagree
        if broken.any():
            centre = self.quantile(np.zeros(len(z)), low, high, *shapes)[0]
            upper, mass = np.where(broken, z > centre, upper), np.where(broken, np.nan, mass)
        ratio, error = self._side(z, start, upper, *rest)
        allowed = _allowed_error(z, ratio)
        log_mass = np.log(mass)
        gap = log_mass - (ratio + start)
        confirmed = (error < allowed) & (np.abs(gap) <= error) | self._accurate & (
            mass > _UNDERFLOWING
        )
        keep = np.where(
            error < CONVERGED,
            mass - np.exp(ratio + start) > _UNCANCELLED,  # more mass, beyond a stretch with none
            confirmed | (mass > _UNCANCELLED),
        )
        ratio = np.where(keep, log_mass - start, np.where(error < allowed, ratio, np.nan))
        rows = _rows(np.where(keep, log_mass, ratio + start), ratio, start, upper)
        rows[2:] = np.where((start > -np.inf) | (mass > _UNCANCELLED), rows[2:], np.nan)
        return rows

    def _by_quadrature(self, z: Array, *rest: Value) -> Array:
        start = self.log_density(z, *rest[2:])
        ratios = []
        for side in False, True:
            ratio, error = self._side(z, start, side, *rest)
            ratios.append(np.where(error < _allowed_error(z, ratio), ratio, np.inf))
        upper, ratio = ratios[1] < ratios[0], np.minimum(*ratios)
        total = np.exp(np.logaddexp(*ratios) + start)
        rows = _rows(ratio + start, ratio, start, upper)
        # Two sides that fall short of 1 have missed some mass, unless one was looking from afar.
        mass = np.exp(ratio + start)
        sound = (np.abs(total - 1) < 1e-6) | (mass < np.where(total == np.inf, 1 - _TAIL, _TAIL))
        index = np.flatnonzero(~sound)
        if len(index):
            rows[:, index] = self._by_fallback(z[index], start[index], *take(rest, z.shape, index))
        return rows

    def _by_fallback(self, z: Array, start: Array, *rest: Value) -> Array:
        """Use `quad`, but not so far out that it would see none of the mass."""
        low, high = rest[:2]
        far = ~(start > -40.0) & ((np.abs(z) > 1e3) | (start == -np.inf) & (np.abs(z) > 30))
        upper = np.where(np.isinf(low) == np.isinf(high), z > 0, np.isinf(high))
        rows = _rows(np.full(len(z), np.nan), np.nan, start, upper)
        index = np.flatnonzero(~far)
        rows[:, index] = self._by_formula(z[index], *take(rest, z.shape, index))
        return rows


def _allowed_error(z: Array, ratio: Array) -> Array:
    """Near a finite end, the rounding of z itself moves the mass by more than the rule errs."""
    return 1e-7 + np.fmin(16 * np.abs(np.spacing(z)) * np.exp(-ratio), 0.5)


def tail_rows(log_mass: Value, ratio: Value, log_density: Value, upper: Array) -> list[Value]:
    """The rows of `Tails.evaluate` from one tail's mass and Mills ratio. It takes jets."""
    cumulative = np.where(upper, -log_mass, -log1mexp(-log_mass))
    log_cumulative = np.where(upper, np.log(cumulative), log_hazard_of_log_cdf(log_mass))
    log_hazard = np.where(upper, -ratio, log_density + cumulative)
    log_growth = np.where(upper, -log_cumulative, cumulative + (log_mass - log_cumulative)) - ratio
    return [cumulative, log_cumulative, log_hazard, log_growth]


def _rows(log_mass: Array, ratio: Value, log_density: Array, upper: Array) -> Array:
    """`tail_rows` as an array. The mass is NaN where it is out of reach."""
    unknown = np.isnan(log_mass)
    rows = np.stack(tail_rows(np.where(unknown, -np.inf, log_mass), ratio, log_density, upper))
    rows[2, unknown] = np.nan
    return rows
