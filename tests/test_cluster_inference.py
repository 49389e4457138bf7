"""Predictions, resampling and tests for clustered data."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats._inference.resampling.parametric import Parametric
from phstats._inference.resampling.rows import Jackknife, Rows

from .cluster_cases import SHAPES, WEIBULL, as_long, as_wide, centres, padded, recurrences
from .frailty_cases import FRAILTIES
from .frailty_oracle import frailty_law

X, CLUSTER, _ = centres(np.arange(40) % 5 + 1)


def held(frailty, copula, **data):
    """A fit at known parameters but for its scale, and the wide family's frozen law there."""
    own = FRAILTIES[frailty] | SHAPES[copula]
    data = {"x": X, "cluster": CLUSTER} | data
    result = phstats.fit(WEIBULL, **data, frailty=frailty, copula=copula, fixed=own | {"c": 1.5})

    def wide(dim):
        family = phstats.frailty_copula([WEIBULL] * dim, frailty, copula)
        return family(*[1.5] * dim, **own, scale=result.params["scale"])

    return result, wide


def test_gamma_frailties_by_label():
    data = recurrences()
    codes = data["cluster"]
    result = phstats.fit(
        WEIBULL, **data | {"cluster": [f"p{i:02}" for i in codes]}, frailty="gamma"
    )
    c, scale, variance = (result.params[name] for name in ("c", "scale", "variance"))
    events = np.bincount(codes, ~data["censored"])
    posterior = stats.gamma(1 / variance + events, scale=1 / (1 / variance + scale**-c))
    found = result.predict_frailty(0.9)
    assert_allclose(found, posterior.mean())
    assert_allclose([found.low, found.high], posterior.interval(0.9))
    assert found["p07"] == found.value[7] == found.to_frame().loc["p07", "estimate"]
    assert len(repr(found).splitlines()) < 30


@pytest.mark.parametrize("frailty", ["lognormal", "inverse-gaussian", "folded-normal"])
def test_frailties_given_every_kind_of_censoring(frailty):
    kind = np.arange(len(X)) % 4
    upper, censored = np.where(kind == 3, 1.5 * X, np.nan), np.choose(kind, [0, 1, -1, 0])
    result, _ = held(frailty, "independence", censored=censored, upper=upper)
    z = np.exp(np.linspace(-12, 4, 20_001))
    start = np.outer((X[CLUSTER == 3] / result.params["scale"]) ** 1.5, z)
    beyond = np.exp(-start)
    factors = z * beyond, beyond, 1 - beyond, beyond - beyond ** (1.5**1.5)
    mass = np.choose(kind[CLUSTER == 3, None], factors).prod(axis=0) * z
    mass *= frailty_law(frailty, *FRAILTIES[frailty].values()).pdf(z)
    mass /= mass.sum()
    found = result.predict_frailty()
    assert_allclose(found[3], mass @ z)
    ends = np.interp([0.025, 0.975], mass.cumsum() - mass / 2, z)
    assert_allclose([found.low[3], found.high[3]], ends, rtol=1e-5)


@pytest.mark.parametrize("copula", ["independence", "gumbel", "clayton", "fgm"])
def test_long_and_wide_frailties_agree(copula):
    table = padded("gamma", copula, 24)
    family = phstats.frailty_copula([WEIBULL] * 4, "gamma", copula)
    fixed = {"variance": 0.6} | SHAPES[copula]
    wide = family.fit(**as_wide(table), shared=True, nan_policy="marginal", fixed=fixed)
    long = phstats.fit(WEIBULL, **as_long(table), frailty="gamma", copula=copula, fixed=fixed)
    assert type(wide.predict_frailty()) is np.ndarray
    assert_allclose(long.predict_frailty(), wide.predict_frailty(), rtol=1e-5)
    assert_allclose(long.predict_frailty().low, wide.predict_frailty(0.95).low, rtol=1e-5)


@pytest.mark.parametrize(
    ("frailty", "copula"),
    [
        ("gamma", "independence"),
        ("stable", "independence"),
        ("inverse-gaussian", "gumbel"),
        ("gamma", "clayton"),
        (None, "clayton"),
        (None, "frank"),
    ],
)
def test_a_new_member(frailty, copula):
    (result, wide), t = held(frailty, copula), np.array([1e-9, 0.4, 2.0])
    assert_allclose(result.predict().cdf(t), wide(2).marginal(0).cdf(t))
    assert_allclose(phstats.kendall_tau(result), phstats.kendall_tau(wide(2)))
    given = {f"x{j + 1}": value for j, value in enumerate(X[CLUSTER == 4])}
    expected, found = wide(6).conditional(**given), result.predict(cluster=4)
    assert_allclose(found.cdf(t), expected.cdf(t))
    assert_allclose(found.pdf(t), expected.pdf(t))
    each = result.predict(cluster=[4, 0]).median()
    assert_allclose(each, [expected.median(), wide(2).conditional(x1=X[0]).median()])


def test_a_new_member_beside_censored_ones():
    censored = np.choose(np.arange(len(X)) % 3, [-1, 1, -1])
    result, wide = held("gamma", "gumbel", censored=censored * (CLUSTER < 5))
    beyond, before = X[CLUSTER == 1]

    def chance(t):
        return wide(3).sf([beyond, 0, t]) - wide(3).sf([beyond, before, t])

    assert_allclose(result.predict(cluster=[1, 7]).sf(0.8)[0], chance(0.8) / chance(0))


def test_predictions_that_are_refused():
    result = held("gamma", "fgm")[0]
    assert 0 < result.predict(cluster=3).sf(1) < 1
    for cluster, message in [
        (4, "a full cluster"),
        ("4", "no cluster labelled"),
        ([1, None], "None"),
    ]:
        with pytest.raises(ValueError, match=message):
            result.predict(cluster=cluster)
    with pytest.raises(ValueError, match="a `frailty` or a `copula`"):
        phstats.fit(WEIBULL, X, cluster=CLUSTER).predict(cluster=1)
    with pytest.raises(TypeError, match="does not unpack"):
        WEIBULL(*result)
    with pytest.raises(ValueError, match="or clusters"):
        result.fisher_information()


def test_resamples_keep_clusters_whole():
    weights = 1 + CLUSTER % 2
    sample = held("gamma", "independence", weights=weights)[0]._fitted.sample
    leads = np.searchsorted(CLUSTER, np.arange(40))
    drawn = Rows(sample, joined=True).draw(slice(0, 50), np.random.default_rng(0)).weights
    assert np.array_equal(drawn, drawn[:, leads][:, CLUSTER])
    assert set(drawn[:, leads].sum(axis=1)) == {60}
    removed = weights - Jackknife(sample, joined=True).draw(slice(0, 60), None).weights
    assert np.array_equal(removed.sum(axis=0), weights)
    assert set(removed[:, leads].sum(axis=1)) == {1}


def test_a_weight_counts_whole_clusters():
    options = {"frailty": "gamma", "cov_type": "robust"}
    weighted = phstats.fit(WEIBULL, X, cluster=CLUSTER, weights=2, **options)
    twice = phstats.fit(WEIBULL, [*X, *X], cluster=[*CLUSTER, *CLUSTER + 40], **options)
    assert_allclose(weighted.cov, twice.cov, rtol=1e-4)  # the two searches stop apart
    assert Parametric.like(weighted._fitted).design.cluster.max() == 79


def test_the_bootstrap_matches_robust_errors():
    rng = np.random.default_rng(0)
    cluster = np.arange(600) // 6
    y, weights = rng.normal(size=100)[cluster] + rng.normal(size=600), rng.lognormal(size=600)
    for options in ({"cluster": cluster}, {"weights": weights}):
        result = phstats.fit(stats.norm, y, **options)
        found = result.bootstrap(300, rng=1)
        assert found.kind == "rows"
        assert_allclose(found.stderr["loc"], result.stderr["loc"], rtol=0.12)
        with pytest.raises(ValueError, match="cannot be drawn"):
            result.bootstrap(9, kind="parametric")


def test_the_bootstrap_of_recurrent_events():
    result = phstats.fit(WEIBULL, **recurrences(), frailty="gamma")
    found = result.bootstrap(100, rng=1)
    assert_allclose(found.stderr["scale"], result.stderr["scale"], rtol=0.25)
    with pytest.raises(ValueError, match="time at risk"):
        result.goodness_of_fit(9)


@pytest.mark.parametrize(
    ("frailty", "copula"), [("gamma", "independence"), ("gamma", "gumbel"), (None, "clayton")]
)
def test_draws_have_the_models_dependence(frailty, copula):
    result = held(frailty, copula)[0]
    (x,) = Parametric.like(result._fitted).draw(slice(0, 2000), np.random.default_rng(0)).x
    assert stats.kstest(x[:, -1], result.dist.cdf).pvalue > 0.01
    assert abs(stats.kendalltau(x[:, -1], x[:, -5])[0] - phstats.kendall_tau(result)) < 0.04
    assert abs(stats.kendalltau(x[:, -1], x[:, -6])[0]) < 0.04


def test_draws_between_entry_and_cutoff():
    law = stats.truncexpon(1.5, loc=0.5)
    x = law.rvs(200, random_state=0)
    result = phstats.fit(stats.expon, x, entry=0.5, cutoff=2.0)
    scale = result.params["scale"]
    drawn = Parametric.like(result._fitted).draw(slice(0, 20), np.random.default_rng(0)).x
    assert stats.kstest(drawn.ravel(), stats.truncexpon(1.5 / scale, 0.5, scale).cdf).pvalue > 0.01


def test_the_fit_test_sees_the_dependence():
    x, cluster, _ = centres([4] * 100, variance=2)
    weak = phstats.fit(stats.burr12, x, cluster=cluster, copula="clayton", fixed={"theta": 0.1})
    right = phstats.fit(WEIBULL, x, cluster=cluster, frailty="gamma")
    assert weak.goodness_of_fit(19, rng=0).pvalue == 0.05 < right.goodness_of_fit(19, rng=0).pvalue


def test_censoring_by_a_clusters_own_events_cannot_be_simulated():
    data = recurrences()
    gaps = {
        "x": data["x"] - data["at_risk"],
        "censored": data["censored"],
        "cluster": data["cluster"],
    }
    first = np.minimum.reduceat(X, np.searchsorted(CLUSTER, np.arange(40)))[CLUSTER]
    competing = {"x": first, "censored": first < X, "cluster": CLUSTER}
    for data, message in ((gaps, "series of gaps"), (competing, "censors the other members")):
        with pytest.raises(ValueError, match=message):
            held("gamma", "independence", **data)[0].goodness_of_fit(9)


@pytest.mark.parametrize("cluster", [None, CLUSTER])
def test_a_fit_with_no_frailty_is_comparable(cluster):
    null = phstats.fit(WEIBULL, X, cluster=cluster, floc=0)
    full = phstats.fit(WEIBULL, X, cluster=CLUSTER, frailty="gamma")
    test = phstats.likelihood_ratio_test(null, full)
    assert_allclose(test.pvalue, stats.chi2.sf(2 * (full.loglik - null.loglik), 1) / 2)
    drawn = phstats.likelihood_ratio_test(null, full, method="bootstrap", n_resamples=19, rng=0)
    assert drawn.pvalue == 0.05
    assert phstats.compare({"none": null, "gamma": full}).best == "gamma"


def test_other_clusters_are_not_nested():
    null = phstats.fit(WEIBULL, X, cluster=CLUSTER // 2, frailty="gamma", fc=1)
    with pytest.raises(ValueError, match="same clusters"):
        phstats.likelihood_ratio_test(
            null, phstats.fit(WEIBULL, X, cluster=CLUSTER, frailty="gamma")
        )


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        ({"frailty": "gamma", "weights": 1 + CLUSTER % 3, "cov_type": "robust"}, "variance"),
        ({"frailty": "gamma", "entry": 0.3 * X}, "variance"),
        ({"copula": "gumbel"}, "theta"),
    ],
)
def test_a_stack_omits_members_as_single_fits_do(model, parameter):
    samples, dose = np.array([X, X * 1.1]), (CLUSTER % 2 - 0.5)[:, None]
    samples[0, [0, 1, 3, 9]] = samples[1, [5, 6, 7, 14]] = dose[10] = np.nan
    labels = np.where(np.arange(len(X)) == 20, np.nan, CLUSTER)
    data = model | {"cluster": labels, "on": {parameter: dose}, "nan_policy": "omit"}
    family = phstats.phf(stats.expon)
    for x, found in zip(samples, family.fit_many(samples, **data, fixed={"scale": 1})):
        expected = family.fit(x, **data, fixed={"scale": 1})
        assert re.search(r"\d+ observations in \d+ clusters", str(expected))[0] in str(found)
        assert_allclose(found.loglik, expected.loglik, rtol=1e-10)
        assert_allclose(found.cov, expected.cov, rtol=1e-4)
        if "frailty" in model:
            frailties = found.predict_frailty()
            for label, value in expected.predict_frailty().items():
                assert_allclose(frailties[label], value, rtol=1e-5)


def test_a_row_with_no_label_joins_no_cluster_of_a_stack():
    x, labels = centres([2] * 30)[:2]
    x, labels = np.append(x, 1.0), np.append(labels, np.nan)
    family, data = phstats.phf(stats.expon), {"copula": "gaussian", "fixed": {"scale": 1}}
    stack = family.fit_many([x, 2 * x], cluster=labels, nan_policy="omit", **data)
    assert_allclose(stack[0].loglik, family.fit(x[:-1], cluster=labels[:-1], **data).loglik)
