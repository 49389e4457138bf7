"""phn and bphn against arbitrary-precision values, alone and inside large arrays."""

import numpy as np
import pytest

from phstats import bphn, bpn, phn

from . import oracle
from .reference import CORE, assert_close

FRESH = oracle.table(seed=7, pairs=24)
TABLES = pytest.mark.parametrize("table", [CORE, FRESH], ids=["stored", "fresh"])
SIZES = pytest.mark.parametrize("size", [None, 70_000])


def spread(x, size):
    return np.asarray(x) if size is None else np.tile(x, (size, 1)).squeeze()


@TABLES
@SIZES
def test_phn(table, size):
    for row in table["phn"]:
        dist, x = phn(row["beta"]), spread(row["x"], size)
        assert_close(dist.logpdf(x), row["logpdf"], floor=1)
        assert_close(dist.logsf(x), row["logsf"])
        assert_close(dist.logcdf(x), row["logcdf"])


@TABLES
@SIZES
def test_phn_quantiles(table, size):
    for row in table["phn_quantiles"]:
        q = spread(row["q"], size)
        assert_close(phn.ppf(q, row["beta"]), row["ppf"], floor=1)
        assert_close(phn.isf(q, row["beta"]), row["isf"], floor=1)


@TABLES
@SIZES
def test_bphn(table, size):
    for row in table["bphn"]:
        dist, x = bphn(*row["args"]), spread(row["x"], size)
        assert_close(dist.logpdf(x), row["logpdf"], floor=1)
        assert_close(dist.logsf(x), row["logsf"])
        assert_close(dist.logcdf(x), row["logcdf"])
        assert_close(dist.hazard_gradient(x)[..., 0], row["hazard_gradient_1"])
        assert_close(dist.conditional(x2=x[..., 1]).logsf(x[..., 0]), row["logsf_of_1_given_2"])


def test_bphn_with_a_parameter_for_each_point():
    rows = CORE["bphn"]
    args, x = np.array([row["args"] for row in rows]).T, [row["x"] for row in rows]
    assert_close(bphn.logpdf(x, *args), [row["logpdf"] for row in rows], floor=1)
    assert_close(bphn.logcdf(x, *args), [row["logcdf"] for row in rows])


def test_bpn_is_the_mirror_image():
    for row in CORE["bphn"]:
        dist, x = bpn(*row["args"]), -np.array(row["x"])
        assert_close(dist.logpdf(x), row["logpdf"], floor=1)
        assert_close(dist.logcdf(x), row["logsf"])
        assert_close(dist.logsf(x), row["logcdf"])
        assert_close(dist.conditional(x2=x[1]).logcdf(x[0]), row["logsf_of_1_given_2"])
