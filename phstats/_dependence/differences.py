"""Repeated differences of a completely monotone function f of t, which are Archimedean boxes.

Each difference is taken as it stands where that is safe, or else as an integral over a short step.
Where f(t) = E exp(-V t), they are also the mean of a product over V, in which nothing cancels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from .._numerics.jet import Array, Value, any_jet, value_of
from .._numerics.quadrature import legendre
from .._numerics.special import log1mexp, log_cdf, log_sum
from .._numerics.subsets import recompute, shape_of
from .boxes import log_integral_from_zero
from .corners import TOLERATED
from .entries import Values, largest_last
from .logs import NEAR_ONE, capped, log_add

#: The work doubles with each step, and grows sevenfold with each short step that is integrated.
MOST_STEPS, MOST_SHORT_STEPS = 7, 3
#: Stands in for the log of an infinite step.
ENDLESS = 1e30


@dataclass(frozen=True)
class Differences:
    #: log of the absolute derivative of f, from (order, log t, theta).
    log_derivative: Callable[..., Value]
    #: Whether that has all its digits where f is near 1.
    exact_near_one: bool = True
    #: `Archimedean.log_fall`, if there is one.
    log_fall: Callable[..., Value] | None = None
    #: `Archimedean.log_frailty_mean`, if there is one.
    log_frailty_mean: Callable[..., Value] | None = None

    def log(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        """log of the difference of f's derivative of that `order` over all the log `steps`."""

        def slope(offset: Value, order: Value, log_t: Value, rest: Values, theta: Values) -> Value:
            return self.log(order + 1, log_add(log_t, offset), rest, theta)

        def integral(order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
            if self.log_frailty_mean and len(steps) > 2:
                return self.log_frailty_mean(order, log_t, steps, theta)
            *rest, shortest = (-step for step in largest_last([-step for step in steps]))
            return log_integral_from_zero(slope, shortest, order, log_t, rest, theta)

        if not steps:
            return self.log_derivative(order, log_t, theta)
        most = MOST_SHORT_STEPS if any_jet(log_t, *steps, *theta) else MOST_STEPS
        if self.log_frailty_mean and len(steps) > most:
            return integral(order, log_t, steps, theta)
        value = self.log_or_nan(order, log_t, steps, theta)
        cancelled = np.isnan(value) & np.isfinite(sum(map(value_of, steps), value_of(log_t)))
        return recompute(value, cancelled, integral, order, log_t, steps, theta)

    def log_or_nan(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        """As `log`, but NaN where the differences cancel, for a caller that has a fallback."""
        value, noise = self._with_error(order, log_t, steps, theta)
        accurate = noise < TOLERATED + 10 * np.abs(value_of(value))
        return value if np.all(accurate) else np.where(accurate, value, np.nan)

    def _with_error(
        self, order: Value, log_t: Value, steps: Values, theta: Values
    ) -> tuple[Value, Array]:
        """The log difference over the steps, and its error in roundings. The longest goes last."""
        if not steps:
            value = self.log_derivative(order, log_t, theta)
            size, exact = np.abs(value_of(value)), self.exact_near_one & (order == 0)
            return value, size + np.where(exact, np.minimum(size / NEAR_ONE, 1.0), 1.0)
        if self.log_fall and len(steps) == 1 and np.max(order) <= 1:
            log_fall = self.log_fall(order, log_t, steps[0], theta)
            value = self.log_derivative(order, log_t, theta) + log_cdf(log_fall)
            return value, np.abs(value_of(value)) + 1.0
        *rest, step = largest_last(steps)
        whole, noise = self._with_error(order, log_t, rest, theta)
        removed, more = self._with_error(order, log_add(log_t, step), rest, theta)
        gap = whole - removed
        # Past 700, what is removed underflows, and its error no longer counts.
        value = whole + log1mexp(np.where(gap > 700, 700.0, gap))
        carried = (noise + more) / np.expm1(np.maximum(value_of(gap), 0.0))
        noise = noise + np.where(gap > 700, 0.0, carried)
        if len(steps) > MOST_SHORT_STEPS:
            return value, noise
        # f is analytic right of t = 0, so over a short step its slope is nearly polynomial.
        smooth = (step < log_t + np.log(0.1)) & ~(gap > 0.1) & ~(noise < TOLERATED / 30)
        smooth = np.broadcast_to(smooth, shape_of(value))
        errors = []

        def integral(order: Value, log_t: Value, step: Value, rest: Values, theta: Values) -> Value:
            terms = []
            for node, weight in zip(*legendre(5)):
                slope, error = self._with_error(
                    order + 1, log_add(log_t, step + np.log(node)), rest, theta
                )
                terms.append(slope + np.log(weight))
                errors.append(error)
            return log_sum(terms) + step

        value = recompute(value, smooth, integral, order, log_t, step, rest, theta)
        if errors:
            noise = np.array(np.broadcast_to(noise, smooth.shape))
            noise[smooth] = np.max(errors, axis=0)
        return value, noise


def log_given_frailty(log_v: Value, log_t: Value, steps: Values) -> Value:
    """log of exp(-V t) prod(1 - exp(-V step))."""
    factors = (log_cdf(capped(log_v + step)) for step in steps)
    return reduce(add, factors, -np.exp(capped(log_v + log_t)))


def log_fastest_rate(log_t: Value, steps: Values) -> Array:
    """The `log_rate` that `Frailty.log_mean` needs for that product."""
    finite = (np.where(step < ENDLESS, value_of(step), -np.inf) for step in steps)
    return reduce(np.maximum, finite, value_of(log_t))
