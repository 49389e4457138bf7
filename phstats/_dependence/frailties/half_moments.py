"""J_d(b), the integral of w**d exp(-b w - w**2 / 2) over w > 0."""

import numpy as np

from ..._numerics.jet import Array, Jet, Value, value_of
from ..._numerics.normal import LOG_SQRT_2PI, hazards


def log_half_moments(b: Value, *orders: Value) -> list[Value]:
    """log J_d(b) - min(b, 0)**2 / 2 for each order d, which may vary by row."""
    x, most = np.asarray(value_of(b), dtype=float), int(max(map(np.max, orders)))
    cumulative, log_hazard, excess = hazards(x)
    negative, hazard = x < 0, np.exp(log_hazard)
    logs = [np.where(negative, LOG_SQRT_2PI - cumulative, -log_hazard)]
    ratios = _ratios(most + 2 * isinstance(b, Jet), x, np.where(negative, hazard - x, excess))
    for ratio in ratios[:most]:
        logs.append(logs[-1] + np.log(ratio))
    if not isinstance(b, Jet):
        return [_pick(logs, d) for d in orders]
    # Below 0 the derivatives are written in ratio + b, which is d / (the ratio before).
    excesses = [x, hazard, *(d / ratio for d, ratio in enumerate(ratios[:most], start=1))]
    unit = np.maximum(x, 1.0)  # the second derivative in b itself underflows
    relative, jets = b / unit, []
    for d in orders:
        lower = unit * np.where(negative, _pick(excesses, d), _pick(ratios, d + 1))
        upper = unit * np.where(negative, _pick(excesses, d + 1), _pick(ratios, d))
        jets.append(relative.chain(_pick(logs, d), -upper, upper * (lower - upper)))
    return jets


def _pick(by_order: list[Array], order: Value) -> Array:
    return np.choose(order.astype(int), by_order) if np.ndim(order) else by_order[int(order)]


def _ratios(count: int, b: Array, first: Array) -> list[Array]:
    """J_d / J_(d-1) for d = 1, ..., count.

    The recurrence loses about exp(2 b sqrt(d)) upwards, or b**(2 d - 2) / d! if that is less,
    and gains as much downwards.
    """
    ratios = [first]
    if count < 2:
        return ratios
    for d in range(1, count):
        ratios.append(np.asarray(d / ratios[-1] - b))
    far = b > max(3.5 / np.sqrt(count), 40 / count**2)
    if far.any():
        b = b[far]
        depth = int((np.sqrt(count) + 15 / b.min()) ** 2) + 8
        ratio = 2 * depth / (b + np.hypot(b, 2 * np.sqrt(depth)))
        for d in range(depth, 1, -1):
            ratio = d / (b + ratio)
            if d <= count:
                ratios[d - 1][far] = ratio
    return ratios
