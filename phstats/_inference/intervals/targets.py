"""What a profile follows: a vector g of the solver's points, with its derivatives."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..._estimation.likelihood.assembly import Sums, as_columns, jacobian, pull_back
from ..._estimation.solver.edges import SHARES, Ridges
from ..._numerics.jet import Array, Jet, Value
from ..fitted import Fitted
from .quantities import Smooth

#: In the solver's coordinates, where the data's own scale is 1.
_STEP, _ONE_SIDED, _TOUCHING = 3e-4, 1e-6, 1e-7
#: How far a quadratic holds to five digits: in those coordinates, and in their standard errors.
_TRUSTED = 0.03, 0.2
#: Nearer than this to an end of its range, relatively, a value has too few digits to difference.
_BLURRED = 1e-10
#: Along a ridge a function may near its limit as slowly as 1 / log, so one that diverges must change
#: faster with each doubling. But a loc or a scale can follow its shape as the log of a log.
_FAST, _SLOW = 1.3, 0.75
#: A change along a ridge of less than this many standard errors may be rounding.
_NOISE = 0.01


class Endpoints(NamedTuple):
    """Each row is one end of the interval of one element of g, for one sample."""

    samples: Array
    elements: Array
    #: -1 for the lower end and 1 for the upper.
    sides: Array

    @classmethod
    def every(cls, samples: int, elements: int) -> "Endpoints":
        sample, element, end = np.indices((samples, elements, 2)).reshape(3, -1)
        return cls(sample, element, 2.0 * end - 1)

    def take(self, rows: Array) -> "Endpoints":
        return Endpoints._make(field[rows] for field in self)


def parameters_at(fitted: Fitted, points: Array, samples: Array) -> Array:
    """As `Estimates.values`."""
    natural = fitted.objective.natural(points, samples, jets=False)
    return as_columns(list(natural.values()), len(points))


class Target:
    """A vector g of the points, on the scale on which it is profiled."""

    size: int
    #: Whether g costs so little that it can be tried at all the other elements' limits.
    cheap = False

    def __init__(self, fitted: Fitted, what: Any) -> None:
        self.fitted, self.objective, self._what = fitted, fitted.objective, what

    def on(self, fitted: Fitted) -> Self:
        """The same function, for other fits of the same model."""
        return type(self)(fitted, self._what)

    def derivatives(self, points: Array, ends: Endpoints) -> Sums:
        """Each endpoint's own element at its own point."""
        raise NotImplementedError

    def values(self, points: Array, samples: Array) -> Array:
        """All elements, as columns."""
        raise NotImplementedError

    def own(self, points: Array, ends: Endpoints) -> Array:
        return self.values(points, ends.samples)[np.arange(len(points)), ends.elements]

    def linked(self, points: Array, ends: Endpoints) -> Array:
        """`own`, on a scale that has no ends."""
        return self.own(points, ends)

    def natural(self, values: Array) -> Array:
        """Undo the change of scale. The elements are on the last axis."""
        raise NotImplementedError

    def rounds_to_end(self, ends: Endpoints, reach: Array) -> Array:
        """Whether g is so near the endpoint's end of its range that rounding hides its slope."""
        return np.zeros(len(reach), bool)

    def box(self, ends: Endpoints) -> Array:
        """The bounds of the search, with the axes (endpoint, end, coordinate)."""
        return np.stack([self.objective.low, self.objective.high], axis=1)[ends.samples]

    def tangents(self, ends: Endpoints) -> tuple[Array, Array, Array]:
        """For `Endpoints.every`: g's slopes, its error, and the move that adds one error to it."""
        estimates = self.fitted.estimates
        lower = ends.take(ends.sides < 0)
        slopes = self.derivatives(estimates.point[lower.samples], lower).gradient
        slopes = np.nan_to_num(slopes).repeat(2, axis=0)
        direction = (estimates.point_cov[ends.samples] @ slopes[..., None])[..., 0]
        error = np.nan_to_num(np.sqrt(np.vecdot(direction, slopes)), posinf=0.0)
        return slopes, error, np.nan_to_num(direction / error[:, None], posinf=0.0, neginf=0.0)

    def _divergence(self, ridges: Ridges, ends: Endpoints) -> Array:
        """For each ridge, the ratio of successive changes above which g diverges."""
        return np.where(ridges.lost, np.inf, _FAST)

    def runs_off(self, ridges: Ridges, ends: Endpoints, errors: Array) -> Array:
        """For each endpoint, whether g goes on without limit along one of its endless `ridges`."""
        found, endless = np.zeros(len(errors), bool), np.isnan(ridges.wider)
        if len(rows := ridges.rows[endless]):
            points = ridges.points[endless].reshape(len(SHARES) * len(rows), -1)
            g = self.linked(points, ends.take(rows.repeat(len(SHARES)))).reshape(len(rows), -1)
            # The change for each e-fold of distance: at the bound, before it and before that.
            local, last, before = (ends.sides[rows, None] * np.diff(g) / np.diff(np.log(SHARES))).T
            grows = (before > _NOISE * errors[rows]) & (
                last >= self._divergence(ridges, ends)[endless] * before
            )
            grows &= local >= _SLOW * last
            found[rows[grows | (last == np.inf)]] = True
        return found


class FunctionTarget(Target):
    def __init__(self, fitted: Fitted, quantity: Smooth) -> None:
        super().__init__(fitted, quantity)
        self.quantity, self.size = quantity, quantity.size
        count, dim = fitted.estimates.point.shape
        #: The point of each endpoint's latest differences, and what they gave.
        shapes = [(dim,), (), (dim,), (dim, dim)]
        self._latest = [np.full((count, self.size, 2, *shape), np.nan) for shape in shapes]
        errors = np.sqrt(np.abs(fitted.estimates.point_cov.diagonal(axis1=1, axis2=2)))
        self._radius = np.minimum(_TRUSTED[0], _TRUSTED[1] * errors)

    def values(self, points: Array, samples: Array) -> Array:
        return self.quantity.linked(parameters_at(self.fitted, points, samples))

    def own(self, points: Array, ends: Endpoints) -> Array:
        return self.quantity.linked_each(
            parameters_at(self.fitted, points, ends.samples), ends.elements
        )

    def natural(self, values: Array) -> Array:
        scale = self.quantity.scale
        return scale.inverse(values.reshape(-1, len(scale.low))).reshape(values.shape)

    def rounds_to_end(self, ends: Endpoints, reach: Array) -> Array:
        scale = self.quantity.scale
        columns = ends.elements % len(scale.low)
        end = np.where(ends.sides > 0, scale.high[columns], scale.low[columns])
        gap = np.abs(scale.inverse(ends.sides * reach, columns) - end)
        return gap < _BLURRED * np.abs(end) * self.quantity.rounded

    def is_blurred(self) -> bool:
        """Whether an estimate is at an end of its range, or so near that it has no slope."""
        linked = self.quantity.linked(self.fitted.estimates.values).repeat(2)
        ends = Endpoints.every(len(self._radius), self.size)
        return bool((np.isinf(linked) | self.rounds_to_end(ends, ends.sides * linked)).any())

    def _axes(self, points: Array, ends: Endpoints, steps: Array) -> Array:
        """Orthonormal rows for each point, in units of `steps`. g changes along these alone."""
        count, dim = points.shape
        inputs = self.quantity.inputs(self.objective.natural(points, ends.samples), ends.elements)
        jets = [x for x in inputs if isinstance(x, Jet)]
        if not 0 < len(jets) < dim:
            return np.broadcast_to(np.eye(dim), (count, dim, dim))
        return np.linalg.qr(np.nan_to_num(jacobian(jets, count, dim) * steps[:, None]).mT).Q.mT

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

    def _differences(self, points: Array, ends: Endpoints) -> Sums:
        """With steps that shrink near a bound and are one-sided on it."""
        below, above = np.abs(self.box(ends) - points[:, None]).transpose(1, 0, 2)
        room = np.minimum(below, above)
        steps = np.where(room < _TOUCHING, 0.0, np.minimum(_STEP, room / 30))
        axes, value = self._axes(points, ends, steps), self.own(points, ends)

        def change(moves: Array) -> Array:
            stencil = (points[:, None] + steps[:, None] * moves).reshape(-1, points.shape[1])
            rows = np.arange(len(points)).repeat(moves.shape[1])
            return self.own(stencil, ends.take(rows)).reshape(moves.shape[:2]) - value[:, None]

        up, down = np.split(change(np.concatenate([axes, -axes], axis=1)), 2, axis=1)
        bends = (up + down)[..., None] * np.eye(axes.shape[1])
        active = ((up != 0) | (down != 0)).any(axis=0)
        i, j = np.nonzero(np.triu(np.outer(active, active), 1))
        if len(i):
            bends[:, i, j] = bends[:, j, i] = change(axes[:, i] + axes[:, j]) - up[:, i] - up[:, j]
        axes = axes / np.where(steps > 0, steps, np.inf)[:, None]
        gradient = ((up - down)[:, None] @ axes)[:, 0] / 2
        rows, held = np.nonzero(steps == 0)
        if len(rows):
            inward = np.where(below < above, _ONE_SIDED, -_ONE_SIDED)[rows, held]
            moved = points[rows] + inward[:, None] * np.eye(points.shape[1])[held]
            gradient[rows, held] = (self.own(moved, ends.take(rows)) - value[rows]) / inward
        return Sums(value, gradient, axes.mT @ bends @ axes)


class ParameterTarget(Target):
    cheap = True

    def __init__(self, fitted: Fitted, names: Sequence[str]) -> None:
        super().__init__(fitted, names)
        self.parameters = [fitted.model.parameters[name] for name in names]
        self.size = len(names)
        #: An intercept at covariates of zero can overflow, so it is followed on its link scale.
        #: The others keep the scale of the search, on which an edge is a short way off.
        self._intercepts = {p.parameter for p in fitted.model.predictors if any(p.centre)}

    def _divergence(self, ridges: Ridges, ends: Endpoints) -> Array:
        spec, ratios = self.fitted.spec, super()._divergence(ridges, ends)
        for k, p in enumerate(self.parameters):
            shapes = [n for names in spec.model.names if p.name in names[1:] for n in names.shapes]
            moved, mine = np.array(spec.free)[ridges.coordinates], ends.elements[ridges.rows] == k
            ratios[mine & ((moved == p.name) | np.isin(moved, shapes) & ~ridges.lost)] = _SLOW
        return ratios

    def _scaled(self, natural: dict[str, Value]) -> list[Value]:
        linked = self.fitted.model.linked(natural) if self._intercepts else {}
        return [
            linked[p.name] if p.name in self._intercepts else p.to_search(natural[p.name])
            for p in self.parameters
        ]

    def derivatives(self, points: Array, ends: Endpoints) -> Sums:
        count, dim = points.shape
        scaled = self._scaled(self.objective.natural(points, ends.samples))
        value = as_columns(scaled, count)[np.arange(count), ends.elements]
        chosen = Sums(value, np.eye(self.size)[ends.elements], np.zeros((self.size, self.size)))
        return pull_back(chosen, scaled, dim)

    def values(self, points: Array, samples: Array) -> Array:
        return as_columns(self._scaled(self.objective.natural(points, samples, False)), len(points))

    def linked(self, points: Array, ends: Endpoints) -> Array:
        linked = self.fitted.model.linked(self.objective.natural(points, ends.samples, False))
        table = as_columns([linked[p.name] for p in self.parameters], len(points))
        return table[np.arange(len(points)), ends.elements]

    def natural(self, values: Array) -> Array:
        columns = []
        for p, x in zip(self.parameters, np.moveaxis(values, -1, 0)):
            value = p.inverse_link(x) if p.name in self._intercepts else p.from_search(x)
            columns.append(np.where(np.isinf(x), np.where(x > 0, p.high, p.low), value))
        return np.stack(columns, axis=-1)
