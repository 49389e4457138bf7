"""Margins of one law, evaluated together on a component axis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.dependence import Values
from ..._dependence.independence import Independence
from ..._joint.terms import INTERVAL, MISSING, OBSERVED, Points, log_terms
from ..._margins.law import Law
from ..._numerics.jet import Array, Jet, Value, compose, value_of
from ..._numerics.ranges import within
from ..._numerics.subsets import recompute
from .predictors import Design, Predictors
from .totals import Terms
from .transformed import TransformedPredictors

#: Outside this range the square of H, or of its reciprocal, may leave float64.
_MODERATE = 1e-100, 1e100


class Stack(NamedTuple):
    """Components that have one law, and are alike in their `predictors`."""

    law: Law
    components: Sequence[int]
    predictors: Predictors
    #: What loc is measured from, with the axes (component, sample, 1), or None for zero.
    origin: Array | None


class Standardised(NamedTuple):
    """A law's arguments. It takes them as variables of their own, so that its jets stay short."""

    #: The shapes and then the points, as jets in the predictors' variables.
    arguments: Values
    #: The same as the law takes them.
    points: Points
    at_risk: Value
    log_scale: Value
    design: Design | None
    shape: tuple[int, ...]


class Hazards(NamedTuple):
    """What a dependence model takes of some margins, as jets in their law's arguments."""

    standardised: Standardised
    cumulative: Value
    #: log H, but only if some H is too extreme to be differentiated in.
    log_cumulative: Value
    #: log(H(upper) - H), but only if there are intervals.
    log_width: Value
    #: log h where an entry is observed, and 0 elsewhere.
    log_hazard: Value


class Entries:
    """A stack's data in one block of rows."""

    def __init__(self, stack: Stack, sample: Sample) -> None:
        self.stack, index = stack, stack.components
        whole = len(index) == len(sample.x)
        self._x, self.status, self._upper, self._at_risk = (
            array if array is None or whole else array[index]
            for array in (sample.x, sample.status, sample.upper, sample.at_risk)
        )
        self._design = stack.predictors.design(sample.exog, sample.count, sample.size)
        #: A mask, or a bool if it is the same throughout. Likewise for the others.
        self.observed, self.missing, self._interval = (
            self._mask(code) for code in (OBSERVED, MISSING, INTERVAL)
        )
        self._upper = None if self._interval is False else self._upper
        self._late = None if self._at_risk is None else self._at_risk > -np.inf
        if self._late is not None:
            self._at_risk = np.where(self._late, self._at_risk, self._x)
        if isinstance(predictors := stack.predictors, TransformedPredictors):
            self._design = predictors.with_basis(self._design, self._x, self._upper, self._at_risk)
        #: How many times the density is divided by the scale.
        self._jacobian = self.observed * -1.0

    def _mask(self, code: int) -> Value:
        return code == OBSERVED if self.status is None else simplest(self.status == code)

    def _placed(
        self, working: Array, samples: Any, design: Design | None, order: int
    ) -> tuple[list[Value], Value]:
        """The law's arguments, and the log of dx / dz."""
        if design and isinstance(predictors := self.stack.predictors, TransformedPredictors):
            shapes, slope, (z, upper, at_risk) = predictors.transformed(working, design, order)
            arguments = [*shapes, z, *([] if self._upper is None else [upper, upper - z])]
            return arguments + [at_risk] * (self._at_risk is not None), -np.log(slope)
        *shapes, loc, log_scale = self.stack.predictors.at(working, design, order)
        origin, inverse = self.stack.origin, np.exp(-log_scale)
        shape = len(self._x), len(working), self._x.shape[-1]

        def standard(x: Array) -> Value:
            x = pick(x, samples) if origin is None else pick(x, samples) - pick(origin, samples)
            z = (x if type(loc) is np.float64 and not loc else x - loc) * inverse
            return z if value_of(z).shape == shape else z + np.zeros(shape)

        arguments = [*shapes, standard(self._x)]
        if self._upper is not None:
            arguments += standard(self._upper), pick(self._upper - self._x, samples) * inverse
        if self._at_risk is not None:
            arguments.append(standard(self._at_risk))
        return arguments, log_scale

    def standardise(self, working: Array, samples: Any, order: int) -> Standardised:
        design = self._design and self._design.select(samples)
        arguments, log_scale = self._placed(working, samples, design, order)
        shape, count = (len(self._x), len(working), self._x.shape[-1]), len(self.stack.law.shapes)
        # Negative numbers, which give no second derivatives, index the same list from its end.
        local = [
            Jet.variable(x.value, number) if isinstance(x, Jet) else x
            for number, x in enumerate(arguments, 0 if order == 2 else -len(arguments))
        ]
        at_risk = None if self._at_risk is None else local.pop()
        points = Points(local[:count], *local[count:])
        return Standardised(arguments, points, at_risk, log_scale, design, shape)

    def terms(self, local: Value, standardised: Standardised, samples: Any) -> Terms:
        """From a log probability in the law's arguments to one in the data's own units."""
        jet = compose(local, standardised.arguments)
        if self.observed is not False:
            jet = jet + standardised.log_scale * pick(self._jacobian, samples)
        return Terms(jet, standardised.shape, self.stack.predictors, standardised.design)

    def alone(self, working: Array, samples: Any, order: int) -> Terms:
        """Each entry's own log probability, where all are censored in one way or on the right."""
        standardised = self.standardise(working, samples, order)
        status = None if self.observed is True else pick(self.status, samples)[None]
        local = log_terms([self.stack.law], [standardised.points], status, Independence(), ())
        return self.terms(local, standardised, samples)

    def hazards(self, working: Array, samples: Any, order: int) -> Hazards:
        standardised = self.standardise(working, samples, order)
        law, (shapes, z, upper, width) = self.stack.law, standardised.points
        if self.observed is False:
            cumulative, log_hazard = law.cumulative_hazard(z, *shapes), 0.0
        else:
            cumulative, log_hazard = law.hazards(z, *shapes)
            log_hazard = masked(log_hazard, pick(self.observed, samples), law.exact_derivatives)
        log_cumulative = log_width = None
        if standardised.at_risk is not None:
            passed = law.cumulative_hazard(standardised.at_risk, *shapes)
            cumulative = cumulative - np.where(pick(self._late, samples), passed, 0.0)
        elif not within(value_of(cumulative), *_MODERATE):
            log_cumulative = law.log_cumulative_hazard(z, *shapes, known=cumulative)
        if self.missing is not False:
            missing = pick(self.missing, samples)
            cumulative = np.where(missing, 0.0, cumulative)
            if log_cumulative is not None:
                log_cumulative = np.where(missing, -np.inf, log_cumulative)
        if upper is not None:
            blank, intervals = np.zeros(standardised.shape), pick(self._interval, samples)
            log_width = recompute(blank, intervals, law.log_increment, z, upper, width, *shapes)
        return Hazards(standardised, cumulative, log_cumulative, log_width, log_hazard)


def simplest(mask: Array) -> Value:
    """A bool for a mask that is the same throughout, for which formulas take short cuts."""
    count = np.count_nonzero(mask)
    return mask if 0 < count < mask.size else bool(count)


def masked(terms: Value, mask: Value, finite_slopes: bool = False) -> Value:
    """Zero where `mask` is false."""
    if mask is True:
        return terms
    # A product is far quicker than `where`, but would turn an infinity into NaN.
    if finite_slopes and within(value_of(terms), -np.inf, np.inf):
        return terms * (mask * 1.0)
    return np.where(mask, terms, 0.0)
