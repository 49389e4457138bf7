"""What the laws that are built on another law have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter
from .chart import Chart, Transformation
from .law import Law


def prepend_shapes(own: Sequence[Parameter], baseline: Law) -> tuple[Parameter, ...]:
    """List `own`, then the baseline's shapes, with ``baseline_`` before any name in use."""
    shapes = list(own)
    for shape in baseline.shapes:
        while shape.name in [earlier.name for earlier in shapes]:
            shape = replace(shape, name=f"baseline_{shape.name}")
        shapes.append(shape)
    return tuple(shapes)


@dataclass(frozen=True)
class Wrapper(Law):
    """A law with `own_shapes`, then those of a baseline, whose support and traits it keeps."""

    baseline: Law

    @property
    def own_shapes(self) -> tuple[Parameter, ...]:
        return ()

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        return prepend_shapes(self.own_shapes, self.baseline)

    @cached_property
    def _own(self) -> int:
        return len(self.own_shapes)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.baseline.bounds

    @property
    def exact_derivatives(self) -> bool:
        return self.baseline.exact_derivatives

    @property
    def costly_tails(self) -> bool:
        return self.baseline.costly_tails

    @property
    def held(self) -> Mapping[str, float]:
        return self.baseline.held

    @property
    def covariate_shape(self) -> str | None:
        pairs = zip(self.baseline.shapes, self.shapes[self._own :])
        return {old.name: new.name for old, new in pairs}.get(self.baseline.covariate_shape or "")

    def for_data(self, events: Array, weights: Array | None) -> Law:
        baseline = self.baseline.for_data(events, weights)
        return self if baseline is self.baseline else replace(self, baseline=baseline)

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        return self.baseline.support(*shapes[self._own :])

    def admits(self, *shapes: Value) -> Value:
        valid = self.baseline.admits(*shapes[self._own :])
        for parameter, value in zip(self.shapes[: self._own], shapes):
            valid = valid & parameter.admits(value)
        return valid

    def _baseline_guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return self.baseline.guesses(x) if self.baseline.shapes else [()]


class Distortion(Wrapper):
    """Its survival function is a function of the baseline's, however that is parametrised."""

    @cached_property
    def logarithm(self) -> Law | None:
        return self.baseline.logarithm and replace(self, baseline=self.baseline.logarithm)

    @property
    def chart(self) -> Chart | None:
        chart = self.baseline.chart
        return chart and replace(chart, law=replace(self, baseline=chart.law))

    @property
    def transformation(self) -> Transformation | None:
        inner = self.baseline.transformation
        return inner and inner._replace(law=replace(self, baseline=inner.law))
