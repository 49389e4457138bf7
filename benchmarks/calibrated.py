"""How often calibrated 95% intervals, and the delta method's bands, hold the truth.

Run ``python -m benchmarks.calibrated [replications] [all]``. With "all" it covers every cell of
`benchmarks.coverage`, and otherwise those in which the profile covers less than 93.0%.
"""

import sys
import warnings
from itertools import product

import numpy as np
from scipy import stats

import phstats

from .paper_design import NAMES, SETTINGS, law

SHORT = {
    0.4: "loc1 alpha1",
    0.8: "loc1 alpha1 loc2 alpha2",
    1.2: "loc1 scale1 alpha1 loc2 alpha2",
    1.5: "loc1 scale1 alpha1",
}
WORST = [((90, alpha), name) for alpha, names in SHORT.items() for name in names.split()]


def cell(n, alpha, name, count):
    """A calibrated interval holds the profile's, so only that one's misses need calibrating."""
    dist = law(alpha)
    results = phstats.bphn.fit_many(dist.rvs((count, n), SETTINGS.index((n, alpha))))
    truth, (low, high) = dist.params[name], results.confint(of=name)[name]
    plain = (low <= truth) & (truth <= high)
    for i in np.flatnonzero(~plain & results.success):
        low[i], high[i] = results[i].confint(method="calibrated", of=name, rng=i)[name]
    return plain.mean(), np.mean((low <= truth) & (truth <= high))


def bands(count, n=200):
    """A Weibull regression with random censoring, at three subjects and three values of each."""
    rng, slopes = np.random.default_rng(0), np.array([0.3, -0.5])
    new = np.array([[-1.0, 0], [0, 1], [2, 1]])
    truth = stats.weibull_min(1.5, scale=10 * np.exp(new @ slopes)[:, None])
    times, shares = np.array([2, 8, 20]), np.array([0.1, 0.5, 0.9])
    wanted = {
        "sf": (times, truth.sf(times)),
        "hazard": (times, truth.pdf(times) / truth.sf(times)),
        "ppf": (shares, truth.ppf(shares)),
        "mean": (None, truth.mean()[:, 0]),
    }
    hits = dict.fromkeys(wanted, 0)
    for _ in range(count):
        exog = np.c_[rng.normal(size=n), rng.random(n) < 0.5]
        time, end = 10 * rng.weibull(1.5, n) * np.exp(exog @ slopes), rng.uniform(0, 22, n)
        result = phstats.fit(
            stats.weibull_min, np.minimum(time, end), censored=time > end, exog=exog
        )
        for of, (at, value) in wanted.items():
            found = result.estimate(of, at, new)
            hits[of] += (found.low <= value) & (value <= found.high)
    return {of: hit / count for of, hit in hits.items()}


def main(replications=1000, cells="worst"):
    count = int(replications)
    warnings.simplefilter("ignore", phstats.FitWarning)
    print(f"{count} samples; a standard error is {np.sqrt(0.95 * 0.05 / count):.1%}")
    for (n, alpha), name in product(SETTINGS, NAMES) if cells == "all" else WORST:
        plain, calibrated = cell(n, alpha, name, count)
        print(
            f"{n:4}{alpha:5} {name:7} profile {plain:.1%}, calibrated {calibrated:.1%}", flush=True
        )
    for of, shares in bands(3 * count).items():
        print(f"{of} bands in {3 * count} samples: {shares.min():.1%} to {shares.max():.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
