"""The derivatives of a scipy law's log density: through its formula, or else by differences."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .._numerics.chebyshev import interpolate
from .._numerics.differences import differentiate
from .._numerics.jet import Array, Jet, Value, any_jet, value_of
from .._numerics.stencil import smooth_scales
from .._numerics.subsets import recompute, shape_of
from .._numerics.tracing import takes_jets
from .law import nan_if_out_of_reach
from .outline import Stretch
from .scipy_densities import COSTLY_JETS
from .scipy_values import ScipyValues

#: Where an interpolant is this near a logarithm, its derivatives are as good as differences.
_INTERPOLATED = 1e-9
#: With fewer points times arguments than this, interpolating costs more than it saves.
_MANY = 320


def many_points(z: Value, *shapes: Value) -> bool:
    """Whether enough points share their shapes for an interpolant to pay."""
    values = [value_of(x) for x in (z, *shapes)]
    width, shape_width = ((1, *shape_of(*x))[-1] for x in (values[:1], values[1:]))
    return width * len(values) >= _MANY and shape_width == 1


class ScipyDensityJets(ScipyValues):
    def _density_jet(self, z: Value, *shapes: Value) -> Jet | None:
        return self._tails.density_jet(z, *shapes)

    @cached_property
    def _costly_jets(self) -> bool:
        """Whether the density is differenced at each point, or its formula is as costly."""
        traced = takes_jets(self._density_jet, 1 + len(self.shapes))
        return not traced or self.name in COSTLY_JETS

    def log_density(self, z: Value, *shapes: Value) -> Value:
        if not any_jet(z, *shapes):
            return super().log_density(z, *shapes)
        self._require_differentiable(shapes)
        if not (self._costly_jets and many_points(z, *shapes)):
            return self._pointwise_density(z, *shapes)
        exact = super().log_density(*map(value_of, (z, *shapes)))
        return self._interpolated(self._pointwise_density, exact, z, *shapes)

    def _interpolated(
        self, pointwise: Callable[..., Value], exact: Array, z: Value, *shapes: Value
    ) -> Value:
        """The jets of a function whose `exact` values are known, from its jets at a few points."""

        def stretched(y: Value, *shapes: Value) -> Value:
            return pointwise(self._stretch.back(y), *shapes)

        jet = interpolate(stretched, self._stretch.forward(z), *shapes)
        missed = ~(np.abs(jet.value - exact) < _INTERPOLATED) & np.isfinite(exact)
        return recompute(Jet(exact, jet.first, jet.second), missed, pointwise, z, *shapes)

    def _pointwise_density(self, z: Value, *shapes: Value) -> Value:
        jet = self._density_jet(z, *shapes)
        if not isinstance(jet, Jet):
            return self._differenced_density(z, *shapes)
        values = [value_of(shape) for shape in shapes]
        low, high = self.support(*values)
        sound = self.admits(*values) & (z > low) & (z < high)
        sound &= jet.value > self._tails.least_log_density
        sound &= np.isfinite(sum(jet.second.values(), jet.value))
        return recompute(jet, ~sound, self._differenced_density, z, *shapes)

    def _differenced_density(self, z: Value, *shapes: Value) -> Value:
        density = super().log_density
        centre = density(np.atleast_1d(value_of(z)), *map(value_of, shapes))
        if not (finite := np.isfinite(centre)).any():
            return centre
        with nan_if_out_of_reach():
            (jet,) = self._differentiate(lambda *x: density(*x)[None], centre[None], z, *shapes)
        return jet if finite.all() else np.where(finite, jet, centre)

    def _differentiate(
        self, function: Callable[..., Array], centre: Array, z: Value, *shapes: Value
    ) -> list[Value]:
        point = value_of(z)
        low, high = self.support(*map(value_of, shapes))
        room = np.minimum(np.minimum(point - low, high - point), 1 + np.abs(point))
        scales = [np.where(room > 0, room, 1.0), *self._shape_scales(shapes)]

        def within_support(z: Array, *shapes: Value) -> Array:
            """A value at a held end of the support stays there as the parameters move."""
            return function(np.where(room > 0, z, point), *shapes)

        scales = smooth_scales(within_support, centre, [z, *shapes], scales)
        return differentiate(within_support, [z, *shapes], scales, centre)

    @cached_property
    def _stretch(self) -> Stretch:
        return Stretch(*self.bounds)
