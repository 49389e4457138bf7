"""How often a default fit is within 1e-3 of the best of 16 separate searches.

Run ``python -m benchmarks.global_maximum [samples for each setting]``.
"""

import sys
from itertools import product

import numpy as np

from phstats import bphn, phn
from tests.multistart import shortfalls

SETTINGS = [
    *((phn, (beta,)) for beta in (0.05, 0.5, 1, 20)),
    *((bphn, (0.5, 1.2, alpha)) for alpha in (0.2, 0.6, 1.5)),
    (bphn, (0.05, 30, 5)),
    (bphn, (8, 8, 0.05)),
]


def main(count=2000):
    print(f"{'model':24}{'n':>4}{'within 1e-3':>13}{'worst gap':>11}")
    for (family, shapes), n in product(SETTINGS, (30, 90)):
        gaps = shortfalls(family, shapes, n, count)
        print(f"{family.name + str(shapes):24}{n:4}{np.mean(gaps < 1e-3):13.2%}{gaps.max():11.2g}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
