import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import bphn, bpn, sur_tobit
from phstats._inference.resampling.goodness import discrepancy
from phstats._inference.resampling.parametric import Parametric

from . import resampling_cases as cases
from .resampling_cases import BY_ROWS_ONLY, NORMALS, SIMULABLE, fit_of, right_censored


def test_one_complete_response_gives_the_anderson_darling_test():
    x = np.random.default_rng(1).standard_t(10, 80)
    test = phstats.fit(stats.norm, x).goodness_of_fit(1999, rng=1)
    known = {"loc": x.mean(), "scale": x.std()}
    exact = stats.goodness_of_fit(stats.norm, x, known_params=known, n_mc_samples=9, rng=1)
    assert_allclose(test.statistic, exact.statistic, rtol=0.05)
    assert_allclose(test.pvalue, stats.goodness_of_fit(stats.norm, x, rng=1).pvalue, atol=0.06)
    assert test.pvalue == (1 + (test.null_distribution >= test.statistic).sum()) / 2000


def test_a_complete_pair_gives_the_distances_of_rosenblatts_transform():
    x = NORMALS.rvs(0.6, size=100, random_state=1)
    result, grid, total = NORMALS.fit(x), (np.arange(1000) + 0.5) / 1000, 0
    for j, k in ((0, 1), (1, 0)):
        given = result.dist.conditional(**{f"x{j + 1}": x[:, j]})
        u, v = (
            ((p[:, None] <= grid) - grid) / np.sqrt(1000 * grid * (1 - grid))
            for p in (result.dist.marginal(j).cdf(x[:, j]), given.cdf(x[:, k]))
        )
        total += sum(np.square(part).sum() for part in (u.sum(0), v.sum(0), u.T @ v)) / 200
    assert_allclose(result.goodness_of_fit(1).statistic, total, rtol=0.1)


@pytest.mark.parametrize("case", SIMULABLE)
def test_the_statistic_is_centred_under_any_censoring(case):
    """At the true parameters, each of its parts has a mean of at most 1."""
    fitted = fit_of(case)._fitted
    sample = Parametric.like(fitted).draw(slice(0, 300), np.random.default_rng(1))
    found = discrepancy(fitted.model, fitted.estimates.values.repeat(300, axis=0), sample)
    assert 0.3 < found.mean() / (1 if fitted.model.dim == 1 else 3) < 1.15


@pytest.mark.parametrize("case", [case for case in SIMULABLE if case is not cases.augmented])
def test_a_true_model_is_not_rejected(case):
    test = fit_of(case).goodness_of_fit(99, rng=1)
    assert test.pvalue > 0.01
    assert test.n_failed == 0


def test_pvalues_are_uniform_under_random_censoring():
    rng = np.random.default_rng(1)

    def pvalue():
        data = right_censored(rng.exponential(size=40), rng.exponential(1.5, 40))
        return phstats.fit(stats.expon, **data, floc=0).goodness_of_fit(19, rng=rng).pvalue

    counts = np.bincount([round(pvalue() * 20 - 1) // 4 for _ in range(250)], minlength=5)
    assert stats.chisquare(counts).pvalue > 0.01


def test_the_mirrored_copula_is_rejected():
    rng = np.random.default_rng(1)
    x, exog = -NORMALS.rvs(0.4, size=300, random_state=rng), rng.normal(size=(300, 1))
    for result in (
        NORMALS.fit(x),
        NORMALS.fit(**right_censored(x, rng.normal(0.7, 1, x.shape))),
        sur_tobit(np.maximum(x + exog, -1), exog, left=-1),
    ):
        assert result.goodness_of_fit(99, rng=1).pvalue == 0.01


def test_mirroring_the_data_and_the_model_changes_nothing():
    x, fixed = bphn.rvs(1, 2, 0.5, size=100, random_state=1), {"alpha1": 1, "alpha2": 2}
    plain = bphn.fit(np.minimum(x, 0.5), censored=x > 0.5, fixed=fixed)
    mirror = bpn.fit(np.maximum(-x, -0.5), censored=-1 * (x > 0.5), fixed=fixed)
    assert_allclose(*(fit.goodness_of_fit(1).statistic for fit in (plain, mirror)), rtol=1e-6)


@pytest.mark.parametrize("case", BY_ROWS_ONLY)
def test_what_cannot_be_simulated_is_refused(case):
    with pytest.raises(ValueError, match="cannot be drawn from the model"):
        fit_of(case).goodness_of_fit()


def test_known_limits_allow_censoring_on_both_sides():
    x = np.random.default_rng(1).normal(size=100)
    result = phstats.fit(stats.norm, x.clip(-1, 1), censored=np.trunc(x).clip(-1, 1))
    tobit = sur_tobit(x.clip(-1, 1), None, left=-1, right=1).goodness_of_fit(99, rng=1)
    assert_allclose([*result.goodness_of_fit(99, left=-1, right=1, rng=1)], [*tobit], rtol=1e-6)


def test_the_statistic_allows_for_right_truncation():
    x = stats.truncexpon.rvs(1, size=100, random_state=1)
    result = phstats.fit(stats.expon, x, cutoff=1, floc=0, fscale=1)
    uniform = phstats.fit(stats.uniform, stats.truncexpon.cdf(x, 1), floc=0, fscale=1)
    assert_allclose(*(fit.goodness_of_fit(1).statistic for fit in (result, uniform)))
