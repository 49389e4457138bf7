"""What a search needs to know of a law's shapes. It is worked out once for each law."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np
from scipy import stats

from ..._dependence.dependence import Array, Values
from ..._margins.law import Law
from ..._numerics.parameter import Parameter, WideParameter

_LINKED = (0.1, 0.7, -0.5, 1.5, -1.5, 2.5, 4.0, -3.0, 6.0, -6.0, 10.0)


@lru_cache(maxsize=64)
def shape_grid(shapes: tuple[Parameter, ...]) -> list[Values]:
    """Shapes spread over their domains, the plainest first."""
    if len(shapes) > 2:
        linked = 7 * stats.qmc.Halton(len(shapes), scramble=False).random(97)[1:] - 2.5
    else:
        linked = np.array(
            list(product(_LINKED[: 11 if len(shapes) == 1 else 7], repeat=len(shapes)))
        )
    return [[float(p.inverse_link(value)) for p, value in zip(shapes, row)] for row in linked]


@lru_cache(maxsize=256)
def searched_shapes(law: Law, by_gaps: bool) -> list[Parameter]:
    """The shapes, each with the coordinate in which a fit moves it."""
    shapes = []
    for p in law.shapes:
        if p.low == -np.inf and 1e3 <= p.search[1] < np.inf:
            p = WideParameter(p.name, p.low, p.high, search=p.search)
        # As a gap widens, shapes follow a power of it: a straight line on plain log scales.
        shapes.append(replace(p, offset=0.0) if by_gaps else p)
    return shapes


@lru_cache(maxsize=256)
def sure_ends(law: Law, held: tuple[float | None, ...]) -> tuple[float, float]:
    """The ends of the support, given some `held` shapes, and whatever the others are.

    An end is infinite if it ever is. One that moves is a value that it takes, or else NaN if it
    can lie on either side of zero.
    """
    grid: Array = np.array(shape_grid(law.shapes)).T
    shapes = [column if x is None else np.full_like(column, x) for column, x in zip(grid, held)]
    valid = np.broadcast_to(law.admits(*shapes), grid.shape[1:])
    found = list(law.bounds)
    for k, ends in enumerate(law.support(*shapes)):
        ends = np.broadcast_to(ends, valid.shape)[valid]
        if len(ends) and np.isfinite(ends).all():
            found[k] = float(ends[0]) if np.ptp(np.sign(ends)) == 0 else np.nan
    return found[0], found[1]


@lru_cache(maxsize=256)
def is_rough(law: Law) -> bool:
    """Whether the log density, at some plain shapes, bends far more at one point than around it."""
    grid = [shapes for shapes in shape_grid(law.shapes) if law.admits(*shapes)]
    for shapes in grid[:3]:
        low, high = np.clip(law.support(*shapes), -6.0, 6.0)
        z = np.linspace(low, high, 200)[1:-1]
        bends = np.abs(np.diff(law.log_density(z, *shapes), 2))
        if (bends[3:-3] > 3 * np.maximum(bends[:-6], bends[6:]) + 1e-6).any():
            return True
    return False


@lru_cache(maxsize=256)
def has_passing_end(law: Law) -> bool:
    """Whether the support has an end for some shapes, and none for others."""
    ends = law.support(*np.array(shape_grid(law.shapes)).T)
    return any(np.isfinite(end).any() and np.isinf(end).any() for end in ends)
