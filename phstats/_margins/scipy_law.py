"""Any continuous scipy law as a margin, with what a search needs to start and to move."""

from functools import cached_property, partial

import numpy as np

from .._numerics.differences import differentiate
from .._numerics.jet import Array, Value
from .._numerics.subsets import recompute, shape_of
from .outline import Outline
from .scipy_anchors import BODIES
from .scipy_internals import is_scipys_own
from .scipy_tail_jets import ScipyTailJets

#: The probabilities at which H is 1, and up to which a quantile function keeps a few digits.
_AT_ANCHOR, _HIGHEST = -np.expm1(-1.0), 1 - 1e-12


class ScipyLaw(ScipyTailJets):
    @cached_property
    def unimodal(self) -> bool:
        """With no shapes, a log-concave density gives a likelihood only one maximum."""
        if self.shapes or not is_scipys_own(self.dist):  # nothing is known of another's far tails
            return False
        z = np.linspace(max(self.bounds[0], -4.0), min(self.bounds[1], 4.0), 50)[1:-1]
        return bool((np.diff(self._density(z), 2) < 0).all())

    def rough_inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        probability = -np.expm1(-np.exp(log_cumulative))
        if not self._tails.has_quantiles:
            return Outline(self._density, self._stretch, *shapes).quantile(probability)
        quantile, valid = partial(self._tails.call, "ppf"), self.admits(*shapes)
        unknown = np.full(shape_of(probability, *shapes), np.nan)
        return recompute(unknown, valid, quantile, np.minimum(probability, _HIGHEST), *shapes)

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value] | None:
        shapes = tuple(shape + np.zeros(1) for shape in shapes)
        if self.name in BODIES and is_scipys_own(self.dist):
            z, variance = BODIES[self.name](*shapes)
            return z, -0.5 * np.log(variance)
        if not self._tails.has_quantiles:
            return Outline(self._density, self._stretch, *shapes).anchor(self.log_density)

        def stretched(*shapes: Value) -> list[Array]:
            z = self._tails.call("ppf", _AT_ANCHOR, *shapes)
            return [self._stretch.forward(z), self._tails.log_density(z, *shapes) + 1.0]

        y, log_hazard = differentiate(stretched, shapes, self._shape_scales(shapes))
        return self._stretch.back(y), log_hazard
