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
#: A heavy lower tail is taken for a power law from this depth at the soonest.
_POWER_LAW = 36.0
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
    inner, outer = (integrand(depths[None, 1:] - back, every)[0] for back in (1.0, 0.0))
    # Where a heavy tail's quantiles go out of reach, the rest is extrapolated.
    reached = np.isfinite(outer).cumprod(axis=1, dtype=bool) | (depths[1:] <= _POWER_LAW)
    owners, panels = np.nonzero(reached)
    rtol = np.full(len(z), _RTOL)
    (body,) = integrate_panels(integrand, owners, depths[panels], depths[panels + 1], rtol)
    total = body + z * np.exp(-np.exp(top)) * (top < _LOG_LAST)
    inner, outer = (x[every, reached.sum(axis=1) - 1] for x in (inner, outer))
    decay = np.log(inner / outer)
    rest = np.where(decay > _RTOL, outer / decay, -np.inf)
    return total + np.where(np.isinf(law.bounds[0]) & (outer < -1e-20 * abs(total)), rest, 0.0)
