"""The functions that users ask of a joint law, for `Joint.evaluate`."""

from functools import reduce

import numpy as np

from .._dependence.dependence import Values
from .._dependence.flips import boundary_limit
from .._margins.functions import cdf as margin_cdf
from .._margins.functions import logpdf as margin_logpdf
from .._numerics.jet import Array
from .._numerics.ranges import greatest
from .boxes import mend_near_one, orthant, rectangle
from .joint import Joint


def logpdf(joint: Joint, x: Array) -> Array:
    if joint.quick_density is None:
        return _logpdf(joint, x)
    total, outside = joint.quick_density(x)
    if outside is not None:
        total[outside] = joint.on_rows(outside, _logpdf, x)
    return total


def _logpdf(joint: Joint, x: Array) -> Array:
    cumulative, log_hazards = joint.hazards(x)
    logs = joint.underflowed_logs(x, cumulative)
    total = joint.dependence.log_term(cumulative, [True] * len(x), joint.theta, logs)
    total = total - joint.log_scale
    for log_hazard in log_hazards:
        total += log_hazard
    if not greatest(total) <= np.inf and joint.dependence.is_copula:
        ends = np.isnan(total) & np.isfinite(x).all(axis=0)
        if ends.any():
            total[ends] = joint.on_rows(ends, _logpdf_at_end, x)
    return _zero_where_impossible(total, x, cumulative, log_hazards)


def _logpdf_at_end(joint: Joint, x: Array) -> Array:
    """Where a support ends, H is infinite. The limit, if the copula's density has a finite one."""
    cumulative = joint.cumulative_hazards(x)

    def log_copula(depth: float) -> Array:
        hazards = [np.where(value == np.inf, depth, value) for value in cumulative]
        return sum(hazards, joint.dependence.log_term(hazards, [True] * len(x), joint.theta))

    limit = boundary_limit(log_copula)
    margins = sum(map(margin_logpdf, joint.margins, x))
    return np.where(np.isfinite(limit), limit + margins, np.nan)


def pdf(joint: Joint, x: Array) -> Array:
    return np.exp(logpdf(joint, x))


def logsf(joint: Joint, x: Array) -> Array:
    return _log_beyond(joint, x, joint.dependence.exact_near_one)


def sf(joint: Joint, x: Array) -> Array:
    return np.exp(_log_beyond(joint, x, True))


def logcdf(joint: Joint, x: Array) -> Array:
    return orthant(joint, x, log=True)


def cdf(joint: Joint, x: Array) -> Array:
    return orthant(joint, x, log=False)


def box(joint: Joint, upper: Array, lower: Array) -> Array:
    return rectangle(joint, upper, lower, log=False)


def log_box(joint: Joint, upper: Array, lower: Array) -> Array:
    return rectangle(joint, upper, lower, log=True)


def _log_beyond(joint: Joint, x: Array, digits_suffice: bool) -> Array:
    cumulative, dependence = joint.cumulative_hazards(x), joint.dependence
    logs = joint.underflowed_logs(x, cumulative)
    total = dependence.log_term(cumulative, [False] * len(x), joint.theta, logs)
    if not dependence.exact_near_one:
        total = np.minimum(total + np.zeros(x.shape[1:]), 0.0)
    if not digits_suffice:
        total = mend_near_one(joint, total, cumulative, logs, up=True)
    return _zero_where_impossible(total, x, cumulative) + 0.0


def hazard_gradient(joint: Joint, x: Array) -> Array:
    cumulative, log_hazards = joint.hazards(x)
    logs = joint.underflowed_logs(x, cumulative)
    shares = joint.dependence.log_hazard_shares(cumulative, joint.theta, logs)
    columns = [
        np.exp(log_hazard + share) / margin.scale
        for log_hazard, share, margin in zip(log_hazards, shares, joint.margins)
    ]
    return np.stack(columns, axis=-1)


def rosenblatt(joint: Joint, x: Array) -> Array:
    given: dict[int, Array] = {}
    columns = []
    for j, (law, shapes, _, _) in enumerate(joint.margins):
        columns.append(margin_cdf(joint.conditional(j, given), x[j]))
        given[j] = law.log_cumulative_hazard(joint.standardise(j, x[j]), *shapes)
    return np.stack(columns, axis=-1)


def inverse_rosenblatt(joint: Joint, u: Array) -> Array:
    logs = joint.dependence.from_independent([*np.log(-np.log1p(-u))], joint.theta)
    return np.stack(joint.quantiles(logs), axis=-1)


def _zero_where_impossible(
    total: Array, x: Array, cumulative: Values, log_hazards: Values = ()
) -> Array:
    """Mend the NaN that infinite hazards leave in a log probability."""
    if greatest(total) <= np.inf:
        return total
    ends = [value > 1e300 for value in cumulative] + [value == -np.inf for value in log_hazards]
    impossible = np.isnan(total) & reduce(np.logical_or, ends) & ~np.isnan(x).any(axis=0)
    return np.where(impossible, -np.inf, total)
