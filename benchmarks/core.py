"""Densities, draws and fits of `bphn` and `phn`."""

from functools import partial

import jax.numpy as jnp
import numpy as np
from scipy import stats

from phstats import bphn, phn

from . import peers
from .agreement import same_law, same_maximum
from .designs import DIST, PARAMETERS, logliks, pairs
from .timing import Peer, Race


def logpdf(n, against_jax):
    x = pairs(n)
    on_device = [jnp.asarray(value) for value in (x, *PARAMETERS)]
    rivals = [
        Peer("composed", partial(peers.composed_logpdf, x, *PARAMETERS), 10),
        Peer(
            "JAX",
            lambda: peers.jax_logpdf(*on_device).block_until_ready(),
            against_jax,
            compiles=True,
        ),
    ]
    return Race(f"frozen bphn.logpdf, n = {n:,}", partial(DIST.logpdf, x), rivals)


def fits(label, ours, samples, timed, against_composed, against_jax):
    """The peers fit the first `timed` samples."""
    first, share = samples[:timed], timed / len(samples)
    rivals = [
        Peer("composed", logliks(peers.composed_fit, first), against_composed, share),
        Peer("JAX", logliks(peers.jax_fit, first), against_jax, share, compiles=True),
    ]
    return Race(label, ours, rivals, same_maximum, jobs=len(samples))


def powernorm_fit(x):
    return stats.powernorm.logpdf(x, *stats.powernorm.fit(x)).sum()


def cases():
    yield logpdf(100, 1)
    yield logpdf(1_000_000, 2)
    small, large = pairs((20, 90)), pairs((1, 100_000))
    yield fits("bphn.fit, n = 90", logliks(bphn.fit, small), small, 20, 20, 2)
    yield fits("bphn.fit, n = 100,000", logliks(bphn.fit, large), large, 1, 60, 3)
    stack = pairs((2000, 90))
    label = "bphn.fit_many, 2,000 samples of 90, each"
    yield fits(label, lambda: bphn.fit_many(stack).loglik, stack, 30, 200, 25)
    rng = np.random.default_rng(4)
    composed = Peer("composed", partial(peers.composed_rvs, 1_000_000, rng, *PARAMETERS), 3)
    yield Race("bphn.rvs, n = 1,000,000", partial(DIST.rvs, 1_000_000, rng), [composed], same_law)
    for samples in (small[..., 0].copy(), large[..., 0].copy()):
        rival = Peer("powernorm.fit", logliks(powernorm_fit, samples), 15)
        label = f"phn.fit, n = {samples.shape[1]:,}"
        yield Race(label, logliks(phn.fit, samples), [rival], same_maximum, jobs=len(samples))
