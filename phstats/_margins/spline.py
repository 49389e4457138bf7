"""Royston and Parmar's laws: a natural cubic spline of log z follows a simpler law."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from .._numerics.jet import Array, Jet, Value, value_of
from .._numerics.natural_spline import CLEARANCE, NaturalSpline
from .._numerics.parameter import Parameter, real
from .._numerics.ranges import within
from .._numerics.subsets import recompute, shape_of
from .chart import Chart, Transformation
from .extreme_value import GumbelLeft
from .inversion import invert
from .law import Law
from .lifetimes import log_deviation
from .logistic import Logistic

#: Python compiles a signature with every shape, and a fit's work grows as their square.
MOST_KNOTS = 100
#: The law of the spline's value, by the scale on which covariates act in proportion.
SCALES: dict[str, Law] = {"hazard": GumbelLeft(), "odds": Logistic()}
#: Stands in for the log of zero or infinity, which the basis would turn into NaN.
_FARTHEST = 1e5
_TOUCHES = ("the hazard falls to zero somewhere, and may go no lower", "")


def _log(z: Value) -> Value:
    x = np.log(z)
    if within(value_of(x), -_FARTHEST, _FARTHEST):
        return x
    return np.where(z <= 0, -_FARTHEST, np.where(z >= np.inf, _FARTHEST, x))


def _solve(*arguments: Value) -> Array:
    """Where the cubic with a given level and slope at each of two knots reaches a target."""
    vectors = np.broadcast_arrays(*np.atleast_1d(*arguments))
    target, low, level, slope, high, end_level, end_slope = vectors
    width = high - low
    chord = (end_level - level) / width
    bends = (3 * chord - 2 * slope - end_slope) / width, (slope + end_slope - 2 * chord) / width**2

    def logs(x: Array, a: Array, b: Array, c: Array, d: Array) -> tuple[Array, Array]:
        return a + x * (b + x * (c + x * d)), np.log(b + x * (2 * c + 3 * x * d))

    start = (target - level) / chord
    return low + invert(logs, target, start, 0 * width, width, level, slope, *bends)


@dataclass(frozen=True)
class Spline(Law):
    scale: str
    #: How many inner knots there are.
    count: int
    #: The times of all knots, or nothing until a fit places them.
    knots: tuple[float, ...] = ()

    bounds = (0.0, np.inf)
    covariate_shape = "gamma0"
    unimodal = True

    @property
    def name(self) -> str:
        return f"spline({self.count}, {self.scale!r})"

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        slopes = (replace(real(f"gamma{i + 1}"), edges=_TOUCHES) for i in range(self.count + 1))
        return real("gamma0"), *slopes

    @property
    def held(self) -> dict[str, float]:
        return {"loc": 0.0, "scale": 1.0}

    @property
    def hazard_intercept(self) -> str | None:
        return "gamma0" if self.scale == "hazard" else None

    @property
    def odds_intercept(self) -> str | None:
        return "gamma0" if self.scale == "odds" else None

    @cached_property
    def _spline(self) -> NaturalSpline:
        if self.count and not self.knots:
            raise ValueError(
                f"`{self.name}` has no knots until a fit places them. Use the result's `dist`, or "
                "give `spline` the positions of all knots."
            )
        return NaturalSpline(tuple(np.log(self.knots or (0.1, 10.0))))

    def _basis(self, x: Array, order: int = 0) -> Array:
        return self._spline.basis(x, order)

    def _value(self, x: Value, shapes: Sequence[Value], order: int = 0) -> Value:
        """The spline at x = log z, or with an `order` of 1 its slope."""
        columns: Value = self._basis(value_of(x), order)
        if isinstance(x, Jet):
            columns = map(x.chain, columns, *(self._basis(x.value, order + k) for k in (1, 2)))
        terms = (shape * column for shape, column in zip(shapes[1:], columns))
        return sum(terms, 0.0 if order else shapes[0])

    def admits(self, *shapes: Value) -> Value:
        gammas = np.stack(np.broadcast_arrays(*map(value_of, shapes[1:])), axis=-1)
        finite = np.isfinite(shapes[0]) & np.isfinite(gammas).all(axis=-1)
        controls = np.nan_to_num(gammas) @ self._spline.to_controls[1:, 1:].T
        return finite & self._spline.rises(controls)

    def _level(self, x: Value, shapes: Sequence[Value]) -> Value:
        """The spline, or NaN if it falls anywhere, so that no search accepts it."""
        valid = self.admits(0.0, *shapes[1:])
        return (
            self._value(x, shapes)
            if valid.all()
            else self._value(x, shapes) + np.where(valid, 0.0, np.nan)
        )

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        x = _log(z)
        cumulative, log_hazard = SCALES[self.scale].hazards(self._level(x, shapes))
        slope = self._value(x, shapes, 1)
        log_hazard = log_hazard + np.log(slope) - x
        if (at_start := value_of(z) == 0).any():
            log_hazard = log_hazard + np.where(at_start, special.xlogy(value_of(slope) - 1, 0), 0.0)
        return cumulative, log_hazard

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return SCALES[self.scale].cumulative_hazard(self._level(_log(z), shapes))

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self._value(_log(z), shapes)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        target = SCALES[self.scale].inverse(log_cumulative) + np.zeros(shape_of(*shapes))
        knots = np.reshape(self._spline.knots, (-1, *[1] * target.ndim))
        table = [knots, *(self._value(knots, shapes, order) for order in (0, 1))]
        # The knot, level and slope at each end of the piece that holds the target.
        piece = (target > table[1][1:-1]).sum(axis=0)[None]
        left, right = ([np.take_along_axis(x, piece + k, 0)[0] for x in table] for k in (0, 1))
        below, above = (knot + (target - level) / slope for knot, level, slope in (left, right))
        x, inside = np.where(target <= left[1], below, above), target > left[1]
        return np.exp(recompute(x, inside & (target < right[1]), _solve, target, *left, *right))

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        """A Weibull or log-logistic law whose tails hold the sample."""
        logs = np.log(x)
        slope = np.minimum(1.0 / log_deviation(x), 4.0 / (logs.max(-1) - logs.mean(-1) + 1e-4))
        return [(-slope * logs.mean(axis=-1) - 0.7, slope, *[0.0] * self.count)]

    def for_data(self, events: Array, weights: Array | None) -> Law:
        return self if self.knots else replace(self, knots=_place(self.count, events, weights))

    @cached_property
    def chart(self) -> Chart | None:
        return _Controls(
            _ByControls(self.scale, self.count, self.knots), self.count + 2, self._spline
        )


class _ByControls(Spline):
    """The same family, with the spline's level and controls for shapes. Its fits bend them."""

    chart = None

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        level, *controls = Spline(self.scale, self.count).shapes
        return level, *(replace(control, search=(CLEARANCE, np.inf)) for control in controls)

    def admits(self, *shapes: Value) -> Value:
        return np.True_

    def _basis(self, x: Array, order: int = 0) -> Array:
        matrix, basis = self._spline.from_controls, self._spline.basis(x, order)
        columns = np.tensordot(matrix[1:, 1:], basis, axes=(0, 0))
        return columns if order else (columns.T + matrix[0, 1:]).T

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        ((intercept, slope, *_),) = super().guesses(x)
        spline = self._spline
        return [(intercept + slope * spline.centre, *[slope / spline.unit] * (self.count + 1))]

    @property
    def transformation(self) -> Transformation:
        def basis(z: Array, order: int) -> Array:
            columns = self._basis(_log(z), order)
            return columns / np.where((z > 0) & (z < np.inf), z, 1.0) if order else columns

        return Transformation(SCALES[self.scale], self.count + 1, basis)


@dataclass(frozen=True)
class _Controls(Chart):
    spline: NaturalSpline
    lift = 1
    wall = (
        "The spline's hazard may have fallen to zero for some rows, which a fit cannot follow when "
        "a gamma is held or shared, or one past gamma1 has covariates. Try fewer knots, or `cure` "
        "if the events die out."
    )

    def natural(self, shapes: Sequence[Value], log_scale: Value) -> tuple[list[Value], Value]:
        return _times(self.spline.from_controls, shapes), log_scale

    def searched(self, shapes: Sequence[Value], log_scale: Value) -> tuple[list[Value], Value]:
        level, *controls = _times(self.spline.to_controls, shapes)
        return [level, *self.spline.rising_coordinates(controls)], log_scale

    def bent(self, shapes: Sequence[Value]) -> Sequence[Value]:
        return shapes[0], *self.spline.rising_controls(shapes[1:])

    def escapes(self, shapes: Sequence[Array]) -> list[Sequence[Array]]:
        """Of two neighbours at zero, either may turn negative once the other has risen."""
        low: list[Value] = [False, *(control < 100 * CLEARANCE for control in shapes[1:]), False]
        corners = {i: low[i] & (low[i - 1] | low[i + 1]) for i in range(1, len(shapes))}
        return [
            [*shapes[:i], np.where(corner, 0.02, np.nan), *shapes[i + 1 :]]
            for i, corner in corners.items()
            if corner.any()
        ]


def _times(matrix: Array, vector: Sequence[Value]) -> list[Value]:
    return [sum(x * entry for entry, x in zip(row.tolist(), vector) if entry) for row in matrix]


def _place(count: int, events: Array, weights: Array | None) -> tuple[float, ...]:
    """Even quantiles of the log event times; of the distinct ones, if ties would merge knots."""
    whole = weights is not None and (weights == np.round(weights)).all()
    counts = np.ones(len(events)) if weights is None else weights if whole else 1.0 * (weights > 0)
    kept = (events > 0) & (events < np.inf) & (counts > 0)
    times, index = np.unique(events[kept], return_inverse=True)
    if len(times) < count + 2:
        raise ValueError(
            f"A spline with {count} inner knots needs {count + 2} distinct event times above "
            f"zero, but there are {len(times)}."
        )
    ends = np.bincount(index, counts[kept]).cumsum()
    for ranks in ends, np.arange(1.0, len(times) + 1):
        positions = np.linspace(0, ranks[-1] - 1, count + 2)
        low, high = (times[ranks.searchsorted(f(positions), "right")] for f in (np.floor, np.ceil))
        knots = low * (high / low) ** (positions % 1)
        if (np.diff(knots) > 0).all():
            break
    return tuple(knots.tolist())
