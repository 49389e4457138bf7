"""The log-likelihood as a function, against the same formula under compiled JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy import stats

import phstats

from .agreement import same_values
from .peers import plain_logpdf
from .timing import Deferred, Peer, Race

W = stats.weibull_min


def bphn(n, rng):
    def formula(p, x):
        return plain_logpdf(jnp, x, p[:2], p[2], p[3:5], p[5:]).sum()

    point = np.array([0.5, 1.2, 0.6, 0.1, -0.2, 1.1, 0.9])
    x = phstats.bphn.rvs(*point[:3], point[3:5], point[5:], size=n, random_state=rng)
    return phstats.likelihood(phstats.bphn, x), formula, point, (x,)


def weibull_regression(n, rng):
    def formula(p, log_t, event, exog):
        log_cumulative = p[0] * (log_t - jnp.log(p[1]) - exog @ p[2:])
        return (event * (jnp.log(p[0]) + log_cumulative - log_t) - jnp.exp(log_cumulative)).sum()

    point, exog = np.array([1.5, 2, 0.3, -0.2, 0.1, 0, 0.5]), rng.normal(size=(n, 5))
    t = 2 * rng.weibull(1.5, n) * np.exp(exog @ point[2:])
    ll = phstats.likelihood(W, t.clip(max=3), censored=t > 3, exog=exog)
    return ll, formula, point, (np.log(t.clip(max=3)), t <= 3, exog)


def weibull_pair(p, log_t):
    """H and log h."""
    log_cumulative = p[:2] * (log_t - jnp.log(p[3:]))
    return jnp.exp(log_cumulative), jnp.log(p[:2]) + log_cumulative - log_t


def gumbel_pair(n, rng):
    def formula(p, log_t):
        cumulative, log_hazard = weibull_pair(p, log_t)
        x = -jnp.log(-jnp.expm1(-cumulative))
        log_x = jnp.log(x)
        log_total = jnp.log(jnp.exp(p[2] * log_x).sum(axis=1))
        root = jnp.exp(log_total / p[2])
        margins = (log_hazard - cumulative + x + (p[2] - 1) * log_x).sum()
        return margins + (jnp.log(root + p[2] - 1) + (1 / p[2] - 2) * log_total - root).sum()

    family, point = phstats.joint([W] * 2, phstats.gumbel_copula), np.array([1.5, 0.8, 1.7, 2, 5])
    x = family.rvs(*point[:3], scale=point[3:], size=n, random_state=rng)
    return phstats.likelihood(family, x), formula, point, (np.log(x),)


def gamma_frailty(n, rng):
    def formula(p, log_t, event):
        cumulative, log_hazard = weibull_pair(p, log_t)
        count, log_base = event.sum(axis=1), jnp.log1p(p[2] * cumulative.sum(axis=1))
        rows = jnp.log1p(p[2]) * (count == 2) - (1 / p[2] + count) * log_base
        return rows.sum() + (event * log_hazard).sum()

    family, point = phstats.frailty_copula([W] * 2), np.array([1.5, 0.8, 0.5, 2, 5])
    x = family.rvs(*point[:3], scale=point[3:], size=n, random_state=rng)
    ll = phstats.likelihood(family, x.clip(max=6), censored=x > 6)
    return ll, formula, point, (np.log(x.clip(max=6)), (x <= 6) * 1.0)


def race(model, kind, n, target, label):
    rng = np.random.default_rng(n)
    ll, formula, point, data = model(n, rng)
    ours, theirs = {
        "value": (ll, formula),
        "64 values": (ll, jax.vmap(formula, (0, *[None] * len(data)))),
        "gradient": (ll.gradient, jax.grad(formula)),
        "Hessian": (ll.hessian, jax.hessian(formula)),
    }[kind]
    point = point * rng.uniform(0.9, 1.1, (64, len(point)) if kind == "64 values" else len(point))
    compiled, data = jax.jit(theirs), [jnp.asarray(part) for part in data]
    peer = Peer("JAX", lambda: np.asarray(compiled(point, *data)), target, compiles=True)
    return Race(label, partial(ours, point), [peer], same_values, seconds=0.15)


def cases():
    calls = (
        ("64 values", 10**3, 4),
        ("value", 10**6, 8),
        ("gradient", 10**5, 2),
        ("Hessian", 10**5, 8),
    )
    return [
        Deferred(
            f"{model.__name__.replace('_', ' ')}: {kind}, n = {n:,}",
            partial(race, model, kind, n, target if model is bphn else 2),
        )
        for model in (bphn, weibull_regression, gumbel_pair, gamma_frailty)
        for kind, n, target in calls
    ]
