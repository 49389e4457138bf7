"""A fit of each kind, for the tests of resampling and of plots."""

from functools import cache

import numpy as np
from scipy import stats

import phstats
from phstats import bphn, bpn, frailty_copula, joint, phn, sur_tobit

WEIBULLS, NORMALS = joint([stats.weibull_min] * 2), joint([stats.norm] * 2)
SIZE = 300


def right_censored(x, limits):
    return {"x": np.minimum(x, limits), "censored": x > limits}


def univariate(rng):
    return phn.fit(phn.rvs(0.5, size=SIZE, random_state=rng), fbeta=0.5)


def scipy_law(rng):
    return phstats.fit(stats.gamma, rng.gamma(3, size=SIZE), floc=0)


def extreme_value(rng):
    return phstats.evbs_max.fit(phstats.evbs_max.rvs(0.5, 0.1, size=SIZE, random_state=rng), floc=0)


def truncated(rng):
    x, entry = rng.weibull(2, 600), rng.uniform(0, 1.2, 600)
    x, entry = x[x > entry], entry[x > entry]
    data = right_censored(x, entry + rng.exponential(1.5, len(x)))
    return phstats.fit(stats.weibull_min, entry=entry, floc=0, **data)


def weighted(rng):
    x, counts = np.unique(rng.normal(size=SIZE).round(2), return_counts=True)
    return phstats.fit(stats.norm, x, weights=counts)


def left_censored(rng):
    x, limits = NORMALS.rvs(0.6, size=SIZE, random_state=rng), rng.normal(-0.7, 1, (SIZE, 2))
    return NORMALS.fit(np.maximum(x, limits), censored=-1 * (x < limits))


def mirrored(rng):
    x = bpn.rvs(0.5, 2, 0.6, loc=3, size=SIZE, random_state=rng)
    data = right_censored(x, rng.normal(3.5, 1, x.shape))
    return bpn.fit(**data, fixed={"alpha1": 0.5, "alpha2": 2})


def missing(rng):
    x = NORMALS.rvs(0.6, size=SIZE, random_state=rng)
    return NORMALS.fit(np.where(rng.random(x.shape) < 0.2, np.nan, x), nan_policy="marginal")


def three_components(rng):
    family = joint([stats.norm, stats.expon, stats.lognorm])
    return family.fit(family.rvs(0.5, 0.6, size=SIZE, random_state=rng))


def copula(rng):
    return phstats.pareto_copula.fit(phstats.pareto_copula.rvs(0.6, size=SIZE, random_state=rng))


def hazard_regression(rng):
    family, exog = frailty_copula([stats.weibull_min] * 2), rng.normal(size=(SIZE, 1))
    x = family.rvs(2, 2, 0.7, size=SIZE, random_state=rng) * np.exp(-exog / 4)
    data = right_censored(x, rng.uniform(0, 4, (SIZE, 1)))
    return family.fit(**data, exog=exog, effect="hazard", shared=True)


def two_stage(rng):
    x = WEIBULLS.rvs(2, 1, 0.6, size=SIZE, random_state=rng)
    return WEIBULLS.fit(**right_censored(x, 1.5), method="two-stage")


def tobit(rng, /, **options):
    exog = rng.normal(size=(SIZE, 2))
    y = np.clip(exog + bphn.rvs(1, 1, 0.6, size=SIZE, random_state=rng), -1, [1, np.inf])
    return sur_tobit(y, [exog[:, 0], exog[:, 1]], left=-1, right=[1, None], **options)


def augmented(rng):
    return tobit(rng, method="augmented", rng=rng)


def member_of_a_stack(rng):
    x = rng.normal(size=(2, SIZE + 50))
    x[1, SIZE:] = np.nan
    return phn.fit_many(x, fbeta=1, nan_policy="omit")[1]


def intervals(rng):
    x = np.floor(NORMALS.rvs(0.6, size=SIZE, random_state=rng) * 2) / 2
    return NORMALS.fit(x, upper=x + 0.5)


def truncated_pairs(rng):
    x, entry = WEIBULLS.rvs(2, 1, 0.6, size=450, random_state=rng), rng.uniform(0, 0.4, (450, 2))
    seen = (x > entry).all(axis=1)
    return WEIBULLS.fit(x[seen], entry=entry[seen])


def current_status(rng):
    x, visits = rng.normal(size=(2, 5 * SIZE))
    return phstats.fit(stats.norm, visits, censored=np.sign(x - visits))


SIMULABLE = [
    univariate,
    scipy_law,
    extreme_value,
    truncated,
    weighted,
    left_censored,
    mirrored,
    missing,
    three_components,
    copula,
    hazard_regression,
    two_stage,
    tobit,
    augmented,
    member_of_a_stack,
]
BY_ROWS_ONLY = [intervals, truncated_pairs, current_status]


@cache
def fit_of(case):
    return case(np.random.default_rng(7))
