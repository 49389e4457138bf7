"""The simulated data that several groups share."""

import numpy as np

from phstats import bphn

#: Shapes, alpha, loc and scale, as the peers take them.
PARAMETERS = np.array([0.5, 1.2]), 0.6, np.array([1.0, -2.0]), np.array([2.0, 0.5])
DIST = bphn(*PARAMETERS[0], *PARAMETERS[1:])


def pairs(size):
    return DIST.rvs(size, random_state=np.random.default_rng(1))


def right_censor(x, dist):
    """Censor each entry at an independent draw, which cuts about a quarter of them."""
    rng = np.random.default_rng(2)
    size = x.shape[:-1] or x.shape
    limits = np.maximum.reduce([dist.rvs(size, random_state=rng) for _ in range(3)])
    return np.minimum(x, limits), x > limits


def tobit_data(n):
    """Two responses on 8 covariates, of which about 40% are censored at 0 from above."""
    rng = np.random.default_rng(3)
    exog = rng.normal(size=(n, 8))
    errors = bphn.rvs(1, 1, 0.5, loc=-0.5, scale=(1, 2), size=n, random_state=rng)
    return np.minimum(exog @ rng.normal(0, 0.5, (8, 2)) + errors, 0), exog


def logliks(fit, samples):
    """A call that fits each sample in turn."""
    return lambda: [getattr(result, "loglik", result) for result in map(fit, samples)]
