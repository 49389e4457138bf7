import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import optimize, stats

import phstats
from phstats import bphn, bpn, plotting
from phstats._inference.diagnostics.empirical import product_limit, turnbull

from . import resampling_cases as cases
from .fitting import edges_allowed
from .resampling_cases import BY_ROWS_ONLY, NORMALS, SIMULABLE, fit_of, right_censored

matplotlib.use("agg")


@pytest.fixture
def ax():
    return Figure().subplots()


def curve(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_xydata().T


@pytest.mark.parametrize("case", SIMULABLE + BY_ROWS_ONLY)
def test_every_kind_of_fit_has_a_panel_in_which_the_data_follow_the_law(case):
    result = fit_of(case)
    axes = result.plot(figure=Figure()).axes
    assert all(np.isfinite(line.get_xydata()).all() for ax in axes for line in ax.lines)
    survivals = [ax for ax in axes if ax.get_ylabel() == "survival"]
    assert len(survivals) == (case is not cases.truncated_pairs) * result._fitted.model.dim
    for ax in survivals:
        (x, data), fit = (line.get_xydata().T for line in ax.lines)
        assert np.median(np.abs(data - np.interp(x, *fit))) < 0.04


@edges_allowed
def test_an_edge_fit_renders_with_its_names_as_text():
    names = [r"$\nonsense{$", "_b$"]
    figure = bphn.fit(pd.DataFrame(phstats.datasets.boards(), columns=names)).plot()
    figure.savefig(io.BytesIO(), dpi=30)
    pyplot.close(figure)
    assert [figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()] == names


def test_survival_and_qq_use_kaplan_meier(ax):
    rng = np.random.default_rng(1)
    data = right_censored(rng.normal(size=60).round(1), rng.normal(1, 1, 60).round(1))
    result = phstats.fit(stats.norm, **data)
    estimate = stats.ecdf(stats.CensoredData.right_censored(*data.values())).sf
    assert plotting.survival(result, ax=ax) is ax
    times, levels = curve(ax, "Kaplan-Meier")[:, 2:-1:2]
    assert_allclose(levels, estimate.evaluate(times), atol=1e-12)
    x, fitted = curve(ax, "fit")
    assert_allclose(fitted, stats.norm.sf(x, *result))
    ax.clear()
    quantiles, times = curve(plotting.qq(result, ax=ax), "Kaplan-Meier")
    middles = (estimate.evaluate(times) + estimate.evaluate(times - 0.01)) / 2
    assert_allclose(quantiles, stats.norm.isf(middles, *result))


@pytest.mark.parametrize("log", [False, True])
def test_bars_and_curve_are_densities_on_either_axis(ax, log):
    result = phstats.fit(stats.lognorm, np.random.default_rng(1).lognormal(size=500), floc=0)
    x, fitted = curve(plotting.density(result, log=log, ax=ax), "fit")
    heights, edges, _ = ax.patches[0].get_data()
    assert_allclose(heights @ np.diff(np.log(edges) if log else edges), 1)
    assert_allclose(fitted, stats.lognorm.pdf(x, *result) * (x if log else 1))
    assert plotting.qq(result, ax=Figure().subplots()).get_yscale() == "log"


def test_a_regression_is_shown_by_its_residuals(ax):
    rng = np.random.default_rng(1)
    exog = rng.normal(size=50)
    y = 3 * exog + rng.normal(size=50)
    result = phstats.fit(stats.norm, y, exog=exog)
    shown = curve(plotting.qq(result, exog=[2], ax=ax), "data")[1]
    assert_allclose(shown, np.sort(y + result.params["exog1"] * (2 - exog)))


@pytest.mark.parametrize(
    "dist", [bphn(0.5, 2, 0.5), bpn(0.5, 2, 0.5), phstats.joint([stats.lognorm] * 3)(1, 1, 2, 1)]
)
def test_a_contour_holds_its_probability(ax, dist, monkeypatch):
    monkeypatch.setattr(ax, "clabel", lambda *args, **kwds: None)  # labels cut the lines
    assert plotting.contour(dist, (-1, 0), levels=0.8, ax=ax) is ax
    (path,) = ax.collections[0].get_paths()
    inside = path.contains_points(dist.rvs(20_000, random_state=1)[:, [-1, 0]])
    assert_allclose(inside.mean(), 0.8, atol=0.015)


@pytest.mark.parametrize("family", [bphn, bpn])
def test_bands_are_conditional_quantiles(ax, family):
    dist = family(0.5, 2, 0.5, loc=(1, 2), scale=(3, 4))
    x, median = curve(plotting.conditional_quantiles(dist, (1, 0), levels=0.8, ax=ax), "median")
    assert_allclose(median, dist.conditional(x2=x).median())
    x, ends = ax.collections[0].get_paths()[0].vertices.T
    assert_allclose(abs(dist.conditional(x2=x).cdf(ends) - 0.5), 0.4)


def test_the_profile_meets_its_line_at_the_interval(ax):
    result = fit_of(cases.missing)
    assert plotting.profile(result, "alpha", level=0.9, ax=ax) is ax
    heights = np.interp(result.confint(0.9)["alpha"], *ax.lines[0].get_xydata().T)
    assert_allclose(heights, curve(ax, "90% interval")[1], atol=0.02)


def test_turnbull_spreads_mass_as_in_a_worked_example():
    """The likelihood is p^2 (p + q) q, on (0, 1] and (2, 3]."""
    low, high = np.array([[0.0, 1], [0, 3], [2, 4]]).T
    found = turnbull(low, high, np.array([2.0, 1, 1]), np.full(3, -np.inf))
    assert_allclose(found, [[0, 2], [1, 3], [2 / 3, 1 / 3]], atol=1e-6)


def test_turnbull_is_isotonic_regression_on_current_status_data():
    rng = np.random.default_rng(1)
    visits = np.sort(rng.normal(size=100))
    failed = rng.normal(size=100) < visits
    ends = np.where(failed, -np.inf, visits), np.where(failed, visits, np.inf)
    _, high, masses = turnbull(*ends, np.ones(100), np.full(100, -np.inf))
    assert_allclose(
        (high <= visits[:, None]) @ masses, optimize.isotonic_regression(failed).x, atol=5e-3
    )


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.tuples(*[st.integers(1, 6)] * 3, st.booleans()), max_size=12))
def test_turnbull_is_kaplan_meier_under_right_censoring_and_truncation(rows):
    entry, length, weights, event = np.array([(0, 20, 5, True), *rows], float).T
    x, event = entry + length, event > 0
    times, shares = product_limit(x, event, weights, entry)
    _, high, masses = turnbull(x, np.where(event, x, np.inf), weights, entry)
    assert_allclose([masses[high > t].sum() for t in times], np.cumprod(1 - shares), atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plotting.qq((0, 1)), "result of a `fit`"),
        (lambda: plotting.qq(fit_of(cases.missing), 2), "counted from 0"),
        (lambda: plotting.qq(fit_of(cases.missing), log=True), "positive values"),
        (lambda: plotting.qq(fit_of(cases.missing), exog=[1]), "no covariates"),
        (lambda: plotting.qq(fit_of(cases.hazard_regression), exog=[1, 2]), "single row"),
        (lambda: plotting.survival(fit_of(cases.truncated_pairs)), "truncated joint sample"),
        (lambda: plotting.contour(fit_of(cases.univariate)), "two components"),
        (lambda: plotting.contour(NORMALS(1), (0, "x1")), "two different"),
        (lambda: plotting.contour(NORMALS(1), levels=95), "`levels`"),
        (lambda: plotting.profile(fit_of(cases.two_stage), "alpha"), "maximum likelihood only"),
    ],
)
def test_bad_requests_are_refused_before_a_figure_opens(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
    assert not pyplot.get_fignums()


def test_without_matplotlib_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for call in (fit_of(cases.univariate).plot, lambda: plotting.contour(NORMALS(1))):
        with pytest.raises(ImportError, match=r"phstats\[plot\]"):
            call()


@pytest.mark.parametrize("seed", range(4))
def test_turnbull_has_no_false_plateau_under_censoring_and_double_truncation(seed, ax):
    rng, law = np.random.default_rng(seed), stats.weibull_min(1.5, scale=10)
    t, entry = law.rvs(600, random_state=rng), rng.uniform(0, 8, 600)
    cutoff, lost = entry + rng.uniform(5, 25, 600), entry + rng.exponential(15, 600)
    t, entry, cutoff, lost = np.array([t, entry, cutoff, lost])[:, (entry < t) & (t <= cutoff)]
    result = phstats.fit(
        stats.weibull_min, np.minimum(t, lost), censored=lost < t, entry=entry, cutoff=cutoff
    )
    x, survival = curve(plotting.survival(result, ax=ax), "Turnbull")
    assert_allclose(survival, law.sf(x), atol=0.1)
