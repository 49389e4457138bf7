"""Univariate laws as their textbook formulas in NumPy, with no checks and no care for the tails."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from ..peers import LOG_SQRT_2PI


class Plain:
    """A law gives `logpdf`, one tail and one quantile, and whatever else has a shorter formula."""

    def pdf(self, x):
        return np.exp(self.logpdf(x))

    def cdf(self, x):
        return 1 - self.sf(x)

    def sf(self, x):
        return 1 - self.cdf(x)

    def logcdf(self, x):
        return np.log(self.cdf(x))

    def logsf(self, x):
        return np.log(self.sf(x))

    def ppf(self, q):
        return self.isf(1 - q)

    def isf(self, q):
        return self.ppf(1 - q)

    def rvs(self, size, random_state):
        return self.isf(random_state.random(size))


class Normal(Plain):
    def logpdf(self, x):
        return -0.5 * x * x - LOG_SQRT_2PI

    def cdf(self, x):
        return special.ndtr(x)

    def sf(self, x):
        return special.ndtr(-x)

    def ppf(self, q):
        return special.ndtri(q)

    def isf(self, q):
        return -special.ndtri(q)

    def rvs(self, size, random_state):
        return random_state.standard_normal(size)


@dataclass
class Gamma(Plain):
    a: float

    def logpdf(self, x):
        return (self.a - 1) * np.log(x) - x - special.gammaln(self.a)

    def sf(self, x):
        return special.gammaincc(self.a, x)

    def isf(self, q):
        return special.gammainccinv(self.a, q)


@dataclass
class Weibull(Plain):
    c: float

    def logpdf(self, x):
        return np.log(self.c) + (self.c - 1) * np.log(x) - x**self.c

    def sf(self, x):
        return np.exp(-(x**self.c))

    def logsf(self, x):
        return -(x**self.c)

    def isf(self, q):
        return (-np.log(q)) ** (1 / self.c)


@dataclass
class Fisk(Plain):
    c: float

    def logpdf(self, x):
        return np.log(self.c) + (self.c - 1) * np.log(x) - 2 * np.log1p(x**self.c)

    def sf(self, x):
        return 1 / (1 + x**self.c)

    def isf(self, q):
        return (1 / q - 1) ** (1 / self.c)


@dataclass
class Maxima(Plain):
    gamma: float

    def logpdf(self, x):
        log_exponent = np.log1p(self.gamma * x) / -self.gamma
        return (1 + self.gamma) * log_exponent - np.exp(log_exponent)

    def cdf(self, x):
        return np.exp(self.logcdf(x))

    def logcdf(self, x):
        return -((1 + self.gamma * x) ** (-1 / self.gamma))

    def ppf(self, q):
        return ((-np.log(q)) ** -self.gamma - 1) / self.gamma


@dataclass
class Power(Plain):
    """The survival function of `base` to the power `beta`."""

    base: Plain
    beta: float

    def logpdf(self, x):
        return np.log(self.beta) + self.base.logpdf(x) + (self.beta - 1) * self.base.logsf(x)

    def sf(self, x):
        return self.base.sf(x) ** self.beta

    def logsf(self, x):
        return self.beta * self.base.logsf(x)

    def isf(self, q):
        return self.base.isf(q ** (1 / self.beta))


@dataclass
class LogNormalPower(Plain):
    """`Power` of the normal law in logs, which is slower but needed at extreme shapes."""

    beta: float

    def logpdf(self, x):
        return np.log(self.beta) + Normal().logpdf(x) + (self.beta - 1) * special.log_ndtr(-x)

    def sf(self, x):
        return np.exp(self.logsf(x))

    def logsf(self, x):
        return self.beta * special.log_ndtr(-x)

    def isf(self, q):
        return -special.ndtri_exp(np.log(q) / self.beta)


@dataclass
class Mapped(Plain):
    """An increasing function of `base`. A subclass gives `forth`, `back` and `log_slope`."""

    base: Plain

    def logpdf(self, x):
        return self.base.logpdf(self.back(x)) + self.log_slope(x)

    def cdf(self, x):
        return self.base.cdf(self.back(x))

    def sf(self, x):
        return self.base.sf(self.back(x))

    def logcdf(self, x):
        return self.base.logcdf(self.back(x))

    def logsf(self, x):
        return self.base.logsf(self.back(x))

    def ppf(self, q):
        return self.forth(self.base.ppf(q))

    def isf(self, q):
        return self.forth(self.base.isf(q))

    def rvs(self, size, random_state):
        return self.forth(self.base.rvs(size, random_state))


@dataclass
class Placed(Mapped):
    loc: float
    scale: float

    def forth(self, z):
        return z * self.scale + self.loc

    def back(self, x):
        return (x - self.loc) / self.scale

    def log_slope(self, x):
        return -np.log(self.scale)


@dataclass
class BirnbaumSaunders(Mapped):
    alpha: float

    def forth(self, z):
        half = self.alpha / 2 * z
        return (half + np.sqrt(half * half + 1)) ** 2

    def back(self, x):
        return (x - 1) / (self.alpha * np.sqrt(x))

    def log_slope(self, x):
        return np.log((x + 1) / (2 * self.alpha * x * np.sqrt(x)))


@dataclass
class Mirror(Plain):
    base: Plain

    def logpdf(self, x):
        return self.base.logpdf(-x)

    def cdf(self, x):
        return self.base.sf(-x)

    def sf(self, x):
        return self.base.cdf(-x)

    def logcdf(self, x):
        return self.base.logsf(-x)

    def logsf(self, x):
        return self.base.logcdf(-x)

    def ppf(self, q):
        return -self.base.isf(q)

    def isf(self, q):
        return -self.base.ppf(q)


def in_scipy(law, low):
    """The `rv_continuous` that a user would derive for a law that scipy lacks."""

    def hook(formula):
        return lambda self, x: formula(x)

    names = "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"
    methods = {f"_{name}": hook(getattr(law, name)) for name in names}
    return type("Derived", (stats.rv_continuous,), methods)(a=low)
