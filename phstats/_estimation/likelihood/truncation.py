"""Truncation divides by the chance of being seen: it adds censored rows of negative weight."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._data.sample import Sample
from ..._dependence.dependence import Dependence
from ..._joint.terms import INTERVAL, LEFT, MISSING, RIGHT

#: Far in a tail, the two parts are huge and cancel. The second is made smaller by more than their
#: rounding, so that a search cannot take that for a gain.
_ROUNDING = 1e-13


def contributions(sample: Sample, dependence: Dependence) -> Iterator[Sample]:
    """Samples with no truncation, whose log-likelihoods add up to that of `sample`."""
    if sample.entry is None and sample.cutoff is None and sample.at_risk is None:
        yield sample
        return
    entry = np.broadcast_to(-np.inf if sample.entry is None else sample.entry, sample.x.shape)
    if sample.at_risk is not None:
        at_risk, sample = sample.at_risk, _left_as_intervals(sample)
        if dependence.independent:  # with no frailty, coming to be at risk is late entry
            entry, sample = np.maximum(entry, at_risk), replace(sample, at_risk=None)
    yield sample
    cutoff = np.inf if sample.cutoff is None else sample.cutoff
    entered, cut = entry > -np.inf, np.broadcast_to(cutoff < np.inf, entry.shape)
    if (entered | cut).any():
        status = np.where(cut, np.where(entered, INTERVAL, LEFT), np.where(entered, RIGHT, MISSING))
        x = np.where(entered, entry, np.where(cut, cutoff, sample.x))
        upper = np.where(entered & cut, cutoff, x) if (entered & cut).any() else None
        weights = np.ones((1, sample.size)) if sample.weights is None else sample.weights
        weights = weights * (_ROUNDING - 1.0)
        yield replace(
            sample, x=x, status=status.astype(np.int8), upper=upper, weights=weights, at_risk=None
        )


def _left_as_intervals(sample: Sample) -> Sample:
    """A left-censored value lies after the start of its time at risk."""
    assert sample.at_risk is not None
    bounded = (sample.codes == LEFT) & (sample.at_risk > -np.inf)
    if not bounded.any():
        return sample
    x, status = (
        np.where(bounded, sample.at_risk, sample.x),
        np.where(bounded, INTERVAL, sample.codes),
    )
    return replace(sample, x=x, status=status.astype(np.int8), upper=sample.tops)
