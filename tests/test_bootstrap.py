import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import phstats
from phstats import FitWarning, bphn, phn, sur_tobit
from phstats._inference.resampling.parametric import Parametric
from phstats._inference.resampling.rows import Jackknife
from phstats._joint.terms import LEFT, MISSING, RIGHT

from . import resampling_cases as cases
from .fitting import edges_allowed
from .resampling_cases import BY_ROWS_ONLY, NORMALS, SIMULABLE, WEIBULLS, fit_of, right_censored


def draws(result, count, **limits):
    scheme = Parametric.like(result._fitted, **limits)
    return scheme.draw(slice(0, count), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("case", "kind"),
    [(case, "parametric") for case in SIMULABLE] + [(c, "rows") for c in SIMULABLE + BY_ROWS_ONLY],
)
def test_resamples_centre_on_the_estimate_and_spread_by_its_error(case, kind):
    result, count = fit_of(case), 40 if case is cases.augmented else 150
    found = result.bootstrap(count, kind=kind, rng=1)
    assert (found.kind, found.n_failed) == (kind, 0)
    for name, estimate in result.params.items():
        error = result.stderr[name]
        assert abs(np.median(found.params[name]) - estimate) <= error * 7 / count**0.5
        assert_allclose(found.stderr[name], error, rtol=3.5 / count**0.5)


@pytest.mark.parametrize("case", BY_ROWS_ONLY)
def test_data_that_cannot_be_simulated_go_by_rows(case):
    assert fit_of(case).bootstrap(5, rng=1).kind == "rows"
    with pytest.raises(ValueError, match="kind='rows'"):
        fit_of(case).bootstrap(kind="parametric")


def test_a_parametric_bootstrap_has_the_exact_law_of_an_exponential_mean():
    result = phstats.fit(stats.expon, np.arange(1.0, 13), floc=0)
    scales = result.bootstrap(4000, rng=1).params["scale"]
    assert stats.kstest(scales, stats.gamma(12, scale=6.5 / 12).cdf).pvalue > 0.01


@pytest.mark.parametrize("method", ["percentile", "basic", "bca"])
def test_intervals_agree_with_scipy_on_the_same_replicates(method):
    x = np.random.default_rng(1).lognormal(size=40)
    found = phstats.fit(stats.expon, x, floc=0).bootstrap(2000, kind="rows", rng=1)
    earlier = stats.bootstrap([x], np.mean, n_resamples=2, method="percentile", rng=1)
    earlier.bootstrap_distribution = found.params["scale"]
    options = {"bootstrap_result": earlier, "confidence_level": 0.9, "method": method}
    expected = stats.bootstrap([x], np.mean, n_resamples=0, **options)
    assert_allclose(found.confint(0.9, method)["scale"], expected.confidence_interval, rtol=1e-6)
    normal = stats.norm.interval(0.9, x.mean(), expected.standard_error)
    assert_allclose(found.confint(0.9, "normal")["scale"], normal, rtol=1e-6)


@pytest.mark.parametrize("kind", ["rows", "parametric"])
def test_a_weight_counts_as_that_many_rows(kind):
    x, counts = np.array([0.1, 0.5, 1, 2, 9]), [20, 12, 6, 3, 2]
    fits = (
        phstats.fit(stats.expon, x, weights=counts, floc=0),
        phstats.fit(stats.expon, x.repeat(counts), floc=0),
    )
    one, other = (fit.bootstrap(4000, kind=kind, rng=k) for k, fit in enumerate(fits))
    assert stats.ks_2samp(*(b.params["scale"].round(5) for b in (one, other))).pvalue > 0.01
    assert_allclose(*(np.sort(b._jackknife[:, 1]) for b in (one, other)), rtol=1e-6)


def test_a_grouped_jackknife_leaves_out_each_observation_once():
    counts = np.random.default_rng(1).integers(1, 500, 30)
    sample = phstats.fit(stats.norm, np.arange(30), weights=counts)._fitted.sample
    removed = counts - Jackknife(sample).draw(slice(0, 200), None).weights
    assert_array_equal(removed.sum(axis=0), counts)
    assert np.ptp(removed.sum(axis=1)) <= 1


def test_huge_weights_go_by_rows():
    found = phstats.fit(stats.norm, [-1, 1], weights=[1e10, 1e10]).bootstrap(300, rng=1)
    assert found.kind == "rows"
    assert_allclose(found.stderr["loc"], 2e10**-0.5, rtol=0.15)


def test_tobit_resamples_keep_the_covariates_and_the_thresholds():
    result = fit_of(cases.tobit)
    sample = draws(result, 400)
    assert_array_equal(sample.codes == LEFT, sample.x == -1)
    assert_array_equal(sample.codes[0] == RIGHT, sample.x[0] == 1)
    assert not (sample.codes[1] == RIGHT).any()
    assert_allclose(sample.x.mean(axis=1).T, result.expected(), atol=0.2)


def test_limits_follow_the_rows_that_were_kept():
    rng = np.random.default_rng(1)
    limits, weights = rng.uniform(0.5, 3, 60), rng.integers(3, size=60)
    data = right_censored(rng.exponential(size=60), limits)
    result = phstats.fit(stats.expon, **data, weights=weights, floc=0)
    assert_array_equal(draws(result, 400, right=limits).x.max(axis=1)[0], limits.repeat(weights))
    tobit = sur_tobit(data["x"], None, right=limits, weights=weights)
    assert_array_equal(draws(tobit, 2000).x.max(axis=1)[0], limits.repeat(weights))


def test_censoring_times_follow_the_reverse_kaplan_meier_estimate():
    rng = np.random.default_rng(1)
    data = right_censored(rng.exponential(size=60), rng.exponential(size=60))
    scheme = Parametric.like(phstats.fit(stats.expon, **data, floc=0)._fitted)
    times = scheme.right.draw(4000, rng)[0]
    assert (times >= data["x"]).all()
    assert (times == data["x"])[:, data["censored"]].all()
    reverse = stats.ecdf(stats.CensoredData.right_censored(data["x"], ~data["censored"])).sf
    assert_allclose(
        (times[..., None] > data["x"]).mean((0, 1)), reverse.evaluate(data["x"]), atol=4e-3
    )


@pytest.mark.parametrize("columns", [1, 2])
def test_a_common_follow_up_stays_common(columns):
    rng = np.random.default_rng(1)
    x = WEIBULLS.rvs(1, 1, 1, size=200, random_state=rng)
    data = right_censored(x, rng.exponential(2, (200, columns)))
    sample = draws(WEIBULLS.fit(**data), 100)
    both = (sample.codes == RIGHT).all(axis=0)
    assert np.mean(sample.x[0][both] == sample.x[1][both]) == (columns == 1)
    assert_allclose((sample.codes == RIGHT).mean(axis=(1, 2)), data["censored"].mean(0), atol=0.03)


def test_resamples_keep_entry_times_and_missing_entries():
    result = fit_of(cases.truncated)
    sample, own = draws(result, 100), result._fitted.sample
    assert (sample.x >= own.entry).all()
    assert_allclose((sample.codes == RIGHT).mean(), (own.codes == RIGHT).mean(), atol=0.02)
    result = fit_of(cases.missing)
    assert ((draws(result, 3).codes == MISSING) == (result._fitted.sample.codes == MISSING)).all()


def test_measures_and_functions_come_from_the_same_resamples():
    found = fit_of(cases.missing).bootstrap(201, rng=1)
    alpha, loc = found.params["alpha"], found.params["loc2"]
    limits = found.confint(of={"tau": "kendall_tau", "q": lambda d: d.marginal(1).ppf([0.5, 0.9])})
    assert_allclose(limits["tau"], np.quantile(1 / (2 * alpha + 1), [0.025, 0.975]))
    quantiles = stats.norm.ppf([[0.5], [0.9]], loc, found.params["scale2"])
    assert_allclose(limits["q"], np.quantile(quantiles, [0.025, 0.975], axis=1))
    found = fit_of(cases.tobit).bootstrap(201, rng=1)
    mean = found.params["y1:intercept"] + 2 * found.params["y1:exog1"]
    limits = found.confint(of=lambda d: d.mean()[0], exog=[2, 0])
    assert_allclose(limits, np.quantile(mean, [0.025, 0.975]))


@edges_allowed
@pytest.mark.parametrize("kind", ["parametric", "rows"])
def test_resamples_at_an_edge_stay_in(kind):
    found = NORMALS.fit(np.random.default_rng(4).normal(size=(60, 2))).bootstrap(
        199, kind=kind, rng=1
    )
    assert found.n_failed == 0
    assert 0.1 < found.at_edge["alpha"].mean() < 0.9
    assert found.confint()["alpha"][1] == found.stderr["alpha"] == np.inf
    assert 0 <= found.confint(of="kendall_tau")["kendall_tau"][0] < 1e-6
    found = bphn.fit(phstats.datasets.boards()).bootstrap(99, kind=kind, rng=1)
    for method in ("percentile", "bca"):
        limits = found.confint(method=method)
        assert limits["alpha1"][0] == limits["scale1"][0] == 0
        assert 1000 < limits["loc1"][0] < 1256
    assert found.n_failed == 0


@edges_allowed
def test_a_support_that_ends_at_a_datum_gets_only_the_valid_interval():
    result = phstats.fit(stats.expon, np.arange(5.0, 25), fscale=10)
    found = result.bootstrap(4000, rng=1)
    exact = 5 - stats.expon.isf([0.05, 0.95], scale=10 / 20)
    assert_allclose(found.confint(0.9, "basic")["loc"], exact, atol=0.1)
    assert np.isnan(found.confint()["loc"]).all()
    assert np.isnan(result.bootstrap(9, kind="rows").confint(method="basic")["loc"]).all()


def test_failures_are_counted_shown_and_warned_of():
    result = phstats.fit(stats.expon, np.arange(1, 11), censored=np.arange(10) > 0, floc=0)
    with pytest.warns(FitWarning, match="could not be fitted") as caught:
        found = result.bootstrap(1000, kind="rows", rng=1)
    assert caught[0].filename == __file__
    assert found.failures == {"had a column with no event": found.n_failed}
    assert abs(found.n_failed - 1000 * 0.9**10) < 50
    assert_array_equal(np.isnan(found.params["scale"]), ~found.success)
    assert f"{found.n_failed} of the 1000 fits failed" in str(found)


def test_a_resample_that_loses_a_covariate_is_a_failure():
    result = phstats.fit(
        stats.norm, np.random.default_rng(1).normal(size=30), exog=np.arange(30) < 1
    )
    with pytest.warns(FitWarning):
        found = result.bootstrap(500, kind="rows", rng=1)
    assert abs(found.failures["left a parameter unidentified"] - 500 * (29 / 30) ** 30) < 40


@edges_allowed
def test_an_unidentified_parameter_gets_no_interval():
    found = phstats.phf(stats.expon).fit(np.arange(1, 30), floc=0).bootstrap(50, rng=1)
    assert np.isnan([*found.confint()["beta"], found.stderr["scale"]]).all()
    low, high = found.confint(of=lambda dist: dist.mean())
    assert low < 15 < high


@edges_allowed
def test_a_draw_that_overflows_fails_alone():
    x = np.exp(np.linspace(1, 300, 20))
    found = phstats.fit(stats.pareto, x, floc=0, fscale=1).bootstrap(100, rng=1)
    assert 0 < found.n_failed < 50


def test_confint_takes_the_bootstrap():
    result = fit_of(cases.copula)
    assert result.confint(0.9, "bootstrap", rng=3) == result.bootstrap(rng=3).confint(0.9)


def test_scipys_estimators_default_to_the_bootstrap(monkeypatch):
    plan = phstats._results.confidence.Schedule
    monkeypatch.setattr(phstats._results.confidence, "Schedule", lambda count, rng: plan(40, rng))
    x = np.random.default_rng(1).normal(size=100)
    limits = phstats.fit(stats.norm, x, method="MM", fscale=1).confint(0.8, rng=1)
    assert_allclose(limits["loc"], stats.norm.interval(0.8, x.mean(), 0.1), atol=0.07)


def test_a_bootstrap_pickles_and_keeps_names_as_text():
    rng = np.random.default_rng(1)
    exog = pd.DataFrame({"<b>$x$": rng.normal(size=40)})
    found = phstats.fit(stats.norm, rng.normal(size=40), exog=exog).bootstrap(20, rng=1)
    assert pickle.loads(pickle.dumps(found)).confint() == found.confint()
    assert "&lt;b&gt;$x$" in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_resamples": 0}, "`n_resamples` must be a positive integer"),
        ({"n_resamples": 9.5}, "`n_resamples` must be a positive integer"),
        ({"kind": "wild"}, "`kind` must be"),
        ({"kind": "rows", "right": 1.5}, "takes no limits"),
        ({"right": 1}, "beyond its limit `right`: see row"),
        ({"right": 2}, "must equal its limit `right`: see row"),
        ({"left": 0.5}, "beyond its limit `left`: see row"),
        ({"right": [1, 2, 3]}, "`right` must be one number"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fit_of(cases.two_stage).bootstrap(**options)


def test_bad_intervals_are_refused():
    found = phn.fit([1, 2, 4], fbeta=1).bootstrap(9, rng=1)
    for options, message in (({"level": 95}, "`level`"), ({"method": "t"}, "`method`")):
        with pytest.raises(ValueError, match=message):
            found.confint(**options)
