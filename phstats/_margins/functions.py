"""The functions that users ask of a univariate law, each from its cumulative hazard."""

import numpy as np

from .._numerics.jet import Array
from .._numerics.special import log1mexp
from .._numerics.subsets import amend
from .law import TINY, Margin


def cumulative_hazard(margin: Margin, x: Array) -> Array:
    return margin.law.cumulative_hazard(margin.standardise(x), *margin.shapes)


def hazard(margin: Margin, x: Array) -> Array:
    return np.exp(margin.law.hazards(margin.standardise(x), *margin.shapes)[1]) / margin.scale


def logpdf(margin: Margin, x: Array) -> Array:
    return margin.law.log_density(margin.standardise(x), *margin.shapes) - np.log(margin.scale)


def pdf(margin: Margin, x: Array) -> Array:
    return np.exp(logpdf(margin, x))


def logsf(margin: Margin, x: Array) -> Array:
    return 0.0 - cumulative_hazard(margin, x)


def sf(margin: Margin, x: Array) -> Array:
    return np.exp(-cumulative_hazard(margin, x))


def cdf(margin: Margin, x: Array) -> Array:
    return -np.expm1(-cumulative_hazard(margin, x))


def logcdf(margin: Margin, x: Array) -> Array:
    law, z = margin.law, margin.standardise(x)
    cumulative = law.cumulative_hazard(z, *margin.shapes)
    tiny = cumulative < TINY
    return amend(log1mexp(cumulative), tiny, law.log_cumulative_hazard, z, *margin.shapes)


def ppf(margin: Margin, q: Array) -> Array:
    return margin.quantile(np.log(-np.log1p(-q)))


def isf(margin: Margin, q: Array) -> Array:
    return margin.quantile(np.log(-np.log(q)))
