"""Time phstats beside what a user could call instead, and check that the answers agree.

The tables are reStructuredText. The exit status is 1 if an answer differs; a missed target is
only reported. "everywhere" shows the worst call of each family and size, unless --all is given.
The peers come with ``pip install ".[benchmarks]"``.
"""

import argparse
import sys
import warnings
from importlib import import_module

import numpy as np

from .report import describe_machine, table

GROUPS = (
    "core",
    "censoring",
    "regression",
    "clusters",
    "laws",
    "estimates",
    "inference",
    "likelihoods",
    "families",
    "copulas",
    "memory",
    "everywhere",
)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="group", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("-k", default="", metavar="text", help="only calls with this in the label")
    parser.add_argument("--all", action="store_true", help="every row, not the worst of each set")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()!r}")
    # Edge fits warn, and the peers overflow on their way to a maximum.
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    print(describe_machine())
    agreed = True
    for group in options.groups or GROUPS:
        cases = import_module(f".{group}", __package__).cases()
        rows = [row for case in cases if options.k in case.label for row in case.run()]
        agreed &= all(row.agreement.holds for row in rows)
        if rows:
            print(f"\n{table(group, rows, fold=not options.all)}", flush=True)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
