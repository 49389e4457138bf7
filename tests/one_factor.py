"""Box probabilities of normal and t vectors with correlations b_i b_j, by a plain dense rule.

Given the common factor, and the radius of a t vector, the components are independent.
"""

import numpy as np
from scipy import special


def correlations(loadings):
    return np.outer(loadings, loadings)[np.triu_indices(len(loadings), 1)]


def log_box(lower, upper, loadings, df=np.inf):
    factor, log_radius, log_weights = np.arange(-25, 25, 0.04)[:, None], np.zeros(1), np.zeros(1)
    if df < np.inf:
        log_radius = np.arange(-4 - 25 / df, 2.5, 0.25 / np.sqrt(df + len(lower)))
        log_weights = special.log_softmax(df * (log_radius - np.exp(2 * log_radius) / 2))
    terms = special.log_softmax(-(factor**2) / 2) + log_weights
    for a, b, loading in zip(lower, upper, loadings):
        a, b = (
            (z * np.exp(log_radius) - loading * factor) / np.sqrt(1 - loading**2) for z in (a, b)
        )
        near, far = special.log_ndtr(np.minimum(b, -a)), special.log_ndtr(np.minimum(a, -b))
        terms = terms + near + np.log(-np.expm1(far - near))
    return special.logsumexp(terms)


def random_box(rng, dim, reach):
    """Limits about `reach` from the centre, on either side or both, and loadings."""
    loadings = rng.uniform(rng.choice([-0.95, 0.3]), 0.95, dim)
    limit, kind = reach * rng.normal(size=dim), rng.integers(0, 4, dim)
    upper = np.where(kind == 1, limit + 10 ** rng.uniform(-2, 0.5, dim), np.inf)
    return np.where(kind == 0, -np.inf, limit), np.where(kind == 0, limit, upper), loadings
