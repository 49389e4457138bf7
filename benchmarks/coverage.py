"""How often the default 95% intervals hold each parameter, on the main paper's design.

Run ``python -m benchmarks.coverage [replications for each setting] [profile or wald]``.
"""

import sys
from operator import attrgetter

import numpy as np

from phstats import simulation_study

from .paper_design import NAMES, SETTINGS, SIZES, law, print_table


def main(replications=2000, interval=None):
    count = int(replications)
    options = {"coverage": True, "interval": interval, "workers": -1}
    studies = {
        (n, alpha): simulation_study(law(alpha), n, count, rng=seed, **options)
        for seed, (n, alpha) in enumerate(SETTINGS)
    }
    error = np.sqrt(0.95 * 0.05 / count)
    title = f"Coverage in {count} samples; a standard error is {error:.1%}"
    print_table(title, studies, attrgetter("coverage"), ".1%")
    for size in SIZES:
        rows = [study.coverage for (n, _), study in studies.items() if n == size]
        means = (np.mean([row[name] for row in rows]) for name in NAMES)
        print(f"{size:4}{'all':>6}" + "".join(f"{mean:10.1%}" for mean in means))
    cells = np.array([list(study.coverage.values()) for study in studies.values()])
    limits = np.concatenate([list(study.intervals.values()) for study in studies.values()], axis=-1)
    print(
        f"\n{((cells >= 0.93) & (cells <= 0.97)).sum()} of {cells.size} are within 93-97%. "
        f"{sum(study.n_failed for study in studies.values())} fits failed, and "
        f"{np.isnan(limits).any(axis=1).sum()} intervals are missing."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
