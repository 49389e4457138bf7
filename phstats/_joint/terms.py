"""The log probability of a row, for any mix of observed and censored entries.

Densities, cdfs, rectangles and likelihoods come from here wherever no short formula holds.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._dependence.independence import Independence
from .._margins.law import Law
from .._numerics.jet import Array, Value, value_of
from .._numerics.ranges import within
from .._numerics.subsets import by_case

OBSERVED, RIGHT, MISSING, LEFT, INTERVAL = range(5)
#: Stands in for the log of an infinite width, whose derivatives would be NaN.
_LOG_UNBOUNDED = 300.0


class Points(NamedTuple):
    """One component's standardised entries. For an interval, `z` is its lower end."""

    shapes: Values
    z: Value
    upper: Value = None
    width: Value = None


def log_terms(
    laws: Sequence[Law],
    points: Sequence[Points],
    status: Array | None,
    dependence: Dependence,
    theta: Values,
) -> Value:
    """Log probability of each row, as a density in z for its observed entries.

    `status` has the components on its first axis; None means that all are observed.
    """
    if status is None and isinstance(dependence, Independence):
        return reduce(add, (law.log_density(p.z, *p.shapes) for law, p in zip(laws, points)))
    if status is None:
        cumulative, log_hazards = zip(
            *(law.hazards(p.z, *p.shapes) for law, p in zip(laws, points))
        )
        term = point_term(dependence, laws, points, cumulative, [True] * len(laws), theta)
        return reduce(add, log_hazards, term)

    def evaluate(pattern: int, points: Values, status: Values, theta: Values) -> Value:
        kinds = patterns[pattern]
        parts = [
            _component(law, Points(*p), codes, kind)
            for law, p, codes, kind in zip(laws, points, status, kinds)
        ]
        cumulative, observed, log_widths, log_hazards = zip(*parts)
        if all(value is None for value in log_widths):
            term = point_term(dependence, laws, points, cumulative, observed, theta, status)
        else:
            term = _log_box(dependence, cumulative, observed, log_widths, theta)
        return reduce(add, (value for value in log_hazards if value is not None), term)

    patterns, case = _bounded_patterns(status)
    return by_case(case, evaluate, points, list(status), theta)


def point_term(
    dependence: Dependence,
    laws: Sequence[Law],
    points: Iterable[Values],
    cumulative: Values,
    observed: Values,
    theta: Values,
    status: Values = (),
) -> Value:
    """The dependence model's term. `points` are read only if an H may have underflowed."""

    def find_logs() -> Values:
        logs = [law.log_cumulative_hazard(z, *own) for law, (own, z, *_) in zip(laws, points)]
        return [np.where(codes == MISSING, -np.inf, x) for codes, x in zip(status, logs)] or logs

    term = dependence.log_term(cumulative, observed, theta)
    return dependence.mend_underflow(term, cumulative, find_logs, observed, theta)


def _bounded_patterns(status: Array) -> tuple[list[Values], Value]:
    """Group rows by which of their entries are left-censored and which are intervals."""
    if status.max() < LEFT:
        return [[MISSING] * len(status)], 0
    kinds = np.maximum(status, MISSING)
    if len(status) > 4:
        patterns, case = np.unique(kinds.reshape(len(status), -1), axis=1, return_inverse=True)
        return patterns.T.tolist(), case.reshape(status.shape[1:])
    case = reduce(lambda code, kind: 3 * code + kind, kinds - MISSING)
    return [[MISSING + k for k in digits] for digits in np.ndindex((3,) * len(status))], case


def _component(law: Law, points: Points, status: Array, kind: int) -> Values:
    """H, whether it is observed, its log width if it is bounded, and its log hazard if used."""
    shapes, z, upper, width = points
    z = z + np.zeros(1) if np.ndim(value_of(z)) == 0 else z
    if kind == LEFT:
        return 0.0, False, law.log_cumulative_hazard(z, *shapes), None
    if kind == INTERVAL:
        log_width = law.log_increment(z, upper, width, *shapes)
        return law.cumulative_hazard(z, *shapes), False, log_width, None
    observed, missing = status == OBSERVED, status == MISSING
    if observed.any():
        cumulative, log_hazard = law.hazards(z, *shapes)
    else:
        observed, cumulative, log_hazard = False, law.cumulative_hazard(z, *shapes), None
    if np.all(observed):
        return cumulative, True, None, log_hazard
    if missing.any():
        cumulative = np.where(missing, 0.0, cumulative)
    if log_hazard is not None:
        # A product is far quicker than `where`, but would turn an infinity into NaN.
        finite = law.exact_derivatives and within(value_of(log_hazard), -np.inf, np.inf)
        log_hazard = (
            log_hazard * (observed * 1.0) if finite else np.where(observed, log_hazard, 0.0)
        )
    return cumulative, observed, None, log_hazard


def _log_box(
    dependence: Dependence, cumulative: Values, observed: Values, log_widths: Values, theta: Values
) -> Value:
    capped = [
        np.where(value >= np.inf, _LOG_UNBOUNDED, value)
        if value is not None and np.any(value >= np.inf)
        else value
        for value in log_widths
    ]
    return dependence.log_box(cumulative, observed, capped, theta)
