"""Read the laws that users pass as baselines and margins."""

from typing import Any

import numpy as np
from scipy import stats

from .._data.arrays import as_parameter
from .._margins import scipy_internals
from .._margins.birnbaum_saunders import FatigueLife
from .._margins.extreme_value import GeneralisedExtreme, GumbelLeft, GumbelRight
from .._margins.frozen import Frozen
from .._margins.law import Law, Margin
from .._margins.lifetimes import Exponential, Gompertz, Lognormal, Rayleigh, Uniform, Weibull
from .._margins.logistic import Laplace, Logistic, LogLogistic
from .._margins.normal import Normal
from .._margins.pareto import GeneralisedPareto, Lomax, Pareto
from .._margins.scipy_densities import Gamma, StudentT
from .._margins.scipy_law import ScipyLaw
from .univariate import Univariate

_OWN_FORMULAS = {
    type(getattr(stats, law.name)): law
    for law in (
        Exponential(),
        FatigueLife(),
        GeneralisedExtreme(),
        GeneralisedPareto(),
        Gompertz(),
        GumbelLeft(),
        GumbelRight(),
        Laplace(),
        Logistic(),
        LogLogistic(),
        Lognormal(),
        Lomax(),
        Normal(),
        Pareto(),
        Rayleigh(),
        Uniform(),
        Weibull(),
    )
}
_OWN_DENSITIES = {type(stats.gamma): Gamma, type(stats.t): StudentT}


def is_frozen(dist: Any) -> bool:
    return isinstance(dist, scipy_internals.FrozenContinuous)


def read_law(dist: Any) -> Law:
    """The law of an unfrozen `rv_continuous`."""
    if isinstance(dist, Univariate):
        return dist._law
    if not isinstance(dist, stats.rv_continuous):
        raise TypeError(
            "Expected a continuous law of scipy.stats or phstats, such as `stats.gamma` or "
            f"`stats.gamma(2)`, but got {dist!r}."
        )
    if type(dist) is type(stats.vonmises) and dist.b == np.inf:
        raise ValueError("`vonmises` is a law on the circle. On the line, use `vonmises_line`.")
    return _OWN_FORMULAS.get(type(dist)) or _OWN_DENSITIES.get(type(dist), ScipyLaw)(dist)


def read_frozen(dist: Any) -> Margin:
    law = read_law(dist.dist)
    shapes, loc, scale = scipy_internals.frozen_arguments(dist)
    *shapes, loc, scale = (as_parameter(value, law.name) for value in (*shapes, loc, scale))
    if any(np.ndim(value) for value in (*shapes, loc, scale)):
        raise ValueError(f"A frozen `{law.name}` must have scalar parameters here, not arrays.")
    if not (law.admits(*shapes) and np.isfinite(loc) and 0 < scale < np.inf):
        raise ValueError(f"The frozen `{law.name}` has parameters outside its domain.")
    if law.name == "levy_stable" and shapes[0] == 1 and dist.dist.parameterization == "S1":
        loc = loc + 2 / np.pi * shapes[1] * scale * np.log(scale)  # scale moves this law too
    return Margin(law, shapes, loc, scale)


def read_baseline(dist: Any) -> Law:
    """The law of a baseline. A frozen one has its parameters built in, and no shapes."""
    if not is_frozen(dist):
        return read_law(dist)
    law, shapes, loc, scale = read_frozen(dist)
    if not shapes and loc == 0 and scale == 1:
        return law
    return Frozen(law, tuple(map(float, shapes)), float(loc), float(scale))
