"""The functions that users ask of a joint law, for `Joint.evaluate`."""

from functools import reduce

import numpy as np

from .._dependence.dependence import Values
from .._numerics.jet import Array
from .._numerics.ranges import greatest
from .boxes import orthant
from .joint import Joint
from .terms import LEFT, MISSING, OBSERVED, Points, log_terms, point_term


def logpdf(joint: Joint, x: Array) -> Array:
    if joint.quick_density is None:
        return _logpdf(joint, x)
    total, outside = joint.quick_density(x)
    if outside is not None:
        total[outside] = joint.on_rows(outside, _logpdf, x)
    return total


def _logpdf(joint: Joint, x: Array) -> Array:
    cumulative, log_hazards = joint.hazards(x)
    total = _term(joint, x, cumulative, True) - joint.log_scale
    for log_hazard in log_hazards:
        total += log_hazard
    return _zero_where_impossible(total, x, cumulative, log_hazards)


def _term(joint: Joint, x: Array, cumulative: Values, observed: bool) -> Array:
    laws = [margin.law for margin in joint.margins]
    points = ((m.shapes, joint.standardise(j, x[j])) for j, m in enumerate(joint.margins))
    return point_term(joint.dependence, laws, points, cumulative, [observed] * len(x), joint.theta)


def pdf(joint: Joint, x: Array) -> Array:
    return np.exp(logpdf(joint, x))


def logsf(joint: Joint, x: Array) -> Array:
    return _log_beyond(joint, x) if joint.sign > 0 else orthant(joint, x, log=True)


def sf(joint: Joint, x: Array) -> Array:
    return np.exp(_log_beyond(joint, x)) if joint.sign > 0 else orthant(joint, x, log=False)


def logcdf(joint: Joint, x: Array) -> Array:
    return orthant(joint, x, log=True) if joint.sign > 0 else _log_beyond(joint, x)


def cdf(joint: Joint, x: Array) -> Array:
    return orthant(joint, x, log=False) if joint.sign > 0 else np.exp(_log_beyond(joint, x))


def _log_beyond(joint: Joint, x: Array) -> Array:
    """log P(Z > z) in every component."""
    cumulative = joint.cumulative_hazards(x)
    total = _term(joint, x, cumulative, False)
    return _zero_where_impossible(total, x, cumulative) + 0.0


def hazard_gradient(joint: Joint, x: Array) -> Array:
    if joint.sign < 0:
        return _mirrored_hazard_gradient(joint, x)
    cumulative, log_hazards = joint.hazards(x)
    shares = joint.dependence.log_hazard_shares(cumulative, joint.theta)
    columns = [
        np.exp(log_hazard + share) / margin.scale
        for log_hazard, share, margin in zip(log_hazards, shares, joint.margins)
    ]
    return np.stack(columns, axis=-1)


def _mirrored_hazard_gradient(joint: Joint, x: Array) -> Array:
    laws = [margin.law for margin in joint.margins]
    points = [Points(m.shapes, joint.standardise(j, x[j])) for j, m in enumerate(joint.margins)]
    log_survival, columns = logsf(joint, x), []
    for j, margin in enumerate(joint.margins):
        status = np.where(x == -np.inf, MISSING, LEFT)
        status[j] = OBSERVED
        log_partial = log_terms(laws, points, status, joint.dependence, joint.theta)
        log_partial = np.where(x[j] == -np.inf, -np.inf, log_partial)
        columns.append(np.exp(log_partial - log_survival) / margin.scale)
    return np.stack(columns, axis=-1)


def _zero_where_impossible(
    total: Array, x: Array, cumulative: Values, log_hazards: Values = ()
) -> Array:
    """Mend the NaN that infinite hazards leave in a log probability."""
    if greatest(total) <= np.inf:
        return total
    ends = [value > 1e300 for value in cumulative] + [value == -np.inf for value in log_hazards]
    impossible = np.isnan(total) & reduce(np.logical_or, ends) & ~np.isnan(x).any(axis=0)
    return np.where(impossible, -np.inf, total)
