"""Which law stands for each of scipy's: one with formulas of its own, or a general wrapper."""

from typing import Any

import numpy as np
from scipy import stats

from .birnbaum_saunders import FatigueLife
from .extreme_value import GeneralisedExtreme, GumbelLeft, GumbelRight
from .gengamma import GeneralisedGamma
from .law import Law
from .lifetimes import Exponential, Gompertz, Lognormal, Rayleigh, Uniform, Weibull
from .logistic import Burr, Laplace, Logistic, LogLogistic
from .normal import Normal
from .pareto import GeneralisedPareto, Lomax, Pareto
from .proportional import PowerLognormal, PowerNormal
from .scipy_common import COMMON
from .scipy_law import ScipyLaw

_OWN_FORMULAS = {
    type(getattr(stats, law.name)): law
    for law in (
        Burr(),
        Exponential(),
        FatigueLife(),
        GeneralisedExtreme(),
        GeneralisedGamma(),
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
        PowerLognormal(),
        PowerNormal(),
        Rayleigh(),
        Uniform(),
        Weibull(),
    )
}
_COMMON = {type(getattr(stats, name)): kind for name, kind in COMMON.items()}


def law_of(dist: Any) -> Law:
    if type(dist) is type(stats.vonmises) and dist.b == np.inf:
        raise ValueError("`vonmises` is a law on the circle. On the line, use `vonmises_line`.")
    return _OWN_FORMULAS.get(type(dist)) or _COMMON.get(type(dist), ScipyLaw)(dist)
