"""Results do not depend on threads: the caller's, phstats' own, or those before a fork."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from phstats import bphn, evbs_max, frailty_copula, phf, phn
from phstats._numerics.blocks import BLOCK
from phstats._numerics.threads import map_threads

SETTING = "PHSTATS_NUM_THREADS"
SIZE = 4 * BLOCK + 7


def calls():
    """Calls that share new distributions, whose caches are still empty."""
    dist, law = bphn(0.5, 1.2, 0.6), phf(stats.gamma)(0.7, 2.5)
    frail = frailty_copula([stats.weibull_min] * 2, "stable", "gumbel")(1.5, 0.8, 0.7, 1.3)
    x = np.random.default_rng(0).uniform(0.01, 4, (SIZE, 2))
    return [
        lambda: dist.logpdf(x),
        lambda: dist.logcdf(x),
        lambda: dist.rvs(SIZE, random_state=1),
        lambda: dist.conditional(x1=x[:, 0]).ppf(0.9),
        lambda: frail.logpdf(x),
        lambda: law.logsf(x[:, 0]),
        lambda: phn.rvs(0.3, size=SIZE, random_state=np.random.default_rng(2)),
        lambda: evbs_max.mean(0.5, x[:300, 0] / 40),
    ]


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_calls_from_several_threads_give_the_serial_results(threads, monkeypatch):
    monkeypatch.setenv(SETTING, "1")
    serial = [call() for call in calls()]
    monkeypatch.setenv(SETTING, threads)
    with ThreadPoolExecutor(4) as pool:
        for found, expected in zip(pool.map(lambda call: call(), calls() * 2), serial * 2):
            assert_array_equal(found, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_a_forked_child_gives_the_same_results():
    code = f"""
import os, signal, phstats
dist = phstats.bphn(0.5, 1.2, 0.6)
x = dist.rvs({SIZE}, random_state=0)
before = dist.logpdf(x)
if os.fork() == 0:
    signal.alarm(30)
    os._exit(int((dist.logpdf(x) != before).any()))
raise SystemExit(os.wait()[1] != 0)
"""
    root, settings = Path(__file__).parents[1], os.environ | {SETTING: "3"}
    subprocess.run([sys.executable, "-c", code], cwd=root, env=settings, check=True)


def test_the_setting_limits_the_threads_and_none_outlives_a_call(monkeypatch):
    before = threading.active_count()
    for count in 1, 3:
        monkeypatch.setenv(SETTING, str(count))
        together = threading.Barrier(count, timeout=30)

        def identify(_, together=together):
            together.wait()
            return threading.get_ident()

        assert len(set(map_threads(identify, range(4 * count)))) == count
    assert threading.active_count() == before


@pytest.mark.parametrize("setting", ["0", "-1", "two", "1.5"])
def test_a_bad_setting_is_refused(setting, monkeypatch):
    monkeypatch.setenv(SETTING, setting)
    with pytest.raises(ValueError, match=SETTING):
        phn.cdf(np.zeros(SIZE), 1)


@pytest.mark.parametrize("row", [0, SIZE // 2, SIZE - 1])
def test_an_error_in_any_block_reaches_the_caller(row, monkeypatch):
    monkeypatch.setenv(SETTING, "3")
    x = np.zeros(SIZE)
    x[row] = np.inf
    with pytest.raises(ValueError, match="must be finite"):
        bphn(1, 1, 1).conditional(x1=x)
