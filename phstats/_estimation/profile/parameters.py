"""What profiles say of the parameters themselves."""

from collections.abc import Collection

import numpy as np

from ..._numerics.jet import Array
from ..estimate import trial_arithmetic
from ..maximum import Maximum
from ..solver.edges import ridges
from .constrained import constrained_fit
from .profiler import Profiler
from .targets import Endpoints, ParameterTarget, is_shape


def parameter_limits(
    profiler: Profiler, wanted: Collection[str], scouts: Collection[str] = ()
) -> dict[str, Array]:
    """Shapes go first, wanted or not: their limits show the edges that the others can reach.

    `scouts` are followed only roughly, for the points of the region that they leave as seeds.
    """
    maximum = profiler.maximum
    model, estimates = maximum.model, maximum.estimates
    found: dict[str, Array] = {}
    shapes = [name for name in maximum.spec.free if is_shape(model.parameters[name])]
    others = [n for n in maximum.spec.free if n not in shapes and (n in wanted or n in scouts)]
    wanted = {*wanted, *(maximum.objective.charts.shapes if wanted else ())}
    for names in filter(None, (shapes, others)):
        limits = profiler.interval(ParameterTarget(maximum, names), np.isin(names, list(wanted)))
        found |= dict(zip(names, limits.transpose(1, 0, 2)))
    maximum.objective.charts.open_at_poles(found)
    for name, limits in found.items():
        k, parameter = model.order.index(name), model.parameters[name]
        at_edge = estimates.edge[:, k, None] == [-1, 1]
        unknown = estimates.unidentified[:, k, None] | at_edge & (name in shapes)
        # A search along a level ridge may be stopped by rounding, short of the fit's own edge.
        short = at_edge & (limits > parameter.search[0]) & (limits < parameter.search[1])
        open_ended = unknown & np.isnan(limits) | short & (name in shapes)
        limits[:] = np.where(open_ended, [parameter.low, parameter.high], limits)
        limits[estimates.irregular[:, k]] = np.nan
        if name in others:  # a support that ends at a datum has no chi-square theory
            limits[(estimates.edge[:, k] < 0) & ~estimates.unidentified[:, k]] = np.nan
    return found


def curve(maximum: Maximum, name: str, z: float, count: int) -> tuple[Array, Array]:
    """Values of one parameter across an interval, and the profile log-likelihood at each."""
    profiler = Profiler(maximum, z)
    parameter_limits(profiler, {name})
    target, (seeds,) = ParameterTarget(maximum, [name]), profiler.seeds
    known = target.values(seeds, np.zeros(len(seeds), int))[:, 0]
    # Each aim starts from every distinct seed, to find the highest branch.
    starts = np.tile(seeds[np.unique(known.round(6), return_index=True)[1]], (count, 1, 1))
    first, ones = np.zeros(count, int), np.ones(count)
    aims, stiffness = np.linspace(known.min(), known.max(), count), 3e3 / np.ptp(known) ** 2
    ends = Endpoints(first, first, ones)
    found = constrained_fit(target, ends, starts, aims, stiffness * ones)
    values = target.natural(np.append(found.reach, known[0])[:, None])[:, 0]
    order = values.argsort()
    return values[order], maximum.estimates.loglik[0] - np.append(found.root, 0.0)[order] ** 2 / 2


def runaways(maximum: Maximum) -> Array:
    """-1 or 1 for each estimate that only a bound of the search keeps from its domain's end."""
    estimates, free = maximum.estimates, maximum.spec.free
    found = np.zeros_like(estimates.edge)
    rows = np.flatnonzero(estimates.success & estimates.edge.any(axis=1))
    if len(rows):
        part, ends = maximum.select(rows), Endpoints.every(len(rows), len(free))
        with trial_arithmetic():
            target, objective = ParameterTarget(part, free), part.objective
            box, floor = np.stack([objective.low, objective.high], 1), np.full(len(rows), -np.inf)
            points = part.estimates.point
            paths = ridges(objective, points, np.arange(len(rows)), box, floor, points)
            off = target.runs_off(paths.for_each(2 * len(free)), ends, target.tangents(ends)[1])
        off = off.reshape(len(rows), -1, 2)
        found[rows[:, None], [maximum.model.order.index(name) for name in free]] = off @ [-1, 1]
    return found
