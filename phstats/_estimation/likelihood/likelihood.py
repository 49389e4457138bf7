"""The one log-likelihood, with its exact score and Hessian."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._data.sample import Sample, own, pick
from ..._dependence.dependence import Dependence, Values
from ..._joint.terms import MISSING, OBSERVED, RIGHT, Points, log_terms
from ..._margins.law import Law
from ..._numerics.blocks import BLOCK, fill, slices
from ..._numerics.jet import Array, Jet, Value, value_of
from ..._numerics.threads import map_threads
from .assembly import Sums, Variables, as_columns, jacobian, pull_back

#: Some parameters' slots, and a predictor's slopes in them: 1.0, or covariates on a first axis.
_Slopes: TypeAlias = tuple[list[int], Value]


class Inputs(NamedTuple):
    """A margin's parameters at its mean covariates, with loc measured from its origin."""

    shapes: Values
    loc: Value
    log_scale: Value
    coefficients: Values


class Column(NamedTuple):
    """What is constant about a margin during a fit. The arrays have a row for each sample."""

    law: Law
    effect: str | None
    origin: Array
    #: The covariates' means, on a first axis.
    centre: Array


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Parameters have the shape (batch, 1), or none, and `samples` says whose each row is."""

    sample: Sample
    columns: Sequence[Column]
    dependence: Dependence
    sign: float

    def sums(self, margins: Sequence[Inputs], theta: Values, samples: Array, count: int) -> Sums:
        """The log-likelihood, with derivatives in the `count` variables of any jets."""
        flat = _flatten(margins, theta)
        batches = slices(len(samples), max(BLOCK // self.sample.size, 1))
        pieces = [(batch, rows) for batch in batches for rows in slices(self.sample.size, BLOCK)]

        def block_sums(piece: tuple[slice, slice]) -> tuple[Sums, list[int]]:
            batch, rows = piece
            block = _Block(self, margins, flat, samples, batch, rows)
            terms = block.terms()
            jet = terms if isinstance(terms, Jet) else Jet(terms, {}, {})
            return block.variables.total(jet, block.sample.weights), block.variables.slots

        parts = map_threads(block_sums, pieces)
        sums, slots = parts[0]
        if len(parts) > 1:
            step = len(parts) // len(batches)
            sums = Sums._make(
                np.concatenate(
                    [reduce(np.add, own[k : k + step]) for k in range(0, len(own), step)]
                )
                for own in zip(*(part for part, _ in parts))
            )
        return pull_back(sums, [flat[slot] for slot in slots], count)

    def terms(self, margins: Sequence[Inputs], theta: Values) -> Array:
        """Each row's own term, in the first sample."""
        flat, first = _flatten(margins, theta), np.zeros(1, int)
        return fill(
            lambda rows: _Block(self, margins, flat, first, slice(None), rows).terms()[0],
            (self.sample.size,),
        )

    def scores(
        self, margins: Sequence[Inputs], theta: Values, samples: Array, rows: slice, count: int
    ) -> Array:
        """Some rows' own scores, with the axes (sample, variable, row)."""
        flat = _flatten(margins, theta)
        block = _Block(self, margins, flat, samples, slice(None), rows)
        terms = block.terms()
        if not isinstance(terms, Jet):
            return np.zeros((len(samples), count, block.sample.size))
        slopes = jacobian([flat[slot] for slot in block.variables.slots], len(samples), count)
        return slopes.transpose(0, 2, 1) @ block.variables.by_row(terms)


def _flatten(margins: Sequence[Inputs], theta: Values) -> list[Value]:
    own = [(m.loc, m.log_scale, *m.shapes, *m.coefficients) for m in margins]
    return [*(value for values in own for value in values), *theta]


class _Block:
    """Some rows of some samples, with a variable for each quantity that free parameters move."""

    def __init__(
        self,
        likelihood: Likelihood,
        margins: Sequence[Inputs],
        flat: Values,
        samples: Array,
        batch: slice,
        rows: slice,
    ) -> None:
        self.likelihood, self.margins, self.samples = likelihood, margins, samples[batch]
        sample = likelihood.sample.select(self.samples, rows)
        self.sample = sample if likelihood.sign > 0 else sample.mirrored()
        self.free = [isinstance(value, Jet) for value in flat]
        self.values = [value_of(value) for value in flat]
        if len(self.samples) < len(samples):
            self.values = [pick(value, batch) for value in self.values]
        self.variables = Variables((len(self.samples), sample.size))
        #: Each standardised variable, with the variable of its log scale.
        self.scaled: list[tuple[Jet, Jet]] = []

    def terms(self) -> Value:
        sample, dependence = self.sample, self.likelihood.dependence
        laws = [column.law for column in self.likelihood.columns]
        sizes = (2 + len(m.shapes) + len(m.coefficients) for m in self.margins)
        *starts, end = accumulate(sizes, initial=0)
        theta = [self._parameter(slot) for slot in range(end, len(self.values))]
        shapes, log_scales, standardisers = zip(*map(self._margin, range(len(laws)), starts))
        points = [Points(shapes[j], standardisers[j](x)) for j, x in enumerate(sample.x)]
        if sample.upper is not None:
            points = [
                point._replace(upper=standardise(upper), width=standardise(upper - x, False))
                for point, standardise, x, upper in zip(
                    points, standardisers, sample.x, sample.upper
                )
            ]
        total = log_terms(laws, points, self._spread(sample.status), dependence, theta)
        for j, log_scale in enumerate(log_scales):
            observed = -1.0 if sample.status is None else -1.0 * (sample.status[j] == OBSERVED)
            total = total + log_scale * observed
        if sample.entry is not None:
            entered = sample.entry > -np.inf
            times = np.where(entered, sample.entry, sample.x)
            points = [Points(shapes[j], standardisers[j](x)) for j, x in enumerate(times)]
            status = self._spread(np.where(entered, RIGHT, MISSING))
            total = total - log_terms(laws, points, status, dependence, theta)
        return self._with_curvature(total) if self.scaled else total

    def _spread(self, status: Array | None) -> Array | None:
        if status is None or status.shape[1] == len(self.samples):
            return status
        return status.repeat(len(self.samples), axis=1)

    def _parameter(self, slot: int) -> Value:
        value = self.values[slot]
        return self.variables.plain(value, slot) if self.free[slot] else value

    def _margin(self, j: int, loc: int) -> tuple[Values, Value, Callable[..., Value]]:
        """A margin's shapes, its log scale and a function that standardises its values."""
        _, effect, origin, centre = self.likelihood.columns[j]
        values, free, origin = self.values, self.free, own(origin, self.samples)
        scale, end = loc + 1, loc + 2 + len(self.margins[j].shapes)
        shape_slots = range(loc + 2 + (effect == "hazard"), end)
        shapes = [self._parameter(slot) for slot in shape_slots]
        # Each predictor is linear in its parameters, and has slopes in the free ones.
        slopes: dict[Any, list[_Slopes]] = {
            "location": [([loc], 1.0)] * free[loc],
            "scale": [([scale], 1.0)] * free[scale],
            "hazard": [],
        }
        predictors = {"location": values[loc], "scale": values[scale], "hazard": 0.0}
        if effect and self.sample.exog:
            design = self.sample.exog[j] - pick(centre, self.samples)
            coefficients = as_columns(values[end : end + len(design)], len(self.samples))
            shift = np.einsum("...k,k...n->...n", coefficients, design)
            predictors[effect] = predictors[effect] + shift
            if moving := [k for k in range(len(design)) if free[end + k]]:
                design = design if len(moving) == len(design) else design[moving]
                slopes[effect].append(([end + k for k in moving], design))
        if effect == "hazard":
            ratio = np.exp(self._predictor(predictors[effect], slopes[effect]))
            shapes.insert(0, self._parameter(loc + 2) * ratio)
        log_scale = self._predictor(predictors["scale"], slopes["scale"])
        inverse = np.exp(-predictors["scale"])

        def standardise(x: Array, located: bool = True) -> Value:
            z = (x - origin - predictors["location"] if located else x) * inverse
            if z.shape != self.variables.shape:
                z = np.broadcast_to(z, self.variables.shape)
            moved = [(*part, -inverse) for part in slopes["location"] if located]
            variable = self._variable(z, moved + [(*part, -z) for part in slopes["scale"]])
            if slopes["scale"]:
                self.scaled.append((variable, log_scale))
            return variable

        return shapes, log_scale, standardise

    def _predictor(self, value: Value, slopes: list[_Slopes]) -> Value:
        if len(slopes) == 1 and isinstance(slopes[0][1], float):
            return self.variables.plain(value, slopes[0][0][0])
        return self._variable(value, [(*part, 1.0) for part in slopes])

    def _variable(self, value: Value, parts: list[tuple[list[int], Value, Value]]) -> Value:
        """Each part has some slots, and two factors of the slopes in them."""
        slots = [slot for part in parts for slot in part[0]]
        if not slots:
            return value
        features, start = np.empty((len(slots), *self.variables.shape)), 0
        for own_slots, slope, factor in parts:
            rows = features[start : (start := start + len(own_slots))]
            if isinstance(slope, float):
                rows[0] = factor
            else:
                np.multiply(slope, factor, out=rows)
        return self.variables.linear(value, slots, features)

    def _with_curvature(self, total: Jet) -> Jet:
        """Add the second derivatives of each z = (x - loc) * exp(-log scale)."""
        second = dict(total.second)
        for z, log_scale in self.scaled:
            (own,), (scale,) = z.first, log_scale.first
            if own in total.first:
                second[scale, own] = slope = -total.first[own]
                bend = slope * z.value
                second[scale, scale] = (
                    second[scale, scale] + bend if (scale, scale) in second else bend
                )
        return Jet(total.value, total.first, second)
