"""Peak memory on large inputs, and how time and memory grow with them."""

import tracemalloc
from functools import partial

from phstats import bphn, sur_tobit

from .designs import DIST, pairs, right_censor, tobit_data
from .report import Row, significant
from .timing import Cost, Measurement

#: Ten times the rows may cost this many times as much: linear growth, with room for cache misses.
LINEAR = 12


def peak(call):
    """The most bytes that `call` holds at once. NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def megabytes(size):
    return f"{significant(size / 1e6)} MB"


def memory_row(label, used, unit_name, unit, limit):
    return Row(label, megabytes(used), unit_name, megabytes(unit), used / unit, limit, at_most=True)


def logpdf_memory(label):
    x = pairs(10_000_000)
    return memory_row(label, peak(partial(DIST.logpdf, x)) - x.nbytes / 2, "the limit", 50e6, 1)


def fit_memory(label):
    x = pairs(10_000_000)
    return memory_row(label, peak(partial(bphn.fit, x)), "its input", x.nbytes, 2)


def memory_growth(large, small, label):
    return memory_row(label, peak(large), "n = 100,000", peak(small), LINEAR)


def censored_fit(n):
    x, censored = right_censor(pairs(n), DIST)
    return partial(bphn.fit, x, censored=censored)


def tobit_fit(n):
    return partial(sur_tobit, *tobit_data(n), right=0)


def cases():
    yield Measurement("bphn.logpdf beyond its output, n = 10,000,000", logpdf_memory)
    yield Measurement("bphn.fit, n = 10,000,000", fit_memory)
    for name, prepare in (("right-censored bphn.fit", censored_fit), ("sur_tobit", tobit_fit)):
        large, small = prepare(1_000_000), prepare(100_000)
        yield Cost(f"{name}, n = 1,000,000: time", large, "n = 100,000", small, LINEAR)
        yield Measurement(f"{name}, n = 1,000,000: memory", partial(memory_growth, large, small))
