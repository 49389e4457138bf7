"""The predictors of a law with a `Transformation`: its basis is a design, planned once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._data.sample import Sample, pick
from ..._margins.chart import Transformation
from ..._numerics.jet import Array, Jet, Value
from ..model.predictor import Predictor
from ..model.specification import Specification
from .predictors import FIRST_VARIABLE, Design, Predictors
from .standardisers import Stack, Standardiser


class TransformedPredictors(Predictors):
    """It has a variable for the slope at x, then for the value at each kind of point."""

    def __init__(
        self,
        spec: Specification,
        names: Sequence[Sequence[str]],
        predictors: Sequence[Sequence[Predictor]],
        transformation: Transformation,
        sample: Sample,
    ) -> None:
        count, self._basis = transformation.size, transformation.basis
        kept = [(*own[: -2 - count], *own[-2:]) for own in names]
        super().__init__(spec, kept, predictors, transformation.law)
        places = [[spec.positions[name] for name in own[-2 - count : -2]] for own in names]
        self._coefficients, self._first = np.array(places), len(self.rows)
        self._kinds = [True, sample.upper is not None, sample.at_risk is not None]
        for k in range(1 + sum(self._kinds)):
            start = self.positions.shape[1]
            self.rows.append(slice(self._width + k * count, self._width + (k + 1) * count))
            self.spans.append(slice(start, start + count))
            self.positions = np.hstack([self.positions, self._coefficients])

    def with_basis(self, design: Design | None, x: Array, *others: Array | None) -> Design:
        """Add the basis at x, the upper limits and the starts of risk, which may be None."""
        x = np.nan_to_num(x, nan=1.0)
        bases = [
            self._basis(x if own is None else np.where(np.isnan(own), x, own), 0)
            for own, wanted in zip((x, *others), self._kinds)
            if wanted
        ]
        added = np.moveaxis(np.concatenate([self._basis(x, 1), *bases]), 0, 2)
        features, offsets = design or (np.empty((1, 1, 0, 1)), [])
        shape = len(x), max(features.shape[1], x.shape[1]), x.shape[2]
        parts = [np.broadcast_to(p, (*shape[:2], p.shape[2], shape[2])) for p in (features, added)]
        offsets = [None if offset is None else np.broadcast_to(offset, shape) for offset in offsets]
        return Design(np.concatenate(parts, axis=2), offsets)

    def transformed(
        self, working: Array, design: Design, order: int
    ) -> tuple[list[Value], Value, list[Value]]:
        """The simpler law's shapes, the slope at x, and the three kinds of point or None."""
        *shapes, intercept, _, _ = self.at(working, design, order)
        coefficients, sums = working[:, self._coefficients].transpose(1, 0, 2), []
        for number, rows in enumerate(self.rows[self._first :], self._first):
            total = (coefficients[:, :, None] @ design.features[:, :, rows])[:, :, 0]
            sums.append(Jet.variable(total, FIRST_VARIABLE[order] + number) if order else total)
        slope, *values = sums
        return shapes, slope, [values.pop(0) + intercept if own else None for own in self._kinds]


class BasisStandardiser(Standardiser):
    """z is a linear combination of functions of x."""

    def __init__(
        self, stack: Stack, points: Sequence[Any], design: Design | None, observed: Value
    ) -> None:
        assert isinstance(stack.predictors, TransformedPredictors)
        self._predictors = stack.predictors
        super().__init__(stack, points, self._predictors.with_basis(design, *points), observed)

    def __call__(
        self, working: Array, samples: Any, design: Design | None, order: int
    ) -> tuple[Sequence[Value], Sequence[Value], Value, Value]:
        assert design
        shapes, slope, (z, upper, at_risk) = self._predictors.transformed(working, design, order)
        upper, width = (None, None) if self._width is None else (upper, upper - z)
        return shapes, (z, upper, at_risk), width, np.log(slope) * pick(self._observed, samples)
