"""Profile and Wald intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import phstats
from phstats import bphn, datasets, joint, kendall_tau, phf, phn

from .fitting import edges_allowed

X = bphn.rvs(0.5, 1.2, 0.6, loc=(1.5, -0.5), size=400, random_state=3)
RESULT = bphn.fit(X)


def deviance(result, refit, name, value):
    return 2 * (result.loglik - refit(fixed={name: value}).loglik)


@pytest.mark.parametrize("level", [0.8, 0.95])
@edges_allowed
def test_each_limit_is_where_a_refit_falls_by_the_right_amount(level):
    for name, limits in RESULT.confint(level).items():
        assert limits[0] < RESULT.params[name] < limits[1]
        falls = [deviance(RESULT, lambda **held: bphn.fit(X, **held), name, x) for x in limits]
        assert_allclose(falls, stats.chi2.ppf(level, 1), atol=2e-3)


def test_censored_weighted_regression():
    rng, family = np.random.default_rng(0), joint([stats.weibull_min] * 2)
    u = rng.normal(size=150)
    x = family.rvs(1.5, 1.5, 0.7, size=150, random_state=rng) * np.exp(u / 2)[:, None]

    def refit(**held):
        options = {"exog": u, "effect": "hazard", "shared": True, "weights": np.arange(150) % 7}
        return family.fit(np.minimum(x, 1.5), censored=x > 1.5, **options, **held)

    result = refit()
    for name in result.free:
        falls = [deviance(result, refit, name, x) for x in result.confint()[name]]
        assert_allclose(falls, stats.chi2.ppf(0.95, 1), atol=2e-3)
    assert result.confint()["loc"] == (0, 0)


def test_normal_mean_has_its_closed_form():
    x = X[:20, 0]
    half = x.std() * np.sqrt(np.expm1(stats.chi2.ppf(0.95, 1) / 20))
    result = phstats.fit(stats.norm, x)
    assert_allclose(result.confint()["loc"], x.mean() + np.array([-half, half]), rtol=1e-5)
    assert_allclose(result.confint(of=lambda d: d.median()), result.confint()["loc"], rtol=1e-5)


@edges_allowed
def test_an_edge_makes_an_interval_one_sided():
    x = datasets.boards()
    result = bphn.fit(x)
    low, high = result.confint()["alpha1"]
    assert low == 0
    fall = deviance(result, lambda **held: bphn.fit(x, **held), "alpha1", high)
    assert_allclose(fall, stats.chi2.ppf(0.95, 1), atol=2e-3)
    assert np.isnan(result.confint(method="wald")["alpha1"]).all()
    independent = bphn.fit(np.column_stack([X[:, 0], -X[:, 1]]))
    assert independent.confint()["alpha"][1] == np.inf
    assert independent.confint(of="kendall_tau")["kendall_tau"][0] == 0


@edges_allowed
def test_limits_are_on_the_highest_branch_of_the_profile():
    samples = bphn.rvs(0.5, 1.2, 0.3, size=(6, 30), random_state=30)
    for x in samples:
        result = bphn.fit(x)
        for name, limits in result.confint().items():
            for limit in set(limits) - {0, np.inf, -np.inf}:
                fall = deviance(result, lambda x=x, **held: bphn.fit(x, **held), name, limit)
                assert fall > stats.chi2.ppf(0.95, 1) - 0.02


@pytest.mark.parametrize(("alpha", "seed", "index"), [(0.2, 10, 575), (1.5, 12, 1795)])
@edges_allowed
def test_a_limit_just_short_of_an_edge_is_found(alpha, seed, index):
    x = bphn.rvs(0.5, 1.2, alpha, size=(2000, 90), random_state=seed)[index]
    result = bphn.fit(x)
    for name in ("alpha1", "loc1"):
        fall = deviance(result, lambda **held: bphn.fit(x, **held), name, result.confint()[name][0])
        assert_allclose(fall, stats.chi2.ppf(0.95, 1), atol=0.01)


@edges_allowed
def test_an_unidentified_parameter_may_be_anything():
    result = phf(stats.weibull_min).fit(np.exp(X[:, 0]), floc=0)
    plain = phstats.fit(stats.weibull_min, np.exp(X[:, 0]), floc=0)
    assert result.confint()["beta"] == (0, np.inf)
    assert_allclose(result.confint()["c"], plain.confint()["c"], rtol=1e-4)


def test_wald_is_on_the_log_scale_for_positive_parameters():
    found, z = RESULT.confint(0.9, "wald"), stats.norm.ppf([0.05, 0.95])
    p, errors = RESULT.params, RESULT.stderr
    assert_allclose(found["alpha1"], p["alpha1"] * np.exp(z * errors["alpha1"] / p["alpha1"]))
    assert_allclose(found["loc1"], p["loc1"] + z * errors["loc1"])
    function = RESULT.confint(0.9, "wald", of=lambda dist: dist.params["loc1"])
    assert_allclose(function, found["loc1"], rtol=1e-5)


def test_measures_follow_alpha():
    high, low = kendall_tau(alpha=RESULT.confint()["alpha"])
    found = RESULT.confint(of={"by name": "kendall_tau", "by function": kendall_tau})
    assert_allclose(list(found.values()), [(low, high)] * 2, rtol=1e-4)


def test_return_levels_are_profiled():
    x = stats.genextreme.rvs(-0.1, size=80, random_state=0)
    result = phstats.fit(stats.genextreme, x)
    levels, *limits = result.return_level([10, 100])
    assert_allclose(levels, stats.genextreme.isf([0.1, 0.01], *result))

    def loss(p, level):
        loc = level - stats.genextreme.isf(0.01, p[0], 0, p[1])
        return -stats.genextreme.logpdf(x, p[0], loc, p[1]).sum()

    for level in np.array(limits)[:, 1]:
        c, loc, _ = result
        start = c, (level - loc) / stats.genextreme.isf(0.01, c)
        best = optimize.minimize(loss, start, args=level, method="Nelder-Mead").fun
        assert_allclose(2 * (result.loglik + best), stats.chi2.ppf(0.95, 1), atol=2e-3)


@edges_allowed
@pytest.mark.parametrize(("x", "name"), [(X, "alpha2"), (datasets.boards(), "alpha")])
def test_profile_curve(x, name):
    result = bphn.fit(x)
    grid, logliks = result.profile(name)
    assert_allclose(logliks.max(), result.loglik)
    refits = [bphn.fit(x, fixed={name: value}).loglik for value in grid[::10]]
    assert_allclose(logliks[::10], refits, atol=1e-5)


@edges_allowed
def test_a_stack_of_intervals_covers():
    results = phn.fit_many(phn.rvs(0.5, size=(600, 150), random_state=0))
    found = results.confint()
    for name, truth in {"beta": 0.5, "loc": 0, "scale": 1}.items():
        low, high = found[name]
        assert 0.92 < np.mean((low <= truth) & (truth <= high)) < 0.98
        assert_allclose((low[5], high[5]), results[5].confint()[name], rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "match"),
    [({"level": 95}, "`level`"), ({"method": "exact"}, "`method`"), ({"of": "tau"}, "`of`")],
)
def test_bad_arguments(options, match):
    with pytest.raises(ValueError, match=match):
        RESULT.confint(**options)


@pytest.mark.parametrize(
    ("law", "shapes", "seed"), [(stats.t, (5,), 1), (phstats.kwg(stats.norm), (2, 0.5), 24)]
)
@edges_allowed
def test_weakly_identified_shapes(law, shapes, seed):
    x = law.rvs(*shapes, size=40, random_state=seed)
    result = phstats.fit(law, x)
    for name, limits in result.confint().items():
        for limit in set(limits) - {0, np.inf, -np.inf}:
            fall = deviance(result, lambda **held: phstats.fit(law, x, **held), name, limit)
            assert fall > stats.chi2.ppf(0.95, 1) - 0.02
