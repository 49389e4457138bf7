"""What a profile follows: a vector g of the solver's points, with its derivatives."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..likelihood.assembly import Sums, as_columns, pull_back
from ..maximum import Maximum
from ..solver.edges import SHARES, Ridges

#: Along a ridge a function may near its limit as slowly as 1 / log, so one that diverges must
#: change faster with each doubling. But a loc or a scale can follow its shape as a log of a log.
_FAST, _SLOW = 1.3, 0.75
#: A change along a ridge of less than this many standard errors may be rounding.
_NOISE = 0.01
#: A variance below this share of the squared move along flat directions is rounding.
_PLATEAU = 1e-6


def is_shape(parameter: Parameter) -> bool:
    """Whether the search has bounds for it, as it has for a dependence parameter too."""
    return bool(np.isfinite(parameter.search[1]))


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


class Target:
    """A vector g of the points, on the scale on which it is profiled."""

    size: int
    #: Whether g costs so little that it can be tried at all the other elements' limits.
    cheap = False
    #: Whether g loses its digits near an end of its range.
    rounded = False

    def __init__(self, maximum: Maximum, what: Any) -> None:
        self.maximum, self.objective, self._what = maximum, maximum.objective, what

    def on(self, maximum: Maximum) -> Self:
        """The same function, for other fits of the same model."""
        return type(self)(maximum, self._what)

    def derivatives(self, points: Array, ends: Endpoints) -> Sums:
        """Each endpoint's own element at its own point."""
        raise NotImplementedError

    def rough_derivatives(self, points: Array, ends: Endpoints) -> Sums:
        """Good enough to show that a branch is higher, and cheaper for a costly g."""
        return self.derivatives(points, ends)

    def values(self, points: Array, samples: Array) -> Array:
        """All elements, as columns."""
        raise NotImplementedError

    @property
    def estimate(self) -> Array:
        points = self.maximum.estimates.point
        return self.values(points, np.arange(len(points)))

    def own(self, points: Array, ends: Endpoints) -> Array:
        return self.values(points, ends.samples)[np.arange(len(points)), ends.elements]

    def linked(self, points: Array, ends: Endpoints) -> Array:
        """`own`, on a scale that has no ends."""
        return self.own(points, ends)

    def natural(self, values: Array) -> Array:
        """Undo the change of scale. The elements are on the last axis."""
        raise NotImplementedError

    def rounds_to_end(self, ends: Endpoints, reach: Array) -> Array:
        """Whether rounding hides the rest of the way to the endpoint's end of g's range."""
        return np.zeros(len(reach), bool)

    def box(self, ends: Endpoints) -> Array:
        """The bounds of the search, with the axes (endpoint, end, coordinate)."""
        return np.stack([self.objective.low, self.objective.high], axis=1)[ends.samples]

    def narrowed_box(self, points: Array, ends: Endpoints) -> Array:
        """`box`, for searches that go on from `points`."""
        return self.box(ends)

    def tangents(self, ends: Endpoints) -> tuple[Array, Array, Array]:
        """For `Endpoints.every`: g's slopes, its error, and the move that adds one error to it."""
        estimates = self.maximum.estimates
        lower = ends.take(ends.sides < 0)
        slopes = self.derivatives(estimates.point[lower.samples], lower).gradient
        slopes = np.nan_to_num(slopes).repeat(2, axis=0)
        direction = (estimates.point_cov[ends.samples] @ slopes[..., None])[..., 0]
        error = np.nan_to_num(np.sqrt(np.vecdot(direction, slopes)), posinf=0.0)
        # What only moves along a plateau has an error of mere rounding: no scale for steps.
        drift = np.vecdot((estimates.point_flat[ends.samples] @ slopes[..., None])[..., 0], slopes)
        error[error * error < _PLATEAU * drift] = 0.0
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
            grows = last >= self._divergence(ridges, ends)[endless] * before
            grows &= (before > _NOISE * errors[rows]) & (local >= _SLOW * last)
            found[rows[grows | (last == np.inf)]] = True
        return found


class ParameterTarget(Target):
    cheap = True

    def __init__(self, maximum: Maximum, names: Sequence[str]) -> None:
        super().__init__(maximum, names)
        self.parameters = [maximum.model.parameters[name] for name in names]
        self.size = len(names)
        #: An intercept at covariates of zero can overflow, so it is followed on its link scale.
        #: The others keep the scale of the search, on which an edge is a short way off.
        self._intercepts = {p.parameter for p in maximum.model.predictors if any(p.centre)}

    def _divergence(self, ridges: Ridges, ends: Endpoints) -> Array:
        spec, ratios = self.maximum.spec, super()._divergence(ridges, ends)
        for k, p in enumerate(self.parameters):
            shapes = [n for names in spec.model.names if p.name in names[1:] for n in names.shapes]
            moved, mine = np.array(spec.free)[ridges.coordinates], ends.elements[ridges.rows] == k
            ratios[mine & ((moved == p.name) | np.isin(moved, shapes) & ~ridges.lost)] = _SLOW
        return ratios

    def _scaled(self, natural: dict[str, Value]) -> list[Value]:
        linked = self.maximum.model.linked(natural) if self._intercepts else {}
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
        linked = self.maximum.model.linked(self.objective.natural(points, ends.samples, False))
        table = as_columns([linked[p.name] for p in self.parameters], len(points))
        return table[np.arange(len(points)), ends.elements]

    def natural(self, values: Array) -> Array:
        columns = []
        for p, x in zip(self.parameters, np.moveaxis(values, -1, 0)):
            value = p.inverse_link(x) if p.name in self._intercepts else p.from_search(x)
            columns.append(np.where(np.isinf(x), np.where(x > 0, p.high, p.low), value))
        return np.stack(columns, axis=-1)
