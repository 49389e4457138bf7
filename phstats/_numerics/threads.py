"""Run independent pieces of NumPy work on threads."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from itertools import islice
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_SETTING = "PHSTATS_NUM_THREADS"
#: Past this many, threads only queue for the interpreter lock.
_MOST_THREADS = 8
_serial = ContextVar("serial", default=False)
#: Helper threads that no call is using. They are kept because a new thread may get new memory from
#: the system, which takes ten times as long to touch as the work on it does.
_idle: deque[ThreadPoolExecutor] = deque()


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """The user's limit, or one inside work that is already parallel."""
    if _serial.get() or multiprocessing.parent_process() is not None:
        return 1
    setting = os.environ.get(_SETTING, "")
    if not setting:
        # OpenMP's setting may list nested levels, and is not ours to refuse.
        general = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        limit = int(general) if general.isdecimal() else 0
        return min(core_count(), limit or _MOST_THREADS, _MOST_THREADS)
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"{_SETTING} must be a positive integer, not {setting!r}.")
    return int(setting)


@contextmanager
def single_threaded() -> Iterator[None]:
    token = _serial.set(True)
    try:
        yield
    finally:
        _serial.reset(token)


@np.errstate(all="ignore")
def quietly(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call with floating-point warnings off, in half the time that a ``with`` block takes."""
    return function(*arguments)


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return ``[function(item) for item in items]``, with floating-point warnings off."""
    threads = min(thread_count(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        with np.errstate(all="ignore"):
            return [function(item) for item in items]

    results: list[Any] = [None] * len(items)
    pending = deque(enumerate(items))

    def work() -> None:
        try:
            with single_threaded(), np.errstate(all="ignore"):
                for index, item in _drain(pending):
                    results[index] = function(item)
        finally:
            pending.clear()  # an error or an interrupt stops the other threads too

    # The caller works as well. If it only collected, it would take the interpreter lock from
    # the workers after every item.
    pools = [*islice(_drain(_idle), threads - 1)]
    pools += [ThreadPoolExecutor(1, "phstats") for _ in range(threads - 1 - len(pools))]
    helpers = [pool.submit(copy_context().run, work) for pool in pools]
    try:
        work()
    finally:
        wait(helpers)
        _idle.extendleft(pools)
    for helper in helpers:
        helper.result()
    return results


def _drain(queue: deque[Item]) -> Iterator[Item]:
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def _stop_idle_threads() -> None:
    for pool in _drain(_idle):
        pool.shutdown()


if hasattr(os, "fork"):  # a forked process has no threads, and must not wait for its parent's
    os.register_at_fork(before=_stop_idle_threads, after_in_child=_idle.clear)
