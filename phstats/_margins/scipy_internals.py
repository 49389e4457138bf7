"""Every use of scipy's private names, in one place."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import stats

from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter

#: scipy does not export the class of its frozen continuous laws.
FrozenContinuous: Any = type(stats.uniform())


def frozen_arguments(frozen: Any) -> tuple[Sequence[Value], Value, Value]:
    """The shapes, loc and scale of a frozen law."""
    return frozen.dist._parse_args(*frozen.args, **frozen.kwds)


def shape_parameters(dist: Any) -> tuple[Parameter, ...]:
    names = dist.shapes.replace(",", " ").split() if dist.shapes else []
    if not hasattr(dist, "_shape_info"):
        return tuple(Parameter(name) for name in names)
    parameters = []
    for name, info in zip(names, dist._shape_info()):
        low, high = map(float, info.endpoints)
        search = (
            low + 1e-6 if low > -np.inf else min(high, 0.0) - 1e6,
            high - 1e-6 if high < np.inf else max(low, 0.0) + 1e6,
        )
        parameters.append(Parameter(name, low, high, tuple(info.inclusive), search))
    return tuple(parameters)


def shape_info(parameter: Parameter) -> SimpleNamespace:
    """What `scipy.stats.fit` and `make_distribution` read from ``_shape_info()``."""
    ends = (parameter.low, parameter.high)
    domain = [
        end if closed or np.isinf(end) else np.nextafter(end, other)
        for end, other, closed in zip(ends, ends[::-1], parameter.closed)
    ]
    return SimpleNamespace(
        name=parameter.name,
        integrality=False,
        domain=domain,
        endpoints=ends,
        inclusive=parameter.closed,
    )


def censored_columns(data: Any) -> tuple[Array, Array, Array]:
    """Turn a `scipy.stats.CensoredData` into ``x``, ``censored`` and ``upper``."""
    groups = data._uncensored, data._right, data._left, data._interval[:, 0]
    x = np.concatenate(groups)
    upper = np.full(len(x), np.nan)
    upper[len(x) - len(data._interval) :] = data._interval[:, 1]
    return x, np.repeat([0, 1, -1, 0], [len(group) for group in groups]), upper
