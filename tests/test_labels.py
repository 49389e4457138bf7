"""Every library's frames are read alike, and labels are matched or refused."""

import datetime as dt
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from phstats import bphn, pareto_copula, phn, sur_tobit
from phstats._data.arrays import as_float, read_numbers
from phstats._numerics import threads

from .fitting import assert_same_fit

RNG = np.random.default_rng(0)
U = {"u": RNG.integers(0, 5, 200), "v": RNG.random(200) < 0.5}
LATENT = bphn.rvs(1, 1, 0.6, size=200, random_state=1) + 0.2 * U["u"][:, None]
X = dict(zip("ab", LATENT.clip(max=2).T))
CENSORED = {name: column == 2 for name, column in X.items()}


def chunked(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:1], table[1:]])


FRAMES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "arrow-backed": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "chunked": chunked,
    "batch": pa.record_batch,
    "mapping": dict,
}
any_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def backwards(columns):
    return dict(reversed(columns.items()))


@pytest.fixture(scope="module")
def plain():
    return sur_tobit(X, U, right=2)


@any_frame
def test_any_frame_fits_and_predicts(frame, plain):
    limits = frame({"b": np.full(200, 2), "a": np.full(200, 2.0)})
    assert_same_fit(sur_tobit(frame(X), frame(U), right=limits), plain, rtol=1e-12)
    new = frame(backwards(U) | {"note": ["text"] * 200})
    expected = plain.predict(np.c_[U["u"], U["v"]]).logpdf(np.c_[X["a"], X["b"]])
    assert_allclose(plain.predict(new).logpdf(frame(backwards(X))), expected)


@any_frame
def test_nulls_are_missing_values(frame):
    table = frame({"whole": [1, None], "real": [None, 0.5], "flag": [True, None]})
    found = read_numbers(table, "x")
    assert_array_equal(found.values, [[1, np.nan, 1], [np.nan, 0.5, np.nan]])
    assert found.columns == ("whole", "real", "flag")


def test_pandas_na_is_missing_outside_its_frame_too():
    assert_array_equal(as_float([[1, pd.NA], [None, 2]], "x"), [[1, np.nan], [np.nan, 2]])


@any_frame
def test_other_columns_are_refused(frame, plain):
    with pytest.raises(ValueError, match="in another order"):
        bphn.fit(frame(X), censored=frame(backwards(CENSORED)))
    with pytest.raises(ValueError, match="other columns"):
        bphn.fit(frame(X), censored=frame({"b": CENSORED["b"], "c": CENSORED["a"]}))
    with pytest.raises(ValueError, match=r"lacks the columns \['v'\]"):
        plain.predict(frame({"u": [1], "w": [1]}))
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        plain.predict(U).sf(frame({"a": [1], "c": [1]}))
    with pytest.raises(ValueError, match=r"`right` names \['a', 'c'\]"):
        sur_tobit(X, U, right=frame({"a": [2] * 200, "c": [2] * 200}))


def test_a_row_of_a_frame_goes_by_name(plain):
    dist = plain.predict(pd.Series({"v": 1, "u": 3}))
    assert dist.sf(pd.Series({"b": 1, "a": 0})) == plain.predict([3, 1]).sf([0, 1])
    with pytest.raises(ValueError, match="in another order"):
        bphn.fit(X, entry=pd.Series({"b": -9, "a": -8}))
    with pytest.raises(ValueError, match="`right` names"):
        sur_tobit(X, U, right=pd.Series({"c": 2, "d": 2}))
    with pytest.raises(ValueError, match="lacks the columns"):
        phn.fit(X["a"], exog=pl.Series("u", U["u"])).predict(pl.Series("v", [1]))


@pytest.mark.parametrize("argument", ["exog", "weights", "censored", "cluster"])
def test_other_rows_are_refused(argument):
    x, other = pd.Series(X["a"]), pd.Series(U["v"])
    with pytest.raises(ValueError, match=f"`{argument}` has other row labels"):
        phn.fit(x.drop(0), **{argument: other.drop(199)})
    with pytest.raises(ValueError, match="other row labels"):
        phn.fit(X["a"][1:], event=(x < 2).drop(0), exog={"v": other.drop(199)})
    with pytest.raises(ValueError, match="`right` has other row labels"):
        sur_tobit(x.drop(0), None, right=(0 * x + 2).drop(199))


@any_frame
@pytest.mark.parametrize("value", [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1), dt.timedelta(3)])
def test_times_are_not_numbers(frame, value):
    with pytest.raises(TypeError, match=r"`exog\['when'\]` must hold real numbers.*Subtract"):
        phn.fit([1, 2], exog=frame({"when": [value, None]}))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([10, 20], dtype="category"),
        pd.Categorical([10, 20]),
        pd.CategoricalIndex([10, 20]),
        pl.Series(["1", "2"], dtype=pl.Categorical),
        pa.array([10, 20]).dictionary_encode(),
        pa.table({"g": pa.array([10, 20]).dictionary_encode()}),
    ],
)
def test_categories_are_not_numbers(column):
    for given in (column, [column, column]):
        with pytest.raises(TypeError, match="categories"):
            as_float(given, "x")


def test_arrays_do_not_import_narwhals():
    fit = "phstats.phn.fit([1, 2, 4, 9, 5, 3], exog={'u': [0, 1] * 3}, fbeta=1).predict([0, 1])"
    check = f"import sys, phstats; {fit}; assert 'narwhals' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


class TestSciPyConventions:
    def test_the_size_follows_the_parameters(self):
        expected = bphn(1, 1, 1).rvs(5, random_state=7)
        assert_array_equal(bphn.rvs(1, 1, 1, 0, 1, 5, 7), expected)
        assert_array_equal(bphn.rvs(1, 1, 1, size=5, seed=7), expected)

    @pytest.mark.parametrize(
        ("family", "args"), [(bphn, (1, 1, 1)), (pareto_copula, (1, 3)), (phn, (0.5,))]
    )
    def test_random_state(self, family, args):
        common = pytest.importorskip("scipy.stats.tests.common_tests")
        try:
            common.check_random_state_property(family, args)
            if family is phn:  # the check calls ppf
                common.check_pickling(family, args)
            for law, given in ((family, args), (family(*args), ())):
                copy = pickle.loads(pickle.dumps(law))
                assert_array_equal(copy.rvs(*given, size=3), law.rvs(*given, size=3))
        finally:
            family.random_state = None
        assert family.random_state is stats.norm.random_state

    @pytest.mark.parametrize(
        ("general", "own", "count"), [("2", "", 2), ("3,1", "", 3), ("x", "", 8), ("1", "4", 4)]
    )
    def test_omp_num_threads(self, general, own, count, monkeypatch):
        monkeypatch.setattr(threads, "core_count", lambda: 16)
        monkeypatch.setenv("OMP_NUM_THREADS", general)
        monkeypatch.setenv("PHSTATS_NUM_THREADS", own)
        assert threads.thread_count() == count


def test_a_regressions_distribution_knows_its_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(30, 3)), columns=["a", "b", "z"])
    shuffled, held = frame[::-1], {"alpha1": 1, "alpha2": 1, "alpha": 2}
    result = bphn.fit(frame[["a", "b"]], exog=frame[["z"]], fixed=held)
    assert result.dist.logpdf(frame).sum() == pytest.approx(result.loglik)
    assert result.predict(shuffled).logpdf(shuffled).sum() == pytest.approx(result.loglik)
    for call in (
        lambda: result.dist.logpdf(shuffled),
        lambda: result.predict(shuffled).sf(frame),
        lambda: result.dist.marginal("a").cdf(shuffled["a"]),
        lambda: result.dist.conditional(a=shuffled["a"]),
        lambda: phn.fit(frame["a"], exog=frame[["z"]], fbeta=1).dist.pdf(shuffled["a"]),
        lambda: result.estimate("median", None, frame, component="a", reference=shuffled),
    ):
        with pytest.raises(ValueError, match="another order"):
            call()
