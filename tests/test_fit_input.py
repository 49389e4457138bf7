"""Data as users hold them, and data that cannot be fitted."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from phstats import bphn, bpn, frailty_copula, joint, phn

from .fitting import assert_same_fit, edges_allowed

pytestmark = edges_allowed

X = (100 * bphn.rvs(0.5, 1.2, 0.6, size=200, random_state=3)).round()
ARGUMENTS = {
    "x": X,
    "censored": (X > 150) * 1.0,
    "weights": np.arange(200.0) % 3,
    "entry": X - 500,
    "exog": np.random.default_rng(0).integers(0, 5, (200, 2)) * 1.0,
}


def table(array):
    return (pd.DataFrame if array.ndim == 2 else pd.Series)(array, index=np.arange(200)[::-1])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "list": np.ndarray.tolist,
    "integer": lambda a: a.astype(np.int16),
    "float32": lambda a: a.astype(np.float32),
    "object": lambda a: a.astype(object),
    "big-endian": lambda a: a.astype(">f8"),
    "Fortran": np.asfortranarray,
    "strided": lambda a: a.repeat(2, axis=0)[::2],
    "read-only": read_only,
    "masked": np.ma.masked_array,
    "frame": table,
    "nullable": lambda a: table(a).astype("Int64"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_data_gives_one_fit(form):
    held = {name: FORMS[form](array) for name, array in ARGUMENTS.items()}
    assert_same_fit(bphn.fit(**held), bphn.fit(**ARGUMENTS), rtol=1e-12)


def test_the_callers_arrays_are_not_changed():
    arguments = {name: array.copy() for name, array in ARGUMENTS.items()}
    arguments["x"][3, 0] = arguments["exog"][5, 1] = np.nan
    arguments["upper"] = np.where(X < -100, X + 10, np.nan)
    before = {name: array.copy() for name, array in arguments.items()}
    bphn.fit(**arguments, nan_policy="marginal").confint()
    np.testing.assert_equal(arguments, before)


def test_masked_and_nullable_gaps_are_missing_values():
    gaps = X < -120
    expected = bphn.fit(np.where(gaps, np.nan, X), nan_policy="marginal")
    for x in (np.ma.masked_array(X, gaps), pd.DataFrame(X).astype("Int64").mask(gaps)):
        assert_same_fit(bphn.fit(x, nan_policy="marginal"), expected)
        assert_same_fit(bphn.fit_many([x, x], nan_policy="marginal")[1], expected)
        with pytest.raises(ValueError, match="missing value"):
            bphn.fit(x)


def changed(base, value, place=(7, 1)):
    array = np.array(np.broadcast_to(base, X.shape[: len(place)]), float)
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"x": 1.0}, r"shape is \(\)"),
        ({"x": X[:3, :1]}, r"\(3, 1\)"),
        ({"x": X[:5].T}, r"\(2, 5\).*transpose"),
        ({"x": X[:0]}, "empty"),
        ({"x": X[:6]}, r"fewer rows \(6\) than .* parameters \(7\)"),
        ({"x": X * [1, 1e-200]}, "column 1 has a typical size outside"),
        ({"x": X * 1e200}, "column 0 has a typical size outside"),
        ({"x": X * [1, 0]}, "column 1 is constant"),
        ({"x": pd.DataFrame({"a": X[:, 0], "b": 1})}, "column 'b' is constant"),
        ({"x": changed(X, np.nan)}, "`x` has a NaN.* row 7 of column 1"),
        ({"x": changed(X, np.inf)}, "`x` must be finite: see row 7 of column 1"),
        ({"censored": np.tile([0, 1], (200, 1))}, "column 1 has no observed event"),
        ({"censored": changed(0, 2)}, "`censored` must be .* row 7 of column 1, which is 2"),
        ({"censored": np.zeros((199, 2))}, "`censored` must have the shape.* Row 199"),
        ({"censored": np.zeros(200)}, "`censored` must have the shape"),
        ({"upper": changed(np.nan, -1e9)}, "`upper` must not be below `x`: see row 7"),
        ({"upper": X + 1, "censored": changed(0, 1)}, "`upper` must be NaN.* row 7"),
        ({"entry": changed(-np.inf, 1e9)}, "before `entry`: see row 7"),
        ({"entry": changed(-np.inf, np.nan)}, "`entry` has a NaN.* row 7"),
        ({"entry": X - 1, "method": "two-stage"}, "cannot take `entry`"),
        ({"weights": changed(1, -1, (7,))}, "`weights` must be .* row 7"),
        ({"weights": np.zeros(200)}, "no rows"),
        ({"exog": X[1:]}, "`exog` must be a matrix with the data's 200 rows"),
        ({"exog": changed(X, np.nan)}, "`exog` must be finite.* row 7 of column 'exog2'"),
        ({"exog": X, "effect": "odds"}, "`effect` must be"),
        ({"effect": "scale"}, "there is no `exog`"),
        ({"fixed": {"beta": 1}}, "`fixed` names 'beta', but the parameters are alpha1"),
        ({"fixed": {"alpha": -1}}, "`alpha` must be in"),
        ({"start": {"scale1": [1, 2]}}, "one number"),
        ({"method": "newton"}, "`method` must be"),
        ({"nan_policy": "propagate"}, "`nan_policy` must be"),
    ],
)
def test_bad_input_is_named(options, match):
    with pytest.raises(ValueError, match=match):
        bphn.fit(**{"x": X} | options)


def test_labels_in_another_order_are_refused():
    x = pd.DataFrame(X, columns=["a", "b"])
    for name, given in [
        ("censored", x[["b", "a"]] > 150),
        ("weights", x["a"].abs().sort_values()),
        ("exog", [{"u": x["a"][::-1]}, None]),
    ]:
        with pytest.raises(ValueError, match=f"`{name}` has the labels .* in another order"):
            bphn.fit(x, **{name: given})
    with pytest.raises(ValueError, match="in another order"):
        bphn.fit_many([x, x[["b", "a"]]])


def test_one_entry_time_for_each_component():
    assert_same_fit(bphn.fit(X, entry=[-400, -np.inf]), bphn.fit(X, entry=0 * X - [400, np.inf]))


def test_text_is_refused():
    with pytest.raises((TypeError, ValueError), match="'b'"):
        bphn.fit(pd.DataFrame({"a": X[:, 0], "b": "high"}))
    with pytest.raises(TypeError, match="`x`"):
        phn.fit(["1.5", "2", "7", "9"])


def test_categories_are_not_taken_for_numbers():
    groups = pd.Series(np.arange(200) % 3, dtype="category")
    for exog in (groups, groups.to_frame(), {"group": groups}):
        with pytest.raises(TypeError, match="get_dummies"):
            bphn.fit(X, exog=exog)


def test_a_value_outside_the_support_is_named():
    with pytest.raises(ValueError, match=r"support of `lognorm` .* row 7 of column 1"):
        joint([stats.norm, stats.lognorm]).fit(changed(np.abs(X) + 1, 0))


def test_what_a_family_cannot_do_is_refused():
    for options in ({"entry": X - 1}, {"exog": X, "effect": "hazard"}):
        with pytest.raises(ValueError, match="do not reflect"):
            bpn.fit(X, **options)
    with pytest.raises(ValueError, match="At most 12"):
        joint([stats.norm] * 14).fit(np.tile(X, 7), censored=-1 * (np.tile(X, 7) < 0))
    with pytest.raises(ValueError, match="same law"):
        joint([stats.norm, stats.logistic]).fit(X, shared=True)
    with pytest.raises(ValueError, match="no frailty"):
        frailty_copula([stats.norm] * 2).fit(X, method="two-stage")
