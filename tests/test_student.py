"""Student's t in its tails, and its derivatives in 1 / df, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from phstats._numerics import student
from phstats._numerics.jet import Jet


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"), mp.workdps(40):
        yield


def log_tail(z, inverse_df):
    z, df = mp.mpf(z), 1 / mp.mpf(inverse_df)
    beyond = mp.betainc(df / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2
    return mp.log(beyond) if z > 0 else mp.log1p(-beyond)


# Many copies of the points go through the tables.
@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize("df", [0.05, 1.0, 2.5, 150.0])
def test_the_hazard_and_its_inverse_keep_their_digits_in_both_tails(df, copies):
    z = [-1e200, -50.0, -1.0, 0.0, 1e-3, 2.0, 9.0, 1e5, 1e60]
    exact = np.tile([float(mp.log(-log_tail(x, 1 / df))) for x in z], copies)
    root = student.root_of(np.tile(z, copies), 1 / df)
    assert_allclose(student.log_cumulative(root, 1 / df), exact, rtol=1e-13, atol=1e-13)
    assert_allclose(student.inverse(exact, 1 / df), root, rtol=1e-13, atol=1e-13)
    assert_allclose(student.score_of(root, 1 / df), np.tile(z, copies), rtol=1e-12)


@pytest.mark.parametrize(("z", "df", "copies"), [(1.7, 0.7, 1), (-2.0, 4.0, 700), (3.0, 300.0, 1)])
def test_derivatives(z, df, copies):
    s = Jet.variable(1 / df, 1)
    jet = student.log_tail(Jet.variable(np.full(copies, z), 0), s)
    for key, found in ({(i,): x for i, x in jet.first.items()} | jet.second).items():
        exact = mp.diff(log_tail, (z, 1 / df), (key.count(0), key.count(1)))
        assert_allclose(found, float(exact), rtol=1e-8)
    back = student.score_of(student.inverse(np.log(-jet), s), s)
    assert_allclose([back.first[0] - 1, back.first[1], *back.second.values()], 0, atol=1e-8)
