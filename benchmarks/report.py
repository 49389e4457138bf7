"""Rows of results, and their reStructuredText."""

import platform
import re
import textwrap
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from phstats._numerics.threads import core_count, thread_count

from .agreement import Agreement

PACKAGES = [
    "numpy",
    "scipy",
    "jax",
    "statsmodels",
    "pyvinecopulib",
    "openturns",
    "lifelines",
    "surpyval",
]


class Row(NamedTuple):
    label: str
    ours: str
    against: str
    theirs: str
    ratio: float
    target: float
    agreement: Agreement = Agreement()
    #: The ratio is a cost, and the target its limit.
    at_most: bool = False
    #: Rows of one set are shown by their worst.
    set: str = ""

    @property
    def margin(self):
        return self.target / max(self.ratio, 1e-9) if self.at_most else self.ratio / self.target

    @property
    def met(self):
        return self.agreement.holds and self.margin >= 1


def significant(number):
    return f"{float(f'{number:.3g}'):,g}"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{significant(seconds / size)} {unit}"
    return f"{significant(seconds * 1e6)} µs"


def describe_machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return textwrap.fill(
        f"{model[1] if model else platform.processor()} ({platform.machine()}), {core_count()} "
        f"cores, {platform.system()}; phstats on {thread_count()} threads. "
        f"Python {platform.python_version()}, {versions}.",
        100,
    )


def worst(rows):
    return min(rows, key=lambda row: (row.agreement.holds, row.margin))


def _cells(rows):
    row = worst(rows)
    verdict = "met" if row.met else "missed"
    if len(rows) > 1:
        verdict = f"{sum(row.met for row in rows)} of {len(rows)} met"
    target = f"{'≤' if row.at_most else '≥'} {row.target:g}"
    answer = row.agreement.text if row.agreement.holds else f"WRONG: {row.agreement.text}"
    ratio = significant(row.ratio)
    return row.label, row.ours, row.against, row.theirs, ratio, target, verdict, answer


def table(title, rows, fold):
    sets = {}
    for i, row in enumerate(rows):
        sets.setdefault(row.set if fold and row.set else i, []).append(row)
    header = "call", "phstats", "against", "its cost", "ratio", "target", "result", "answers"
    body = [_cells(members) for members in sets.values()]
    widths = [max(map(len, column)) for column in zip(header, *body)]
    rule = ["=" * width for width in widths]
    lines = [
        "   " + "  ".join(map(str.ljust, cells, widths)).rstrip()
        for cells in (rule, header, rule, *body, rule)
    ]
    tally = f"{sum(row.met for row in rows)} of {len(rows)} targets met"
    return "\n".join([f".. table:: {title}: {tally}", "", *lines])
