"""The derivatives of a scipy law's hazards.

In the body, the density gives those in z, and those in the shapes are differenced. A tail that is
far out, or that has no formula, is differentiated under its integral. Where tails are costly, many
points in the body share an interpolant of the derivatives in the shapes.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .._numerics.blocks import slices
from .._numerics.differences import differentiate
from .._numerics.jet import Array, Jet, Value, any_jet, as_jet, as_variables, compose, value_of
from .._numerics.ranges import within
from .._numerics.special import LOG_2, log_cdf
from .._numerics.stencil import smooth_scales
from .._numerics.subsets import merge, take
from .law import nan_if_out_of_reach
from .mills_ratio import CONVERGED, STEPS, log_mills_jet
from .scipy_density_jets import ScipyDensityJets, many_points
from .scipy_tails import tail_rows
from .scipy_values import CUMULATIVE, LOG_CUMULATIVE, LOG_HAZARD

#: Between these values of log H, the density's derivatives do not cancel against the tail's.
_BODY = (-300.0, 6.0)
#: An integral's jets take some kilobytes for each point.
_CHUNK = 4096

#: From the wanted rows, the values of log H, z and the shapes, to those rows as jets.
_Method = Callable[..., list[Jet]]


class ScipyTailJets(ScipyDensityJets):
    def _evaluate(self, wanted: Sequence[int], z: Value, *shapes: Value) -> list[Value]:
        if not any_jet(z, *shapes):
            return super()._evaluate(wanted, z, *shapes)
        self._require_differentiable(shapes)
        log, *exact = super()._evaluate([LOG_CUMULATIVE, *wanted], *map(value_of, (z, *shapes)))
        smooth = self._tails.trusted  # another's density may have kinks, which no rule follows
        integrated = smooth and self._tails.integrated and any_jet(*shapes)
        seeds = as_variables(z, *shapes)
        if within(log, *_BODY) and (not integrated or many_points(z, *shapes)):
            jets = self._from_density(wanted, log, *seeds)
        else:
            body, inside = (log > _BODY[0]) & (log < _BODY[1]), np.isfinite(log)
            at_start = np.isfinite(exact[-1]) & (wanted[-1] >= LOG_HAZARD)
            methods: list[tuple[_Method, Array]] = [
                (self._from_density, body & (not integrated)),
                *((partial(self._from_integral, step), inside & smooth) for step in STEPS[:2]),
                (self._from_density, body),
                (self._from_differences, inside | at_start),
            ]
            jets = _in_turn(methods, wanted, log, *seeds)
        return [compose(Jet(x, jet.first, jet.second), (z, *shapes)) for x, jet in zip(exact, jets)]

    def _from_density(
        self, wanted: Sequence[int], log: Array, z: Value, *shapes: Value
    ) -> list[Jet]:
        """Each argument that is a jet is the variable of its position."""
        jet = self._in_shapes(value_of(z), log, *shapes) if any_jet(*shapes) else Jet(log, {}, {})
        hazard = max(wanted) >= LOG_HAZARD
        density = self.log_density(z, *shapes) if hazard or isinstance(z, Jet) else 0.0
        if isinstance(z, Jet):
            cumulative, known = np.exp(log), as_jet(density)
            first = jet.first | {0: np.exp(known.value + cumulative - log)}
            mixed = {
                (0, i): first[0] * (known.first.get(i, 0.0) + (cumulative - 1.0) * slope)
                for i, slope in first.items()
            }
            jet = Jet(log, first, jet.second | mixed)
        rows = [np.exp(jet), jet]
        if hazard:
            log_hazard = density + rows[CUMULATIVE]
            rows += [log_hazard, log_hazard - jet]
        return [rows[row] for row in wanted]

    def _in_shapes(self, z: Array, log: Array, *shapes: Value) -> Jet:
        """The `log` cumulative hazard, with its derivatives in the shapes."""

        def pointwise(z: Array, *shapes: Value) -> Value:
            """Each point is given shapes of its own, so that it shares no interpolant."""
            return self._evaluate([LOG_CUMULATIVE], z, *(s + np.zeros_like(z) for s in shapes))[0]

        def logs(z: Array, *shapes: Value) -> Array:
            return self._rows(z, *shapes, hazard=False)[LOG_CUMULATIVE, None]

        if self._tails.worth_interpolating and many_points(z, *shapes):
            return as_jet(self._interpolated(pointwise, log, z, *shapes))
        scales = self._tail_scales(logs, log[None], z, *shapes)
        return differentiate(logs, [z, *shapes], scales, log[None])[0]

    def _tail_scales(
        self, logs: Callable[..., Array], centre: Array, z: Array, *shapes: Value
    ) -> list[Value]:
        return smooth_scales(logs, centre, [z, *shapes], [1.0, *self._shape_scales(shapes)])

    def _from_integral(
        self, step: float, wanted: Sequence[int], log: Array, z: Value, *shapes: Value
    ) -> list[Jet]:
        """By the Mills ratio of the smaller tail. NaN where a rule of this `step` misses log H."""

        def density(*arguments: Value) -> Value:
            jets = any_jet(*arguments)
            return (self._pointwise_density if jets else self._tails.log_density)(*arguments)

        upper, (low, high) = log > np.log(LOG_2), self.support(*shapes)
        start, ends = density(z, *shapes), (np.where(upper, high, low), np.where(upper, low, high))
        with nan_if_out_of_reach():  # the outer nodes are where the density underflows
            ratio = log_mills_jet(density, step, z, start, *ends, *shapes)
        exact = np.where(upper, -np.exp(log), log_cdf(log))
        agrees = np.abs(ratio.value + value_of(start) - exact) < CONVERGED - 1e-13 * exact
        ratio = ratio + np.where(agrees, 0.0, np.nan)
        rows = tail_rows(ratio + start, ratio, start, upper)
        return [rows[row] for row in wanted]

    def _from_differences(
        self, wanted: Sequence[int], log: Array, z: Value, *shapes: Value
    ) -> list[Jet]:
        smooth = [max(row, LOG_CUMULATIVE) for row in wanted]

        def logs(*arguments: Value) -> Array:
            return self._rows(*arguments, hazard=max(wanted) >= LOG_HAZARD)[smooth]

        jets = self._differentiate(logs, logs(*map(value_of, (z, *shapes))), z, *shapes)
        return [np.exp(jet) if row == CUMULATIVE else jet for row, jet in zip(wanted, jets)]


def _in_turn(
    methods: Sequence[tuple[_Method, Array]], wanted: Sequence[int], log: Array, *arguments: Value
) -> list[Jet]:
    """Each method takes the points that it suits, of those that are still NaN."""
    left, parts = np.ones(log.shape, bool), []
    for method, suits in methods:
        places = np.flatnonzero(left & suits)
        for part in slices(len(places), _CHUNK) if len(places) else ():
            index = places[part]
            z, *shapes = take(arguments, log.shape, index)
            rows = method(wanted, log.take(index), z + np.zeros(len(index)), *shapes)
            left.flat[index] = np.isnan(rows[0].value)
            parts.append([(index, row) for row in rows])
    return [as_jet(merge(log.shape, [part[k] for part in parts])) for k in range(len(wanted))]
