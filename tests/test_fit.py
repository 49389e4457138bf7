"""Maximum likelihood on complete data."""

import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import phstats
from phstats import (
    FitWarning,
    bphf,
    bphn,
    bpn,
    bst,
    evbs_max,
    evbs_min,
    joint,
    kwg,
    pareto_copula,
    phf,
    phn,
)

from .fitting import assert_maximises, assert_same_fit, edges_allowed, values
from .multistart import shortfalls

X = bphn.rvs(0.5, 1.2, 0.6, loc=(1.5, -0.5), size=300, random_state=3)


def bphn_loglik(p, x=X):
    """From scipy's powernorm and the textbook Clayton density."""
    margins = [stats.powernorm(p[f"alpha{j}"], p[f"loc{j}"], p[f"scale{j}"]) for j in (1, 2)]
    (u, v), theta = (m.sf(column) for m, column in zip(margins, x.T)), 1 / p["alpha"]
    copula = (1 + theta) * (u * v) ** (-theta - 1) * (u**-theta + v**-theta - 1) ** (-1 / theta - 2)
    return np.log(copula).sum() + sum(m.logpdf(column).sum() for m, column in zip(margins, x.T))


@pytest.mark.parametrize(
    "fixed", [{}, {"alpha1": 0.5}, {"loc1": 1.5, "scale2": 1}, {"alpha": 0.6, "scale1": 1}]
)
def test_bphn_maximises_an_independent_likelihood(fixed):
    result = bphn.fit(X, fixed=fixed)
    assert_maximises(result, bphn_loglik)
    assert all(result.params[name] == fixed[name] and result.stderr[name] == 0 for name in fixed)
    k = 7 - len(fixed)
    penalties = np.array([2, np.log(300), 2 * np.log(np.log(300))])
    assert_allclose([result.aic, result.bic, result.hqic], -2 * result.loglik + k * penalties)


@pytest.mark.parametrize(
    ("law", "shapes", "held"),
    [
        (phn, (0.4,), {}),
        (phf(stats.logistic), (2,), {}),
        (phf(stats.lognorm), (0.5, 0.6), {"floc": 0}),
        (phf(stats.t(5)), (0.7,), {}),
        (kwg(stats.norm), (2, 0.5), {"fscale": 2}),
        (bst(stats.logistic), (0.5,), {}),
        (evbs_max, (0.4, 0.1), {"floc": 0}),
        (evbs_max, (0.5, -0.1), {}),
        (evbs_min, (0.3, -0.2), {"floc": 0}),
        (stats.genextreme, (-0.2,), {}),
        (stats.genextreme, (0.3,), {}),
        (stats.genpareto, (0.3,), {"floc": 0}),
        (stats.weibull_min, (3,), {}),
        (stats.gamma, (5,), {}),
        (stats.t, (3,), {}),
        (stats.skewnorm, (4,), {}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_univariate_fit_maximises_the_density(law, shapes, held):
    x = law.rvs(*shapes, scale=2, size=1000, random_state=2)
    result = phstats.fit(law, x, **held)
    assert_maximises(result, lambda p: law.logpdf(x, *p.values()).sum(), rtol=2e-3)
    assert_allclose(result.dist.logpdf(x), law(*result).logpdf(x), rtol=1e-10)


def test_three_unlike_margins():
    family = joint([stats.weibull_min, stats.lognorm, stats.norm])
    x = family.rvs(1.5, 0.5, 0.8, size=300, random_state=0)
    result = family.fit(x)
    assert result.params["loc1"] == result.params["loc2"] == 0

    def loglik(p):
        placing = ([p[f"{name}{j}"] for j in (1, 2, 3)] for name in ("loc", "scale"))
        return family.logpdf(x, p["c1"], p["s2"], p["alpha"], *placing).sum()

    assert_maximises(result, loglik)
    assert "loc2" in family.fit(x, start={"loc2": -0.1}).free


def test_copula_alone():
    u = pareto_copula(0.5).rvs(400, random_state=0)
    result = pareto_copula.fit(u)
    assert result.free == ("alpha",)
    assert_maximises(result, lambda p: pareto_copula(p["alpha"]).logpdf(u).sum())
    assert_allclose(pareto_copula(*result).logpdf(u).sum(), result.loglik)


def test_alpha_is_its_own_profile_maximum():
    p = bphn.fit(X).params
    mean = -bphn(*bphn.fit(X)).logsf(X).mean() / p["alpha"]
    assert_allclose(p["alpha"], (2 - mean + np.sqrt(4 + mean**2)) / (2 * mean), rtol=1e-7)


def test_mirror_image():
    censored = np.random.default_rng(0).choice([0, 0, 0, 1, -1], X.shape)
    mirrored, result = bpn.fit(-X, censored=-censored), bphn.fit(X, censored=censored)
    assert_allclose(mirrored.loglik, result.loglik)
    for name, value in result.params.items():
        sign = -1 if name.startswith("loc") else 1
        assert_allclose(sign * mirrored.params[name], value, rtol=1e-6, err_msg=name)
    assert_allclose(bpn(*bpn.fit(-X)).logpdf(-X).sum(), bphn.fit(X).loglik)


@pytest.mark.parametrize(("family", "shapes"), [(phn, (0.5,)), (bphn, (0.5, 1.2, 0.6))])
@pytest.mark.parametrize("n", [30, 90])
def test_finds_the_global_maximum(family, shapes, n):
    assert np.mean(shortfalls(family, shapes, n, 200) < 1e-3) >= 0.995


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(-130, 130), st.floats(-1e6, 1e6))
def test_units_do_not_matter(log_unit, offset):
    unit, base = 10**log_unit, bphn.fit(X)
    result = bphn.fit(unit * (X + offset))
    assert_allclose(result[:3], base[:3], rtol=1e-5)
    assert_allclose(result.loglik + X.size * np.log(unit), base.loglik, atol=1e-6)
    assert_allclose(result.stderr["scale1"], unit * base.stderr["scale1"], rtol=1e-4)


@pytest.mark.parametrize("law", [evbs_max, stats.genextreme, bst(stats.norm)])
@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e9, 0), (1, 1e6)])
def test_units_do_not_matter_where_the_support_moves(law, unit, offset):
    x = evbs_max.rvs(0.5, -0.1, size=300, random_state=1)
    base, result = phstats.fit(law, x), phstats.fit(law, unit * x + offset)
    assert_allclose(result[:-2], base[:-2], rtol=1e-4)
    assert_allclose(result.loglik + x.size * np.log(unit), base.loglik, atol=1e-6)


def test_weights_are_frequencies():
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    result = bphn.fit(X, weights=counts)
    assert result.nobs == counts.sum()
    assert_same_fit(result, bphn.fit(X.repeat(counts, axis=0)))


@pytest.mark.parametrize("method", ["ml", "two-stage"])
def test_four_copies_halve_the_errors(method):
    once, four = (bphn.fit(np.tile(X, (k, 1)), method=method) for k in (1, 4))
    assert_allclose(values(four.stderr), values(once.stderr) / 2, rtol=1e-5)


def test_a_large_sample_is_fitted_on_all_its_rows():
    once, many = bphn.fit(X), bphn.fit(np.tile(X, (100, 1)))
    assert_allclose(values(many.params), values(once.params), rtol=1e-6)
    assert_allclose(values(many.stderr), values(once.stderr) / 10, rtol=1e-5)


def test_starts_do_not_change_the_maximum():
    expected = bphn.fit(X)
    assert_same_fit(bphn.fit(X, start={"alpha1": 300, "alpha": 20, "loc2": 40}), expected)
    assert_same_fit(bphn(9, 9, 9, loc=5).fit(X), expected)
    assert_same_fit(phstats.fit(bphn, X), expected)
    assert_same_fit(phstats.fit(phn(30, 2, 2), X[:, 0]), phn.fit(X[:, 0]))


def test_everything_fixed_evaluates_the_likelihood():
    p = dict(bphn.fit(X).params) | {"alpha": 2.0}
    assert_allclose(bphn.fit(X, fixed=p).loglik, bphn_loglik(p), rtol=1e-12)


def test_expected_information_is_near_the_observed():
    result = bphn.fit(bphn.rvs(0.5, 1.2, 0.6, size=100_000, random_state=0))
    expected = np.sqrt(np.linalg.inv(result.fisher_information()).diagonal())
    assert_allclose(values(result.stderr), expected, rtol=0.05)


class TestTwoStage:
    def test_margins_are_those_fitted_alone(self):
        result = bphn.fit(X, method="two-stage")
        for j in (1, 2):
            own = [result.params[f"{name}{j}"] for name in ("alpha", "loc", "scale")]
            assert_allclose(own, list(phn.fit(X[:, j - 1])), rtol=1e-5)
        held = {name: value for name, value in result.params.items() if name != "alpha"}
        assert_allclose(result.params["alpha"], bphn.fit(X, fixed=held).params["alpha"])

    def test_sandwich_errors_match_the_spread_of_estimates(self):
        family = joint([stats.norm, stats.expon])
        samples = family.rvs(0.3, size=(1500, 400), random_state=0)
        results = family.fit_many(samples, method="two-stage")
        for name in results.free:
            assert_allclose(results.stderr[name].mean(), results.params[name].std(), rtol=0.06)

    def test_refuses_what_needs_maximum_likelihood(self):
        result = bphn.fit(X, method="two-stage")
        for call in (lambda: result.aic, lambda: result.confint(method="profile")):
            with pytest.raises(ValueError, match="maximum likelihood only"):
                call()
        assert result.confint() == result.confint(method="wald")


class TestEdges:
    @edges_allowed
    def test_edge_fits_are_flagged_and_usable(self):
        results = phn.fit_many(np.random.default_rng(0).normal(size=(40, 30)))
        assert results.success.all()
        assert 5 < results.at_edge["beta"].sum() < 25
        for result in results:
            assert (result.at_boundary == ("beta",)) == (not 1.1e-6 < result[0] < 0.9e6)
            assert np.isnan(values(result.stderr)).all() == bool(result.at_boundary)
            assert np.isfinite(result.dist.ppf([1e-9, 0.5, 1 - 1e-9])).all()
            assert np.isfinite(result.dist.rvs(100, random_state=0)).all()

    def test_a_loop_of_fits_warns_once(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            for column in (np.arange(1, 9.0) ** 3, np.arange(1, 9.0) ** 4):
                phn.fit(column)
        assert len(caught) == 1

    def test_negative_dependence_ends_at_independence(self):
        x = np.column_stack([X[:, 0], -X[:, 0] + X[::-1, 1]])
        with pytest.warns(FitWarning, match="edge"):
            result = bphn.fit(x)
        assert result.at_boundary == ("alpha",)
        assert "independence" in result.message
        assert_allclose(result.loglik, sum(phn.fit(column).loglik for column in x.T), atol=1e-3)

    def test_equal_columns_end_at_perfect_dependence(self):
        with pytest.warns(FitWarning, match="edge"):
            result = bphn.fit(X[:, [0, 0]])
        assert result.success
        assert "alpha" in result.at_boundary
        assert "perfect dependence" in result.message

    def test_strong_dependence_has_no_cap(self):
        result = bphn.fit(bphn.rvs(1, 1, 1 / 60, size=1000, random_state=0))
        assert abs(result.params["alpha"] - 1 / 60) < 2 * result.stderr["alpha"] < 0.003

    @pytest.mark.parametrize("baseline", [stats.weibull_min, stats.expon, stats.gumbel_l])
    def test_a_confounded_shape_is_named(self, baseline):
        x = stats.weibull_min.rvs(1.7, size=200, random_state=0)
        held = {} if baseline is stats.gumbel_l else {"floc": 0}
        with pytest.warns(FitWarning, match="cannot identify"):
            result = phf(baseline).fit(x, **held)
        assert result.unidentified == ("beta", "scale" if held else "loc")
        assert all(np.isnan(result.stderr[name]) for name in result.unidentified)
        assert "fixed={'beta': 1}" in result.message
        plain = phstats.fit(baseline, x, **held)
        assert_allclose(result.loglik, plain.loglik)
        if baseline.numargs:
            assert_allclose(result.stderr["c"], plain.stderr["c"], rtol=1e-5)

    def test_confounded_margins_leave_the_dependence_its_error(self):
        family = joint([stats.expon] * 2)
        x = family.rvs(0.7, size=200, random_state=0)
        with pytest.warns(FitWarning, match="cannot identify"):
            result = bphf(stats.expon).fit(x)
        assert_allclose(result.stderr["alpha"], family.fit(x).stderr["alpha"], rtol=1e-5)

    @pytest.mark.parametrize("law", [stats.weibull_min, stats.gamma])
    def test_a_spike_is_not_an_estimate(self, law):
        with pytest.warns(FitWarning, match="failed"):
            result = phstats.fit(law, law.rvs(0.5, size=100, random_state=0))
        assert not result.success
        assert "without bound" in result.message
        with pytest.raises(ValueError, match="fit failed"):
            result.predict()

    @pytest.mark.parametrize("law", [stats.weibull_min, stats.gamma])
    def test_an_abrupt_threshold_alone_has_no_error(self, law):
        with pytest.warns(FitWarning, match="not valid"):
            result = phstats.fit(law, law.rvs(1.5, size=500, random_state=0))
        assert np.isnan(values(result.stderr)).tolist() == [False, True, False]
        assert "loc has no valid standard error" in result.message

    @pytest.mark.parametrize("n", [50, 51])
    def test_a_maximum_on_a_kink_has_no_errors(self, n):
        x = stats.laplace.rvs(size=n, random_state=0)
        with pytest.warns(FitWarning, match="not valid"):
            result = phstats.fit(stats.laplace, x)
        assert result.success
        assert not result.unidentified
        assert_allclose(result.loglik, stats.laplace.logpdf(x, *stats.laplace.fit(x)).sum())
        assert np.isnan(values(result.stderr)).all()

    @pytest.mark.parametrize(("n", "seed"), [(30, 0), (200, 1)])
    def test_a_shape_can_set_an_end_on_the_data(self, n, seed):
        x = stats.truncexpon.rvs(4.69, size=n, random_state=seed)
        with pytest.warns(FitWarning, match="edge"):
            result = phstats.fit(stats.truncexpon, x)
        assert_allclose(result.dist.support(), (x.min(), x.max()), atol=1e-8)
        mean = (x.mean() - x.min()) / np.ptp(x)
        b = optimize.brentq(lambda b: 1 / b - 1 / np.expm1(b) - mean, 0.1, 50)
        assert_allclose(result.params["b"], b, rtol=1e-5)

    def test_irregular_extreme_values_get_no_errors(self):
        with pytest.warns(FitWarning, match="not valid"):
            result = evbs_max.fit(evbs_max.rvs(0.3, -0.7, size=500, random_state=0), floc=0)
        assert result.success
        assert -1 < result.params["gamma"] < -0.5
        assert np.isnan(result.stderr["gamma"])


class TestFitMany:
    @pytest.mark.parametrize("method", ["ml", "two-stage"])
    @edges_allowed
    def test_equals_a_loop(self, method):
        samples = bphn.rvs(0.5, 1.2, 0.6, size=(12, 50), random_state=0)
        options = {"censored": samples > 2, "weights": np.arange(50) % 3}
        results = bphn.fit_many(samples, method=method, **options)
        assert results.cov.shape == (12, 7, 7)
        for result, x in zip(results, samples, strict=True):
            alone = bphn.fit(x, method=method, **options | {"censored": x > 2})
            assert_same_fit(result, alone, rtol=1e-4)
            assert result.at_boundary == alone.at_boundary

    def test_a_bad_sample_fails_alone(self):
        samples = np.stack([X, X, X])
        samples[1, :, 0], samples[2, 200:] = 4.0, np.nan
        with pytest.warns(FitWarning, match="failed"):
            results = bphn.fit_many(samples, nan_policy="omit")
        assert results.success.tolist() == [True, False, True]
        assert np.isnan(results.params["alpha"][1])
        assert "constant" in results.message[1]
        assert_array_equal(results.nobs, [300, 300, 200])
        assert_same_fit(results[2], bphn.fit(X[:200]))


class TestResult:
    def test_cannot_be_changed(self):
        result = bphn.fit(X)
        with pytest.raises(AttributeError):
            result.loglik = 0
        with pytest.raises(TypeError):
            result.params["alpha"] = 0
        with pytest.raises(ValueError, match="read-only"):
            result.cov[0, 0] = 0

    @pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
    def test_pickles(self, clone):
        for result in (bphn.fit(X), phf(stats.logistic).fit(X[:, 0])):
            intervals = result.confint()
            assert list(clone(result)) == list(result)
            assert clone(result).confint() == intervals
            assert clone(result).dist.entropy() == result.dist.entropy()

    def test_keeps_its_own_data(self):
        x = X.copy()
        result = bphn.fit(x)
        x[:] = 0
        assert result.confint() == bphn.fit(X).confint()

    def test_column_names_stay_text(self):
        result = bphn.fit(pd.DataFrame(X, columns=["<b>shock</b>", "a\x1b[31m"]))
        assert "alpha1 (<b>shock</b>)" in repr(result)
        assert "\x1b" not in repr(result)
        assert "&lt;b&gt;shock" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_a_limit_law_is_found_where_the_usual_starts_go_up_a_spike():
    x = np.random.default_rng(18).uniform(size=15)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = phstats.evbs_min.fit(x)
    limit = stats.genextreme.fit(-x, 0.2)
    assert 0.05 < limit[0] < 0.9
    assert result.loglik > -stats.genextreme.nnlf(limit, -x) - 1e-3
