"""Errors that do not rest on the model: robust, clustered, weighted and from ranks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import pareto_copula

from .fitting import assert_same_fit

RNG = np.random.default_rng(0)
U = RNG.normal(size=120)
Y = 1 + U + RNG.normal(size=120) * np.exp(U / 2)


@pytest.mark.parametrize("weights", [None, RNG.uniform(0.1, 5, 120)], ids=["plain", "sampling"])
@pytest.mark.parametrize("cluster", [None, RNG.integers(0, 30, 120)], ids=["rows", "clusters"])
def test_least_squares_has_whites_errors(cluster, weights):
    w, design = np.ones(120) if weights is None else weights, np.c_[np.ones(120), U]
    bread = np.linalg.inv(design.T * w @ design)
    scores = design * (w * (Y - design @ bread @ (design.T * w) @ Y))[:, None]
    if cluster is not None:
        scores = np.array([scores[cluster == k].sum(axis=0) for k in range(30)])
    chosen = {"cov_type": "robust"} if cluster is None and weights is None else {}
    result = phstats.fit(stats.norm, Y, exog={"u": U}, weights=weights, cluster=cluster, **chosen)
    expected = np.sqrt((bread @ scores.T @ scores @ bread).diagonal())
    assert_allclose([result.stderr["loc"], result.stderr["u"]], expected, rtol=1e-5)


def test_frequencies_are_rows_in_robust_errors_too():
    counts = RNG.integers(0, 4, 120)
    weighted = phstats.fit(stats.logistic, Y, weights=counts, cov_type="robust")
    assert_same_fit(weighted, phstats.fit(stats.logistic, Y.repeat(counts), cov_type="robust"))


def test_the_unit_of_sampling_weights_does_not_matter():
    x, weights = [2, 3, 5, 6, 8, 11, 13, 17], np.array([1, 3, 2, 1, 3, 2, 1, 3])
    for unit in (1 / 16, 1000.1):
        result = phstats.fit(stats.weibull_min, x, weights=weights * unit, floc=0)
        assert_allclose(result.stderr["scale"], 2.3173, atol=1e-3)  # R's survreg


@pytest.mark.parametrize("shift", [0, 0.5])
def test_errors_from_ranks_match_the_spread(shift):
    u = pareto_copula.rvs(0.5, size=(400, 200), random_state=1)
    results = pareto_copula.fit_many((stats.rankdata(u, axis=1) - shift) / (201 - 2 * shift))
    assert_allclose(results.stderr["alpha"].mean(), results.params["alpha"].std(), rtol=0.12)
    assert pareto_copula.fit_many(u[:3]).method == "ml"


def test_ranks_from_raw_data():
    x = stats.norm.ppf(pareto_copula.rvs(0.5, size=200, random_state=2)).round(1)
    result = pareto_copula.fit(x, method="ranks")
    assert_same_fit(result, pareto_copula.fit(stats.rankdata(x, axis=0) / 201))
    assert_allclose(result.bootstrap(200, rng=1).stderr["alpha"], result.stderr["alpha"], rtol=0.25)
    counts = np.arange(200) % 3
    weighted = pareto_copula.fit(x, method="ranks", weights=counts)
    assert_same_fit(weighted, pareto_copula.fit(x.repeat(counts, axis=0), method="ranks"))
    with pytest.raises(ValueError, match="complete rows"):
        pareto_copula.fit(x, method="ranks", censored=x > 1)
    with pytest.raises(ValueError, match="a copula alone"):
        phstats.bphn.fit(x, method="ranks")


def test_one_cluster_gives_no_errors_of_zero():
    with pytest.raises(ValueError, match="one label"):
        phstats.fit(stats.norm, [1.0, 2, 4, 7], cluster=["a"] * 4)
