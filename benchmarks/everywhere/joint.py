"""The methods of the joint families."""

from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import phstats
from phstats import bphf, bphn, bpn, frailty_copula, joint, pareto_copula

from ..agreement import same_law, same_values
from ..timing import Deferred
from . import joint_peers, plain
from .joint_peers import GammaFrailtyWeibull, Joined, Uniform
from .plain import Normal, Power
from .sizes import SIZES, race

SWAPPED = "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "rvs"
METHODS = *SWAPPED, "hazard_gradient", "rectangle", "conditional_sf", "conditional_isf"


class Subject(NamedTuple):
    family: Any
    arguments: tuple
    #: By library.
    copulas: dict
    formulas: list
    scipy: list
    layout: Any = np.asarray
    methods: tuple = METHODS


def claytons(theta):
    return {
        "NumPy": joint_peers.PlainClayton(theta),
        "statsmodels": joint_peers.Statsmodels(theta),
        "pyvinecopulib": joint_peers.Vinecopulib(theta),
        "OpenTURNS": joint_peers.OpenTurns(theta),
    }


def normal_powers(shapes, alpha, family=bphn, **options):
    formulas = [Power(Normal(), b) if 0.1 < b < 10 else plain.LogNormalPower(b) for b in shapes]
    placed = [plain.Placed(law, 0, 2) for law in formulas]
    known = [
        stats.powernorm(beta, 0, 2) if beta > 0.1 else plain.in_scipy(law, -np.inf)(0, 2)
        for beta, law in zip(shapes, formulas)
    ]
    return Subject(family, (*shapes, alpha, 0, 2), claytons(1 / alpha), placed, known, **options)


_FRAIL_MARGINS = (
    [GammaFrailtyWeibull(c, 0.7) for c in (1.5, 0.8)],
    [stats.burr12(c, 1 / 0.7, scale=0.7 ** (-1 / c)) for c in (1.5, 0.8)],
)
SUBJECTS = {
    "bphn": normal_powers((0.5, 1.2), 0.6),
    "bphn(strong, data frame)": normal_powers((2, 0.3), 0.04, layout=pd.DataFrame),
    "bphn(weak, Fortran order)": normal_powers((1, 5), 500, layout=np.asfortranarray),
    "bphn(1e-3, 1e5)": normal_powers((1e-3, 1e5), 1.5),
    "bpn": normal_powers((0.5, 1.2), 0.6, bpn, methods=SWAPPED),
    "bphf(fisk)": Subject(
        bphf(stats.fisk),
        (3, 0.7, 0.6, 2.5, 4),
        claytons(1 / 0.6),
        [Power(plain.Fisk(2.5), 3), Power(plain.Fisk(4), 0.7)],
        [stats.burr12(2.5, 3), stats.burr12(4, 0.7)],
    ),
    "joint(weibull_min, gamma)": Subject(
        joint([stats.weibull_min, stats.gamma]),
        (1.5, 2.5, 0.6),
        claytons(1 / 0.6),
        [plain.Weibull(1.5), plain.Gamma(2.5)],
        [stats.weibull_min(1.5), stats.gamma(2.5)],
    ),
    "pareto_copula": Subject(
        pareto_copula, (0.6,), claytons(1 / 0.6), [Uniform()] * 2, [Uniform()] * 2
    ),
    "frailty_copula(gamma)": Subject(
        frailty_copula([stats.weibull_min] * 2),
        (1.5, 0.8, 0.7),
        claytons(0.7),
        *_FRAIL_MARGINS,
    ),
    "frailty_copula(gamma, gumbel)": Subject(
        frailty_copula([stats.weibull_min] * 2, "gamma", "gumbel"),
        (1.5, 0.8, 0.7, 1.5),
        {
            "NumPy": joint_peers.PlainBB1(0.7, 1.5),
            "pyvinecopulib": joint_peers.VinecopulibBB1(0.7, 1.5),
        },
        *_FRAIL_MARGINS,
    ),
}


@cache
def points(name):
    family, arguments, *_ = SUBJECTS[name]
    rng = np.random.default_rng(9)
    x, other = family(*arguments).rvs((2, SIZES[-1]), rng)
    return x, np.maximum(x, other), np.minimum(x, other), rng.random(SIZES[-1])


def ours(subject, method, frozen, given):
    family, arguments = subject.family, subject.arguments
    law, rest = (family(*arguments), ()) if frozen else (family, arguments)
    if method == "rvs":
        return partial(law.rvs, *rest, size=given[0], random_state=given[1])
    if method == "rectangle":
        return partial(law.cdf, given[0], *rest, lower_limit=given[1])
    if method.startswith("conditional"):
        first, second = np.asarray(given[0]).T
        function, at = ("sf", second) if method == "conditional_sf" else ("isf", given[1])
        return lambda: getattr(law.conditional(*rest, x1=first), function)(at)
    return partial(getattr(law, method), *given, *rest)


def build(name, method, n, frozen, label):
    subject = SUBJECTS[name]
    *tables, q = (values[:n] for values in points(name))
    x, upper, lower = map(subject.layout, tables)
    given = {
        "rvs": (n, np.random.default_rng(10)),
        "rectangle": (upper, lower),
        "conditional_isf": (x, q),
    }.get(method, (x,))
    laws = {
        key: Joined(*(subject.formulas if key == "NumPy" else subject.scipy), copula)
        for key, copula in subject.copulas.items()
    }
    if method in ("rvs", "conditional_isf") and not hasattr(laws["NumPy"].copula, "rvs"):
        del laws["NumPy"]
    elif n == SIZES[-1] and subject.family is not pareto_copula:
        laws = {"NumPy": laws["NumPy"]}  # scipy's margins alone take longer
    if subject.family is bpn:
        laws = {key: joint_peers.Mirrored(law) for key, law in laws.items()}
    rivals = {key: partial(getattr(law, method), *given) for key, law in laws.items()}
    options = {"check": same_law} if method == "rvs" else {}
    if method == "conditional_isf" and "NumPy" not in laws and "gumbel" in name:
        options = {"check": partial(same_values, rtol=1e-5)}  # its bisection errs by up to 4e-6
    return race(label, name, n, ours(subject, method, frozen, given), rivals, **options)


def five_components(method, n, label):
    dist, rng = pareto_copula(0.6, 5), np.random.default_rng(12)
    u, clayton = dist.rvs(n, rng), joint_peers.ClaytonCopula(1 / 0.6, k_dim=5)
    subsets = np.array(list(product((0, 1), repeat=5)))
    rival = {
        "logpdf": lambda: clayton.logpdf(1 - u),
        "sf": lambda: clayton.cdf(1 - u),
        "cdf": lambda: sum((-1) ** row.sum() * clayton.cdf(1 - u * row) for row in subsets),
        "rvs": lambda: 1 - clayton.rvs(n, rng=rng),
    }[method]
    ours = partial(getattr(dist, method), *((n, rng) if method == "rvs" else (u,)))
    options = {"check": same_law} if method == "rvs" else {}
    return race(label, "five components", n, ours, {"statsmodels": rival}, **options)


def measure(function, method, label):
    copula = joint_peers.OpenTurns(1 / 0.6).copula
    rivals = {"OpenTURNS": lambda: getattr(type(copula)(1 / 0.6), method)()[0, 1]}
    return race(label, "measures", 1, partial(function, 0.6), rivals)


def cases():
    for (name, subject), n in product(SUBJECTS.items(), SIZES):
        for method, frozen in product(subject.methods, (True, False) if n < 10_000 else (True,)):
            label = f"{name}.{method}{'' if frozen else ' unfrozen'}, n = {n:,}"
            yield Deferred(label, partial(build, name, method, n, frozen))
    for n, method in product(SIZES, ("logpdf", "sf", "cdf", "rvs")):
        label = f"pareto_copula(dim=5).{method}, n = {n:,}"
        yield Deferred(label, partial(five_components, method, n))
    for name, method in (
        ("kendall_tau", "getKendallTau"),
        ("spearman_rho", "getSpearmanCorrelation"),
    ):
        yield Deferred(name, partial(measure, getattr(phstats, name), method))
