"""The FGM copula under a frailty: a signed sum of the frailty's moments."""

from functools import reduce
from itertools import compress, product
from operator import add, mul

import numpy as np

from ..._numerics.jet import Value, any_jet, value_of
from ..._numerics.subsets import recompute
from ..boxes import TOLERATED
from ..entries import Values
from ..frailties.frailty import Frailty
from ..hazard_range import localise_in_range
from ..logs import NEAR_ONE
from .shared import SpecialMixture


class MixedFGM(SpecialMixture):
    most_components = 10  # a term sums over all subsets of them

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

    def _log_closed_box(
        self, H: Values, observed: Values, log_widths: Values, shape: Value, own: Values
    ) -> Value:
        # The expansion grows fourfold with each component.
        if not self.frailty.closed_orders or len(H) > 3:
            return None
        return localise_in_range(
            _log_expanded_box, self.frailty, H, observed, log_widths, shape, *own
        )


def _exponentials(H: Value, observed: Value, log_width: Value) -> list[list[tuple[Value, Value]]]:
    """A component's factors in prod(u) and in prod(u (1 - u)), over Z**observed exp(-Z H).

    Each is a sum of ``weight * exp(-Z shift)``, given as (shift, weight) pairs.
    """
    if log_width is None:
        return [[(0.0, 1.0)], [(0.0, 1.0), (H, -1.0 - observed)]]
    width = np.exp(log_width)
    ends = [(0.0, 1.0), (width, -1.0)]
    if isinstance(H, float) and H == 0:
        return [ends, [(width, -1.0), (2.0 * width, 1.0)]]
    return [ends, [*ends, (H, -1.0), (H + 2.0 * width, 1.0)]]


def _log_expanded_box(
    frailty: Frailty, H: Values, observed: Values, log_widths: Values, shape: Value, theta: Value
) -> Value:
    """The box as a signed sum of the frailty's moments, or NaN where that sum cancels."""
    count, start = sum(observed), reduce(add, H)
    base = frailty.log_moment(count, start, shape)
    total, size = 0.0, 0.0
    for factor, parts in zip((1.0, theta), zip(*map(_exponentials, H, observed, log_widths))):
        part = 0.0
        for choice in product(*parts):
            shifts, weights = zip(*choice)
            weight = reduce(mul, weights)
            moment = frailty.log_moment(count, reduce(add, shifts, start), shape)
            part, size = part + weight * np.exp(moment - base), size + np.abs(weight)
        total = total + factor * part
    accurate = TOLERATED * value_of(total) > size * (1.0 + np.abs(value_of(base)))
    # A log near 0 would keep only absolute accuracy.
    box = base + np.log(total)
    return np.where(accurate & ((box < -NEAR_ONE) | (count > 0)), box, np.nan)
