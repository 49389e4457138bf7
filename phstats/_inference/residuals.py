"""Residuals of any fit.

Under the model, an entry's cumulative hazard is a unit exponential. That hazard is conditional on
whatever brought the entry into the sample, such as truncation. A censored entry confines it to an
interval, and each kind of residual is a function of that interval.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from .._joint.terms import MISSING, RIGHT
from .._margins import functions
from .._numerics.jet import Array
from .dependent_censoring import competing_risks, gap_times
from .fitted import Fitted
from .records import Box, completed

KINDS = ("quantile", "cox-snell", "martingale")


def residuals(fitted: Fitted, kind: str, rng: Any) -> Array:
    """The axes are (component, row)."""
    if kind not in KINDS:
        raise ValueError(f"`kind` must be one of {KINDS}, not {kind!r}.")
    rng, sample = np.random.default_rng(rng), fitted.sample
    record, codes = Box.recorded(sample), sample.codes[:, 0]
    with np.errstate(all="ignore"):
        if sample.at_risk is None and (reason := competing_risks(fitted)):
            if kind != "quantile":
                raise ValueError(
                    f"{kind.capitalize()} residuals need independent censoring, but {reason}. "
                    "Quantile residuals allow for that."
                )
            record = completed(fitted.joint(), record, codes != MISSING, rng)
        cumulative = _cumulative_hazard(fitted, record)
        start = cumulative(record.low)
        width = np.where(record.low == record.high, 0.0, np.inf)
        if (bounded := (width > 0) & (codes != RIGHT) & (codes != MISSING)).any():
            width = np.where(bounded, cumulative(record.high) - start, width)
        if kind == "quantile":
            drawn = start - np.log1p(rng.random(start.shape) * np.expm1(-width))
            found = -special.ndtri_exp(-drawn)
        else:
            found = 1 / special.exprel(width) - start  # one less the mean within the interval
        if kind == "cox-snell":
            found = np.where(bounded, 1 - found, start)
    return np.where(codes == MISSING, np.nan, found)


def _cumulative_hazard(fitted: Fitted, record: Box) -> Callable[[Array], Array]:
    """As a function of a value for each entry."""
    sample, joint = fitted.sample, fitted.joint()
    window = Box.window(sample)
    # In a series, the entries that are missing least often come first.
    series = (sample.codes[:, 0] == MISSING).sum(axis=1).argsort(kind="stable").tolist()
    series = series if gap_times(fitted) else []

    def conditional(j: int, x: Array) -> Array:
        given = window
        for k in series[: series.index(j)] if series else ():
            given = given.with_ends(k, record.low[k], record.high[k])
        beyond = given.with_ends(j, x, window.high[j]).log_probability(joint)
        gap = np.maximum(given.log_probability(joint) - beyond, 0.0)
        return np.where(x < window.high[j], gap, np.inf)

    def marginal(j: int, x: Array) -> Array:
        return functions.cumulative_hazard(joint.component(j), x)

    each = conditional if series or np.isfinite(window).any() else marginal
    return lambda x: np.array([each(j, row) for j, row in enumerate(x)])
