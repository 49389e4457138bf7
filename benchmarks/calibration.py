"""The level of ``goodness_of_fit``, and its power against the mirrored copula.

Run ``python -m benchmarks.calibration [samples for each setting] [resamples]``. The alternative
has the same margins and Kendall's tau, with its dependence in the lower tail.
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from scipy import stats

from phstats import FitWarning, bphn, joint, pareto_copula, sur_tobit

from .paper_design import SIZES, law

ALPHA = 0.6


def complete(u, rng):
    return bphn.fit(_paper_margins(u)), 0.0


def randomly_censored(u, rng):
    """Each component has its own censoring time, which the test must estimate."""
    x, limits = _paper_margins(u), rng.normal((3.0, 0.0), 1, u.shape)
    return bphn.fit(np.minimum(x, limits), censored=x > limits), np.mean(x > limits)


def common_follow_up(u, rng):
    """Weibull lifetimes with a covariate, and one censoring time for the pair."""
    treated = rng.integers(2, size=(len(u), 1))
    x, limits = stats.weibull_min.ppf(u, 1.5) * np.exp(treated / 2), rng.uniform(0, 4, (len(u), 1))
    family = joint([stats.weibull_min] * 2)
    return family.fit(np.minimum(x, limits), censored=x > limits, exog=treated), np.mean(x > limits)


def tobit(u, rng):
    exog = rng.normal(size=(len(u), 1))
    y = np.maximum(0.7 + exog * [1, -0.5] + stats.norm.ppf(u), 0)
    return sur_tobit(y, exog, left=0), np.mean(y == 0)


def _paper_margins(u):
    return np.column_stack([law(ALPHA).marginal(j).ppf(u[:, j]) for j in range(2)])


def trial(design, n, mirrored, resamples, seed):
    """The p-value, the share censored and the number of failed resamples."""
    rng = np.random.default_rng([n, mirrored, seed])
    u = pareto_copula(ALPHA).rvs(n, rng)
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        result, censored = design(1 - u if mirrored else u, rng)
        if not result.success:
            return np.nan, censored, 0
        test = result.goodness_of_fit(resamples, rng=rng)
    return test.pvalue, censored, test.n_failed


def main(count=1000, resamples=99):
    error = np.sqrt(0.05 * 0.95 / count)
    print(f"Rejections at 5% in {count} samples. A level's standard error is {error:.1%}.")
    print(f"{'design':18}{'n':>4}{'censored':>10}{'level':>8}{'power':>8}  failed fits, resamples")
    with ProcessPoolExecutor() as pool:
        for design, n in product((complete, randomly_censored, common_follow_up, tobit), SIZES):
            trials = (partial(trial, design, n, mirrored, resamples) for mirrored in (False, True))
            found = np.array([list(pool.map(one, range(count), chunksize=10)) for one in trials])
            pvalues, censored, failed = found.transpose(2, 0, 1)
            level, power = (pvalues <= 0.05).sum(axis=1) / np.isfinite(pvalues).sum(axis=1)
            print(
                f"{design.__name__:18}{n:4}{censored.mean():10.0%}{level:8.1%}{power:8.1%}"
                f"  {np.isnan(pvalues).sum()}, {failed.sum():.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
