"""The models that the main paper sets against its own, and the bivariate normal law.

Both rivals have the density 2 f1 f2 Phi(lambda z1 z2): with normal margins it is the bivariate
skew-normal conditional law (BVSNC), and with Birnbaum-Saunders margins and their z it is BVBS.
"""

import numpy as np
from scipy import optimize, special, stats


def _maximum(margin, x, start):
    """`margin` maps the data and the logs of two pairs of parameters to z and log dz/dx."""

    def cost(point):
        z, log_slope = margin(x, *np.exp(point[:4]).reshape(2, 2))
        link = np.log(2) + special.log_ndtr(point[4] * z.prod(axis=1))
        return -(stats.norm.logpdf(z) + log_slope).sum() - link.sum()

    options = {"xatol": 1e-8, "fatol": 1e-10, "maxfev": 20_000, "maxiter": 20_000}
    searches = (
        optimize.minimize(
            cost, [*np.log(start).ravel(), link], method="Nelder-Mead", options=options
        )
        for link in (1, 5, 20)
    )
    return -min(search.fun for search in searches)


def skew_normal_conditional(x):
    def margin(x, loc, scale):
        return (x - loc) / scale, -np.log(scale)

    return _maximum(margin, x, [x.mean(axis=0), x.std(axis=0)])


def birnbaum_saunders(x):
    def margin(x, median, shape):
        root = np.sqrt(x / median)
        return (root - 1 / root) / shape, np.log((root + 1 / root) / (2 * shape * x))

    return _maximum(margin, x, [np.median(x, axis=0), np.log(x).std(axis=0)])


def normal(x):
    return stats.multivariate_normal(*stats.multivariate_normal.fit(x)).logpdf(x).sum()
