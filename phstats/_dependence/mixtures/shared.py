"""Components that are independent given their frailty."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from ..._numerics.jet import Array, Value, localise
from ..._numerics.special import log_expm1_exp, log_softplus
from ..clusters import Clusters, Members
from ..copulas.clayton import ParetoCopula
from ..copulas.gamma_boxes import log_interval_factor
from ..copulas.gumbel import power_tail
from ..dependence import Dependence, Given, Values
from ..differences import MOST_SHORT_STEPS, MOST_STEPS, Differences
from ..entries import MOST_INTERVALS, Logs, count_intervals
from ..frailties.frailty import Frailty
from ..frailties.gamma import GammaFrailty
from ..logs import finite_log
from . import many_intervals
from .mixture import Mixture


def shared_frailty(dim: int, frailty: Frailty, copula: Dependence) -> Mixture:
    kind = SharedGamma if frailty.name == GammaFrailty.name else SharedFrailty
    return kind(dim, frailty, copula)


def has_cheap_moments(model: Mixture) -> bool:
    """Whether they are closed, and are 1 and finite where a left-censored entry starts."""
    frailty = model.frailty
    return bool(frailty.closed_orders) and frailty.has_mean and not frailty.size_bias


class SpecialMixture(Mixture):
    """A mixture with formulas for one copula. Components that it leaves unlinked need others."""

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        if (copula := self.copula.marginal(components, theta[1:-1])[0]).independent:
            return shared_frailty(copula.dim, self.frailty, copula), (theta[0], theta[-1])
        return super().marginal(components, theta)


class SharedFrailty(Mixture):
    cheap_terms = property(has_cheap_moments)
    additive = sums_by_cluster = True

    def _log_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        return self.frailty.log_moment(sum(observed), reduce(add, H), shape)

    def _log_closed_box(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        def log_derivative(order: Value, log_t: Value, theta: Values) -> Value:
            return self.frailty.log_moment(order, np.exp(log_t), *theta)

        steps = [value for value in log_widths if value is not None]
        if len(steps) > MOST_STEPS:
            return None
        difference = Differences(log_derivative).log_or_nan
        return localise(difference, sum(observed), finite_log(reduce(add, H)), steps, [shape])

    def log_cluster_terms(
        self, members: Members, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value]:
        (H, observed, bounded, width, _), (shape, scale) = members, theta
        if bounded is None or not (many := clusters.total(bounded * 1) > MOST_SHORT_STEPS).any():
            return super().log_cluster_terms(members, theta, clusters)
        crowded = clusters.spread(many)
        _, term = super().log_cluster_terms(
            members._replace(bounded=bounded & ~crowded), theta, clusters
        )
        events, total = clusters.total(observed * 1), clusters.total(H) * scale
        width = width + clusters.spread(np.log(scale))
        arguments = shape, events, total, bounded & crowded, width, clusters
        own = many_intervals.log_terms(self.frailty, *arguments) + events * np.log(scale)
        return 0.0, np.where(many, own, term)

    def kendall_tau(self, theta: Values) -> Array:
        return self.frailty.kendall_tau(theta[0])

    def spearman_rho(self, theta: Values) -> Array:
        if not self.frailty.has_mean:  # its own law spans too many decades to be integrated twice
            return super().spearman_rho(theta)
        return self.frailty.spearman_rho(theta[0])

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        upper, lower = self.frailty.tail_indices(theta[0])
        return power_tail(1 / lower), np.exp2(-upper)


class SharedGamma(SharedFrailty):
    """Given any events and survivals the frailty is still gamma, so all has a closed form."""

    def _posterior(self, events: Value, H: Values, theta: Values) -> tuple[Value, Value]:
        """The shape and the rate of the frailty's law, given these hazards and so many events."""
        variance, scale = theta
        shape = 1.0 / variance
        return shape + (events + self.frailty.size_bias), reduce(add, H, shape / scale)

    def _given(self, given: Given, theta: Values) -> tuple[Value, Value]:
        return self._posterior(len(given), [np.exp(log) for log in given.values()], theta)

    def _log_closed_box(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        if count_intervals(log_widths) > MOST_INTERVALS:
            return None
        power, rate = self._posterior(sum(observed), H, (shape, 1.0))
        log_rate = np.log(rate)
        log_reaches = [value - log_rate for value in log_widths if value is not None]
        return self._log_term(H, observed, shape, own) + log_interval_factor(log_reaches, power)

    def log_density_mean(self, theta: Values) -> Array:
        return ParetoCopula(self.dim).log_density_mean(self._posterior(0, [], theta)[:1])

    def log_hazard_shares(self, H: Values, theta: Values, logs: Logs = None) -> list[Array]:
        shape, rate = self._posterior(0, H, theta)
        return [np.where(rate < np.inf, np.log(shape / rate), np.nan)] * self.dim

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        shape, rate = self._given(given, theta)
        return np.log(shape) + log_softplus(log_H - np.log(rate))

    def conditional_slope(
        self, component: int, log_H: Array, log_total: Array, given: Given, theta: Values
    ) -> Array:
        shape, rate = self._given(given, theta)
        return np.log(shape) - np.log(rate + np.exp(log_H))

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        shape, rate = self._given(given, theta)
        return log_expm1_exp(log_target - np.log(shape)) + np.log(rate)
