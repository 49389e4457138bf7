"""One component's law, marginally or given the values of others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._dependence.dependence import Dependence, Given, Values
from .._margins.law import Law, refuse
from .._margins.wrapper import prepend_shapes
from .._numerics.jet import Array, Value, any_jet, value_of
from .._numerics.parameter import Parameter
from .._numerics.ranges import greatest, least


def refuse_overflow(
    law: Law, z: Array, shapes: Values, cumulative: Array, dependence: Dependence, theta: Values
) -> Value:
    """Refuse points whose H has overflowed, if a frailty leaves probability that far out.

    Return a mask of them, for callers that have asked for NaN instead.
    """
    if dependence.is_copula or greatest(cumulative) < np.inf:
        return False
    largest = np.full(1, 1e308)
    log_total = dependence.conditional(0, np.log(largest), {}, theta)
    lost = (cumulative == np.inf) & (z < law.support(*shapes)[1]) & (log_total < np.log(690.0))
    if lost.any():
        refuse(
            f"The cumulative hazard of `{law.name}` overflows at one of the points, and this "
            "frailty is so often tiny that the probability beyond it is not zero."
        )
    return lost


@dataclass(frozen=True)
class Conditional(Law):
    """Its shapes are the dependence parameters, the log H of the `given`, then the law's."""

    law: Law
    dependence: Dependence
    component: int
    given: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"{'conditional' if self.given else 'marginal'}({self.law.name})"

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        hazard = Parameter("", -np.inf, closed=(True, False))
        given = [replace(hazard, name=f"given{i + 1}") for i in range(len(self.given))]
        return prepend_shapes([*self.dependence.parameters, *given], self.law)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.law.bounds

    @property
    def exact_derivatives(self) -> bool:
        return self.law.exact_derivatives

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        return self.law.support(*self._split(shapes)[2])

    def admits(self, *shapes: Value) -> Value:
        own = self._split(shapes)[2]
        return super().admits(*shapes[: len(shapes) - len(own)]) & self.law.admits(*own)

    def _split(self, shapes: Values) -> tuple[Given, Values, Values]:
        count = len(self.dependence.parameters)
        end = count + len(self.given)
        return dict(zip(self.given, shapes[count:end])), shapes[:count], shapes[end:]

    def _require_given(self, given: Given) -> None:
        singular = self.dependence.is_copula and not self.dependence.smooth_at_zero
        if singular and any(least(value_of(log)) == -np.inf for log in given.values()):
            raise ValueError(
                "Under this copula, a given value must have a positive cumulative hazard: it is "
                "too near the start of its support."
            )

    def _logs(
        self, z: Value, cumulative: Value, shapes: Values, slope: bool
    ) -> tuple[Value, Value]:
        """log G, and log dG/dH if that `slope` is wanted, from the component's own H."""
        (given, theta, own), model = self._split(shapes), self.dependence
        self._require_given(given)
        log_H = self.law.log_cumulative_hazard(z, *own, known=cumulative)
        if any_jet(z, *shapes):
            ratios, others = model.conditioning(self.component, given), [*given.values()]
            log_total = ratios.log_total(log_H, others, theta)
            return log_total, slope and ratios.log_slope(log_H, log_total, others, theta)
        log_total = model.conditional(self.component, log_H, given, theta)
        lost = refuse_overflow(self.law, z, own, cumulative, model, theta)
        log_total = np.where(lost, np.nan, log_total) if np.count_nonzero(lost) else log_total
        arguments = self.component, log_H, log_total, given, theta
        return log_total, slope and model.conditional_slope(*arguments)

    def _totals(self, z: Value, cumulative: Value, shapes: Values, slope: bool) -> Values:
        """As `_logs`, with G itself."""
        if self.given and not any_jet(z, *shapes):
            given, theta, _ = self._split(shapes)
            if quick := self.dependence.quick_conditional(self.component, cumulative, given, theta):
                return quick
        log_total, log_slope = self._logs(z, cumulative, shapes, slope)
        return np.exp(log_total), log_slope

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        cumulative, log_hazard = self.law.hazards(z, *self._split(shapes)[2])
        total, log_slope = self._totals(z, cumulative, shapes, slope=True)
        return total, log_hazard + log_slope

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        cumulative = self.law.cumulative_hazard(z, *self._split(shapes)[2])
        return self._totals(z, cumulative, shapes, slope=False)[0]

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        cumulative = self.law.cumulative_hazard(z, *self._split(shapes)[2])
        return self._logs(z, cumulative, shapes, slope=False)[0]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        given, theta, own = self._split(shapes)
        self._require_given(given)
        inner = self.dependence.conditional_inverse(self.component, log_cumulative, given, theta)
        return self.law.inverse(inner, *own)
