"""Regressions from one data frame and formula, beside lifelines and, if it is installed, R.

R times itself, so that starting it and reading the data do not count. The peers in R are skipped
unless ``Rscript`` is on the path and has their packages.
"""

import shutil
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import LogNormalAFTFitter, WeibullAFTFitter
from scipy import stats

import phstats

from .agreement import same_maximum
from .report import Row, duration
from .timing import Deferred, Measurement, Peer, Race, best_times

RIGHT = "x1 + x2 + x3 + x4 + x5"
#: Each law, by its name in survreg, with its fitter in lifelines.
LAWS = {
    "weibull": (stats.weibull_min, WeibullAFTFitter),
    "lognormal": (stats.lognorm, LogNormalAFTFitter),
}
SCRIPT = """
suppressMessages(library({package}))
data <- as.data.frame(matrix(readBin("{path}", "double", {size}), ncol = {width}))
names(data) <- c({names})
{setup}
best <- Inf
spent <- 0
while (spent < 1) {{
    start <- Sys.time()
    fit <- {call}
    taken <- as.numeric(Sys.time() - start, units = "secs")
    best <- min(best, taken)
    spent <- spent + taken
}}
cat(sprintf("%.17g", c(best, tail(fit$loglik, 1))))
"""


@cache
def trial(n):
    """Five covariates, two of them binary, and about a third of the times censored."""
    rng = np.random.default_rng(n)
    exog = np.c_[rng.normal(size=(n, 3)), rng.random((n, 2)) < 0.4]
    time = 10 * rng.weibull(1.5, n) * np.exp(exog @ [0.3, -0.2, 0.1, 0.5, -0.4])
    end = rng.uniform(0, 30, n)
    frame = pd.DataFrame(exog, columns=RIGHT.split(" + "))
    return frame.assign(time=np.minimum(time, end), status=(time <= end).astype(int))


@cache
def r_has(package):
    check = ["Rscript", "-e", f"library({package})"]
    return shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode


def in_r(package, call, data, setup=""):
    """The best time of `call`, and the log-likelihood of its fit."""
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "data"), Path(folder, "fit.R")
        data.to_numpy(float).T.tofile(path)
        layout = {"size": data.size, "width": data.shape[1], "names": str(list(data))[1:-1]}
        layout["setup"] = setup
        script.write_text(SCRIPT.format(package=package, path=path.as_posix(), call=call, **layout))
        found = subprocess.run(["Rscript", script], capture_output=True, text=True, check=True)
    return map(float, found.stdout.split())


def against_r(label, ours, make_data, package, call, target, check=same_maximum):
    def measure(label):
        data = make_data()
        (loglik,), (time,) = best_times([ours(data)], 1.0)
        taken, theirs = in_r(package, call, data)
        cells = duration(time), call.split("(")[0], duration(taken)
        return Row(label, *cells, taken / time, target, check(loglik, theirs))

    return [Measurement(label, measure)] if r_has(package) else []


def from_frame(law, data, right=RIGHT, **options):
    return lambda: phstats.regress(law, f"time ~ {right}", data, event="status", **options).loglik


def from_arrays(law, data):
    time, event, exog = (data[key].to_numpy() for key in ("time", "status", RIGHT.split(" + ")))
    return lambda: phstats.fit(law, time, event=event, exog=exog).loglik


def against_lifelines(law, fitter, n, label):
    data = trial(n)
    peer = Peer(
        "lifelines", lambda: fitter().fit(data, "time", "status", formula=RIGHT).log_likelihood_, 20
    )
    return Race(label, from_frame(law, data), [peer], same_maximum)


def cases():
    for name, (law, fitter) in LAWS.items():
        call = f"survreg(Surv(time, status) ~ {RIGHT}, data, dist = '{name}')"
        for n, target in ((200, 2), (10_000, 5), (1_000_000, 20)):
            label, data = f"{name} regress, n = {n:,}", partial(trial, n)
            yield Deferred(label, partial(against_lifelines, law, fitter, n))
            ours = partial(from_arrays if n == 200 else from_frame, law)
            label = f"{name} fit of arrays, n = 200" if n == 200 else label
            yield from against_r(label, ours, data, "survival", call, target)
    call = f"flexsurvspline(Surv(time, status) ~ {RIGHT}, data, k = 3)"
    for n in (1_000, 10_000):
        label, data = f"spline(3) regress, n = {n:,}", partial(trial, n)
        ours = partial(from_frame, phstats.spline(3), effect="hazard")
        yield from against_r(label, ours, data, "flexsurv", call, 50)
