"""The error of Gaussian and t probabilities with many censored components, and of fits to them.

Run ``python -m benchmarks.elliptical_accuracy [boxes for each setting]``.
"""

import sys

import numpy as np
from scipy import stats

import phstats
from tests import one_factor


def box_errors(dim, df, count):
    """In the log probability of random boxes, half of them far in the tails."""
    rng, margin = np.random.default_rng(dim), stats.norm() if df == np.inf else stats.t(df)
    for k in range(count):
        lower, upper, loadings = one_factor.random_box(rng, dim, reach=1 + 2 * (k % 2))
        rho = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
        copula = phstats.gaussian_copula(rho) if df == np.inf else phstats.t_copula(rho, df)
        found = phstats.joint([margin] * dim, copula).logcdf(upper, lower_limit=lower)
        yield abs(found - one_factor.log_box(lower, upper, loadings, df))


def error_of_errors(copula, dim, size=150):
    """Of a fit's standard errors, against those from differences of its gradient."""
    x = stats.norm.ppf(phstats.t_copula(0.5, 5, dim=dim).rvs(size, random_state=0))
    result = phstats.joint([stats.norm] * dim, copula).fit(np.minimum(x, 0.3), censored=x > 0.3)
    likelihood = result.likelihood
    point, errors = (
        np.array([d[k] for k in likelihood.names]) for d in (result.params, result.stderr)
    )
    hessian = (likelihood.gradient(point + np.diag(1e-5 * errors)) - likelihood.gradient(point)) / (
        1e-5 * errors[:, None]
    )
    return np.abs(errors / np.sqrt(np.linalg.inv(-hessian).diagonal()) - 1).max()


def main(count=100):
    print("components    df   median     worst")
    for dim in (2, 3, 4, 6, 12):
        for df in (np.inf, 4.0):
            errors = list(box_errors(dim, df, count))
            print(f"{dim:10}{df:6}{np.median(errors):9.0e}{np.max(errors):10.0e}")
    for copula in (phstats.gaussian_copula, phstats.t_copula):
        print(
            f"{copula.name}, 6 components: standard errors within {error_of_errors(copula, 6):.2%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
