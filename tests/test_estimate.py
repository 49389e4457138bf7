"""Predictions with errors and limits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import phstats
from phstats import datasets, fit

from .fitting import edges_allowed

pytestmark = edges_allowed
W, Z = stats.weibull_min, stats.norm.ppf(0.975)
KIDNEY = datasets.kidney()
EXOG = {"age": KIDNEY["age"][:, 0], "female": KIDNEY["female"]}
DATA = {"x": KIDNEY["time"][:, 0], "event": KIDNEY["event"][:, 0]}
RESULT = fit(W, **DATA, exog=EXOG)
NEW = {"age": np.array([30, 60]), "female": np.array([0, 1])}


def parts(estimate):
    return np.array([estimate.value, estimate.stderr, estimate.low, estimate.high])


def by_hand(function, result=RESULT):
    """The value and error of a function of the reported parameters, by differences."""
    p, free = dict(result.params), [list(result.params).index(name) for name in result.free]
    steps = {name: 1e-5 * result.stderr[name] for name in result.free}
    up, down = (
        np.array([function(p | {n: p[n] + s * h}) for n, h in steps.items()]) for s in (1, -1)
    )
    slopes = (up - down).T / (2 * np.array(list(steps.values())))
    return function(p), np.sqrt(np.vecdot(slopes @ result.cov[np.ix_(free, free)], slopes)).T


def law(p, exog=NEW):
    scale = p["scale"] * np.exp(p["age"] * exog["age"] + p["female"] * exog["female"])
    return W(p["c"], scale=np.reshape(scale, (-1, 1)))


def test_quantiles_agree_with_survreg_on_the_log_scale():
    # survival's predict(type = "uquantile", se.fit = TRUE), for the first catheters
    logs = np.array(
        [[1.241496413, 3.213580365, 4.470352779], [2.639740611, 4.611824563, 5.868596976]]
    )
    errors = np.array(
        [[0.5580554751, 0.4151113288, 0.3937648643], [0.4783361913, 0.3437733203, 0.3450582371]]
    )
    found = RESULT.estimate("ppf", [0.1, 0.5, 0.9], NEW)
    expected = np.exp([logs, logs + np.log(errors), logs - Z * errors, logs + Z * errors])
    assert_allclose(parts(found), expected, rtol=2e-5)


@pytest.mark.parametrize(
    ("of", "at", "function"),
    [
        ("sf", [5, 300], lambda d, t: d.sf(t)),
        ("cdf", [5, 300], lambda d, t: d.cdf(t)),
        ("pdf", [5, 300], lambda d, t: d.pdf(t)),
        ("hazard", [5, 300], lambda d, t: d.pdf(t) / d.sf(t)),
        ("cumulative_hazard", [5, 300], lambda d, t: -d.logsf(t)),
        ("isf", [0.01], lambda d, q: d.isf(q)),
        ("median", None, lambda d, _: d.median()[:, 0]),
        ("mean", None, lambda d, _: d.mean()[:, 0]),
        (
            "restricted_mean",
            90,
            lambda d, t: integrate.fixed_quad(lambda u: 4 * u**3 * d.sf(u**4), 0, t**0.25, n=40)[0],
        ),
        (lambda d: d.std(), None, lambda d, _: d.std()[:, 0]),
        (
            lambda d, t: d.sf(t + 30) / d.sf(30),
            [5, 300],
            lambda d, t: d.sf(np.add(t, 30)) / d.sf(30),
        ),
    ],
)
def test_each_quantity_has_the_error_of_the_delta_method(of, at, function):
    found = RESULT.estimate(of, at, NEW)
    value, stderr = by_hand(lambda p: function(law(p), at))
    assert found.value.shape == found.low.shape == (2, *np.shape(at))
    assert_allclose([found.value, found.stderr], [value, stderr], rtol=1e-5)
    assert np.all((found.low > 0) & (found.low < found.value) & (found.value < found.high))


def test_a_probability_is_bounded_through_its_cumulative_hazard():
    sf, cdf, total = (
        RESULT.estimate(of, [0, 1e-30, 50, 1e5], NEW) for of in ("sf", "cdf", "cumulative_hazard")
    )
    assert_allclose([sf.low, cdf.high], [np.exp(-total.high), -np.expm1(-total.high)], rtol=1e-9)
    assert_allclose(
        total.high[:, 1:],
        (total.value * np.exp(Z * total.stderr / total.value.clip(1e-300)))[:, 1:],
    )
    assert parts(sf)[:, 0, 0].tolist() == [1, 0, 1, 1]


def test_a_value_past_an_estimated_end_of_the_support_is_not_certain():
    result = fit(stats.genextreme, stats.genextreme.rvs(0.25, size=60, random_state=1))
    for method in ("wald", "profile"):
        found = result.estimate("sf", result.dist.support()[1] + 0.01, method=method)
        assert found.value == found.low == 0 < found.high < 0.05


@pytest.mark.parametrize(
    "dist", [stats.norm(3, 2), stats.t(3), stats.lomax(0.7), W(0.3), stats.uniform()]
)
def test_restricted_means_in_long_tails(dist):
    known = dict(zip(fit(dist, [0.2, 0.4, 0.5, 0.7]).params, (*dist.args, 0, 1)))
    result = fit(dist.dist, [0.2, 0.4, 0.5, 0.7], fixed=known)
    horizons = np.array([0.3, 2, 40])
    start = dist.support()[0]
    expected = [
        t - integrate.quad(dist.cdf, start, t, epsabs=1e-11, limit=200)[0] for t in horizons
    ]
    assert_allclose(result.estimate("restricted_mean", horizons).value, expected, rtol=1e-7)


@pytest.mark.parametrize("df", [0.5, 1, 1.001, 1.4])
def test_restricted_means_where_quantiles_overflow(df):
    result = fit(stats.t, [0.2, 0.4, 0.5, 0.7], fixed={"df": df, "loc": 0, "scale": 1})
    law = stats.t(df)
    expected = law.sf(2) * 2 - (df + 4) / (df - 1) * law.pdf(2) if df > 1 else -np.inf
    assert_allclose(result.estimate("restricted_mean", 2).value, expected, rtol=1e-8)


def test_means_over_rows_and_contrasts():
    weights = np.arange(38) % 3
    result, women, men = (
        fit(W, **DATA, exog=EXOG, weights=weights),
        *({**EXOG, "female": k} for k in (1, 0)),
    )
    t, mean = [20, 200], lambda x: np.average(x, axis=0, weights=weights)
    cases = [
        ({"average": True}, lambda p: mean(law(p, EXOG).sf(t))),
        (
            {"exog": NEW, "reference": {"age": 45, "female": 0}},
            lambda p: law(p).sf(t) - law(p, {"age": 45, "female": 0}).sf(t),
        ),
        (
            {"exog": women, "reference": men, "contrast": "ratio"},
            lambda p: law(p, women).sf(t) / law(p, men).sf(t),
        ),
        (
            {"exog": women, "reference": men, "average": True},
            lambda p: (law(p, women).sf(t) - law(p, men).sf(t)).mean(axis=0),
        ),
    ]
    for options, function in cases:
        found = result.estimate("sf", t, **options)
        assert_allclose([found.value, found.stderr], by_hand(function, result), rtol=1e-5)


@pytest.mark.parametrize("method", ["wald", "profile", "bootstrap"])
def test_a_ratio_of_medians_has_the_interval_of_its_coefficient(method):
    options = {"method": method, "n_resamples": 41, "rng": 1}
    men = {**NEW, "female": 0}
    found = RESULT.estimate(
        "median", None, {**NEW, "female": 1}, reference=men, contrast="ratio", **options
    )
    expected = np.exp(RESULT.confint(of="female", **options)["female"])
    assert_allclose(np.transpose([found.low, found.high]), [expected] * 2, rtol=1e-4)


@pytest.mark.parametrize("method", ["wald", "profile", "bootstrap"])
def test_a_missing_covariate_spoils_its_own_row_alone(method):
    options = {"method": method, "n_resamples": 19, "rng": 1}
    exog = pd.DataFrame({"female": [1, 0, 1], "age": pd.array([None, 30, 60], "Int64")})
    found = parts(RESULT.estimate("sf", [5, 50], exog, **options))
    assert np.isnan(found[:, 0]).all()
    assert_allclose(found[:, 1:], parts(RESULT.estimate("sf", [5, 50], NEW, **options)), rtol=1e-5)


def test_the_delta_method_holds_at_an_edge_and_knows_what_it_cannot_say():
    x = stats.weibull_min.rvs(3, size=40, random_state=1)
    edge, limit = fit(stats.lomax, x, floc=0), fit(stats.expon, x, floc=0)
    assert "c" in edge.at_boundary
    wider, held = (r.estimate("sf", [0.5, 3]) for r in (edge, limit))
    assert_allclose([wider.value, wider.stderr], [held.value, held.stderr], rtol=1e-4)
    assert (wider.low < held.low * 1.0001).all()
    assert (wider.high > held.high * 0.9999).all()
    independent = phstats.joint([stats.norm] * 2).fit(np.c_[x, -x + np.sin(40 * x)])
    assert np.isnan(independent.estimate("kendall_tau").stderr)
    group = np.arange(40) % 2
    found = fit(W, x, censored=group, exog=group).estimate("median", exog=[0, 1])
    assert np.isnan(found.low).tolist() == [False, True]


def test_limits_at_an_edge_are_near_the_profiles_and_are_saved(tmp_path):
    family = phstats.frailty_copula([W] * 2, "gamma")
    pairs = family.fit(family.rvs(1.5, 1.5, 0.05, size=100, random_state=1))
    rayleigh = phstats.phn.fit(phstats.phn.rvs(0.03, size=100, random_state=1))
    for result, *asked in (pairs, "kendall_tau"), (pairs, "sf", [2, 2]), (rayleigh, "ppf", 0.01):
        assert result.at_boundary
        found, exact = result.estimate(*asked), result.estimate(*asked, method="profile")
        gap = 0.15 * (exact.high - exact.low)
        assert_allclose([found.low, found.high], [exact.low, exact.high], atol=gap)
        result.save(tmp_path / "fit.json")
        assert_allclose(parts(phstats.load(tmp_path / "fit.json").estimate(*asked)), parts(found))


def test_errors_keep_their_digits_far_from_zero():
    near, far = (fit(stats.norm, DATA["x"] + t).estimate("sf", t + 100) for t in (0, 1e12))
    assert_allclose(parts(far), parts(near), rtol=1e-3)


def clustered():
    rows = {"event": KIDNEY["event"].ravel(), "cluster": np.arange(76) // 2}
    return fit(W, KIDNEY["time"].ravel(), **rows, frailty="gamma")


@pytest.mark.parametrize(
    "make",
    [
        lambda: fit(phstats.spline(1), **DATA),
        lambda: fit(phstats.cure(W), DATA["x"].clip(max=200), event=DATA["x"] < 200),
        lambda: fit(stats.gengamma, **DATA),
        lambda: fit(phstats.reflected(stats.gumbel_r), DATA["x"]),
        lambda: fit(W, **DATA, cov_type="robust"),
        clustered,
    ],
)
def test_other_families(make):
    result = make()
    found = result.estimate("sf", [10, 100])
    assert_allclose(found.value, result.dist.sf([10, 100]))
    assert_allclose(parts(found), parts(result.estimate(lambda d: d.sf([10, 100]))), rtol=1e-4)
    assert np.all((found.low > 0) & (found.low < found.high) & (found.high < 1))


def test_components_points_and_pairs():
    rho = [[1, 0.6, -0.3], [0.6, 1, 0], [-0.3, 0, 1]]
    x = stats.multivariate_normal(cov=rho).rvs(80, random_state=1)
    family = phstats.joint([stats.norm] * 3, phstats.gaussian_copula)
    result = family.fit(pd.DataFrame(x, columns=list("abc")))
    mean = result.estimate("mean", component="b")
    assert_allclose([mean.value, mean.stderr], [x[:, 1].mean(), x[:, 1].std() / 80**0.5], rtol=1e-5)
    tau = result.estimate("kendall_tau", component=("a", "c"), method="profile")
    assert_allclose(
        [tau.low, tau.high], np.arcsin(result.confint()["rho13"]) * 2 / np.pi, rtol=1e-4
    )
    found = result.estimate("sf", {"c": [0, 1], "a": 0, "b": -1})
    assert_allclose(found.value, result.dist.sf([[0, -1, 0], [0, -1, 1]]))
    assert found.to_frame()["at:c"].tolist() == [0, 1]
    for of, at in (("kendall_tau", None), ("mean", None), ("sf", [1, 2])):
        with pytest.raises(ValueError, match="component"):
            result.estimate(of, at)


def test_a_measure_whose_parameter_has_covariates():
    group = np.arange(200) % 2
    u = phstats.clayton_copula.rvs(1 + 2 * group, random_state=1)
    found = phstats.clayton_copula.fit(u, on={"theta": {"g": group}}).estimate(
        "kendall_tau", exog={"g": [0, 1]}
    )
    alone = [
        parts(phstats.clayton_copula.fit(u[group == k]).estimate("kendall_tau")) for k in (0, 1)
    ]
    assert_allclose(parts(found).T, alone, rtol=1e-4)


def test_return_levels_take_the_same_grid():
    found = RESULT.estimate("isf", [0.5, 0.1, 0.01], NEW, method="profile")
    assert_allclose(RESULT.return_level([2, 10, 100], exog=NEW), parts(found)[[0, 2, 3]])


def test_an_estimate_prints_pickles_and_becomes_a_frame():
    found = pickle.loads(pickle.dumps(RESULT.estimate("sf", np.arange(15), NEW, level=0.9)))
    table = found.to_frame()
    assert table.columns.tolist() == ["row", "at", "value", "stderr", "low", "high"]
    assert table.iloc[17].tolist() == [1, 2, *parts(found)[:, 1, 2]]
    assert "90% wald" in str(found)
    assert len(str(found).splitlines()) == 23


@pytest.mark.parametrize(
    ("arguments", "options", "match"),
    [
        (["survival", 1], {}, "`of`"),
        (["sf"], {}, "needs `at`"),
        (["mean", 1], {}, "no `at`"),
        (["ppf", 50], {}, "probabilities"),
        (["sf", np.nan], {}, "missing"),
        (["sf", 1], {"component": 1}, "`component`"),
        (["sf", 1], {"contrast": "ratio"}, "`reference`"),
        (["sf", 1], {"reference": NEW}, "one row"),
        (["sf", 1, {"age": [np.nan, 1], "female": 1}], {"average": True}, "missing"),
        (["sf", 1], {"method": "exact"}, "`method`"),
    ],
)
def test_bad_arguments(arguments, options, match):
    with pytest.raises(ValueError, match=match):
        RESULT.estimate(*arguments, **options)


@pytest.mark.parametrize("spread", [False, True])
def test_tobit_effects_have_errors_and_a_category_its_discrete_change(spread):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"u": rng.normal(size=150), "g": rng.choice(list("abc"), 150)})
    data["y"] = (data.u + (data.g == "b") + 3 * (data.g == "c") + rng.normal(size=150)).clip(0)
    on = {"on": {"scale": "~ u"}} if spread else {}
    result = phstats.regress(stats.norm, "y ~ u + g", data, left=0, **on)
    u, b, c = data.u.to_numpy(), data.g == "b", data.g == "c"

    def mean(p, u, b, c):
        loc = p[result.free[0]] + p["u"] * u + p["g[b]"] * b + p["g[c]"] * c
        scale = p["scale"] * np.exp(p.get("scale:u", 0) * u)
        return np.mean(loc * stats.norm.cdf(loc / scale) + scale * stats.norm.pdf(loc / scale))

    effects = result.marginal_effects()
    changes = {
        "u": lambda p: (mean(p, u + 1e-3, b, c) - mean(p, u - 1e-3, b, c)) / 2e-3,
        "g[b]": lambda p: mean(p, u, 1, 0) - mean(p, u, 0, 0),
        "g[c]": lambda p: mean(p, u, 0, 1) - mean(p, u, 0, 0),
    }
    assert list(effects) == list(changes)
    for name, change in changes.items():
        assert_allclose([effects[name], effects[name].stderr], by_hand(change, result), rtol=1e-5)
    assert effects.to_frame()["discrete"].tolist() == [False, True, True]


@pytest.mark.parametrize(
    "right", ["u + I(u**2) + g + u:g + u:d", "bs(u, df=4) + C(g, Sum) + scale(d)", "log(u) * g * d"]
)
def test_tobit_effects_are_by_variable_through_all_its_terms(right, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"u": rng.uniform(1, 3, 200), "g": rng.choice(list("abc"), 200)})
    data["d"] = rng.integers(0, 2, 200)
    data["y"] = (data.u**2 / 2 + (data.g == "b") - data.d - 2 + rng.normal(size=200)).clip(0)
    data.loc[3, "u"] = np.nan
    result = phstats.regress(
        stats.norm, f"y ~ {right}", data, left=0, on={"scale": "~ u"}, nan_policy="omit"
    )
    new = data[data.u.between(1.1, 2.9)]

    def mean(**changed):
        return result.expected(new.assign(**changed)).mean()

    wanted = {"u": (mean(u=new.u + 1e-4) - mean(u=new.u - 1e-4)) / 2e-4, "d": mean(d=1) - mean(d=0)}
    wanted |= {f"g[{level}]": mean(g=level) - mean(g="a") for level in "bc"}
    result.save(tmp_path / "fit.json")
    assert phstats.load(tmp_path / "fit.json").marginal_effects(new) == pytest.approx(wanted, 1e-5)
    assert result.marginal_effects() == pytest.approx(result.marginal_effects(data.dropna()))
    assert np.isfinite(result.marginal_effects(data.loc[[data.u.idxmax()]])["u"])


def test_a_jump_in_a_formula_adds_nothing_to_a_tobit_slope():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"k": rng.integers(0, 7, 200)})
    data = data.assign(y=(data.k / 2 - 1 + rng.normal(size=200)).clip(0), high=1 * (data.k > 3))
    found, wanted = (
        phstats.regress(stats.norm, f"y ~ k * {step}", data, left=0).marginal_effects()
        for step in ("I(k > 3)", "high")
    )
    assert_allclose(list(found.values()), list(wanted.values()), rtol=1e-6)
