"""Wald intervals, on scales that keep them within their ranges."""

import numpy as np

from ..._estimation.likelihood.assembly import as_columns, jacobian
from ..._numerics.jet import Array, Jet
from ..fitted import Fitted
from .quantities import Smooth


def parameter_limits(fitted: Fitted, z: float) -> Array:
    """On each parameter's link scale. The axes are (sample, parameter, end)."""
    model, (values, root, _) = fitted.model, fitted.uncertainty
    columns = fitted.named(values[:, None]).items()
    linked = model.linked({name: Jet.variable(x, i) for i, (name, x) in enumerate(columns)})
    jets = [linked[name] for name in model.order]
    slopes = np.nan_to_num(jacobian(jets, *values.shape), posinf=0.0, neginf=0.0)
    error = np.where(
        np.isnan(fitted.estimates.stderr), np.nan, np.linalg.norm(slopes @ root, axis=2)
    )
    ends = as_columns(jets, len(values))[..., None] + np.array([-z, z]) * error[..., None]
    pairs = zip(model.parameters.values(), ends.transpose(1, 0, 2))
    return np.stack([parameter.inverse_link(x) for parameter, x in pairs], axis=1)


def delta_method(fitted: Fitted, quantity: Smooth, z: float) -> list[Array]:
    """The value, its error and its two limits, each with the axes (sample, element)."""
    uncertainty, scale, count = fitted.uncertainty, quantity.scale, len(fitted.estimates.values)
    linear = quantity.linearise(uncertainty)
    linked, error = linear.value, linear.stderr(uncertainty)
    value, slope = scale.inverse_with_slope(linked)
    low, high = linked - z * error, linked + z * error
    # At an end of its range a quantity has no slope, yet it may leave that end nearby.
    ended = ~np.isfinite(low) & np.isfinite(value) & ~np.isnan(uncertainty.root).any()
    if ended.any():
        ended &= np.isinf(linked) | np.isinf(linear.slopes).any(axis=0)
        columns = np.flatnonzero(ended.any(axis=0))
        error[ended] = 0.0
        for limit, extreme in zip((low, high), quantity.extremes(uncertainty, z, columns)):
            limit[:, columns] = np.where(ended[:, columns], extreme, limit[:, columns])
    if fitted.estimates.edge.any():  # what only an edge's own parameter moves has no error
        at_edge = fitted.estimates.edge.any(axis=1).repeat(len(linked) // count)[:, None]
        error, low, high = np.where(
            at_edge & quantity.varies(linked) & (low == high), np.nan, [error, low, high]
        )
    found = value, slope * error, scale.inverse(low), scale.inverse(high)
    return [table.reshape(count, -1) for table in found]
