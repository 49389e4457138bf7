"""Fits of frailty-copula models: recovery, edges, confounding, clusters and published results."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from phstats import FitWarning, datasets, frailty_copula, kendall_tau

from . import frailty_oracle as oracle
from .fitting import edges_allowed
from .frailty_cases import COPULAS, FRAILTIES, PAIRS
from .reference import assert_close
from .resampling_cases import right_censored

WEIBULLS = [stats.weibull_min] * 2


def censor(x, share=0.2):
    return right_censored(x, np.quantile(x, 1 - share, axis=0))


def assert_recovered(result, truth):
    assert result.success
    assert not result.at_boundary
    for name in result.free:
        assert abs(result.params[name] - truth[name]) < 3.5 * result.stderr[name], name


@pytest.mark.parametrize(("frailty", "copula"), PAIRS)
def test_fits_recover_the_parameters(frailty, copula):
    # Weibull shapes would absorb a stable frailty's index under Gumbel's copula.
    confounded = (frailty, copula) == ("stable", "gumbel")
    family = frailty_copula([stats.lognorm] * 2 if confounded else WEIBULLS, frailty, copula)
    dist = family(1.5, 0.8, **FRAILTIES[frailty], **COPULAS[copula], scale=[2, 5])
    n = 1000 if copula == "clayton" or frailty == "lognormal" else 4000
    assert_recovered(family.fit(**censor(dist.rvs(n, random_state=1))), dist.params)


@pytest.mark.parametrize("frailty", [name for name in FRAILTIES if name])
def test_pairs_without_a_frailty_end_at_its_edge(frailty):
    # Slightly negative dependence, so that no frailty helps by chance.
    x = frailty_copula(WEIBULLS, None, "fgm").rvs(1.5, 0.8, -0.5, size=300, random_state=0)
    data = censor(x)
    data["censored"][0] = True
    with pytest.warns(FitWarning, match="edge"):
        result = frailty_copula(WEIBULLS, frailty).fit(**data)
    assert result.success
    assert result.at_boundary == tuple(FRAILTIES[frailty])
    assert "the frailty vanishes" in result.message
    assert np.isnan(result.stderr[result.at_boundary[0]])
    alone = 0.0
    for column, flags in zip(data["x"].T, data["censored"].T):
        sample = stats.CensoredData.right_censored(column, flags)
        law = stats.weibull_min(*stats.weibull_min.fit(sample, floc=0))
        alone += np.where(flags, law.logsf(column), law.logpdf(column)).sum()
    assert abs(result.loglik - alone) < 1e-2
    assert kendall_tau(result) < 1e-4
    assert_close(np.median(result.predict_frailty()), 1.0, 1e-3)
    assert np.isfinite(result.dist.rvs(10, random_state=0)).all()


def test_fgm_leaves_a_bound_at_which_one_row_is_nearly_impossible():
    family = frailty_copula(WEIBULLS, None, "fgm")
    x = family.rvs(8, 8, -1, size=300, random_state=0)
    x[0] = 0.003
    result = family.fit(x, start={"theta": -1})
    assert result.success
    assert result.loglik >= max(family.fit(x, fixed={"theta": t}).loglik for t in (-0.9, -0.7))


@edges_allowed
@pytest.mark.parametrize(
    ("frailty", "copula", "start"),
    [
        ("inverse-gaussian", "gumbel", {"variance": 20, "theta": 1.02}),
        ("inverse-gaussian", "fgm", {"variance": 3, "theta": -0.9}),
        ("stable", "fgm", {"index": 0.6, "theta": -0.9}),
    ],
)
def test_a_maximum_with_a_strong_frailty_and_a_weak_copula_is_found(frailty, copula, start):
    family = frailty_copula(WEIBULLS, frailty, copula)
    x = family.rvs(
        1.5, 0.8, **FRAILTIES[frailty], **COPULAS[copula], size=(100, 50), random_state=1
    )
    data = {"samples": np.minimum(x, 2), "censored": x > 2}
    gains = family.fit_many(**data, start=start).loglik - family.fit_many(**data).loglik
    assert np.count_nonzero(~(gains < 1e-3)) <= 1


def test_a_gamma_frailtys_scale_is_confounded_with_the_baselines():
    family = frailty_copula(WEIBULLS)
    x = family.rvs(1.5, 0.8, 0.6, size=500, random_state=2)
    with pytest.warns(FitWarning, match="cannot identify"):
        result = family.fit(x, start={"frailty_scale": 2})
    assert set(result.unidentified) == {"frailty_scale", "scale1", "scale2"}
    assert all(np.isnan(result.stderr[name]) for name in result.unidentified)
    identified = family.fit(x)
    assert_close(result.loglik, identified.loglik)
    assert_close(result.stderr["variance"], identified.stderr["variance"], 1e-4)


def test_known_baselines_identify_both_gamma_parameters():
    family = frailty_copula([stats.weibull_min(1.5), stats.expon(scale=3)])
    dist = family(variance=0.6, frailty_scale=2.5)
    result = family.fit(dist.rvs(1000, random_state=3), start={"frailty_scale": 1})
    assert result.free == ("variance", "frailty_scale")
    assert_recovered(result, dist.params)


def test_stable_gumbel_and_weibull_shapes_are_confounded():
    family = frailty_copula(WEIBULLS, "stable", "gumbel")
    x = family.rvs(1.5, 0.8, 0.7, 1.6, size=500, random_state=4)
    with pytest.warns(FitWarning, match="cannot identify"):
        result = family.fit(x)
    assert set(result.unidentified) == {"c1", "c2", "index", "theta"}
    plain, p = frailty_copula(WEIBULLS, None, "gumbel").fit(x), result.params
    assert_close(result.loglik, plain.loglik)
    assert_close(p["theta"] / p["index"], plain.params["theta"], 1e-5)
    assert_close(p["c1"] * p["index"], plain.params["c1"], 1e-5)


def test_profile_interval_of_a_negative_ratio():
    family = frailty_copula([stats.expon] * 2, "zero-truncated-normal")
    x = family.rvs(-0.5, size=3000, random_state=0)
    result = family.fit(x)
    assert result.params["ratio"] < 0
    for limit in result.confint()["ratio"]:
        deviance = 2 * (result.loglik - family.fit(x, fixed={"ratio": limit}).loglik)
        assert_close(deviance, stats.chi2.ppf(0.95, 1), 1e-3)


def uneven_clusters(dist, count, rng):
    x = dist.rvs(count, random_state=rng)
    sizes = rng.integers(1, dist.dim + 1, count)
    return np.where(np.arange(dist.dim) < sizes[:, None], x, np.nan)


def test_uneven_gamma_clusters_have_the_textbook_likelihood():
    rng = np.random.default_rng(5)
    family = frailty_copula([stats.expon] * 12)
    x = uneven_clusters(family(0.6, scale=2), 300, rng)
    events = x < 5
    x = np.minimum(x, 5)
    result = family.fit(x, censored=x >= 5, shared=True, nan_policy="marginal")
    assert_recovered(result, {"variance": 0.6, "scale": 2})
    shape, rate = 1 / result.params["variance"], 1 / result.params["scale"]
    count, total = events.sum(axis=1), rate * np.nansum(x, axis=1)
    terms = special.gammaln(shape + count) - special.gammaln(shape) + count * np.log(rate / shape)
    assert_close(result.loglik, np.sum(terms - (shape + count) * np.log1p(total / shape)))
    assert_close(result.predict_frailty(), (shape + count) / (shape + total))


@pytest.mark.parametrize(
    ("frailty", "copula"),
    [("lognormal", "gumbel"), ("inverse-gaussian", "clayton"), ("stable", "independence")],
)
def test_uneven_clusters_follow_the_smaller_models(frailty, copula):
    values = FRAILTIES[frailty] | COPULAS[copula]
    family = frailty_copula([stats.expon] * 4, frailty, copula)
    x = uneven_clusters(family(**values), 300, np.random.default_rng(6))
    result = family.fit(x, shared=True, nan_policy="marginal")
    assert_recovered(result, values | {"scale": 1})
    found, sizes = {name: result.params[name] for name in result.free}, np.isfinite(x).sum(axis=1)
    total = family(**found).marginal(0).logpdf(x[sizes == 1, 0]).sum()
    for size in (2, 3, 4):
        smaller = frailty_copula([stats.expon] * size, frailty, copula)
        total += smaller.logpdf(x[sizes == size, :size], **found).sum()
    assert_close(result.loglik, total)


def given_frailty(copula, theta, x, observed):
    """A pair's likelihood at a frailty of 1, from the copula's textbook derivatives."""
    u, v = np.exp(-x)
    if copula == "clayton":
        total = np.exp(theta * x).sum() - 1
        powers = np.exp(theta * x[observed]).prod()
        return (1 + theta * observed.all()) * powers * total ** (-1 / theta - observed.sum())
    if copula == "gumbel":
        radius = np.sum(x**theta) ** (1 / theta)
        shares = np.prod((x[observed] / radius) ** (theta - 1))
        return np.exp(-radius) * shares * (1 + (theta - 1) / radius * observed.all())
    return u * v * (1 + theta * np.prod(1 - (1 + observed) * [u, v]))


@pytest.mark.parametrize(("frailty", "copula"), [pair for pair in PAIRS if pair[0]])
def test_predicted_frailty_is_the_posterior_mean(frailty, copula):
    family = frailty_copula([stats.expon] * 2, frailty, copula)
    values = FRAILTIES[frailty] | COPULAS[copula] | ({"index": 0.5} if frailty == "stable" else {})
    x = np.array([[0.3, 1.1], [2.0, 0.4], [0.2, 0.7], [1.5, 1.4]])
    observed = np.array([[1, 1], [1, 0], [0, 1], [0, 0]], bool)
    result = family.fit(x, censored=~observed, fixed=values | {"scale2": 1.0})
    law = oracle.frailty_law(frailty, values[next(iter(FRAILTIES[frailty]))])
    z = law.support()[0] + np.exp(np.linspace(-25, 5, 400))
    prior, hazards = law.pdf(z) * (z - law.support()[0]), x / [result.params["scale1"], 1.0]
    for row, seen, found in zip(hazards, observed, result.predict_frailty()):
        with np.errstate(over="ignore", invalid="ignore"):
            terms = [given_frailty(copula, values.get("theta", 0), v * row, seen) for v in z]
        posterior = prior * z ** seen.sum() * np.nan_to_num(terms)
        expected = integrate.trapezoid(z * posterior) / integrate.trapezoid(posterior)
        assert_close(found, expected, 1e-8)


#: Estimate and standard error, from a likelihood written in R with a numerical Hessian. The rate
#: is that of H = rate * t**c. R's parfm publishes the first log-likelihood, as -333.248.
KIDNEY = [
    (
        stats.expon,
        -333.2481136,
        0.02532243943,
        {
            "variance": (0.3008745329, 0.1565877982),
            "female": (-1.484760406, 0.3984979706),
            "age": (0.004789814733, 0.01094327817),
        },
    ),
    (
        stats.weibull_min,
        -332.1878178,
        0.01289978181,
        {
            "variance": (0.510189696, 0.2572032778),
            "c": (1.2155532, 0.1591213134),
            "female": (-1.911648658, 0.5394502987),
            "age": (0.007114809382, 0.01239972134),
        },
    ),
]


@pytest.mark.parametrize(("baseline", "loglik", "rate", "expected"), KIDNEY)
def test_kidney(baseline, loglik, rate, expected):
    data = datasets.kidney()
    exog = [pd.DataFrame({"female": data["female"], "age": age}) for age in data["age"].T]
    result = frailty_copula([baseline] * 2).fit(
        data["time"], censored=~data["event"], exog=exog, effect="hazard", shared=True
    )
    assert abs(result.loglik - loglik) < 1e-6
    assert_close(result.params["scale"] ** -result.params.get("c", 1), rate, 1e-6)
    for name, (estimate, stderr) in expected.items():
        assert_close(result.params[name], estimate, 1e-6)
        assert_close(result.stderr[name], stderr, 1e-5)


def test_truncation_does_not_change_a_rows_frailty():
    times = np.array([[1.5, 2.0], [3.0, 1.1]])
    fixed = {"variance": 1, "scale1": 1, "scale2": 1}
    result = frailty_copula([stats.expon] * 2).fit(times, entry=1, fixed=fixed)
    np.testing.assert_allclose(result.predict_frailty(), 3 / (1 + times.sum(axis=1)))
