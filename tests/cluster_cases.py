"""Simulated clusters, in long and in wide form."""

from itertools import pairwise

import numpy as np
from scipy import stats

import phstats

from .frailty_cases import COPULAS, FRAILTIES

WEIBULL = stats.weibull_min
SHAPES = COPULAS | {"frank": {"theta": 3.0}, "joe": {"theta": 1.7}}


def padded(frailty, copula, count=60, dim=4, seed=0):
    """Arguments of a wide fit whose rows have from one to `dim` right-censored members."""
    rng = np.random.default_rng(seed)
    family = phstats.frailty_copula([WEIBULL] * dim, frailty, copula)
    shapes = FRAILTIES[frailty] | SHAPES[copula]
    x = family.rvs(*[1.5] * dim, **shapes, size=count, random_state=rng)
    dose, end = rng.normal(size=x.shape), rng.uniform(1, 4, x.shape)
    x *= np.exp(-0.3 * dose)
    x[np.arange(dim) > np.arange(count)[:, None] % dim] = np.nan
    return {"x": np.minimum(x, end), "censored": (x > end) * 1, "exog": dose}


def as_wide(table):
    return table | {"exog": [column[:, None] for column in table["exog"].T]}


def as_long(table):
    """The same members in a shuffled order."""
    rows, columns = np.random.default_rng(1).permutation(np.argwhere(~np.isnan(table["x"]))).T
    long = {name: part[(rows, columns)[: part.ndim]] for name, part in table.items()}
    return long | {"exog": long["exog"][:, None], "cluster": rows}


def centres(sizes, seed=0, variance=0.5):
    """Exact Weibull times under a gamma frailty, their clusters and the frailties."""
    rng, cluster = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    z = rng.gamma(1 / variance, variance, len(sizes))
    return (rng.exponential(size=len(cluster)) / z[cluster]) ** (1 / 1.5), cluster, z


def recurrences(count=80, seed=0):
    """Events of a Poisson process under a gamma frailty, as risk intervals up to time 1."""
    rng, rows = np.random.default_rng(seed), []
    for subject, z in enumerate(rng.gamma(2, 0.5, count)):
        times = [0, *np.sort(rng.random(rng.poisson(2 * z))), 1]
        rows += [(subject, start, stop) for start, stop in pairwise(times)]
    subject, start, stop = np.transpose(rows)
    return {"x": stop, "censored": stop == 1, "at_risk": start, "cluster": subject.astype(int)}
