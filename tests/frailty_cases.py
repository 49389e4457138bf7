"""The frailty-copula pairs, and their laws written plainly for use as an oracle."""

import numpy as np
from scipy import stats

from phstats import frailty_copula

FRAILTIES = {
    "gamma": {"variance": 0.6},
    "lognormal": {"sigma2": 0.7},
    "truncated-normal": {"ratio": 0.3},
    "zero-truncated-normal": {"ratio": 0.8},
    "folded-normal": {"ratio": 1.6},
    "inverse-gaussian": {"variance": 0.8},
    "stable": {"index": 0.7},
    None: {},
}
COPULAS = {
    "independence": {},
    "clayton": {"theta": 1.5},
    "gumbel": {"theta": 1.6},
    "fgm": {"theta": -0.7},
}
PAIRS = [(frailty, copula) for frailty in FRAILTIES for copula in COPULAS]


def unit(frailty, copula, dim=2, **changes):
    """With unit exponential baselines, a point is its own cumulative hazards."""
    family = frailty_copula([stats.expon] * dim, frailty, copula)
    return family(**FRAILTIES[frailty] | COPULAS[copula] | changes)


def log_box(dist, x, observed, widths=None, theta=None):
    """The dependence model's term, on arrays or jets. `widths` has None for no upper bound."""
    dependence, theta = dist._joint.dependence, theta or dist._joint.theta
    with np.errstate(all="ignore"):
        x = [value + np.zeros(1) for value in x]
        if widths is None:
            return dependence.log_term(x, observed, theta)
        logs = [None if width is None else np.log(width + np.zeros(1)) for width in widths]
        return dependence.log_box(x, observed, logs, theta)
