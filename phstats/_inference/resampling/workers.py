"""Share numbered jobs among threads, processes or a cluster."""

import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from functools import partial
from numbers import Integral
from threading import Event
from typing import Any, TypeAlias

import numpy as np

from ..._numerics.threads import core_count, single_threaded, thread_count

Workers: TypeAlias = int | Callable[..., Iterable[Any]]

#: Set only in a worker process, which then skips the jobs that are queued for it.
_interrupted = Event()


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
