"""Covariates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import bphn, bpn, joint, phn

from .fitting import assert_maximises, assert_same_fit, edges_allowed, values

RNG = np.random.default_rng(0)
EXOG = pd.DataFrame({"age": RNG.normal(50, 10, 400), "treated": RNG.integers(0, 2, 400)})
SHIFT = (EXOG.to_numpy() - [50, 0]) @ [[0.02, -0.01], [-0.5, 0.3]]
WEIBULL = joint([stats.weibull_min] * 2)
TIMES = pd.DataFrame(
    WEIBULL.rvs(1.5, 1.5, 0.7, size=400, random_state=RNG) * np.exp(SHIFT),
    columns=["left", "right"],
)


def test_normal_location_is_least_squares():
    y = np.log(TIMES["left"])
    design = np.column_stack([np.ones(400), EXOG])
    slopes, (residual,), *_ = np.linalg.lstsq(design, y, rcond=None)
    errors = np.sqrt(np.linalg.inv(design.T @ design).diagonal() * residual / 400)
    result = phstats.fit(stats.norm, y, exog=EXOG)
    assert_allclose([result.params[name] for name in ("loc", *EXOG)], slopes, rtol=1e-7)
    assert_allclose([result.stderr[name] for name in ("loc", *EXOG)], errors, rtol=1e-5)


@pytest.mark.parametrize("effect", ["location", "scale", "hazard"])
def test_each_effect_maximises_its_likelihood(effect):
    exog = EXOG - [50, 0]
    x = bphn.rvs(0.5, 1.2, 0.6, size=400, random_state=3) + SHIFT / 3

    def loglik(p):
        shift = exog.to_numpy() @ [[p[f"x{j}:{name}"] for j in (1, 2)] for name in EXOG]
        shapes, loc, scale = (
            np.array([p[f"{name}1"], p[f"{name}2"]]) for name in ("alpha", "loc", "scale")
        )
        loc = loc + shift * (effect == "location")
        scale = scale * np.exp(shift * (effect == "scale"))
        shapes = shapes * np.exp(shift * (effect == "hazard"))
        return bphn.logpdf(x, *shapes.T, p["alpha"], loc, scale).sum()

    result = bphn.fit(x, exog=exog, effect=effect)
    assert_maximises(result, loglik)
    assert_allclose(result.dist.logpdf(x).sum(), result.loglik)


def test_weibull_time_ratios_and_hazard_ratios_are_one_model():
    options = {"exog": EXOG, "censored": TIMES > 2}
    scale = WEIBULL.fit(TIMES.clip(upper=2), **options)
    hazard = WEIBULL.fit(TIMES.clip(upper=2), effect="hazard", **options)
    assert_allclose(hazard.loglik, scale.loglik)
    expected = -scale.params["c1"] * scale.params["left:treated"]
    assert_allclose(hazard.params["left:treated"], expected, rtol=1e-6)
    assert "time ratio" in scale.summary()
    assert "hazard ratio" in hazard.summary()
    new = {"age": [40, 60], "treated": 1}
    assert_allclose(hazard.predict(new).sf([1, 0.5]), scale.predict(new).sf([1, 0.5]), rtol=1e-6)


def test_shared_margins():
    exog = [EXOG, EXOG.assign(treated=1 - EXOG["treated"])[["treated", "age"]]]

    def loglik(p):
        shifts = [p["age"] * part["age"] + p["treated"] * part["treated"] for part in exog]
        scale = p["scale"] * np.exp(np.column_stack(shifts))
        return WEIBULL.logpdf(TIMES, p["c"], p["c"], p["alpha"], scale=scale).sum()

    result = WEIBULL.fit(TIMES, exog=exog, shared=True)
    assert result.free == ("c", "alpha", "scale", "age", "treated")
    assert_maximises(result, loglik)


def test_margins_may_have_their_own_covariates():
    result = WEIBULL.fit(TIMES, exog=[EXOG[["age"]], None])
    held = dict.fromkeys(["left:treated", "right:age", "right:treated"], 0)
    assert_allclose(result.loglik, WEIBULL.fit(TIMES, exog=EXOG, fixed=held).loglik)


def test_a_mapping_of_columns():
    columns = {name: column.tolist() for name, column in EXOG.items()}
    assert WEIBULL.fit(TIMES, exog=columns).params == WEIBULL.fit(TIMES, exog=EXOG).params
    records = EXOG.to_records(index=False)
    assert WEIBULL.fit(TIMES, exog=records).params == WEIBULL.fit(TIMES, exog=EXOG).params
    with pytest.raises(ValueError, match=r"`exog\['age'\]` must .* 400 rows"):
        WEIBULL.fit(TIMES, exog={"age": [1, 2]})


def test_a_constant_column_is_the_intercept():
    assert_same_fit(WEIBULL.fit(TIMES, exog=EXOG.assign(const=1)), WEIBULL.fit(TIMES, exog=EXOG))


@edges_allowed
def test_units_of_covariates_do_not_matter():
    base, moved = (bphn.fit(np.log(TIMES), exog=u) for u in (EXOG, EXOG * [1e9, 1e-7] + [1e13, 0]))
    assert_allclose(moved.loglik, base.loglik)
    assert_allclose(moved.stderr["left:age"] * 1e9, base.stderr["left:age"], rtol=1e-5)


@edges_allowed
def test_mirrored_regression():
    x = np.log(TIMES)
    slopes = [values(f.fit(s * x, exog=EXOG).params)[-4:] * s for f, s in ((bphn, 1), (bpn, -1))]
    assert_allclose(*slopes, rtol=1e-6)


def test_collinear_columns_are_refused_by_name():
    exog = EXOG.assign(control=1 - EXOG["treated"])
    with pytest.raises(ValueError, match=r"\['treated', 'control'\] of `exog` are collinear"):
        WEIBULL.fit(TIMES, exog=exog)


@pytest.mark.parametrize("effect", ["scale", "hazard"])
def test_a_group_with_no_event_has_no_finite_coefficient(effect):
    censored = EXOG["treated"] == 1
    with pytest.warns(phstats.FitWarning):
        result = phstats.fit(
            stats.weibull_min, TIMES["left"], censored=censored, exog=EXOG, effect=effect, floc=0
        )
    assert np.isnan(result.stderr["treated"])
    assert "treated" in result.message
    finite, endless = result.confint()["treated"][:: 1 if effect == "scale" else -1]
    assert abs(endless) == np.inf
    options = {"censored": censored, "exog": EXOG, "effect": effect, "fixed": {"treated": finite}}
    refit = phstats.fit(stats.weibull_min, TIMES["left"], floc=0, **options)
    assert_allclose(2 * (result.loglik - refit.loglik), stats.chi2.ppf(0.95, 1), atol=2e-3)


def test_predict():
    result = WEIBULL.fit(TIMES, exog=EXOG)
    p, new = result.params, pd.DataFrame({"treated": [0, 1], "other": "a", "age": [30, 70]})
    dist = result.predict(new)
    scale = p["scale1"] * np.exp(p["left:age"] * new["age"] + p["left:treated"] * new["treated"])
    assert_allclose(dist.marginal(0).ppf(0.3), stats.weibull_min.ppf(0.3, p["c1"], 0, scale))
    assert_allclose(dist.mean()[:, 0], stats.weibull_min.mean(p["c1"], 0, scale))
    assert_allclose(result.predict([[30, 0], [70, 1]]).sf([1, 1]), dist.sf([1, 1]))
    one = result.predict([70, 1])
    assert_allclose(one.conditional(x2=1).median(), dist.conditional(x2=1).median()[1])
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]"):
        result.predict(new[["treated"]])
    with pytest.raises(TypeError, match="does not unpack"):
        WEIBULL(*result)


def test_a_stack_with_common_or_own_covariates():
    samples = phn.rvs(0.5, size=(3, 400), random_state=0) + SHIFT[:, 0]
    expected = phn.fit(samples[2], exog=EXOG)
    assert_same_fit(phn.fit_many(samples, exog=EXOG)[2], expected)
    own = np.stack([EXOG[::-1], EXOG * 2, EXOG])
    assert_same_fit(phn.fit_many(samples, exog=own)[2], expected)


@pytest.mark.parametrize(
    "law", [stats.weibull_min, stats.expon, stats.rayleigh, stats.gompertz, stats.gumbel_l]
)
def test_a_hazard_effect_does_not_depend_on_the_covariates_zero(law):
    held = {} if law is stats.gumbel_l else {"floc": 0}
    base, moved = (
        phstats.fit(law, TIMES["left"], exog={"age": age}, effect="hazard", **held)
        for age in (EXOG["age"] - 50, EXOG["age"] + 2000)
    )
    assert_allclose(moved.dist.logpdf(TIMES["left"]).sum(), base.loglik)
    assert_allclose(moved.confint()["age"], base.confint()["age"], rtol=1e-4)

    def loglik(p):
        baseline, log_ratio = law(*list(p.values())[:-1]), p["age"] * (EXOG["age"] - 50)
        log_survival = baseline.logsf(TIMES["left"])
        return (
            baseline.logpdf(TIMES["left"]) + log_ratio + np.expm1(log_ratio) * log_survival
        ).sum()

    assert_maximises(base, loglik)


@edges_allowed
def test_kwg_has_a_hazard_intercept():
    options = {"exog": EXOG, "effect": "hazard", "floc": 0}
    result = phstats.kwg(stats.lognorm).fit(TIMES["left"], fa=1, **options)
    assert_allclose(result.loglik, phstats.phf(stats.lognorm).fit(TIMES["left"], **options).loglik)
    assert_allclose(result.dist.logpdf(TIMES["left"]).sum(), result.loglik)


@edges_allowed
@pytest.mark.parametrize("law", [stats.lognorm, stats.gamma, stats.fisk])
def test_a_hazard_effect_brings_its_own_intercept(law):
    z = np.random.default_rng(0).normal(size=200)
    t = stats.lognorm(0.7).isf(np.random.default_rng(1).uniform(size=200) ** np.exp(-0.4 * z))
    raw = phstats.fit(law, t, exog={"year": 6 * z + 2010}, effect="hazard")
    centred = phstats.phf(law).fit(t, exog={"year": 6 * z}, effect="hazard")
    assert raw.free == centred.free
    assert_allclose(raw.loglik, centred.loglik)
    assert_allclose(raw.params["year"], centred.params["year"], rtol=1e-5)
    assert raw.params["year"] > 0


def test_a_calendar_year():
    year, t = np.repeat([2019, 2020, 2021, 2022], 2), [9, 12, 5, 7, 3, 4, 1.5, 2.5]
    raw, near = (phstats.fit(stats.weibull_min, t, exog={"y": year - k}) for k in (0, 2020))
    assert_allclose(raw.params["y"], -0.530286, atol=1e-6)  # R's survreg
    assert_allclose(raw.predict({"y": 2022}).median(), near.predict({"y": 2}).median())
    assert raw.params["scale"] == np.inf
    log_scale = np.log(near.params["scale"]) - 2020 * near.params["y"]
    assert_allclose(raw.to_frame().loc["log(scale)", "estimate"], log_scale)
    first, second = (fit.bootstrap(40, rng=1) for fit in (raw, near))
    assert_allclose(first.params["y"], second.params["y"], rtol=1e-6)


def test_raw_powers_of_a_year_are_not_collinear():
    year = np.arange(2010.0, 2021).repeat(6)
    y = 0.02 * year + np.random.default_rng(0).normal(size=66)
    raw = phstats.fit(stats.norm, y, exog=np.c_[year, year**2, year**3])
    cubic = np.polynomial.Polynomial.fit(year, y, 3)
    assert_allclose(raw.dist.mean(), cubic(year), atol=1e-6)


def test_errors_follow_a_covariates_units_as_far_as_they_are_taken():
    def fit(unit):
        return phstats.fit(stats.weibull_min, TIMES["left"], exog=EXOG * [unit, 1])

    for unit in 1e-130, 1e130:
        assert_allclose(fit(unit).stderr["age"] * unit, fit(1).stderr["age"], rtol=1e-6)
    for unit in 1e-200, 1e200:
        with pytest.raises(ValueError, match=r"\['age'\] of `exog` have sizes outside"):
            fit(unit)
