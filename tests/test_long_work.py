import io
import os
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from scipy import stats

from phstats import simulation_study
from phstats._inference.resampling.workers import map_jobs
from phstats._numerics.threads import thread_count

from . import resampling_cases as cases
from .resampling_cases import NORMALS, fit_of

ROOT = Path(__file__).parents[1]


def everything(workers):
    result, options = fit_of(cases.mirrored), {"rng": 5, "workers": workers}
    study = simulation_study(NORMALS(1), 30, 260, right=1, coverage=True, **options)
    return [
        *result.bootstrap(230, **options).params["alpha"],
        *fit_of(cases.hazard_regression).goodness_of_fit(30, **options).null_distribution,
        *fit_of(cases.scipy_law).bootstrap(30, kind="rows", **options).params["a"],
        *study.intervals["alpha"][0],
    ]


@pytest.fixture(scope="module")
def serial():
    return everything(map)


@pytest.mark.parametrize(("workers", "threads"), [(1, "1"), (1, "3"), (2, "1"), (-1, "2")])
def test_one_seed_gives_one_result(serial, workers, threads, monkeypatch):
    monkeypatch.setenv("PHSTATS_NUM_THREADS", threads)
    assert_array_equal(everything(workers), serial)


def test_dask_gives_the_same_result(serial):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        assert_array_equal(everything(client.map), serial)
        assert_array_equal(everything(client.get_executor().map), serial)
        assert set(map_jobs(lambda k: os.getpid(), 4, client.map)).isdisjoint([os.getpid()])


def test_batches_and_seeds_have_their_own_streams():
    means = [simulation_study(stats.norm(), 5, 600, rng=k).params["loc"] for k in (1, 2)]
    assert len({*means[0], *means[1]}) == 1200


def threads_of(job):
    return thread_count()


def test_each_worker_has_one_thread(monkeypatch):
    monkeypatch.setenv("PHSTATS_NUM_THREADS", "4")
    with ThreadPoolExecutor(2) as pool:
        for workers in (1, 2, pool.map):
            assert list(map_jobs(threads_of, 3, workers)) == [1, 1, 1]


@pytest.mark.parametrize("workers", [0, -2, 1.5, "all", None, lambda function, jobs: []])
def test_bad_workers_are_refused(workers):
    with pytest.raises(ValueError, match="`workers` must"):
        simulation_study(stats.norm(), 5, 5, workers=workers)


def test_memory_does_not_grow_with_the_samples(monkeypatch):
    monkeypatch.setenv("PHSTATS_NUM_THREADS", "1")
    peaks = []
    for count in (64, 640):
        tracemalloc.start()
        simulation_study(stats.norm(), 2000, count, rng=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.skipif(os.name != "posix", reason="It signals a process group.")
@pytest.mark.parametrize(("workers", "whole_group"), [(1, True), (2, True), (2, False)])
def test_ctrl_c_stops_hours_of_work(workers, whole_group):
    code = (
        "import signal, phstats\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "dist = phstats.bphn(1, 1, 1)\n"
        f"phstats.simulation_study(dist, 90, 10**8, workers={workers}, progress=True)"
    )
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "cwd": ROOT}
    with subprocess.Popen([sys.executable, "-c", code], **options) as child:
        try:
            shown = b""
            while shown.count(b"study") < 2 and (chunk := child.stderr.read1()):
                shown += chunk
            (os.killpg if whole_group else os.kill)(child.pid, signal.SIGINT)
            report = child.communicate(timeout=60)[1]  # it returns when the workers are gone too
        finally:
            child.kill()
    assert report.strip().endswith(b"KeyboardInterrupt")
    assert report.count(b"Traceback") == 1


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "notebook", "progress", "shown"),
    [
        (io.StringIO, False, None, False),
        (io.StringIO, True, None, True),
        (io.StringIO, False, True, True),
        (Terminal, False, None, True),
        (Terminal, False, False, False),
    ],
)
def test_a_bar_shows_where_someone_watches(stream, notebook, progress, shown, monkeypatch):
    monkeypatch.setattr("phstats._inference.resampling.workers._PATIENCE", 0)
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    if not notebook:
        del sys.modules["ipykernel"]
    simulation_study(stats.norm(), 5, 7, progress=progress)
    assert ("0/7" in sys.stderr.getvalue()) == shown


def test_without_tqdm_only_a_requested_bar_fails(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert simulation_study(stats.norm(), 5, 7).n_failed == 0
    with pytest.raises(ImportError, match=r"phstats\[progress\]"):
        simulation_study(stats.norm(), 5, 7, progress=True)


def test_importing_loads_no_extra():
    code = "import sys, phstats.plotting; sys.exit(bool({'matplotlib', 'tqdm'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
def test_threads_are_kept_between_calls_but_not_across_a_fork():
    script = """
import os, threading
from phstats._numerics.threads import map_threads

def helpers():
    meeting = threading.Barrier(2, timeout=20)
    found = map_threads(lambda _: (meeting.wait(), threading.current_thread())[1], [0, 1])
    return set(found) - {threading.main_thread()}

assert len(first := helpers()) == 1 and helpers() == first
if not (child := os.fork()):
    os._exit(len(helpers()))
assert threading.active_count() == 1
assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == len(helpers()) == 1
"""
    settings = os.environ | {"PHSTATS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], check=True, env=settings, timeout=60)
