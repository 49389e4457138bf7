"""Which law a scipy distribution is: its name, its shapes and its support."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Any

import numpy as np

from .._numerics.differences import differentiate
from .._numerics.jet import Array, Jet, Value, any_jet, value_of
from .._numerics.parameter import Parameter
from . import scipy_internals
from .law import Law
from .scipy_internals import is_scipys_own
from .scipy_new_style import NewStyle

_TRIAL_SHAPES = (-1e3, -1.0, 0.0, 0.3, 1.0, 2.0, 1e3)
#: Beyond these shapes a density takes too long for a search to end, or loses its digits.
_SEARCHES = {
    "gausshyper": {"a": (1e-6, 30.0), "b": (1e-6, 30.0), "c": (-30.0, 30.0)},
    "ncf": {"nc": (1e-6, 1e3)},
    "nct": {"nc": (-40.0, 40.0)},
}


def _pearson3_support(skew: Value) -> tuple[Value, Value]:
    """scipy declares the whole line, and switches to the normal law at this skewness."""
    end = np.divide(-2.0, skew)
    return np.where(skew >= 1.6e-5, end, -np.inf), np.where(skew <= -1.6e-5, end, np.inf)


@dataclass(frozen=True, eq=False)
class ScipyDomain(Law):
    dist: Any
    exact_derivatives = False

    def __post_init__(self) -> None:
        if is_scipys_own(self.dist) and scipy_internals.settings(self.dist):
            object.__setattr__(self, "dist", copy(self.dist))  # the user may change them later

    @cached_property
    def _identity(self) -> Any:
        """Freezing copies a law. A user's subclass may hold state, so its copies differ."""
        dist = self.dist
        if not is_scipys_own(dist):
            return id(dist.source if isinstance(dist, NewStyle) else dist)
        return type(dist), dist.name, dist.a, dist.b, scipy_internals.settings(dist)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScipyDomain) and self._identity == other._identity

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
        limits = _SEARCHES.get(self.name, {}) if is_scipys_own(self.dist) else {}
        return tuple(replace(p, search=limits.get(p.name, p.search)) for p in shapes)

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

    def _require_differentiable(self, shapes: Sequence[Value]) -> None:
        for parameter, shape in zip(self.shapes, shapes):
            if isinstance(shape, Jet) and isinstance(parameter, scipy_internals.WholeNumber):
                raise ValueError(
                    f"The shape `{parameter.name}` of `{self.name}` is an integer, so it has no "
                    "derivative and cannot be estimated. Hold it fixed, or freeze the baseline."
                )

    def _shape_scales(self, shapes: Sequence[Value]) -> list[Value]:
        self._require_differentiable(shapes)
        scales = []
        for parameter, shape in zip(self.shapes, shapes):
            value = value_of(shape)
            room = np.minimum(value - parameter.low, parameter.high - value)
            scales.append(np.minimum(room, 1 + np.abs(value)))
        return scales
