"""Fit awkward data across the families, and check that every success is a maximum.

Run ``python -m benchmarks.awkward_fits [count [first seed]]``.
"""

import sys
import time
from collections import Counter, defaultdict

from tests.awkward import attempt


def main(count=10_000, first=0):
    endings, slowest, faults = defaultdict(Counter), 0.0, 0
    for seed in range(first, first + count):
        began = time.perf_counter()
        label, ending, fault = attempt(seed)
        slowest = max(slowest, time.perf_counter() - began)
        endings[label.split(" | ")[0]][ending] += 1
        if fault:
            faults += 1
            print(f"seed {seed}: {label}: {fault}", flush=True)
    kinds = ("interior", "edge", "unidentified", "failed", "refused")
    print(f"{'family':34}" + "".join(f"{kind:>14}" for kind in kinds))
    for family, counts in sorted(endings.items()):
        print(f"{family:34}" + "".join(f"{counts[kind]:14}" for kind in kinds))
    print(f"{count} fits, {faults} faults; the slowest took {slowest:.1f} s with its check")
    return faults


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
