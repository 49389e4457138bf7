"""J_d(b), the integral of w**d exp(-b w - w**2 / 2) over w > 0."""

import numpy as np
from scipy import special

from .jet import Array, Jet, Value, value_of
from .normal import LOG_SQRT_2PI


def log_half_moments(order: int, b: Value) -> list[Value]:
    """log J_d(b) - min(b, 0)**2 / 2 for d = 0, ..., order."""
    x = np.asarray(value_of(b), dtype=float)
    negative, size = x < 0, np.abs(x)
    mills = np.sqrt(np.pi / 2) * special.erfcx(size * np.sqrt(0.5))
    bell = np.exp(-0.5 * x * x)
    logs = [
        np.where(
            negative, LOG_SQRT_2PI + np.log1p(-bell * mills / np.sqrt(2 * np.pi)), np.log(mills)
        )
    ]
    hazard = np.where(negative, bell, 1.0) * np.exp(-logs[0])
    ratios = _ratios(order + 2 * isinstance(b, Jet), x, hazard)
    for ratio in ratios[:order]:
        logs.append(logs[-1] + np.log(ratio))
    if not isinstance(b, Jet):
        return logs
    # Below 0 the derivatives are written in ratio + b, which is d / (the ratio before).
    excesses = [x, hazard, *(d / ratio for d, ratio in enumerate(ratios[:order], start=1))]
    jets = []
    for d, log in enumerate(logs):
        lower = np.where(negative, excesses[d], ratios[d + 1])
        upper = np.where(negative, excesses[d + 1], ratios[d])
        jets.append(b.chain(log, -upper, upper * (lower - upper)))
    return jets


def _ratios(count: int, b: Array, hazard: Array) -> list[Array]:
    """J_d / J_(d-1) for d = 1, ..., count.

    The recurrence loses about exp(2 b sqrt(d)) upwards, and gains as much downwards.
    """
    ratios: list[Array] = []
    for d in range(count):
        ratios.append(np.asarray((d / ratios[-1] if d else hazard) - b))
    far = b * np.sqrt(count) > 3.5
    if far.any():
        b = b[far]
        depth = int((np.sqrt(count) + 15 / b.min()) ** 2) + 8
        ratio = 2 * depth / (b + np.hypot(b, 2 * np.sqrt(depth)))
        for d in range(depth, 0, -1):
            ratio = d / (b + ratio)
            if d <= count:
                ratios[d - 1][far] = ratio
    return ratios
