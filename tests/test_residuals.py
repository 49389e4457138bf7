"""Under a true model, each kind of residual has its stated law, however the data were recorded."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import phstats

from . import resampling_cases as cases
from .resampling_cases import BY_ROWS_ONLY, SIMULABLE, WEIBULLS, fit_of, right_censored

W, SIZE = stats.weibull_min, 3000


def at_truth(family, truth, **data):
    """With nothing estimated, the residuals' law is exact."""
    names = (family.fit(family.rvs(*truth, size=50, random_state=0))).params
    held = dict.fromkeys(names, 1.0) | {name: 0.0 for name in names if name.startswith("loc")}
    return family.fit(**data, fixed=held | dict(zip(names, truth)))


def assert_normal(residuals):
    for column in residuals.reshape(len(residuals), -1).T:
        assert stats.kstest(column[~np.isnan(column)], "norm").pvalue > 0.002


def assert_centred(residuals):
    assert np.all(stats.ttest_1samp(residuals, 0, nan_policy="omit").pvalue > 0.002)


@pytest.mark.parametrize("case", SIMULABLE + BY_ROWS_ONLY)
def test_every_kind_of_fit(case):
    result = fit_of(case)
    assert_normal(result.residuals("quantile", rng=1))
    assert_centred(result.residuals("martingale"))
    assert_array_equal(*(result.residuals("quantile", rng=2) for _ in range(2)))


def test_values_by_the_users_rows():
    x, flags = np.array([1, 2, np.nan, 3, 1.5, 0.5]), np.array([0, 1, 0, -1, 0, 0])
    data = {
        "censored": flags,
        "upper": np.where(x == 1.5, 2.5, np.nan),
        "entry": [0.5, 1, 0, 1, 0, 0],
    }
    result = phstats.fit(stats.expon, x, **data, floc=0, fscale=2, nan_policy="omit")

    def mean(a, b):
        return integrate.quad(lambda e: e * np.exp(-e), a, b)[0] / (np.exp(-a) - np.exp(-b))

    exposure = np.array([0.25, 0.5, np.nan, mean(0, 1), mean(0.75, 1.25), 0.25])
    assert_allclose(result.residuals("cox-snell"), exposure)
    assert_allclose(result.residuals("martingale"), (flags != 1) - exposure)
    found = stats.norm.sf(result.residuals(rng=1))
    assert_allclose(found[[0, 5]], np.exp(-0.25))
    assert found[1] < np.exp(-0.5)
    assert np.exp(-1.25) < found[4] < np.exp(-0.75)


def test_a_far_tail_keeps_its_digits():
    found = phstats.fit(stats.norm, [-30, 0, 30], floc=0, fscale=1).residuals()
    assert_allclose(found, [-30, 0, 30], atol=1e-12)


@pytest.mark.parametrize("family", [WEIBULLS, phstats.frailty_copula([W] * 2)])
def test_one_components_truncation_bears_on_the_other(family):
    x = family.rvs(2, 1, 0.7, size=SIZE, random_state=1)
    x = x[x[:, 0] > 0.9]
    result = at_truth(family, (2, 1, 0.7), x=x, entry=np.full_like(x, [0.9, -np.inf]))
    assert_normal(result.residuals())


def test_competing_risks():
    x = WEIBULLS.rvs(2, 1, 0.3, size=SIZE, random_state=1)
    result = at_truth(WEIBULLS, (2, 1, 0.3), **right_censored(x, x.min(axis=1, keepdims=True)))
    assert_normal(result.residuals(rng=1))
    with pytest.raises(ValueError, match="Quantile residuals allow for that"):
        result.residuals("martingale")


def test_a_series_of_gap_times():
    family = phstats.joint([W] * 3)
    x = family.rvs(2, 1, 1, 0.3, size=SIZE, random_state=1)
    left = 1.5 - x.cumsum(axis=1) + x
    data = right_censored(np.where(left > 0, x, np.nan), left)
    result = at_truth(family, (2, 1, 1, 0.3), **data, nan_policy="marginal")
    assert_normal(result.residuals(rng=1))
    assert_centred(result.residuals("martingale"))


def test_augmented_residuals_follow_the_joint_law_of_the_errors():
    exog = np.random.default_rng(2).normal(size=(SIZE, 1))
    errors = phstats.bphn.rvs(1, 1, 0.5, size=SIZE, random_state=1)
    result = phstats.sur_tobit(np.clip(exog + 2 * errors, -2, 0.5), exog, left=-2, right=0.5)
    found = result.residuals("augmented", rng=1)
    seen = np.abs(exog + 2 * errors + 0.75) < 1.25
    assert_allclose(found[seen], result.residuals()[seen])
    assert_normal(found / [result.params["scale1"], result.params["scale2"]])
    assert_allclose(stats.kendalltau(*found.T).statistic, phstats.kendall_tau(result), atol=0.02)


@pytest.mark.parametrize("case", [cases.univariate, cases.tobit])
def test_an_unknown_kind_is_refused(case):
    with pytest.raises(ValueError, match="cox-snell"):
        fit_of(case).residuals("pearson")


def test_truncation_on_both_sides():
    x = WEIBULLS.rvs(2, 1, 0.7, size=SIZE, random_state=1)
    x = x[(x[:, 0] > 0.5) & (x[:, 1] < 1)]
    ends = {"entry": np.full_like(x, [0.5, -np.inf]), "cutoff": np.full_like(x, [np.inf, 1])}
    assert_normal(at_truth(WEIBULLS, (2, 1, 0.7), x=x, **ends).residuals())
    x = np.array([0.3, 1, 1.9])
    found = phstats.fit(stats.expon, x, entry=0.2, cutoff=2, floc=0, fscale=1).residuals()
    assert_allclose(stats.norm.cdf(found), stats.truncexpon.cdf(x, 1.8, 0.2))


def recurrent_events():
    """Wide rows of risk intervals, with a gamma frailty of variance 1/2 and a unit hazard."""
    rng = np.random.default_rng(1)
    stop = (rng.exponential(size=(1000, 12)) / rng.gamma(2, 0.5, (1000, 1))).cumsum(axis=1)
    start = np.c_[np.zeros(1000), stop[:, :-1]]
    return np.where(start < 1, stop.clip(max=1), np.nan), (start < 1) & (stop > 1), start


def test_a_risk_interval_is_taken_given_the_earlier_ones():
    x, censored, start = recurrent_events()
    result = phstats.frailty_copula([stats.expon] * 12).fit(
        x,
        censored=censored,
        at_risk=np.where(start < 1, start, np.nan),
        shared=True,
        fixed={"scale": 1, "variance": 0.5},
        nan_policy="marginal",
    )
    # After k events by the time s, the frailty is gamma with shape 2 + k and rate 2 + s.
    expected = (2 + np.arange(12)) * np.log((2 + x) / (2 + start))
    assert_allclose(result.residuals("cox-snell"), expected, atol=1e-10)
    assert_normal(result.residuals(rng=1).ravel())


def test_long_data_in_any_order_have_the_residuals_of_wide_data():
    x, censored, start = recurrent_events()
    units, counts = np.random.default_rng(1).permutation(np.argwhere(start < 1)).T
    x, censored, start = (table[units, counts] for table in (x, censored, start))
    data = {"censored": censored, "at_risk": start, "cluster": units, "frailty": "gamma"}
    result = phstats.fit(stats.expon, x, **data, fixed={"scale": 1, "variance": 0.5})
    expected = (2 + counts) * np.log((2 + x) / (2 + start))
    assert_allclose(result.residuals("cox-snell"), expected, atol=1e-10)


@pytest.mark.parametrize(("copula", "held"), [("independence", {}), ("gumbel", {"theta": 1.5})])
def test_a_clusters_truncation_bears_on_each_member(copula, held):
    rng, fixed = np.random.default_rng(1), {"scale": 1, "variance": 0.5} | held
    entry = rng.exponential(size=(20, 3))
    x = np.where(rng.random((20, 3)) < [1, 1, 0.5], entry + rng.exponential(size=(20, 3)), np.nan)
    wide = phstats.frailty_copula([stats.expon] * 3, "gamma", copula).fit(
        x, entry=np.where(x > 0, entry, -np.inf), shared=True, fixed=fixed, nan_policy="marginal"
    )
    data = {"entry": entry.T.ravel(), "cluster": np.tile(range(20), 3), "nan_policy": "omit"}
    long = phstats.fit(
        stats.expon, x.T.ravel(), **data, frailty="gamma", copula=copula, fixed=fixed
    )
    assert_allclose(long.residuals(), wide.residuals().T.ravel())


def test_competing_risks_in_long_data_are_refused():
    x = WEIBULLS.rvs(1, 1, 0.3, size=100, random_state=1)
    data = right_censored(x.ravel(), x.min(axis=1).repeat(2))
    options = {"cluster": np.arange(200) // 2, "frailty": "gamma", "fixed": {"variance": 1}}
    with pytest.raises(ValueError, match="a column for each member"):
        phstats.fit(stats.expon, **data, **options).residuals()
