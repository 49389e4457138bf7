"""Checks that phf, kwg and bst must pass over any scipy baseline."""

from collections import Counter

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont

from phstats import bst, kwg, phf

#: Every continuous law, with the shapes that scipy tests it at.
BASELINES = [(name, tuple(shapes)) for name, shapes in distcont]
#: Their densities take milliseconds a point.
SLOW = {"ksone", "kstwo", "levy_stable", "studentized_range"}
FAMILIES = [(phf, (0.05,)), (phf, (40.0,)), (kwg, (0.2, 0.3)), (kwg, (3.0, 2.0)), (bst, (0.5,))]
#: From the body outwards. A refusal in one group leaves the earlier ones standing.
PROBABILITIES = [np.array([0.45, 0.2, 0.01]), np.array([1e-4, 1e-9]), np.array([1e-18, 1e-90])]
LARGEST = np.finfo(float).max


def round_trip(law, q, upper):
    """Quantiles are in order, and the tail at the floats around each one brackets its q."""
    quantile, log_tail, sign = (law.isf, law.logsf, 1) if upper else (law.ppf, law.logcdf, -1)
    x = quantile(q)
    if np.isnan(x).any() or (sign * x[1:] < sign * x[:-1]).any():
        return f"quantiles {x}"
    x = np.clip(x, -LARGEST / 2, LARGEST / 2)
    step = sign * (4e-15 * np.abs(x) + 1e-289)
    inner = log_tail(x - step)
    outer = np.where(np.abs(x) < LARGEST / 2, log_tail(x + step), -np.inf)
    slack = 1e-9 * (1 - np.log(q))
    if not ((outer - slack <= np.log(q)) & (np.log(q) <= inner + slack)).all():
        return f"log tails {inner} and {outer} around {x}"
    return ""


def monotone_tails(law):
    """On a grid through both tails, they move one way and the density is their slope."""
    q = np.geomspace(1e-6, 0.45, 12)
    x = np.concatenate([law.ppf(q), law.isf(q[::-1])])
    x = np.unique(x[(x > law.a) & (x < law.b) & (np.abs(x) < 1e300)])
    if not ((np.diff(law.logsf(x)) <= 0).all() and (np.diff(law.logcdf(x)) >= 0).all()):
        return f"not monotone on {x}"
    room = np.minimum(np.minimum(x - law.a, law.b - x), np.gradient(x) if len(x) > 1 else 0)
    room = np.minimum(room, law.cumulative_hazard(x) / law.hazard(x))
    step = 1e-4 * np.minimum(room, np.abs(x) + (x == 0))
    x, step = (values[(step > 1e-10 * np.abs(x)) & (step > 1e-290)] for values in (x, step))
    slope = (law.logsf(x - step) - law.logsf(x + step)) / ((x + step) - (x - step))
    if not np.allclose(slope, law.hazard(x), rtol=1e-4, atol=0):
        return f"hazard {law.hazard(x)} against slope {slope}"
    return ""


def finite_draws(law):
    """A draw is in the support, and infinite only if the law has mass past float64."""
    x = law.rvs(40, random_state=0)
    if not ((x >= law.a) & (x <= law.b)).all():
        return f"draws {x}"
    if np.isinf(x).any() and law.sf(LARGEST) + law.cdf(-LARGEST) < 1e-4:
        return "infinite draws"
    return ""


def sweep(name, shapes, families=FAMILIES):
    """Return the counts of each outcome for one baseline, and a line for each fault."""
    counts, faults = Counter(), []
    probes = [(round_trip, q, upper) for q in PROBABILITIES for upper in (False, True)]
    for make, own in families:
        for probe, *arguments in [*probes, (monotone_tails,), (finite_draws,)]:
            try:
                fault = probe(make(getattr(stats, name))(*own, *shapes), *arguments)
            except ValueError as error:
                explained = "out of reach" in str(error) or "vonmises_line" in str(error)
                fault = None if explained else repr(error)
            except Warning as warning:
                fault = repr(warning)
            counts["refused" if fault is None else "faults" if fault else "held"] += 1
            if fault:
                faults.append(f"{make.__name__}({name}){own + shapes} {probe.__name__}: {fault}")
    return counts, faults
