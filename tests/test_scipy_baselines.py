"""Baselines that are evaluated through scipy's own functions."""

import pickle
import warnings
from functools import cache

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from phstats import bst, fit, joint, kwg, likelihood, phf, reflected
from phstats._distributions.baselines import read_law
from phstats._margins.law import nan_if_out_of_reach
from phstats._margins.mills_ratio import log_mills_ratio
from phstats._margins.scipy_tails import ACCURATE_TAILS
from phstats._numerics.jet import Jet

from .reference import assert_close
from .scipy_sweep import BASELINES, FAMILIES, SLOW, sweep
from .univariate_laws import gamma_sf, normal_sf, t_sf


@pytest.mark.parametrize(("name", "shapes"), [row for row in BASELINES if row[0] not in SLOW])
def test_every_scipy_law_serves_or_says_why_not(name, shapes):
    counts, faults = sweep(name, shapes, [FAMILIES[len(name) % len(FAMILIES)]])
    assert not faults
    assert counts["held"] >= (0 if name == "vonmises" else 4)


def _beta_cdf(z, a, b):
    return mp.betainc(a, b, 0, z, regularized=True)


def _inverse_gauss_sf(z, mu):
    root = mp.sqrt(z)
    return normal_sf((z / mu - 1) / root) - mp.exp(2 / mu) * normal_sf((z / mu + 1) / root)


#: A law, its survival function, and points where scipy's sf or cdf is small, wrong or zero.
TAILS = [
    (stats.alpha(3), lambda z, a: 1 - normal_sf(1 / z - a) / normal_sf(-a), [0.04, 1e3, 1e30]),
    (stats.beta(2, 30), lambda z, a, b: 1 - _beta_cdf(z, a, b), [1e-170, 0.5, 1 - 2**-40]),
    (stats.bradford(2), lambda z, c: 1 - mp.log1p(c * z) / mp.log1p(c), [1e-200, 1 - 2**-50]),
    (stats.burr(3, 2), lambda z, c, d: 1 - (1 + z**-c) ** -d, [1e-40, 1e7, 1e40]),
    (stats.cauchy(), lambda z: 0.5 - mp.atan(z) / mp.pi, [-1e200, 1e200]),
    (stats.chi2(3), lambda z, df: gamma_sf(z / 2, df / 2), [1e-210, 2e3, 1e9]),
    (stats.exponweib(2, 3), lambda z, a, c: 1 - (1 - mp.exp(-(z**c))) ** a, [1e-55, 3, 9.5]),
    (stats.foldnorm(2), lambda z, c: normal_sf(z - c) + normal_sf(z + c), [1e-12, 30]),
    (stats.gamma(0.3), gamma_sf, [1e-300, 800, 9e4, 2e5, 1e100]),
    (stats.gamma(400), gamma_sf, [20, 300, 2000]),
    (stats.genlogistic(3), lambda z, c: 1 - (1 + mp.exp(-z)) ** -c, [-260, 20, 800]),
    (stats.gennorm(3), lambda z, b: gamma_sf(z**b, 1 / b) / 2, [3, 10, 1e3]),
    (stats.gompertz(2), lambda z, c: mp.exp(-c * mp.expm1(z)), [1e-300, 7, 12, 600]),
    (stats.halfnorm(), lambda z: 2 * normal_sf(z), [1e-300, 40, 1e6]),
    (stats.invgamma(3), lambda z, a: 1 - gamma_sf(1 / z, a), [1.2e-3, 1e110]),
    (stats.invgauss(0.5), _inverse_gauss_sf, [6e-4, 10, 1e3, 1e6]),
    (stats.levy_l(), lambda z: mp.erfc(1 / mp.sqrt(-2 * z)), [-1e40, -0.01]),
    (stats.loggamma(2), lambda z, c: gamma_sf(mp.exp(z), c), [-400, 7, 20]),
    (stats.maxwell(), lambda z: gamma_sf(z * z / 2, 1.5), [1e-110, 50]),
    (stats.mielke(2, 3), lambda z, k, s: 1 - (1 + z**-s) ** (-k / s), [1e-170, 1e6, 1e30]),
    (stats.moyal(), lambda z: mp.erf(mp.exp(-z / 2) / mp.sqrt(2)), [-6, 1200]),
    (stats.pearson3(1), lambda z, _: gamma_sf(2 * z + 4, 4), [-2 + 2**-10, 20, 500]),
    (stats.powernorm(2), lambda z, c: normal_sf(z) ** c, [-39, 50]),
    (stats.skewnorm(1), lambda z, _: 1 - normal_sf(-z) ** 2, [-28, -5, 39]),
    (stats.t(4), t_sf, [-1e90, 1e90, 1e150]),
    (stats.triang(0.25), lambda z, c: (1 - z) ** 2 / (1 - c), [0.99, 1 - 2**-45]),
    (stats.truncexpon(3), lambda z, b: mp.expm1(b - z) / mp.expm1(b), [1e-100, 3 - 2**-45]),
]


@pytest.mark.parametrize(("baseline", "sf", "points"), TAILS, ids=[r[0].dist.name for r in TAILS])
def test_tails_match_mpmath(baseline, sf, points):
    law = phf(baseline)(1)
    for x in points:
        with mp.workdps(450):
            step, shapes = (
                abs(x) * mp.mpf(1e-30) / (1 + abs(x) if 1e2 < x < 1e3 else 1),
                baseline.args,
            )
            survival, beyond = (sf(z, *map(mp.mpf, shapes)) for z in (mp.mpf(x), x + step))
            log_tail = float(mp.log(min(survival, 1 - survival)))
            hazard = float(mp.log(survival / beyond) / step)
        assert_close(law.logsf(x) if survival < 0.5 else law.logcdf(x), log_tail)
        if survival < 0.5:
            assert_close(phf(baseline).isf(np.exp(-1), -1 / log_tail), x)
        if baseline.dist.name != "cauchy" and hazard > 1e-300:
            assert_close(law.hazard(x), hazard, 1e-10)


@pytest.mark.parametrize(
    ("name", "shapes"), [row for row in BASELINES if row[0] in ACCURATE_TAILS - SLOW]
)
@pytest.mark.parametrize("factor", [1, 3])
def test_the_tails_that_are_taken_on_trust_are_integrals_of_the_density(name, shapes, factor):
    dist, shapes = getattr(stats, name), [factor * shape for shape in shapes]
    law, ends, compared = phf(dist)(1, *shapes), dist.support(*shapes), 0
    for quantile, log_tail, end, other in (
        (law.ppf, law.logcdf, *ends),
        (law.isf, law.logsf, *ends[::-1]),
    ):
        with nan_if_out_of_reach(), np.errstate(all="ignore"):
            z = quantile([1e-4, 1e-8, 1e-13, 1e-30, 1e-100, 1e-250])
            z = z[
                (np.abs(z) < 1e100)
                & (np.abs(z - end) > 1e-5 * abs(end) + 1e-100 if np.isfinite(end) else True)
            ]
            start = dist.logpdf(z, *shapes)
            ratio, error = log_mills_ratio(dist.logpdf, z, start, end, other, *shapes)
        assert_close(log_tail(z)[error < 1e-9], (ratio + start)[error < 1e-9])
        compared += (error < 1e-9).sum()
    assert compared >= 4


def test_out_of_reach_is_an_error_and_never_a_number():
    law = phf(stats.rice)(1e-3, 1)
    for method in "logsf", "sf", "cdf", "logcdf", "pdf", "logpdf", "hazard":
        with pytest.raises(ValueError, match="`rice` is out of reach at 50"):
            getattr(law, method)([1, 50])
    for call in law.mean, lambda: law.isf(0.1), lambda: law.rvs(100, 0):
        with pytest.raises(ValueError, match="out of reach"):
            call()
    with pytest.raises(ValueError, match="out of reach"):
        bst(stats.rice).logpdf(1e5, 1, 1)


def test_values_that_have_rounded_to_their_limits_need_no_reach():
    law = phf(stats.rice)(2, 1)
    assert_close([law.cdf(50), law.sf(50), law.pdf(50)], [1, 0, 0])
    assert_close([phf(stats.levy).pdf(1e-5, 2), phf(stats.levy).cdf(1e-5, 2)], 0)
    with pytest.raises(ValueError, match="out of reach"):
        kwg(stats.levy).cdf(1e-5, 1e-5, 1)


def test_inadmissible_rows_give_nan():
    a = np.array([-1.0, 3.0, np.nan])
    law = phf(stats.truncnorm)
    for found in law.sf(0, 1, a, 1), law.isf(0.5, 1, a, 1) + 0.5, law.mean(1, a, 1) + 0.5:
        np.testing.assert_allclose(found, [0.5, np.nan, np.nan])
    with np.errstate(all="ignore"):
        jets = law._law.hazards(Jet.variable(np.zeros(3), 0), 1.0, Jet.variable(a, 1), 1.0)
    assert np.isnan(jets[0].value[2])
    assert_close(jets[0].first[0][0], 2 * stats.truncnorm.pdf(0, -1, 1), 1e-9)


def test_supports_that_move_with_the_shapes():
    assert_close(phf(stats.truncexpon).support(2, [1, 3]), [[0, 0], [1, 3]])
    assert_close(
        phf(stats.pearson3).support(2, [-1, 0, 4]), [[-np.inf, -np.inf, -0.5], [2, np.inf, np.inf]]
    )
    assert read_law(stats.loguniform).bounds == (0, np.inf)
    assert read_law(stats.truncnorm).bounds == (-np.inf, np.inf)
    with np.errstate(all="ignore"):
        low, high = read_law(stats.genhalflogistic).support(Jet.variable(np.array([0.5]), 0))
    assert_close([high.value, high.first[0], high.second[0, 0]], [[2], [-4], [16]], 1e-8)
    assert_close([low.value, low.first[0]], 0)


def test_derivatives_stay_inside_a_moving_support():
    b, z = 2.0, np.array([1e-9, 1.0, 2 - 1e-5])
    with np.errstate(all="ignore"):
        cumulative = read_law(stats.truncexpon).hazards(Jet.variable(z, 0), Jet.variable(b, 1))[0]
    assert_close(cumulative.first[0], -1 / np.expm1(z - b), 1e-7)
    assert_close(cumulative.first[1], np.expm1(z) / np.expm1(b) / np.expm1(z - b), 1e-6)


def test_integer_shapes():
    law = phf(stats.irwinhall)
    np.testing.assert_allclose(law.sf(1, 2, [2, 2.5]), [0.25, np.nan])
    assert np.isnan(phf(stats.erlang).sf(1, 1, 2.5))
    x = phf(stats.erlang).rvs(2, 3, size=100, random_state=0)
    with pytest.raises(ValueError, match="`a` of `erlang` is an integer"):
        phf(stats.erlang).fit(x)
    assert_close(
        phf(stats.erlang).fit(x, fa=3, floc=0, fscale=1)[0],
        -1 / stats.erlang.logsf(x, 3).mean(),
        1e-8,
    )


class DensityOnly(stats.rv_continuous):
    def _pdf(self, x, rate):
        return rate * np.exp(-rate * x)


class CdfOnly(stats.rv_continuous):
    def _cdf(self, x):
        return 1 - np.exp(-x)


class Contaminated(stats.rv_continuous):
    """A little mass lies far from the rest."""

    def _pdf(self, x):
        return 0.9999 * stats.norm.pdf(x) + 0.0001 * stats.norm.pdf(x - 30)

    def _cdf(self, x):
        return 0.9999 * stats.norm.cdf(x) + 0.0001 * stats.norm.cdf(x - 30)


def test_a_users_law_with_only_a_density():
    law = pickle.loads(pickle.dumps(phf(DensityOnly(a=0))))(0.1, 2)
    x = np.array([1e-20, 0.01, 0.3, 5, 300])
    assert_close(law.logsf(x), -0.2 * x)
    assert_close(law.ppf([1e-30, 0.5]), [5e-30, 5 * np.log(2)])
    with pytest.raises(ValueError, match="out of reach"):
        law.logsf(1e4)


def test_a_users_law_with_only_a_cdf():
    law = phf(CdfOnly(a=0)())(2)
    assert_close(law.logsf([0.1, 3, 12]), [-0.2, -6, -24], 1e-9)
    with pytest.raises(ValueError, match="out of reach"):
        law.logsf(50)


def test_mass_beyond_a_gap_is_not_lost():
    assert_close(phf(Contaminated()).sf([15, 45], 1), 1e-4 * stats.norm.sf([-15, 15]))
    histogram = stats.rv_histogram(([5000, 0, 4999, 0, 1], np.arange(6.0)))
    law = phf(histogram())(2)
    assert_close(law.sf([0.5, 1.5, 3.5, 4.5]), np.square([0.75, 0.5, 1e-4, 5e-5]), 1e-10)
    assert_close(law.sf(2.999), histogram.sf(2.999) ** 2, 1e-10)
    assert_close(law.pdf([1.5, 3.5]), 0)
    assert_close(phf(histogram).mean(1), histogram.mean(), 1e-9)


def test_copies_of_scipys_laws_are_equal():
    assert {read_law(stats.gamma), read_law(stats.gamma(2).dist)} == {read_law(stats.gamma)}
    assert read_law(stats.gamma) != read_law(stats.chi2)
    assert read_law(stats.rv_histogram(([1], [0, 1]))) != read_law(
        stats.rv_histogram(([1], [0, 2]))
    )


def test_scale_moves_a_stable_law_of_index_one():
    baseline = stats.levy_stable(1, 0.5, 0, 3)
    assert_close(phf(baseline).cdf(1, 1), baseline.cdf(1))


class Overflowing(stats.rv_continuous):
    """An exponential law whose functions raise past 50, as Boost's do at extreme arguments."""

    def _sf(self, x):
        if (x > 50).any():
            raise OverflowError("Error in function boost::math::tgamma")
        return np.exp(-x)

    _pdf = _sf

    def _cdf(self, x):
        return 1 - self._sf(x)


def test_an_overflow_inside_scipy_is_out_of_reach_where_it_happens():
    law, x = phf(Overflowing(a=0)), np.array([1.0, 60.0, 2.0, 3.0])
    with pytest.raises(ValueError, match="out of reach at 60"):
        law.logsf(x, 2)
    with nan_if_out_of_reach():
        np.testing.assert_allclose(law.logsf(x, 2), [-2, np.nan, -4, -6], 1e-14)


@pytest.mark.parametrize("shape", [0.05, 2.5, 3e3])
@pytest.mark.parametrize("name", ["gamma", "t"])
def test_exact_derivatives_of_a_density(name, shape):
    def formula(z, a):
        if name == "gamma":
            return (a - 1) * mp.log(z) - z - mp.loggamma(a)
        constant = mp.loggamma((a + 1) / 2) - mp.loggamma(a / 2) - mp.log(mp.pi * a) / 2
        return constant - (a + 1) / 2 * mp.log1p(z * z / a)

    law, z = read_law(getattr(stats, name)), 1.7
    jet = law.log_density(Jet.variable(np.array([z]), 0), Jet.variable(np.array([shape]), 1))
    entries = jet.value, *map(jet.first.get, (0, 1)), *map(jet.second.get, [(0, 0), (0, 1), (1, 1)])
    orders = (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)
    with mp.workdps(40):
        expected = [float(mp.diff(formula, (z, shape), order)) for order in orders]
    np.testing.assert_allclose(np.ravel(entries), expected, rtol=1e-11, atol=1e-14)
    assert type(pickle.loads(pickle.dumps(law))) is type(law)


@pytest.mark.parametrize(
    ("name", "shapes"), [row for row in BASELINES if row[0] in ACCURATE_TAILS - SLOW]
)
def test_the_quantiles_that_are_taken_on_trust_invert_the_tails(name, shapes):
    law, q = phf(getattr(stats, name))(1, *shapes), np.geomspace(2e-3, 0.45, 25)
    assert_close(law.cdf(law.ppf(q)), q, 2e-12)
    assert_close(law.sf(law.isf(q)), q, 2e-12)


@pytest.mark.parametrize(
    ("name", "shapes"), [row for row in BASELINES if row[0] not in {*SLOW, "vonmises"}]
)
def test_derivatives_match_differences_of_scipys_own_functions(name, shapes):
    dist, law = getattr(stats, name), read_law(getattr(stats, name))
    whole = name in ("erlang", "irwinhall")
    point = [phf(dist).ppf([0.17, 0.83], 1, *shapes), *map(float, shapes)]
    free = range(1 if whole else len(point))
    direction = [np.cos(i + 1.0) * abs(x) * (i in free) for i, x in enumerate(point)]
    line = Jet.variable(np.zeros(1), 0)
    with np.errstate(all="ignore"):
        jets = [x + line * d if i in free else x for i, (x, d) in enumerate(zip(point, direction))]
        cumulative, log_hazard = law.hazards(*jets)
    step = 1e-3
    for jet, function in (log_hazard - cumulative, dist.logpdf), (-cumulative, dist.logsf):
        moved = ([x + k * step * d for x, d in zip(point, direction)] for k in (-1, 0, 1))
        down, centre, up = (function(*arguments) for arguments in moved)
        assert_close(jet.value, centre, 1e-8, floor=1)
        assert_close(jet.first[0], (up - down) / (2 * step), 1e-3, floor=1)
        assert_close(jet.second.get((0, 0), 0), (up + down - 2 * centre) / step**2, 1e-2, floor=1)


MP_LOG_DENSITIES = {
    "gamma": lambda z, a: (a - 1) * mp.log(z) - z - mp.loggamma(a),
    "t": lambda z, a: -(a + 1) / 2 * mp.log1p(z * z / a) - mp.log(mp.beta(a / 2, 0.5) * a**0.5),
    "skewnorm": lambda z, a: mp.log(2 * mp.npdf(z) * mp.ncdf(a * z)),
    "beta": lambda z, a: mp.log(z ** (a - 1) * (1 - z) ** 299 / mp.beta(a, 300)),
}


@pytest.mark.parametrize(
    ("name", "z", "shapes", "end"),
    [
        ("gamma", 900.0, [3.5], np.inf),
        ("gamma", 2e5, [0.4], np.inf),
        ("gamma", 20.0, [400.0], 0),
        ("t", 80.0, [3e3], np.inf),
        ("t", -1e3, [200.0], -np.inf),
        ("skewnorm", 50.0, [-0.3], np.inf),
        ("skewnorm", -9.0, [4.0], -np.inf),
        ("beta", 0.9, [2.0, 300.0], 1),
    ],
)
def test_derivatives_far_in_a_tail(name, z, shapes, end):
    """They are in the logs of the point and the first shape, of the log of the tail's mass."""
    density, sign = MP_LOG_DENSITIES[name], np.sign(end - z)
    with mp.workdps(40):
        width = 1 / abs(mp.diff(lambda x: density(x, mp.mpf(shapes[0])), z))

        @cache
        def log_mass(i, j):
            start, a = z * mp.exp(mp.mpf(i) / 1e8), shapes[0] * mp.exp(mp.mpf(j) / 1e8)
            top, reach = density(start, a), min(200 * width, abs(end - start))
            cuts = [start + sign * reach * share for share in (0, 0.05, 0.3, 1)]
            mass = mp.quad(lambda x: mp.exp(density(x, a) - top), cuts, method="gauss-legendre")
            return top + mp.log(abs(mass))

        centre = log_mass(0, 0)
        slopes = [(log_mass(*u) - log_mass(-u[0], -u[1])) * 5e7 for u in ((1, 0), (0, 1))]
        lines = (1, 0), (0, 1), (1, 1)
        bends = [(log_mass(i, j) + log_mass(-i, -j) - 2 * centre) * 1e16 for i, j in lines]
        expected = [centre, *slopes, *bends[:2], (bends[2] - bends[0] - bends[1]) / 2]
    point = [x * np.exp(Jet.variable(np.zeros(1), i)) for i, x in enumerate((z, shapes[0]))]
    law = read_law(getattr(stats, name))
    with np.errstate(all="ignore"):
        method = law.cumulative_hazard if sign > 0 else law.log_cumulative_hazard
        jet = method(*point, *shapes[1:]) * -sign
    found = jet.value, *map(jet.first.get, (0, 1)), *map(jet.second.get, [(0, 0), (1, 1), (0, 1)])
    assert_allclose(np.ravel(found), np.array(expected, float), rtol=1e-8, atol=2e-5)


@pytest.mark.parametrize("law", [stats.halfcauchy, stats.foldnorm, stats.halfnorm])
def test_a_fit_takes_a_value_at_the_start_of_the_support(law):
    x = np.abs(np.random.default_rng(0).multivariate_normal([1.5] * 2, [[1, 0.6], [0.6, 1]], 80))
    x[0, 0] = 0
    alone = fit(law, x[:, 0], floc=0)
    assert_allclose(alone.loglik, -law.nnlf(law.fit(x[:, 0], floc=0), x[:, 0]), atol=1e-5)
    at, near = (joint([law] * 2).fit(x + shift) for shift in (0, 1e-12))
    assert_allclose([at.loglik, at.stderr["scale1"]], [near.loglik, near.stderr["scale1"]], 1e-5)


@pytest.mark.parametrize("z", [-0.6, 1.24])
@pytest.mark.parametrize("c", [-29.3, 29.3])
def test_the_gauss_hypergeometric_density_at_large_shapes(c, z):
    a, b, x = 25.2, 1.42, mp.mpf(0.8)
    density = x ** (a - 1) * (1 - x) ** (b - 1) / (1 + z * x) ** c
    expected = mp.log(density / mp.beta(a, b) / mp.hyp2f1(c, a, a + b, -z))
    assert_close(reflected(stats.gausshyper).logpdf(-0.8, a, b, c, z), float(expected), 1e-9)


@pytest.mark.parametrize("law", [stats.ncx2(4, 3), stats.genhyperbolic(0.5, 1.5, -0.5)])
def test_derivatives_of_many_rows_are_the_sums_over_a_few_at_a_time(law):
    """Those of many rows are interpolated, but for values as far out as the first."""
    x, point = np.r_[1e-9, law.rvs(299, random_state=0)], [*law.args, 1.0]
    whole, *parts = (likelihood(law.dist, rows, floc=0) for rows in (x, *x.reshape(5, -1)))
    assert_allclose(whole(point), law.logpdf(x).sum(), rtol=1e-13)
    assert_allclose(whole.gradient(point), sum(part.gradient(point) for part in parts), atol=1e-6)
    assert_allclose(whole.hessian(point), sum(part.hessian(point) for part in parts), atol=1e-4)


@pytest.mark.parametrize(
    "law",
    [
        stats.beta(2.3, 0.6),
        stats.gamma(0.3),
        stats.geninvgauss(2.3, 1.5),
        stats.jf_skew_t(8, 4),
        stats.nct(4, 1.5),
        stats.t(0.7),
    ],
    ids=lambda law: law.dist.name,
)
def test_derivatives_of_many_censored_rows_are_the_sums_over_a_few_at_a_time(law):
    x, point = law.rvs(400, random_state=0), [*law.args]
    whole, *parts = (
        likelihood(law.dist, rows, censored=np.ones(len(rows), bool), floc=0, fscale=1)
        for rows in (x, *x.reshape(8, -1))
    )
    assert_allclose(whole(point), law.logsf(x).sum(), rtol=1e-9)
    assert_allclose(whole.gradient(point), sum(part.gradient(point) for part in parts), rtol=1e-8)
    assert_allclose(whole.hessian(point), sum(part.hessian(point) for part in parts), rtol=1e-5)


@pytest.mark.parametrize(
    "point",
    [
        (-1, 5, 3),
        (-5, 400, 10),
        (-1e8, 0.02, 2),
        (3, 1e6, 1),
        (25, 2, 30),
        (-1e200, 3, 1),
        (0, 4, 1),
    ],
)
def test_the_noncentral_t_density(point):
    with mp.workdps(120):
        x, df, nc = map(mp.mpf, point)
        share, half = x / mp.sqrt(df + x * x), (df + 1) / 2
        v = (nc * share) ** 2 / 2
        odd = mp.sqrt(2) * nc * share * mp.gamma(half + 0.5) * mp.hyp1f1(half + 0.5, 1.5, v)
        series = odd + mp.gamma(half) * mp.hyp1f1(half, 0.5, v)
        factor = (1 + x * x / df) ** -half / (mp.sqrt(mp.pi * df) * mp.gamma(df / 2))
        expected = float(mp.log(factor * series) - nc * nc / 2)
    assert_close(reflected(stats.nct).logpdf(-point[0], *point[1:]), expected, 1e-12)


def test_gausshyper_is_normalised_where_its_series_is_slow():
    shapes, x = (24.37, 30.0, 29.89, -0.922), np.linspace(0, 1, 401)[1:-1]
    assert_allclose(phf(stats.gausshyper).pdf(x, 1, *shapes).sum() / 400, 1, rtol=1e-9)


@pytest.mark.parametrize(
    "shapes", [(30, 0.72, -19.45, -0.834), (12.4, 27.8, -30, 50.2), (0.01, 3.3, 30, 9.4e5)]
)
def test_gausshyper_where_scipys_series_loses_every_digit(shapes):
    a, b, c, z = map(mp.mpf, shapes)
    total, law = mp.beta(a, b) * mp.hyp2f1(c, a, a + b, -z), phf(stats.gausshyper)

    def density(x):
        return x ** (a - 1) * (1 - x) ** (b - 1) / (1 + z * x) ** c / total

    assert_allclose(law.logpdf(0.6, 1, *shapes), float(mp.log(density(mp.mpf(0.6)))), atol=1e-10)
    expected = mp.quad(density, mp.linspace(0.6, 1, 21))
    assert_allclose(law.sf(0.6, 1, *shapes), float(expected), rtol=1e-9)


def test_gennorm_tends_to_a_uniform_law():
    x, law, height = np.array([-0.9, -0.3, 0.5]), phf(stats.gennorm), 0.5 / float(mp.gamma(1.0001))
    assert_allclose(law.cdf(x, 1, 1e4), 0.5 + height * x, rtol=1e-12)
    assert_allclose(law.ppf(0.5 + height * x, 1, 1e4), x, rtol=1e-10)


def test_a_truncated_weibull_law_far_below_its_body_is_a_power_law():
    (c, a, b), x, law = (30, 0.25, 0.28), np.array([0.26, 0.275]), phf(stats.truncweibull_min)
    assert_allclose(law.pdf(x, 1, c, a, b), c * x ** (c - 1) / (b**c - a**c), rtol=1e-12)
    assert_allclose(law.sf(x, 1, c, a, b), (b**c - x**c) / (b**c - a**c), rtol=1e-12)


def test_the_double_pareto_lognormal_tends_to_a_lognormal_law():
    x = np.array([1e-30, 2.0, 1e40])
    found = phf(stats.dpareto_lognorm).logpdf(x, 1, 0, 90, 1e6, 1e6)
    assert_allclose(found, stats.lognorm.logpdf(x, 90), rtol=0, atol=1e-12)


@pytest.mark.parametrize("law", [stats.gennorm, stats.truncweibull_min])
def test_a_censored_fit_gains_nothing_from_a_tail_that_cancels(law):
    x = np.random.default_rng(13).normal(size=40).clip(max=0.6)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = fit(law, x, censored=x == 0.6, loc=-3)
    *shapes, loc, scale = result
    density = phf(law)(1, *shapes, loc, scale).pdf
    start = max(law.support(*result)[0], -20)
    below = integrate.quad(density, start, 0.6, points=[x.min()])[0]
    expected = np.log(density(x[x < 0.6])).sum() + (x == 0.6).sum() * np.log1p(-below)
    assert_allclose(result.loglik, expected, atol=0.02)


@pytest.mark.parametrize("law", [stats.geninvgauss(2.3, 1.5), stats.norminvgauss(1.25, 0.5)])
def test_derivatives_of_a_tail_that_is_an_integral(law):
    x, point = law.ppf([0.2, 0.2, 0.9]), np.array(law.args)
    ll = likelihood(law.dist, x, censored=[1, 1, -1], floc=0, fscale=1)

    def expected(p):
        return np.log([*law.dist.sf(x[:2], *p), law.dist.cdf(x[2], *p)]).sum()

    steps = 1e-4 * np.eye(2)
    assert_allclose(ll(point), expected(point), rtol=1e-7)
    slopes = [(expected(point + step) - expected(point - step)) / 2e-4 for step in steps]
    assert_allclose(ll.gradient(point), slopes, atol=1e-5)
    bends = (ll.gradient(point + steps) - ll.gradient(point - steps)) / 2e-4
    assert_allclose(ll.hessian(point), bends, atol=1e-5)


def test_tied_censored_rows_keep_their_own_weights_and_scores():
    rng = np.random.default_rng(0)
    x, weights = np.ceil(2 * rng.gamma(3, size=60)) / 2, rng.uniform(0.5, 2, 60)
    tied, apart = (
        fit(stats.gamma, own - 0.5, upper=np.where(x > 4, np.inf, own), weights=weights, floc=-0.1)
        for own in (x, x + 1e-13 * np.arange(60))
    )
    chances = np.where(x > 4, 1, tied.dist.cdf(x)) - tied.dist.cdf(x - 0.5)
    assert_allclose(tied.loglik, weights @ np.log(chances), rtol=1e-9)
    assert_allclose(tuple(tied), tuple(apart), rtol=1e-7)
    assert_allclose(np.asarray(tied.cov), np.asarray(apart.cov), rtol=1e-5)
