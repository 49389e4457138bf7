"""Seeded awkward fits, each checked against the public density and survival functions."""

import warnings

import numpy as np
from scipy import stats

import phstats
from phstats import bphf, bphn, bpn, bst, evbs_max, evbs_min, frailty_copula, joint, kwg, phf, phn

LIFETIMES = [stats.weibull_min] * 2
#: Each family, its number of components, whether it needs positive data, and its options.
FAMILIES = {
    "phn": (phn, 1, False, {}),
    "phf(logistic)": (phf(stats.logistic), 1, False, {}),
    "kwg(norm)": (kwg(stats.norm), 1, False, {}),
    "genextreme": (stats.genextreme, 1, False, {}),
    "t": (stats.t, 1, False, {}),
    "gamma, loc held": (stats.gamma, 1, True, {"floc": 0}),
    "weibull_min": (stats.weibull_min, 1, True, {}),
    "lognorm": (stats.lognorm, 1, True, {}),
    "bst(norm)": (bst(stats.norm), 1, True, {}),
    "evbs_max": (evbs_max, 1, True, {}),
    "evbs_min, loc held": (evbs_min, 1, True, {"floc": 0}),
    "bphn": (bphn, 2, False, {}),
    "bphn, two-stage": (bphn, 2, False, {"method": "two-stage"}),
    "bpn": (bpn, 2, False, {}),
    "bphf(lognorm)": (bphf(stats.lognorm), 2, True, {}),
    "joint(weibull_min, lognorm, norm)": (
        joint([stats.weibull_min, stats.lognorm, stats.norm]),
        3,
        True,
        {},
    ),
    "gamma frailty": (frailty_copula(LIFETIMES), 2, True, {}),
    "inverse Gaussian frailty, Gumbel": (
        frailty_copula(LIFETIMES, "inverse-gaussian", "gumbel"),
        2,
        True,
        {},
    ),
    "stable frailty": (frailty_copula(LIFETIMES, "stable"), 2, True, {}),
    "lognormal frailty": (frailty_copula(LIFETIMES, "lognormal"), 2, True, {}),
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


def draw_case(seed):
    rng = np.random.default_rng(seed)
    name, kind = list(FAMILIES)[seed % len(FAMILIES)], rng.choice(list(KINDS))
    _, dim, positive, _ = FAMILIES[name]
    n = rng.choice([60, 400] if kind == "censored" else [15, 40, 200])
    x = rng.normal(size=(n, dim)) + rng.uniform(-2, 2, dim) * rng.normal(size=(n, 1))
    x = KINDS[kind](x, rng)
    if positive and x.min() <= 0:
        x = x - x.min(axis=0) + 10 ** rng.uniform(-3, 2)
    x = x * 10 ** rng.uniform(-12, 12)
    limit = np.quantile(x, 0.05, axis=0) if kind == "censored" else np.inf
    return name, kind, np.minimum(x, limit), x > limit


def log_likelihood(family, values, x, censored):
    """Row by row from the public methods: a partly censored row is a margin times a conditional."""
    if x.shape[1] == 1:
        dist = family(*values)
        return np.where(censored, dist.logsf(x), dist.logpdf(x)).sum()
    dist, total = family(*values), 0.0
    for pattern in np.unique(censored, axis=0):
        rows = x[(censored == pattern).all(axis=1)]
        if pattern.all() or not pattern.any():
            total += (dist.logsf if pattern.all() else dist.logpdf)(rows).sum()
        else:
            j = int(pattern.argmin())
            given = dist.conditional(**{f"x{j + 1}": rows[:, j]})
            total += dist.marginal(j).logpdf(rows[:, j]).sum() + given.logsf(rows[:, 1 - j]).sum()
    return total


def check_maximum(result, x, censored):
    """No small move, along an axis or the ridge of the estimates, may raise the likelihood."""
    dist, names = result.dist, list(result.params)
    values = np.array(list(result.params.values()))
    model, family = result._fitted.model, result._fitted.family

    def at(values):
        arguments = family._arguments(model.joint(dict(zip(names, values))))
        return log_likelihood(family, arguments, x, censored)

    if not np.isfinite(dist.rvs(50, random_state=0)).any():
        return "its draws are not finite"
    peak = at(values)
    slack = 1e-5 + 1e-8 * abs(peak)
    if not abs(peak - result.loglik) < slack:
        return f"its log-likelihood is {result.loglik}, but its distribution gives {peak}"
    movable = [name in result.free and name not in result.at_boundary for name in names]
    sizes = [result.params.get(name.replace("loc", "scale"), 0) or 1 for name in names]
    moves = [np.diag(sizes) * step for step in (1e-2, 1e-4)]
    cov = np.nan_to_num(result.cov)
    moves.append(0.03 * cov / np.sqrt(np.where(cov.diagonal() > 0, cov.diagonal(), 1))[:, None])
    for move in np.concatenate(moves) * movable:
        for trial in (values + move, values - move):
            inside = [
                p.search[0] <= v <= p.search[1] for p, v in zip(model.parameters.values(), trial)
            ]
            if move.any() and all(inside) and (gain := at(trial) - peak) > slack:
                return f"a small move gains {gain:.2g}"
    return ""


def attempt(seed):
    """Return a label, how the fit ended, and what was wrong with that, if anything."""
    name, kind, x, censored = draw_case(seed)
    family, dim, _, options = FAMILIES[name]
    label = f"{name} | {kind}, n = {len(x)}"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", phstats.FitWarning)
        try:
            result = phstats.fit(family, x, censored=censored, **options)
        except ValueError as error:
            expected = any(
                cause in str(error) for cause in ("fewer rows", "is constant", "no observed")
            )
            return label, "refused", "" if expected else repr(error)
        result.summary()
        if not result.success:
            return label, "failed", ""
        ending = "edge" if result.at_boundary else "interior"
        checkable = result.method == "ml" and (dim < 3 or not censored.any())
        fault = check_maximum(result, x, censored) if checkable else ""
    return label, "unidentified" if result.unidentified else ending, fault
