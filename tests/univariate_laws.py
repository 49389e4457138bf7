"""One table of univariate laws, and their formulas in mpmath."""

import mpmath as mp
import pytest
from scipy import stats

from phstats import bst, evbs_max, evbs_min, kwg, phf, phn, reflected


def normal_sf(z):
    return mp.erfc(z / mp.sqrt(2)) / 2


def gamma_sf(z, a):
    if z < 1:  # the upper integral is slow here
        return 1 - mp.gammainc(a, 0, z, regularized=True)
    with mp.workdps(min(mp.mp.dps, 150) if z > 100 + a else mp.mp.dps):  # slow, and no cancelling
        return mp.gammainc(a, z, mp.inf, regularized=True)


def t_sf(z, df):
    tail = mp.betainc(mp.mpf(df) / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2
    return tail if z > 0 else 1 - tail


def exponent(z, gamma):
    return mp.exp(-z) if gamma == 0 else mp.exp(-mp.log1p(gamma * z) / gamma)


def maxima_sf(z, gamma):
    return -mp.expm1(-exponent(z, gamma))


def minima_sf(z, gamma):
    return mp.exp(-exponent(-z, gamma))


def weibull_sf(z, c):
    return mp.exp(-(z**c))


def logistic_sf(z):
    return 1 / (1 + mp.exp(z))


def powered(sf):
    return lambda z, beta, *rest: sf(z, *rest) ** beta


def kumaraswamy(sf):
    return lambda z, a, b, *rest: (-mp.expm1(a * mp.log1p(-sf(z, *rest)))) ** b


def stretched(sf):
    return lambda z, alpha, *rest: sf((z - 1) / (alpha * mp.sqrt(z)), *rest)


#: The family, its shapes, and its survival function.
LAWS = [
    (phn, (2.5,), powered(normal_sf)),
    (phn, (1e-3,), powered(normal_sf)),
    (phf(stats.expon), (2.0,), lambda z, beta: mp.exp(-beta * z)),
    (phf(stats.weibull_min), (0.4, 1.7), powered(weibull_sf)),
    (phf(stats.lognorm), (3.0, 0.5), powered(lambda z, s: normal_sf(mp.log(z) / s))),
    (phf(stats.logistic), (0.3,), powered(logistic_sf)),
    (phf(stats.fisk), (2.0, 4.0), powered(lambda z, c: 1 / (1 + z**c))),
    (phf(stats.lomax), (2.0, 4.0), powered(lambda z, c: (1 + z) ** -c)),
    (phf(stats.genpareto), (2.0, 0.01), powered(exponent)),
    (phf(stats.genextreme), (0.5, -0.05), powered(lambda z, c: maxima_sf(z, -c))),
    (phf(stats.gumbel_r), (1e-3,), powered(lambda z: maxima_sf(z, 0))),
    (phf(stats.gamma), (0.5, 2.5), powered(gamma_sf)),
    (phf(stats.gamma(3, 1, 2)), (0.01,), powered(lambda z: gamma_sf((z - 1) / 2, 3))),
    (phf(stats.t(9)), (1.5,), powered(lambda z: t_sf(z, 9))),
    (kwg(stats.norm), (2.5, 0.6), kumaraswamy(normal_sf)),
    (kwg(stats.norm(1, 2)), (0.05, 3.0), kumaraswamy(lambda z: normal_sf((z - 1) / 2))),
    (kwg(stats.uniform), (2.0, 3.0), kumaraswamy(lambda z: 1 - z)),
    (kwg(stats.weibull_min), (0.7, 0.01, 2.0), kumaraswamy(weibull_sf)),
    (kwg(stats.gamma), (2.0, 1.5, 1.2), kumaraswamy(gamma_sf)),
    (bst(stats.norm), (0.5,), stretched(normal_sf)),
    (bst(stats.logistic), (1.5,), stretched(logistic_sf)),
    (bst(stats.t), (0.3, 12.0), stretched(t_sf)),
    (bst(stats.expon), (0.5,), stretched(lambda z: mp.exp(-z))),
    (evbs_max, (0.5, 0.1), stretched(maxima_sf)),
    (evbs_max, (0.5, 0.0), stretched(maxima_sf)),
    (evbs_max, (0.8, -0.3), stretched(maxima_sf)),
    (evbs_min, (0.5, 0.2), stretched(minima_sf)),
    (evbs_min, (0.5, 1e-9), stretched(minima_sf)),
    (evbs_min, (0.8, -0.3), stretched(minima_sf)),
    (phf(evbs_max), (2.0, 0.5, 0.1), powered(stretched(maxima_sf))),
    (phf(reflected(stats.genextreme)), (1.0, -0.05), powered(lambda z, c: minima_sf(z, -c))),
    (phf(reflected(stats.expon)), (2.5,), powered(lambda z: -mp.expm1(z))),
    (bst(phn), (0.4, 0.3), stretched(powered(normal_sf))),
    (kwg(evbs_min(0.5, 0)), (0.5, 2.0), kumaraswamy(lambda z: stretched(minima_sf)(z, 0.5, 0))),
]


_LABELS = [f"{family.name}{shapes}".replace(" ", "") for family, shapes, _ in LAWS]
every_law = pytest.mark.parametrize(("family", "shapes"), [row[:2] for row in LAWS], ids=_LABELS)
every_formula = pytest.mark.parametrize(("family", "shapes", "sf"), LAWS, ids=_LABELS)
