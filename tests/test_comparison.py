import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import compare, evbs_max, fit, frailty_copula, likelihood_ratio_test, phn

from . import resampling_cases as cases
from .fitting import edges_allowed
from .resampling_cases import NORMALS, WEIBULLS, fit_of

X = np.random.default_rng(1).gamma(4, size=80)
EXOG = np.random.default_rng(2).normal(size=(80, 3))
PAIRS = WEIBULLS.rvs(1.2, 1.2, 3, size=80, random_state=3)


def lifetimes(frailty, copula="independence", **options):
    return frailty_copula([stats.weibull_min] * 2, frailty, copula).fit(PAIRS, **options)


def test_criteria_weights_and_evidence():
    laws = {"norm": stats.norm, "gumbel": stats.gumbel_r, "logistic": stats.logistic}
    table = compare({name: fit(law, X) for name, law in laws.items()})
    logliks = np.array([law.logpdf(X, *law.fit(X)).sum() for law in laws.values()])
    frame = pd.DataFrame(table.to_dict()).loc[list(laws)]
    assert_allclose(frame.aic, 4 - 2 * logliks, rtol=1e-6)
    assert_allclose(frame.bic, 2 * np.log(80) - 2 * logliks, rtol=1e-6)
    assert_allclose(frame.hqic, 4 * np.log(np.log(80)) - 2 * logliks, rtol=1e-6)
    assert_allclose(frame.aic_weight, np.exp(logliks) / np.exp(logliks).sum(), rtol=1e-3)
    assert_allclose(frame.bf_star, 2 * (logliks.max() - logliks), atol=1e-3)
    assert list(table.aic) == list(frame.aic.sort_values().index)


def test_the_bands_of_evidence():
    def held(statistic):
        return fit(stats.norm, [-1, 1], floc=np.sqrt(statistic / 2), fscale=1)

    fits = {name: held(name) for name in (1, 0, 2.9, 3.1, 6.9, 7.1, 10.9, 11.1)}
    bands = ["negative", "", "weak", "positive", "positive", "strong", "strong", "very strong"]
    assert list(compare(fits, reference=1).evidence.values()) == bands


def test_scipys_gev_stands_beside_evbs():
    x = evbs_max.rvs(1, 0.1, size=2000, random_state=1)
    table = compare({"GEV": fit(stats.genextreme, x), "<EVBS>": evbs_max.fit(x, floc=0)})
    assert (table.best, table.evidence["GEV"]) == ("<EVBS>", "very strong")
    assert "&lt;EVBS&gt;" in table._repr_html_()


def test_the_same_data_may_come_in_any_form():
    x, censored = X.round(), np.arange(80) % 5 == 0
    fits = {
        "rows": fit(stats.norm, x, censored=censored),
        "scipy": fit(stats.norm, stats.CensoredData.right_censored(x, censored)),
        "halves": fit(stats.norm, [*x, *x], censored=[*censored, *censored], weights=0.5),
        "omitted": fit(stats.norm, [np.nan, *x], censored=[0, *censored], nan_policy="omit"),
    }
    assert_allclose(list(compare(fits).bic_weight.values()), 0.25)


@pytest.mark.parametrize(
    "other",
    [
        {"x": X[1:]},
        {"x": X * 2},
        {"x": X, "censored": X > 6},
        {"x": X, "upper": X + 0.1},
        {"x": X, "entry": X / 9},
        {"x": X, "weights": 2},
        {"x": X, "exog": [np.nan, *EXOG[1:, 0]], "nan_policy": "omit"},
    ],
)
def test_different_data_are_refused(other):
    fits = fit(stats.norm, X, fscale=2), fit(stats.norm, **other)
    with pytest.raises(ValueError, match="different data"):
        compare(dict(enumerate(fits)))
    with pytest.raises(ValueError, match="different data"):
        likelihood_ratio_test(*fits)


@edges_allowed
def test_what_has_no_maximum_is_refused():
    with pytest.raises(ValueError, match="maximum likelihood only"):
        compare({"a": fit_of(cases.two_stage)})
    with pytest.raises(ValueError, match="'a' failed"):
        compare({"a": fit(stats.gamma, np.random.default_rng(1).gamma(0.3, size=50))})
    with pytest.raises(ValueError, match="different data"):
        compare({"a": WEIBULLS.fit(PAIRS), "b": fit(stats.norm, PAIRS[:, 0])})
    with pytest.raises(TypeError, match="result of a `fit`"):
        compare({"a": stats.norm.fit(X)})
    with pytest.raises(TypeError, match="mapping"):
        compare([fit(stats.norm, X)])
    with pytest.raises(ValueError, match="`reference`"):
        compare({"a": fit(stats.norm, X)}, reference="b")


def test_a_regression_gives_the_textbook_statistic_and_its_exact_law():
    x, exog = X[:12], EXOG[:12]
    null, full = fit(stats.norm, x, exog=exog[:, 0]), fit(stats.norm, x, exog=exog)
    squares = [np.linalg.lstsq(np.c_[np.ones(12), u], x)[1][0] for u in (exog[:, 0], exog)]
    statistic = 12 * np.log(squares[0] / squares[1])
    assert_allclose([*likelihood_ratio_test(null, full)], [statistic, stats.chi2.sf(statistic, 2)])
    test = likelihood_ratio_test(null, full, method="bootstrap", n_resamples=3000, rng=1)
    assert stats.kstest(np.expm1(test.null_distribution / 12) * 4, stats.f(2, 8).cdf).pvalue > 0.01


INTERIOR, MIXTURE, SIMULATED = "chi-square", "chi-square mixture", "bootstrap"


@edges_allowed
@pytest.mark.parametrize(
    ("fits", "method"),
    [
        (lambda: (phn.fit(X, fbeta=1), phn.fit(X)), INTERIOR),
        (lambda: (fit(stats.norm, X), phn.fit(X)), INTERIOR),
        (lambda: (fit(stats.gumbel_r, X), fit(stats.genextreme, X)), INTERIOR),
        (lambda: (fit(stats.expon, X, floc=0), fit(stats.gamma, X, floc=0)), INTERIOR),
        (lambda: (WEIBULLS.fit(PAIRS, shared=True), WEIBULLS.fit(PAIRS)), INTERIOR),
        (lambda: (WEIBULLS.fit(PAIRS), WEIBULLS.fit(PAIRS, exog=EXOG)), INTERIOR),
        (lambda: (WEIBULLS.fit(PAIRS, fixed={"alpha": 2}), WEIBULLS.fit(PAIRS)), INTERIOR),
        (lambda: (lifetimes(None), lifetimes(None, "fgm")), INTERIOR),
        (lambda: (WEIBULLS.fit(PAIRS, fixed={"alpha": 1e6}), WEIBULLS.fit(PAIRS)), MIXTURE),
        (lambda: (WEIBULLS.fit(PAIRS, fixed={"alpha": 1e12}), WEIBULLS.fit(PAIRS)), MIXTURE),
        (lambda: (lifetimes(None), WEIBULLS.fit(PAIRS)), MIXTURE),
        (lambda: (lifetimes(None), lifetimes("gamma")), MIXTURE),
        (lambda: (lifetimes(None), lifetimes("stable")), MIXTURE),
        (lambda: (lifetimes(None), lifetimes(None, "gumbel")), MIXTURE),
        (lambda: (lifetimes(None, shared=True), lifetimes("gamma")), MIXTURE),
        (lambda: (lifetimes("gamma"), lifetimes("gamma", "gumbel")), MIXTURE),
        (lambda: (lifetimes(None), lifetimes("gamma", "gumbel")), SIMULATED),
        (lambda: (phn.fit(X, fbeta=1e-6), phn.fit(X)), SIMULATED),
        (lambda: (fit(stats.expon, X, floc=0), fit(stats.lomax, X, floc=0)), SIMULATED),
        (lambda: (fit(stats.gumbel_r, X), evbs_max.fit(X, fgamma=0)), SIMULATED),
    ],
)
def test_the_null_law_suits_the_nesting(fits, method):
    null, full = fits()
    test = likelihood_ratio_test(null, full, n_resamples=19, rng=1)
    assert (test.method, test.df) == (method, len(full.free) - len(null.free))
    assert_allclose(test.statistic, max(2 * (full.loglik - null.loglik), 0), atol=1e-6)


def test_other_covariates_are_not_nested():
    null, full = fit(stats.norm, X, exog=EXOG[:, 0]), fit(stats.norm, X, exog=np.c_[X**2, X**3])
    with pytest.raises(ValueError, match="lacks some of its covariates"):
        likelihood_ratio_test(null, full)


@edges_allowed
def test_independence_has_the_fifty_fifty_law():
    x = NORMALS.rvs(8, size=400, random_state=2)
    fits = NORMALS.fit(x, fixed={"alpha": 1e6}), NORMALS.fit(x)
    statistic, pvalue = likelihood_ratio_test(*fits)
    assert_allclose(pvalue, stats.norm.sf(np.sqrt(statistic)))
    null = likelihood_ratio_test(*fits, method="bootstrap", rng=1).null_distribution
    assert_allclose([np.mean(null > 0), np.mean(null > 1.642)], [0.5, 0.1], atol=0.05)
    x = x[:, :1] * [1, -1] + x[::-1]
    assert [*likelihood_ratio_test(NORMALS.fit(x, fixed={"alpha": 1e6}), NORMALS.fit(x))] == [0, 1]


def test_fits_that_are_not_nested_are_refused():
    with pytest.raises(ValueError, match="smaller model first"):
        likelihood_ratio_test(fit(stats.norm, X), fit(stats.gumbel_r, X))
    with pytest.raises(ValueError, match="higher likelihood"):
        likelihood_ratio_test(fit(stats.gamma, X, floc=0, fa=4), fit(stats.gumbel_l, X))
    with pytest.raises(ValueError, match="same order"):
        likelihood_ratio_test(fit(stats.norm, X[::-1]), phstats.fit(stats.norm, X, exog=EXOG))
