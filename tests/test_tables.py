"""Data frames, summaries and Wald tests."""

import sys

import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats

from . import resampling_cases as cases
from .fitting import edges_allowed
from .resampling_cases import fit_of

RNG = np.random.default_rng(1)
EXOG = pd.DataFrame(RNG.normal(size=(80, 3)), columns=["a", "b", "c"]) + 2
Y = 1 + EXOG @ [0.5, 0.4, 0] + RNG.normal(size=80)
NORMAL = phstats.fit(stats.norm, Y, exog=EXOG)


def squares(*columns):
    design = np.column_stack([np.ones(80), *columns])
    return np.linalg.lstsq(design, Y)[1][0]


def test_a_table_is_that_of_least_squares():
    design = np.column_stack([np.ones(80), EXOG])
    estimate, (total,), *_ = np.linalg.lstsq(design, Y)
    cov, names = np.linalg.inv(design.T @ design) * total / 80, ["loc", "a", "b", "c"]
    law = stats.norm(estimate, np.sqrt(cov.diagonal()))
    z = law.mean() / law.std()
    expected = [estimate, law.std(), z, *law.interval(0.9)]
    table = NORMAL.to_frame(level=0.9)
    assert list(table) == ["estimate", "stderr", "z", "p", "low", "high", "note"]
    assert_allclose(table.drop(columns="p").loc[names, :"high"].T, expected, rtol=1e-4)
    assert_allclose(table["p"], 2 * stats.norm.sf(abs(table["z"])))
    assert_allclose(NORMAL.cov_frame().loc[names, names], cov, rtol=1e-5)
    assert np.isnan(table.loc["scale", "z"])
    assert_allclose(table.loc["scale", "low":"high"].tolist(), NORMAL.confint(0.9, "wald")["scale"])


def test_ratios_are_in_the_table_and_the_summary():
    result = fit_of(cases.hazard_regression)
    table = result.to_frame()
    ratios = table.loc["exog1", ["ratio", "ratio_low", "ratio_high"]].tolist()
    assert_allclose(np.log(ratios), table.loc["exog1", ["estimate", "low", "high"]].tolist())
    assert all(f"{ratio:.4g}" in result.summary() for ratio in ratios)
    assert table["ratio"].notna().sum() == 1
    assert table.loc["loc", "note"] == "fixed"


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_everything_becomes_a_frame_of_any_library(backend):
    def column(source, name):
        native = source.to_frame(backend)
        assert type(native).__module__.startswith(backend)
        return nw.from_native(native)[name].to_numpy()

    assert_allclose(column(NORMAL, "estimate"), list(NORMAL.params.values()))
    resamples = NORMAL.bootstrap(19, rng=1)
    assert_allclose(column(resamples, "high"), [high for _, high in resamples.confint().values()])
    fits = {"none": phstats.fit(stats.norm, Y), "all": NORMAL}
    assert_allclose(column(phstats.compare(fits), "aic"), [NORMAL.aic, fits["none"].aic])
    assert column(NORMAL.wald_test_terms(), "df").tolist() == [1, 1, 1]


@edges_allowed
def test_a_stack_has_the_tables_of_its_members():
    results = phstats.phn.fit_many([Y, np.ones(80), -Y], fbeta=1)
    table = results.to_frame().set_index(["sample", "parameter"])
    pd.testing.assert_frame_equal(table.loc[2], results[2].to_frame())
    assert set(table.loc[1, "note"]) == {"failed"}


def test_a_study_shows_the_bias_of_the_normal_scale():
    study = phstats.simulation_study(phstats.phn(1), 5, 1000, fixed={"beta": 1}, rng=1)
    assert_allclose(study.to_frame()["bias"], [0, stats.chi.mean(4) / 5**0.5 - 1], atol=0.035)
    assert f"{study.bias['scale']:.2f}" in study.summary()


def test_without_the_library_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "modin", None)
    with pytest.raises(ImportError, match="needs modin"):
        NORMAL.to_frame("modin")


@edges_allowed
def test_the_summary_of_an_edge_fit_is_short():
    text = phstats.bphn.fit(phstats.datasets.boards()).summary()
    assert len(text.splitlines()) <= 25
    assert max(map(len, text.splitlines())) <= 88
    assert "nan" not in text


@pytest.mark.parametrize(
    ("contrast", "kept"),
    [
        ("c", [EXOG.a, EXOG.b]),
        (["b", "c"], [EXOG.a]),
        ({"a": 1, "b": -1}, [EXOG.a + EXOG.b, EXOG.c]),
        (pd.DataFrame({"c": [0, 1], "b": [1, 0], "a": [-1, 0]}), [EXOG.a + EXOG.b]),
        ([[0, 0, 1, -1, 0], [0, 0, 0, 0, 2]], [EXOG.a + EXOG.b]),
    ],
)
def test_a_wald_statistic_is_the_rise_in_the_sum_of_squares(contrast, kept):
    test, expected = NORMAL.wald_test(contrast), 80 * (squares(*kept) / squares(EXOG) - 1)
    assert_allclose([*test], [expected, stats.chi2.sf(expected, 3 - len(kept))], rtol=1e-4)


def test_a_term_of_one_column_is_its_z_test():
    assert_allclose(NORMAL.wald_test_terms().to_frame()["p"], NORMAL.to_frame()["p"]["a":])
    assert NORMAL.wald_test("a", NORMAL.params["a"]).pvalue == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["d"], "names \\['d'\\]"),
        ([[1, 2]], "a column for each"),
        ([["a", "a"]], "singular"),
        (["scale"], "strictly inside"),
        (["a", [1, 2]], "`value`"),
    ],
)
def test_bad_hypotheses_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        NORMAL.wald_test(*arguments)


@edges_allowed
def test_labelled_tobit_thresholds_go_by_name():
    result = phstats.sur_tobit(EXOG[["a", "b"]].clip(lower=1), EXOG.c, left=1)
    assert_allclose(result.expected(left={"b": 2, "a": 0}), result.expected(left=[0, 2]))


def test_coefficients_on_other_parameters_have_the_ratios_of_their_links():
    result = phstats.fit(stats.norm, Y, exog=EXOG[["a"]], on={"scale": EXOG[["b"]]})
    table = result.to_frame()
    assert table["ratio"].dropna().to_dict() == {"scale:b": np.exp(result.params["scale:b"])}
    assert "Effects on log(scale)" in result.summary()
    assert list(result.wald_test_terms()) == ["a", "scale:b"]


def test_a_coefficient_that_margins_share_is_listed_once():
    x = cases.WEIBULLS.rvs(2, 1, 0.6, size=80, random_state=1)
    result = cases.WEIBULLS.fit(x, exog=EXOG[["a", "b"]], shared=["a"])
    assert [line.split()[0] for line in result.summary().splitlines() if line].count("a") == 1


def test_a_term_of_a_formula_is_tested_whole():
    data = EXOG.assign(y=Y, group=np.arange(80) % 3)
    tests = phstats.regress(stats.norm, "y ~ a + C(group)", data).wald_test_terms()
    rise = squares(EXOG.a) / squares(EXOG.a, data.group == 1, data.group == 2) - 1
    assert_allclose([tests["group"].statistic, tests["group"].df], [80 * rise, 2], rtol=1e-4)


@pytest.mark.parametrize("origin", [-1e5, 1e3, 1e5])
def test_an_intercept_beyond_float64_is_shown_by_its_logarithm(origin):
    result = phstats.fit(stats.lognorm, np.exp(Y), exog={"a": EXOG.a + origin})
    plain = phstats.fit(stats.norm, Y, exog={"a": EXOG.a + origin}).to_frame()
    columns = ["estimate", "stderr", "low", "high"]
    found = result.to_frame().loc[["log(scale)", "a"], columns]
    assert_allclose(found, plain.loc[["loc", "a"], columns], rtol=1e-4)
    assert "log(scale)" in result.summary()
    assert_allclose(result.wald_test("a").pvalue, plain.loc["a", "p"], rtol=1e-3)


def test_robust_errors_are_named_and_rule_out_a_likelihood_ratio():
    null, full = (phstats.fit(stats.norm, Y, exog=u, cluster=range(80)) for u in (None, EXOG))
    assert "80 observations in 80 clusters; robust errors" in full.summary()
    with pytest.raises(ValueError, match="wald_test"):
        phstats.likelihood_ratio_test(null, full)
    weighted = phstats.fit(stats.norm, Y, weights=np.full(80, 0.3))
    assert "AIC" not in weighted.summary()
    with pytest.raises(ValueError, match="sampling weights"):
        phstats.compare({"weighted": weighted})


def test_other_truncation_is_other_data():
    fits = {"whole": NORMAL, "cut": phstats.fit(stats.norm, Y, cutoff=9)}
    with pytest.raises(ValueError, match="different data"):
        phstats.compare(fits)


def test_a_spline_on_the_odds_scale_has_odds_ratios():
    result = phstats.fit(phstats.spline(0, "odds"), np.exp(Y), exog=EXOG)
    assert "odds ratio" in result.summary()
    fisk = phstats.fit(stats.fisk, np.exp(Y), exog=EXOG.rename(columns={"c": "d"})).params
    assert_allclose(result.to_frame()["ratio"]["a"], np.exp(-fisk["c"] * fisk["a"]), rtol=1e-4)
