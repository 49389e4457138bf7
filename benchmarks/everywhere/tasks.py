"""Whole tasks: the import, a step of an MCMC loop, and many conditional quantiles."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats

from phstats import bphn

from .. import peers
from ..designs import DIST, PARAMETERS, pairs
from ..report import Row, duration
from ..timing import Measurement, Peer, Race

_IMPORTS = """
from time import perf_counter as now
start = now(); import scipy.stats
middle = now(); import phstats
print(middle - start, now() - middle)
"""


def import_time(label):
    """The best of several runs, so that the bytecode is cached as in an installed package."""
    root, settings = Path(__file__).parents[2], os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-X", f"pycache_prefix={cache}", "-c", _IMPORTS]
        runs = [subprocess.check_output(command, cwd=root, env=settings).split() for _ in range(6)]
    scipy, ours = np.array(runs, float).min(axis=0)
    cells = duration(ours), "import scipy.stats", duration(scipy)
    return Row(label, *cells, ours / scipy, 0.15, at_most=True)


def composed_conditional_ppf(q, given, shapes, alpha, loc, scale):
    """statsmodels has no conditional quantile for Clayton's copula, so it is written out."""
    survival = stats.powernorm.sf(given, shapes[0], loc[0], scale[0])
    other = (survival ** (-1 / alpha) * ((1 - q) ** (-1 / (1 + alpha)) - 1) + 1) ** -alpha
    return stats.powernorm.isf(other, shapes[1], loc[1], scale[1])


def cases():
    yield Measurement("import phstats", import_time)
    x, (shapes, alpha, loc, scale) = pairs(100), PARAMETERS
    yield Race(
        "build bphn and sum its logpdf, n = 100",
        lambda: bphn(*shapes, alpha, loc, scale).logpdf(x).sum(),
        [Peer("composed", lambda: peers.composed_logpdf(x, *PARAMETERS).sum(), 5)],
    )
    given = pairs(100_000)[:, 0].copy()
    yield Race(
        "bphn.conditional(x1).ppf, 100,000 values of x1",
        lambda: DIST.conditional(x1=given).ppf(0.9),
        [Peer("composed", partial(composed_conditional_ppf, 0.9, given, *PARAMETERS), 5)],
    )
