"""`regress` gives the fit that the same columns, built by hand, would give."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from phstats import bphn, fit, frailty_copula, joint, pareto_copula, plotting, regress, sur_tobit

from .fitting import assert_same_fit, values
from .test_labels import any_frame

RNG, W = np.random.default_rng(0), stats.weibull_min
AGE, ARM = RNG.uniform(40, 80, 300), RNG.choice(["drug", "control", "sham"], 300)
ETA = 0.02 * (60 - AGE) + 0.5 * (ARM == "drug")
TIMES = joint([W, W]).rvs(1.5, 1.5, 1, size=300, random_state=RNG) * np.exp(ETA)[:, None]
COLUMNS = {"age": AGE, "arm": ARM.tolist(), "w": RNG.integers(1, 4, 300), "limit": AGE / 30}
for j, time in enumerate(TIMES.T, start=1):
    COLUMNS |= {f"t{j}": np.minimum(time, AGE / 30), f"d{j}": time < AGE / 30}
DATA = pd.DataFrame(COLUMNS)
EXOG = {"age": AGE, "arm[drug]": ARM == "drug", "arm[sham]": ARM == "sham"}
Y, EVENTS = DATA[["t1", "t2"]], DATA[["d1", "d2"]]


def one(formula="t1 ~ age + arm", data=DATA, **options):
    return regress(W, formula, data, **{"event": "d1"} | options)


@any_frame
def test_any_frame_fits_and_predicts(frame):
    result = one(data=frame(COLUMNS), weights="w")
    by_hand = fit(W, DATA.t1, exog=EXOG, event=DATA.d1, weights=DATA.w)
    assert list(result.params) == list(by_hand.params)
    assert_same_fit(result, by_hand, rtol=1e-12)
    new = frame({"arm": ["sham", "sham"], "age": [50, 70]})
    assert_allclose(result.predict(new).mean(), by_hand.predict([[50, 0, 1], [70, 0, 1]]).mean())


def test_least_squares():
    result = regress(stats.norm, "log(t1) ~ age + arm", DATA)
    design = np.c_[np.ones(300), *EXOG.values()]
    expected = np.linalg.lstsq(design, np.log(DATA.t1))[0]
    assert_allclose([result.params[name] for name in ("loc", *EXOG)], expected, rtol=1e-6)


def test_a_dot_leaves_out_the_row_arguments():
    assert_same_fit(one("t1 ~ . - t2 - d2 - limit", weights="w"), one(weights="w"))


def test_no_covariates():
    assert_same_fit(one("t1 ~ 1"), fit(W, DATA.t1, event=DATA.d1))


def test_several_responses():
    formulas, options = ["t1 ~ age + arm", "t2 ~ age"], {"event": ["d1", "d2"]}
    by_hand = joint([W, W]).fit(Y, exog=[EXOG, {"age": AGE}], event=EVENTS)
    result = regress(joint([W, W]), formulas, DATA, **options)
    assert_same_fit(result, by_hand)
    assert_same_fit(regress(W, formulas, DATA, copula=pareto_copula, **options), by_hand)
    assert_allclose(result.predict(DATA).logsf(DATA), by_hand.predict().logsf(Y))
    assert_same_fit(
        regress(W, "t1 + t2 ~ age + arm", DATA, frailty="gamma", shared=True, **options),
        frailty_copula([W, W]).fit(Y, exog=EXOG, event=EVENTS, shared=True),
    )


def test_formulas_on_other_parameters():
    result = one("t1 ~ age", on={"c": "~ arm"})
    dummies = {name: EXOG[name] for name in ("arm[drug]", "arm[sham]")}
    by_hand = fit(W, DATA.t1, exog={"age": AGE}, on={"c": dummies}, event=DATA.d1)
    assert_same_fit(result, by_hand)
    p = result.params
    law = W(p["c"] * np.exp(p["c:arm[sham]"]), scale=p["scale"] * np.exp(50 * p["age"]))
    assert_allclose(result.predict({"age": 50, "arm": "sham"}).sf(2), law.sf(2))


def test_cluster_errors_are_those_of_least_squares():
    result = regress(
        stats.norm, "t1 ~ age", DATA.assign(site=ARM + DATA.w.astype(str)), cluster="site"
    )
    design = np.c_[np.ones(300), AGE]
    scores = design * (DATA.t1.to_numpy() - result.predict().mean())[:, None]
    sums = pd.DataFrame(scores).groupby([ARM, DATA.w]).sum().to_numpy()
    influence = sums @ np.linalg.inv(design.T @ design)
    assert_allclose(result.stderr["age"], np.linalg.norm(influence[:, 1]), rtol=1e-4)


def test_tobit():
    result = regress(stats.norm, "t1 + t2 ~ age + arm", DATA, right="limit", left=[None, 0])
    assert_same_fit(result, sur_tobit(Y, EXOG, right=AGE / 30))
    assert result.expected(DATA[:3], right=2).shape == (3, 2)


@pytest.mark.parametrize("column", ["age", "arm", "t1", "d1", "w"])
def test_omitted_rows_set_no_level_or_knot(column):
    formula, data = "t1 ~ bs(age, df=4) + arm", DATA.astype({"d1": float, "w": float})
    data.loc[:9, ["age", "arm"]] = 99, "aaa"
    data.loc[:9, column] = np.nan
    expected = one(formula, data[10:], weights="w")
    assert_same_fit(one(formula, data, weights="w", nan_policy="omit"), expected, rtol=1e-10)
    with pytest.raises(ValueError, match=r"missing value.* row 0"):
        one(formula, data, weights="w")


def test_a_missing_covariate_costs_one_margin():
    data = DATA.assign(arm=DATA.arm.mask(AGE < 45))
    formulas, options = ["t1 ~ arm", "t2 ~ age"], {"event": ["d1", "d2"], "nan_policy": "marginal"}
    assert_same_fit(
        regress(joint([W, W]), formulas, data, **options),
        regress(joint([W, W]), formulas, DATA.assign(t1=DATA.t1.mask(AGE < 45)), **options),
    )


def test_the_first_declared_level_is_the_reference():
    order = ["sham", "drug", "control"]
    expected = one("t1 ~ C(arm, levels=['sham', 'drug', 'control'])")
    for data in (
        DATA.assign(arm=pd.Categorical(ARM, order)),
        pl.DataFrame(COLUMNS).cast({"arm": pl.Enum(order)}),
    ):
        result = one("t1 ~ arm", data)
        assert list(result.params)[-2:] == ["arm[drug]", "arm[control]"]
        assert_allclose(values(result.params), values(expected.params))
    unordered = pl.DataFrame(COLUMNS).cast({"arm": pl.Categorical})
    assert_same_fit(one(data=unordered), one())


@pytest.mark.parametrize(
    ("new", "match"),
    [
        ({"age": 50, "arm": "placebo"}, "`arm` has the level 'placebo'"),
        ({"age": 50}, r"lacks the columns \['arm'\]"),
        ({"age": "50", "arm": "drug"}, "`age` held numbers"),
        ({"age": [50, 60], "arm": ["drug", None]}, "no missing values"),
        ({"age": [50, 60], "arm": ["drug"] * 3}, "one length"),
        ([[50, 0, 1]], "needs a data frame"),
    ],
)
def test_bad_new_rows_are_named(new, match):
    with pytest.raises((TypeError, ValueError), match=match):
        one().predict(new)


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"formula": "~ age"}, "both sides"),
        ({"formula": "arm ~ age"}, "response `arm`"),
        ({"formula": "Surv(t1, d1) ~ age"}, "`event=`"),
        ({"formula": "t1 + 1 ~ age"}, "uses no column"),
        ({"formula": ["t1 ~ age", "t2 ~ age"]}, "need a joint family"),
        ({"event": "status"}, r"lacks the columns \['status'\]"),
        ({"event": "d1 == 1"}, "lacks the columns"),
        ({"event": ["d1", "d2"]}, "`event` must name one column"),
        ({"event": DATA.d1[::-1]}, "another order"),
        ({"on": {"c": "t1 ~ age"}}, "no left side"),
        ({"exog": EXOG}, "from the formula"),
        ({"data": TIMES}, "`data` must be a data frame"),
        ({"data": DATA.replace({"sham": "Drug "})}, "'Drug ' and 'drug', which look like one"),
        ({"data": DATA.rename(columns={"age": " age"})}, "Is ' age' meant"),
        ({"data": DATA[:0]}, "no rows"),
        ({"data": DATA.assign(age=50)}, r"\['age'\] .* constant"),
        ({"data": DATA.assign(age=AGE.astype(str))}, "`age` is text that looks like numbers"),
        ({"data": DATA.assign(age=pd.to_datetime(AGE))}, "real numbers"),
        ({"data": DATA.astype({"arm": "category"})[ARM != "drug"]}, "arm = 'drug' is empty"),
    ],
)
def test_bad_arguments_are_named(options, match):
    with pytest.raises((TypeError, ValueError), match=match):
        one(**options)


def test_shared_coefficients_need_columns_of_one_meaning():
    with pytest.raises(ValueError, match="same levels, knots"):
        regress(bphn, ["t1 ~ scale(age)", "t2 ~ scale(limit)"], DATA, shared=True)
    with pytest.raises(ValueError, match="need one position"):
        regress(bphn, ["t1 ~ age + w", "t2 ~ limit + age"], DATA, shared=True)
    with pytest.raises(ValueError, match="2 components"):
        regress(bphn, "t1 ~ age", DATA)


@any_frame
def test_a_law_that_no_covariate_moves_still_has_the_new_rows(frame):
    new = frame({"age": [50.0, 60.0, 70.0]})
    result = regress(stats.expon, "age ~ 1", COLUMNS)
    assert_allclose(result.predict(new).mean(), np.full(3, AGE.mean()), strict=True)
    assert result.estimate("sf", [1, 2], new).low.shape == (3, 2)
    assert_allclose(result.return_level(10)[0], AGE.mean() * np.log(10), strict=True)
    pair = regress(stats.expon, ["w ~ 1", "limit ~ age"], COLUMNS, copula="independence")
    expected = np.full(3, COLUMNS["w"].mean())
    assert_allclose(pair.predict(new).marginal(0).mean(), expected, strict=True)


def test_estimates_at_the_fitted_rows_keep_the_place_of_an_omitted_one():
    data = COLUMNS | {"age": np.where(np.arange(300) == 5, np.nan, AGE)}
    result = regress(W, "w ~ age", data, nan_policy="omit")
    assert_allclose(result.estimate("sf", [1, 2]).low, result.estimate("sf", [1, 2], data).low)


def test_a_missing_threshold_is_omitted_like_any_other_value():
    data = pd.DataFrame({"y": np.maximum(TIMES[:, 0], AGE / 99), "age": AGE, "floor": AGE / 99})
    data.loc[5, "floor"] = np.nan
    found = regress(stats.norm, "y ~ age", data, left="floor", nan_policy="omit")
    assert_same_fit(found, regress(stats.norm, "y ~ age", data.dropna(), left="floor"))
    assert np.flatnonzero(np.isnan(found.expected())).tolist() == [5]


def test_a_fitted_row_that_lacks_a_covariate_gets_no_made_up_prediction():
    data = pd.DataFrame({"a": TIMES[:, 0], "b": TIMES[:, 1], "age": AGE, "arm": ARM})
    data[["a", "b"]] = data[["a", "b"]].clip(0.5)
    data.loc[5:90, "age"] = np.nan
    result = regress(stats.norm, ["a ~ age", "b ~ arm"], data, left=0.5, nan_policy="marginal")
    unknown, whole = np.c_[data.age.isna(), np.zeros(300, bool)], data.dropna()
    for j in range(2):
        for found in result.dist.marginal(j).sf(1), result.estimate("sf", 1, component=j).value:
            assert (np.isnan(found) == unknown[:, j]).all()
    assert (np.isnan(result.expected()) == unknown).all()
    mean = result.estimate("sf", 1, component=0, average=True).value
    assert_allclose(mean, result.predict(whole).marginal(0).sf(1).mean())
    assert_allclose(result.marginal_effects()["a:age"], result.marginal_effects(whole)["a:age"])


def test_labels_still_count_after_the_fit():
    data = pd.DataFrame({"a": TIMES[:, 0], "b": TIMES[:, 1], "arm": ARM, "limit": 99 + AGE})
    result = regress(joint([W, W]), "a + b ~ 1", data)
    found = result.estimate(lambda dist, at: dist.sf(at), data[["b", "a"]][:3])
    assert_allclose(found.value, result.dist.sf(TIMES[:3]))
    with pytest.raises(ValueError, match="`by` has the labels of the data's rows in another"):
        plotting.survival(result, by=data.arm[::-1])
    with pytest.raises(ValueError, match="`right` has the labels of the data's rows in another"):
        result.bootstrap(9, right=data.limit[::-1])
