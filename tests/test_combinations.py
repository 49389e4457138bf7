"""Features that are used together."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import frailty_copula, gumbel_copula, joint, t_copula

from .fitting import assert_same_fit

WEIBULLS = [stats.weibull_min] * 2


def test_a_copula_of_cdfs_joins_clusters_of_any_size():
    family = joint([stats.weibull_min] * 5, gumbel_copula)
    x = family.rvs(*[1.5] * 5, 2, size=40, random_state=0)
    wide = family.fit(x.clip(max=1.3), censored=x > 1.3, shared=True)
    x, cluster = x.ravel(), np.arange(200) // 5
    long = phstats.fit(
        stats.weibull_min, x.clip(max=1.3), censored=x > 1.3, cluster=cluster, copula=gumbel_copula
    )
    assert_allclose([long.loglik, long.stderr["theta"]], [wide.loglik, wide.stderr["theta"]], 1e-5)


def test_a_stack_takes_named_covariates_and_has_the_names_of_one_fit():
    rng = np.random.default_rng(0)
    x, dose = (
        phstats.bphf(stats.expon()).rvs(1, 1, 1, size=(2, 60), random_state=rng),
        rng.random((2, 60)),
    )
    family, fixed = joint(WEIBULLS), {"x1:dose": 0.1}
    stack = family.fit_many(x, exog={"dose": dose}, fixed=fixed)
    assert_same_fit(stack[1], family.fit(x[1], exog={"dose": dose[1]}, fixed=fixed))


def test_a_value_that_is_censored_at_its_entry_continues_no_other():
    family = frailty_copula(WEIBULLS)
    x = family.rvs(1.5, 1.5, 1, size=80, random_state=0)
    entry, censored = x * np.random.default_rng(0).random(x.shape) / 9, np.zeros(x.shape, bool)
    censored[:20, 1] = True
    assert_same_fit(
        family.fit(np.where(censored, np.nan, x), entry=entry, nan_policy="marginal"),
        family.fit(np.where(censored, entry, x), entry=entry, censored=censored),
    )


def test_copies_of_one_row_are_not_competing_risks():
    rng = np.random.default_rng(0)
    x, limit = joint(WEIBULLS).rvs(1, 1, 1, size=60, random_state=rng), rng.uniform(1, 3, (60, 2))
    data = {"x": np.minimum(x, limit), "censored": x > limit}
    once, often = (joint(WEIBULLS).fit(**data, weights=[k] * 60) for k in (1, 5))
    assert_allclose(often.residuals("cox-snell"), once.residuals("cox-snell"), 1e-5)


@pytest.mark.parametrize("df", [0.1, 1, 4])
def test_the_covariance_of_a_t_copula_is_its_spearman_correlation(df):
    dist = t_copula(np.array([-0.9, 0.3, 0.999]), df)
    assert_allclose(12 * dist.cov()[:, 0, 1], phstats.spearman_rho(dist), atol=2e-9)
