"""Confidence intervals from the likelihood, for each of a stack of fits."""

from functools import partial
from typing import Any

import numpy as np
from scipy import special

from ..._estimation.estimate import chunks_of, trial_arithmetic
from ..._estimation.profile.function_target import FunctionTarget
from ..._estimation.profile.parameters import curve, parameter_limits
from ..._estimation.profile.profiler import Profiler
from ..._numerics.jet import Array
from ..._numerics.threads import map_threads
from ..fitted import Fitted
from ..quantities.quantities import Quantities, Smooth
from . import wald

Limits = dict[str, Array]


def read_level(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"`level` must be between 0 and 1, as 0.95 is, not {level!r}.")
    return float(level)


def normal_quantile(level: float) -> float:
    return float(special.ndtri((1 + read_level(level)) / 2))


def read_method(fitted: Fitted, method: str | None) -> str:
    """The method asked for, if this fit allows it, or else the fit's default."""
    spec = fitted.spec
    if method not in (None, "profile", "calibrated", "wald", "bootstrap"):
        raise ValueError(
            f"`method` must be 'profile', 'calibrated', 'wald' or 'bootstrap', not {method!r}."
        )
    robust = spec.cov_type == "robust"
    if method is None:
        usual = "wald" if spec.method != "ml" or robust else "profile"
        return "bootstrap" if spec.external else usual
    if method == "wald" and spec.external:
        raise ValueError(f"A fit by {spec.method!r} has no errors. Use `method='bootstrap'`.")
    if method in ("profile", "calibrated"):
        fitted.require_ml("Profile likelihoods are")
        if robust:
            raise ValueError(
                "A profile trusts the likelihood, but this fit has robust errors. Use "
                "`method='wald'` or `method='bootstrap'`."
            )
    return method


def intervals(
    fitted: Fitted, quantities: Quantities, level: float, method: str | None, kind: Any = Profiler
) -> Limits:
    """Limits with the axes (sample, element, end). They are NaN for a fit that failed.

    `kind` makes the `Profiler`.
    """
    z, method = normal_quantile(level), read_method(fitted, method)
    if method not in ("profile", "wald"):
        raise ValueError(f"{method.title()} intervals take one fit at a time: use `results[i]`.")
    find = _wald_limits if method == "wald" else partial(_profile_limits, kind)
    count = len(fitted.estimates.values)
    limits = {label: np.full((count, q.size, 2), np.nan) for label, q in quantities.items()}

    def fill(chunk: slice) -> None:
        estimates = fitted.estimates.take(chunk)
        sound = chunk.start + np.flatnonzero(estimates.success & ~estimates.irregular.all(axis=1))
        if len(sound):
            part = fitted if len(sound) == count else fitted.select(sound)
            for label, found in find(part, quantities, z).items():
                limits[label][sound] = found

    with trial_arithmetic():
        map_threads(fill, chunks_of(fitted.sample) if count > 1 else [slice(0, 1)])
    return limits


def _wald_limits(fitted: Fitted, quantities: Quantities, z: float) -> Limits:
    by_parameter, found = wald.parameter_limits(fitted, z)[2], {}
    for label, quantity in quantities.items():
        if isinstance(quantity, Smooth):
            ends = wald.delta_method(fitted, quantity.scaled(fitted.uncertainty), z)[2:]
            found[label] = np.stack(ends, axis=-1)
        else:
            found[label] = by_parameter[:, fitted.model.order.index(str(quantity.parameter)), None]
    return found


def _profile_limits(kind: Any, fitted: Fitted, quantities: Quantities, z: float) -> Limits:
    values = fitted.estimates.values
    known = {k: q for k, q in quantities.items() if q.parameter or not fitted.spec.free}
    found = {label: q.values(values)[..., None].repeat(2, -1) for label, q in known.items()}
    if not fitted.spec.free:
        return found
    functions = {
        label: FunctionTarget(fitted, q.scaled(fitted.uncertainty))
        for label, q in quantities.items()
        if isinstance(q, Smooth)
    }
    wanted = {str(q.parameter) for q in known.values()} & set(fitted.spec.free)
    # A function that has rounded to an end of its range has no slope to follow from the estimate.
    lost = any(target.has_no_slope() for target in functions.values())
    profiler = kind(fitted, z)
    by_name = parameter_limits(profiler, wanted, fitted.spec.free if lost else ())
    for label, quantity in quantities.items():
        if label in functions:
            found[label] = profiler.interval(functions[label])
        elif quantity.parameter in wanted:
            found[label] = by_name[str(quantity.parameter)][:, None]
    return found


def profile_curve(fitted: Fitted, name: str, count: int = 41) -> tuple[Array, Array]:
    """Values of one parameter across its 99.5% interval, and the profile log-likelihood at each."""
    fitted.require_success()
    read_method(fitted, "profile")
    if name not in fitted.spec.free:
        raise ValueError(f"{name!r} is not among the free parameters, {list(fitted.spec.free)}.")
    with trial_arithmetic():
        return curve(fitted, name, normal_quantile(0.995), count)
