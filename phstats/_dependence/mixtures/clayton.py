"""Clayton's copula under a frailty. It has no closed form, but a short integrand."""

from functools import partial, reduce
from operator import add

import numpy as np

from ..._numerics.jet import Value, any_jet
from ..._numerics.rising import log_rising
from ..entries import Values, largest_last
from ..hazard_range import localise_in_range
from ..logs import capped
from .integral import log_rate
from .shared import SpecialMixture


class MixedClayton(SpecialMixture):
    most_components = 50  # a fit integrates every entry of each row's Hessian

    def _log_mean_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        if len(H) > 4 and any_jet(shape, *own, *H):  # this route has fewer variables
            return super()._log_mean_term(H, observed, shape, own)
        return localise_in_range(self._log_mean, H, observed, shape, *own)

    def _log_mean(self, H: Values, observed: Values, shape: Value, theta: Value) -> Value:
        """The term, with all that does not depend on Z taken out of the integrand."""
        *others, largest = largest_last(H)
        count = sum(observed, 0.0)
        rate = largest + theta * reduce(add, (m * (largest - v) for m, v in zip(observed, H)))
        slopes = [(theta * (v - largest), -theta * v) for v in others]
        integral = partial(self.frailty.log_mean, _log_tilt, log_rate(H, (), [theta]), order=count)
        mean = localise_in_range(integral, shape, rate, 1.0 / theta + count, slopes)
        return mean + log_rising(count, theta)


def _log_tilt(log_z: Value, rate: Value, power: Value, slopes: Values) -> Value:
    z = np.exp(capped(log_z, 700.0))
    deficit = reduce(add, (np.exp(z * gap) * np.expm1(z * own) for gap, own in slopes))
    return -z * rate - power * np.log1p(-deficit)
