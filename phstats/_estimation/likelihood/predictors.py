"""The parameters of some components by row, as jets in their intercepts and linear predictors.

The likelihood takes *working* values of the free parameters: a shape as it is, loc measured from
an origin, the log of the scale, and coefficients of the orthogonalised covariates.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..._margins.law import Law
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter
from ..._numerics.products import combine
from ..model.predictor import Predictor, shifted
from ..model.specification import Specification

#: By the order of derivatives that is wanted, the number of the first variable of a jet.
FIRST_VARIABLE = {1: -(2**30), 2: 0}


class Design(NamedTuple):
    """The covariates of one block of rows."""

    #: Those of each variable that has any: (component, sample, feature, row).
    features: Array
    #: The effect of each predictor's held coefficients, or None.
    offsets: Sequence[Array | None]

    def select(self, samples: Any) -> "Design":
        if self.features.shape[1] == 1:
            return self
        offsets = [None if offset is None else offset[:, samples] for offset in self.offsets]
        return Design(self.features[:, samples], offsets)


class Layout(NamedTuple):
    """`Predictors.rows` and `positions` as tuples, by which plans for their sums are cached."""

    rows: tuple[tuple[int, int] | None, ...]
    positions: tuple[tuple[int, ...], ...]


class _Shift(NamedTuple):
    """A predictor that each component has, on the parameter in one `slot`."""

    slot: int
    predictors: Sequence[Predictor]
    #: Where its free coefficients are in a point, and their covariates among the features.
    positions: Array
    features: slice
    #: Its own variable, or None if it has none or shares its intercept's.
    variable: int | None


class Predictors:
    """The components must be alike in which parameters are free, and which have covariates."""

    def __init__(
        self,
        spec: Specification,
        names: Sequence[Sequence[str]],
        predictors: Sequence[Sequence[Predictor]],
        law: Law | None = None,
    ) -> None:
        """There are `names` and `predictors` for each component. A `law` has loc and scale last."""
        self._spec, self._law, positions = spec, law, spec.positions
        self._links: list[Parameter | None] = [spec.model.parameters[name] for name in names[0]]
        self._links[len(self._links) - 2 * bool(law) :] = [None, None] * bool(law)
        by_slot = list(zip(*names))
        self._slots = [slot for slot, own in enumerate(by_slot) if own[0] in positions]
        self._constants = [
            None
            if own[0] in positions
            else _by_component([spec.held_working[name] for name in own])
            for own in by_slot
        ]
        intercepts = [[positions[name] for name in by_slot[slot]] for slot in self._slots]
        self._intercepts = np.array(intercepts, int).reshape(-1, len(names))
        #: For each variable, the positions of its parameters, and its rows of the features.
        columns = [column[:, None] for column in self._intercepts]
        self.rows: list[slice | None] = [None] * len(columns)
        self._shifts, self._width = [], 0
        for own in zip(*predictors):
            slot, moving = names[0].index(own[0].parameter), np.array([*map(spec.moving, own)], int)
            start, variable = self._width, None
            # A sum needs no variable of its own: its intercept is one more coefficient.
            if slot in self._slots and not self._links[slot] and own[0].effect != "hazard":
                k, self._width = self._slots.index(slot), start + 1 + moving.shape[1]
                columns[k], self.rows[k] = (
                    np.hstack([columns[k], moving]),
                    slice(start, self._width),
                )
            elif moving.size:
                variable, self._width = len(columns), start + moving.shape[1]
                columns.append(moving)
                self.rows.append(slice(start, self._width))
            rows = slice(self._width - moving.shape[1], self._width)
            self._shifts.append(_Shift(slot, own, moving, rows, variable))
        #: The position of the parameter that goes with each slope: (component, slope).
        self.positions = np.concatenate([*columns, np.empty((len(names), 0), int)], axis=1)
        ends = list(accumulate((column.shape[1] for column in columns), initial=0))
        #: Each variable's slopes among those.
        self.spans = list(map(slice, ends, ends[1:]))

    @cached_property
    def layout(self) -> Layout:
        ranges = tuple([own and (own.start, own.stop) for own in self.rows])
        return Layout(ranges, tuple(map(tuple, self.positions.tolist())))

    def design(self, exog: Sequence[Array] | None, count: int, size: int) -> Design | None:
        """Plan the covariates of a block that has so many samples and rows."""
        if not self._shifts or not exog:
            return None
        count = max(exog[p.design].shape[1] for shift in self._shifts for p in shift.predictors)
        features, offsets = np.ones((len(self.positions), count, self._width, size)), []
        for shift in self._shifts:
            found = [
                self._spec.design(p, exog[p.design], own[:, shift.features])
                for p, own in zip(shift.predictors, features)
            ]
            shape = len(found), count, size
            offsets.append(None if found[0] is None else np.broadcast_to(np.array(found), shape))
        return Design(features, offsets)

    def at(self, working: Array, design: Design | None, order: int) -> list[Value]:
        """Each parameter, with the axes (component, sample, row) or fewer."""
        values: list[Value] = list(self._constants)
        first = FIRST_VARIABLE.get(order, 0)
        table = working.T[self._intercepts]
        # NumPy's scalars are much quicker than its arrays of one element.
        intercepts = table[:, 0, 0] if table.shape[1:] == (1, 1) else table[..., None]
        for number, (slot, value) in enumerate(zip(self._slots, intercepts), first):
            values[slot] = Jet.variable(value, number) if order else value
        if design is None:
            return values
        for (slot, predictors, positions, rows, variable), offset in zip(
            self._shifts, design.offsets
        ):
            coefficients = working[:, positions].transpose(1, 0, 2)
            shift: Value = combine(coefficients, design.features[:, :, rows])
            shift = shift if offset is None else shift + offset
            if order and variable is not None:
                shift = Jet.variable(shift, first + variable)
            if link := self._links[slot]:
                values[slot] = shifted(link, values[slot], shift)
                continue
            if self._law and predictors[0].effect == "hazard":
                shift = shift * self._law.hazard_slope(values[:-2], np.exp(values[-1]))
            values[slot] = values[slot] + shift
        return values

    def slopes(
        self, first: Mapping[int, Value], design: Design | None, shape: tuple[int, ...], order: int
    ) -> Array:
        """From a jet's slopes in the variables to those in the parameters, on a third axis."""
        slopes = np.empty((*shape[:2], self.positions.shape[1], shape[2]))
        for number, (span, rows) in enumerate(zip(self.spans, self.rows), FIRST_VARIABLE[order]):
            slope = first.get(number, 0.0)
            slope = slope[..., None, :] if getattr(slope, "ndim", 0) else slope
            if design and rows:
                np.multiply(slope, design.features[:, :, rows], out=slopes[:, :, span])
            else:
                slopes[:, :, span] = slope
        return slopes


def _by_component(values: Sequence[float]) -> Value:
    return np.float64(values[0]) if len(set(values)) == 1 else np.array(values)[:, None, None]
