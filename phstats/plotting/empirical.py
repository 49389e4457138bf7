"""One component's law as its data alone give it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._data.sample import Sample
from .._inference.diagnostics.empirical import product_limit, turnbull
from .._inference.diagnostics.records import Box
from .._joint.terms import LEFT, MISSING, OBSERVED, RIGHT
from .._numerics.jet import Array


class Empirical(NamedTuple):
    """A law estimated with no model. It has mass at points, or somewhere within intervals."""

    low: Array
    high: Array
    #: The survival function before the first step, and then after each.
    survival: Array
    name: str

    @classmethod
    def of(cls, sample: Sample, fitted_sf: Callable[[Array], Array]) -> "Empirical":
        """Nothing is known outside the times of truncation, so those shares are the model's."""
        present = sample.codes[0, 0] != MISSING
        sample = sample.map(lambda array: array[..., present])
        x, codes, weights = sample.x[0, 0], sample.codes[0, 0], sample.row_weights
        (entry,), (cutoff,) = Box.window(sample)
        start, end = fitted_sf(np.array([entry.min(), cutoff.max()]))
        whole = np.isinf(entry).all()
        if np.isinf(cutoff).all() and np.isin(codes, (OBSERVED, RIGHT)).all():
            times, shares = product_limit(x, codes == OBSERVED, weights, entry)
            name = "data" if whole and not codes.any() else "Kaplan-Meier"
            return cls(times, times, start * np.append(1.0, 1 - shares).cumprod(), name)
        end = end if np.isfinite(cutoff).all() else 0.0
        if whole and np.isin(codes, (OBSERVED, LEFT)).all():  # the same, in reversed time
            times, shares = product_limit(-x, codes == OBSERVED, weights, -cutoff)
            survival = 1 - (1 - end) * np.append(1.0, 1 - shares).cumprod()[::-1]
            return cls(-times[::-1], -times[::-1], survival, "Kaplan-Meier")
        (low,), (high,) = Box.recorded(sample)
        low, high, masses = turnbull(
            low, high, weights, entry, cutoff, lambda t: (start - fitted_sf(t)) / (start - end)
        )
        survival = end + (start - end) * np.append(masses[::-1].cumsum()[::-1], 0.0)
        first, stop = int(low[0] == -np.inf), len(low) - int(high[-1] == np.inf)
        return cls(low[first:stop], high[first:stop], survival[first : stop + 1], "Turnbull")

    @property
    def masses(self) -> Array:
        return -np.diff(self.survival)

    @property
    def middles(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def corners(self) -> tuple[Array, Array]:
        """The survival function's path. It falls evenly across an interval that holds mass."""
        return np.column_stack([self.low, self.high]).ravel(), self.survival.repeat(2)[1:-1]
