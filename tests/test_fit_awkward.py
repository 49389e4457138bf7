"""A quick part of ``benchmarks.awkward_fits``, and fits under threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from phstats import bphn

from .awkward import FAMILIES, attempt
from .fitting import edges_allowed

#: These have too few rows, or else the benchmark's separate search finds nothing but spikes.
NO_MAXIMUM = {26: "refused", 46: "failed", 49: "failed", 67: "refused"}


@pytest.mark.parametrize("seed", range(3 * len(FAMILIES)))
def test_every_success_is_a_maximum(seed):
    label, ending, fault = attempt(seed)
    assert not fault, label
    assert ending in ([NO_MAXIMUM[seed]] if seed in NO_MAXIMUM else ["interior", "edge"]), label


def test_a_support_that_ends_at_a_datum_holds_it_though_loc_is_far_away():
    assert attempt(10649)[1:] == ("edge", "")


def test_a_search_survives_a_step_on_which_its_end_of_the_support_vanishes():
    assert attempt(13290)[1:] == ("edge", "")


@edges_allowed
def test_fits_do_not_depend_on_threads(monkeypatch):
    x = bphn.rvs(0.5, 1.2, 0.6, size=44_000, random_state=0)

    def run(_=None):
        return bphn.fit(x, censored=x > 2).cov, bphn.fit_many(x.reshape(-1, 40, 2)).cov

    monkeypatch.setenv("PHSTATS_NUM_THREADS", "1")
    serial = run()
    monkeypatch.setenv("PHSTATS_NUM_THREADS", "3")
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(run, range(2)):
            for actual, expected in zip(found, serial):
                assert_array_equal(actual, expected)
