"""Fits that other libraries offer too. Every call returns its log-likelihood."""

from functools import partial
from itertools import product

import lifelines
import numpy as np
import pandas as pd
import pyvinecopulib
import surpyval
from scipy import stats
from surpyval.multivariate import Clayton

import phstats
from phstats import bst, frailty_copula, joint, pareto_copula, phf

from ..agreement import same_maximum
from ..designs import right_censor
from ..timing import Deferred, Peer, Race

WEIBULL = stats.weibull_min(1.5, scale=3)


def scipy_fit(law, x, **options):
    return law.logpdf(x, *law.fit(x, **options)).sum()


def complete(ours, theirs, shapes, options, n, rng):
    x = theirs.rvs(*shapes, scale=3, size=n, random_state=rng)
    return partial(phstats.fit, ours, x, **options), {
        "scipy": partial(scipy_fit, theirs, x, **options)
    }


def right_censored(n, rng):
    x, censored = right_censor(WEIBULL.rvs(n, rng), WEIBULL)
    return partial(phstats.fit, stats.weibull_min, x, censored=censored, floc=0), {
        "lifelines": lambda: lifelines.WeibullFitter().fit(x, ~censored).log_likelihood_,
        "SurPyval": lambda: -surpyval.Weibull.fit(x, censored.astype(int)).neg_ll(),
    }


def truncated(n, rng):
    entry = rng.uniform(0, 2, n)
    x = WEIBULL.isf(WEIBULL.sf(entry) * rng.random(n))
    return partial(phstats.fit, stats.weibull_min, x, entry=entry, floc=0), {
        "lifelines": lambda: lifelines.WeibullFitter().fit(x, entry=entry).log_likelihood_,
        "SurPyval": lambda: -surpyval.Weibull.fit(x, tl=entry).neg_ll(),
    }


def intervals(n, rng):
    x = rng.lognormal(1, 0.7, n)
    low, high = x * rng.uniform(0.6, 1, n), x * rng.uniform(1, 1.5, n)
    fitter = lifelines.LogNormalFitter()
    return partial(phstats.fit, stats.lognorm, low, upper=high, floc=0), {
        "lifelines": lambda: fitter.fit_interval_censoring(low, high).log_likelihood_,
        "SurPyval": lambda: -surpyval.LogNormal.fit(xl=low, xr=high).neg_ll(),
    }


def regression(effect, n, rng):
    exog = pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abcde"))
    times, limits = WEIBULL.rvs(n, rng) * np.exp(exog.to_numpy().mean(axis=1)), rng.uniform(2, 9, n)
    x, censored = np.minimum(times, limits), times > limits
    frame, fitter = exog.assign(x=x, event=~censored), lifelines.WeibullAFTFitter()
    model = surpyval.WeibullAFT if effect == "scale" else surpyval.WeibullPH
    options = {"censored": censored, "exog": exog, "effect": effect, "floc": 0}
    return partial(phstats.fit, stats.weibull_min, x, **options), {
        "lifelines": lambda: fitter.fit(frame, "x", "event").log_likelihood_,
        "SurPyval": lambda: -model.fit(x, exog.to_numpy(), censored.astype(int)).neg_ll(),
    }


def copula(n, rng):
    u = pareto_copula(0.6).rvs(n, rng)

    def vinecopulib():
        found = pyvinecopulib.Bicop(pyvinecopulib.families.clayton, 180)
        found.fit(u)
        return found.loglik()

    return partial(pareto_copula.fit, u), {"pyvinecopulib": vinecopulib}


def censored_pairs(family, n, rng):
    dist = family(1.5, 0.8, 0.7, scale=3)
    return right_censor(dist.rvs(n, rng), dist)


def joint_weibull(n, rng):
    family = joint([stats.weibull_min] * 2)
    x, censored = censored_pairs(family, n, rng)
    options = {"margins": [surpyval.Weibull] * 2, "how": "MLE", "rotation": 180}
    return partial(family.fit, x, censored=censored), {
        "SurPyval": lambda: Clayton.fit(x, censored.astype(int), **options).log_likelihood
    }


def shared_frailty(n, rng):
    family = frailty_copula([stats.weibull_min] * 2)
    x, censored = censored_pairs(family, n, rng)
    options = {"c": censored.ravel().astype(int), "groups": np.arange(n).repeat(2)}
    return partial(family.fit, x, censored=censored, shared=True), {
        "SurPyval": lambda: -surpyval.WeibullFrailty.fit(x.ravel(), **options).neg_ll()
    }


HELD = {"floc": 0}
FITS = {
    "genextreme": partial(complete, stats.genextreme, stats.genextreme, [-0.1], {}),
    "t": partial(complete, stats.t, stats.t, [5], {}),
    "gamma": partial(complete, stats.gamma, stats.gamma, [2.5], HELD),
    "phf(fisk)": partial(complete, phf(stats.fisk), stats.burr12, [2.5, 1.5], HELD),
    "bst(norm)": partial(complete, bst(stats.norm), stats.fatiguelife, [0.8], HELD),
    "Weibull, right-censored": right_censored,
    "Weibull, left-truncated": truncated,
    "lognormal, intervals": intervals,
    "Weibull, 5 covariates on the scale": partial(regression, "scale"),
    "Weibull, 5 covariates on the hazard": partial(regression, "hazard"),
    "pareto_copula": copula,
    "joint Weibull, right-censored": joint_weibull,
    "shared gamma frailty, right-censored": shared_frailty,
}


def build(name, n, label):
    ours, rivals = FITS[name](n, np.random.default_rng(11))
    peers = [Peer(peer, call, 2) for peer, call in rivals.items()]
    return Race(label, lambda: ours().loglik, peers, same_maximum, seconds=0.1, set=label)


def cases():
    for name, n in product(FITS, (100, 10_000)):
        yield Deferred(f"fit of {name}, n = {n:,}", partial(build, name, n))
