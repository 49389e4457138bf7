"""Confidence intervals from the likelihood, for each of a stack of fits."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from ..._estimation.estimate import chunks_of, trial_arithmetic
from ..._numerics.jet import Array
from ..._numerics.threads import map_threads
from ..fitted import Fitted
from . import wald
from .profile import Region
from .quantities import Quantity
from .targets import FunctionTarget, ParameterTarget, Walks, is_bounded
from .walk import penalised


def read_level(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"`level` must be between 0 and 1, as 0.95 is, not {level!r}.")
    return float(level)


def intervals(
    fitted: Fitted, quantities: Mapping[str, Quantity], level: float, method: str | None
) -> dict[str, Array]:
    """Limits with the axes (sample, element, end). They are NaN for a fit that failed."""
    if method not in (None, "profile", "wald"):
        raise ValueError(f"`method` must be 'profile', 'wald' or 'bootstrap', not {method!r}.")
    if method == "profile" or fitted.spec.external:
        fitted.require_ml(f"Intervals by {method!r} are")
    profiled = method != "wald" and fitted.spec.method == "ml"
    z = float(special.ndtri((1 + read_level(level)) / 2))
    limits = {
        label: np.full((fitted.sample.count, int(np.prod(quantity.shape)), 2), np.nan)
        for label, quantity in quantities.items()
    }

    def fill(chunk: slice) -> None:
        estimates = fitted.estimates.take(chunk)
        sound = chunk.start + np.flatnonzero(estimates.success & ~estimates.irregular.all(axis=1))
        if len(sound):
            part = fitted if len(sound) == fitted.sample.count else fitted.select(sound)
            for label, found in _limits(part, quantities, z, profiled).items():
                limits[label][sound] = found

    with trial_arithmetic():
        map_threads(fill, chunks_of(fitted.sample))
    return limits


def _limits(
    fitted: Fitted, quantities: Mapping[str, Quantity], z: float, profiled: bool
) -> dict[str, Array]:
    order, region = fitted.model.order, None
    if profiled and fitted.spec.free:
        region = Region(fitted, z)
        by_parameter = _profile_parameters(region, {q.parameter for q in quantities.values()})
    else:
        by_parameter = wald.parameter_limits(fitted, z)
    found = {}
    for label, quantity in quantities.items():
        if quantity.is_parameter:
            found[label] = by_parameter[:, order.index(str(quantity.parameter)), None]
        elif quantity.parameter:
            found[label] = _mapped(
                fitted, quantity, by_parameter[:, order.index(quantity.parameter)]
            )
        elif not fitted.spec.free:
            found[label] = quantity.function(fitted.estimates.values)[..., None].repeat(2, axis=-1)
        elif region:
            found[label] = region.limits(FunctionTarget(fitted, quantity))
        else:
            found[label] = wald.function_limits(fitted, quantity, z)
    return found


def _profile_parameters(region: Region, wanted: set[str | None]) -> Array:
    """Shapes go first: the ends of their walks show where the others can go."""
    fitted = region.fitted
    model, estimates = fitted.model, fitted.estimates
    limits = estimates.values[..., None].repeat(2, axis=-1)
    shapes = [name for name in fitted.spec.free if is_bounded(model.parameters[name])]
    others = [name for name in fitted.spec.free if name in wanted and name not in shapes]
    if not others and None not in wanted:
        soft = [fitted.spec.free[i] for i in fitted.objective.soft]
        shapes = [name for name in shapes if name in wanted or name in soft]
    for names in filter(None, (shapes, others)):
        columns = [model.order.index(name) for name in names]
        limits[:, columns] = region.limits(ParameterTarget(fitted, names))
    limits[estimates.irregular] = np.nan
    for k, parameter in enumerate(model.parameters.values()):
        unknown = estimates.unidentified[:, k, None] & np.isnan(limits[:, k])
        limits[:, k] = np.where(unknown, [parameter.low, parameter.high], limits[:, k])
        if not is_bounded(parameter):  # a support that ends at a datum has no chi-square theory
            limits[(estimates.edge[:, k] < 0) & ~estimates.unidentified[:, k], k] = np.nan
    return limits


def _mapped(fitted: Fitted, quantity: Quantity, limits: Array) -> Array:
    """Carry the limits of a dependence parameter over to a measure of dependence."""
    name = str(quantity.parameter)
    searched = np.clip(limits, *fitted.model.parameters[name].search)
    values = fitted.estimates.values[:, None].repeat(2, axis=1)
    column = values[..., fitted.model.order.index(name)]
    np.copyto(column, searched, where=~np.isnan(limits))
    ends = quantity.function(values.reshape(-1, values.shape[-1])).reshape(-1, 2)
    # Past a bound of the search lies independence or perfect dependence.
    ends = np.where((searched != limits) & (np.abs(ends - ends.round()) < 1e-3), ends.round(), ends)
    return np.sort(np.where(np.isnan(limits), np.nan, ends), axis=-1)[:, None]


def profile_curve(fitted: Fitted, name: str, count: int = 41) -> tuple[Array, Array]:
    """Values of one parameter across its 99.5% interval, and the profile log-likelihood at each."""
    fitted.require_success()
    fitted.require_ml("Profile likelihoods are")
    if name not in fitted.spec.free:
        raise ValueError(f"{name!r} is not among the free parameters, {list(fitted.spec.free)}.")
    with trial_arithmetic():
        region = Region(fitted, 2.807)
        _profile_parameters(region, {name})
        target, (seeds,) = ParameterTarget(fitted, [name]), region.seeds
        known = target.values(seeds, np.zeros(len(seeds), int))[:, 0]
        aims = np.linspace(known.min(), known.max(), count)
        # Each aim starts from every distinct seed, to find the highest branch.
        starts = seeds[np.unique(known.round(6), return_index=True)[1]]
        first, width = np.zeros(count * len(starts), int), len(starts)
        stiffness = np.full(len(first), 3e3 / np.ptp(known) ** 2)
        starts, walks = np.tile(starts, (count, 1)), Walks(first, first, first)
        ascent = penalised(target, starts, walks, aims.repeat(width), stiffness)
        points = ascent.point[np.arange(count) * width + ascent.value.reshape(count, -1).argmax(1)]
        points = np.concatenate([points, seeds[:1]])
        samples = np.zeros(len(points), int)
        values = target.natural(target.values(points, samples))[:, 0]
        logliks = fitted.objective.values(points, samples) * fitted.objective.unit[0]
    order = values.argsort()
    return values[order], logliks[order]
