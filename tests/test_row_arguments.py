"""What `event`, `at_risk`, `cutoff`, `cluster` and `on` mean, and what they refuse."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from phstats import bphn, fit, phn
from phstats._data.reading import read_sample
from phstats._joint.terms import INTERVAL, LEFT, OBSERVED, RIGHT

from .fitting import assert_same_fit

X = bphn.rvs(0.5, 1.2, 0.6, size=200, random_state=3)
NAN, INF = np.nan, np.inf


def test_event_is_the_opposite_of_censored():
    assert_same_fit(bphn.fit(X.clip(max=2), event=X <= 2), bphn.fit(X.clip(max=2), censored=X > 2))


def test_censored_values_are_confined_to_their_window():
    sample, _ = read_sample(
        [2, 2, 2, 2, 9, 9, 0],
        1,
        censored=[0, 1, 1, -1, -1, -1, 0],
        upper=[NAN] * 6 + [9],
        at_risk=[1, 1, 1, 1, 1, -INF, 1],
        cutoff=[2, 5, INF, 5, 5, 5, 5],
    )
    assert_array_equal(sample.x[0, 0], [2, 2, 2, 1, 1, 5, 1])
    assert_array_equal(sample.upper[0, 0], [2, 5, 2, 2, 5, 5, 5])
    codes = [OBSERVED, INTERVAL, RIGHT, INTERVAL, INTERVAL, LEFT, INTERVAL]
    assert_array_equal(sample.status[0, 0], codes)


def test_bounds_that_say_nothing_are_dropped():
    sample, _ = read_sample(X, 2, at_risk=-INF, cutoff=[INF, INF])
    assert (sample.at_risk, sample.cutoff, sample.status, sample.upper) == (None,) * 4


DAYS = np.array(["2020-01-02", "NaT", "2020-01-01", "2020-01-02"], "datetime64[D]")


@pytest.mark.parametrize(
    "cluster",
    [
        ["b", None, "a", "b"],
        ["b", NAN, "a", "b"],
        [(1, 2), None, (1, 1), (1, 2)],
        np.array([7, NAN, 3, 7]),
        np.ma.masked_equal([7, 0, 3, 7], 0),
        DAYS,
        pd.Series(["b", None, "a", "b"], dtype="category"),
        pd.Series([7, None, 3, 7], dtype="Int64"),
        pl.Series(["b", None, "a", "b"]),
        pl.Series([2**60 + 1, None, 2**60, 2**60 + 1]),
    ],
)
def test_clusters_have_labels_of_any_type(cluster):
    sample, labels = read_sample([1, 2, 3, 4], 1, cluster=cluster, nan_policy="omit")
    assert_array_equal(sample.cluster, [[1, 0, 1]])
    assert list(labels.clusters) == [cluster[2], cluster[0]]
    with pytest.raises(ValueError, match=r"`cluster` has a NaN.* row 1"):
        read_sample([1, 2, 3, 4], 1, cluster=cluster)


def test_each_key_of_on_has_a_matrix_for_each_margin():
    u, v = X.T
    sample, labels = read_sample(X, 2, on={"c": {"one": 1, "u": u}, "alpha": v})
    assert [len(matrix) for matrix in sample.exog] == [0, 0, 1, 1, 1, 1]
    covariates = labels.covariates
    assert covariates.on == ("c", "alpha")
    assert covariates.names == [[], [], ["u"], ["u"], ["exog1"], ["exog1"]]
    new = covariates.read_new({"u": [1, NAN], "w": "text"}, {"alpha": [3, 4]}, missing=True)
    assert_array_equal(new[2:], [[[1, NAN]]] * 2 + [[[3, 4]]] * 2)
    with pytest.raises(ValueError, match="finite"):
        covariates.read_new({"u": [1, NAN]}, {"alpha": [3, 4]})
    with pytest.raises(ValueError, match=r"on\['alpha'\]` needs new values"):
        covariates.read_new({"u": [1, 2], "exog1": [1, 2]})


def test_unnamed_covariates_on_a_parameter_predict_through_on():
    y, u = X.T
    named = fit(stats.norm, y, exog={"u": u}, on={"scale": {"v": u**2}}).predict({"u": 2, "v": 4})
    bare = fit(stats.norm, y, exog=u, on={"scale": u**2}).predict(2, on={"scale": 4})
    assert_array_equal(bare.stats(), named.stats())


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"event": [1, 1, 1], "censored": [0, 0, 0]}, "only one"),
        ({"event": [1, 2, 1]}, "`event` must be .* row 1"),
        ({"at_risk": [0, 2, 0]}, "after `at_risk`: see row 1"),
        ({"at_risk": 0, "entry": [-INF, 0, -INF]}, "`entry` or at `at_risk`.* row 1"),
        ({"cutoff": 2.5}, "above `cutoff`.* row 2"),
        ({"cutoff": 3, "censored": [0, 0, 1]}, "censored at it: see row 2"),
        ({"cutoff": [3, NAN, 3]}, "use inf for none.* row 1"),
        ({"cluster": [1, 2]}, "`cluster` must label the data's 3 rows"),
        ({"frailty": "gamma"}, "needs `cluster`"),
        ({"cov_type": "HC0"}, "`cov_type` must be"),
        ({"on": [1, 2, 3]}, "`on` must map"),
        ({"on": {"beta": [1, NAN, 3]}}, r"`on\['beta'\]` must be finite.* row 1"),
        ({"shared": "no"}, "`shared` must be"),
        ({"shared": 1}, "`shared` must be"),
    ],
)
def test_bad_input_is_named(options, match):
    with pytest.raises((TypeError, ValueError), match=match):
        phn.fit([1, 2, 3], **options)
