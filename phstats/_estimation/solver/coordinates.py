"""The coordinates in which a fit moves one margin.

Shapes trade off against loc and scale along a curved ridge. So loc and scale are not searched
themselves: the search moves the law's anchor, and the gaps between the data and any finite end
of the support. All of it is in the data's own units, at the mean covariates.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._data.sample import own
from ..._dependence.dependence import Values
from ..._margins.anchor import anchor
from ..._margins.law import Law
from ..._numerics.jet import Array, Value
from ..model.model import Names
from .empirical import EmpiricalMargin
from .shapes import searched_shapes, sure_ends

#: The least gap, as a share of the offset of its logarithm.
_LEAST_GAP = 1e-9
#: The bound of the coordinate of a scale. Farther out, second derivatives would underflow.
REMOTE = 320.0
#: A density that grows as a lesser power of 1 / gap is taken for a cusp of finite height.
_LEAST_POWER = 2e-3


class Inputs(NamedTuple):
    """A margin's working values: its shapes, loc measured from its origin, and the log scale."""

    shapes: Values
    loc: Value
    log_scale: Value


class MarginCoordinates:
    def __init__(
        self,
        law: Law,
        names: Names,
        empirical: EmpiricalMargin,
        size: int,
        free: Collection[str],
        varying: Collection[str],
        origin: Array | None,
        near: Mapping[str, float],
    ) -> None:
        """It moves the parameters in `free`, and covariates move those in `varying`.

        The others are held, or shared with a margin that moves them. Such a loc has an `origin`.
        An end of the support is a gap if it is finite whenever the shapes in `near` are as given.
        A loc in `near` is the origin.
        """
        self.law, self.names, self.free, self.varying = law, names, free, varying
        self.free_loc, self.free_scale = names.loc in free, names.scale in free
        self.spread, self.log_spread = empirical.spread, np.log(empirical.spread)
        #: For each coordinate that is a gap: -1 or 1 for its side, and its value in `sure_ends`.
        self.gaps = self._choose_gaps(empirical, near)
        self.empirical = empirical
        # As a gap widens, shapes follow a power of it: a straight line on plain log scales.
        self.shapes = searched_shapes(law, bool(self.gaps))
        extremes = {-1: empirical.lowest, 1: empirical.highest}
        if origin is None and self.gaps:
            origin = extremes[self.gaps[names.loc][0]]
        elif origin is None:
            origin = np.array([[near[names.loc]]]) if names.loc in near else empirical.median
        self.origin = origin
        self.extremes = {side: extremes[side] - self.origin for side, _ in self.gaps.values()}
        # Where the density is finite at an end, the maximum is at no gap: the offset reaches it.
        self.offset = empirical.spread / size
        # An end is loc plus a multiple of scale, so it is rounded as coarsely as a distant loc.
        # Its distance from loc loses more digits, on the way through the log of another gap.
        least, loc = _LEAST_GAP * self.offset, near.get(names.loc)
        if self.gaps and loc is not None:
            distance = np.abs(empirical.median - loc) * self.free_loc
            least = np.maximum(least, 8 * math.ulp(loc) + 256 * np.spacing(distance))
        self.least_gaps = {
            side: np.maximum(least, 4 * np.spacing(np.abs(extremes[side])))
            for side in self.extremes
        }

    def _choose_gaps(
        self, empirical: EmpiricalMargin, near: Mapping[str, float]
    ) -> dict[str, tuple[int, float]]:
        shapes, support = self.names.shapes, self.law.bounds
        if not any(name in self.varying for name in shapes):
            support = sure_ends(self.law, tuple(map(near.get, shapes)))
        ends = [
            (side, end)
            for side, end, extreme in zip((-1, 1), support, (empirical.lowest, empirical.highest))
            if not math.isinf(end) and np.isfinite(extreme).all()
            # An end that covariates move has no one gap.
            if self.names.loc not in self.varying
            and (end == 0 or self.names.scale not in self.varying)
        ]
        if self.free_loc:
            return dict(zip((self.names.loc, self.names.scale)[: 1 + self.free_scale], ends))
        return dict(
            zip([self.names.scale] * self.free_scale, (pair for pair in ends if abs(pair[1]) > 0))
        )

    @property
    def soft_shapes(self) -> list[str]:
        """The free shapes that reach their lower edge at a finite slope."""
        pairs = zip(self.names.shapes, self.shapes)
        return [name for name, shape in pairs if shape.offset and name in self.free]

    def bounds(self) -> dict[str, tuple[Value, Value]]:
        found = {
            name: (shape.to_search(shape.search[0]), shape.to_search(shape.search[1]))
            for name, shape in zip(self.names.shapes, self.shapes)
        }
        found[self.names.scale] = -REMOTE, REMOTE
        for name, (side, _) in self.gaps.items():
            # Past this, rounding hides what is left of the likelihood's slope.
            widest = 1e4 if self.law.exact_derivatives else 1e3
            values = self.empirical.values  # an outlier widens a law by its share of the range
            width = np.maximum(self.spread, np.ptp(values, -1, keepdims=True) / values.shape[-1])
            gaps = self.least_gaps[side], widest * width
            found[name] = np.log1p(gaps[0] / self.offset), np.log1p(gaps[1] / self.offset)
        return found

    def inputs(
        self, point: Mapping[str, Value], samples: Any, known: Mapping[str, Value]
    ) -> Inputs:
        """The working values at a `point`, which may hold jets. `known` has those not `free`."""
        names = self.names
        shapes = [
            shape.from_search(point[name]) if name in self.free else known[name]
            for name, shape in zip(names.shapes, self.shapes)
        ]
        loc, log_scale = known.get(names.loc), known.get(names.scale)
        if self.gaps:
            loc, log_scale = self._place_by_gaps(point, samples, shapes, loc, log_scale)
        elif self.free_loc or self.free_scale:
            z, log_hazard = anchor(self.law, shapes)
            if self.free_scale:
                log_width = point[names.scale] + own(self.log_spread, samples)
                log_scale = log_width + self._log_steepness(z, log_hazard)
            else:
                log_width = log_scale - log_hazard
            if self.free_loc:
                loc = np.exp(log_width) * (point[names.loc] - z * np.exp(log_hazard))
        return Inputs(shapes, loc, log_scale)

    def _log_steepness(self, z: Value, log_hazard: Value) -> Value:
        """With loc held at the start of the support, scale moves the anchor; else its hazard."""
        if self.free_loc or self.law.bounds[0] < 0:
            return log_hazard
        if self.empirical.sample.entry is not None:  # it may sink below the data, and underflow
            z = np.where(z > 1e-30, z, 0.0) + 1e-3
        return -np.log(z)

    def _end(self, side: int, end: float, shapes: Values) -> Value:
        """A gap's end of the standard support, which may move with the shapes."""
        return end if end == self.law.bounds[side > 0] else self.law.support(*shapes)[side > 0]

    def _place_by_gaps(
        self, point: Mapping[str, Value], samples: Any, shapes: Values, loc: Value, log_scale: Value
    ) -> tuple[Value, Value]:
        """Pin two points of the standard law, or one if the scale is held, to the data's axis."""
        offset = own(self.offset, samples)
        pins = [
            (
                self._end(side, end, shapes),
                own(self.extremes[side], samples) + side * offset * np.expm1(point[name]),
            )
            for name, (side, end) in self.gaps.items()
        ]
        if not self.free_loc:
            pins.insert(0, (0.0, loc))
        elif self.free_scale and len(pins) == 1:
            position = np.sinh(point[self.names.scale]) * (2 * own(self.spread, samples))
            pins.append((anchor(self.law, shapes)[0], position))
        (z, x), (other_z, other_x) = pins[0], pins[-1]
        if self.free_scale:
            log_scale = np.log((other_x - x) / (other_z - z))
        return x if isinstance(z, float) and z == 0 else x - np.exp(log_scale) * z, log_scale

    def point(self, inputs: Inputs) -> dict[str, Value]:
        """The inverse of `inputs`, for all samples."""
        names, (shapes, loc, log_scale), point = self.names, inputs, {}
        for name, shape, value in zip(self.names.shapes, self.shapes, shapes):
            point[name] = shape.to_search(value)
        if self.free_loc + self.free_scale > len(self.gaps):
            z, log_hazard = anchor(self.law, shapes)
            position = loc + np.exp(log_scale) * z
            point[names.loc] = position * np.exp(log_hazard - log_scale)
            point[names.scale] = log_scale - self.log_spread - self._log_steepness(z, log_hazard)
            if self.gaps:
                point[names.scale] = np.arcsinh(position / (2 * self.spread))
        for name, (side, end) in self.gaps.items():
            gap = side * (
                loc + np.exp(log_scale) * self._end(side, end, shapes) - self.extremes[side]
            )
            point[name] = np.log1p(np.maximum(gap, 0.0) / self.offset)
        return {name: point[name] for name in self.free}

    def is_spike(self, name: str, coordinate: Array, slope: Array, samples: Any) -> Array:
        """Whether the likelihood still grows with -log(gap) as a gap closes."""
        least = np.ravel(own(self.least_gaps[self.gaps[name][0]] / self.offset, samples))
        closed = coordinate <= np.log1p(100 * least)
        return closed & (slope * coordinate < -np.maximum(_LEAST_POWER, 100 * least))
