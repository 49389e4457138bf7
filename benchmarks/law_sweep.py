"""Fit every continuous scipy law, against scipy's ``fit`` and a separate multi-start search.

Run ``python -m benchmarks.law_sweep [--cache folder] [--seeds 0 1 ...] [law ...]``.
"""

import argparse
import json
import time
import warnings
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

import phstats
from tests.scipy_sweep import BASELINES, SLOW

from .simplex_search import is_noise, loglik, on_spike, rises_to_spike, search

#: `vonmises` is a law on the circle, and `reciprocal` is `loguniform` by another name.
LEFT_OUT = SLOW | {"vonmises", "reciprocal"}
#: A fit this close to the best known log-likelihood has reached it.
CLOSE = 0.01


def held_shapes(law, shapes):
    return {f"f{i}": shapes[i] for i, info in enumerate(law._shape_info()) if info.integrality}


def rivals(law, shapes, x):
    """scipy's estimates, and where the searches end. The first search starts from scipy's."""
    truth = [*shapes, 3.0, 2.0]
    try:
        theirs = [float(value) for value in law.fit(x, **held_shapes(law, shapes))]
    except (stats.FitError, OverflowError, NotImplementedError):
        theirs = truth
    rows, settled = search(law, x, truth, theirs, count=32, seconds=2.5)
    return [theirs, *rows.tolist()], settled


def judge(law, x, result, rows, settled):
    """How the fit compares with the best point that may be a maximum, and then with scipy's."""
    rows = np.array(rows)
    values, ours = loglik(law, x, rows), -np.inf
    if result.success:  # ours is scored by scipy's density too
        overflows = not np.isfinite(law.logpdf(np.median(x), *result))  # at far shapes
        ours = min(np.inf if overflows else loglik(law, x, list(result))[0], result.loglik)
    spikes = np.array([on_spike(law, x, row) for row in rows]) | (values == np.inf)
    spikes[0] |= spikes[1]  # scipy stopped on its way up one
    best = -np.inf
    for i in np.flatnonzero(~spikes)[np.argsort(-values[~spikes])]:
        decides = best == -np.inf and (settled or result.success)
        if values[i] > ours + CLOSE and (decides or i == 0):
            values[i] = -np.inf if is_noise(law, x, rows[i]) else values[i]
            spikes[i] = values[i] > -np.inf and rises_to_spike(law, x, rows[i])
        best = best if spikes[i] else max(best, values[i])
    if result.success:
        verdict = "reached" if ours > best - CLOSE else "missed"
    else:
        verdict = "no maximum" if best == -np.inf else "missed" if settled else "undecided"
    if ours > values[0] - CLOSE or values[0] == -np.inf:
        return verdict, "not below scipy", ours, best
    return verdict, "scipy on a spike" if spikes[0] else "below scipy", ours, best


def main(names, seeds, cache):
    counts = Counter()
    for (k, (name, shapes)), n, seed in product(enumerate(BASELINES), (15, 200), seeds):
        if name in LEFT_OUT or (names and name not in names):
            continue
        law = getattr(stats, name)
        x = law.rvs(
            *shapes, loc=3, scale=2, size=n, random_state=np.random.default_rng([k, n, seed])
        )
        file = cache and cache / f"{name}-{k}-{n}-{seed}.json"
        rows = json.loads(file.read_text()) if file and file.exists() else rivals(law, shapes, x)
        if file:
            file.write_text(json.dumps(rows))
        began = time.process_time()
        result = phstats.fit(law, x, **held_shapes(law, shapes))
        took = time.process_time() - began
        verdict, against, ours, best = judge(law, x, result, *rows)
        counts.update([verdict, against])
        if verdict != "reached" or against == "below scipy":
            label = f"{name}, n = {n}, seed {seed}"
            print(f"{label:36}{verdict:12}{against:18}{ours:10.3f}{best:10.3f}{took:6.1f} s")
    print(dict(counts))
    print(f"reached: {counts['reached'] / (counts['reached'] + counts['missed']):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="law")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(8))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the rivals' results")
    warnings.simplefilter("ignore")
    main(**vars(parser.parse_args()))
