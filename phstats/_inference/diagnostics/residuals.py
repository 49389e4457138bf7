"""Residuals of any fit.

Under the model, an entry's cumulative hazard is a unit exponential. That hazard is conditional on
whatever brought the entry into the sample, such as truncation. A censored entry confines it to an
interval, and each kind of residual is a function of that interval.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from ..._data.sample import Sample
from ..._joint.terms import MISSING
from ..._margins import functions
from ..._numerics.jet import Array
from ..dependent_censoring import competing_risks, gap_times
from ..fitted import Fitted
from .cluster_hazards import within_clusters
from .records import Box, completed

KINDS = ("quantile", "cox-snell", "martingale")


def residuals(fitted: Fitted, kind: str, rng: Any, only: int | None = None) -> Array:
    """The axes are (component, row). They are of every component, or of `only`."""
    if kind not in KINDS:
        raise ValueError(f"`kind` must be one of {KINDS}, not {kind!r}.")
    rng, sample = np.random.default_rng(rng), fitted.sample
    chosen = list(range(len(sample.x))) if only is None else [only]
    record, codes = Box.recorded(sample), sample.codes[chosen, 0]
    with np.errstate(all="ignore"):
        if sample.at_risk is None and (reason := competing_risks(fitted, only)):
            if fitted.model.clustered:
                raise ValueError(f"Since {reason}, residuals need a column for each member.")
            if kind != "quantile":
                raise ValueError(
                    f"{kind.capitalize()} residuals need independent censoring, but {reason}. "
                    "Quantile residuals allow for that."
                )
            record = completed(fitted.joint(), record, sample.codes[:, 0] != MISSING, rng)
        each = _cumulative_hazard(fitted, record)
        low, high = record.low[chosen], record.high[chosen]
        start, width = np.array(list(map(each, chosen, low))), np.where(low < high, np.inf, 0.0)
        if (bounded := (low < high) & ~right_censored(sample)[chosen] & (codes != MISSING)).any():
            width = np.where(bounded, list(map(each, chosen, high)) - start, width)
        if kind == "quantile":
            drawn = start - np.log1p(rng.random(start.shape) * np.expm1(-width))
            found = -special.ndtri_exp(-drawn)
        else:
            found = 1 / special.exprel(width) - start  # one less the mean within the interval
        if kind == "cox-snell":
            found = np.where(bounded, 1 - found, start)
    return np.where(codes == MISSING, np.nan, found)


def right_censored(sample: Sample) -> Array:
    """By component and row. Under a cutoff, such an entry is an interval that ends there."""
    record = Box.recorded(sample)
    return (record.low < record.high) & (record.high >= Box.window(sample).high)


def _cumulative_hazard(fitted: Fitted, record: Box) -> Callable[[int, Array], Array]:
    """As a function of a component and its value in each row."""
    sample, joint = fitted.sample, fitted.joint()
    window = Box.window(sample)
    truncated = np.isfinite(window).any()
    joined = truncated and not joint.dependence.independent
    if joined and (fitted.model.clustered or sample.at_risk is not None):
        return within_clusters(fitted, record, window)
    # In a series, the entries that are missing least often come first.
    series = (sample.codes[:, 0] == MISSING).sum(axis=1).argsort(kind="stable").tolist()
    series = series if gap_times(fitted) else []

    def conditional(j: int, x: Array) -> Array:
        given = window
        for k in series[: series.index(j)] if series else ():
            given = given.with_ends(k, record.low[k], record.high[k])
        return given.hazard(joint, j, x)

    def marginal(j: int, x: Array) -> Array:
        return functions.cumulative_hazard(joint.component(j), x)

    return conditional if series or truncated else marginal
