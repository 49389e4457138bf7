"""Time phstats and its peers side by side."""

from collections.abc import Callable, Sequence
from time import perf_counter
from timeit import Timer
from typing import NamedTuple

from .agreement import same_values
from .report import Row, duration, worst

#: A call that takes longer than this many seconds is timed once.
_SLOW = 1.0
_ROUNDS = 7


class Peer(NamedTuple):
    name: str
    call: Callable
    #: The least speed-up over it that is aimed for.
    target: float = 1
    #: The part of the job that `call` does.
    share: float = 1
    #: Its first call compiles, and is never counted.
    compiles: bool = False


def best_times(calls, seconds, compiling=(), slow=_SLOW):
    """Each call's answer and best time. They take turns, for about `seconds` each."""
    answers, times = [], []
    for call in calls:
        if call in compiling:
            call()
        start = perf_counter()
        answers.append(call())
        times.append(perf_counter() - start)
    spent = [0.0] * len(calls)
    for turn in range(_ROUNDS):
        for i, call in enumerate(calls):
            if times[i] < slow and (turn < 2 or spent[i] < 2 * seconds):
                number = max(int(seconds / _ROUNDS / times[i]), 1)
                elapsed = Timer(call).timeit(number)
                times[i], spent[i] = min(times[i], elapsed / number), spent[i] + elapsed
    return answers, times


class Race(NamedTuple):
    """One call of phstats against peers. The ratio is the peer's time over ours."""

    label: str
    ours: Callable
    peers: Sequence[Peer]
    check: Callable = same_values
    #: Times are shown for one of this many jobs that `ours` does.
    jobs: int = 1
    seconds: float = 0.5
    #: Races of one set are reported by the worst, and each against its fastest peer only.
    set: str = ""
    slow: float = _SLOW

    def run(self):
        calls = [self.ours, *(peer.call for peer in self.peers)]
        compiling = [peer.call for peer in self.peers if peer.compiles]
        (answer, *answers), (time, *times) = best_times(calls, self.seconds, compiling, self.slow)
        rows = [
            Row(
                self.label,
                duration(time / self.jobs),
                peer.name,
                duration(taken / peer.share / self.jobs),
                taken / peer.share / time,
                peer.target,
                self.check(answer, theirs),
                set=self.set,
            )
            for peer, theirs, taken in zip(self.peers, answers, times)
        ]
        return [worst(rows)] if self.set else rows


class Cost(NamedTuple):
    """One call of phstats as a multiple of another, which may be at most `limit`."""

    label: str
    call: Callable
    unit_name: str
    unit: Callable
    limit: float

    def run(self):
        _, (time, unit) = best_times([self.call, self.unit], 1.0)
        cells = duration(time), self.unit_name, duration(unit)
        return [Row(self.label, *cells, time / unit, self.limit, at_most=True)]


class Measurement(NamedTuple):
    """A case whose function makes its own row, given the label."""

    label: str
    measure: Callable[[str], Row]

    def run(self):
        return [self.measure(self.label)]


class Deferred(NamedTuple):
    """A race whose data are made only if it runs. `build` takes the label."""

    label: str
    build: Callable[[str], Race]

    def run(self):
        return self.build(self.label).run()
