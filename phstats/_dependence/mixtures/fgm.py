"""The FGM copula under a frailty: a signed sum of the frailty's moments."""

from functools import reduce
from itertools import compress, product
from operator import add, mul

import numpy as np

from ..._numerics.jet import Value, any_jet
from ..._numerics.subsets import recompute
from ..entries import Values
from ..hazard_range import localise_in_range
from .shared import SpecialMixture, has_cheap_moments


class MixedFGM(SpecialMixture):
    most_components = 10  # a term sums over all subsets of them
    # A box sums over its corners too, which past three components costs more than an integral.
    cheap_terms = property(lambda self: self.dim <= 3 and has_cheap_moments(self))

    def _log_term(self, H: Values, observed: Values, shape: Value, own: Values) -> Value:
        """prod(1 - u) expands over the subsets, each of which adds its H once more to the total."""
        frailty, integral = self.frailty, super()._log_term
        # Each subset costs an integral of its own, or a whole Hessian.
        most = 4 if any_jet(shape, *own, *H) else self.most_components
        if len(H) > (most if frailty.closed_orders else 2):
            return integral(H, observed, shape, own)

        def term(H: Values, shape: Value, theta: Value) -> Value:
            count, total = sum(observed), reduce(add, H)
            independent = frailty.log_moment(count, total, shape)
            signs = [-1.0 - mask for mask in observed]
            tilt, size = reduce(mul, (1.0 + sign for sign in signs)), 0.0
            for subset in list(product((False, True), repeat=len(H)))[1:]:
                moment = frailty.log_moment(count, reduce(add, compress(H, subset), total), shape)
                weight = reduce(mul, compress(signs, subset))
                tilt, size = tilt + weight * np.expm1(moment - independent), size + np.abs(weight)
            dropped = reduce(np.logical_or, ((v <= 0) & (s == -1) for v, s in zip(H, signs)))
            tilt = theta * (np.where(dropped, 0.0, tilt) if np.any(dropped) else tilt)
            # The sum cancels where the copula's density nearly vanishes.
            cancelled = tilt < np.minimum(1e-4 * size, 0.5) - 1
            return recompute(
                independent + np.log1p(tilt), cancelled, integral, H, observed, shape, [theta]
            )

        return localise_in_range(term, H, shape, *own)
