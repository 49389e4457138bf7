"""Fit awkward data across the families, and check every success and every failure.

Run ``python -m benchmarks.awkward_fits [count [first seed]]``.
"""

import sys
import time
import warnings
from collections import Counter, defaultdict

import numpy as np

from tests.awkward import FAMILIES, attempt, draw_case, fit_case

from .simplex_search import loglik, on_spike, search

KINDS = ("interior", "edge", "unidentified", "missed", "no maximum", "refused")


class Censored:
    """A law whose `logpdf` gives the terms of right-censored data."""

    def __init__(self, law, censored):
        self.law, self.censored = law, censored

    def __getattr__(self, name):
        return getattr(self.law, name)

    def logpdf(self, *arguments):
        return np.where(self.censored, self.law.logsf(*arguments), self.law.logpdf(*arguments))


def has_no_maximum(seed):
    """Whether a separate search ends on nothing but spikes. It takes one law with a free loc."""
    name, _, x, censored = draw_case(seed)
    model = FAMILIES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = fit_case(model, x, censored)
        if model.dim > 1 or "loc" not in result.free:
            return False
        law, x = Censored(model.family, censored[:, 0]), x[:, 0]
        plain = [0.5] * (len(result) - 2) + [x.min() - x.std(), x.std()]
        rows, _ = search(law, x, plain, plain, count=16, seconds=5)
        return all(on_spike(law, x, row) or loglik(law, x, row)[0] == -np.inf for row in rows)


def main(count=10_000, first=0):
    endings, slowest, faults = defaultdict(Counter), 0.0, 0
    for seed in range(first, first + count):
        began = time.process_time()
        label, ending, fault = attempt(seed)
        slowest = max(slowest, time.process_time() - began)
        if ending == "failed":
            ending = "no maximum" if has_no_maximum(seed) else "missed"
        endings[label.split(" | ")[0]][ending] += 1
        faults += bool(fault)
        if fault or ending == "missed":
            print(f"seed {seed}: {label}: {fault or ending}", flush=True)
    endings["all"] = sum(endings.values(), Counter())
    print(f"{'family':34}" + "".join(f"{kind:>14}" for kind in KINDS))
    for family, counts in endings.items():
        print(f"{family:34}" + "".join(f"{counts[kind]:14}" for kind in KINDS))
    print(f"{count} fits, {faults} faults; the slowest took {slowest:.1f} s with its check")
    return faults


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
