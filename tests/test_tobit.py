"""SUR Tobit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from phstats import FitWarning, bphn, joint, pareto_copula, phn, sur_tobit

from .fitting import assert_maximises, assert_same_fit, values
from .reference import EXTENSIONS, assert_close

RNG = np.random.default_rng(0)
EXOG = pd.DataFrame({"u": RNG.normal(size=500), "v": RNG.random(500)})
LATENT = EXOG.to_numpy() @ [[1, -0.5], [2, 1]] + bphn.rvs(1, 1, 0.5, size=500, random_state=RNG)
Y = pd.DataFrame(LATENT.clip(0, 2), columns=["a", "b"])
ROWS = [row for row in EXTENSIONS if row["model"].startswith("sur_tobit")]


@pytest.mark.parametrize("row", ROWS)
def test_reference_terms(row):
    p, (y, observed) = row["parameters"], row["point"].values()
    names = ("y1:intercept", "y2:intercept", "scale1", "scale2", "alpha")
    fixed = dict(zip(names, (*p["mu"], *p["sigma"], 1 / p["theta"])))
    result = sur_tobit([y], None, right=np.where(observed, np.inf, y), fixed=fixed)
    assert_close(result.loglik, row["value"])


def test_one_response_is_the_ordinary_tobit():
    y = Y["a"].to_numpy()

    def loglik(p):
        law = stats.norm(p["intercept"] + EXOG @ [p["u"], p["v"]], p["scale"])
        return np.select([y == 0, y == 2], [law.logcdf(y), law.logsf(y)], law.logpdf(y)).sum()

    assert_maximises(sur_tobit(y, EXOG, left=0, right=2), loglik)


def test_is_the_censored_joint_regression():
    result = sur_tobit(Y, EXOG, left=0, right=2)
    plain = joint([stats.norm] * 2).fit(Y, exog=EXOG, censored=(Y == 2) * 1 - (Y == 0))
    assert_allclose(result.loglik, plain.loglik)
    assert_allclose(result.stderr["b:intercept"], plain.stderr["loc2"])


def test_thresholds_by_response_and_by_row():
    by_row = np.linspace(0, 3, 500)[:, None]
    y = np.minimum(np.maximum(LATENT, [-0.5, -np.inf]), by_row)
    result = sur_tobit(y, EXOG, left=[-0.5, None], right=by_row)
    whole = {"left": np.tile([-0.5, -np.inf], (500, 1)), "right": np.tile(by_row, 2)}
    assert_same_fit(result, sur_tobit(y, EXOG, **whole))
    truth = [0, 1, 2, 0, -0.5, 1, 0.5, 1, 1]
    assert (np.abs(values(result.params) - truth) < 3 * values(result.stderr)).all()


def test_labelled_thresholds_go_by_name():
    y = Y.clip(lower=[0.5, 0], axis=1)
    expected = sur_tobit(y, EXOG, left=[0.5, 0], right=[2, None])
    assert_same_fit(
        sur_tobit(y, EXOG, left=pd.Series({"b": 0, "a": 0.5}), right={"a": 2}), expected
    )


def test_single_precision_data_reach_their_thresholds():
    y = Y.clip(0.1, 1.3)
    single, double = (sur_tobit(y.astype(kind), EXOG, left=0.1, right=1.3) for kind in "fd")
    assert_allclose(single.loglik, double.loglik, rtol=1e-6)


def test_other_margins():
    normal = sur_tobit(Y, EXOG, left=0, right=2)
    held = sur_tobit(Y, EXOG, left=0, right=2, margins=phn, fixed={"beta1": 1, "beta2": 1})
    assert_allclose(held.loglik, normal.loglik)
    assert sur_tobit(Y, EXOG, left=0, right=2, margins=stats.t(4)).free == normal.free


@pytest.mark.parametrize("method", ["ml", "two-stage", "augmented"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_alpha_is_unbiased_with_half_censored(method, side):
    rng = np.random.default_rng(1)
    u = rng.normal(size=20_000)
    latent = u[:, None] + bphn.rvs(1, 1, 0.5, size=len(u), random_state=rng)
    y = (np.maximum if side == "left" else np.minimum)(latent, 0)
    result = sur_tobit(y, u, method=method, rng=0, **{side: 0})
    assert abs(result.params["alpha"] - 0.5) < 2.5 * result.stderr["alpha"] < 0.035


def test_augmentation_is_seeded_and_near_two_stages():
    first, same, other, exact = (
        sur_tobit(Y, EXOG, left=0, right=2, method=method, rng=seed)
        for method, seed in [("augmented", 1), ("augmented", 1), ("augmented", 2), ("two-stage", 0)]
    )
    assert first.params == same.params != other.params
    assert abs(first.params["alpha"] - exact.params["alpha"]) < exact.stderr["alpha"] / 2


def test_a_group_that_is_all_censored_has_no_marginal_effect():
    group = np.arange(500) < 20
    with pytest.warns(FitWarning, match="cannot identify"):
        result = sur_tobit(Y["a"].mask(group, 0), EXOG.assign(group=group), left=0, right=2)
    assert np.isnan(values(result.marginal_effects())).tolist() == [False, False, True]


class TestAfterTheFit:
    result = sur_tobit(Y, EXOG, left=0, right=2)
    p = result.params
    mean = p["a:intercept"] + EXOG.to_numpy() @ [p["a:u"], p["a:v"]]
    low, high = -mean / p["scale1"], (2 - mean) / p["scale1"]

    def test_expected(self):
        inside = stats.truncnorm.mean(self.low, self.high, self.mean, self.p["scale1"])
        chance = stats.norm.cdf(self.high) - stats.norm.cdf(self.low)
        expected = chance * inside + 2 * stats.norm.sf(self.high)
        assert_allclose(self.result.expected()[:, 0], expected, rtol=1e-9)
        assert_allclose(self.result.expected(EXOG[:3]), self.result.expected()[:3])

    def test_marginal_effects(self):
        up, down = (self.result.expected(EXOG.add([step, 0])) for step in (1e-4, -1e-4))
        effects = self.result.marginal_effects()
        assert_allclose([effects["a:u"], effects["b:u"]], (up - down).mean(axis=0) / 2e-4, 1e-6)

    def test_residuals(self):
        tails = [stats.truncnorm.mean(-np.inf, self.low), stats.truncnorm.mean(self.high, np.inf)]
        expected = np.select(
            [Y["a"] == 0, Y["a"] == 2], np.multiply(tails, self.p["scale1"]), Y["a"] - self.mean
        )
        assert_allclose(self.result.residuals()[:, 0], expected, rtol=1e-9)
        assert_allclose(self.result.residuals("response"), Y - self.result.expected())

    def test_omitted_rows_keep_their_places(self):
        y = Y.copy()
        y.loc[7, "b"] = np.nan
        residuals = sur_tobit(y, EXOG, left=0, right=2, nan_policy="omit").residuals()
        assert np.flatnonzero(np.isnan(residuals).any(axis=1)).tolist() == [7]


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"left": 0.1}, r"below its threshold `left`: see row \d+ of column '[ab]'"),
        ({"right": [2, 1]}, r"above its threshold `right`: see row \d+ of column 'b'"),
        ({"left": 2, "right": 0}, "`left` must be below `right`"),
        ({"left": [0, 0, 0]}, r"`left` must be .* shape is \(3,\)"),
        ({"left": None}, "needs a threshold"),
        ({"left": np.nan}, "`left` is NaN in row 0"),
        ({"margins": [stats.norm]}, "`margins` has 1 laws"),
    ],
)
def test_bad_arguments(options, match):
    with pytest.raises(ValueError, match=match):
        sur_tobit(Y, EXOG, **{"left": 0} | options)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("threshold", [np.log(0.5), np.log(2), 1 / 3])
def test_a_rounded_threshold_is_censored_or_refused(threshold, side):
    y, name = side * np.maximum(LATENT[:, 0], threshold), "left" if side > 0 else "right"
    exact = sur_tobit(y, EXOG, **{name: side * threshold})
    for rounded in (y.round(6), np.where(np.arange(500) % 2, y, y * (1 + 1e-15))):
        found = sur_tobit(rounded, EXOG, **{name: side * threshold})
        assert_allclose(found.loglik, exact.loglik, rtol=1e-6)
    for digits in (1, 2, 4):
        with pytest.raises(ValueError, match=r"are tied at|its threshold"):
            sur_tobit(y.round(digits), EXOG, **{name: side * threshold})


def test_whole_numbers_beside_a_threshold_are_data():
    y = Y["a"].round() + 1
    assert_same_fit(sur_tobit(y, EXOG, left=0, right=3), sur_tobit(y, EXOG, right=3))


def test_a_frozen_copula_is_held():
    held = sur_tobit(Y, EXOG, left=0, right=2, copula=pareto_copula(0.7))
    assert_same_fit(held, sur_tobit(Y, EXOG, left=0, right=2, fixed={"alpha": 0.7}))


def test_one_response_in_two_stages_keeps_its_sandwich():
    rng = np.random.default_rng(0)
    u = rng.normal(size=1000)
    y = np.maximum(3 + u + rng.normal(size=1000) * np.exp(u * u / 4), 0)
    staged = sur_tobit(y, u, left=0, method="two-stage")
    assert_allclose(staged.stderr["exog1"], 0.081, atol=0.003)
    assert_same_fit(staged, sur_tobit(y, u, left=0, cov_type="robust"))
