"""The interface of a frailty."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import special

from ..._numerics.increasing_root import increasing_root
from ..._numerics.jet import Array, Value, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.special import LOG_2, log1mexp, log_cdf, log_hazard_of_log_cdf
from ..._numerics.subsets import by_case, recompute, shape_of
from ..._numerics.trapezoid import log_integral, quantile, rule
from ..hazard_range import localise_in_range
from ..logs import NEAR_ONE
from ..means import LOG_ROOM

VANISHES = "the frailty vanishes"
DOMINATES = "the frailty makes the components almost perfectly dependent"
#: The search for the hump of an integrand over Z starts below this u, and widens if it must.
_HIGH = 7.0


@dataclass(frozen=True)
class Frailty:
    """A law for Z of unit scale, with one `shape` parameter. Methods that take a `Value` take jets.

    A subclass must give `name`, `parameters`, `chart`, `draw` and `guess`. Where the law's tails
    call for it, it gives `has_mean`, `tail_indices` and `power_law_below`. All else follows by
    quadrature, and a closed form only saves time.
    """

    #: Every mean has this many extra factors Z, as for the frailty's own mean given the data.
    size_bias: int = 0
    #: Moments above this order are integrated, at a cost that does not grow with the order.
    closed_orders: ClassVar[float] = 0
    #: Values of its own Kendall's tau near which, beside a copula, it may have a further maximum.
    rival_taus: ClassVar[tuple[float, ...]] = ()

    # The five required members.

    name: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]]

    def chart(self, u: Array, shape: Value) -> tuple[Value, Value]:
        """log Z as an increasing function of u, no steeper than u, and the log density of u.

        The bulk lies near u = 0. As jets, the points move with the shape so that their density
        changes little: otherwise the derivatives would cancel as the frailty vanishes.
        """
        raise NotImplementedError

    def draw(self, size: int, shape: Value, rng: Any) -> Array:
        """Draw log Z."""
        raise NotImplementedError

    def guess(self, tau: Array) -> Value:
        """A shape at which the frailty alone gives about this positive Kendall's tau."""
        raise NotImplementedError

    # The tails, where they differ from a lognormal law's.

    #: Whether E Z is finite.
    has_mean = True

    def tail_indices(self, shape: Array) -> tuple[Value, Value]:
        """a and b in P(Z < z) ~ z**a near 0 and 1 - E exp(-s Z) ~ s**b; a may be infinite."""
        return np.inf, 1.0

    def power_law_below(self, log_rate: Array, shape: Array) -> Value:
        """The u below which the density times exp(-rate * Z) is a mere power of exp(u), if any."""
        return -np.inf

    # Means over Z, by quadrature.

    def log_mean(
        self,
        function: Callable[..., Value],
        log_rate: Array,
        shape: Value,
        *arguments: Any,
        order: Value = 0,
    ) -> Value:
        """log E Z**order exp(function(log Z, *arguments)).

        No part of the function may vary faster than exp(-rate Z).
        """
        low, knee = self._window(log_rate, shape)
        integrand = partial(self._log_integrand, function)
        return log_integral(integrand, low, _HIGH, knee, order + self.size_bias, shape, *arguments)

    def posterior(
        self,
        function: Callable[..., Value],
        log_rate: Array,
        shape: Value,
        *arguments: Any,
        order: Value = 0,
        level: float | None = None,
    ) -> tuple[Array, Array]:
        """Nodes log Z and their weights, given data whose likelihood `log_mean` would average.

        The arguments have one axis. With a `level`, its quantile takes the place of the nodes.
        """
        low, knee = self._window(log_rate, shape)
        integrand = partial(self._log_integrand, function)
        t, mass = rule(integrand, low, _HIGH, knee, order, shape, *arguments)
        t = t if level is None else quantile(level, t, mass)
        return self.chart(t - np.exp(knee - t), shape)[0], mass

    def _window(self, log_rate: Array, shape: Value) -> tuple[Value, Value]:
        """Where the search for the integrand's hump starts, and the knee where nodes thin out."""
        knee = self.power_law_below(log_rate, value_of(shape)) - 2.0
        if np.size(knee) > 1 and np.ptp(knee) < 12:  # any lower knee serves, and rows can share it
            knee = knee.min()
        return np.where(knee > -np.inf, knee - 4.0, -np.maximum(log_rate, 0.0) - 9.0), knee

    def _log_integrand(
        self, function: Any, t: Array, knee: Value, order: Value, shape: Value, *arguments: Any
    ) -> Value:
        """Over t, with u = t - exp(knee - t): a slow power tail then falls within a few nodes."""
        thinning = np.exp(knee - t) if np.any(knee > -np.inf) else 0.0
        log_z, log_density = self.chart(t - thinning, shape)
        return function(log_z, *arguments) + (log_density + np.log1p(thinning) + order * log_z)

    # The Laplace transform and its derivatives.

    def log_moment(self, order: Value, s: Value, shape: Value) -> Value:
        """log E Z**order exp(-s Z). The integer `order` may vary by row."""
        return localise_in_range(partial(self._log_moment, order + self.size_bias), s, shape)

    def _log_moment(self, order: Value, s: Value, shape: Value) -> Value:
        if not self.closed_orders:
            return self._integrated_moment(order, s, shape)
        if np.max(order) <= self.closed_orders:
            return self._closed_moment(order, s, shape)
        high = np.broadcast_to(order > self.closed_orders, shape_of(order, s, shape))
        routes = self._closed_moment, self._integrated_moment
        return by_case(high, lambda case, *rest: routes[case](*rest), order, s, shape)

    def _closed_moment(self, order: Value, s: Value, shape: Value) -> Value:
        """Required if there are `closed_orders`. Order 0 keeps its digits as s tends to 0."""
        raise NotImplementedError

    def _integrated_moment(self, order: Value, s: Value, shape: Value) -> Value:
        def tilt(log_z: Value, s: Value) -> Value:
            return s * -np.exp(np.minimum(log_z, 700.0))

        moment = self.log_mean(tilt, np.log(value_of(s)), shape, s, order=order - self.size_bias)
        return self._mend_near_one(moment, order, s, shape)

    def _mend_near_one(self, moment: Value, order: Value, s: Value, shape: Value) -> Value:
        """Give relative accuracy to a log moment that has only absolute accuracy."""

        def from_complement(s: Value, shape: Value) -> Value:
            return log1mexp(-self._log_marginal_cdf(np.log(s), shape))

        near = (order == 0) & (moment > -NEAR_ONE)
        if not np.any(near):
            return moment
        return recompute(np.where(near, 0.0, moment), near & (s > 0), from_complement, s, shape)

    def _log_marginal_cdf(self, log_s: Value, shape: Value) -> Value:
        """log(1 - E exp(-s Z)), where that probability is below `NEAR_ONE`."""
        return self.log_mean(
            lambda log_z, log_s: log_cdf(log_z + log_s), value_of(log_s), shape, log_s
        )

    # One component's marginal law, as a function of its H = s.

    def log_marginal(self, log_s: Array, shape: Value) -> Array:
        """log(-log E exp(-s Z)): the marginal log cumulative hazard."""
        inside = np.isfinite(log_s)
        s = np.exp(np.where(inside, log_s, 0.0))
        result = np.where(inside & (s < np.inf), np.log(-self.log_moment(0, s, shape)), log_s)
        return recompute(
            np.where(s < np.inf, result, np.inf),
            inside & (log_s < -LOG_ROOM),
            lambda *values: log_hazard_of_log_cdf(self._log_marginal_cdf(*values)),
            log_s,
            shape,
        )

    def log_marginal_slope(self, log_s: Array, log_marginal: Array, shape: Value) -> Array:
        """log of the marginal cumulative hazard's derivative in s."""
        return self.log_moment(1, np.exp(log_s), shape) + np.exp(log_marginal)

    def log_marginal_inverse(self, log_target: Array, shape: Value) -> Array:
        return increasing_root(self.log_marginal, log_target, log_target, shape)

    # Measures of components that are independent given Z. They depend on w, the log ratio of two
    # rows' frailties: each component is the lower in the first row with chance expit(w).

    def kendall_tau(self, shape: Array) -> Array:
        """E tanh(w / 2)**2."""

        def given(log_z: Array, shape: Array) -> Array:
            return self._log_mean_beside(lambda w: np.log(np.tanh(w / 2) ** 2), log_z, shape)

        return np.exp(self.log_mean(given, np.zeros(()), shape, shape))

    def spearman_rho(self, shape: Array) -> Array:
        """3 E (2 p - 1)**2, where p is the mean of expit(w) given the first frailty."""

        def given(log_z: Array, shape: Array) -> Array:
            return np.log(
                np.expm1(LOG_2 + self._log_mean_beside(special.log_expit, log_z, shape)) ** 2
            )

        return 3 * np.exp(self.log_mean(given, np.zeros(()), shape, shape))

    def _log_mean_beside(self, function: Callable[..., Array], log_z: Array, shape: Array) -> Array:
        """log E exp(function(w)), given the first frailty."""
        return self.log_mean(lambda other, log_z: function(log_z - other), -log_z, shape, log_z)


def standardised(u: Array, variance: Value) -> tuple[Value, Array, Value]:
    """For a log Z of about this `variance`: log Z, its square over the variance, and a constant.

    The last is the log of the normal density's factor. Only log Z moves with a jet.
    """
    fixed = value_of(variance)
    log_z = u if fixed is variance else u * np.sqrt(variance / fixed)
    return log_z, u * u / fixed, -0.5 * np.log(2 * np.pi * fixed)
