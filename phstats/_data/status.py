"""Say of each entry whether it is observed, censored or missing, and between which ends."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT
from .._numerics.jet import Array
from .labels import Labels
from .sample import Sample


def classify(sample: Sample, censored: Array | None, absent: Array, labels: Labels) -> Sample:
    """Give each entry its status, in its simplest form. This changes the sample's own arrays."""
    x, upper = sample.x, sample.upper
    status = np.zeros(x.shape, np.int8)
    if censored is not None:
        status = (censored == 1) * np.int8(RIGHT) + (censored == -1) * np.int8(LEFT)
    if upper is not None:
        given = ~np.isnan(upper) & ~absent
        labels.refuse(given & (upper < x), f"`upper` must not be below `{labels.argument}`", upper)
        both = given & (status != OBSERVED) & ~((status == RIGHT) & (upper == np.inf))
        labels.refuse(both, "`upper` must be NaN where a value is censored", upper)
        status[given & (upper > x)] = INTERVAL
        status[given & (upper == np.inf)] = RIGHT
        open_below = (status == INTERVAL) & (x == -np.inf)
        status[open_below], x[open_below] = LEFT, upper[open_below]
    labels.refuse(np.isinf(x) & ~absent, f"`{labels.argument}` must be finite", x)
    gaps = absent.any()
    if gaps:
        status[absent] = MISSING
    sample = replace(sample, status=status)
    if not (sample.entry is None and sample.at_risk is None and sample.cutoff is None):
        sample = _confined(sample, absent, labels)
        x, status, upper = sample.x, sample.codes, sample.upper
    weights, exog = sample.weights, sample.exog
    if gaps:
        present = status != MISSING
        filler = np.take_along_axis(x, present.argmax(axis=-1, keepdims=True), axis=-1)
        np.copyto(x, np.where(np.isfinite(filler), filler, 1.0), where=~present)
        weights = np.where(absent.all(axis=0), 0.0, 1.0 if weights is None else weights)
        exog = exog and tuple(map(_filled, exog))
    upper = None if upper is None else np.where(status == INTERVAL, upper, x)
    return replace(sample, upper=upper, weights=weights, exog=exog)


def _confined(sample: Sample, absent: Array, labels: Labels) -> Sample:
    """Narrow each censored value to the times between `entry` or `at_risk`, and `cutoff`."""
    x, status, name = sample.x, sample.codes, labels.argument
    entry, at_risk, cutoff = sample.entry, sample.at_risk, sample.cutoff
    low = np.where(absent | (status == LEFT), -np.inf, x)
    high = np.where(
        absent | (status == RIGHT), np.inf, np.where(status == INTERVAL, sample.tops, x)
    )
    exact = status == OBSERVED
    # Truncation also bounds a value that is missing, unless its row or its law is unknown too.
    unbounded = absent & (absent.all(axis=0) | ~np.isnan(x))
    for i, matrix in enumerate(sample.exog or ()):
        unbounded[i % len(x)] |= np.isnan(matrix).any(axis=0)
    if entry is not None:
        early = (x < entry) | ((x == entry) & (status == LEFT))
        labels.refuse(early & ~absent, f"`{name}` must not be before `entry`", x)
        entry[unbounded | ~np.isfinite(entry)] = -np.inf
        low = np.maximum(low, entry)
    if at_risk is not None:
        at_risk[absent] = -np.inf
        early = (high <= at_risk) | ((status == RIGHT) & (x < at_risk))
        labels.refuse(early, f"`{name}` must be after `at_risk`", x)
        if entry is not None:
            both = np.minimum(entry, at_risk) > -np.inf
            labels.refuse(both, "A value starts at `entry` or at `at_risk`: make the other -inf")
        low = np.maximum(low, at_risk)
    if cutoff is not None:
        cutoff[unbounded | np.isnan(cutoff)] = np.inf
        late = (low > cutoff) | ((low == cutoff) & ~exact)
        labels.refuse(late, f"`{name}` must not be above `cutoff`, nor censored at it", x)
        if entry is not None:
            labels.refuse(entry >= cutoff, "`cutoff` must be above `entry`", cutoff)
        high = np.minimum(high, cutoff)
    below, above = low > -np.inf, high < np.inf
    status = np.select(
        [exact, below & above, below, above], [OBSERVED, INTERVAL, RIGHT, LEFT], MISSING
    )
    np.copyto(x, np.where(below, low, high), where=below | above)
    return replace(sample, status=status.astype(np.int8), upper=high)


def _filled(matrix: Array) -> Array:
    gaps = np.isnan(matrix)
    filler = np.take_along_axis(matrix, gaps.argmin(axis=-1, keepdims=True), axis=-1)
    return np.where(gaps, np.nan_to_num(filler), matrix)


def trimmed(sample: Sample) -> Sample:
    """Drop the arrays that say nothing."""
    status = sample.status
    silent = {
        "status": OBSERVED,
        "weights": 1,
        "entry": -np.inf,
        "at_risk": -np.inf,
        "cutoff": np.inf,
    }
    dropped: dict[str, Any] = {
        name: None
        for name, nothing in silent.items()
        if (array := getattr(sample, name)) is not None and (array == nothing).all()
    }
    if sample.upper is not None and (status is None or status.max() != INTERVAL):
        dropped["upper"] = None
    return replace(sample, **dropped) if dropped else sample
