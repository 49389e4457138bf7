"""Share numbered jobs among threads, processes or a cluster, and show their progress."""

import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import closing, nullcontext
from functools import partial
from importlib.util import find_spec
from numbers import Integral
from threading import Event
from typing import Any, TypeAlias

import numpy as np

from ..._data.arrays import as_flag
from ..._numerics.threads import core_count, single_threaded, thread_count

Workers: TypeAlias = int | Callable[..., Iterable[Any]]

#: Set only in a worker process, which then skips the jobs that are queued for it.
_interrupted = Event()
#: The seconds that work may take before a bar appears unasked.
_PATIENCE = 1


def run_jobs(
    label: str, job: Callable[[int], Any], sizes: Sequence[int], workers: Workers, progress: Any
) -> list[Any]:
    """The result of each job. `sizes` says how many samples each one fits."""
    found = []
    with (
        _progress_bar(label, sum(sizes), progress) as bar,
        closing(map_jobs(job, len(sizes), workers)) as results,
    ):
        for result, size in zip(results, [*sizes, 0]):
            found.append(result)
            if bar is not None:
                bar.update(size)
    if len(found) != len(sizes):
        raise ValueError("A callable `workers` must return one result for each job, like `map`.")
    return found


def _progress_bar(label: str, total: int, wanted: bool | None) -> Any:
    """By default it shows in a terminal or a notebook, if tqdm is there."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched and find_spec("tqdm") if wanted is None else as_flag(wanted, "progress")):
        return nullcontext()
    try:
        from tqdm import tqdm
    except ImportError as error:
        raise ImportError("A progress bar needs tqdm: install `phstats[progress]`.") from error
    delay = 0 if wanted else _PATIENCE
    return tqdm(desc=label, total=total, unit="sample", leave=False, delay=delay)


def map_jobs(job: Callable[[int], Any], count: int, workers: Workers) -> Generator[Any, None, None]:
    """Yield ``job(0)``, ``job(1)`` and so on, in order. Closing the iterator stops the work."""
    alone = partial(_on_one_thread, job)
    if callable(workers):
        for item in workers(alone, list(range(count))):
            yield item.result() if hasattr(item, "result") else item  # Dask's map gives futures
        return
    if not isinstance(workers, Integral) or not (workers == -1 or workers >= 1):
        raise ValueError(
            "`workers` must be a positive integer, -1 for all cores, or a callable like `map`, "
            f"not {workers!r}."
        )
    processes = min(core_count() if workers == -1 else int(workers), count)
    threads = min(thread_count(), count)
    if processes > 1:
        deaf = signal.SIGINT, signal.SIG_IGN
        pool = futures.ProcessPoolExecutor(processes, initializer=signal.signal, initargs=deaf)
        with pool:
            yield from _a_few_ahead(pool, partial(_interruptible, alone), count, 2 * processes)
    elif threads > 1:
        shared = futures.ThreadPoolExecutor(threads)
        try:
            yield from _a_few_ahead(shared, alone, count, threads + 1)
            shared.shutdown()
        finally:  # a thread cannot be interrupted, so after Ctrl-C its batch is left to run out
            shared.shutdown(wait=False, cancel_futures=True)
    else:
        yield from map(job, range(count))


def _on_one_thread(job: Callable[[int], Any], k: int) -> Any:
    with single_threaded(), np.errstate(all="ignore"):
        return job(k)


def _interruptible(job: Callable[[int], Any], k: int) -> Any:
    """Ctrl-C reaches worker processes too, and they heed it only here.

    One that died halfway through sending a result would leave the pool waiting for the rest.
    """
    if _interrupted.is_set():
        raise KeyboardInterrupt
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return job(k)
    except KeyboardInterrupt:
        _interrupted.set()
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _a_few_ahead(
    pool: futures.Executor, job: Callable[[int], Any], count: int, ahead: int
) -> Iterator[Any]:
    """Unlike ``pool.map``, this leaves no long queue to drain or to wait for after Ctrl-C."""
    pending: deque[futures.Future[Any]] = deque()
    for k in range(count):
        pending.append(pool.submit(job, k))
        if len(pending) == ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
