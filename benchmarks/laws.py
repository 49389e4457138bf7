"""Fits of every continuous scipy law, and censored regressions on laws with costly tails."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont

import phstats

from .agreement import Agreement, same_maximum
from .timing import Cost, Peer, Race

#: Their densities take milliseconds a point, their shapes are integers, or they are on the circle.
LEFT_OUT = {"erlang", "irwinhall", "ksone", "kstwo", "levy_stable", "studentized_range", "vonmises"}
LAWS = {name: shapes for name, shapes in distcont if name not in LEFT_OUT}
#: scipy draws from these by a search for each value.
SLOW_DRAWS = {"gausshyper", "rel_breitwigner"}


def generic_fit(law, x):
    """scipy's search, also for the laws that it solves in closed form."""
    return -law.nnlf(stats.rv_continuous.fit(law, x), x)


def not_below(result, theirs):
    if "without bound" in result.message and not result.success:
        return Agreement(True, "no maximum")
    return same_maximum(result.loglik, theirs)


class EveryLaw(NamedTuple):
    """A row for each law, with loc and scale free, and one for the median."""

    label: str
    n: int

    def run(self):
        rows = []
        for name, shapes in LAWS.items():
            law = getattr(stats, name)
            draw = partial(phstats.phf(law).rvs, 1) if name in SLOW_DRAWS else law.rvs
            x = draw(*shapes, 1, 2, size=self.n, random_state=self.n)
            label = f"fit({name}), n = {self.n:,}"
            peer = Peer("scipy", partial(generic_fit, law, x))
            ours = partial(phstats.fit, law, x)
            race = Race(label, ours, [peer], not_below, seconds=0.01, set=self.label, slow=0.15)
            rows += race.run()
        median = sorted(rows, key=lambda row: row.ratio)[len(rows) // 2]
        return [*rows, median._replace(label=f"the median: {median.label}", target=3, set="")]


def regression(idle=0, n=10_000):
    """Five covariates on the scale of a gamma law, with 30% of the rows censored.

    There are `idle` more, which have no effect.
    """
    rng = np.random.default_rng(0)
    exog = rng.normal(size=(n, 5))
    times = rng.gamma(2.0, size=n) * np.exp(exog @ [0.3, -0.2, 0.1, 0.0, 0.4])
    end = rng.exponential(6.0, n)
    x, censored = np.minimum(times, end), times > end
    exog = np.hstack([exog, rng.normal(size=(n, idle))])
    return lambda law: partial(phstats.fit, law, x, censored=censored, exog=exog, floc=0)


def cases():
    fit_of = regression()
    for law, limit in (stats.gamma, 5), (stats.gengamma, 15):
        label = f"censored {law.name} regression, n = 10,000"
        yield Cost(label, fit_of(law), "weibull_min", fit_of(stats.weibull_min), limit)
    label = "spline with 20 knots, n = 10,000"
    yield Cost(
        label,
        fit_of(phstats.spline(20)),
        "20 more covariates",
        regression(20)(stats.weibull_min),
        2,
    )
    for n in 200, 10_000:
        yield EveryLaw(f"every scipy law, n = {n:,}", n)
