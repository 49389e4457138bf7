"""Pictures of a fit. They need matplotlib, which the extra ``phstats[plot]`` installs.

Each function draws on `ax`, or on a new figure, and returns the axes. Components count from 0,
and a data frame's column names serve too.

Positive values with a long upper tail get a log axis, on which a density is that of the logarithm.
``log=True`` or ``log=False`` overrules that choice.

A regression is shown at one set of covariates: `exog`, or else their means. Each value is moved to
the same quantile of the law there, which keeps its censoring and its dependence on the others.
"""

from .curves import hazard, survival
from .diagnostics import residuals
from .margins import density, probability, qq
from .overview import panel
from .pairs import conditional_quantiles, contour
from .parameters import forest, profile

__all__ = [
    "conditional_quantiles",
    "contour",
    "density",
    "forest",
    "hazard",
    "panel",
    "probability",
    "profile",
    "qq",
    "residuals",
    "survival",
]
