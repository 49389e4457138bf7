"""Fits of long data: beside R's coxph, and how time and memory grow with the clusters and rows."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats

import phstats

from .agreement import not_comparable
from .memory import LINEAR, memory_row, peak
from .regression import against_r, from_frame
from .timing import Cost, Measurement

#: A frailty, a copula, and the size of the smaller clusters.
MODELS = [
    ("gamma", None, 1000),
    ("lognormal", None, 1000),
    ("inverse-gaussian", None, 1000),
    ("folded-normal", None, 1000),
    ("stable", None, 1000),
    (None, "clayton", 1000),
    (None, "gumbel", 100),
    ("gamma", "gumbel", 100),
]


def herds():
    """As large as a study of first inseminations: 10,513 cows in 181 herds of unequal size."""
    rng, n, count = np.random.default_rng(0), 10_513, 181
    herd = rng.choice(count, n, p=rng.dirichlet(np.full(count, 4)))
    heifer = rng.random(n) < 0.45
    risk = rng.gamma(2.5, 0.4, count)[herd] * np.exp(-0.09 * heifer)
    time = np.ceil(100 * (rng.exponential(size=n) / risk) ** (1 / 1.66))
    columns = {"time": time.clip(max=330), "status": time <= 330, "heifer": heifer, "herd": herd}
    return pd.DataFrame(columns).astype(float)


@cache
def centres(count, size):
    """Censored Weibull times with two covariates and a gamma frailty, in a shuffled order."""
    rng, n = np.random.default_rng(0), count * size
    cluster, exog = rng.permutation(n) % count, rng.normal(size=(n, 2))
    risk = rng.gamma(2, 0.5, count)[cluster] * np.exp(exog @ [0.5, -0.3])
    time = (rng.exponential(size=n) / risk) ** (1 / 1.5)
    return {"x": time.clip(max=2), "censored": time > 2, "exog": exog, "cluster": cluster}


def fit(frailty, copula, count, size):
    data = centres(count, size)
    return phstats.fit(stats.weibull_min, **data, effect="hazard", frailty=frailty, copula=copula)


def growth(label, large, small):
    def memory(label):
        large(), small()  # the data are made once, and do not count
        return memory_row(label, peak(large), "a tenth of it", peak(small), LINEAR)

    yield Cost(f"{label}: time", large, "a tenth of it", small, LINEAR)
    yield Measurement(f"{label}: memory", memory)


def cases():
    # Cox's partial likelihood leaves the baseline free, so the two maxima differ.
    options = {"right": "heifer", "cluster": "herd", "frailty": "gamma", "effect": "hazard"}
    ours = partial(from_frame, stats.weibull_min, **options)
    call = "coxph(Surv(time, status) ~ heifer + frailty(herd), data)"
    label = "gamma frailty regress, 10,513 rows in 181 clusters"
    yield from against_r(label, ours, herds, "survival", call, 10, not_comparable)
    for frailty, copula, size in MODELS:
        label = f"{' and '.join(filter(None, (frailty, copula)))}, 40 clusters of {10 * size:,}"
        call = partial(fit, frailty, copula, 40)
        yield from growth(label, partial(call, 10 * size), partial(call, size))
    for size in (2, 10, 1000):
        large, small = (partial(fit, "gamma", None, n // size, size) for n in (10**6, 10**5))
        yield from growth(f"gamma, 1,000,000 rows in clusters of {size:,}", large, small)
