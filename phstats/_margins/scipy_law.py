"""Any continuous scipy law as a margin, with derivatives.

The density's come from its formula. They give the tails' in z, and in the shapes too where a tail
is an integral. Only the rest is differenced.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from scipy import special

from .._numerics.chebyshev import as_variables, interpolate
from .._numerics.complement import mirror
from .._numerics.differences import differentiate
from .._numerics.jet import Array, Jet, Value, any_jet, as_jet, compose, value_of
from .._numerics.ranges import within
from .._numerics.special import softplus
from .._numerics.stencil import smooth_scales
from .._numerics.subsets import recompute, shape_of
from .._numerics.tracing import takes_jets
from .._numerics.trapezoid import log_integral
from .law import TINY, nan_if_out_of_reach
from .outline import Outline, Stretch
from .scipy_anchors import BODIES
from .scipy_densities import DIFFERENCED_BY_POINT
from .scipy_internals import is_scipys_own
from .scipy_values import CUMULATIVE, LOG_CUMULATIVE, LOG_HAZARD, ScipyValues

#: Between these values of log H, the density's derivatives do not cancel against the tail's.
_BODY = (-300.0, 6.0)
#: The probabilities at which H is 1, and up to which a quantile function keeps a few digits.
_AT_ANCHOR, _HIGHEST = -np.expm1(-1.0), 1 - 1e-12
#: Where an interpolant is this near the log density, its derivatives are as good as differences.
_INTERPOLATED = 1e-9
#: The same for an integral and log H.
_INTEGRATED = 1e-7
#: With fewer points times arguments than this, interpolating costs more than it saves.
_MANY = 320


def _checked(
    jet: Jet, exact: Array, tolerance: float, slow: Callable[..., Value], *arguments: Value
) -> Jet:
    """`exact` with the derivatives of `jet` where their values agree, and else the `slow` way."""
    missed = ~(np.abs(jet.value - exact) < tolerance) & np.isfinite(exact)
    return recompute(Jet(exact, jet.first, jet.second), missed, slow, *arguments)


class ScipyLaw(ScipyValues):
    def _density_jet(self, z: Value, *shapes: Value) -> Jet | None:
        return self._tails.density_jet(z, *shapes)

    @cached_property
    def unimodal(self) -> bool:
        """With no shapes, a log-concave density gives a likelihood only one maximum."""
        if self.shapes or not is_scipys_own(self.dist):  # nothing is known of another's far tails
            return False
        z = np.linspace(max(self.bounds[0], -4.0), min(self.bounds[1], 4.0), 50)[1:-1]
        return bool((np.diff(self._density(z), 2) < 0).all())

    @cached_property
    def _costly_jets(self) -> bool:
        """Whether the density is differenced at each point, or a Bessel function in it is."""
        traced = takes_jets(self._density_jet, 1 + len(self.shapes))
        return not traced or self.name in DIFFERENCED_BY_POINT

    def log_density(self, z: Value, *shapes: Value) -> Value:
        if not any_jet(z, *shapes):
            return super().log_density(z, *shapes)
        self._require_differentiable(shapes)
        values = [value_of(x) for x in (z, *shapes)]
        width, shape_width = ((1, *shape_of(*x))[-1] for x in (values[:1], values[1:]))
        if not self._costly_jets or width * len(values) < _MANY or shape_width > 1:
            return self._pointwise_density(z, *shapes)

        def stretched(y: Value, *shapes: Value) -> Value:
            return self._pointwise_density(self._stretch.back(y), *shapes)

        jet = interpolate(stretched, self._stretch.forward(z), *shapes)
        exact = super().log_density(*values)
        return _checked(jet, exact, _INTERPOLATED, self._pointwise_density, z, *shapes)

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
        centre = super().log_density(np.atleast_1d(value_of(z)), *map(value_of, shapes))
        if not (finite := np.isfinite(centre)).any():
            return centre
        (jet,) = self._differentiate(lambda *x: self._density(*x)[None], centre[None], z, *shapes)
        return jet if finite.all() else np.where(finite, jet, centre)

    def _evaluate(self, wanted: Sequence[int], z: Value, *shapes: Value) -> list[Value]:
        if not any_jet(z, *shapes):
            return super()._evaluate(wanted, z, *shapes)
        (log,) = super()._evaluate([LOG_CUMULATIVE], value_of(z), *map(value_of, shapes))
        jets = self._from_density(max(wanted), log, z, *shapes)
        if within(log, *_BODY):
            return [jets[row] for row in wanted]
        far = ~((log > _BODY[0]) & (log < _BODY[1]))
        return [
            recompute(jets[row], far, partial(self._differenced_tail, row), z, *shapes)
            for row in wanted
        ]

    def _from_density(self, last: int, log: Array, z: Value, *shapes: Value) -> list[Jet]:
        """The rows up to `last` as jets, from the values of log H."""
        arguments = z, *shapes
        point, *seeds = as_variables(*arguments)
        jet = self._in_shapes(value_of(z), log, *seeds) if any_jet(*seeds) else Jet(log, {}, {})
        needs_density = isinstance(z, Jet) or last >= LOG_HAZARD
        density = self.log_density(point, *seeds) if needs_density else 0.0
        if isinstance(z, Jet):
            cumulative, known = np.exp(log), as_jet(density)
            first = jet.first | {0: np.exp(known.value + cumulative - log)}
            mixed = {
                (0, i): first[0] * (known.first.get(i, 0.0) + (cumulative - 1.0) * slope)
                for i, slope in first.items()
            }
            jet = Jet(log, first, jet.second | mixed)
        rows = [np.exp(jet), jet]
        if last >= LOG_HAZARD:
            log_hazard = density + rows[CUMULATIVE]
            rows += [log_hazard, log_hazard - jet]
        return [compose(row, arguments) for row in rows[: last + 1]]

    def _in_shapes(self, z: Array, log: Array, *shapes: Value) -> Jet:
        """The `log` cumulative hazard, with its derivatives in the shapes."""
        if not (self._tails.integrated and is_scipys_own(self.dist)):  # another's may have kinks
            return self._differenced_in_shapes(z, log, *shapes)
        jet = self._integrated_in_shapes(z, log, *shapes)
        return _checked(jet, log, _INTEGRATED, self._differenced_in_shapes, z, log, *shapes)

    def _integrated_in_shapes(self, z: Array, log: Array, *shapes: Value) -> Jet:
        """A tail that has no formula is differentiated under its integral."""

        def beyond(u: Array, start: Array, side: Array, *shapes: Value) -> Value:
            x = self._stretch.back(start + side * softplus(u))
            density = self._pointwise_density(x, *shapes) + self._stretch.log_slope(x)
            return np.where(np.isfinite(density), density + special.log_expit(u), -np.inf)

        start, side = self._stretch.forward(z), np.where(log > 0, 1.0, -1.0)
        with nan_if_out_of_reach():  # the outer nodes are where the density underflows
            log_depth = np.log(-log_integral(beyond, -8.0, 3.0, start, side, *shapes))
        return as_jet(np.where(side > 0, log_depth, mirror(log_depth)))

    def _differenced_in_shapes(self, z: Array, log: Array, *shapes: Value) -> Jet:
        def logs(z: Array, *shapes: Value) -> Array:
            return self._rows(z, *shapes, hazard=False)[LOG_CUMULATIVE, None]

        scales = self._tail_scales(logs, log[None], z, *shapes)
        return differentiate(logs, [z, *shapes], scales, log[None])[0]

    def _tail_scales(
        self, logs: Callable[..., Array], centre: Array, z: Array, *shapes: Value
    ) -> list[Value]:
        return smooth_scales(logs, centre, [z, *shapes], [1.0, *self._shape_scales(shapes)])

    def _differenced_tail(self, row: int, z: Value, *shapes: Value) -> Value:
        z, smooth = z + np.zeros(1), max(row, LOG_CUMULATIVE)
        level, centre = super()._evaluate([row, smooth], value_of(z), *map(value_of, shapes))
        if not np.isfinite(centre).any():
            return level

        def logs(*arguments: Value) -> Array:
            return self._rows(*arguments, hazard=row >= LOG_HAZARD)[smooth, None]

        (jet,) = self._differentiate(logs, centre[None], z, *shapes)
        return jet if row == smooth else np.where(level < TINY, level, jet.chain(*[level] * 3))

    def _differentiate(
        self, function: Callable[..., Array], centre: Array, z: Value, *shapes: Value
    ) -> list[Value]:
        point = value_of(z)
        low, high = self.support(*map(value_of, shapes))
        room = np.minimum(np.minimum(point - low, high - point), 1 + np.abs(point))
        scales = [np.where(room > 0, room, 1.0), *self._shape_scales(shapes)]
        scales = smooth_scales(function, centre, [z, *shapes], scales)
        return differentiate(function, [z, *shapes], scales, centre)

    @cached_property
    def _stretch(self) -> Stretch:
        return Stretch(*self.bounds)

    def rough_inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        probability = -np.expm1(-np.exp(log_cumulative))
        if not self._tails.has_quantiles:
            return Outline(self._density, self._stretch, *shapes).quantile(probability)
        quantile, valid = partial(self._tails.call, "ppf"), self.admits(*shapes)
        unknown = np.full(shape_of(probability, *shapes), np.nan)
        return recompute(unknown, valid, quantile, np.minimum(probability, _HIGHEST), *shapes)

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value] | None:
        shapes = tuple(shape + np.zeros(1) for shape in shapes)
        if self.name in BODIES and is_scipys_own(self.dist):
            z, variance = BODIES[self.name](*shapes)
            return z, -0.5 * np.log(variance)
        if not self._tails.has_quantiles:
            return Outline(self._density, self._stretch, *shapes).anchor(self.log_density)

        def stretched(*shapes: Value) -> list[Array]:
            z = self._tails.call("ppf", _AT_ANCHOR, *shapes)
            return [self._stretch.forward(z), self._tails.log_density(z, *shapes) + 1.0]

        y, log_hazard = differentiate(stretched, shapes, self._shape_scales(shapes))
        return self._stretch.back(y), log_hazard
