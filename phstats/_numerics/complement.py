"""Pass between -log(p) and -log(1 - p) without a branch, which is slow on unsorted arrays."""

import numpy as np

from .jet import Array, Value, with_derivatives
from .ranges import within
from .subsets import recompute

#: `complement` keeps its digits on arguments between exp(-LOG_RANGE) and LOG_RANGE.
LOG_RANGE = 660.0


def _complement_derivatives(_: Array, value: Array) -> tuple[Array, Array]:
    odds = np.expm1(value)
    return -odds, odds * (1.0 + odds)


@with_derivatives(_complement_derivatives)
def complement(x: Value) -> Value:
    """Turn -log(p) into -log(1 - p). It is its own inverse."""
    return np.log1p(1.0 / np.expm1(x))


def _mirror_derivatives(x: Array, value: Array) -> tuple[Array, Array]:
    def damping(log: Array) -> tuple[Array, Array]:
        """(1 - exp(-H)) / H, and the derivative of its log in log H."""
        hazard = np.exp(np.clip(log, -LOG_RANGE, LOG_RANGE))
        ratio = np.expm1(-hazard) / -hazard
        return ratio, np.exp(-hazard) / ratio - 1.0

    (own, own_rate), (other, other_rate) = damping(x), damping(value)
    slope = -other / own
    return slope, slope * (other_rate * slope - own_rate)


@with_derivatives(_mirror_derivatives)
def mirror(x: Value) -> Value:
    """Turn log(-log(p)) into log(-log(1 - p)), for any x. It is its own inverse."""
    mirrored = np.log(complement(np.exp(x)))
    if within(mirrored, -LOG_RANGE, LOG_RANGE):
        return mirrored
    return recompute(mirrored, np.abs(mirrored) > LOG_RANGE, _far_mirror, x)


def _far_mirror(x: Array) -> Array:
    return np.where(x < 0, np.log(-x), -np.exp(x))
