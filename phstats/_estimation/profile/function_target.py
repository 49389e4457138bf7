"""A function of the parameters as the target of a profile, differenced."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from ..._numerics.jet import Array, Jet, Value
from ..likelihood.assembly import Sums, jacobian, pull_back
from ..maximum import Maximum
from .targets import Endpoints, Target

#: The central step, the step on a bound, and the gap within which a point is on a bound. They are
#: in the solver's coordinates, where the data's own scale is 1.
_STEP, _ONE_SIDED, _TOUCHING = 3e-4, 1e-6, 1e-7
#: How far a quadratic holds to five digits: in those coordinates, and in their standard errors.
_TRUSTED = 0.03, 0.2
#: Nearer than this to an end of its range, relatively, a value has too few digits to difference.
_UNRESOLVED = 1e-10
#: A function that gets this large overflows within its next step.
_HUGE = 1e300


class Function(Protocol):
    """Some functions of rows like `Estimates.values`, on a `scale` that has no ends."""

    scale: Any
    rounded: bool

    @property
    def size(self) -> int: ...

    def linked(self, values: Array) -> Array: ...

    def linked_each(self, values: Array, elements: Array) -> Array: ...

    def inputs(self, values: Mapping[str, Value], elements: Array) -> Sequence[Value]: ...


class FunctionTarget(Target):
    def __init__(self, maximum: Maximum, quantity: Function) -> None:
        super().__init__(maximum, quantity)
        self.quantity, self.size, self.rounded = quantity, quantity.size, quantity.rounded
        count, dim = maximum.estimates.point.shape
        #: The point of each endpoint's latest differences, and what they gave.
        shapes = [(dim,), (), (dim,), (dim, dim)]
        self._latest = [np.full((count, self.size, 2, *shape), np.nan) for shape in shapes]
        errors = np.sqrt(np.abs(maximum.estimates.point_cov.diagonal(axis1=1, axis2=2)))
        self._radius = np.minimum(_TRUSTED[0], _TRUSTED[1] * errors)

    def values(self, points: Array, samples: Array) -> Array:
        def table(points: Array) -> Array:
            return self.quantity.linked(self.maximum.values_at(points, samples))

        return self._across_poles(table, points)

    def own(self, points: Array, ends: Endpoints) -> Array:
        def each(points: Array) -> Array:
            values = self.maximum.values_at(points, ends.samples)
            return self.quantity.linked_each(values, ends.elements)

        return self._across_poles(each, points)

    def _across_poles(self, g: Callable[[Array], Array], points: Array) -> Array:
        """g is smooth where a parameter has a pole. Join its values on either side by a line."""
        sizes = self.objective.charts.near_poles(points)
        if not sizes.any():
            return g(points)
        k = sizes.any(axis=0).argmax()
        near, sides = sizes[:, k] > 0, np.array([points, points])
        sides[:, near, k] = [-sizes[near, k], sizes[near, k]]
        below, above = (self._across_poles(g, side).T for side in sides)
        share = (1 + points[:, k] / sizes[:, k]) / 2
        return np.where(near, (1 - share) * below + share * above, below).T

    def natural(self, values: Array) -> Array:
        scale = self.quantity.scale
        return scale.inverse(values.reshape(-1, len(scale.low))).reshape(values.shape)

    def rounds_to_end(self, ends: Endpoints, reach: Array) -> Array:
        scale = self.quantity.scale
        columns = ends.elements % len(scale.low)
        end = np.where(ends.sides > 0, scale.high[columns], scale.low[columns])
        value = scale.inverse(ends.sides * reach, columns)
        passes = (value == end) | (np.sign(end) * value > _HUGE)
        return passes | (np.abs(value - end) < _UNRESOLVED * np.abs(end) * self.rounded)

    def has_no_slope(self) -> bool:
        """Whether an estimate is at an end of its range, or so near that it has no slope."""
        linked = self.quantity.linked(self.maximum.estimates.values).repeat(2)
        ends = Endpoints.every(len(self._radius), self.size)
        return bool((np.isinf(linked) | self.rounds_to_end(ends, ends.sides * linked)).any())

    def derivatives(self, points: Array, ends: Endpoints) -> Sums:
        """A function can be costly, so near its latest differences their quadratic stands in."""
        index = ends.samples, ends.elements, (ends.sides > 0) * 1
        centres, value, gradient, hessian = known = [field[index] for field in self._latest]
        room = np.abs(self.box(ends) - centres[:, None]).min(axis=1)
        near = np.abs(points - centres) <= np.minimum(self._radius[ends.samples], room / 10)
        if len(rows := np.flatnonzero(~near.all(axis=1))):
            fresh = points[rows], *self._differences(points[rows], ends.take(rows))
            for latest, field, values in zip(self._latest, known, fresh):
                field[rows], latest[tuple(i[rows] for i in index)] = values, values
        move = points - centres
        bend = np.nan_to_num(hessian @ move[..., None])[..., 0]
        rise = np.nan_to_num(np.vecdot(gradient + bend / 2, move))
        return Sums(value + rise, gradient + bend, hessian)

    def rough_derivatives(self, points: Array, ends: Endpoints) -> Sums:
        return self._differences(points, ends, rough=True)

    def _differences(self, points: Array, ends: Endpoints, rough: bool = False) -> Sums:
        """With steps that shrink near a bound. `rough` ones are one-sided, and see no curvature."""
        room = np.abs(self.box(ends) - points[:, None]).min(axis=1)
        steps = np.where(room < _TOUCHING, 0.0, np.minimum(_STEP, room / 30))
        count, dim = points.shape
        # g changes only along the gradients of its few inputs. All that follows is in `steps`.
        inputs = self.quantity.inputs(self.objective.natural(points, ends.samples), ends.elements)
        jets = [x for x in inputs if isinstance(x, Jet)]
        axes = np.broadcast_to(np.eye(dim), (count, dim, dim))
        if few := 0 < len(jets) < dim:
            slopes = np.nan_to_num(jacobian(jets, count, dim) * steps[:, None], posinf=0, neginf=0)
            axes = np.linalg.qr(slopes.mT).Q.mT

        # One call takes the whole stencil, since a costly g is often no dearer on many rows.
        i, j = np.triu_indices(0 if rough else axes.shape[1], 1)
        moves = [0 * points[:, None], axes] + [-axes, axes[:, i] + axes[:, j]] * (not rough)
        stencil = points[:, None] + steps[:, None] * np.concatenate(moves, axis=1)
        found = self.own(
            stencil.reshape(-1, dim), ends.take(np.arange(count).repeat(stencil.shape[1]))
        )
        value, found = np.split(found.reshape(count, -1), [1], axis=1)
        up, down, across = np.split(found - value, [axes.shape[1], 2 * axes.shape[1]], axis=1)
        value, down = value[:, 0], -up if rough else down
        bends = (up + down)[..., None] * np.eye(axes.shape[1])
        bends[:, i, j] = bends[:, j, i] = across - up[:, i] - up[:, j]
        gradient, hessian = (up - down)[:, None] @ axes / 2, axes.mT @ bends @ axes
        if few:  # across the axes, g bends only as its inputs do
            sizes = np.abs(slopes).max(axis=2, keepdims=True).clip(1e-300)
            weights = (gradient @ np.linalg.pinv(slopes / sizes) / sizes.mT)[:, 0]
            across = pull_back(Sums(value, weights, np.zeros((len(jets),) * 2)), jets, dim).hessian
            across = np.nan_to_num(across * steps[:, None] * steps[..., None])
            along = axes.mT @ axes
            hessian = hessian + across - along @ across @ along
        units = np.where(steps > 0, steps, np.inf)
        gradient, hessian = gradient[:, 0] / units, hessian / units[:, None] / units[..., None]
        rows, held, slopes = self._inward_slopes(points, ends, value)
        gradient[rows, held] = np.where(np.isinf(slopes), 0.0, slopes)  # see `narrowed_box`
        return Sums(value, gradient, hessian)

    def _inward_slopes(self, points: Array, ends: Endpoints, value: Array) -> tuple[Array, ...]:
        """The row and the coordinate of each bound that a point is on, and g's slope from it."""
        below, above = np.abs(self.box(ends) - points[:, None]).transpose(1, 0, 2)
        rows, held = np.nonzero(np.minimum(below, above) < _TOUCHING)
        if not len(rows):
            return rows, held, np.empty(0)
        inward = np.where(below < above, _ONE_SIDED, -_ONE_SIDED)[rows, held]
        moved = points[rows] + inward[:, None] * np.eye(points.shape[1])[held]
        return rows, held, (self.own(moved, ends.take(rows)) - value[rows]) / inward

    def narrowed_box(self, points: Array, ends: Endpoints) -> Array:
        """g may be finite only on a bound, as a mean is where no share is cured. Stay on it."""
        box = self.box(ends)
        rows, held, slopes = self._inward_slopes(points, ends, self.own(points, ends))
        rows, held = rows[np.isinf(slopes)], held[np.isinf(slopes)]
        box[rows, :, held] = points[rows, held, None]
        return box
