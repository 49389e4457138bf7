"""A law's anchor: the point where its cumulative hazard is 1, and the hazard there.

Shapes trade off against loc and scale along a curved ridge. Holding the anchor still while the
shapes move follows that ridge.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from scipy import interpolate

from .._numerics.jet import Jet, Value, any_jet, as_variables, compose, value_of
from .._numerics.ranges import greatest
from .._numerics.subsets import shape_of
from .law import Law


def anchor(law: Law, shapes: Sequence[Value]) -> tuple[Value, Value]:
    """Return the anchor and its log hazard, with their derivatives if the shapes are jets."""
    if all(isinstance(shape, float) for shape in shapes):
        return _constant_anchor(law, *shapes)
    return law.closed_anchor(*shapes) or _solved_anchor(law, shapes)


@lru_cache(maxsize=64)
def _constant_anchor(law: Law, *shapes: float) -> tuple[Value, Value]:
    z, log_hazard = law.closed_anchor(*shapes) or _solved_anchor(law, shapes)
    return np.ravel(z)[0], np.ravel(log_hazard)[0]


def tabulated_anchor(law: Law, shape: Value) -> tuple[Value, Value] | None:
    """The anchor of a law with one positive shape, from a spline that covers its search."""
    log_shape = np.log(shape)
    table = _spline(law)(value_of(log_shape), extrapolate=False)
    if np.isnan(greatest(table)):
        return None
    z, log_hazard = table.transpose(-2, -1, *range(table.ndim - 2)).copy()
    if not isinstance(shape, Jet):
        return z[0], log_hazard[0]
    return log_shape.chain(*z), log_shape.chain(*log_hazard)


@cache
def _spline(law: Law) -> interpolate.PPoly:
    log_shape = np.arange(-15, 15, 1 / 32)
    jets = _solved_anchor(law, [np.exp(Jet.variable(log_shape, 0))])
    table = np.array([(jet.value, jet.first[0], jet.second[0, 0]) for jet in jets])
    spline = interpolate.make_interp_spline(log_shape, np.moveaxis(table, -1, 0), k=7)
    # As plain polynomials it finds a point's piece by bisection, and not by a linear search.
    terms = [spline(log_shape[:-1], order) / math.factorial(order) for order in range(7, -1, -1)]
    return interpolate.PPoly(terms, log_shape)


def _solved_anchor(law: Law, shapes: Sequence[Value]) -> tuple[Value, Value]:
    values = [value_of(shape) for shape in shapes]
    z = law.inverse(np.zeros(shape_of(*values) or (1,)), *values)
    if not any_jet(*shapes):
        return z, law.hazards(z, *values)[1]
    own, seeds = len(shapes), as_variables(*shapes)
    cumulative, log_hazard = law.hazards(Jet.variable(z, own), *seeds)
    # Implicit differentiation of H(z, shapes) = 1, one order at a time.
    factor = -1.0 / cumulative.first.get(own, np.nan)
    point = Jet(z, {i: factor * slope for i, slope in cumulative.first.items() if i != own}, {})
    residual = compose(Jet(None, {}, cumulative.second), [*seeds, point])
    point.second = {ij: factor * entry for ij, entry in residual.second.items()}
    point = compose(point, shapes)
    return point, compose(log_hazard, [*shapes, point])
