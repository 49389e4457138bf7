"""How often robust 95% intervals hold a slope when the model's variance is wrong.

Run ``python -m benchmarks.robust_coverage [rows or clusters] [replications]``.
"""

import sys
import warnings

import numpy as np
from scipy import stats

import phstats

SLOPE = 0.5


def unequal_variances(rng, units):
    u = rng.normal(size=units)
    y = SLOPE * u + np.sqrt(0.5 + 0.5 * u * u) * rng.normal(size=units)
    return stats.norm, y, {"exog": {"u": u}, "cov_type": "robust"}


def wrong_shape(rng, units):
    u = rng.normal(size=units)
    time = np.exp(SLOPE * u) * rng.weibull(0.8, units)
    return stats.expon, time, {"exog": {"u": u}, "cov_type": "robust"}


def shared_error(rng, units):
    cluster = np.repeat(np.arange(units), rng.integers(1, 12, units))
    u, error = (rng.normal(size=units)[cluster] + rng.normal(size=len(cluster)) for _ in range(2))
    return stats.norm, SLOPE * u + error, {"exog": {"u": u}, "cluster": cluster}


def treated_centres(rng, units):
    """Censored Weibull margins, joined in each centre by Gumbel's copula, which the fit ignores."""
    cluster = np.repeat(np.arange(units), 8)
    u, survival = cluster % 2, phstats.gumbel_copula(2, dim=8).rvs(units, random_state=rng).ravel()
    time = np.exp(SLOPE * u) * stats.weibull_min.isf(survival, 1.5)
    options = {"censored": time > 2, "exog": {"u": u}, "cluster": cluster}
    return stats.weibull_min, time.clip(max=2), options


def main(units=100, replications=4000):
    warnings.simplefilter("ignore")
    print(f"{'design':20}{'robust':>8}{'information':>13}")
    for design in (unequal_variances, wrong_shape, shared_error, treated_centres):
        rng, held = np.random.default_rng(0), []
        for _ in range(int(replications)):
            law, x, options = design(rng, int(units))
            fits = (
                phstats.fit(law, x, **options | kind) for kind in ({}, {"cov_type": "information"})
            )
            limits = (fit.confint(of="u", method="wald")["u"] for fit in fits)
            held.append([low < SLOPE < high for low, high in limits])
        robust, information = np.mean(held, axis=0)
        print(f"{design.__name__.replace('_', ' '):20}{robust:8.1%}{information:13.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
