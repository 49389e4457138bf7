"""The Gaussian, t and skew-conditional copulas, in pairs and with a correlation matrix."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import phstats
from phstats import (
    FitWarning,
    gaussian_copula,
    joint,
    kendall_tau,
    skew_conditional_copula,
    t_copula,
    tail_dependence,
)

from . import one_factor
from .reference import DATA, assert_close

LOADINGS = np.array([0.9, -0.6, 0.3, 0.7, 0.5, -0.8])
RHO = np.outer(LOADINGS, LOADINGS) + np.diag(1 - LOADINGS**2)
both = pytest.mark.parametrize("df", [np.inf, 3.5])


def elliptical(rho, df):
    """The multivariate normal or t law itself, and scipy's."""
    margin = stats.norm() if df == np.inf else stats.t(df)
    copula = gaussian_copula(rho) if df == np.inf else t_copula(rho, df)
    return joint([margin] * len(rho), copula), stats.multivariate_t(shape=rho, df=df)


@pytest.mark.parametrize("name", ["gaussian", "t"])
def test_stored_values(name):
    rows = [row for row in json.loads((DATA / "copulas.json").read_text()) if row["family"] == name]
    theta, x = (np.array([row[key] for row in rows]) for key in ("parameters", "x"))
    dist = joint([stats.expon()] * 2, getattr(phstats, f"{name}_copula")(*theta.T))
    found = {method: getattr(dist, method)(x) for method in ("logpdf", "logcdf", "logsf")}
    for j, key in enumerate(["2_given_1", "1_given_2"]):
        law, own = dist.conditional(**{f"x{j + 1}": x[:, j]}), x[:, 1 - j]
        found |= {f"logcdf_of_{key}": law.logcdf(own), f"logsf_of_{key}": law.logsf(own)}
    for key, values in found.items():
        assert_close(values, [row[key] for row in rows], 1e-10, floor=1)


def test_t_scores_may_overflow():
    """So far out, the copula is homogeneous, and nothing but the level changes."""
    dist, x = joint([stats.expon()] * 2, t_copula(0.5, 2.5)), np.array([100.0, 1500.0, 1e4])
    diagonal, beside = np.c_[x, x], np.c_[x, [0.5] * 3]
    assert_allclose(np.exp(dist.logsf(diagonal) + x), tail_dependence(dist)[1], rtol=1e-9)
    for level in (
        dist.logpdf(diagonal) + x,
        dist.conditional(x1=x).median() - x,
        dist.conditional(x1=1).logsf(x) + 1.4 * x,
        dist.logcdf(beside + 1, lower_limit=beside) + 1.4 * x,
    ):
        assert_allclose(level, level[0], rtol=1e-9)


@pytest.mark.parametrize(
    "dist", [gaussian_copula(0.5), t_copula(0.5, 3), skew_conditional_copula(2)]
)
def test_the_ends_of_the_square(dist):
    u = [[0, 0.5], [1, 0.5], [0, 0], [1, 1], [-1, 2], [np.nan, 0.5]]
    assert_allclose(dist.cdf(u), [0, 0.5, 0, 1, 0, np.nan], rtol=1e-13)
    assert_allclose(dist.sf(u), [0.5, 0, 1, 0, 0, np.nan], rtol=1e-13)


def test_spearmans_rho_at_a_small_df():
    dist = t_copula(0.3, 0.3)
    u = dist.rvs(200_000, random_state=0)
    assert abs(phstats.spearman_rho(dist) - np.corrcoef(u.T)[0, 1]) < 0.006
    assert_allclose(*(phstats.spearman_rho(c) for c in (t_copula(0.3, 1e30), gaussian_copula(0.3))))


@both
def test_a_matrix_gives_the_multivariate_law(df):
    dist, theirs = elliptical(RHO, df)
    x = dist.rvs(3000, random_state=0)
    assert_allclose(dist.logpdf(x[:9]), theirs.logpdf(x[:9]), rtol=1e-12)
    assert_allclose(dist.entropy(), theirs.entropy(), rtol=1e-7)
    assert abs(stats.kendalltau(x[:, 1], x[:, 5])[0] - kendall_tau(dist, pair=(5, 1))) < 0.04
    assert_allclose(kendall_tau(dist, pair=(5, 1)), 2 / np.pi * np.arcsin(0.48))
    point, inf = np.array([0.3, -1.0, 2.0, 0.5, 1.0, -0.2]), np.full(6, np.inf)
    assert_allclose(dist.logsf(point), one_factor.log_box(point, inf, LOADINGS, df), atol=1e-3)
    three = one_factor.log_box(-inf[:3], point[::2], LOADINGS[::2], df)
    assert_allclose(dist.logcdf(np.where([1, 0] * 3, point, inf)), three, rtol=1e-10)


@both
def test_a_component_given_any_others(df):
    joined, margin = elliptical(RHO, df)[0]._joint, stats.t(df)
    logs = dict(zip((5, 0), np.log(-margin.logsf([[-1.0], [2.0]]))))
    target = np.log([-np.log(0.9)])
    with np.errstate(all="ignore"):
        log = joined.dependence.conditional_inverse(3, target, logs, joined.theta)
        assert_allclose(joined.dependence.conditional(3, log, logs, joined.theta), target)
    whole, given = (elliptical(RHO[np.ix_(k, k)], df)[1] for k in ([0, 5, 3], [0, 5]))

    def density(x):
        return whole.pdf([2.0, -1.0, x]) / given.pdf([2.0, -1.0])

    quantile = margin.isf(np.exp(-np.exp(log[0])))
    assert_allclose(integrate.quad(density, -np.inf, quantile)[0], 0.1, rtol=1e-8)


@pytest.mark.parametrize("skew", [-30.0, 0.7])
def test_the_skew_conditional_copula_against_integrals(skew):
    dist = joint([stats.norm()] * 2, skew_conditional_copula(skew))
    nodes, weights = special.roots_sh_legendre(300)
    # The mass of a box lies at one of its corners.
    nodes, steps = special.betainc(3, 3, nodes), weights * stats.beta.pdf(nodes, 3, 3)
    for (a, b), (c, d) in [((0.1, 9), (0.2, 9)), ((1, 1.5), (-1.2, -0.5)), ((-4, -3), (-9, -0.3))]:
        x, y = a + (b - a) * nodes[:, None], c + (d - c) * nodes
        logs = (
            np.log(2)
            + special.log_ndtr(skew * x * y)
            + stats.norm.logpdf([*np.broadcast_arrays(x, y)]).sum(0)
        )
        exact = special.logsumexp(logs, b=np.outer(steps, steps) * (b - a) * (d - c))
        assert_close(dist.logcdf([b, d], lower_limit=[a, c]), exact, 1e-9, floor=1)


@pytest.mark.parametrize("family", [gaussian_copula, t_copula])
@pytest.mark.parametrize("dim", [3, 5])
def test_the_likelihoods_derivatives(family, dim):
    """Five components have their correlations' Hessian summed by the model, and three do not."""
    rng, size = np.random.default_rng(0), 30
    x = np.exp(elliptical(RHO[:dim, :dim], 5)[1].rvs(size, random_state=rng) / 2)
    kind = rng.choice(5, x.shape, p=[0.6, 0.1, 0.1, 0.1, 0.1]) * (
        np.arange(dim) % 4 < 2 + (dim > 3)
    )
    kind[:, -1] = 0
    low = np.select([kind == 1, kind == 4], [-np.inf, np.nan], x)
    upper = np.select([kind == 2, kind == 3, kind == 4], [np.inf, x + 0.3, np.nan], x)
    covariate = rng.normal(size=(size, 1))
    model = joint([stats.lognorm] * dim, family)
    ll = phstats.likelihood(
        model,
        low,
        upper=upper,
        nan_policy="marginal",
        weights=rng.integers(1, 3, size),
        exog=covariate,
        on={"rho13": covariate},
        fixed={"rho23": -0.1},
    )
    usual = {"s": 0.6, "scale": 1.1, "df": 4.0}
    point = np.array([usual.get(name.rstrip("12345"), 0.1) for name in ll.names])
    move = rng.normal(size=len(point)) * 1e-6
    around = np.array([point - move, point + move])
    assert_allclose(2 * ll.gradient(point) @ move, np.diff(ll(around)), rtol=1e-6)
    assert_allclose(
        2 * ll.hessian(point) @ move,
        np.diff(ll.gradient(around), axis=0)[0],
        1e-5,
        1e-11,
    )


def test_normal_margins_give_the_sample_correlations():
    """There are more parameters than rows."""
    x = np.random.default_rng(0).normal(size=(60, 14)).cumsum(axis=1)
    result = joint([stats.norm] * 14, gaussian_copula).fit(x)
    rho = np.corrcoef(x.T)[1, 10]
    assert_allclose(result.params["rho2_11"], rho, rtol=1e-6)
    assert_allclose(result.stderr["rho2_11"], (1 - rho**2) / np.sqrt(60), rtol=1e-4)
    assert "correlations of the first 12" in str(result)
    assert "rho2_11" not in str(result)


def test_a_fit_with_many_censored_components_is_repeatable():
    u = t_copula(np.abs(RHO[:5, :5]), 5).rvs(60, random_state=0)
    first, second = (
        gaussian_copula.fit(np.minimum(v, 0.6), censored=v > 0.6) for v in (u, u[::-1])
    )
    assert (u > 0.6).sum(axis=1).max() == 5
    assert first.success
    assert_allclose(list(first.params.values()), list(second.params.values()), rtol=1e-7)
    rho, _ = first
    assert rho[1, 3] == rho[3, 1] == first.params["rho24"]


def test_held_correlations_leave_a_narrow_range_for_the_rest():
    u = gaussian_copula(0.2, dim=3).rvs(50, random_state=0)
    result = gaussian_copula.fit(u, fixed={"rho12": 0.99, "rho13": -0.99})
    assert result.success
    assert -1 < result.params["rho23"] < -0.96
    with pytest.raises(ValueError, match="correlation matrix"):
        gaussian_copula.fit(np.c_[u, u[::-1, 0]], fixed={"rho12": 0.9, "rho13": 0.9, "rho23": 0})


U = gaussian_copula(0.5).rvs(300, random_state=3)


@pytest.mark.parametrize(
    ("family", "u", "limit"),
    [
        (t_copula, U, "tends to the Gaussian"),
        (gaussian_copula, np.c_[U[:, 0], 1 - U[:, 0]], "perfect negative dependence"),
        (skew_conditional_copula, U[:, [0, 0]], "same side of their medians"),
    ],
)
def test_edges_name_their_limit(family, u, limit):
    with pytest.warns(FitWarning):
        assert limit in family.fit(u).message


def test_collinear_components_are_named_as_the_cause():
    z = special.ndtri(U)
    with pytest.warns(FitWarning):
        result = joint([stats.norm] * 3, gaussian_copula).fit(np.c_[z, z.sum(axis=1)])
    assert not result.success
    assert "singular" in result.message


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gaussian_copula(1.0), r"`rho` must be in \(-1, 1\)"),
        (lambda: t_copula(0.5, 0), "`df` must be in"),
        (lambda: gaussian_copula(-0.6, dim=3), "positive definite"),
        (lambda: gaussian_copula([[1, 0.5], [0.4, 1]]), "symmetric"),
        (lambda: gaussian_copula([[2, 0.5], [0.5, 1]]), "ones on its diagonal"),
        (lambda: gaussian_copula([[1, np.nan], [np.nan, 1]]), "finite"),
        (lambda: gaussian_copula(RHO[:2]), "square"),
        (lambda: gaussian_copula(RHO, dim=3), "`dim` is 3"),
        (lambda: gaussian_copula(0.5, dim=13).sf([0.5] * 13), "at most 12"),
        (lambda: skew_conditional_copula(1, dim=3), "at most 2"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_the_main_papers_rivals():
    x = phstats.datasets.boards()
    with pytest.warns(FitWarning):
        fits = {"BPHN": phstats.bphn.fit(x)}
    fits["BVSNC"] = joint([stats.norm] * 2, skew_conditional_copula).fit(x)
    fits["BVBS"] = joint([stats.fatiguelife] * 2, skew_conditional_copula).fit(x)
    fits["normal"] = joint([stats.norm] * 2, gaussian_copula).fit(x)
    table = phstats.compare(fits).to_frame()
    assert_allclose(table["aic"], [817.06, 825.08, 835.80, 842.98], atol=0.005)
