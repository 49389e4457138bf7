"""Survival curves with intervals, beside point predictions and, if it is installed, flexsurv."""

from functools import partial

import numpy as np
from scipy import stats

import phstats

from .agreement import Agreement
from .regression import RIGHT, in_r, r_has, trial
from .report import Row, duration
from .timing import Cost, Measurement, best_times

ROWS, TIMES = 1000, np.linspace(0, 30, 100)
#: flexsurv's time is proportional to the rows, so it is given only these.
PEER_ROWS = 50
#: Its limits are quantiles of 1,000 draws, so only their mean width is compared, to this share.
WIDTH_TOLERANCE = 0.05


def band(name, law, covariates):
    rng = np.random.default_rng(covariates)
    exog = rng.normal(size=(ROWS, covariates))
    time = 10 * rng.weibull(1.5, ROWS) * np.exp(0.3 * exog[:, 0])
    result = phstats.fit(law, time.clip(max=20), censored=time > 20, exog=exog)
    return Cost(
        f"{name} survival with intervals, 1,000 rows at 100 times, {covariates} covariates",
        lambda: result.estimate("sf", TIMES, exog),
        "point predictions",
        lambda: result.predict(exog).sf(TIMES[:, None]),
        10,
    )


def against_flexsurv(label):
    data = trial(ROWS)
    result = phstats.regress(stats.weibull_min, f"time ~ {RIGHT}", data, event="status")
    (found,), (time,) = best_times([lambda: result.estimate("sf", TIMES, data)], 1.0)
    setup = f"model <- flexsurvreg(Surv(time, status) ~ {RIGHT}, data = data, dist = 'weibull')"
    table = f"summary(model, data[1:{PEER_ROWS}, ], t = seq(0, 30, length = 100), tidy = TRUE)"
    taken, width = in_r("flexsurv", f"with({table}, list(loglik = mean(ucl - lcl)))", data, setup)
    gap = abs((found.high - found.low)[:PEER_ROWS].mean() / width - 1)
    taken *= ROWS / PEER_ROWS
    agreement = Agreement(gap < WIDTH_TOLERANCE, f"widths within {gap:.1%}")
    return Row(label, duration(time), "flexsurv", duration(taken), taken / time, 100, agreement)


def hard_profiles():
    t = np.random.default_rng(0).lognormal(2, 1, 100)
    family = phstats.frailty_copula([stats.weibull_min] * 2, "gamma", "clayton")
    x = family.rvs(1.5, 1.5, 0.5, 1, size=100, random_state=1)
    fits = {
        "a quantile of gengamma near its lognormal limit": (
            partial(phstats.fit, stats.gengamma, t.clip(max=15), censored=t > 15),
            lambda dist: dist.ppf(0.99),
        ),
        "Kendall's tau of gamma-Clayton": (partial(family.fit, x), "kendall_tau"),
    }
    for label, (fit, of) in fits.items():
        yield Cost(
            f"profile of {label}, n = 100", partial(fit().confint, of=of), "its fit", fit, 50
        )


def cases():
    yield from hard_profiles()
    for covariates in (5, 50, 200):
        yield band("Weibull", stats.weibull_min, covariates)
    yield band("lognormal", stats.lognorm, 5)
    yield band("gengamma", stats.gengamma, 5)
    yield band("spline(3)", phstats.spline(3), 5)
    if r_has("flexsurv"):
        yield Measurement(
            "Weibull survival with intervals, 1,000 rows at 100 times", against_flexsurv
        )
