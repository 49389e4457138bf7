"""Margins of one law, evaluated together on a component axis."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.dependence import Values
from ..._dependence.independence import Independence
from ..._dependence.logs import flushed
from ..._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, Points, log_terms
from ..._numerics.jet import Array, Jet, Value, compose, value_of
from ..._numerics.ranges import greatest, within
from ..._numerics.subsets import recompute
from .predictors import Design
from .standardisers import Stack, from_origin
from .totals import Terms

#: Outside this range the square of H, or of its reciprocal, may leave float64.
_MODERATE, _MODERATE_LOG = (1e-100, 1e100), (-230.0, 230.0)


class Standardised(NamedTuple):
    """A law's arguments. It takes them as variables of their own, so that its jets stay short."""

    #: The shapes and the points as jets in the predictors' variables, or None if as below.
    arguments: Values | None
    #: The same as the law takes them.
    points: Points
    at_risk: Value
    #: log(dz/dx) where x is observed.
    jacobian: Value
    design: Design | None
    shape: tuple[int, ...]

    def chained(self, local: Value) -> Value:
        """From a jet in the law's arguments to one in the predictors' variables."""
        return local if self.arguments is None else compose(local, self.arguments)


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
    """A stack's data in one block of rows. They go to a model that may be `smooth_at_zero`."""

    def __init__(self, stack: Stack, sample: Sample, smooth_at_zero: bool = False) -> None:
        self.stack, index = stack, stack.components
        whole = len(index) == len(sample.x)
        x = sample.x if whole else sample.x[index]
        self.status, upper, at_risk = (
            array if array is None or whole else array[index]
            for array in (sample.status, sample.upper, sample.at_risk)
        )
        #: A mask, or a bool if it is the same throughout. Likewise for the others.
        self.observed, self.missing, self._interval = (
            self._mask(code) for code in (OBSERVED, MISSING, INTERVAL)
        )
        self._smooth = smooth_at_zero and self._mask(LEFT) is False
        if at_risk is not None:
            start = 0.0 if stack.anchored and stack.law.bounds[0] >= 0 else -np.inf
            self._late = from_origin(stack, at_risk) > start
            at_risk = np.where(self._late, at_risk, x)
        self._events = self.observed * 1.0
        points = x, None if self._interval is False else upper, at_risk
        design = stack.predictors.design(sample.exog, sample.count, sample.size)
        self._standardiser = stack.standardiser.plan(stack, points, design, self._events)
        self._law, self._size = self._standardiser.law, sample.size
        #: Margins that are held, such as a bare copula's, are evaluated once.
        self._constant = sample.count == 1 and not stack.predictors.spans

    def _mask(self, code: int) -> Value:
        return code == OBSERVED if self.status is None else simplest(self.status == code)

    def standardise(self, working: Array, samples: Any, order: int) -> Standardised:
        design = self._standardiser.design and self._standardiser.design.select(samples)
        shapes, points, width, jacobian = self._standardiser(working, samples, design, order)
        shape = len(self.stack.components), len(working), self._size
        z, upper, at_risk = (
            x if x is None or value_of(x).shape == shape else x + np.zeros(shape) for x in points
        )
        local, arguments = [*shapes, z, upper, width, at_risk], None
        if order and any(isinstance(x, Jet) and (x.second or len(x.first) > 1) for x in local):
            # Negative numbers, which give no second derivatives, index the same list from its end.
            numbered = enumerate(arguments := local, 0 if order == 2 else -len(local))
            local = [Jet.variable(x.value, i) if isinstance(x, Jet) else x for i, x in numbered]
        own = Points(local[:-4], *local[-4:-1])
        return Standardised(arguments, own, local[-1], jacobian, design, shape)

    def terms(self, local: Value, standardised: Standardised) -> Terms:
        """From a log probability in the law's arguments to one in the data's own units."""
        jet = standardised.chained(local)
        jet = jet if self.observed is False else jet + standardised.jacobian
        return Terms(jet, standardised.shape, self.stack.predictors, standardised.design)

    def alone(self, working: Array, samples: Any, order: int) -> Terms:
        """Each entry's own log probability, where all are censored in one way or on the right."""
        standardised = self.standardise(working, samples, order)
        law, points = self._law, standardised.points
        if self.observed is True:
            local = law.log_density(points.z, *points.shapes)
        elif self.observed is False or self.missing is not False:
            local = log_terms([law], [points], pick(self.status, samples)[None], Independence(), ())
        else:
            cumulative, log_hazard = self._at_points(points, samples)
            local = log_hazard - cumulative
        return self.terms(local, standardised)

    def _at_points(self, points: Points, samples: Any) -> tuple[Value, Value]:
        """H, and log h where an entry is observed."""
        if self.observed is False:
            return self._law.cumulative_hazard(points.z, *points.shapes), 0.0
        cumulative, log_hazard = self._law.hazards(points.z, *points.shapes)
        if self.observed is True:
            return cumulative, log_hazard
        # A product is far quicker than `where`, but would turn an infinite derivative into NaN.
        if self._law.exact_derivatives and within(value_of(log_hazard), *_MODERATE_LOG):
            return cumulative, log_hazard * pick(self._events, samples)
        return cumulative, np.where(pick(self.observed, samples), log_hazard, 0.0)

    def hazards(self, working: Array, samples: Any, order: int) -> Hazards:
        if not self._constant:
            return self._hazards(working, samples, order)
        standardised, *rest = self._constant_hazards
        shape = len(self.stack.components), len(working), self._size
        return Hazards(standardised._replace(shape=shape), *rest)

    @cached_property
    def _constant_hazards(self) -> Hazards:
        return self._hazards(np.empty((1, 0)), slice(None), 0)

    def _hazards(self, working: Array, samples: Any, order: int) -> Hazards:
        standardised = self.standardise(working, samples, order)
        law, (shapes, z, upper, width) = self._law, standardised.points
        cumulative, log_hazard = self._at_points(standardised.points, samples)
        log_cumulative = log_width = None
        if standardised.at_risk is not None:
            passed = law.cumulative_hazard(standardised.at_risk, *shapes)
            cumulative = cumulative - np.where(pick(self._late, samples), passed, 0.0)
        elif not within(value_of(cumulative), *_MODERATE):
            if self._smooth and greatest(value_of(cumulative)) < _MODERATE[1]:
                cumulative = flushed(cumulative)
            else:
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
