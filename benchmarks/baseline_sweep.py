"""Run phf, kwg and bst over every continuous law in scipy.

    python -m benchmarks.baseline_sweep [--skip-slow] [law ...]

Each line counts the probes that held, those refused with a ValueError, and the faults.
"""

import argparse
import sys
import time
import warnings
from collections import Counter

from tests.scipy_sweep import BASELINES, SLOW, sweep


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laws", nargs="*")
    parser.add_argument("--skip-slow", action="store_true", help=f"leave out {sorted(SLOW)}")
    options = parser.parse_args()
    warnings.simplefilter("error")
    total = Counter()
    for name, shapes in BASELINES:
        if (options.laws and name not in options.laws) or (options.skip_slow and name in SLOW):
            continue
        start = time.perf_counter()
        counts, faults = sweep(name, shapes)
        total += counts
        print(
            f"{name:20}{time.perf_counter() - start:6.1f} s  {dict(counts)}",
            *faults,
            sep="\n  ",
            flush=True,
        )
    print(f"{'all':28}  {dict(total)}")
    return 1 if total["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
