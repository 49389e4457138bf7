"""The margins and copulas that `select` tries unless it is told otherwise."""

from typing import Any

import numpy as np
from scipy import stats

from .._data.sample import Sample
from .._joint.terms import MISSING, OBSERVED
from . import copulas
from .elliptical import gaussian_copula, skew_conditional_copula, t_copula
from .proportional import phn

_HEAVY_TAILED = [stats.lognorm, stats.fisk, stats.lomax]
_LIFETIMES = [stats.expon, stats.weibull_min, stats.gamma, *_HEAVY_TAILED, stats.invgauss]
_EXTREME_VALUE = [stats.gumbel_r, stats.gumbel_l, stats.genextreme]
_UNBOUNDED = [stats.norm, stats.logistic, stats.t, phn, *_EXTREME_VALUE]
_ASYMMETRIC = copulas.clayton_copula, copulas.gumbel_copula, copulas.joe_copula, copulas.bb1_copula


def are_positive(margin: Sample) -> bool:
    """Whether a law that starts at zero can give every entry of a univariate sample."""
    return bool((margin.extremes()[0] > 0).all() and (margin.x[margin.codes != MISSING] >= 0).all())


def default_margins(margin: Sample) -> list[Any]:
    """Laws on the whole line serve positive data too, if zero is far below them."""
    x = margin.x[margin.codes != MISSING]
    if not are_positive(margin):
        return _UNBOUNDED
    remote = (margin.codes == OBSERVED).any() and np.mean(x) > 3 * np.std(x)
    return _LIFETIMES + _UNBOUNDED * bool(remote)


def default_copulas(dim: int) -> list[Any]:
    own = [copulas.independence_copula, gaussian_copula, t_copula, copulas.frank_copula]
    own += [copulas.fgm_copula, skew_conditional_copula] * (dim == 2)
    rotations = (0, 180, 90, 270) if dim == 2 else (0, 180)
    return own + [copula.rotated(degrees) for copula in _ASYMMETRIC for degrees in rotations]
