"""The things that users can ask an interval for: parameters, measures and their own functions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._data.arrays import as_float
from ..._estimation.likelihood.assembly import as_columns
from ..._estimation.solver.objective import Objective
from ..._joint.measures import MEASURES
from ..._numerics.jet import Array
from ..fitted import Fitted

#: In the coordinates of the search, where the data's own scale is 1.
_STEP = 1e-4


@dataclass(frozen=True)
class Quantity:
    """A function from rows of parameter values to a row of numbers for each."""

    function: Callable[[Array], Array]
    #: The shape of one result, before it is flattened to a row.
    shape: tuple[int, ...] = ()
    #: The parameter that it is, or the only free one that it is a monotone function of.
    parameter: str | None = None
    is_parameter: bool = False

    def shaped(self, row: Array) -> Any:
        return row.reshape(self.shape) if self.shape else float(row[0])


def read_quantities(fitted: Fitted, of: Any, exog: Any = None) -> dict[str, Quantity]:
    """Read ``of``: a name or a function, a list of them, or a mapping from labels to them."""
    if of is None:
        of = fitted.model.order
    if isinstance(of, str) or callable(of):
        of = [of]
    if not isinstance(of, Mapping):
        items = list(of)
        of = {getattr(item, "__name__", item): item for item in items}
        if len(of) < len(items):
            raise ValueError("`of` repeats a name. Pass a mapping from labels to functions.")
    return {label: _quantity(fitted, item, exog) for label, item in of.items()}


def _quantity(fitted: Fitted, item: Any, exog: Any) -> Quantity:
    model = fitted.model
    if callable(item):
        if exog is None and model.predictors:
            raise ValueError("A function of a regression's distribution needs `exog=`.")
        function = partial(_apply_to_each, fitted, item, fitted.covariates(exog))
        shape = function(fitted.estimates.values[:1]).shape[1:]
        return Quantity(lambda values: function(values).reshape(len(values), -1), shape)
    if item in model.order:
        k = model.order.index(item)
        return Quantity(lambda values: values[:, k : k + 1], (), item, True)
    measures = list(MEASURES) if model.dim > 1 else []
    if item not in measures:
        known = ", ".join([*model.order, *measures])
        raise ValueError(f"`of` takes functions and the names {known}, but got {item!r}.")

    def measure(values: Array) -> Array:
        return np.broadcast_to(MEASURES[item](model.joint(fitted.named(values))), len(values))[
            :, None
        ]

    free = [p.name for p in model.dependence.parameters if p.name in fitted.spec.free]
    return Quantity(measure, (), free[0] if len(free) == 1 else None)


def _apply_to_each(fitted: Fitted, function: Any, exog: list[Array], values: Array) -> Array:
    """One call for each row: a user's function need not broadcast over parameters."""
    joints = (fitted.model.joint_at(fitted.named(row), exog) for row in values)
    return np.array([as_float(function(fitted.distribution(j)), "of") for j in joints])


def at_points(quantity: Quantity, objective: Objective, points: Array, samples: Array) -> Array:
    natural = objective.natural(points, samples, jets=False)
    values = as_columns(list(natural.values()), len(points))
    finite = np.isfinite(values).all(axis=1)
    result = np.full((len(points), int(np.prod(quantity.shape))), np.nan)
    if finite.any():
        result[finite] = quantity.function(values[finite])
    return result


def with_differences(
    quantity: Quantity, objective: Objective, points: Array, samples: Array, curved: bool = True
) -> tuple[Array, Array, Array]:
    """Values, gradients and Hessians, with the axes (point, element, coordinates...)."""
    count, dim = points.shape
    centres = np.clip(points, objective.low[samples] + _STEP, objective.high[samples] - _STEP)

    def moved(moves: Array) -> Array:
        stencil = (centres[:, None] + _STEP * moves).reshape(-1, dim)
        values = at_points(quantity, objective, stencil, samples.repeat(len(moves)))
        return values.reshape(count, len(moves), -1).transpose(0, 2, 1)

    axes = np.eye(dim)
    level = moved(np.zeros((1, dim)))
    up, down = np.split(moved(np.concatenate([axes, -axes])) - level, 2, axis=-1)
    hessian = (up + down)[..., None] * axes
    active = ((up != 0) | (down != 0)).any(axis=(0, 1))
    rows, columns = np.nonzero(np.triu(np.outer(active, active), 1))
    if curved and len(rows):
        cross = moved(axes[rows] + axes[columns]) - level - up[..., rows] - up[..., columns]
        hessian[..., rows, columns] = hessian[..., columns, rows] = cross
    value = (
        level[..., 0]
        if (centres == points).all()
        else at_points(quantity, objective, points, samples)
    )
    return value, (up - down) / (2 * _STEP), hessian / _STEP**2
