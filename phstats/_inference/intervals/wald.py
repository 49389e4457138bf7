"""Wald intervals, on scales that keep them within their ranges."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ..._estimation.likelihood.assembly import as_columns
from ..._numerics.jet import Array, Jet, Value
from ..fitted import Fitted
from ..quantities.quantities import Smooth
from .edges import widened


class Moments(NamedTuple):
    """Arrays with a first axis for the samples. They are NaN where no error is valid."""

    values: Array
    stderr: Array
    cov: Array


def transformed(fitted: Fitted, transform: Callable[..., Mapping[str, Value]]) -> Moments:
    """A transform of the parameters, such as `Model.reported`, with its errors."""
    estimates, order = fitted.estimates, fitted.model.order
    variables = {
        name: column if name in fitted.spec.fixed else Jet.variable(column, -1 - k)
        for k, (name, column) in enumerate(zip(order, estimates.values.T[..., None]))
    }
    with np.errstate(all="ignore"):
        found = list(map(transform(variables).__getitem__, order))
        slopes = np.zeros_like(estimates.cov)
        for i, value in enumerate(found):
            for k, slope in value.first.items() if isinstance(value, Jet) else ():
                slopes[:, i, -1 - k] = np.ravel(slope)
        # An error can be within float64 when its square is not.
        sizes = np.where(np.isin(order, fitted.spec.free), np.abs(slopes).max(axis=2), 1.0)
        sizes[~np.isfinite(estimates.stderr)] = np.nan
        slopes /= sizes[..., None]
        cov = slopes @ np.nan_to_num(estimates.full_cov) @ slopes.mT
        errors, cov = sizes * standard_errors(cov), cov * sizes[:, None] * sizes[..., None]
    return Moments(as_columns(found, len(slopes)), errors, cov)


def standard_errors(cov: Array) -> Array:
    return np.sqrt(np.abs(cov.diagonal(axis1=-2, axis2=-1)))


def parameter_limits(fitted: Fitted, z: float) -> tuple[Moments, Array, Array]:
    """The parameters on their links' scales, the limits there, and those on their own scales.

    Limits have the axes (sample, parameter, end).
    """
    linked = transformed(fitted, fitted.model.linked)
    ends = linked.values[..., None] + np.array([-z, z]) * linked.stderr[..., None]
    pairs = zip(fitted.model.parameters.values(), ends.transpose(1, 0, 2))
    with np.errstate(all="ignore"):
        return linked, ends, np.stack([p.inverse_link(x) for p, x in pairs], axis=1)


def delta_method(fitted: Fitted, quantity: Smooth, z: float, widen: bool = True) -> list[Array]:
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
    if fitted.estimates.edge.any():
        at_edge = fitted.estimates.edge.any(axis=1).repeat(len(linked) // count)[:, None]
        held = at_edge & quantity.varies(linked) & (low == high)  # only that parameter moves it
        if widen and count == 1:
            low, high = widened(fitted, quantity, z, error, low, high)
        error = np.where(held, np.nan, error)
        low, high = np.where(held & (low == high), np.nan, [low, high])
    found = value, slope * error, scale.inverse(low), scale.inverse(high)
    return [table.reshape(count, -1) for table in found]
