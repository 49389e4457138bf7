"""Joint laws put together from margins and a copula, as a user would without phstats.

A copula here joins the survival probabilities. Each method takes what phstats' does.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import openturns
import pyvinecopulib
from statsmodels.distributions.copula.api import ClaytonCopula

from .plain import Plain


@dataclass
class PlainClayton:
    theta: float

    def cdf(self, u, v):
        return (u**-self.theta + v**-self.theta - 1) ** (-1 / self.theta)

    def logpdf(self, u, v):
        total = np.log(u**-self.theta + v**-self.theta - 1)
        return (
            np.log1p(self.theta) - (1 + self.theta) * np.log(u * v) - (2 + 1 / self.theta) * total
        )

    def given(self, u, v):
        """P(V <= v | U = u)."""
        return (1 + u**self.theta * (v**-self.theta - 1)) ** (-1 - 1 / self.theta)

    def inverse_given(self, u, q):
        odds = q ** (-self.theta / (1 + self.theta)) - 1
        return (1 + odds * u**-self.theta) ** (-1 / self.theta)

    def rvs(self, size, rng):
        u, q = rng.random((2, size))
        return u, self.inverse_given(u, q)


class Statsmodels(PlainClayton):
    @cached_property
    def copula(self):
        return ClaytonCopula(self.theta)

    def cdf(self, u, v):
        return self.copula.cdf(np.column_stack([u, v]))

    def logpdf(self, u, v):
        return self.copula.logpdf(np.column_stack([u, v]))

    def rvs(self, size, rng):
        return self.copula.rvs(size, rng=rng).T


class Vinecopulib(PlainClayton):
    @cached_property
    def copula(self):
        return pyvinecopulib.Bicop(pyvinecopulib.families.clayton, 0, np.array([[self.theta]]))

    def cdf(self, u, v):
        return self.copula.cdf(np.array([u, v]).T)

    def logpdf(self, u, v):
        return np.log(self.copula.pdf(np.array([u, v]).T))

    def given(self, u, v):
        return self.copula.hfunc1(np.array([u, v]).T)

    def inverse_given(self, u, q):
        return self.copula.hinv1(np.array([u, q]).T)

    def rvs(self, size, rng):
        return self.copula.sample(size, seeds=[rng.integers(2**30)]).T


@dataclass
class VinecopulibBB1(Vinecopulib):
    """A gamma frailty of variance `theta` over Gumbel's copula with the exponent `delta`."""

    delta: float

    @cached_property
    def copula(self):
        parameters = np.array([[self.theta], [self.delta]])
        return pyvinecopulib.Bicop(pyvinecopulib.families.bb1, 0, parameters)


@dataclass
class PlainBB1:
    """It has no closed conditional quantile."""

    theta: float
    delta: float

    def _parts(self, u, v):
        x, y = u**-self.theta - 1, v**-self.theta - 1
        return x, y, (x**self.delta + y**self.delta) ** (1 / self.delta)

    def cdf(self, u, v):
        return (1 + self._parts(u, v)[2]) ** (-1 / self.theta)

    def logpdf(self, u, v):
        x, y, norm = self._parts(u, v)
        bracket = 1 + self.theta + self.theta * (self.delta - 1) * (1 + norm) / norm
        return (
            np.log(bracket)
            - (2 + 1 / self.theta) * np.log1p(norm)
            + (self.delta - 1) * np.log(x * y / norm**2)
            - (1 + self.theta) * np.log(u * v)
        )

    def given(self, u, v):
        x, _, norm = self._parts(u, v)
        return ((1 + x) / (1 + norm)) ** (1 + 1 / self.theta) * (x / norm) ** (self.delta - 1)


class OpenTurns(PlainClayton):
    @cached_property
    def copula(self):
        return openturns.ClaytonCopula(self.theta)

    def cdf(self, u, v):
        return np.asarray(self.copula.computeCDF(np.column_stack([u, v])))[:, 0]

    def logpdf(self, u, v):
        return np.asarray(self.copula.computeLogPDF(np.column_stack([u, v])))[:, 0]

    def rvs(self, size, rng):
        return np.asarray(self.copula.getSample(size)).T


class Uniform(Plain):
    def logpdf(self, x):
        return 0.0

    def sf(self, x):
        return 1 - x

    isf = sf


@dataclass
class Joined:
    first: Any
    second: Any
    copula: Any

    def survivals(self, x):
        first, second = np.asarray(x).T
        return self.first.sf(first), self.second.sf(second)

    def log_margins(self, x):
        first, second = np.asarray(x).T
        return self.first.logpdf(first), self.second.logpdf(second)

    def logpdf(self, x):
        first, second = self.log_margins(x)
        return first + second + self.copula.logpdf(*self.survivals(x))

    def sf(self, x):
        return self.copula.cdf(*self.survivals(x))

    def cdf(self, x):
        u, v = self.survivals(x)
        return 1 - u - v + self.copula.cdf(u, v)

    def pdf(self, x):
        return np.exp(self.logpdf(x))

    def logsf(self, x):
        return np.log(self.sf(x))

    def logcdf(self, x):
        return np.log(self.cdf(x))

    def rectangle(self, x, lower):
        (u, v), (s, t), cdf = self.survivals(x), self.survivals(lower), self.copula.cdf
        return cdf(s, t) - cdf(u, t) - cdf(s, v) + cdf(u, v)

    def hazard_gradient(self, x):
        (u, v), (first, second) = self.survivals(x), self.log_margins(x)
        survival, given = self.copula.cdf(u, v), self.copula.given
        return np.column_stack(
            [np.exp(first) * given(u, v) / survival, np.exp(second) * given(v, u) / survival]
        )

    def conditional_sf(self, x):
        return self.copula.given(*self.survivals(x))

    def conditional_isf(self, x, q):
        return self.second.isf(self.copula.inverse_given(self.first.sf(np.asarray(x)[:, 0]), q))

    def rvs(self, size, rng):
        u, v = self.copula.rvs(size, rng)
        return np.column_stack([self.first.isf(u), self.second.isf(v)])


@dataclass
class Mirrored:
    """The law of -X, for the methods that only swap."""

    law: Joined

    def __getattr__(self, name):
        swapped = {"sf": "cdf", "cdf": "sf", "logsf": "logcdf", "logcdf": "logsf"}
        method = getattr(self.law, swapped.get(name, name))
        return (lambda *given: -method(*given)) if name == "rvs" else lambda x: method(-x)


@dataclass
class GammaFrailtyWeibull(Plain):
    """A margin under a gamma frailty, with which independence becomes Clayton's copula."""

    c: float
    variance: float

    def logpdf(self, x):
        total = np.log1p(self.variance * x**self.c)
        return np.log(self.c) + (self.c - 1) * np.log(x) - (1 / self.variance + 1) * total

    def sf(self, x):
        return (1 + self.variance * x**self.c) ** (-1 / self.variance)

    def isf(self, q):
        return ((q**-self.variance - 1) / self.variance) ** (1 / self.c)
