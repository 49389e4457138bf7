"""The rising factorial, scaled so that it stays accurate as its step tends to 0."""

import numpy as np

from .jet import Jet, Value, apply_linear, value_of
from .ranges import greatest
from .remainders import log1p_ratio_derivatives, stirling_remainder

#: Up to this many factors, their sum is quicker than Stirling's formula.
_FEW_FACTORS = 8


def log_rising(count: Value, step: Value) -> Value:
    """log of the product of 1 + i step over i < count, at a cost that does not grow with count.

    Many rows with one step read their few distinct counts from a table.
    """
    a, moving = value_of(step), isinstance(step, Jet)
    most, rows = int(greatest(count)), getattr(count, "size", 1)
    if 2 < most < rows // 4 and count.shape[-1] == rows and np.shape(a)[-1:] <= (1,):
        table, index = log_rising(np.arange(most + 1.0), step), count.ravel().astype(np.intp)
        return apply_linear(lambda x: x.take(index, -1), table)
    if most <= _FEW_FACTORS:
        value: Value = 0.0
        slope = curvature = value
        for i in range(1, most):
            used = (count > i) * 1.0
            value = value + used * np.log1p(i * a)
            if moving:
                share = used * (i / (1.0 + i * a))
                slope, curvature = slope + share, curvature - share * share
        return step.chain(value, slope, curvature) if moving and most > 1 else value
    log, reach = np.log1p(count * a), count / (1.0 + count * a)
    value = (log / a - count) + (count - 0.5) * log
    x = Jet.variable(a, 0) if moving else a
    rest = stirling_remainder(x / (1.0 + count * x)) - stirling_remainder(x)
    if not moving:
        return np.where(count > 1, value + rest, 0.0)
    slope, curvature = log1p_ratio_derivatives(a, count, log, reach)
    slope = slope + (count - 0.5) * reach + rest.first[0]
    curvature = curvature - (count - 0.5) * reach * reach + rest.second[0, 0]
    return step.chain(
        *(np.where(count > 1, v, 0.0) for v in (value + rest.value, slope, curvature))
    )
