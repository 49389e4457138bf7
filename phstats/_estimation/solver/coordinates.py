"""The coordinates in which a fit moves one margin.

Shapes trade off against loc and scale along a curved ridge. So loc and scale are not searched
themselves: the search moves the law's anchor, and the gaps between the data and any finite end
of the support. All of it is in the data's own units, at the mean covariates.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._data.sample import own
from ..._dependence.dependence import Values
from ..._margins.anchor import anchor
from ..._margins.law import Margin
from ..._numerics.jet import Array, Value
from ..likelihood.likelihood import Column, Inputs
from ..model.model import Model
from .empirical import EmpiricalMargin

#: The least gap, as a share of the offset of its logarithm.
_LEAST_GAP = 1e-9


class MarginCoordinates:
    def __init__(
        self,
        model: Model,
        j: int,
        empirical: EmpiricalMargin,
        fixed: Mapping[str, Value],
        size: int,
    ) -> None:
        self.law, self.names, self.effect = model.working_law(j), model.names[j], model.effect(j)
        names, law = self.names, self.law
        # Where covariates needed a shape that multiplies the hazard, it has no name and is 1.
        self.shape_names = ("",) * (len(law.shapes) - len(names.shapes)) + names.shapes
        self.fixed = {"": np.float64(1.0), **fixed}
        self._own_law = model.laws[j]
        #: Whether a free parameter takes up the hazard ratio at the mean covariates.
        self.absorbs = (
            self.effect == "hazard" and (model.hazard_intercept(j) or "") not in self.fixed
        )
        self.free_loc, self.free_scale = names.loc not in fixed, names.scale not in fixed
        self.spread, self.centre = empirical.spread, empirical.centre
        self.log_spread = np.log(empirical.spread)
        self.units = (empirical.spread if self.effect == "location" else 1.0) / empirical.deviation
        #: For each coordinate that is a gap: -1 or 1 for its side, and that end of the support.
        self.gaps = self._choose_gaps(empirical)
        # As a gap widens, shapes follow a power of it: a straight line on plain log scales.
        self.shapes = [replace(shape, offset=0.0) if self.gaps else shape for shape in law.shapes]
        extremes = {-1: empirical.lowest, 1: empirical.highest}
        if not self.free_loc:
            self.origin = np.full((1, 1), fixed[names.loc])
        else:
            self.origin = extremes[self.gaps[names.loc][0]] if self.gaps else empirical.middle
        self.extremes = {side: extremes[side] - self.origin for side, _ in self.gaps.values()}
        # Where the density is finite at an end, the maximum is at no gap: the offset reaches it.
        self.offset = empirical.spread / size
        self.least_gaps = {
            side: np.maximum(_LEAST_GAP * self.offset, 4 * np.spacing(np.abs(extremes[side])))
            for side in self.extremes
        }

    def _choose_gaps(self, empirical: EmpiricalMargin) -> dict[str, tuple[int, float]]:
        ends = [
            (side, end)
            for side, end, extreme in zip(
                (-1, 1), self.law.bounds, (empirical.lowest, empirical.highest)
            )
            if np.isfinite(end) and np.isfinite(extreme).all()
            # An end that covariates move has no one gap.
            if self.effect in (None, "hazard") or (self.effect == "scale" and end == 0)
        ]
        if self.free_loc:
            return dict(zip((self.names.loc, self.names.scale)[: 1 + self.free_scale], ends))
        return dict(zip([self.names.scale] * self.free_scale, (pair for pair in ends if pair[1])))

    @property
    def column(self) -> Column:
        return Column(self.law, self.effect, self.origin, self.centre)

    @property
    def soft_shapes(self) -> list[str]:
        """The free shapes that reach their lower edge at a finite slope."""
        pairs = zip(self.shape_names, self.shapes)
        return [name for name, shape in pairs if shape.offset and name not in self.fixed]

    def bounds(self) -> dict[str, tuple[Value, Value]]:
        found = {
            name: (shape.to_search(shape.search[0]), shape.to_search(shape.search[1]))
            for name, shape in zip(self.shape_names, self.shapes)
        }
        for name, (side, _) in self.gaps.items():
            # Past this, rounding hides what is left of the likelihood's slope.
            widest = 1e4 if self.law.exact_derivatives else 1e3
            gaps = self.least_gaps[side], widest * self.spread
            found[name] = np.log1p(gaps[0] / self.offset), np.log1p(gaps[1] / self.offset)
        return found

    def _shift(self, coefficients: Values, samples: Any) -> Value:
        return sum(mean * value for mean, value in zip(own(self.centre, samples), coefficients))

    def inputs(self, point: Mapping[str, Value], samples: Any) -> Inputs:
        """The likelihood's parameters at a `point`, whose coordinates may be jets."""
        names, fixed = self.names, self.fixed
        coefficients = [
            point[name] * unit if name in point else fixed[name]
            for name, unit in zip(names.coefficients, own(self.units, samples))
        ]
        shapes = [
            shape.from_search(point[name]) if name in point else fixed[name]
            for name, shape in zip(self.shape_names, self.shapes)
        ]
        loc = 0.0
        log_scale: Value = None if self.free_scale else np.log(fixed[names.scale])
        if self.effect == "hazard" and not self.absorbs:
            shapes[0] = shapes[0] * np.exp(self._shift(coefficients, samples))
        elif self.effect == "location" and not self.free_loc:
            loc = self._shift(coefficients, samples)
        elif self.effect == "scale" and not self.free_scale:
            log_scale = log_scale + self._shift(coefficients, samples)
        if self.gaps:
            loc, log_scale = self._place_by_gaps(point, samples, shapes, log_scale)
        elif self.free_loc or self.free_scale:
            z, log_hazard = anchor(self.law, shapes)
            if self.free_scale:
                log_width = point[names.scale] + own(self.log_spread, samples)
                log_scale = log_width + self._log_steepness(z, log_hazard)
            else:
                log_width = log_scale - log_hazard
            if self.free_loc:
                loc = np.exp(log_width) * (point[names.loc] - z * np.exp(log_hazard))
        return Inputs(shapes, loc, log_scale, coefficients)

    def _log_steepness(self, z: Value, log_hazard: Value) -> Value:
        """With loc held at the start of the support, scale moves the anchor; else its hazard."""
        return -np.log(z) if not self.free_loc and self.law.bounds[0] >= 0 else log_hazard

    def _place_by_gaps(
        self, point: Mapping[str, Value], samples: Any, shapes: Values, log_scale: Value
    ) -> tuple[Value, Value]:
        """Pin two points of the standard law, or one if the scale is held, to the data's axis."""
        offset = own(self.offset, samples)
        pins = [
            (end, own(self.extremes[side], samples) + side * offset * np.expm1(point[name]))
            for name, (side, end) in self.gaps.items()
        ]
        if not self.free_loc:
            pins.insert(0, (0.0, 0.0))
        elif self.free_scale and len(pins) == 1:
            growth = np.exp(point[self.names.scale])
            pins.append(
                (anchor(self.law, shapes)[0], own(self.spread, samples) * (growth - 1 / growth))
            )
        (z, x), (other_z, other_x) = pins[0], pins[-1]
        if self.free_scale:
            log_scale = np.log((other_x - x) / (other_z - z))
        return x - np.exp(log_scale) * z if z else x, log_scale

    def point(self, inputs: Inputs) -> dict[str, Value]:
        """The inverse of `inputs`, for all samples. It has entries for held parameters too."""
        names, (shapes, loc, log_scale, coefficients) = self.names, inputs
        point = {
            n: value / unit for n, value, unit in zip(names.coefficients, coefficients, self.units)
        }
        for name, shape, value in zip(self.shape_names, self.shapes, shapes):
            point[name] = shape.to_search(value)
        if self.free_loc + self.free_scale > len(self.gaps):
            z, log_hazard = anchor(self.law, shapes)
            position = loc + np.exp(log_scale) * z
            point[names.loc] = position * np.exp(log_hazard - log_scale)
            point[names.scale] = log_scale - self.log_spread - self._log_steepness(z, log_hazard)
            if self.gaps:
                point[names.scale] = np.arcsinh(position / (2 * self.spread))
        for name, (side, end) in self.gaps.items():
            gap = side * (loc + np.exp(log_scale) * end - self.extremes[side])
            point[name] = np.log1p(np.maximum(gap, 0.0) / self.offset)
        return point

    def natural(self, inputs: Inputs, samples: Any) -> dict[str, Value]:
        """The parameters as users know them: at covariates of zero."""
        shapes, loc, log_scale, coefficients = inputs
        shift = self._shift(coefficients, samples)
        loc = (loc - shift if self.effect == "location" else loc) + own(self.origin, samples)
        scale = np.exp(log_scale - shift if self.effect == "scale" else log_scale)
        shapes = shapes[len(shapes) - len(self.names.shapes) :]
        if self.absorbs:
            at_mean = Margin(self._own_law, shapes, loc, scale)
            _, shapes, loc, scale = self._own_law.with_hazard_ratio(-shift, at_mean)
        names = *self.names.all, *self.names.coefficients
        return dict(zip(names, (*shapes, loc, scale, *coefficients)))

    def is_spike(self, name: str, coordinate: Array, slope: Array, samples: Any) -> Array:
        """Whether the likelihood still grows with -log(gap) as a gap closes."""
        least = np.ravel(own(self.least_gaps[self.gaps[name][0]] / self.offset, samples))
        closed = coordinate <= np.log1p(100 * least)
        return closed & (slope * coordinate < -np.maximum(1e-6, 100 * least))
