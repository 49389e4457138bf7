"""The mean of a value that is capped at a horizon."""

from functools import partial

import numpy as np

from .._numerics.blocks import cut, elementwise
from .._numerics.jet import Array, Value
from .._numerics.panels import integrate_panels
from .law import Law, Margin, nan_if_out_of_reach

#: Panels of log H, below its value at the horizon. The last three serve a long lower tail.
_DEPTHS = np.array([0.0, 1, 2.5, 6, 14, 36, 90, 240, 600])
#: Past this H there is no probability left in float64.
_LOG_LAST = np.log(745.0)
_RTOL = 1e-10


def restricted_mean(margin: Margin, horizon: Array) -> Array:
    """E min(X, horizon), as a mean over the quantiles, so that no scale can hide the mass."""
    z = margin.standardise(horizon)
    return margin.place(elementwise(partial(_standard, margin.law), z, *margin.shapes, size=256))


def _standard(law: Law, z: Array, *shapes: Value) -> Array:
    z, *_ = np.broadcast_arrays(z, *shapes)
    top = np.minimum(law.log_cumulative_hazard(z, *shapes), _LOG_LAST)
    depths = _DEPTHS[: -3 if np.isfinite(law.bounds[0]) else None]

    def integrand(depth: Array, owner: Array) -> Array:
        log_cumulative = top[owner, None] - depth
        with nan_if_out_of_reach():
            x = law.inverse(log_cumulative, *(cut(shape, owner[:, None]) for shape in shapes))
        weight = np.exp(log_cumulative - np.exp(log_cumulative))
        return np.where(weight > 0, x * weight, 0.0)[None]

    every = np.arange(len(z))
    starts, ends = (np.tile(x, len(z)) for x in (depths[:-1], depths[1:]))
    rtol = np.full(len(z), _RTOL)
    (body,) = integrate_panels(integrand, every.repeat(len(depths) - 1), starts, ends, rtol)
    total = body + z * np.exp(-np.exp(top)) * (top < _LOG_LAST)
    # A lower tail that has not died out by the last panel has no mean.
    first, last = np.abs(integrand(depths[None, [1, -1]], every)[0].T)
    return np.where((last > 1e-6 * (first + np.abs(total))) & (len(depths) > 6), -np.inf, total)
