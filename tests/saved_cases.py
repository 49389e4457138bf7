"""A fit of each kind, and what a user might ask of it with no data at hand."""

import numpy as np
import pandas as pd
from scipy import stats

import phstats
from phstats import bphn, bpn, frailty_copula, gumbel_copula, joint, regress

W = stats.weibull_min
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(joint([W(1.5)] * 2, gumbel_copula(2)).rvs(120, RNG), columns=["t", "u"])
DATA = DATA.assign(
    year=RNG.uniform(2010, 2024, 120),
    arm=RNG.choice(["a", "b", "c"], 120),
    ward=[f"ward {k}" for k in np.argsort(DATA.t * RNG.lognormal(size=120)).argsort() // 4],
    event=RNG.random(120) < 0.8,
)
PAIRS, NEW = DATA[["t", "u"]], {"year": [2012, 2020], "arm": ["c", "a"]}
CURED = {"x": DATA.t.where(DATA.arm != "a", 9), "censored": DATA.arm == "a"}

FITS = {
    "univariate": lambda: phstats.phf(stats.gamma(2)).fit(DATA.t, floc=0),
    "wrapped": lambda: phstats.reflected(phstats.evbs_max).fit(-DATA.t, floc=0),
    "moments": lambda: phstats.fit(stats.gumbel_r, DATA.t, method="MM"),
    "edge": lambda: bphn.fit(phstats.datasets.boards()),
    "mirrored": lambda: bpn.fit(np.log(PAIRS), method="two-stage"),
    "bphf": lambda: phstats.bphf(stats.logistic).fit(np.log(PAIRS)),
    "ranks": lambda: phstats.clayton_copula.rotated(180).fit(PAIRS, method="ranks"),
    "rotated": lambda: joint([stats.norm, W(1.5)], gumbel_copula.rotated(90)).fit(PAIRS * [-1, 1]),
    "correlations": lambda: joint([stats.norm] * 3, phstats.t_copula).fit(DATA[["t", "u", "year"]]),
    "frailty_copula": lambda: frailty_copula([W] * 2, "gamma", "gumbel").fit(PAIRS, shared=True),
    "formula": lambda: regress(
        W,
        "t ~ bs(year, df=4) + arm",
        DATA,
        event="event",
        on={"c": "~ scale(year)"},
        cluster="ward",
    ),
    "hazard": lambda: regress(stats.lognorm, "t ~ year", DATA, effect="hazard", weights=DATA.u),
    "spline": lambda: regress(phstats.spline(2, "odds"), "t ~ arm", DATA),
    "cure": lambda: phstats.cure(W).fit(**CURED, on={"cured": DATA[["year"]]}),
    "clusters": lambda: regress(W, "t ~ arm", DATA, cluster="ward", frailty="lognormal"),
    "tobit": lambda: phstats.sur_tobit(
        PAIRS.clip(0.5), DATA[["year"]], left=0.5, copula=phstats.gaussian_copula
    ),
}


def answers(result, name):
    """Numbers by label, as lists."""
    exog = NEW if name in ("formula", "hazard", "spline", "cure", "clusters", "tobit") else None
    dist = result.predict(exog)
    found = {"params": [*result.params.values()], "stderr": [*result.stderr.values()]}
    found["draws"] = dist.rvs(random_state=1)
    found["cdf"] = dist.cdf(found["draws"])
    if name != "moments":
        component = 1 if hasattr(dist, "dim") else None
        band = result.estimate("ppf", [0.2, 0.5], exog, component=component)
        found |= {"low": band.low, "limits": [*result.confint(method="wald").values()]}
    if name == "tobit":
        found["expected"] = result.expected(exog)
        found["effects"] = [(e, e.stderr) for e in result.marginal_effects(exog).values()]
    return {label: np.ravel(value).tolist() for label, value in found.items()}
