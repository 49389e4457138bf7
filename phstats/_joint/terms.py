"""The log probability of a row, for any mix of observed and censored entries.

Densities, cdfs, rectangles and likelihoods come from here wherever no short formula holds.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._dependence.entries import by_pattern
from .._dependence.logs import finite_width
from .._margins.law import TINY, Law
from .._numerics.jet import Array, Value, value_of
from .._numerics.ranges import least, within

OBSERVED, RIGHT, MISSING, LEFT, INTERVAL = range(5)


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
    if status is None and dependence.independent:
        return reduce(add, (law.log_density(p.z, *p.shapes) for law, p in zip(laws, points)))
    if status is None:
        cumulative, log_hazards = zip(
            *(law.hazards(p.z, *p.shapes) for law, p in zip(laws, points))
        )
        logs = underflowed_logs(dependence, laws, points, cumulative)
        term = dependence.log_term(cumulative, [True] * len(laws), theta, logs)
        return reduce(add, log_hazards, term)

    def evaluate(kinds: Values, points: Values, status: Values, theta: Values) -> Value:
        parts = [
            _component(law, Points(*p), codes, MISSING + kind)
            for law, p, codes, kind in zip(laws, points, status, kinds)
        ]
        cumulative, observed, log_widths, log_hazards = zip(*parts)
        logs = underflowed_logs(dependence, laws, points, cumulative, status)
        term = dependence.log_probability(
            cumulative, observed, [*map(finite_width, log_widths)], theta, logs
        )
        return reduce(add, (value for value in log_hazards if value is not None), term)

    # Rows share a call if the same entries are left-censored, and the same are intervals.
    return by_pattern([*np.maximum(status, MISSING) - MISSING], evaluate, points, [*status], theta)


def underflowed_logs(
    dependence: Dependence,
    laws: Sequence[Law],
    points: Iterable[Values],
    cumulative: Values,
    status: Values = (),
) -> Values | None:
    """Each log H, if one has underflowed and the model needs it. Only then are `points` read."""
    if dependence.smooth_at_zero or all(
        isinstance(x, float) or least(value_of(x)) > TINY for x in cumulative
    ):
        return None
    logs = [
        -np.inf if isinstance(x, float) else law.log_cumulative_hazard(z, *own, known=x)
        for law, (own, z, *_), x in zip(laws, points, cumulative)
    ]
    return [np.where(codes == MISSING, -np.inf, x) for codes, x in zip(status, logs)] or logs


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
