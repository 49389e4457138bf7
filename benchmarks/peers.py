"""The bivariate proportional-hazard normal model, as a user would write it without phstats.

"Composed" is scipy's `powernorm` with statsmodels' Clayton copula. The plain formulas take NumPy
or JAX as `xp`. Every fit is BFGS on the mean log-likelihood, over logs of positive parameters,
from moment estimates; it returns the log-likelihood that it reaches.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy import optimize, special, stats
from statsmodels.distributions.copula.api import ClaytonCopula

jax.config.update("jax_enable_x64", True)

CLAYTON = ClaytonCopula()
LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)


def log_ndtr(xp, z):
    return (special if xp is np else jax.scipy.special).log_ndtr(z)


def bfgs(cost, start, n, *data, jac=False):
    return -n * optimize.minimize(cost, start, args=data, method="BFGS", jac=jac).fun


def with_numpy(loglik):
    """A fitter from ``loglik(xp, point, *data)``, which gives a term for each row."""

    def fit(start, *data):
        return bfgs(lambda point: -loglik(np, point, *data).mean(), start, len(data[0]))

    return fit


def with_jax(loglik):
    """As `with_numpy`, compiled and with the exact gradient."""
    compiled = jax.jit(jax.value_and_grad(lambda *given: -loglik(jnp, *given).mean()))

    def cost(point, *data):
        value, gradient = compiled(point, *data)
        return float(value), np.asarray(gradient)

    return lambda start, *data: bfgs(cost, start, len(data[0]), *map(jnp.asarray, data), jac=True)


def starting_log_alpha(x):
    tau = np.clip(stats.kendalltau(*x[:2000].T).statistic, 0.02, 0.98)
    return np.log((1 / tau - 1) / 2)


def bphn_start(x):
    return np.array([0, 0, starting_log_alpha(x), *x.mean(axis=0), *np.log(x.std(axis=0))])


def _unpack(xp, point):
    return xp.exp(point[:2]), xp.exp(point[2]), point[3:5], xp.exp(point[5:])


def composed_logpdf(x, shapes, alpha, loc, scale):
    margins = stats.powernorm.logpdf(x, shapes, loc, scale)
    survival = stats.powernorm.sf(x, shapes, loc, scale)
    return margins[..., 0] + margins[..., 1] + CLAYTON.logpdf(survival, args=(1 / alpha,))


def composed_rvs(size, rng, shapes, alpha, loc, scale):
    survival = CLAYTON.rvs(size, args=(1 / alpha,), rng=rng)
    return stats.powernorm.isf(survival, shapes, loc, scale)


def composed_search(x):
    def cost(point):
        return -composed_logpdf(x, *_unpack(np, point)).mean()

    return optimize.minimize(cost, bphn_start(x), method="BFGS")


def composed_fit(x):
    return -len(x) * composed_search(x).fun


def plain_logpdf(xp, x, shapes, alpha, loc, scale):
    z = (x - loc) / scale
    log_tail = log_ndtr(xp, -z)
    t = -shapes / alpha * log_tail
    each, powers = t - log_tail - 0.5 * z * z, xp.exp(t)
    constant = xp.log(shapes / scale).sum() + xp.log1p(1 / alpha) - 2 * LOG_SQRT_2PI
    total = xp.log(powers[..., 0] + powers[..., 1] - 1)
    return each[..., 0] + each[..., 1] - (alpha + 2) * total + constant


jax_logpdf = jax.jit(partial(plain_logpdf, jnp))
_jax_fit = with_jax(lambda xp, point, x: plain_logpdf(xp, x, *_unpack(xp, point)))


def jax_fit(x):
    return _jax_fit(bphn_start(x), x)
