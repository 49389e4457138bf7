"""Frailty-copula models with Weibull baselines, and the extreme-value Birnbaum-Saunders law."""

import math
from functools import partial

import numpy as np
from scipy import integrate, special, stats

from phstats import evbs_max, frailty_copula

from . import peers
from .agreement import same_maximum
from .designs import logliks, right_censor
from .timing import Peer, Race

SHAPES, SCALES = np.array([1.5, 0.8]), np.array([2.0, 5.0])


def gamma_terms(s, events, log_variance):
    """log of the frailty's Laplace transform at `s`, differentiated `events` times."""
    variance = np.exp(log_variance)
    return (events == 2) * np.log1p(variance) - (1 / variance + events) * np.log1p(variance * s)


def inverse_gaussian_terms(s, events, log_variance):
    variance = np.exp(log_variance)
    root = np.sqrt(1 + 2 * variance * s)
    return (1 - root) / variance - events * np.log(root) + (events == 2) * np.log1p(variance / root)


def stable_terms(s, events, logit_index):
    index = special.expit(logit_index)
    power = s**index
    second = np.log1p((1 - index) / (index * power))
    return events * np.log(index * power / s) + (events == 2) * second - power


def frailty_terms(laplace, xp, point, log_times, observed):
    """A sixth parameter is log(theta - 1) of Gumbel's copula, which is written for gamma only."""
    log_cumulative = np.exp(point[:2]) * (log_times - point[2:4])
    each = log_cumulative + point[:2] - log_times
    events = observed[:, 0] + observed[:, 1]
    if len(point) == 5:
        cumulative = np.exp(log_cumulative)
        total = laplace(cumulative[:, 0] + cumulative[:, 1], events, point[4])
    else:
        variance, excess = np.exp(point[4:])
        powers = np.exp((1 + excess) * log_cumulative)
        log_norm = np.log(powers[:, 0] + powers[:, 1]) / (1 + excess)
        norm = np.exp(log_norm)
        each += excess * (log_cumulative - log_norm[:, None])
        second = np.log1p(excess * (variance + 1 / norm) / (1 + variance))
        total = laplace(norm, events, point[4]) + (events == 2) * second
    each *= observed
    return total + each[:, 0] + each[:, 1]


def plain_frailty_fit(laplace, count, x, censored):
    log_times = np.log(x)
    start = [*np.log(1.28 / log_times.std(axis=0)), *np.log(x.mean(axis=0)), *[0.0] * count]
    fitter = peers.with_numpy(partial(frailty_terms, laplace))
    return fitter(np.array(start), log_times, 1.0 - censored)


def frailty_sample(frailty, copula, theta):
    family = frailty_copula([stats.weibull_min] * 2, frailty, copula)
    dist = family(*SHAPES, *theta, scale=SCALES)
    return dist, dist.rvs(2000, random_state=np.random.default_rng(5))


def closed_form_fit(frailty, copula, theta, laplace):
    dist, x = frailty_sample(frailty, copula, theta)
    x, censored = right_censor(x, dist)
    rival = Peer("NumPy", partial(plain_frailty_fit, laplace, len(theta), x, censored), 10)
    label = f"{frailty} frailty, {copula}: censored fit, n = 2,000"
    return Race(label, lambda: dist.family.fit(x, censored=censored).loglik, [rival], same_maximum)


def lognormal_integrand(z, first, second, sigma2):
    exponent = -z * (first + second) - math.log(z) ** 2 / (2 * sigma2)
    return z * math.exp(exponent) / math.sqrt(2 * math.pi * sigma2)


def gamma_clayton_integrand(z, first, second, variance, theta):
    low, high, shape = min(first, second), max(first, second), 1 / variance
    gap = theta * z * (high - low)
    rest = math.log1p(math.exp(-gap) - math.exp(-theta * z * high))
    log_frailty = shape * math.log(shape * z) - shape * z - math.lgamma(shape)
    return (1 + theta) * z * math.exp(log_frailty - z * high - gap - (1 / theta + 2) * rest)


def quad_logpdf(integrand, x, theta):
    cumulative = (x / SCALES) ** SHAPES
    means = [
        integrate.quad(integrand, 0, np.inf, (*row, *theta), epsabs=0)[0]
        for row in cumulative.tolist()
    ]
    return np.log(means) + np.log(SHAPES * cumulative / x).sum(axis=1)


def quadrature(frailty, copula, theta, integrand):
    dist, x = frailty_sample(frailty, copula, theta)
    rival = Peer("loop of quad", partial(quad_logpdf, integrand, x, theta), 100)
    return Race(f"{frailty} frailty, {copula}: logpdf, n = 2,000", partial(dist.logpdf, x), [rival])


class PlainEVBS(stats.rv_continuous):
    def _argcheck(self, alpha, gamma):
        return (alpha > 0) & np.isfinite(gamma)

    def _logpdf(self, x, alpha, gamma):
        root = np.sqrt(x)
        log_tail = -np.log1p(gamma * (root - 1 / root) / alpha) / gamma
        density = (1 + gamma) * log_tail - np.exp(log_tail)
        density += np.log((x + 1) / (2 * alpha * x * root))
        return np.where(np.isnan(density), -np.inf, density)


def generic_evbs_fit(law, options, x):
    found = law.fit(x, np.log(x).std(), 0.05, loc=0, scale=np.median(x), **options)
    return law.logpdf(x, *found).sum()


def cases():
    yield closed_form_fit("gamma", "independence", [0.7], gamma_terms)
    yield closed_form_fit("inverse-gaussian", "independence", [0.7], inverse_gaussian_terms)
    yield closed_form_fit("stable", "independence", [0.7], stable_terms)
    yield closed_form_fit("gamma", "gumbel", [0.7, 1.5], gamma_terms)
    yield quadrature("lognormal", "independence", [0.7], lognormal_integrand)
    yield quadrature("gamma", "clayton", [0.7, 1.5], gamma_clayton_integrand)
    samples = evbs_max.rvs(0.5, -0.1, scale=3, size=(10, 200), random_state=6)
    for name, options in (("free", {}), ("held", {"floc": 0})):
        generic = partial(generic_evbs_fit, PlainEVBS(a=0, shapes="alpha, gamma"), options)
        rival = Peer("scipy's generic fit", logliks(generic, samples), 10)
        ours = logliks(partial(evbs_max.fit, **options), samples)
        yield Race(f"evbs_max.fit, loc {name}, n = 200", ours, [rival], same_maximum, len(samples))
