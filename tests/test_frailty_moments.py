"""Moments E Z**n exp(-s Z) at the orders of large clusters, and their derivatives."""

from functools import partial

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from phstats import frailty_copula
from phstats._dependence.frailties.gamma import GammaFrailty
from phstats._dependence.frailties.inverse_gaussian import InverseGaussianFrailty
from phstats._dependence.frailties.lognormal import LognormalFrailty
from phstats._dependence.frailties.normal import (
    FoldedNormalFrailty,
    TruncatedNormalFrailty,
    ZeroTruncatedNormalFrailty,
)
from phstats._dependence.frailties.power_derivatives import MOST_ORDERS, log_power_sum
from phstats._dependence.frailties.stable import StableFrailty
from phstats._numerics.jet import Jet

from .reference import assert_close

ORDERS = np.array([0, 1, 2, 3, 9, 17, 65, 201, 1000, 10_000, 100_000])


def log_density(name, p):
    """Of y = log(Z - least), and that least value."""
    if name == "gamma":
        constant = -mp.log(p) / p - mp.loggamma(1 / p)
        return lambda y, z: (y - z) / p + constant, 0
    if name == "lognormal":
        return lambda y, z: -y * y / (2 * p) - mp.log(2 * mp.pi * p) / 2, 0
    if name == "inverse-gaussian":
        return lambda y, z: -((z - 1) ** 2) / (2 * p * z) - mp.log(2 * mp.pi * p * z) / 2, 0
    if name == "stable":  # of index 1/2
        return lambda y, z: -1 / (4 * z) - mp.log(4 * mp.pi * z) / 2, 0
    if name == "truncated-normal":
        mean = p + mp.sqrt(2 / mp.pi)
        return lambda y, z: y + mp.log(2 * mean * mp.npdf(z * mean - p)), p / mean
    if name == "zero-truncated-normal":
        mass = mp.ncdf(p)
        mean = p + mp.npdf(p) / mass
        return lambda y, z: y + mp.log(mean * mp.npdf(z * mean - p) / mass), 0
    mean = p * mp.erf(p / mp.sqrt(2)) + 2 * mp.npdf(p)
    return lambda y, z: y + mp.log(mean * (mp.npdf(z * mean - p) + mp.npdf(z * mean + p))), 0


def log_moment(name, p, order, s):
    density, least = log_density(name, mp.mpf(p))

    def integrand(y):
        z = least + mp.exp(y)
        return density(y, z) + order * mp.log(z) - s * z

    ends = -60, 20
    for _ in range(6):  # close in on the hump
        y = mp.linspace(*ends, 13)
        logs = [integrand(value) for value in y]
        kept = [i for i, log in enumerate(logs) if log > max(logs) - 40]
        ends = y[max(kept[0] - 1, 0)], y[min(kept[-1] + 1, 12)]
    y = mp.linspace(*ends, 60 + int(5 * (ends[1] - ends[0])))
    return float(mp.log(mp.fsum(mp.exp(integrand(value)) for value in y) * (y[1] - y[0])))


CASES = [
    (GammaFrailty(), 0.4),
    (LognormalFrailty(), 0.7),
    (InverseGaussianFrailty(), 2.0),
    (StableFrailty(), 0.5),
    (TruncatedNormalFrailty(), 0.3),
    (ZeroTruncatedNormalFrailty(), -0.8),
    (FoldedNormalFrailty(), 1.6),
]


@pytest.mark.parametrize(("frailty", "shape"), CASES)
def test_orders_of_all_sizes_share_a_call(frailty, shape):
    s = (ORDERS + 1) * np.random.default_rng(0).lognormal(0, 0.5, len(ORDERS))
    with mp.workdps(25):
        expected = [log_moment(frailty.name, shape, int(n), mp.mpf(x)) for n, x in zip(ORDERS, s)]
    with np.errstate(all="ignore"):
        assert_close(frailty.log_moment(ORDERS, s, np.float64(shape)), expected, floor=1)


@pytest.mark.parametrize(("frailty", "shape"), CASES)
def test_derivatives(frailty, shape):
    orders, step = ORDERS[:-1], 5e-3
    s = 0.7 * orders + 0.5

    def along(t):
        with np.errstate(all="ignore"):
            return frailty.log_moment(orders, s + np.sqrt(s) * t, shape * (1.0 + t))

    jet = along(Jet.variable(np.zeros((1, 1)), 0))
    f = along(step * np.arange(-2, 3)[:, None]).T
    assert_close(jet.first[0][0], f @ [1, -8, 0, 8, -1] / (12 * step), 1e-8, floor=1)
    assert_close(jet.second[0, 0][0], f @ [-1, 16, -30, 16, -1] / (12 * step**2), 1e-5, floor=1)


@pytest.mark.parametrize("variance", [1e-6, 0.03, 1e3])
def test_gamma_from_one_search_bound_to_the_other(variance):
    def exact(n, v):
        return mp.log(mp.rf(1 / v, n) * v**n) - (1 / v + n) * mp.log1p(v * (n + 3))

    with np.errstate(all="ignore"), mp.workdps(50):
        jet = GammaFrailty().log_moment(ORDERS, ORDERS + 3.0, Jet.variable(np.float64(variance), 0))
        for i, n in enumerate(ORDERS.tolist()):
            value, slope, curvature = map(float, mp.diffs(partial(exact, n), mp.mpf(variance), 2))
            assert_close(jet.value[i], value, floor=1)
            assert_close(jet.first[0][i], slope, 1e-9, floor=1)
            assert_close(jet.second[0, 0][i], curvature, 1e-8, floor=1)


@pytest.mark.parametrize("index", [0.01, 0.3, 0.9, 1 - 1e-6])
def test_stable_moments_by_their_sum_and_by_quadrature(index):
    orders = np.array([[201], [700], [MOST_ORDERS]])
    s = orders * np.array([1e-6, 0.3, 0.8, 0.9, 0.99, 1.1, 5, 1e4])
    with np.errstate(all="ignore"):
        total = log_power_sum(orders, 1 - index, np.multiply, np.log(index * s**index))
        found = StableFrailty().log_moment(orders, s, np.float64(index))
    assert_close(found, total - s**index - orders * np.log(s), floor=orders)


def test_the_coefficients_tend_to_stirlings_numbers():
    """At a = 0 they count permutations by their cycles."""
    orders = np.array([5, MOST_ORDERS, 1, 300])
    found = log_power_sum(orders, 1.0, np.multiply, np.log(2.5))
    assert_close(found, special.gammaln(orders + 2.5) - special.gammaln(2.5))


@pytest.mark.parametrize("variance", [1e-6, 0.5, 30.0])
def test_posterior_quantiles_of_a_gamma_frailty(variance):
    def tilt(log_z, s):
        return -s * np.exp(log_z)

    levels, s = np.array([0.001, 0.025, 0.5, 0.975, 0.999]), 0.7 * ORDERS
    with np.errstate(all="ignore"):
        posterior = partial(GammaFrailty().posterior, tilt, np.log(s), np.float64(variance), s)
        found = np.exp([posterior(order=ORDERS, level=level)[0] for level in levels])
    law = stats.gamma(1 / variance + ORDERS, scale=1 / (1 / variance + s))
    assert_close(found, law.ppf(levels[:, None]), 1e-7)


@pytest.mark.parametrize(
    ("frailty", "shape", "law"),
    [
        (FoldedNormalFrailty(), 2.0, stats.foldnorm(2)),
        (LognormalFrailty(), 4.0, stats.lognorm(2)),
        (InverseGaussianFrailty(), 1.0, stats.invgauss(1)),
    ],
)
def test_rank_correlations_are_means_over_two_and_three_frailties(frailty, shape, law):
    z = np.exp(np.arange(-35, 20, 0.05))
    weights, lower = 0.05 * z * law.pdf(z), z[:, None] / np.add.outer(z, z)
    with np.errstate(all="ignore"):
        found = frailty.kendall_tau(np.float64(shape)), frailty.spearman_rho(np.float64(shape))
    expected = 4 * weights @ lower**2 @ weights - 1, 12 * weights @ (lower @ weights) ** 2 - 3
    assert_close(found, expected, 1e-10)


@pytest.mark.parametrize(("dim", "variance"), [(2, 0.5), (2, 30), (4, 10)])
def test_a_gamma_frailtys_entropy_is_the_mean_surprise_of_its_draws(dim, variance):
    dist = frailty_copula([stats.weibull_min] * dim, "gamma")(*[1.5] * dim, variance)
    surprise = -dist.logpdf(dist.rvs(200_000, random_state=0))
    assert abs(dist.entropy() - surprise.mean()) < 4 * stats.sem(surprise)
