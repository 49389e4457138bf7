"""The methods of the univariate families."""

from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from phstats import bst, evbs_max, evbs_min, kwg, phf, phn

from ..agreement import same_law
from ..timing import Deferred
from . import plain
from .plain import BirnbaumSaunders, Maxima, Mirror, Normal, Power
from .sizes import SIZES, race

PLACING = {"loc": 1.0, "scale": 2.0}
AT_POINTS = "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "hazard", "cumulative_hazard"
AT_PROBABILITIES = "ppf", "isf", "interval"
#: With their leading arguments.
SUMMARIES = {
    **dict.fromkeys(["mean", "var", "std", "median", "stats", "entropy", "support"], ()),
    "moment": (3,),
    "expect": (np.tanh,),
}


class Subject(NamedTuple):
    family: Any
    shapes: tuple
    formulas: plain.Plain
    #: scipy's own family and its shapes, if it has the law.
    scipy: tuple = ()


SUBJECTS = {
    "phn(0.5)": Subject(phn, (0.5,), Power(Normal(), 0.5), (stats.powernorm, 0.5)),
    # Half of powernorm's quantiles and draws are wrong at this shape, so it is no peer.
    "phn(1e-3)": Subject(phn, (1e-3,), plain.LogNormalPower(1e-3)),
    "phn(1e5)": Subject(phn, (1e5,), plain.LogNormalPower(1e5), (stats.powernorm, 1e5)),
    "phf(fisk)": Subject(
        phf(stats.fisk), (3.0, 2.5), Power(plain.Fisk(2.5), 3.0), (stats.burr12, 2.5, 3.0)
    ),
    "phf(gamma)": Subject(phf(stats.gamma), (0.7, 2.5), Power(plain.Gamma(2.5), 0.7)),
    "kwg(norm)": Subject(kwg(stats.norm), (3.0, 0.8), Power(Mirror(Power(Normal(), 3.0)), 0.8)),
    "bst(norm)": Subject(
        bst(stats.norm), (0.8,), BirnbaumSaunders(Normal(), 0.8), (stats.fatiguelife, 0.8)
    ),
    "evbs_max": Subject(evbs_max, (0.5, 0.1), BirnbaumSaunders(Maxima(0.1), 0.5)),
    "evbs_min": Subject(evbs_min, (0.5, -0.2), BirnbaumSaunders(Mirror(Maxima(-0.2)), 0.5)),
}


@cache
def points(name):
    family, shapes, *_ = SUBJECTS[name]
    q = np.random.default_rng(7).random(SIZES[-1])
    return family.ppf(q, *shapes, **PLACING), q


def call(law, method, leading, *shapes, **keywords):
    """Bind a method. A peer that lacks it gets the formula that a user would write."""
    if hasattr(law, method):
        if method == "rvs":
            keywords |= {"size": leading[0], "random_state": np.random.default_rng(8)}
            leading = ()
        return partial(getattr(law, method), *leading, *shapes, **keywords)
    if method == "interval":
        return lambda: (law.ppf(tail := (1 - leading[0]) / 2), law.isf(tail))
    logpdf, logsf = (call(law, part, leading, *shapes, **keywords) for part in ("logpdf", "logsf"))
    return (lambda: np.exp(logpdf() - logsf())) if method == "hazard" else lambda: -logsf()


def build(name, method, n, frozen, label):
    family, shapes, formulas, known = SUBJECTS[name]
    x, q = (values[:n] if n > 1 else values.item(0) for values in points(name))
    leading = SUMMARIES.get(method, (n if method == "rvs" else x if method in AT_POINTS else q,))

    def bind(law, *shapes):
        if frozen:
            return call(law(*shapes, **PLACING), method, leading)
        if method == "expect":
            return call(law, method, leading, args=shapes, **PLACING)
        return call(law, method, leading, *shapes, **PLACING)

    low = family.support(*shapes)[0]
    rivals = {
        "scipy": bind(*known or [plain.in_scipy(formulas, low)]),
        "NumPy": n > 1 and call(plain.Placed(formulas, **PLACING), method, leading),
    }
    options = {"check": same_law} if method == "rvs" else {}
    return race(label, name, n, bind(family, *shapes), rivals, **options)


def cases():
    pointwise = *AT_POINTS, *AT_PROBABILITIES, "rvs"
    for name, n in product(SUBJECTS, SIZES):
        # On a million points the cost of binding the parameters does not show.
        forms = (True, False) if n < SIZES[-1] else (True,)
        for method, frozen in product([*pointwise, *(SUMMARIES if n == 1 else ())], forms):
            label = f"{name}.{method}{'' if frozen else ' unfrozen'}, n = {n:,}"
            yield Deferred(label, partial(build, name, method, n, frozen))
