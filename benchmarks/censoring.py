"""Censored fits and SUR Tobit."""

from functools import partial

import numpy as np
import surpyval
from autograd.scipy.stats import norm
from surpyval.multivariate import Clayton

from phstats import bphn, sur_tobit

from . import peers
from .agreement import same_maximum
from .designs import DIST, logliks, pairs, right_censor, tobit_data
from .timing import Cost, Peer, Race

SURPYVAL_PHN = surpyval.CustomDistribution(
    "phn",
    lambda x, beta, mu, sigma: -beta * norm.logcdf((mu - x) / sigma),
    ["beta", "mu", "sigma"],
    ((0, None), (None, None), (0, None)),
    (-np.inf, np.inf),
)


def censored_fit(sample):
    return bphn.fit(sample[0], censored=sample[1])


def surpyval_fit(sample):
    x, flags = sample[0], sample[1].astype(int)
    margins = [SURPYVAL_PHN.fit(v, c, init=[1, v.mean(), v.std()]) for v, c in zip(x.T, flags.T)]
    return Clayton.fit(x, flags, margins=margins, how="MLE", rotation=180).log_likelihood


def tobit_terms(xp, point, y, design, observed):
    log_scale, alpha = point[-3:-1], xp.exp(point[-1])
    z = (y - design @ point[:-3].reshape(-1, 2)) / xp.exp(log_scale)
    log_tail = peers.log_ndtr(xp, -z)
    t = -log_tail / alpha
    each = observed * (t - log_tail - 0.5 * z * z - log_scale - peers.LOG_SQRT_2PI)
    powers, (first, second) = xp.exp(t), observed.T
    total = (alpha + first + second) * xp.log(powers[:, 0] + powers[:, 1] - 1)
    return each[:, 0] + each[:, 1] + first * second * xp.log1p(1 / alpha) - total


def plain_tobit(fitter, y, exog):
    """Start from least squares."""
    design = np.column_stack([np.ones(len(y)), exog])
    slopes = np.linalg.lstsq(design, y)[0]
    residuals = y - design @ slopes
    start = [*slopes.ravel(), *np.log(residuals.std(axis=0)), peers.starting_log_alpha(residuals)]
    return fitter(np.array(start), y, design, (y < 0).astype(float))


def cases():
    for count, n in ((10, 300), (1, 100_000)):
        complete = pairs((count, n))
        censored = logliks(censored_fit, list(zip(*right_censor(complete, DIST))))
        label = f"{count} right-censored bphn.fit, n = {n:,}".removeprefix("1 ")
        yield Cost(label, censored, "uncensored", logliks(bphn.fit, complete), 1.5)
    samples = list(zip(*right_censor(pairs((3, 300)), DIST)))
    rival = Peer("SurPyval", logliks(surpyval_fit, samples), 100)
    label = "right-censored bphn.fit, n = 300"
    yield Race(label, logliks(censored_fit, samples), [rival], same_maximum, jobs=len(samples))
    y, exog = tobit_data(2000)
    rivals = [
        Peer("NumPy", partial(plain_tobit, peers.with_numpy(tobit_terms), y, exog), 50),
        Peer("JAX", partial(plain_tobit, peers.with_jax(tobit_terms), y, exog), 2, compiles=True),
    ]
    label = "sur_tobit, n = 2,000, 8 covariates"
    yield Race(label, lambda: sur_tobit(y, exog, right=0).loglik, rivals, same_maximum)
