"""Automatic selection of margins and a copula."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import clayton_copula, frank_copula, gumbel_copula, joint, select

from .fitting import edges_allowed

LAWS = [stats.weibull_min, stats.lognorm]
TRUTH = joint([stats.weibull_min(1.5), stats.lognorm(0.8)], gumbel_copula(2).rotated(90))
X = TRUTH.rvs(400, random_state=1)


@edges_allowed
def test_it_finds_what_fitting_every_combination_finds():
    dose = np.random.default_rng(0).normal(size=400)
    x = X * np.exp(0.3 * dose)[:, None]
    data = {"x": x.clip(max=2), "censored": x > 2, "exog": {"dose": dose}}
    copulas = [clayton_copula.rotated(270), gumbel_copula.rotated(90), frank_copula]
    table = select(margins=[LAWS, LAWS], copulas=copulas, **data)
    fits = [joint(laws, copula).fit(**data) for *laws, copula in product(LAWS, LAWS, copulas)]
    best = min(fits, key=lambda fit: fit.aic)
    assert_allclose(list(table.best.params.values()), list(best.params.values()), rtol=1e-5)
    assert next(iter(table.aic)).startswith("weibull_min, lognorm; gumbel_copula.rotated(90)")
    assert list(table.to_frame().index) == list(table.results)


@edges_allowed
def test_the_defaults_try_every_rotation_on_ranks():
    table = select(X, method="ranks", criterion="bic")
    assert next(iter(table.bic)).startswith("gumbel_copula.rotated(90)")
    assert list(table.bic.values()) == sorted(table.bic.values())
    assert (len(table.results), table.best.method) == (22, "ranks")
    lines = str(table).splitlines()
    assert len(lines) < 10
    assert max(map(len, lines)) <= 100


@edges_allowed
def test_default_margins_suit_the_support():
    positive = select(X[:, 1])
    assert next(iter(positive.aic)) == "lognorm"
    assert all(fit.dist.support()[0] == 0 for fit in positive.results.values())
    assert not {"lognorm", "gamma"} & {*select(np.log(X[:100, 1])).aic}


def test_a_candidate_that_fails_is_listed_with_its_reason():
    x = np.c_[np.log(X[:, 0]), X[:, 1]]
    table = select(
        x, [[stats.gamma, stats.gumbel_l], stats.lognorm(0.8)], [frank_copula], workers=map
    )
    assert "must be inside (0, inf)" in table.failures["gamma as margin 1"]
    assert "gamma as margin 1 failed" in table.summary()
    assert table.best.free == ("theta", "loc1", "scale1")
    with pytest.raises(ValueError, match="No law could be fitted to margin 1"):
        select(x, [stats.gamma, stats.gamma])


def test_shared_margins_are_chosen_once():
    x = joint([stats.lognorm(0.8)] * 2, clayton_copula(2)).rvs(200, random_state=2)
    table = select(x, [LAWS, LAWS], [clayton_copula], shared=True)
    alone = joint([stats.lognorm] * 2, clayton_copula).fit(x, shared=True)
    assert_allclose(table.best.loglik, alone.loglik)


def test_a_formula_or_any_frame_serves_as_arrays_do():
    frame = {"a": X[:, 0], "b": X[:, 1], "arm": ["u", "v"] * 200}
    options = {"margins": LAWS, "copulas": [frank_copula]}
    exog = {"v": np.arange(400) % 2}
    expected = joint(LAWS, frank_copula).fit(X, exog=exog, on={"theta": exog})
    table = select("a + b ~ arm", data=frame, on={"theta": "~ arm"}, **options)
    assert_allclose(table.best.params["theta:arm[v]"], expected.params["theta:v"], 1e-5)
    lazy = pytest.importorskip("polars").LazyFrame(frame).drop("arm")
    for x in lazy, {"a": X[:, 0], "b": X[:, 1]}:
        assert_allclose(select(x, **options).best.loglik, select(X, **options).best.loglik)


def test_margins_may_share_a_shape():
    laws = [stats.weibull_min] * 2
    table = select(X, laws, [frank_copula], shared=["c"])
    assert_allclose(table.best.loglik, joint(laws, frank_copula).fit(X, shared=["c"]).loglik)


def test_a_spike_on_tied_values_does_not_win():
    x = np.ceil(joint([stats.lognorm(0.8)] * 2, gumbel_copula(2)).rvs(200, random_state=1))
    table = select(x.clip(max=3), [LAWS[1]] * 2, [phstats.t_copula, frank_copula], shared=True)
    assert "tied values" in table.failures["lognorm, lognorm; t_copula"]
    assert list(table.aic) == ["lognorm, lognorm; frank_copula"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"x": X, "criterion": "r2"}, "`criterion`"),
        ({"x": X, "method": "two-stage"}, "compares likelihoods"),
        ({"x": X, "margins": LAWS * 2}, "each of the 2 components"),
        ({"x": X, "copulas": []}, "one or more"),
        ({"x": X.T}, "transposed"),
        ({"x": X[:, 0], "copulas": [frank_copula]}, "has one"),
        ({"x": "a ~ b"}, "needs `data`"),
        ({"x": X, "weights": X[:, 0]}, "whole numbers"),
        ({"x": X * np.nan}, "NaN"),
    ],
)
def test_bad_requests_are_refused(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        phstats.select(**arguments)


@pytest.mark.parametrize("options", [{"margins": [stats.norm] * 2}, {"method": "ranks"}])
def test_moderate_ties_do_not_pass_for_tail_dependence(options):
    x = joint([stats.norm()] * 2, phstats.gaussian_copula(0.95)).rvs(400, random_state=3)
    x, copulas = (x / 0.6).round(), [phstats.gaussian_copula, phstats.t_copula]
    table = select(x, copulas=copulas, **options)
    assert "df" not in table.best.params
    assert "tied values" in next(iter(table.failures.values()))


def test_rounding_does_not_hide_a_true_t_copula():
    x = joint([stats.norm()] * 2, phstats.t_copula(0.8, 3)).rvs(400, random_state=0)
    table = select((x / 0.6).round(), [stats.norm] * 2, [phstats.gaussian_copula, phstats.t_copula])
    assert 2 < table.best.params["df"] < 6
