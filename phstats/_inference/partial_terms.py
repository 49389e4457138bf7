"""The probability of what is known of some components, whatever the others are."""

from collections.abc import Mapping

import numpy as np

from .._joint.joint import Joint
from .._joint.terms import MISSING, Points, log_terms
from .._numerics.jet import Array, Value


def partial_log_terms(joint: Joint, known: Mapping[int, tuple[Array, Value]]) -> Array:
    """`known` maps components to their values and statuses, which are for the unmirrored law.

    The result is a density in the standardised values of those that are observed.
    """
    shape = np.broadcast_shapes(joint.shape, *(np.shape(x) for x, _ in known.values()))
    status, points = np.full((len(joint.margins), *shape), MISSING, np.int8), []
    for j, (law, shapes, _, _) in enumerate(joint.margins):
        if j in known:
            z, status[j] = joint.standardise(j, known[j][0]), known[j][1]
        else:
            z = law.inverse(np.zeros(1), *shapes)
        points.append(Points(shapes, np.broadcast_to(z, shape)))
    laws = [margin.law for margin in joint.margins]
    return np.broadcast_to(log_terms(laws, points, status, joint.dependence, joint.theta), shape)
