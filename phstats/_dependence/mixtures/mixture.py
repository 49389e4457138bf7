"""A copula mixed over a shared frailty: S(H) = E C(exp(-Z H_1), ..., exp(-Z H_dim))."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np

from ..._numerics.blocks import fill
from ..._numerics.jet import Array, Jet, Value, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.ranges import least
from ..._numerics.subsets import by_case, leaves, recompute, shape_of, take
from ..clusters import Clusters
from ..dependence import Dependence, Given, Values
from ..entries import count_intervals, few_at_a_time, require_few_intervals
from ..frailties.frailty import NEAR_ONE, Frailty
from ..logs import finite_logs
from . import measures, rules
from .integral import LEAST_HAZARD, FrailtyIntegral, log_rate, shifted

FRAILTY_SCALE = Parameter("frailty_scale", search=(1e-100, 1e100), held=1.0)
#: Rows whose posteriors, of some hundred nodes each, are held at once.
_POSTERIORS = 1024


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
        return replace(self, frailty=replace(self.frailty, power=1))

    def frailty_quantile(
        self, level: float, cumulative: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Array:
        """A quantile of the frailty, given a row."""
        shape, *own, scale = theta
        x, widths = [value * scale for value in cumulative], shifted(log_widths, np.log(scale))
        arguments = log_rate(x, widths, own), shape, x, observed, widths, own
        posterior = partial(self.frailty.posterior, self.integral.log_given, level=level)

        def block(rows: slice) -> Array:
            count, *rest = take([sum(observed), *arguments], size, np.arange(rows.start, rows.stop))
            return np.exp(posterior(*rest, order=count)[0])

        size = shape_of(*leaves(arguments))
        return scale * fill(block, size, block=_POSTERIORS)

    def merge_members(
        self, cumulative: Value, logs: Value, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value, Value]:
        """This serves a copula whose merged H grows with Z as its members' do."""
        return self.copula.merge_members(cumulative, logs, theta[1:-1], clusters)

    def log_box(
        self,
        cumulative: Values,
        observed: Values,
        log_widths: Values,
        theta: Values,
        logs: Values | None = None,
    ) -> Value:
        if not self.additive:
            require_few_intervals(count_intervals(log_widths))
        shape, *own, scale = theta
        if not isinstance(scale, Jet) and np.ndim(scale) == 0 and scale == 1:
            return self._log_standard(list(cumulative), observed, log_widths, shape, own, logs)
        log_scale = np.log(scale)
        x = [value * scale for value in cumulative]
        widths = [None if value is None else value + log_scale for value in log_widths]
        term = self._log_standard(
            x, observed, widths, shape, own, logs and [log + log_scale for log in logs]
        )
        return term + (sum(observed) + self.frailty.power) * log_scale

    def _log_standard(
        self, x: Values, observed: Values, widths: Values, shape: Value, own: Values, logs: Any
    ) -> Value:
        arguments = observed, widths, shape, own
        # At the origin nothing damps a factor Z.
        origin = not self.frailty.has_mean and reduce(np.logical_and, (value <= 0 for value in x))
        if np.any(origin):
            size = shape_of(*x, *observed, *widths, shape, *own)
            diverges = np.broadcast_to(origin & (sum(observed) + self.frailty.power > 0), size)
            routes = self._log_finite, lambda *_: np.full(1, np.inf)
            term = by_case(diverges, lambda case, *rest: routes[case](*rest), x, *arguments)
            term = term + np.zeros(size)
        else:
            term = self._log_finite(x, *arguments)
        if not logs or self.smooth_at_zero or all(least(value_of(v)) > LEAST_HAZARD for v in x):
            return term
        logs, integral = finite_logs(x, logs), self.integral
        lost = integral.is_lost(logs, observed)
        return recompute(term, lost, integral.log_box_from_logs, logs, *arguments)

    def _log_finite(
        self, x: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        if not count_intervals(log_widths):
            return self._log_term(x, observed, shape, own)
        arguments = x, observed, log_widths, shape, own
        if (box := self._log_closed_box(*arguments)) is None:
            return self.integral.log_box(*arguments)
        return recompute(box, np.isnan(box), self.integral.log_box, *arguments)

    def _log_closed_box(
        self, x: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        """A closed form, which is NaN where it cancels, or None."""
        return None

    def _log_term(self, x: Values, observed: Values, shape: Value, own: Values) -> Value:
        term = self._log_mean_term(x, observed, shape, own)
        near = (sum(observed) + self.frailty.power == 0) & (term > -NEAR_ONE)
        if not np.any(near):
            return term
        moved, logs = near & (reduce(add, x) > 0), finite_logs(x, None)
        return recompute(
            np.where(near, 0.0, term), moved, self.integral.log_near_one, logs, shape, own
        )

    def _log_mean_term(self, x: Values, observed: Values, shape: Value, own: Values) -> Value:
        """The term, with only absolute accuracy where it is near 0."""
        return self.integral.log_box(x, observed, [None] * len(x), shape, own)

    def _require_given(self, given: Given) -> None:
        """At H = 0 such a law is degenerate, and an underflow cannot be told from it."""
        deciding = reduce(np.maximum if self.copula.smooth_at_zero else np.minimum, given.values())
        if not self.smooth_at_zero and least(np.exp(deciding)) < LEAST_HAZARD:
            raise ValueError(
                "Under this copula or frailty, a given value must have a cumulative hazard above "
                f"{LEAST_HAZARD:g}: it is too near the start of its support."
            )

    def conditional(self, component: int, log_x: Array, given: Given, theta: Values) -> Array:
        if not given:
            return self.frailty.log_marginal(log_x + np.log(theta[-1]), theta[0])
        self._require_given(given)
        return super().conditional(component, log_x, given, theta)

    def conditional_slope(
        self, component: int, log_x: Array, log_total: Array, given: Given, theta: Values
    ) -> Array:
        if given:
            return super().conditional_slope(component, log_x, log_total, given, theta)
        log_scale = np.log(theta[-1])
        return self.frailty.log_marginal_slope(log_x + log_scale, log_total, theta[0]) + log_scale

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        if not given:
            return self.frailty.log_marginal_inverse(log_target, theta[0]) - np.log(theta[-1])
        self._require_given(given)
        start = np.minimum(log_target, 0.0) + np.log(sum(map(np.exp, given.values())))
        return self.conditioning(component, given).inverse(
            log_target, start, [*given.values()], theta
        )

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
        if self.dim > 2:
            return rules.sobol_rule(self, theta)
        return rules.pair_rule(self, theta, far)

    def kendall_tau(self, theta: Values) -> Array:
        def one(theta: Values) -> Array:
            shape, *own = (np.ravel(value)[0] for value in theta[:-1])
            return measures.kendall_tau(self.frailty, self.copula, shape, own)

        return few_at_a_time(one, theta, block=1)

    def spearman_rho(self, theta: Values) -> Array:
        return few_at_a_time(partial(measures.spearman_rho, self), theta)

    def medial_correlation(self, theta: Values) -> Array:
        return few_at_a_time(partial(measures.medial_correlation, self), theta)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return measures.tail_dependence(
            self.copula, *self.frailty.tail_indices(theta[0]), theta[1:-1]
        )
