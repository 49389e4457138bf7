"""From a block's data to the points z of a law: by loc and scale, by logs, or through a basis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._data.sample import pick
from ..._margins.law import Law
from ..._numerics.jet import Array, Jet, Value, any_jet, compose, value_of
from ..._numerics.ranges import least
from .predictors import Design, Predictors


class Stack(NamedTuple):
    """Components that have one law, and are alike in their `predictors`."""

    law: Law
    components: Sequence[int]
    predictors: Predictors
    #: What loc is measured from, with the axes (component, sample, 1), or None for zero.
    origin: Array | None
    #: Whether loc is held, and so is at the origin in every row.
    anchored: bool
    standardiser: type["Standardiser"]


class Standardiser:
    """z = (x - loc) / scale.

    `points` are x, the upper ends of intervals and the starts of risk. The last two may be None.
    """

    def __init__(
        self, stack: Stack, points: Sequence[Any], design: Design | None, observed: Value
    ) -> None:
        #: The law that z has, and the features of the variables that move it.
        self.law, self.design = stack.law, design
        self._stack, self._points, self._observed = stack, points, observed
        self._width = None if points[1] is None else points[1] - points[0]

    @classmethod
    def plan(cls, stack: Stack, points: Sequence[Any], *rest: Any) -> "Standardiser":
        inside = stack.anchored and stack.law.logarithm and least(from_origin(stack, points[0])) > 0
        return (LogStandardiser if inside else cls)(stack, points, *rest)

    def __call__(
        self, working: Array, samples: Any, design: Design | None, order: int
    ) -> tuple[Sequence[Value], Sequence[Value], Value, Value]:
        """The shapes, the points, the widths of intervals, and log(dz/dx) where x is observed."""
        *shapes, loc, log_scale = self._stack.predictors.at(working, design, order)
        negated = -log_scale
        inverse, points = np.exp(value_of(negated)), list(self._points)
        for k, x in enumerate(points):
            if x is not None:
                x = from_origin(self._stack, x, samples)
                points[k] = z = (x if self._stack.anchored else x - value_of(loc)) * inverse
                if order and any_jet(loc, negated):
                    local = Jet(z, {0: -inverse, 1: -z}, {(0, 1): inverse, (1, 1): z})
                    points[k] = compose(local, [loc, log_scale])
        width = None if self._width is None else np.exp(negated) * pick(self._width, samples)
        return shapes, points, width, negated * pick(self._observed, samples)


class LogStandardiser(Standardiser):
    """z = log(x) - log(scale), for a lifetime. An evaluation then takes no logs of its own."""

    def __init__(
        self, stack: Stack, points: Sequence[Any], design: Design | None, observed: Value
    ) -> None:
        super().__init__(stack, points, design, observed)
        assert stack.law.logarithm
        self.law = stack.law.logarithm
        if self._width is not None:
            self._width = np.log1p(self._width / from_origin(stack, points[0]))
        self._points = [x if x is None else np.log(from_origin(stack, x)) for x in points]
        self._jacobian = self._points[0] * -self._observed

    def __call__(
        self, working: Array, samples: Any, design: Design | None, order: int
    ) -> tuple[Sequence[Value], Sequence[Value], Value, Value]:
        *shapes, _, log_scale = self._stack.predictors.at(working, design, order)
        points = [x if x is None else pick(x, samples) - log_scale for x in self._points]
        width = None if self._width is None else pick(self._width, samples)
        return shapes, points, width, pick(self._jacobian, samples)


def from_origin(stack: Stack, x: Array, samples: Any = slice(None)) -> Array:
    x = pick(x, samples)
    return x if stack.origin is None else x - pick(stack.origin, samples)
