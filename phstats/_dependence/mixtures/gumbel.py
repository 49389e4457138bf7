"""Gumbel's copula under a frailty: its Laplace transform at sum(H**theta)**(1 / theta)."""

from dataclasses import dataclass

import numpy as np

from ..._numerics.jet import Array, Value, localise
from ..copulas import outer_power
from ..copulas.gumbel import Gumbel, power_tail
from ..differences import MOST_STEPS, Differences
from ..entries import Values, count_intervals, observed_sum
from ..frailties.frailty import Frailty
from ..frailties.stable import StableFrailty
from ..hazard_range import localise_in_range
from ..logs import finite_logs, restore_infinity
from .mixture import Mixture
from .shared import SpecialMixture, has_cheap_moments

#: Up to here the two powers stay apart, as their product loses digits of its distance from 1.
_FEW_EVENTS = 16


@dataclass(frozen=True)
class MixedGumbel(SpecialMixture):
    copula: Gumbel
    cheap_terms = property(has_cheap_moments)
    sums_by_cluster = True

    def _log_moment(self, order: Value, log_radius: Value, shape: Value) -> Value:
        return self.frailty.log_moment(order, np.exp(log_radius), shape)

    def _log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        """As an Archimedean copula's, in Gumbel's t. `theta` has its power, then the shape."""
        return outer_power.log_derivative(self._log_moment, order, log_t, *theta)

    def _log_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        def term(H: Values, *theta: Value) -> Value:
            return outer_power.log_term(self._log_moment, finite_logs(H, None), observed, *theta)

        return localise_in_range(term, H, *own, shape)

    def _log_closed_box(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        if count_intervals(log_widths) > MOST_STEPS:
            return None
        log_t, steps, log_jacobian = self.copula.to_sum(H, observed, log_widths, own, None)
        difference = Differences(self._log_derivative).log_or_nan
        box = localise(difference, sum(observed), log_t, steps, [*own, shape])
        return box + restore_infinity(log_jacobian)

    def kendall_tau(self, theta: Values) -> Array:
        return ((theta[1] - 1) + self.frailty.kendall_tau(theta[0])) / theta[1]

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        upper, lower = self.frailty.tail_indices(theta[0])
        return power_tail(theta[1] / lower), np.exp2(-upper / theta[1])


class StableGumbel(MixedGumbel):
    """The two powers make one, so a large cluster needs no moments of the frailty."""

    def _log_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        if np.max(sum(observed)) <= _FEW_EVENTS or self.frailty.size_bias:
            return super()._log_term(H, observed, shape, own)
        logs = finite_logs(H, None)
        powers = [shape * log for log in logs]
        term = self.copula.log_term([*map(np.exp, powers)], observed, [own[0] / shape], powers)
        return term + observed_sum(observed, [np.log(shape) + (shape - 1.0) * log for log in logs])


def mixed_gumbel(dim: int, frailty: Frailty, copula: Gumbel) -> Mixture:
    kind = StableGumbel if frailty.name == StableFrailty.name else MixedGumbel
    return kind(dim, frailty, copula)
