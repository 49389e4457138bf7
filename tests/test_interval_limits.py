"""Hard limits, against plain likelihoods that share no code with the package."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import phstats
from phstats import fit

from .fitting import edges_allowed

pytestmark = edges_allowed
W, CUT = stats.weibull_min, stats.chi2.ppf(0.95, 1)
FEW = np.array([3.0, 8, 20, 55, 140, 400])
RESULT = fit(W, FEW, floc=0)


def deviance(result, loglik, start):
    """Twice the fall from the fit to the maximum of `loglik` over its argument."""
    with np.errstate(all="ignore"):
        best = optimize.minimize(lambda p: -loglik(p), start, method="Nelder-Mead")
    return 2 * (result.loglik + best.fun)


def weibull(x, c, log_scale, event=True):
    log_cumulative = c * (np.log(x) - log_scale)
    return np.sum(event * (np.log(c / x) + log_cumulative) - np.exp(log_cumulative))


@pytest.mark.parametrize("time", [1e-3, 30, 3000])
def test_a_probability_is_profiled_in_either_tail(time):
    by_name = RESULT.estimate("sf", time, method="profile")
    for limit in (*RESULT.confint(of=lambda d: d.sf(time)), by_name.low, by_name.high):

        def loglik(p, limit=limit):
            return weibull(FEW, np.exp(p[0]), np.log(time) - np.log(-np.log(limit)) / np.exp(p[0]))

        assert_allclose(deviance(RESULT, loglik, [-0.5]), CUT, atol=2e-3)


def test_a_probability_that_rounds_to_one_has_finite_limits():
    result = fit(stats.lognorm, [62, 71, 78, 84, 90, 97, 103, 112, 125, 141], floc=0)
    low, high = result.confint(of=lambda d: d.sf([5, 20]))
    assert_allclose(low, [1 - 3.09e-13, 1 - 9.5297e-5], rtol=0, atol=1e-8)
    assert_allclose(high, 1, rtol=0, atol=1e-9)
    exact = result.estimate("cdf", [5, 20], method="profile")
    assert_allclose(exact.high, [3.09e-13, 9.5297e-5], rtol=5e-3)
    low, high = result.confint(of=lambda d: d.sf(5), method="wald")
    assert 0.999 < low <= high == 1


def test_a_function_of_a_sample_with_no_event():
    result = fit(W, [100, 200, 300], censored=[1, 1, 1], fc=2, floc=0)
    assert_allclose(result.confint(of=lambda d: d.sf(100)), [np.exp(-CUT / 2 / 14), 1], rtol=1e-4)


def test_a_mean_with_a_pole_in_the_region_is_unbounded():
    x = stats.pareto.rvs(1.3, size=15, random_state=0)
    result = fit(stats.pareto, x, floc=0, fscale=1)
    least, most = result.confint()["b"]
    assert least < 1 < result.params["b"]
    found = result.estimate("mean", method="profile")
    assert_allclose([found.low, found.high], [most / (most - 1), np.inf], rtol=1e-4)


def test_a_bound_of_the_search_is_no_limit():
    x = 1 + 2e-6 * np.array([-1.2, -0.5, 0.1, 0.4, 0.9, 0.6])
    result = fit(W, x, floc=0)
    high = result.confint()["c"][1]
    assert result.params["c"] < 1e6 < high
    fall = deviance(result, lambda p: weibull(x, high, 1e-6 * p[0]), [1.0])
    assert_allclose(fall, CUT, atol=2e-3)


def test_an_edge_in_the_region_leaves_a_scale_that_converges_finite():
    x = W.rvs(2, size=40, random_state=1).round(2)
    assert_allclose(fit(stats.exponweib, x, floc=0).confint()["scale"][1], 1.8952, atol=0.01)


def test_a_row_that_overflows_does_not_open_an_interval():
    rng = np.random.default_rng(2)
    z = rng.lognormal(0, 2.5, 300)
    t = rng.exponential(size=300) * np.exp(np.minimum(0.5 * z, 600))
    t, event = t.clip(max=3), t <= 3
    result = fit(stats.expon, t, event=event, exog={"z": z}, effect="hazard")
    for b in result.confint()["z"]:
        fall = deviance(result, lambda p, b=b: weibull(t, 1, p[0] - b * z, event), [0.1])
        assert_allclose(fall, CUT, atol=2e-3)


def test_a_profile_that_levels_off_reaches_the_end_of_the_domain():
    family, rng = phstats.frailty_copula([W] * 2), np.random.default_rng(9)
    x = family.rvs(1.5, 1.5, 0.8, size=60, random_state=rng)
    entry = np.quantile(x, rng.uniform(0, 0.3, x.shape))
    x, entry = x[(x > entry).all(1)], entry[(x > entry).all(1)]
    end = np.quantile(x, 0.75)
    result = family.fit(x.clip(max=end), censored=x > end, entry=entry)
    assert_allclose(result.confint(of="scale1")["scale1"], (0, 1.3928), rtol=1e-4)


def test_gengamma_is_profiled_across_its_lognormal_limit():
    t = np.random.default_rng(0).lognormal(2, 1, 100)
    t, event = t.clip(max=15), t <= 15
    result = fit(stats.gengamma, t, event=event)

    def loglik(p, quantile):
        a, c = p[0] ** -2, p[0] / np.exp(p[1])
        g = special.gammaincinv(a, 0.99 if c > 0 else 0.01) * (t / quantile) ** c
        tail = (special.gammaincc if c > 0 else special.gammainc)(a, g)
        density = np.log(abs(c) / t) + a * np.log(g) - g - special.gammaln(a)
        return np.where(event, density, np.log(tail)).sum()

    for limit, q in zip(result.confint(of=lambda d: d.ppf(0.99)), (0.4, -0.9)):
        assert_allclose(deviance(result, lambda p, x=limit: loglik(p, x), [q, 0.1]), CUT, atol=5e-3)
    limits = result.confint()
    assert limits["c"][0] < 0 < limits["c"][1]
    assert (limits["a"][1], *limits["scale"]) == (np.inf, 0, np.inf)


def test_an_intercept_is_bounded_at_covariates_of_zero():
    year, x = np.repeat([2019, 2020, 2021, 2022], 2), np.array([9, 12, 5, 7, 3, 4, 3.5, 4.5])
    result = fit(W, x, exog={"year": year})
    near = fit(W, x, exog={"year": year - 2000})
    assert result.confint()["scale"][1] == np.inf  # it is beyond float64
    for method in ("profile", "wald"):
        limits = [found.confint(method=method)["year"] for found in (result, near)]
        assert_allclose(*limits, rtol=1e-5)
    for log_scale in np.log(near.confint()["scale"]):

        def loglik(p, log_scale=log_scale):
            return weibull(x, p[0], log_scale + (p[1] - log_scale) * (year - 2000) / 20.5)

        assert_allclose(deviance(near, loglik, [4, 1.7]), CUT, atol=2e-3)


def wald_on(link, inverse, function):
    """The delta method by hand, in the Weibull law's two parameters."""
    p, cov = np.array([RESULT[0], RESULT[2]]), RESULT.cov[::2, ::2]
    value = lambda p: link(function(W(p[0], 0, p[1])))  # noqa: E731
    slopes = np.array([(value(p + h) - value(p - h)) / (2 * h.sum()) for h in np.diag(1e-5 * p)])
    return np.sort(
        inverse(value(p) + stats.norm.ppf([0.025, 0.975]) * np.sqrt(slopes @ cov @ slopes))
    )


@pytest.mark.parametrize(
    ("function", "link", "inverse"),
    [
        (lambda d: d.sf(600), lambda p: np.log(-np.log(p)), lambda y: np.exp(-np.exp(y))),
        (lambda d: d.cdf(2), lambda p: np.log(-np.log1p(-p)), lambda y: -np.expm1(-np.exp(y))),
        (lambda d: d.ppf(0.1), np.log, np.exp),
        (lambda d: 1e-9 * d.ppf(0.1), np.log, np.exp),
        (lambda d: -d.ppf(0.1), lambda x: np.log(-x), lambda y: -np.exp(y)),
        (lambda d: d.ppf(0.1) + 5, lambda x: np.log(x - 5), lambda y: 5 + np.exp(y)),
        (
            lambda d: 24 * d.sf(600),
            lambda x: special.logit(x / 24),
            lambda y: 24 * special.expit(y),
        ),
        (lambda d: np.log(d.median()), lambda x: x, lambda y: y),
    ],
)
def test_wald_limits_are_on_the_scale_of_the_functions_range(function, link, inverse):
    found = RESULT.confint(method="wald", of=function)
    assert_allclose(found, wald_on(link, inverse, function), rtol=1e-5)


def test_a_function_that_is_positive_only_at_the_estimate_may_have_a_negative_limit():
    difference = lambda d: d.pdf(20) - 3 * d.pdf(60)  # noqa: E731
    for method in ("wald", "profile"):
        low, high = RESULT.confint(method=method, of=difference)
        assert low < 0 < high


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.floats(-6, 6), st.sampled_from(["wald", "profile"]))
def test_limits_hold_the_estimate_and_stay_in_range(seed, log_time, method):
    result = fit(W, W.rvs(1.5, size=5, random_state=seed), floc=0)
    low, high = result.confint(method=method, of=lambda d: d.sf(np.exp(log_time)))
    assert 0 <= low <= result.dist.sf(np.exp(log_time)) <= high <= 1


@pytest.mark.parametrize("method", ["wald", "profile"])
@pytest.mark.parametrize(
    "function",
    [
        lambda d: d.rvs(100).mean(),
        lambda d: (d.rvs(10000, random_state=1) > 50).mean(),
        lambda d: (d.rvs(1000, random_state=1) > 1e5).mean(),
        lambda d: round(d.median()),
        lambda d: d.median() > 10,
    ],
)
def test_a_function_with_no_slope_is_left_to_the_bootstrap(function, method):
    with pytest.raises(ValueError, match="bootstrap"):
        RESULT.confint(method=method, of=function)


def test_the_bootstrap_takes_a_step_function():
    low, high = RESULT.confint(
        method="bootstrap", of=lambda d: round(d.median()), n_resamples=39, rng=1
    )
    assert low < RESULT.dist.median() < high


def test_robust_errors_give_wald_limits_and_refuse_a_profile():
    result = fit(W, FEW, floc=0, cov_type="robust")
    z = stats.norm.ppf([0.025, 0.975]) * result.stderr["c"] / result.params["c"]
    assert_allclose(result.confint()["c"], result.params["c"] * np.exp(z))
    for call in (lambda: result.confint(method="profile"), lambda: result.profile("c")):
        with pytest.raises(ValueError, match="robust"):
            call()


def test_a_calibrated_normal_mean_has_students_interval():
    x = np.log(FEW)
    result = fit(stats.norm, x)
    exact = stats.t.interval(0.95, 5, x.mean(), stats.sem(x))
    options = {"method": "calibrated", "n_resamples": 1999, "rng": 1}
    found = result.confint(of="loc", **options)["loc"]
    assert_allclose(np.subtract(found, x.mean()), np.subtract(exact, x.mean()), rtol=0.07)
    assert np.ptp(result.confint()["loc"]) < 0.85 * np.ptp(exact)
    variances = np.array(result.confint(of="scale", **options)["scale"]) ** 2
    assert_allclose(np.ptp(stats.chi2.cdf(6 * x.var() / variances, 5)), 0.95, atol=0.012)


def test_calibration_needs_enough_resamples_and_data_that_can_be_drawn():
    with pytest.raises(ValueError, match="n_resamples"):
        RESULT.confint(method="calibrated", n_resamples=18)
    with pytest.raises(ValueError, match="cannot be drawn"):
        fit(W, FEW, upper=2 * FEW).confint(method="calibrated")


@pytest.mark.parametrize("size", [20, 200, 20_000])
def test_a_profile_leaves_an_edge_however_steeply_it_falls(size):
    """With no one censored, the log-likelihood falls by size * log(1 - cured)."""
    t = W.rvs(1.5, size=size, random_state=0)
    result = phstats.cure(W).fit(t, censored=t < 0)
    wanted = -np.expm1(-CUT / 2 / size)
    assert_allclose(result.confint(of="cured")["cured"], [0, wanted], rtol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_margin_with_no_event_has_a_finite_lower_limit(seed):
    family, censored = phstats.joint([stats.weibull_min] * 2), np.tile([False, True], (40, 1))
    x = np.where(censored, 0.1, family.rvs(1.5, 1.5, 1, size=40, random_state=seed))
    with pytest.warns(phstats.FitWarning):
        result = family.fit(x, censored=censored, fixed={"c2": 1.5, "alpha": 1e6})
    # Under independence the log-likelihood falls by 40 (0.1 / scale)**1.5.
    low = 0.1 * (80 / stats.chi2.ppf(0.95, 1)) ** (1 / 1.5)
    assert result.confint(of="scale2")["scale2"] == pytest.approx((low, np.inf), rel=1e-3)


@pytest.mark.parametrize("seed", [1, 2], ids=["none cured", "some cured"])
def test_a_mean_that_is_finite_only_on_an_edge_has_its_lower_limit_there(seed):
    t = 10 * W.rvs(1.5, size=40, random_state=seed)
    t, event = t.clip(max=15), t <= 15
    result = fit(phstats.cure(W), t, event=event)
    low, high = result.confint(of=lambda d: d.mean())

    def loglik(p):
        return weibull(t, p[0], np.log(low) - special.gammaln(1 + 1 / p[0]), event)

    assert high == np.inf
    assert_allclose(deviance(result, loglik, [1.5]), CUT, atol=2e-3)


def test_a_limit_that_underflows_is_the_end_of_the_range():
    t = np.random.default_rng(2).lognormal(2, 0.7, 30)
    end = np.quantile(t, 0.75)
    found = fit(stats.gengamma, t.clip(max=end), event=t <= end).estimate("sf", 80, method=None)
    assert found.low == 0 < found.value < found.high < 0.1


@pytest.mark.parametrize("method", ["wald", "profile"])
def test_a_function_with_no_value_has_no_limits(method):
    assert np.isnan(RESULT.confint(method=method, of=lambda d: np.nan)).all()


def test_a_function_is_called_a_few_hundred_times_at_most():
    calls = []
    result = phstats.phn.fit(phstats.phn.rvs(0.5, size=60, random_state=2))
    low, high = result.confint(of=lambda d: calls.append(1) or d.median())
    assert low < result.dist.median() < high
    assert len(calls) < 350
