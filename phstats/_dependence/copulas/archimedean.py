"""Copulas that depend on one sum t of the components' transformed hazards.

A box is then a repeated difference of a completely monotone function of t. Each difference is
taken as it stands where that is safe, or else as an integral over a short step. What still
cancels, in the lower tail, is integrated over the frailty.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..._numerics.jet import Array, Value, localise, value_of
from ..._numerics.quadrature import legendre
from ..._numerics.special import log1mexp, log_sum
from ..._numerics.subsets import recompute, shape_of
from ..dependence import Values, count_intervals, largest_last
from ..frailties.frailty import NEAR_ONE, Frailty
from .copula import TOLERATED, Copula
from .logs import log_add

#: The work doubles with each interval, and grows sevenfold with each short step that is integrated.
_MOST_PEELED, MOST_SHORT_STEPS = 7, 3


class Archimedean(Copula):
    def _log_derivative(
        self, frailty: Frailty, order: Value, log_t: Value, shape: Value, theta: Value
    ) -> Value:
        """log of the absolute value of a derivative in t of the mixture's survival function."""
        raise NotImplementedError

    def _to_sum(
        self, x: Values, observed: Values, log_widths: Values, theta: Value
    ) -> tuple[Value, Values, Value]:
        """log t, the log of each interval's step in t, and the log of the observed dt/dx."""
        raise NotImplementedError

    def log_box(
        self,
        frailty: Frailty,
        x: Values,
        observed: Values,
        log_widths: Values,
        shape: Value,
        theta: Value,
    ) -> Value:
        integral = partial(self.log_integral, frailty)
        if count_intervals(log_widths) > _MOST_PEELED:
            return integral(x, observed, log_widths, shape, theta)
        log_t, steps, log_jacobian = self._to_sum(x, observed, log_widths, theta)
        derivative = partial(self._log_derivative, frailty)

        def difference(log_t: Value, shape: Value, theta: Value, *steps: Value) -> Value:
            value, noise = _peel(derivative, sum(observed), log_t, steps, (shape, theta))
            accurate = noise < TOLERATED + 10 * np.abs(value_of(value))
            return np.where(accurate, value, np.nan)

        box = localise(difference, log_t, shape, theta, *steps) + log_jacobian
        return recompute(box, np.isnan(box), integral, x, observed, log_widths, shape, theta)


def _peel(
    derivative: Callable[..., Value], order: Value, log_t: Value, steps: Values, parameters: Values
) -> tuple[Value, Array]:
    """The log difference over the steps, shortest first, and its error in roundings."""
    if not steps:
        value = derivative(order, log_t, *parameters)
        size = np.abs(value_of(value))
        return value, size + np.where(order == 0, np.minimum(size / NEAR_ONE, 1.0), 1.0)
    *rest, step = largest_last(steps)
    whole, noise = _peel(derivative, order, log_t, rest, parameters)
    removed, more = _peel(derivative, order, log_add(log_t, step), rest, parameters)
    gap = whole - removed
    value = whole + log1mexp(np.where(gap > 700, 700.0, gap))
    carried = np.where(gap > 700, 0.0, (noise + more) / np.expm1(np.maximum(value_of(gap), 0.0)))
    noise = noise + carried
    if len(steps) > MOST_SHORT_STEPS:
        return value, noise
    # The function is analytic right of t = 0, so over a short step its slope is nearly polynomial.
    smooth = (step < log_t + np.log(0.1)) & ~(gap > 0.1) & ~(noise < TOLERATED / 30)
    smooth = np.broadcast_to(smooth, shape_of(value))
    errors = []

    def integral(
        order: Value, log_t: Value, step: Value, rest: Values, parameters: Values
    ) -> Value:
        terms = []
        for node, weight in zip(*legendre(5)):
            point = log_add(log_t, step + np.log(node))
            slope, error = _peel(derivative, order + 1, point, rest, parameters)
            terms.append(slope + np.log(weight))
            errors.append(error)
        return log_sum(terms) + step

    value = recompute(value, smooth, integral, order, log_t, step, rest, parameters)
    if errors:
        noise = np.array(np.broadcast_to(noise, smooth.shape))
        noise[smooth] = np.max(errors, axis=0)
    return value, noise
