"""A mixture cure law: a share never fails, and the rest follow a baseline."""

from collections.abc import Sequence

import numpy as np

from .._numerics.jet import Array, Value, value_of
from .._numerics.parameter import Parameter
from .._numerics.ranges import greatest
from .._numerics.special import log_cdf, log_hazard_of_log_cdf, log_sum
from .._numerics.subsets import recompute
from .anchor import anchor
from .wrapper import Distortion


class _Share(Parameter):
    """Near 1, the log of what is left trades off against a hazard's level along a straight line."""

    def to_search(self, value: Value) -> Value:
        return -np.log1p(-value)

    def from_search(self, coordinate: Value) -> Value:
        return -np.expm1(-coordinate)


_CURED = _Share(
    "cured",
    high=1.0,
    closed=(True, False),
    search=(0.0, 1 - 1e-9),
    edges=("no share is cured", "hardly any fail"),
)


def _late(inner: Value, cured: Value) -> Value:
    """H where the survival function is too small to be taken from 1."""
    direct = -np.log(cured + (1.0 - cured) * np.exp(-inner))
    return recompute(direct, (inner > 600.0) & (cured < 1e-250), _underflowing, inner, cured)


def _underflowing(inner: Value, cured: Value) -> Value:
    return -log_sum([np.log(value_of(cured)), -inner])


def _cumulative(inner: Value, cured: Value) -> Value:
    """H from the baseline's."""
    cumulative = -np.log1p((1.0 - cured) * np.expm1(-inner))
    return recompute(cumulative, cumulative > 4.0, _late, inner, cured)


class Cure(Distortion):
    """S = cured + (1 - cured) S0. The cured are at infinity, so there the cdf reaches 1."""

    own_shapes = (_CURED,)

    @property
    def name(self) -> str:
        return f"cure({self.baseline.name})"

    @property
    def bounds(self) -> tuple[float, float]:
        return self.baseline.bounds[0], np.inf

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        low, high = self.baseline.support(*shapes[1:])
        endless = isinstance(high, float) and high == np.inf
        return low, high if endless else np.where(shapes[0] > 0, np.inf, high)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        cured, *rest = shapes
        inner, log_inner = self.baseline.hazards(z, *rest)
        cumulative = _cumulative(inner, cured)
        log_hazard = log_inner + (cumulative - inner) + np.log1p(-cured)
        if greatest(value_of(inner)) < np.inf:
            return cumulative, log_hazard
        ended = inner >= np.inf
        return (
            np.where(ended, -np.log(cured), cumulative),
            np.where(ended, np.where(cured > 0, -np.inf, value_of(log_inner)), log_hazard),
        )

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        inner = self.baseline.cumulative_hazard(z, *shapes[1:])
        cumulative = _cumulative(inner, shapes[0])
        return recompute(cumulative, inner >= np.inf, lambda cured: -np.log(cured), shapes[0])

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return self.baseline.log_density(z, *shapes[1:]) + np.log1p(-shapes[0])

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.baseline.log_cumulative_hazard(z, *shapes[1:]) + np.log1p(-shapes[0])

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.baseline._log_tiny_growth(z, *shapes[1:])

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        cured, *rest = shapes
        cumulative, log_rest = np.exp(log_cumulative), np.log1p(-cured)
        log_failed = log_cdf(log_cumulative) - log_rest
        share = np.where(cured > 0, np.exp(np.minimum(np.log(cured) + cumulative, 0.0)), 0.0)
        late = np.log(cumulative - np.log1p(-share) + log_rest)
        inner = np.where(log_failed < -1.0, log_hazard_of_log_cdf(log_failed), late)
        return np.where(share == 1, np.inf, self.baseline.inverse(inner, *rest))

    def rough_inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        """Finite where data may be, even if that is beyond the plateau."""
        log_failed = np.minimum(log_cdf(log_cumulative) - np.log1p(-shapes[0]), -0.02)
        z = self.baseline.rough_inverse(log_hazard_of_log_cdf(log_failed), *shapes[1:])
        return np.where(log_cumulative > 3.0, self.baseline.support(*shapes[1:])[1], z)

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        """The baseline's: H may never reach 1."""
        return anchor(self.baseline, shapes[1:])

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [
            (cured, *rest) for cured in (0.05, 0.4, 0.85) for rest in self._baseline_guesses(x)[:1]
        ]
