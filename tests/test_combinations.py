"""Features that are used together."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import phstats
from phstats import frailty_copula, gumbel_copula, joint, spline, t_copula

from . import combination_checks as checks
from .combinations import make
from .fitting import assert_same_fit, edges_allowed

WEIBULLS = [stats.weibull_min] * 2


@edges_allowed
@pytest.mark.parametrize(
    "seed", [405, 406, 409, 416, 419, 421, 422, 442, 443, 444, 449, 451, 464, 467]
)
def test_a_random_combination(seed):
    case = make(seed)
    result = case.fit()
    assert checks.is_regular(result), case
    for check in checks.QUICK:
        check(case, result)


@pytest.mark.parametrize("seed", [443, 449, 450])
@edges_allowed
def test_the_intervals_of_a_random_combination(seed):
    case = make(seed)
    result = case.fit()
    assert checks.is_regular(result), case
    checks.profile(case, result)
    checks.bootstrap(case, result)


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


def test_a_spline_in_accelerated_time_does_not_depend_on_a_covariate_s_zero():
    rng = np.random.default_rng(0)
    year = rng.normal(size=150)
    t = rng.lognormal(0.3 * year)
    near, far = (spline(1).fit(t, exog={"year": year + k}, effect="scale") for k in (0, 2000))
    checks.assert_agree(far, near, ["gamma1", "year"])
    assert_allclose(far.predict({"year": 2001}).sf(1), near.predict({"year": 1}).sf(1), 1e-6)


@edges_allowed
def test_a_spline_with_a_changing_effect_reaches_a_hazard_of_zero():
    rng = np.random.default_rng(2)
    dose, cured = rng.normal(size=(2, 60)), rng.random((2, 60)) < 0.25
    t, law = np.where(cured, 40, rng.lognormal(0, 0.7, (2, 60))), spline([0.2, 1, 4])
    stack = law.fit_many(t, event=t < 40, on={"gamma1": {"dose": dose}})
    for result, x, z in zip(stack, t, dose):
        ll = phstats.likelihood(law, x, event=x < 40, on={"gamma1": {"dose": z}})
        # The slope is least past the last knot, in the row of the least or the greatest dose.
        tail = 3 * np.log(4) * (np.log(4) - np.log(20))
        wall = optimize.LinearConstraint([[0, 1, tail, end] for end in (z.min(), z.max())], 1e-6)
        best = optimize.minimize(
            lambda p, ll=ll: (-ll(p) / 500, -ll.gradient(p) / 500),
            [0, 1, 0, 0],
            jac=True,
            constraints=wall,
            tol=1e-12,
        )
        assert_allclose(result.loglik, -500 * best.fun, atol=2e-3)
        assert np.isnan(result.stderr["gamma1:dose"]) == ("gamma2" in result.at_boundary)
    assert stack.at_edge["gamma2"].any()
    later = law.fit(t[0], event=t[0] < 40, on={"gamma2": dose[0]})
    assert "hazard may have fallen to zero" in later.message


def test_truncation_does_not_bound_an_entry_whose_covariates_are_unknown():
    x = joint(WEIBULLS).rvs(1, 1, 1, size=80, random_state=0)
    entry, dose = x / 3, np.linspace(0, 1, 80)
    x[:20, 1] = np.nan
    data = {"exog": [dose, dose + 0 * x[:, 1]], "nan_policy": "marginal"}
    assert_same_fit(*(joint(WEIBULLS).fit(x, entry=e, **data) for e in (entry, entry + 0 * x)))


def test_a_copula_alone_refuses_exog():
    with pytest.raises(ValueError, match="Use `on`"):
        gumbel_copula.fit(gumbel_copula(2).rvs(30, random_state=0), exog=np.arange(30))
