"""bst, evbs_max and evbs_min."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from phstats import bst, evbs_max, evbs_min

from .reference import EXTENSIONS, assert_close

FAMILIES = {"evbs_max": evbs_max, "evbs_min": evbs_min, "bs": bst(stats.norm)}


@pytest.mark.parametrize("row", [row for row in EXTENSIONS if row["model"] in FAMILIES])
def test_stored_values(row):
    parameters = dict(row["parameters"])
    law = FAMILIES[row["model"]](scale=parameters.pop("delta"), **parameters)
    assert_close(getattr(law, row["quantity"])(*row["point"].values()), row["value"])


@pytest.mark.parametrize("alpha", [0.01, 0.5, 8.0])
def test_normal_baseline_gives_fatiguelife(alpha):
    own, scipys = bst(stats.norm)(alpha, 0, 3), stats.fatiguelife(alpha, 0, 3)
    q = np.array([1e-4, 0.1, 0.6, 0.999])
    x = scipys.ppf(q)
    for method, points in ("pdf", x), ("cdf", x), ("sf", x), ("ppf", q), ("isf", q):
        assert_close(getattr(own, method)(points), getattr(scipys, method)(points), 1e-10)
    assert_close(own.stats("mvsk"), scipys.stats("mvsk"))


@settings(derandomize=True, deadline=None)
@given(st.floats(0.05, 5), st.floats(-0.8, 0.8), st.floats(0.001, 0.999))
def test_minima_are_reciprocals_of_maxima(alpha, gamma, q):
    x = evbs_max.ppf(q, alpha, gamma, scale=2)
    reciprocal = evbs_min(alpha, gamma, scale=0.5)
    assert_close(reciprocal.isf(q), 1 / x)
    assert_close(reciprocal.sf(1 / x), q, 1e-10)
    assert_close(reciprocal.pdf(1 / x), evbs_max.pdf(x, alpha, gamma, scale=2) * x * x, 1e-10)


@pytest.mark.parametrize("family", [evbs_max, evbs_min])
@pytest.mark.parametrize("gamma", [1e-15, -1e-15, 1e-200, -5e-324])
def test_gamma_passes_smoothly_through_zero(family, gamma):
    x = np.array([0.2, 1.0, 1.1, 9.0])
    for method, points in ("logpdf", x), ("logsf", x), ("logcdf", x), ("ppf", x / 10):
        function = getattr(family, method)
        assert_close(function(points, 0.5, gamma), function(points, 0.5, 0))


def test_supports():
    # With alpha / |gamma| = 3 / 2, the finite end is 4 or 1 / 4.
    gamma = np.array([-0.5, 0, 0.5])
    assert_close(evbs_max.support(0.75, gamma), [[0, 0, 0.25], [4, np.inf, np.inf]])
    assert_close(evbs_min.support(0.75, gamma), [[0.25, 0, 0], [np.inf, np.inf, 4]])


def test_small_alpha_gives_the_extreme_value_law():
    z = np.array([-1.0, 0.0, 3.0])
    near = evbs_max.cdf(z, 1e-7, 0.2, loc=-1e7, scale=1e7)
    assert_close(near, stats.genextreme.cdf(z, -0.2), 1e-6)


@pytest.mark.parametrize("family", [evbs_max, evbs_min])
def test_fits_are_maxima_and_free_of_units(family):
    x = family.rvs(1.0, -0.1, size=600, random_state=2)
    found = family.fit(x)
    polished = optimize.minimize(
        lambda p: -family.logpdf(x, *p).sum(), np.add(list(found), -0.02), method="Nelder-Mead"
    )
    assert 0 <= found.loglik + polished.fun < 1e-4
    assert found.loglik > family.logpdf(x, 1.0, -0.1).sum()
    for shift, factor in (0, 1e-6), (0, 1e9), (1e6, 1):
        moved = family.fit(shift + factor * x)
        assert_close(moved[:2], found[:2], 1e-6)
        assert_close(moved.loglik + len(x) * np.log(factor), found.loglik, 1e-8)


def test_fit_solves_the_birnbaum_saunders_equations():
    x = stats.fatiguelife.rvs(0.4, scale=130, size=100, random_state=0)
    mean, harmonic = x.mean(), stats.hmean(x)

    def equation(scale):
        shifted = stats.hmean(scale + x)
        return scale**2 - scale * (2 * harmonic + shifted) + harmonic * (mean + shifted)

    scale = optimize.brentq(equation, harmonic, mean)
    alpha = np.sqrt(mean / scale + scale / harmonic - 2)
    assert_close(list(bst(stats.norm).fit(x, floc=0)), [alpha, 0, scale], 1e-8)


def test_a_short_tail_makes_the_errors_invalid():
    x = evbs_max.rvs(0.5, -0.7, size=500, random_state=0)
    with pytest.warns(Warning, match="standard errors"):
        found = evbs_max.fit(x, floc=0)
    assert "-1/2" in found.message
