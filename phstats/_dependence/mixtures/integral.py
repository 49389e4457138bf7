"""The mean of a copula's term over a frailty of unit scale, by quadrature.

The integrand is positive, so nothing cancels. `own` has the copula's parameters.
"""

from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from ..._numerics.blocks import fill
from ..._numerics.jet import Array, Value, value_of
from ..._numerics.special import log1mexp
from ..._numerics.subsets import by_case, leaves, shape_of, take
from ..boxes import log_outside
from ..dependence import Dependence, Values
from ..entries import count_intervals
from ..frailties.frailty import Frailty
from ..hazard_range import localise_in_range
from ..logs import LOG_ZERO, capped

#: Below this, a hazard starts to lose digits.
LEAST_HAZARD = 1e-300
#: Rows whose posteriors, of some hundred nodes each, are held at once.
_POSTERIORS = 1024


@dataclass(frozen=True)
class FrailtyIntegral:
    frailty: Frailty
    copula: Dependence

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        def integral(shape: Value, H: Values, widths: Values, own: Values) -> Value:
            rate, row = log_rate(H, widths, own), (H, observed, widths, own)
            return self.frailty.log_mean(self.log_given, rate, shape, *row, order=sum(observed))

        return localise_in_range(integral, shape, H, log_widths, own)

    def log_given(
        self, log_z: Value, H: Values, observed: Values, widths: Values, own: Values
    ) -> Value:
        """The copula's term, given the frailty."""
        z = np.exp(capped(log_z, 700.0))
        # A constant 0 stays one, as formulas take a short cut for it.
        scaled = [0.0 if isinstance(value, float) and value == 0 else z * value for value in H]
        return self.copula.log_probability(scaled, observed, shifted(widths, log_z), own)

    def quantile(
        self, level: float, H: Values, observed: Values, widths: Values, shape: Value, own: Values
    ) -> Array:
        """Of the frailty, given a row."""
        arguments = sum(observed), log_rate(H, widths, own), shape, H, observed, widths, own
        size = shape_of(*leaves(arguments))

        def block(rows: slice) -> Array:
            order, *rest = take(arguments, size, np.arange(rows.start, rows.stop))
            return np.exp(
                self.frailty.posterior(self.log_given, *rest, order=order, level=level)[0]
            )

        return fill(block, size, block=_POSTERIORS)

    def is_lost(self, logs: Values, observed: Values) -> Array:
        """Mark the rows whose term depends on a hazard that has underflowed."""
        logs = [value_of(log) for log in logs]
        tiny = [(log < np.log(LEAST_HAZARD)) & (log > LOG_ZERO) for log in logs]
        # A tiny H counts if no other swamps it, or if it is observed where terms are singular.
        lost = reduce(or_, tiny) & (reduce(np.maximum, logs) < np.log(1e20 * LEAST_HAZARD))
        seen = (np.logical_and(*pair) for pair in zip(tiny, observed))
        return lost if self.copula.smooth_at_zero else reduce(or_, seen, lost)

    def log_box_from_logs(
        self, logs: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        """For the rows that `is_lost` marks."""

        def given(log_z: Value, logs: Values, masks: Values, widths: Values, own: Values) -> Value:
            logs, widths = shifted(logs, log_z), shifted(widths, log_z)
            return self.copula.log_probability([*map(np.exp, logs)], masks, widths, own, logs)

        def mean(near: int, shape: Value, *row: Values) -> Value:
            logs, masks, widths, own = row
            if near:
                return self.log_near_one(logs, shape, own)
            rate = log_rate((), [*logs, *widths], own)
            return self.frailty.log_mean(given, rate, shape, *row, order=sum(masks))

        near = sum(observed) + self.frailty.size_bias + count_intervals(log_widths) == 0
        cases = np.broadcast_to(near, shape_of(*logs, shape, *own))
        return by_case(cases, mean, shape, logs, observed, log_widths, own)

    def log_near_one(self, logs: Values, shape: Value, own: Values) -> Value:
        """A log survival near 0, from the small chance that it leaves."""

        def outside(log_z: Value, logs: Values, own: Values) -> Value:
            logs = shifted(logs, log_z)
            return log_outside(self.copula.log_probability, [*map(np.exp, logs)], own, logs, True)

        return log1mexp(-self.frailty.log_mean(outside, log_rate((), logs, own), shape, logs, own))


def log_rate(H: Values, logs: Values, own: Values) -> Array:
    """No part of the copula varies faster in Z than this; its parameters can sharpen it."""
    logs = [value_of(log) for log in logs if log is not None]
    fastest = reduce(np.maximum, logs, np.log(sum(map(value_of, H), np.float64(0))))
    return fastest + np.log1p(sum(np.abs(value_of(value)) for value in own))


def shifted(logs: Values, shift: Value) -> Values:
    """Logs of hazards or widths, or None, times a factor. Past e**300 they are all alike."""
    return [None if log is None else capped(log + shift) for log in logs]
