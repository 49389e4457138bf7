"""The probability of what is known of some components, whatever the others are."""

from collections.abc import Mapping

import numpy as np

from ..._joint.joint import Joint
from ..._joint.terms import Points, log_terms
from ..._numerics.jet import Array, Value


def partial_log_terms(joint: Joint, known: Mapping[int, tuple[Array, Value]]) -> Array:
    """`known` maps components to their values and statuses.

    The result is a density in the standardised values of those that are observed.
    """
    shape = np.broadcast_shapes(joint.shape, *(np.shape(x) for x, _ in known.values()))
    margins, (dependence, theta) = (
        joint.margins,
        joint.dependence.marginal(list(known), joint.theta),
    )
    status = np.array([np.broadcast_to(codes, shape) for _, codes in known.values()], np.int8)
    points = [
        Points(margins[j].shapes, np.broadcast_to(joint.standardise(j, x), shape))
        for j, (x, _) in known.items()
    ]
    laws = [margins[j].law for j in known]
    return np.broadcast_to(log_terms(laws, points, status, dependence, theta), shape)
