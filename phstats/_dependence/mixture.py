"""A copula mixed over a shared frailty: S(H) = E C(exp(-Z H_1), ..., exp(-Z H_dim))."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from .._numerics.jet import Array, Jet, Value, value_of
from .._numerics.parameter import Parameter
from .._numerics.ranges import least
from .._numerics.subsets import by_case, recompute, shape_of
from . import conditioning, mixture_measures, mixture_rules, underflow
from .copulas.copula import Copula
from .copulas.product import Product
from .dependence import Dependence, Values, count_intervals, require_few_intervals
from .frailties.frailty import Frailty, NoFrailty

FRAILTY_SCALE = Parameter("frailty_scale", search=(1e-100, 1e100), held=1.0)


@dataclass(frozen=True)
class Mixture(Dependence):
    """Its parameters are the frailty's shape, the copula's theta and the frailty's scale."""

    dim: int
    frailty: Frailty
    copula: Copula

    @property
    def name(self) -> str:
        copula = f"{self.copula.name} copula"
        return copula if self.is_copula else f"{self.frailty.name} frailty with the {copula}"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        scale = () if self.is_copula else (FRAILTY_SCALE,)
        return (*self.frailty.parameters, *self.copula.parameters, *scale)

    @property
    def is_copula(self) -> bool:
        return self.frailty == NoFrailty()

    def _split(self, theta: Values) -> tuple[Value, Value, Value]:
        """The shape, theta and the scale, with 1 for any that this model lacks."""
        shape, *rest, scale = (np.float64(1), *theta, np.float64(1)) if self.is_copula else theta
        return shape, rest[0] if rest else np.float64(1), scale

    def weighted_by_frailty(self) -> Dependence:
        if self.is_copula:
            return super().weighted_by_frailty()
        return replace(self, frailty=replace(self.frailty, power=1))

    def log_term(self, cumulative: Values, observed: Values, theta: Values) -> Value:
        return self._log_scaled(list(cumulative), observed, [None] * len(cumulative), theta)

    def log_box(
        self, cumulative: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Value:
        require_few_intervals(count_intervals(log_widths))
        return self._log_scaled(list(cumulative), observed, log_widths, theta)

    def _log_scaled(
        self, cumulative: list[Value], observed: Values, log_widths: Values, theta: Values
    ) -> Value:
        """Move the frailty's scale onto the hazards."""
        shape, own, scale = self._split(theta)
        if not isinstance(scale, Jet) and np.ndim(scale) == 0 and scale == 1:
            return self._log_standard(cumulative, observed, log_widths, shape, own)
        log_scale = np.log(scale)
        x = [value * scale for value in cumulative]
        widths = [None if value is None else value + log_scale for value in log_widths]
        term = self._log_standard(x, observed, widths, shape, own)
        return term + (sum(observed) + self.frailty.power) * log_scale

    def _log_standard(
        self, x: Values, observed: Values, log_widths: Values, shape: Value, own: Value
    ) -> Value:
        def finite(x: Values, observed: Values, widths: Values, shape: Value, own: Value) -> Value:
            if not count_intervals(widths):
                return self.copula.log_term(self.frailty, x, observed, shape, own)
            return self.copula.log_box(self.frailty, x, observed, widths, shape, own)

        arguments = x, observed, log_widths, shape, own
        if self.frailty.has_mean:
            return finite(*arguments)
        # At the origin nothing damps a factor Z.
        origin = reduce(np.logical_and, (value <= 0 for value in x))
        if not np.any(origin):
            return finite(*arguments)
        size = shape_of(*x, *observed, *log_widths, shape, own)
        diverges = np.broadcast_to(origin & (sum(observed) + self.frailty.power > 0), size)
        if diverges.all():
            return np.full(diverges.shape, np.inf)
        return by_case(diverges, lambda case, *rest: np.inf if case else finite(*rest), *arguments)

    def mend_underflow(
        self,
        term: Value,
        cumulative: Values,
        find_logs: Callable[[], Values],
        observed: Values,
        theta: Values,
    ) -> Value:
        smooth = self.frailty.has_mean and not self.copula.singular
        if smooth or all(least(value_of(x)) > underflow.LEAST_HAZARD for x in cumulative):
            return term

        def from_logs(logs: Values, observed: Values, theta: Values) -> Value:
            shape, own, scale = self._split(theta)
            logs = [log + np.log(scale) for log in logs]
            term = underflow.log_term(self.frailty, self.copula, logs, observed, shape, own)
            return term + (sum(observed) + self.frailty.power) * np.log(scale)

        logs = find_logs()
        lost = underflow.is_lost(self.copula, logs, observed)
        return recompute(term, lost, from_logs, logs, observed, theta)

    def conditional(
        self, cumulative: Array, log_cumulative: Array, given: Values, theta: Values
    ) -> tuple[Array, Array]:
        if given:
            underflow.refuse_as_given(self.frailty, self.copula, given)
            return conditioning.conditional(self, cumulative, log_cumulative, given, theta)
        shape, _, scale = self._split(theta)
        log_x = log_cumulative + np.log(scale)
        log_total = self.frailty.log_marginal(log_x, shape)
        return log_total, self.frailty.log_marginal_slope(log_x, log_total, shape) + np.log(scale)

    def conditional_inverse(self, log_target: Array, given: Values, theta: Values) -> Array:
        if given:
            underflow.refuse_as_given(self.frailty, self.copula, given)
            return conditioning.conditional_inverse(self, log_target, given, theta)
        shape, _, scale = self._split(theta)
        return self.frailty.log_marginal_inverse(log_target, shape) - np.log(scale)

    def guesses(self, tau: Array) -> Sequence[Values]:
        positive = np.clip(tau, 0.02, 0.95)
        if self.is_copula:
            return [[self.copula.guess(np.minimum(tau, 0.98)) for _ in self.copula.parameters]]
        if not self.copula.parameters:
            return [(self.frailty.guess(positive), 1.0)]
        # The two compete for the same dependence, so there may be a maximum where the frailty
        # gives little of it, and one where it gives more than all.
        shares = 1 - (1 - positive) ** 0.2, 0.2 + 0.8 * positive, *np.array(self.frailty.rival_taus)
        return [
            (self.frailty.guess(own), self.copula.guess((tau - own) / (1 - own)), 1.0)
            for own in shares
        ]

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        shape, own, scale = self._split(theta)
        log_z = self.frailty.draw(size, shape, rng) + np.log(scale)
        return [log - log_z for log in self.copula.draw(self.dim, size, own, rng)]

    def rule(self, count: int, theta: Values, far: bool = False) -> tuple[list[Array], Array]:
        if count > 2:
            return mixture_rules.sobol_rule(self, theta)
        shape, own, scale = self._split(theta)
        larger, smaller, weights = mixture_rules.ordered_pairs(*self._pair, shape, own, far)
        *flat, weights = (
            value.reshape(*value.shape[:-2], -1)
            for value in np.broadcast_arrays(larger, smaller, weights / 2)
        )
        logs = [np.concatenate(pair, axis=-1) for pair in (flat, flat[::-1])]
        log_scale = np.log(scale)[..., None]
        return [log - log_scale for log in logs[:count]], np.concatenate([weights] * 2, axis=-1)

    @property
    def _pair(self) -> tuple[Frailty, Copula]:
        """The model of any two components."""
        independent = self.dim > 2 and not self.copula.links_pairs
        return self.frailty, Product() if independent else self.copula

    def _measure(self, measure: Any, theta: Values) -> Array:
        shape, own, _ = self._split(theta)
        return mixture_rules.few_at_a_time(partial(measure, *self._pair), shape, own)

    def log_density_mean(self, theta: Values) -> Array:
        inherited = super().log_density_mean
        return mixture_rules.few_at_a_time(lambda *values: inherited(values), *theta, block=1)

    def kendall_tau(self, theta: Values) -> Array:
        return self._measure(mixture_measures.kendall_tau, theta)

    def spearman_rho(self, theta: Values) -> Array:
        return self._measure(mixture_measures.spearman_rho, theta)

    def medial_correlation(self, theta: Values) -> Array:
        return self._measure(mixture_measures.medial_correlation, theta)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        shape, own, _ = self._split(theta)
        upper, lower = self.frailty.tail_indices(shape)
        return self._pair[1].tail_dependence(lower, upper, own)
