"""A law's anchor: the point where its cumulative hazard is 1, and the hazard there.

Shapes trade off against loc and scale along a curved ridge. Holding the anchor still while the
shapes move follows that ridge.
"""

from collections.abc import Sequence

import numpy as np

from .._numerics.jet import Jet, Value, compose, value_of
from .._numerics.subsets import shape_of
from .law import Law


def anchor(law: Law, shapes: Sequence[Value]) -> tuple[Value, Value]:
    """Return the anchor and its log hazard, with their derivatives if the shapes are jets."""
    values = [value_of(shape) for shape in shapes]
    zero = np.zeros(shape_of(*values) or (1,))
    if closed := law.closed_anchor(*shapes):
        return closed[0] + zero, closed[1] + zero
    z = law.inverse(zero, *values)
    varying = [i for i, shape in enumerate(shapes) if isinstance(shape, Jet)]
    if not varying:
        return z, law.hazards(z, *values)[1]
    own = len(shapes)
    seeds = [Jet.variable(x, i) if i in varying else x for i, x in enumerate(values)]
    cumulative, log_hazard = law.hazards(Jet.variable(z, own), *seeds)
    # Implicit differentiation of H(z, shapes) = 1, one order at a time.
    factor = -1.0 / cumulative.first[own]
    point = Jet(z, {i: factor * cumulative.first.get(i, 0.0) for i in varying}, {})
    residual = compose(Jet(None, {}, cumulative.second), [*seeds, point])
    point.second = {ij: factor * entry for ij, entry in residual.second.items()}
    point = compose(point, shapes)
    return point, compose(log_hazard, [*shapes, point])
