"""Inputs that break other libraries, and identities between the families."""

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize, stats

from phstats import bst, evbs_max, evbs_min, kwg, phf, phn

from .reference import assert_close


def test_tails_are_not_complements():
    assert_close(phn.sf(9, 1), 1.1285884e-19, 1e-7)
    assert_close(phn.ppf(1e-17, 1), -8.4937932, 1e-7)
    assert_close(phn.logcdf(-38, 1), -726.55722, 1e-7)


def test_small_shapes_do_not_overflow():
    assert_close(phn.median(1e-4), 117.69269, 1e-7)
    assert_close(phn.pdf(40, 1e-3), 0.0179017, 1e-5)
    assert np.isfinite(phn.rvs(1e-3, size=10**5, random_state=0)).all()


def test_normal_cumulative_hazard_on_a_fine_grid():
    z = np.linspace(-10, 30, 1237)
    with mp.workdps(60):
        expected = [float(-mp.log(mp.ncdf(-point))) for point in z]
    assert_close(phn.cumulative_hazard(z, 1), expected, 1e-13)


def test_log_densities_do_not_cancel():
    assert_close(phn.logpdf(1e8, 1e-16), -18.92068, 1e-6)
    rayleigh = np.log(1e-8) - 0.5
    assert_close(kwg(stats.norm).logpdf(-1e8, 1e-16, 1), rayleigh)
    assert_close(kwg(stats.norm).logpdf(1e8, 3, 1e-16), rayleigh)
    for baseline in stats.gumbel_r(), stats.gamma(2), stats.genlogistic(3):
        assert_close(phf(baseline).logpdf(1e15, 1e-15), np.log(1e-15) - 1)


def test_the_body_can_lie_where_the_baselines_logsf_underflows():
    law = phf(stats.gamma)(1e-3, 2)
    assert_close(law.logsf(800), 1e-3 * (np.log(801) - 800))
    assert_close(law.isf(law.sf(800)), 800)


def test_colliding_shape_names():
    assert_close(phf(stats.gennorm).sf(1, beta=3, baseline_beta=2), stats.gennorm.sf(1, 2) ** 3)
    assert kwg(stats.beta).shapes == "a, b, baseline_a, baseline_b"
    assert bst(evbs_max).shapes == "alpha, baseline_alpha, gamma"
    assert phf(phf(phn)).shapes == "beta, baseline_beta, baseline_baseline_beta"


@pytest.mark.parametrize("baseline", [stats.norm(), stats.gamma(2), evbs_max(0.5, 0.2)])
def test_kwg_with_a_of_one_is_phf(baseline):
    own, expected = kwg(baseline)(1, 0.3), phf(baseline)(0.3)
    q = np.array([1e-100, 1e-9, 0.2, 0.9])
    x = np.concatenate([expected.ppf(q), expected.isf(q[1:])])
    for method, points in ("logpdf", x), ("logcdf", x), ("logsf", x), ("ppf", q), ("isf", q[1:]):
        assert_close(getattr(own, method)(points), getattr(expected, method)(points))


def test_kwg_density_at_the_start_of_the_support():
    assert_close(kwg(stats.uniform).pdf(0, [0.5, 1, 2], 3), [np.inf, 3, 0])


@pytest.mark.parametrize("make", [phf, kwg, bst])
def test_bad_baselines_are_named(make):
    for baseline in stats.poisson, stats.poisson(2), "norm", None:
        with pytest.raises(TypeError, match="continuous law"):
            make(baseline)
    with pytest.raises(ValueError, match="outside its domain"):
        make(stats.gamma(-1))
    with pytest.raises(ValueError, match="scalar parameters"):
        make(stats.gamma([1, 2]))
    with pytest.raises(ValueError, match="vonmises_line"):
        make(stats.vonmises)


IN_SCIPY = [
    (phn, (2.5,)),
    (phf(stats.gamma), (0.5, 2.0)),
    (kwg(stats.norm), (2.0, 0.5)),
    (bst(stats.logistic), (0.5,)),
    (evbs_max, (0.5, 0.1)),
    (evbs_min, (0.5, -0.1)),
]


@pytest.mark.parametrize(("family", "shapes"), IN_SCIPY, ids=[row[0].name for row in IN_SCIPY])
def test_scipys_tools_take_the_laws(family, shapes):
    x = family.rvs(*shapes, size=200, random_state=3)
    positions = stats.probplot(x, dist="uniform", fit=False)[0]
    assert_close(family.cdf(stats.probplot(x, shapes, family, fit=False)[0], *shapes), positions)
    assert stats.kstest(x, family.cdf, args=shapes).pvalue > 0.01

    names = family.shapes.split(", ")
    made = stats.make_distribution(family)(**dict(zip(names, shapes)))
    assert_close(made.logpdf(x), family.logpdf(x, *shapes))
    assert_close(made.iccdf(1e-20), family.isf(1e-20, *shapes))
    assert_close([made.mean(), made.variance()], family.stats(*shapes))
    assert_close(made.entropy(), family.entropy(*shapes))
    assert made.sample((2, 3), rng=1).shape == (2, 3)

    def optimizer(function, bounds, **options):
        return optimize.minimize(function, [*shapes, 0, 1], bounds=bounds, method="Nelder-Mead")

    bounds = {name: (shape - 0.3, shape + 0.3) for name, shape in zip(names, shapes)}
    found = stats.fit(family, x, bounds, optimizer=optimizer)
    assert_close(found.nllf(), -family.logpdf(x, *found.params).sum())
    assert found.nllf() < -family.logpdf(x, *shapes).sum()
