"""Any continuous scipy law as a margin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Any

import numpy as np

from .._numerics.blocks import flatten
from .._numerics.differences import differentiate
from .._numerics.jet import Array, Jet, Value, any_jet, value_of
from .._numerics.parameter import Parameter
from .._numerics.ranges import least, within
from .._numerics.stencil import smooth_scales
from .._numerics.subsets import amend, take
from . import scipy_internals
from .inversion import invert
from .law import Law, refuse
from .scipy_tails import Tails, is_scipys_own

_CUMULATIVE, _LOG_CUMULATIVE, _LOG_HAZARD, _LOG_GROWTH = range(4)
_TRIAL_SHAPES = (-1e3, -1.0, 0.0, 0.3, 1.0, 2.0, 1e3)


def _pearson3_support(skew: Value) -> tuple[Value, Value]:
    """scipy declares the whole line, and switches to the normal law at this skewness."""
    end = np.divide(-2.0, skew)
    return np.where(skew >= 1.6e-5, end, -np.inf), np.where(skew <= -1.6e-5, end, np.inf)


@dataclass(frozen=True, eq=False)
class ScipyLaw(Law):
    dist: Any
    exact_derivatives = False

    @property
    def _identity(self) -> Any:
        """Freezing copies a law. A user's subclass may hold state, so its copies differ."""
        dist = self.dist
        return (type(dist), dist.name, dist.a, dist.b) if is_scipys_own(dist) else id(dist)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScipyLaw) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self.dist,)

    @property
    def name(self) -> str:
        return self.dist.name

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        shapes = scipy_internals.shape_parameters(self.dist)
        if self.name == "nct" and is_scipys_own(self.dist):
            # The density's cost grows as nc**2, so a search along that ridge would never end.
            return shapes[0], replace(shapes[1], search=(-40.0, 40.0))
        return shapes

    @cached_property
    def _tails(self) -> Tails:
        return Tails(self.dist)

    @cached_property
    def _moving_support(self) -> Callable[..., tuple[Value, Value]] | None:
        if self.name == "pearson3" and is_scipys_own(self.dist):
            return _pearson3_support
        moves = scipy_internals.overrides(self.dist, "get_support")
        return partial(scipy_internals.support, self.dist) if moves else None

    @cached_property
    def bounds(self) -> tuple[float, float]:
        low, high = float(self.dist.a), float(self.dist.b)
        if self._moving_support is None:
            return low, high
        # Laws with a moving support often leave its bounds undeclared.
        trials = np.array(list(product(_TRIAL_SHAPES, repeat=len(self.shapes)))).T
        with np.errstate(all="ignore"):
            lows, highs = self._moving_support(
                *trials[:, self.admits(*trials)] if self.shapes else ()
            )
        if not self.shapes:
            return float(lows), float(highs)
        starts_at_zero = np.size(lows) and np.all(lows >= 0)
        return max(low, 0.0) if starts_at_zero else low, high

    def admits(self, *shapes: Value) -> Value:
        if all(isinstance(shape, float) for shape in shapes):
            return self._admits_scalars(*shapes)
        return self._admits(*map(value_of, shapes))

    @cached_property
    def _admits_scalars(self) -> Callable[..., Value]:
        return lru_cache(maxsize=16)(self._admits)

    def _admits(self, *shapes: Value) -> Value:
        valid: Value = np.True_
        for parameter, shape in zip(self.shapes, shapes):
            valid = valid & (parameter.admits(shape) | (abs(shape) < np.inf))
            if isinstance(parameter, scipy_internals.WholeNumber):
                valid = valid & (shape == np.round(shape))
        if not valid.all():
            shapes = tuple(np.where(valid, shape, 1.0) for shape in shapes)
        return valid & scipy_internals.admits(self.dist, *shapes)

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        if self._moving_support is None:
            return self.bounds
        if not any_jet(*shapes):
            return self._moving_support(*shapes)

        def finite_ends(*shapes: Array) -> list[Array]:
            ends = np.broadcast_arrays(*self.support(*shapes), *shapes)[:2]
            return [np.where(np.isinf(end), 0.0, end) for end in ends]

        ends = self.support(*map(value_of, shapes))
        jets = differentiate(finite_ends, shapes, self._shape_scales(shapes))
        low, high = (np.where(np.isinf(end), end, jet) for end, jet in zip(ends, jets))
        return low, high

    def _shape_scales(self, shapes: Sequence[Value]) -> list[Value]:
        scales = []
        for parameter, shape in zip(self.shapes, shapes):
            if isinstance(shape, Jet) and isinstance(parameter, scipy_internals.WholeNumber):
                raise ValueError(
                    f"The shape `{parameter.name}` of `{self.name}` is an integer, so it has no "
                    "derivative and cannot be estimated. Hold it fixed, or freeze the baseline."
                )
            value = value_of(shape)
            room = np.minimum(value - parameter.low, parameter.high - value)
            scales.append(np.minimum(room, 1 + np.abs(value)))
        return scales

    def _rows(self, z: Value, *shapes: Value, hazard: bool = True) -> Array:
        """`Tails.evaluate` for any points and shapes, with NaN for invalid ones."""
        shape = np.broadcast(z, *shapes).shape
        low, high = self.support(*shapes)
        valid = self.admits(*shapes)
        inside = valid & (low < z) & (z < high)
        arguments = [
            np.full(shape, z).ravel(),
            *(flatten(x, shape) for x in (low, high, *shapes)),
        ]
        if inside.all():
            return self._tails.evaluate(*arguments, hazard=hazard).reshape(4, *shape)
        rows = np.full((4, *shape), np.nan)
        index = np.flatnonzero(np.broadcast_to(inside, shape))
        if len(index):
            rest = take(arguments[1:], arguments[0].shape, index)
            found = self._tails.evaluate(arguments[0][index], *rest, hazard=hazard)
            rows.reshape(4, -1)[:, index] = found
        at_start = valid & (z == low) & np.isfinite(z) & hazard
        rows[_LOG_HAZARD] = amend(rows[_LOG_HAZARD], at_start, self._scipys_density, z, *shapes)
        return rows

    def _scipys_density(self, z: Value, *shapes: Value) -> Array:
        return self._tails.log_density(np.atleast_1d(z), *shapes)

    def _evaluate(self, wanted: Sequence[int], z: Value, *shapes: Value) -> list[Value]:
        """Some of `_rows`, as jets if need be. What is out of reach is refused."""
        point, values = value_of(z), [value_of(shape) for shape in shapes]
        hazard = max(wanted) >= _LOG_HAZARD
        rows = self._rows(point, *values, hazard=hazard)
        # A cumulative hazard of 0 is right to every digit that float64 has.
        lost = rows[_CUMULATIVE] == np.inf
        if list(wanted) != [_CUMULATIVE]:
            lost = np.isinf(rows[_LOG_CUMULATIVE])
        if hazard:
            lost |= np.isnan(rows[_LOG_HAZARD]) & ~np.isnan(rows[_CUMULATIVE])
        if lost.any():
            self._refuse(f"at {np.broadcast_to(point, lost.shape)[lost][0]:.6g}")
            rows = np.where(lost, np.nan, rows)
        if not any_jet(z, *shapes):
            return [rows[row] for row in wanted]
        smooth = [max(row, _LOG_CUMULATIVE) for row in wanted]

        def logs(*arguments: Value) -> Array:
            return self._rows(*arguments, hazard=hazard)[smooth]

        jets = self._differentiate(logs, rows[smooth], z, *shapes)
        if wanted[0] == _CUMULATIVE:
            level = rows[_CUMULATIVE]
            jets[0] = np.where(level == 0, 0.0, jets[0].chain(level, level, level))
        return jets

    def _differentiate(
        self, function: Callable[..., Any], centre: Array, z: Value, *shapes: Value
    ) -> list[Value]:
        point = value_of(z)
        low, high = self.support(*map(value_of, shapes))
        room = np.minimum(np.minimum(point - low, high - point), 1 + np.abs(point))
        scales = [np.where(room > 0, room, 1.0), *self._shape_scales(shapes)]
        return differentiate(
            function, [z, *shapes], smooth_scales(function, centre, [z, *shapes], scales)
        )

    def _refuse(self, where: str) -> None:
        refuse(
            f"The tail of `{self.name}` is out of reach {where}: scipy's own functions, logpdf "
            "among them, underflow or lose their digits there. A small shape such as `beta` "
            "moves the body of a law that far into its baseline's tail."
        )

    def _is_plain(self, x: Value, *shapes: Value) -> bool:
        """Whether a call is on a vector with no derivatives, and on valid scalar shapes."""
        vector = isinstance(x, np.ndarray) and x.ndim == 1
        return (
            vector and all(isinstance(s, float) for s in shapes) and self._admits_scalars(*shapes)
        )

    def _plain_cumulative(self, z: Value, *shapes: Value) -> Array | None:
        if self._is_plain(z, *shapes) and within(z, *self.support(*shapes)):
            return self._tails.plain_cumulative(z, *shapes)
        return None

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        if (cumulative := self._plain_cumulative(z, *shapes)) is not None:
            log_hazard = self._tails.log_density(z, *shapes) + cumulative
            if least(log_hazard) > -np.inf:
                return cumulative, log_hazard
        cumulative, log_hazard = self._evaluate([_CUMULATIVE, _LOG_HAZARD], z, *shapes)
        return cumulative, log_hazard

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if (cumulative := self._plain_cumulative(z, *shapes)) is not None:
            return cumulative
        (cumulative,) = self._evaluate([_CUMULATIVE], z, *shapes)
        low, high = self.support(*map(value_of, shapes))
        return np.where(z <= low, 0.0, np.where(z >= high, np.inf, cumulative))

    def log_density(self, z: Value, *shapes: Value) -> Value:
        if any_jet(z, *shapes):
            point, values = value_of(z), [value_of(shape) for shape in shapes]
            centre = self.log_density(point, *values)
            (jet,) = self._differentiate(
                lambda *x: self._density(*x)[None], centre[None], z, *shapes
            )
            return np.where(np.isfinite(centre), jet, centre)
        # The long way tells the ends of the support from a logpdf that has underflowed.
        density = self._density(z, *shapes)
        generic = super().log_density
        return amend(
            density, ~np.isfinite(density), lambda z, *x: generic(np.atleast_1d(z), *x), z, *shapes
        )

    def _density(self, z: Value, *shapes: Value) -> Array:
        """scipy's log density, with NaN where it may not be asked."""
        low, high = self.support(*shapes)
        inside = self.admits(*shapes) & (low < z) & (z < high)
        if inside.all():
            return self._tails.log_density(z, *shapes)
        return amend(np.full(inside.shape, np.nan), inside, self._scipys_density, z, *shapes)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self._evaluate([_LOG_CUMULATIVE], z, *shapes)[0]

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self._evaluate([_LOG_GROWTH], z, *shapes)[0]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        if self._is_plain(log_cumulative, *shapes):
            z = self._tails.plain_quantile(log_cumulative, *shapes)
            if z is not None and least(z) > -np.inf:
                return z
        valid = self.admits(*shapes) & ~np.isnan(log_cumulative)
        low, high = self.support(*shapes)
        z = np.where(valid, np.where(log_cumulative < 0, low, high), np.nan)
        inside = valid & np.isfinite(log_cumulative)
        z = amend(z, inside, self._solve, log_cumulative, low, high, *shapes)
        lost = inside & np.isnan(z)
        if lost.any():
            level = np.exp(np.broadcast_to(log_cumulative, lost.shape)[lost][0])
            self._refuse(f"where its cumulative hazard is {level:.6g}")
        return z

    def _solve(self, target: Value, low: Value, high: Value, *shapes: Value) -> Array:
        target, low, high, *_ = np.broadcast_arrays(np.atleast_1d(target), low, high, *shapes)
        z, exact = self._tails.quantile(target, low, high, *shapes)

        def logs(z: Array, *shapes: Value) -> tuple[Array, Array]:
            rows = self._rows(z, *shapes)
            return rows[_LOG_CUMULATIVE], rows[_LOG_GROWTH]

        index = np.flatnonzero(~exact)
        if len(index):
            z[index] = invert(
                logs,
                target[index],
                z[index],
                low[index],
                high[index],
                *take(shapes, z.shape, index),
            )
        return z
