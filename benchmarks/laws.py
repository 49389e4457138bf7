"""Fits of every continuous scipy law, and censored regressions on laws with costly tails."""

from functools import partial

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont

import phstats

from .agreement import same_maximum
from .timing import Cost, Deferred, Peer, Race

#: Their densities take milliseconds a point, their shapes are integers, or they are on the circle.
LEFT_OUT = {"erlang", "irwinhall", "ksone", "kstwo", "levy_stable", "studentized_range", "vonmises"}
LAWS = {name: shapes for name, shapes in distcont if name not in LEFT_OUT}


def sample(name, n):
    return getattr(stats, name).rvs(*LAWS[name], loc=1, scale=2, size=n, random_state=n)


def generic_fit(law, x):
    """scipy's search, also for the laws that it solves in closed form."""
    return -law.nnlf(stats.rv_continuous.fit(law, x), x)


def against_scipy(name, n, label):
    law, x = getattr(stats, name), sample(name, n)
    peer = Peer("scipy", partial(generic_fit, law, x))
    return Race(label, lambda: phstats.fit(law, x).loglik, [peer], same_maximum, seconds=0.1)


def regression(n=10_000):
    """Five covariates on the scale of a gamma law, with 30% of the rows censored."""
    rng = np.random.default_rng(0)
    exog = rng.normal(size=(n, 5))
    times = rng.gamma(2.0, size=n) * np.exp(exog @ [0.3, -0.2, 0.1, 0.0, 0.4])
    end = rng.exponential(6.0, n)
    x, censored = np.minimum(times, end), times > end
    return lambda law: partial(phstats.fit, law, x, censored=censored, exog=exog, floc=0)


def cases():
    fit_of = regression()
    for law, limit in (stats.gamma, 5), (stats.gengamma, 15):
        label = f"censored {law.name} regression, n = 10,000"
        yield Cost(label, fit_of(law), "weibull_min", fit_of(stats.weibull_min), limit)
    for n in 200, 10_000:
        for name in LAWS:
            yield Deferred(f"fit({name}), n = {n:,}", partial(against_scipy, name, n))
