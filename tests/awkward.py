"""Seeded awkward fits, each checked against the public density and survival functions."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import stats

import phstats
from phstats import bphf, bphn, bpn, bst, cure, frailty_copula, joint, kwg, phf, phn, spline

WEIBULL = stats.weibull_min
LIFETIMES, UNLIKE = [WEIBULL] * 2, [stats.lognorm, stats.logistic]


class Model(NamedTuple):
    family: object
    dim: int = 1
    positive: bool = True
    options: dict = {}  # noqa: RUF012
    #: The share of the greatest values that is censored in any case.
    cured: float = 0.0

    @property
    def clustered(self):
        """Each row of the data is then a cluster."""
        return "frailty" in self.options


def clusters(members, frailty, copula="independence"):
    return Model(WEIBULL, members, options={"frailty": frailty, "copula": copula})


FAMILIES = {
    "phn": Model(phn, positive=False),
    "phf(logistic)": Model(phf(stats.logistic), positive=False),
    "kwg(norm)": Model(kwg(stats.norm), positive=False),
    "genextreme": Model(stats.genextreme, positive=False),
    "t": Model(stats.t, positive=False),
    "gamma, loc held": Model(stats.gamma, options={"floc": 0}),
    "weibull_min": Model(WEIBULL),
    "lognorm": Model(stats.lognorm),
    "bst(norm)": Model(bst(stats.norm)),
    "evbs_max": Model(phstats.evbs_max),
    "evbs_min, loc held": Model(phstats.evbs_min, options={"floc": 0}),
    "bphn": Model(bphn, 2, False),
    "bphn, two-stage": Model(bphn, 2, False, {"method": "two-stage"}),
    "bpn": Model(bpn, 2, False),
    "bphf(lognorm)": Model(bphf(stats.lognorm), 2),
    "three margins": Model(joint([WEIBULL, stats.lognorm, stats.norm]), 3),
    "gamma frailty": Model(frailty_copula(LIFETIMES), 2),
    "inverse Gaussian frailty, Gumbel": Model(
        frailty_copula(LIFETIMES, "inverse-gaussian", "gumbel"), 2
    ),
    "stable frailty": Model(frailty_copula(LIFETIMES, "stable"), 2),
    "lognormal frailty": Model(frailty_copula(LIFETIMES, "lognormal"), 2),
    **{
        f"{name} copula": Model(joint(margins, getattr(phstats, f"{name}_copula")), 2)
        for names, margins in (
            (("gaussian", "frank", "joe", "bb1", "skew_conditional"), LIFETIMES),
            (("t", "clayton", "gumbel", "fgm"), UNLIKE),
        )
        for name in names
    },
    "rotated gumbel copula": Model(joint(LIFETIMES, phstats.gumbel_copula.rotated(90)), 2),
    "three margins, gaussian": Model(joint([*UNLIKE, stats.norm], phstats.gaussian_copula), 3),
    "clusters, gamma": clusters(5, "gamma"),
    "clusters, lognormal": clusters(2, "lognormal"),
    "clusters, stable": clusters(3, "stable"),
    "clusters, gamma and Gumbel": clusters(2, "gamma", "gumbel"),
    "clusters, Frank": clusters(3, None, "frank"),
    "spline": Model(spline(2)),
    "spline, odds": Model(spline(1, "odds")),
    "cure(weibull_min)": Model(cure(WEIBULL), cured=0.3),
    "cure(lognorm)": Model(cure(stats.lognorm), cured=0.1),
}
KINDS = {
    "ties": lambda x, rng: np.digitize(x, [-0.5, 0.7]).astype(float),
    "rounded": lambda x, rng: x.round(),
    "outlier": lambda x, rng: (
        x + (np.arange(len(x)) == 0)[:, None] * rng.choice([-1, 1]) * 10 ** rng.uniform(1, 6)
    ),
    "heavy tails": lambda x, rng: x / np.abs(rng.normal(size=(len(x), 1))) ** rng.choice([1, 2]),
    "skewed": lambda x, rng: np.exp(rng.uniform(0.5, 3) * x),
    "bimodal": lambda x, rng: x + rng.choice([0, rng.uniform(4, 40)], size=(len(x), 1)),
    "tiny": lambda x, rng: x[: rng.integers(3, 12)],
    "censored": lambda x, rng: x,
}


def draw_case(seed, name=None):
    rng = np.random.default_rng(seed)
    name, kind = name or list(FAMILIES)[seed % len(FAMILIES)], rng.choice(list(KINDS))
    _, dim, positive, _, cured = FAMILIES[name]
    n = rng.choice([60, 400] if kind == "censored" else [15, 40, 200])
    x = rng.normal(size=(n, dim)) + rng.uniform(-2, 2, dim) * rng.normal(size=(n, 1))
    x = KINDS[kind](x, rng)
    if positive and x.min() <= 0:
        x = x - x.min(axis=0) + 10 ** rng.uniform(-3, 2)
    x = x * 10 ** rng.uniform(-12, 12)
    limit = np.quantile(x, 0.05 if kind == "censored" else 1 - cured, axis=0)
    return name, kind, np.minimum(x, limit), x > limit


def log_likelihood(dist, x, censored):
    """Row by row from the public methods: a partly censored row is a margin times a conditional."""
    if x.shape[1] == 1:
        return np.where(censored, dist.logsf(x), dist.logpdf(x)).sum()
    total = 0.0
    for pattern in np.unique(censored, axis=0):
        rows = x[(censored == pattern).all(axis=1)]
        if pattern.all() or not pattern.any():
            total += (dist.logsf if pattern.all() else dist.logpdf)(rows).sum()
        else:
            j = int(pattern.argmin())
            given = dist.conditional(**{f"x{j + 1}": rows[:, j]})
            total += dist.marginal(j).logpdf(rows[:, j]).sum() + given.logsf(rows[:, 1 - j]).sum()
    return total


def likelihood_of(model, result, x, censored):
    """A function of all the parameters. It is the public density, wherever that can give it."""
    names, fitted = list(result.params), result._fitted
    if model.dim > 2 and censored.any():
        return lambda values: result.likelihood(values[np.isin(names, result.free)])

    def at(values):
        named = dict(zip(names, values))
        if model.clustered:
            wide = frailty_copula([WEIBULL] * model.dim, **model.options)
            dist = wide(*[named.pop("c")] * model.dim, **named)
        elif model.dim == 1:
            dist = result.dist.dist(*values)
        else:
            dist = fitted.family(*fitted.family._arguments(fitted.model.joint(named)))
        return log_likelihood(dist, x, censored)

    return at


def check_maximum(result, at):
    """No small move, along an axis or the ridge of the estimates, may raise the likelihood."""
    names, values = list(result.params), np.array(list(result.params.values()))
    peak = at(values)
    slack = 1e-5 + 1e-8 * abs(peak)
    if not abs(peak - result.loglik) < slack:
        return f"its log-likelihood is {result.loglik}, but its distribution gives {peak}"
    if result.method != "ml":
        return ""
    movable = [name in result.free and name not in result.at_boundary for name in names]
    sizes = [result.params.get(name.replace("loc", "scale"), 0) or 1 for name in names]
    moves = [np.diag(sizes) * step for step in (1e-2, 1e-4)]
    cov = np.nan_to_num(result.cov)
    moves.append(0.03 * cov / np.sqrt(np.where(cov.diagonal() > 0, cov.diagonal(), 1))[:, None])
    lows, highs = np.transpose([p.search for p in result._fitted.model.parameters.values()])
    for move in np.concatenate(moves) * movable:
        for trial in (values + move, values - move):
            inside = ((lows <= trial) & (trial <= highs) | (move == 0)).all()
            if move.any() and inside and (gain := _or_nan(at, trial) - peak) > slack:
                return f"a small move gains {gain:.2g}"
    return ""


def _or_nan(at, values):
    try:
        return at(values)
    except ValueError:  # such as correlations that make no matrix
        return np.nan


def fit_case(model, x, censored):
    options = dict(model.options)
    if model.clustered:
        options["cluster"] = np.arange(len(x)).repeat(model.dim)
        x, censored = x.ravel(), censored.ravel()
    if censored.any():
        options["censored"] = censored
    return phstats.fit(model.family, x, **options)


def attempt(seed, name=None):
    """Return a label, how the fit ended, and what was wrong with that, if anything."""
    name, kind, x, censored = draw_case(seed, name)
    model, label = FAMILIES[name], f"{name} | {kind}, n = {len(x)}"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", phstats.FitWarning)
        try:
            result = fit_case(model, x, censored)
        except ValueError as error:
            causes = "fewer rows", "is constant", "no observed", "knots"
            return label, "refused", "" if any(c in str(error) for c in causes) else repr(error)
        result.summary()
        if not result.success:
            return label, "failed", ""
        fault = check_maximum(result, likelihood_of(model, result, x, censored))
        if not (
            model.clustered or model.cured or np.isfinite(result.dist.rvs(50, random_state=0)).any()
        ):
            fault = "its draws are not finite"
    return (
        label,
        "edge" if result.at_boundary else "unidentified" if result.unidentified else "interior",
        fault,
    )
