"""The derivatives of a costly, smooth function at many points, from those at a few."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from .jet import Jet, Value, as_jet, as_variables, compose, value_of

#: Enough for ten digits of a log density over a sample's range.
_NODES = 40
_POINTS = chebyshev.chebpts1(_NODES)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, _NODES - 1))


def interpolate(function: Callable[..., Value], x: Value, *constants: Value) -> Value:
    """``function(x, *constants)`` on jets, where only `x` varies along the last axis.

    The caller must check the result's values.
    """
    points = value_of(x)
    ends = np.partition(points, (1, -2))[..., [0, 1, -2, -1]]
    first, second, last_but_one, last = np.split(ends, 4, axis=-1)
    # One value far from the rest, as beside an end of the support, would spoil the others' digits.
    margin = (last_but_one - second) / 4
    low, high = np.maximum(first, second - margin), np.minimum(last, last_but_one + margin)
    centre, radius = (high + low) / 2, (high - low) / 2
    nodes = centre + radius * _POINTS
    seeds = as_variables(Jet(nodes, {}, {}) if isinstance(x, Jet) else nodes, *constants)
    jet = as_jet(function(*seeds))
    basis = chebyshev.chebvander(((points - centre) / radius).clip(-1, 1), _NODES - 1)
    spread = jet.map(lambda y: (basis @ (_TO_SERIES @ (y + 0 * _POINTS)[..., None]))[..., 0])
    return compose(spread, (x, *constants))
