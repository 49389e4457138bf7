"""Kumaraswamy-G: proportional hazards over the law with cdf G ** a."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._numerics.complement import complement, mirror
from .._numerics.jet import Array, Value, any_jet
from .._numerics.parameter import Parameter
from .._numerics.special import log1mexp, log_cdf
from .._numerics.subsets import recompute
from .law import DEEP
from .proportional import ProportionalHazard
from .wrapper import Distortion

#: Past this cumulative hazard, 1 - G ** a is a * (1 - G) for any a between 1e-40 and 1e240.
_FAR = 600.0
#: Below this one, derivatives go through its logarithm, or they would overflow.
_SMALL = 1e-100


class Exponentiated(Distortion):
    """The law with cdf G ** a."""

    own_shapes = (Parameter("a"),)

    @property
    def name(self) -> str:
        return f"exponentiated({self.baseline.name})"

    def _great_depth(self, z: Value, *rest: Value) -> Value:
        return -log_cdf(self.baseline.log_cumulative_hazard(z, *rest))

    def _depth(self, z: Value, inner: Value, rest: Sequence[Value]) -> Value:
        """-log G, from the baseline's cumulative hazard."""
        depth = -log1mexp(inner) if any_jet(inner) else complement(inner)
        return recompute(depth, inner < _SMALL, self._great_depth, z, *rest)

    def _cumulative(self, inner: Value, depth: Value, a: Value) -> Value:
        if any_jet(depth, a):  # through the logarithm, or derivatives in a tiny depth overflow
            cumulative = -log_cdf(np.log(a) + np.log(depth))
        else:
            cumulative = complement(a * depth)
        far = inner > _FAR
        return np.where(far, inner - np.log(a), cumulative) if far.any() else cumulative

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if any_jet(z, *shapes):
            return self._through_baseline_hazard(z, *shapes)
        cumulative = complement(self.reversed_cumulative(z, *shapes))
        return recompute(cumulative, cumulative > _FAR, self._through_baseline_hazard, z, *shapes)

    def _through_baseline_hazard(self, z: Value, a: Value, *rest: Value) -> Value:
        inner = self.baseline.cumulative_hazard(z + np.zeros(1), *rest)
        return self._cumulative(inner, self._depth(z, inner, rest), a)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return shapes[0] * self.baseline.reversed_cumulative(z, *shapes[1:])

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        a, *rest = shapes
        inner, log_inner = self.baseline.hazards(z, *rest)
        depth = self._depth(z, inner, rest)
        cumulative = self._cumulative(inner, depth, a)
        deep = (depth > DEEP) & (depth < np.inf)
        log_reversed = recompute(log_inner + depth, deep, self.baseline._log_tiny_growth, z, *rest)
        log_hazard = log_reversed + (np.log(a) - a * depth + (cumulative - inner))
        extreme = (inner > _FAR) | (depth >= np.inf)
        if extreme.any():
            # At the start of the support, G ** (a - 1) is 0, 1 or infinite.
            power = np.where(a > 1.0, -np.inf, np.where(a < 1.0, np.inf, 0.0))
            log_hazard = np.where(extreme, log_inner + np.where(inner > 0, 0.0, power), log_hazard)
            log_hazard = np.where(extreme & (log_inner <= -np.inf), -np.inf, log_hazard)
        return cumulative, log_hazard

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        a, *rest = shapes
        return -a * self._depth(z, self.baseline.cumulative_hazard(z, *rest), rest)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        a, *rest = shapes
        return self.baseline.reversed_inverse(mirror(log_cumulative) - np.log(a), *rest)


class Kumaraswamy(Distortion):
    own_shapes = (Parameter("a"), Parameter("b"))
    hazard_intercept = "b"

    @property
    def name(self) -> str:
        return f"kwg({self.baseline.name})"

    @cached_property
    def _law(self) -> ProportionalHazard:
        """The same law, with b before a."""
        return ProportionalHazard(Exponentiated(self.baseline))

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        return self._law.hazards(z, *_swap(shapes))

    _hazards = hazards

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self._law.cumulative_hazard(z, *_swap(shapes))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self._law._log_tiny_cumulative_hazard(z, *_swap(shapes))

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self._law.inverse(log_cumulative, *_swap(shapes))

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        rests = self._baseline_guesses(x)
        return [(a, b, *rest) for a, b in _STARTS for rest in rests[:1]]


# The baseline itself; then skewed to either side, with light and with heavy tails.
_STARTS = ((1.0, 1.0), (5.0, 0.5), (0.3, 3.0), (0.2, 0.2), (5.0, 5.0))


def _swap(shapes: Sequence[Value]) -> Sequence[Value]:
    return shapes[1], shapes[0], *shapes[2:]
