"""A copula mixed over a shared frailty: S(H) = E C(exp(-Z H_1), ..., exp(-Z H_dim))."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from ..._numerics.blocks import elementwise
from ..._numerics.jet import Array, Jet, Value, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.ranges import least
from ..._numerics.subsets import recompute
from .. import corners
from ..clusters import Clusters
from ..dependence import Dependence, Given, Values
from ..entries import Logs, count_intervals, require_few_intervals
from ..frailties.frailty import Frailty
from ..logs import NEAR_ONE, finite_logs
from . import measures
from .integral import LEAST_HAZARD, FrailtyIntegral, shifted

FRAILTY_SCALE = Parameter("frailty_scale", search=(1e-100, 1e100), held=1.0)


@dataclass(frozen=True)
class Mixture(Dependence):
    """Its parameters are the frailty's shape, the copula's `own` and the frailty's scale.

    Terms are integrated over Z. A subclass with closed forms gives `_log_term` and
    `_log_closed_box`, for a frailty of unit scale.
    """

    frailty: Frailty
    copula: Dependence

    is_copula, exact_near_one = False, True
    most_components = property(lambda self: self.copula.most_components)
    name = property(lambda self: f"{self.frailty.name} frailty with the {self.copula.name}")
    exchangeable = property(lambda self: self.copula.exchangeable)
    open_ended = property(lambda self: self.copula.open_ended)
    smooth_at_zero = property(lambda self: self.frailty.has_mean and self.copula.smooth_at_zero)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.frailty.parameters, *self.copula.parameters, FRAILTY_SCALE)

    @cached_property
    def integral(self) -> FrailtyIntegral:
        return FrailtyIntegral(self.frailty, self.copula)

    def admits(self, theta: Values) -> Value:
        return self.copula.admits(theta[1:-1])

    def require(self, theta: Values) -> None:
        self.copula.require(theta[1:-1])

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        copula, own = self.copula.marginal(components, theta[1:-1])
        return replace(self, dim=copula.dim, copula=copula), (theta[0], *own, theta[-1])

    def weighted_by_frailty(self) -> Dependence:
        """The model whose terms have one more factor Z inside their mean over the frailty.

        Their ratio to this model's terms is the mean frailty given a row. They take no jets.
        """
        return replace(self, frailty=replace(self.frailty, size_bias=1))

    def frailty_quantile(
        self, level: float, H: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Array:
        """A quantile of the frailty, given a row."""
        shape, *own, scale = theta
        scaled, widths = [value * scale for value in H], shifted(log_widths, np.log(scale))
        return scale * self.integral.quantile(level, scaled, observed, widths, shape, own)

    def merge_members(
        self, H: Value, logs: Value, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value, Value]:
        """This serves a copula whose merged H grows with Z as its members' do."""
        return self.copula.merge_members(H, logs, theta[1:-1], clusters)

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        if not self.additive:
            require_few_intervals(count_intervals(log_widths))
        shape, *own, scale = theta
        if not isinstance(scale, Jet) and np.ndim(scale) == 0 and scale == 1:
            return self._log_unit_box(H, observed, log_widths, shape, own, logs)
        log_scale = np.log(scale)
        scaled, logs = [value * scale for value in H], logs and [log + log_scale for log in logs]
        widths = [None if value is None else value + log_scale for value in log_widths]
        term = self._log_unit_box(scaled, observed, widths, shape, own, logs)
        return term + self._order(observed) * log_scale

    def _order(self, observed: Values) -> Value:
        """The power of Z that a term's mean has."""
        return sum(observed) + self.frailty.size_bias

    def _log_unit_box(
        self, H: Values, observed: Values, widths: Values, shape: Value, own: Values, logs: Logs
    ) -> Value:
        """For a frailty of unit scale. This mends the rows whose H are 0, or have underflowed."""
        arguments = observed, widths, shape, own
        # At the origin nothing damps a factor Z, whose mean may be infinite.
        origin = not self.frailty.has_mean and reduce(np.logical_and, (value <= 0 for value in H))
        if np.any(origin) and np.any(diverges := origin & (self._order(observed) > 0)):
            moved = [np.where(diverges, 1.0, value) for value in H]
            term = np.where(diverges, np.inf, self._log_finite(moved, *arguments))
        else:
            term = self._log_finite(H, *arguments)
        if not logs or self.smooth_at_zero or all(least(value_of(v)) > LEAST_HAZARD for v in H):
            return term
        logs = finite_logs(H, logs)
        lost = self.integral.is_lost(logs, observed)
        return recompute(term, lost, self.integral.log_box_from_logs, logs, *arguments)

    def _log_finite(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        if not count_intervals(log_widths):
            return self._log_term(H, observed, shape, own)
        arguments = H, observed, log_widths, shape, own
        if not self.frailty.closed_orders or (box := self._log_closed_box(*arguments)) is None:
            return self.integral.log_box(*arguments)
        return recompute(box, np.isnan(box), self.integral.log_box, *arguments)

    def _log_closed_box(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        """A closed form, which is NaN where it cancels, or None."""
        if not self.cheap_terms:
            return None
        return corners.log_box(self, H, observed, log_widths, [shape, *own, 1.0])

    def _log_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        """With no intervals. A log survival near 0 is taken from its complement."""
        term = self._log_mean_term(H, observed, shape, own)
        near = (self._order(observed) == 0) & (term > -NEAR_ONE)
        if not np.any(near):
            return term
        moved, logs = near & (reduce(add, H) > 0), finite_logs(H, None)
        return recompute(
            np.where(near, 0.0, term), moved, self.integral.log_near_one, logs, shape, own
        )

    def _log_mean_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        """The term, with only absolute accuracy where it is near 0."""
        return self.integral.log_box(H, observed, [None] * len(H), shape, own)

    def _require_given(self, given: Given) -> None:
        """At H = 0 such a law is degenerate, and an underflow cannot be told from it."""
        deciding = reduce(np.maximum if self.copula.smooth_at_zero else np.minimum, given.values())
        if not self.smooth_at_zero and least(np.exp(deciding)) < LEAST_HAZARD:
            raise ValueError(
                "Under this copula or frailty, a given value must have a cumulative hazard above "
                f"{LEAST_HAZARD:g}: it is too near the start of its support."
            )

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        if not given:
            return self.frailty.log_marginal(log_H + np.log(theta[-1]), theta[0])
        self._require_given(given)
        return super().conditional(component, log_H, given, theta)

    def conditional_slope(
        self, component: int, log_H: Array, log_total: Array, given: Given, theta: Values
    ) -> Array:
        if given:
            return super().conditional_slope(component, log_H, log_total, given, theta)
        log_scale = np.log(theta[-1])
        return self.frailty.log_marginal_slope(log_H + log_scale, log_total, theta[0]) + log_scale

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        if not given:
            return self.frailty.log_marginal_inverse(log_target, theta[0]) - np.log(theta[-1])
        self._require_given(given)
        # Given the others, Z is about the reciprocal of their total H.
        start = np.minimum(log_target, 0.0) + np.log(sum(map(np.exp, given.values())))
        ratios = self.conditioning(component, given)
        return ratios.inverse(log_target, start, [*given.values()], theta)

    def guesses(self, tau: Array) -> Sequence[Values]:
        positive = np.clip(tau, 0.02, 0.95)
        if not self.copula.parameters:
            return [(self.frailty.guess(positive), 1.0)]
        # The two compete for the same dependence, so there may be a maximum where the frailty
        # gives little of it, and one where it gives more than all.
        shares = 1 - (1 - positive) ** 0.2, 0.2 + 0.8 * positive, *np.array(self.frailty.rival_taus)
        return [
            (self.frailty.guess(own), *self.copula.guesses((tau - own) / (1 - own))[0], 1.0)
            for own in shares
        ]

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        log_z = self.frailty.draw(size, theta[0], rng) + np.log(theta[-1])
        return [log - log_z for log in self.copula.draw(size, theta[1:-1], rng)]

    def draw_members(self, owner: Array, place: Array, theta: Values, rng: Any) -> Array:
        log_z = self.frailty.draw(owner.max() + 1, theta[0], rng) + np.log(theta[-1])
        return self.copula.draw_members(owner, place, theta[1:-1], rng) - log_z[owner]

    def rule(self, theta: Values, far: bool = False) -> tuple[list[Array], Array]:
        return measures.pair_rule(self, theta, far) if self.dim == 2 else super().rule(theta, far)

    def kendall_tau(self, theta: Values) -> Array:
        def one(*values: Value) -> Array:
            shape, *own, _ = (np.ravel(value)[0] for value in values)
            return measures.kendall_tau(self.frailty, self.copula, shape, own)

        return elementwise(one, *theta, size=1)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        indices = self.frailty.tail_indices(theta[0])
        return measures.tail_dependence(self.copula, *indices, theta[1:-1])
