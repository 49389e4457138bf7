"""The copulas beside pyvinecopulib, and the cost of censoring their pairs."""

from functools import partial

import numpy as np
import pyvinecopulib as pv
from scipy import stats

import phstats
from phstats._distributions.candidates import default_copulas

from .agreement import same_maximum
from .timing import Cost, Deferred, Peer, Race

#: Parameters at a Kendall's tau of about 1/2.
FAMILIES = {"clayton": [2.0], "gumbel": [2.0], "frank": [5.7], "joe": [2.9], "bb1": [0.8, 1.4]}
# The peer's t cdf is right only at a whole df.
FAMILIES |= {"gaussian": [0.7], "t": [0.7, 5.0]}
ROTATIONS = {
    name: (0,) if name in ("frank", "gaussian", "t") else (0, 90, 180) for name in FAMILIES
}


def ours(name, degrees=0):
    return getattr(phstats, f"{name}_copula").rotated(degrees)


def theirs(name, degrees):
    parameters = np.array(FAMILIES[name])[:, None]
    return pv.Bicop(
        getattr(pv.BicopFamily, "student" if name == "t" else name), degrees, parameters
    )


def calls(dist, peer, u):
    """Each function's call here and there, on a layout that suits each."""
    first, second, columns = *u.T.copy(), np.asfortranarray(u)
    return {
        "pdf": (partial(dist.pdf, u), partial(peer.pdf, columns)),
        "cdf": (partial(dist.cdf, u), partial(peer.cdf, columns)),
        "conditional cdf": (
            lambda: dist.conditional(x1=first).cdf(second),
            partial(peer.hfunc1, columns),
        ),
        "conditional quantile": (
            lambda: dist.conditional(x1=first).ppf(second),
            partial(peer.hinv1, columns),
        ),
    }


def function_race(name, degrees, function, n, label):
    # The peer clips its arguments, and loses digits near the corners.
    u = np.random.default_rng(0).uniform(1e-3, 1 - 1e-3, (n, 2))
    dist = ours(name, degrees)(*FAMILIES[name])
    call, peer = calls(dist, theirs(name, degrees), u)[function]
    return Race(
        label,
        call,
        [Peer("pyvinecopulib", peer, 10 if name == "t" else 2)],
        seconds=0.2,
        set=f"{name}, n = {n:,}",
    )


def fit_race(name, n, label):
    u = ours(name).rvs(*FAMILIES[name], size=n, random_state=0)
    columns, peer = np.asfortranarray(u), theirs(name, 0)
    controls = pv.FitControlsBicop(parametric_method="mle")

    def peer_fit():
        peer.fit(columns, controls)
        return peer.loglik()

    rival = Peer("pyvinecopulib", peer_fit, 10 if name == "t" else 3)
    return Race(label, lambda: ours(name).fit(u).loglik, [rival], same_maximum)


def censored_fits(name, degrees, n):
    """Fits of Weibull pairs in which about 30% of the entries are censored in each way."""
    family = phstats.joint([stats.weibull_min] * 2, ours(name, degrees))
    x = family.rvs(1.5, 1.5, *FAMILIES[name], size=n, random_state=0)
    low, high = np.quantile(x, [0.3, 0.7])
    coarse, start = (
        (x > 0.25) & (np.random.default_rng(1).random(x.shape) < 0.34),
        np.floor(4 * x) / 4,
    )
    return {
        "right": partial(family.fit, np.minimum(x, high), censored=x > high),
        "left": partial(family.fit, np.maximum(x, low), censored=-1 * (x < low)),
        "interval": partial(
            family.fit, np.where(coarse, start, x), upper=np.where(coarse, start + 0.25, x)
        ),
    }


def censoring_cost(name, degrees, kind, n, label):
    fits = censored_fits(name, degrees, n)
    return Cost(label, fits[kind], "right-censored", fits["right"], 2)


def selection_cost(n, label):
    """Against each candidate's fit, started from the margins alone."""
    margins = [stats.weibull_min, stats.lognorm]
    x = phstats.joint(margins, phstats.gumbel_copula).rvs(1.5, 1, 2, size=n, random_state=0)

    def each():
        alone = phstats.joint(margins, phstats.independence_copula).fit(x).params
        start = {name: value for name, value in alone.items() if not name.startswith("loc")}
        return [phstats.joint(margins, own).fit(x, start=start) for own in default_copulas(2)]

    return Cost(label, partial(phstats.select, x, margins), "its fits", each, 1)


def cases():
    yield Deferred("select among 22 copulas, n = 1,000", partial(selection_cost, 1000))
    for name, rotations in ROTATIONS.items():
        for n in (100_000, 1_000_000):
            for degrees in rotations:
                for function in ("pdf", "cdf", "conditional cdf", "conditional quantile"):
                    label = f"{name}_copula at {degrees} degrees, {function}, n = {n:,}"
                    yield Deferred(label, partial(function_race, name, degrees, function, n))
    for name in FAMILIES:
        for n in (10_000, 100_000):
            yield Deferred(f"{name}_copula.fit, n = {n:,}", partial(fit_race, name, n))
    for name, rotations in ROTATIONS.items():
        for degrees in rotations[::2]:
            for kind in ("left", "interval"):
                label = f"{kind}-censored fit, {name}_copula at {degrees} degrees, n = 10,000"
                yield Deferred(label, partial(censoring_cost, name, degrees, kind, 10_000))
