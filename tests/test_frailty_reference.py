"""Frailty-copula models against stored values and the identities that tie them to others."""

import numpy as np
import pytest
from scipy import stats

from phstats import bphf, frailty_copula, kendall_tau, pareto_copula

from .frailty_cases import log_box, unit
from .reference import EXTENSIONS, assert_close

ROWS = [row for row in EXTENSIONS if row["model"].startswith("frailty_copula")]


def translate(name, given):
    """The name and parameters of a frailty that a row gives in its textbook form."""
    if name == "gamma":
        return name, {
            "variance": 1 / given["shape"],
            "frailty_scale": given["shape"] * given["scale"],
        }
    if name == "stable":
        return name, {"index": given["alpha"]}
    if name == "invgauss":
        return "inverse-gaussian", {"variance": given["eta"]}
    mu, sigma = given["mu"], given["sigma"]
    if name == "lognormal":
        return name, {"sigma2": sigma**2, "frailty_scale": np.exp(mu)}
    name, law = {
        "truncnorm_at_mu": ("truncated-normal", stats.halfnorm(mu, sigma)),
        "truncnorm_at_0": (
            "zero-truncated-normal",
            stats.truncnorm(-mu / sigma, np.inf, mu, sigma),
        ),
        "foldnorm": ("folded-normal", stats.foldnorm(abs(mu) / sigma, scale=sigma)),
    }[name]
    return name, {"ratio": mu / sigma, "frailty_scale": law.mean()}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["model"][15:])
def test_stored_values(row):
    _, name, copula = row["model"].split("/")
    frailty, values = translate(name, row["parameters"])
    values |= {key: value for key, value in row["parameters"].items() if key == "theta"}
    if row["quantity"] == "kendall_tau":
        assert_close(kendall_tau(unit(frailty, copula, **values)), row["value"])
        return
    x, observed = row["point"]["x"], [bool(flag) for flag in row["point"]["observed"]]
    if len(x) == 1:
        found = unit(frailty, copula, **values).marginal(0).logsf(x)
    elif row["quantity"] == "loglik":
        found = log_box(unit(frailty, copula, len(x), **values), x, observed)
    else:
        found = getattr(unit(frailty, copula, len(x), **values), row["quantity"])(x)
    assert_close(found, row["value"])


def test_gamma_with_independence_is_bphf():
    alphas, alpha = np.array([2.0, 0.5]), 1.5
    x = np.array([[0.3, 0.9], [1e-5, 4.0], [4.0, 15.0]])
    # The baseline with cumulative hazard alpha * expm1(alpha_j * t / alpha) is Gompertz's.
    family = frailty_copula([stats.gompertz] * 2)
    ours, theirs = (
        family(alpha, alpha, 1 / alpha, scale=alpha / alphas),
        bphf(stats.expon)(*alphas, alpha),
    )
    for method in ("logpdf", "logsf", "logcdf"):
        assert_close(getattr(ours, method)(x), getattr(theirs, method)(x))


def test_clayton_alone_is_the_pareto_copula():
    ours = frailty_copula([stats.uniform()] * 3, None, "clayton")(theta=4)
    u = np.array([[0.3, 0.9, 0.5], [1e-9, 1e-8, 0.2]])
    for method in ("logpdf", "logsf", "logcdf"):
        assert_close(getattr(ours, method)(u), getattr(pareto_copula(0.25, 3), method)(u), 1e-14)


def test_stable_with_gumbel_is_gumbel():
    ours = unit("stable", "gumbel", 4, index=0.6, theta=1.5)
    theirs = frailty_copula([stats.weibull_min(0.6)] * 4, None, "gumbel")(2.5)
    x = np.array([[0.3, 0.9, 0.5, 2.0], [1e-9, 1e-8, 0.2, 50]])
    for method in ("logpdf", "logsf", "logcdf"):
        assert_close(getattr(ours, method)(x), getattr(theirs, method)(x))


def test_an_overflowing_baseline_is_refused_where_probability_remains():
    family = frailty_copula([stats.weibull_min(100)] * 2)
    heavy, light, x = family(variance=100), family(variance=0.1), [1.0, 1e4]
    for method in (heavy.sf, heavy.pdf, heavy.cdf, heavy.marginal(1).sf):
        with pytest.raises(ValueError, match="overflows"):
            method(x)
    assert_close(heavy.sf([1.0, 1e3]), 1e302**-0.01)
    assert light.sf(x) == 0
    assert_close(light.cdf(x), light.marginal(0).cdf(1.0))
