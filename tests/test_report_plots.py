"""The pictures for a report hold the figures that they claim to."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import plotting

from . import resampling_cases as cases
from .resampling_cases import WEIBULLS, fit_of, right_censored

RNG = np.random.default_rng(1)
EXOG = pd.DataFrame({"arm": RNG.integers(0, 2, 1000), r"$\age{$": RNG.normal(size=1000)})
DATA = right_censored(RNG.weibull(1.5, 1000) * np.exp(EXOG @ [0.5, 0.4]), RNG.uniform(1, 3, 1000))
RESULT = phstats.fit(stats.weibull_min, **DATA, exog=EXOG, floc=0)


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_group_has_its_kaplan_meier_curve_and_its_mean_fitted_curve(ax):
    plotting.survival(RESULT, by="arm", ax=ax)
    assert legend(ax) == ["arm = 0", "arm = 1", "Kaplan-Meier"]
    for arm in (0, 1):
        rows = EXOG.arm == arm
        steps, (x, fit) = (line.get_xydata().T for line in ax.lines[2 * arm : 2 * arm + 2])
        data = stats.CensoredData.right_censored(*(column[rows] for column in DATA.values()))
        assert_allclose(steps[1, 2:-1:2], stats.ecdf(data).sf.evaluate(steps[0, 2:-1:2]))
        assert_allclose(fit, RESULT.predict(EXOG[rows]).sf(x[:, None]).mean(axis=1), atol=1e-3)
        assert x[-1] == DATA["x"][rows].max()


def test_a_groups_hazard_is_that_of_its_survivors(ax):
    plotting.hazard(RESULT, by=np.where(EXOG.arm, "_b", "$a{$"), ax=ax)
    assert legend(ax)[:2] == ["$a{$", "_b"]
    (edges, rates), (x, fit) = (line.get_xydata().T for line in ax.lines[2:])
    dist = RESULT.predict(EXOG[EXOG.arm == 1])
    assert_allclose(fit, dist.pdf(x[:, None]).sum(1) / dist.sf(x[:, None]).sum(1), rtol=0.01)
    assert_allclose(np.mean(rates / np.interp(edges, x, fit), where=edges > 0.2), 1, atol=0.15)
    ax.figure.savefig(io.BytesIO(), dpi=20)


@pytest.mark.parametrize(
    "hide",
    [
        lambda gaps: np.ma.array(EXOG.arm.to_numpy(), mask=gaps),
        lambda gaps: EXOG.arm.astype("Int64").mask(gaps),
        lambda gaps: EXOG.arm.mask(gaps),
    ],
)
def test_a_row_with_no_label_or_value_is_left_out_of_a_picture(hide):
    gaps = DATA["x"] > 0.8
    left, right = Figure().subplots(2)
    assert legend(plotting.survival(RESULT, by=hide(gaps), ax=left)) == ["0", "1", "data"]
    assert max(line.get_xdata().max() for line in left.lines) == DATA["x"][~gaps].max()
    plotting.residuals(RESULT, against=hide(gaps), rng=0, ax=right)
    assert len(right.collections[0].get_offsets()) == (~gaps).sum()


def test_moved_data_are_not_called_kaplan_meier(ax):
    assert legend(plotting.survival(RESULT, ax=ax)) == ["fit", "adjusted data"]


def test_competing_risks_get_no_kaplan_meier_curve(ax):
    x = WEIBULLS.rvs(2, 1, 0.3, size=200, random_state=1)
    result = WEIBULLS.fit(**right_censored(x, x[:, 1:]))
    with pytest.raises(ValueError, match="column 1 censors column 0"):
        plotting.survival(result, 0, ax=ax)
    assert legend(plotting.survival(result, 1, ax=ax)) == ["fit", "data"]


def test_a_forest_shows_the_tables_ratios(ax):
    plotting.forest(RESULT, level=0.9, ax=ax).figure.savefig(io.BytesIO(), dpi=20)
    table = RESULT.to_frame(level=0.9).loc[list(EXOG)]
    assert [text.get_text() for text in ax.get_yticklabels()] == list(EXOG)
    assert_allclose(ax.lines[1].get_xdata(), table["ratio"])
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    assert_allclose(ends, table[["ratio_low", "ratio_high"]])


def test_a_weibull_fit_is_on_weibull_paper(ax):
    plotting.probability(phstats.fit(stats.weibull_min, **DATA, floc=0), ax=ax)
    levels = np.array([float(text.get_text()[:-1]) / 100 for text in ax.get_yticklabels()])
    assert (ax.get_xscale(), ax.get_yscale(), len(levels) > 5) == ("log", "log", True)
    assert_allclose(np.corrcoef(np.log(ax.get_yticks()), np.log(-np.log1p(-levels))), 1)


def test_residual_plots(ax):
    plotting.residuals(RESULT, rng=1, ax=ax)
    x, y = np.concatenate([dots.get_offsets() for dots in ax.collections]).T
    assert_allclose(np.sort(y), np.sort(RESULT.residuals(rng=1)))
    assert_allclose(np.sort(x), stats.norm.ppf((np.arange(1000) + 0.5) / 1000))
    ax.clear()
    x, y = plotting.residuals(RESULT, kind="cox-snell", ax=ax).lines[0].get_xydata().T
    assert_allclose(x[x < 1.5], y[x < 1.5], atol=0.15)
    ax.clear()
    without = phstats.fit(stats.weibull_min, **DATA, floc=0)
    plotting.residuals(without, kind="martingale", against=EXOG.arm, ax=ax)
    means = pd.Series(without.residuals("martingale")).groupby(EXOG.arm).mean()
    assert_allclose(ax.containers[0].lines[0].get_ydata().astype(float), means)


@pytest.mark.parametrize("family", [phstats.bphn, phstats.bpn])
def test_a_survival_contour_has_its_value(ax, family):
    dist = family(0.5, 2, 0.5)
    plotting.contour(dist, (1, 0), of="sf", levels=[0.05], ax=ax)
    (path,) = ax.collections[0].get_paths()
    assert_allclose(dist.sf(path.vertices[:, ::-1]), 0.05, rtol=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plotting.survival(RESULT, by="sex"), "covariates are"),
        (lambda: plotting.survival(RESULT, by=[0, 1]), "1000 rows"),
        (lambda: plotting.survival(RESULT, by=np.arange(1000)), "1000 groups"),
        (lambda: plotting.hazard(RESULT, by="arm", exog=[1, 0]), "takes no `exog`"),
        (lambda: plotting.forest(fit_of(cases.univariate)), "no covariates"),
        (lambda: plotting.forest(RESULT, ["c"]), "among the coefficients"),
        (lambda: plotting.contour(fit_of(cases.missing), of="cdf"), "`of`"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def band(ax, k):
    """The times, and the lower and upper ends."""
    points = pd.DataFrame(ax.collections[k].get_paths()[0].vertices).groupby(0)[1]
    return points.min().index.to_numpy(), points.min(), points.max()


@pytest.mark.parametrize(("draw", "of"), [(plotting.survival, "sf"), (plotting.hazard, "hazard")])
def test_a_band_is_the_interval_of_estimate(ax, draw, of):
    x, *ends = band(draw(RESULT, exog=[[1, 0.5]], level=0.8, ax=ax), 0)
    found = RESULT.estimate(of, x, [[1, 0.5]], level=0.8)
    assert_allclose(ends, [found.low[0], found.high[0]])


def test_a_groups_band_is_that_of_its_mean_curve(ax):
    x, *ends = band(plotting.survival(RESULT, by="arm", ax=ax), 1)
    found = RESULT.estimate("sf", x, EXOG[EXOG.arm == 1], average=True)
    assert_allclose(ends, [found.low, found.high], atol=1e-3)
    assert not plotting.survival(RESULT, level=None, ax=Figure().subplots()).collections


def test_a_factors_groups_have_its_levels_names(ax):
    data = pd.DataFrame(DATA).assign(arm=np.where(EXOG.arm, "new", "old"))
    result = phstats.regress(stats.weibull_min, "x ~ arm", data, censored="censored")
    assert legend(plotting.survival(result, by="arm", ax=ax))[:2] == ["arm[new]", "arm[old]"]


def test_values_past_a_plateau_count_as_survivors(ax):
    rng = np.random.default_rng(1)
    x = np.where(rng.random(1000) < 0.1 + 0.6 * EXOG.arm, np.inf, rng.weibull(2, 1000))
    law = phstats.cure(stats.weibull_min)
    result = phstats.fit(law, **right_censored(x, 3), on={"cured": EXOG[["arm"]]})
    (x, data), fit = (line.get_xydata().T for line in plotting.survival(result, ax=ax).lines)
    assert_allclose(data[x < 0.7], np.interp(x[x < 0.7], *fit), atol=0.04)
    assert_allclose(data[-1], fit[1, -1], atol=0.06)


def test_the_order_of_a_rotated_pair_matters(ax):
    dist = phstats.joint([stats.norm(), stats.expon()], phstats.clayton_copula(3).rotated(90))
    (path,) = plotting.contour(dist, (1, 0), of="sf", levels=0.1, ax=ax).collections[0].get_paths()
    assert_allclose(dist.sf(path.vertices[:, ::-1]), 0.1, rtol=0.02)
    ax.clear()
    x, median = plotting.conditional_quantiles(dist, (1, 0), ax=ax).lines[0].get_xydata().T
    assert_allclose(median, dist.conditional(x2=x).median())


def test_a_fit_with_no_residuals_has_a_panel_of_its_curves():
    t = RNG.weibull(1.5, 120) * RNG.lognormal(size=40).repeat(3)
    rows = {"at_risk": t / 9, "cutoff": t + 9, "cluster": np.arange(120) // 3}
    result = phstats.fit(stats.weibull_min, t, **rows, frailty="gamma")
    survival, _ = result.plot(figure=Figure()).axes
    x, fit = survival.lines[0].get_xydata().T
    assert_allclose(fit, result.dist.sf(x))


def test_a_ratio_near_one_is_told_from_its_limits(ax):
    result = phstats.fit(stats.weibull_min, **DATA, exog={"dollars": EXOG.arm * 1e6})
    (label,) = plotting.forest(result, ax=ax).child_axes[0].get_yticklabels()
    (line,) = (line for line in str(result).splitlines() if line.startswith("dollars"))
    exact = result.to_frame().loc["dollars", ["ratio", "ratio_low", "ratio_high"]].to_numpy(float)
    for words in label.get_text().split(), line.split()[-3:]:
        assert_allclose([float(word.strip("(,)")) - 1 for word in words], exact - 1, rtol=0.03)


def test_cox_snell_residuals_stay_right_censored_under_a_cutoff(ax):
    rng = np.random.default_rng(2)
    t, cutoff, lost = rng.exponential(size=(3, 8000)) * [[1], [3], [1]]
    t, cutoff, lost = (x[t < cutoff] for x in (t, cutoff, lost))
    x = np.minimum(t, lost)
    result = phstats.fit(stats.expon, x, event=t < lost, cutoff=cutoff)
    exact = -np.log1p(-result.dist.cdf(x) / result.dist.cdf(cutoff))
    assert_allclose(result.residuals("cox-snell"), exact, rtol=1e-6)
    residual, hazard = plotting.residuals(result, kind="cox-snell", ax=ax).lines[0].get_xydata().T
    assert_allclose(hazard[residual < 1.5], residual[residual < 1.5], atol=0.08)
