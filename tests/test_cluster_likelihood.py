"""The likelihood of long data, against that of wide rows and against plain formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import phstats

from .cluster_cases import SHAPES, WEIBULL, as_long, as_wide, centres, padded, recurrences
from .frailty_cases import FRAILTIES
from .frailty_oracle import frailty_law

MODELS = [
    *((frailty, "independence") for frailty in FRAILTIES if frailty),
    *((frailty, "gumbel") for frailty in ("gamma", "stable", None)),
    *((frailty, copula) for frailty in ("gamma", None) for copula in ("clayton", "fgm")),
    (None, "frank"),
    (None, "joe"),
]


def with_bounds(table):
    """Make some members left-censored and some intervals."""
    kind = np.random.default_rng(2).integers(5, size=table["x"].shape) * ~np.isnan(table["x"])
    kind[table["censored"] == 1] = 0
    upper = np.where(kind == 1, 1.4 * table["x"], np.nan)
    return table | {"censored": np.where(kind == 2, -1, table["censored"]), "upper": upper}


def with_entry_and_weights(table):
    late = np.random.default_rng(2).random(table["x"].shape) < 0.4
    entry = np.where(late & ~np.isnan(table["x"]), 0.3 * table["x"], -np.inf)
    return table | {"entry": entry, "weights": 1 + np.arange(len(entry)) % 3}


@pytest.mark.parametrize(("frailty", "copula"), MODELS)
@pytest.mark.parametrize("recorded", [dict, with_bounds, with_entry_and_weights])
def test_long_data_have_the_likelihood_of_wide_rows(frailty, copula, recorded):
    compare_with_wide_rows(frailty, copula, recorded)


@pytest.mark.parametrize(
    ("frailty", "copula"), [("stable", "independence"), (None, "gumbel"), ("stable", "clayton")]
)
def test_hazards_that_underflow(frailty, copula):
    def tiny(table):
        table["x"][:4] *= 1e-240
        table["x"][5, 0] *= 1e-240
        return table

    compare_with_wide_rows(frailty, copula, tiny)


def compare_with_wide_rows(frailty, copula, recorded):
    """The wide margins have their own parameters, so their rows are not summed by cluster."""
    table, own = recorded(padded(frailty, copula, 16)), FRAILTIES[frailty] | SHAPES[copula]
    family = phstats.frailty_copula([WEIBULL] * 4, frailty, copula)
    wide = phstats.likelihood(family, **as_wide(table), nan_policy="marginal")
    long = phstats.likelihood(WEIBULL, **as_long(table), frailty=frailty, copula=copula)
    common = [name.split(":")[-1] if ":" in name else name.rstrip("1234") for name in wide.names]
    common = [name.replace("sigma", "sigma2") for name in common]
    tie = np.equal.outer(common, long.names) * 1.0
    point = np.array([({"c": 1.4, "scale": 1.1} | own).get(name, -0.2) for name in long.names])
    assert_allclose(long(point), wide(tie @ point), rtol=1e-11)
    assert_allclose(long.gradient(point), wide.gradient(tie @ point) @ tie, atol=1e-8)
    assert_allclose(long.hessian(point), tie.T @ wide.hessian(tie @ point) @ tie, atol=1e-6)


@pytest.mark.parametrize(("frailty", "copula"), [("gamma", "independence"), (None, "gumbel")])
def test_long_and_padded_fits_agree(frailty, copula):
    table = padded(frailty, copula)
    family = phstats.frailty_copula([WEIBULL] * 4, frailty, copula)
    wide = family.fit(**as_wide(table), shared=True, nan_policy="marginal")
    long = phstats.fit(WEIBULL, **as_long(table), frailty=frailty, copula=copula)
    assert_allclose(long.loglik, wide.loglik)
    for name in long.free:
        assert_allclose(long.params[name], wide.params[name], rtol=1e-5)
        assert_allclose(long.stderr[name], wide.stderr[name], rtol=1e-5)


@pytest.mark.parametrize(("frailty", "copula"), [("gamma", None), (None, "clayton")])
def test_covariates_on_the_dependence(frailty, copula):
    x, cluster, _ = centres(np.arange(30) % 5 + 1)
    name, groups = "variance" if frailty else "theta", cluster % 2
    options = {"frailty": frailty, "copula": copula}
    ll = phstats.likelihood(WEIBULL, x, cluster=cluster, on={name: groups}, **options)
    apart = [
        phstats.likelihood(WEIBULL, x[groups == g], cluster=cluster[groups == g], **options)
        for g in (0, 1)
    ]
    point = np.array([1.4, 1.1, 0.5, np.log(3)])
    assert_allclose(ll(point), apart[0]([1.4, 1.1, 0.5]) + apart[1]([1.4, 1.1, 1.5]))
    steps = 1e-5 * np.eye(4)
    for function, derivative in ((ll, ll.gradient), (ll.gradient, ll.hessian)):
        slopes = (function(point + steps) - function(point - steps)) / 2e-5
        assert_allclose(derivative(point), slopes, atol=1e-6)


def test_clusters_of_ten_thousand():
    x, cluster, _ = centres([10_000, 1, 3000, 40, 2])
    hazards, log_hazards, events = x**1.4, np.log(1.4 * x**0.4).sum(), np.bincount(cluster)
    rising = special.gammaln(2 + events) - special.gammaln(2) - events * np.log(2)

    def found(**model):
        return phstats.likelihood(WEIBULL, x, cluster=cluster, **model)([1.4, 1, 0.5]) - log_hazards

    gamma = rising - (2 + events) * np.log1p(np.bincount(cluster, hazards) / 2)
    assert_allclose(found(frailty="gamma"), gamma.sum())
    clayton = rising - (2 + events) * np.log1p(np.bincount(cluster, np.expm1(hazards / 2)))
    assert_allclose(found(copula="clayton"), clayton.sum() + hazards.sum() / 2)


def test_gumbels_copula_is_a_stable_frailty_on_weibull_margins():
    x, cluster, _ = centres([1200, 1, 300, 40, 2])
    stable = phstats.likelihood(WEIBULL, x, cluster=cluster, frailty="stable")
    gumbel = phstats.likelihood(WEIBULL, x, cluster=cluster, copula="gumbel")
    assert_allclose(gumbel([1.2, 1.1, 1.25]), stable([1.5, 1.1, 0.8]), rtol=1e-11)
    both = phstats.likelihood(WEIBULL, x, cluster=cluster, frailty="stable", copula="gumbel")
    assert_allclose(both([4 / 3, 1.1, 0.9, 1.125]), stable([1.5, 1.1, 0.8]), rtol=1e-11)


@pytest.mark.parametrize("frailty", ["gamma", "lognormal", "truncated-normal"])
def test_any_number_of_intervals_under_a_frailty(frailty):
    x, cluster, _ = centres([300, 1, 30, 8, 2, 15])
    kind = np.arange(len(x)) % 4 | (cluster == 3) * 2  # exact, right, left and interval
    data = {"censored": np.choose(kind, [0, 1, -1, 0]), "upper": np.where(kind == 3, 2 * x, np.nan)}
    ll = phstats.likelihood(WEIBULL, x, **data, cluster=cluster, frailty=frailty)
    law, y = frailty_law(frailty, 0.5), np.linspace(-30, 4, 1500)
    z = law.support()[0] + np.exp(y)
    start = np.outer(x**1.4, z)
    logs = np.log(1.4 * start / x[:, None]) - start, -start, np.log(-np.expm1(-start))
    logs = np.choose(kind[:, None], [*logs, np.log(-np.expm1(start * (1 - 2**1.4))) - start])
    logs = np.add.reduceat(logs, np.searchsorted(cluster, range(6))) + law.logpdf(z) + y
    point, steps = np.array([1.4, 1, 0.5]), 1e-5 * np.eye(3)
    assert_allclose(ll(point), (special.logsumexp(logs, axis=1) + np.log(y[1] - y[0])).sum())
    for function, derivative, rtol in ((ll, ll.gradient, 1e-7), (ll.gradient, ll.hessian, 1e-4)):
        slopes = (function(point + steps) - function(point - steps)) / 2e-5
        assert_allclose(derivative(point), slopes, rtol)


def test_recurrent_events_have_negative_binomial_counts():
    data = recurrences()
    counts = np.bincount(data["cluster"], ~data["censored"])
    ll = phstats.likelihood(stats.expon, **data, frailty="gamma")
    expected = stats.nbinom.logpmf(counts, 2, 1 / 2) + special.gammaln(counts + 1)
    assert_allclose(ll([0.5, 0.5]), expected.sum())


@pytest.mark.parametrize("split", [False, True])
def test_an_entry_that_continues_an_interval_is_refused(split):
    data = recurrences()
    if split:  # at set times, which tie across clusters as well
        start = np.tile([0.0, 1, 2], 40)
        data = {"x": start + 1, "at_risk": start, "cluster": np.arange(120) // 6}
    data["entry"] = data.pop("at_risk")
    with pytest.raises(ValueError, match=r"`at_risk`.*see row"):
        phstats.fit(WEIBULL, **data, frailty="gamma")


def test_wide_entries_that_continue_are_refused_and_rounded_ones_are_not():
    stop = np.random.default_rng(0).exponential(size=(30, 2)).cumsum(axis=1)
    with pytest.raises(ValueError, match="at_risk"):
        phstats.frailty_copula([WEIBULL] * 2).fit(stop, entry=stop[:, :1] * [0, 1])
    x, cluster, _ = centres([25] * 12)
    x, entry = np.ceil(8 * x), np.random.default_rng(0).integers(4, size=300)
    kept = x > entry
    assert phstats.fit(
        WEIBULL, x[kept], entry=entry[kept], cluster=cluster[kept], frailty="gamma"
    ).success


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (2001, {"copula": "gumbel"}, "at most 2000 members, but one has 2001"),
        (2001, {"frailty": "gamma", "copula": "gumbel"}, "at most 2000 members"),
        (51, {"frailty": "gamma", "copula": "clayton"}, "at most 50 members"),
        (51, {"copula": phstats.clayton_copula}, "at most 50 members"),
        (11, {"frailty": "gamma", "copula": "fgm"}, "at most 10 members"),
        (2, {"copula": phstats.clayton_copula.rotated(90)}, "have no order"),
        (13, {"copula": "gumbel", "censored": -1}, "at most 12 members"),
        (3, {"frailty": "normal"}, "`frailty` must be one of"),
        (3, {"copula": "clayton", "at_risk": 0.0}, "`at_risk` needs"),
        (3, {"frailty": "gamma", "weights": [1, 2, 1, 1, 1]}, "the same throughout a cluster"),
    ],
)
def test_refusals(size, options, message):
    x, cluster, _ = centres([size, 2])
    with pytest.raises(ValueError, match=message):
        phstats.fit(WEIBULL, x, cluster=cluster, **options)


def test_a_large_sample_starts_from_whole_clusters_and_ends_at_its_own_maximum():
    rng = np.random.default_rng(0)
    cluster = rng.permutation(np.arange(12_000) // 3)
    x = rng.exponential(size=12_000) / rng.gamma(2, 0.5, 4000)[cluster]
    result = phstats.fit(stats.expon, x, cluster=cluster, frailty="gamma")
    sizes = np.bincount(result._fitted.objective.pilot.sample.cluster[0])
    assert set(sizes) == {0, 3}

    def loss(p):
        variance, scale = p
        totals = np.log1p(variance * np.bincount(cluster, x) / scale)
        rising = np.log1p(variance) + np.log1p(2 * variance) - 3 * np.log(scale)
        return -np.sum(rising - (1 / variance + 3) * totals)

    best = optimize.minimize(loss, [0.5, 1], method="Nelder-Mead", options={"xatol": 1e-8})
    assert_allclose([result.params["variance"], result.params["scale"]], best.x, rtol=1e-5)


@pytest.mark.parametrize("tiny", [0, 1e-200])
@pytest.mark.parametrize("copula", ["clayton", "frank"])
def test_a_cluster_whose_events_are_all_at_time_zero(copula, tiny):
    x = np.array([[tiny, np.nan], [tiny, tiny], [1, 0.5], [0.7, tiny]])
    kept, point = ~np.isnan(x), [1.0, 2.0]
    found, near = (
        phstats.likelihood(stats.expon, own[kept], cluster=kept.nonzero()[0], copula=copula)
        for own in (x, x + 1e-12)
    )
    pair = phstats.joint([stats.expon()] * 2, getattr(phstats, f"{copula}_copula")(2).rotated(180))
    assert_allclose(found(point), pair.logpdf(x[1:]).sum(), rtol=1e-12)
    assert_allclose(found.hessian(point), near.hessian(point), rtol=1e-8)
