"""A simulation study of SUR Tobit, with bootstrap intervals for the dependence.

Run ``python -m benchmarks.tobit_study [replications] [resamples] [method of the bootstrap]``.
The sample sizes are the paper's. The rest of its design is not known, so this one has a normal
covariate for each response, Kendall's tau 1/2, and thresholds that censor 15% or 50% on the right.
"""

import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from scipy import stats

from phstats import FitWarning, joint, simulation_study, sur_tobit

SIZES, SHARES = (200, 800, 2000), (0.15, 0.5)
ALPHA, INTERCEPTS, SLOPES, SCALES = 0.5, np.array([2, 1]), np.array([1, -0.5]), np.array([1, 2])
ERRORS = joint([stats.norm] * 2)(ALPHA, loc=INTERCEPTS, scale=SCALES)
INTERVALS = ("normal", "basic", "percentile", "bca")


def design(n, share):
    """The covariates, and the thresholds that censor about that share."""
    exog = np.random.default_rng(n).normal(size=(n, 2))
    return exog, stats.norm.isf(share, INTERCEPTS, np.hypot(SLOPES, SCALES))


def estimates(replications):
    methods = ("ml", "two-stage", "augmented")
    print(f"Mean (standard deviation) of alpha, which is {ALPHA}, in {replications} samples")
    print(f"{'n':>5}{'censored':>10}" + "".join(f"{method:>16}" for method in methods) + "  failed")
    for n, share in product(SIZES, SHARES):
        exog, right = design(n, share)
        options = {"exog": list(exog.T), "coefficients": SLOPES[:, None], "right": right}
        studies = [
            simulation_study(ERRORS, n, replications, method=method, rng=n, workers=-1, **options)
            for method in methods
        ]
        cells = "".join(f"{s.mean['alpha']:8.3f} ({s.std['alpha']:.3f})" for s in studies)
        failed = sum(study.n_failed for study in studies)
        print(f"{n:5}{studies[0].censored:10.0%}{cells}{failed:8}", flush=True)


def trial(n, share, resamples, method, seed):
    """Whether each kind of interval holds alpha, and the number of failed resamples."""
    rng, (exog, right) = np.random.default_rng([n, seed]), design(n, share)
    y = np.minimum(exog * SLOPES + ERRORS.rvs(n, rng), right)
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        result = sur_tobit(y, list(exog.T), right=right, method=method, rng=rng)
        found = result.bootstrap(resamples, rng=rng)
        limits = [found.confint(method=kind, of="alpha")["alpha"] for kind in INTERVALS]
    return *(low <= ALPHA <= high for low, high in limits), found.n_failed


def coverage(replications, resamples, method):
    error = np.sqrt(0.95 * 0.05 / replications)
    print(
        f"\nCoverage of alpha by 95% intervals from {resamples} resamples, with method {method!r}"
    )
    print(f"A standard error is {error:.1%}.")
    print(f"{'n':>5}{'censored':>10}" + "".join(f"{kind:>12}" for kind in INTERVALS) + "  failed")
    with ProcessPoolExecutor() as pool:
        for n, share in product(SIZES, SHARES):
            one = partial(trial, n, share, resamples, method)
            *hits, failed = np.array(list(pool.map(one, range(replications)))).T
            cells = "".join(f"{hit.mean():12.1%}" for hit in hits)
            print(f"{n:5}{share:10.0%}{cells}{failed.sum():8}", flush=True)


def main(replications=200, resamples=399, method="ml"):
    start = time.perf_counter()
    estimates(int(replications))
    coverage(int(replications), int(resamples), method)
    print(f"\nThe study took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main(*sys.argv[1:])
