"""Resample the independent units of the data: its clusters if it has any, and else its rows."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import MISSING
from ..._numerics.jet import Array

#: A larger sample is left out a group at a time, which estimates the same skewness.
_MOST_GROUPS = 200


def frequencies(sample: Sample) -> Array:
    """How many observations each row of a single sample stands for. A sampling weight is one."""
    if sample.weights is None or sample.has_sampling_weights:
        return np.ones(sample.size, np.int64)
    if sample.nobs[0] > 2**53:
        raise ValueError("Whole `weights` are frequencies, and resampling needs a sum below 2**53.")
    return sample.weights[0].astype(np.int64)


class _Units:
    def __init__(self, sample: Sample, joined: bool = False) -> None:
        """If the model has `joined` each cluster, a frequency counts copies of the whole of it."""
        self.sample, self.joined, self.size = sample, joined, sample.size

    @cached_property
    def _copies(self) -> Array:
        """How many independent units each row, or each cluster, stands for."""
        if self.sample.cluster is None:
            return frequencies(self.sample)
        copies = np.ones(self.sample.cluster.max() + 1, np.int64)
        if self.joined:
            copies[self.sample.cluster[0]] = frequencies(self.sample.filled_from_fellows())
        return copies

    def _reweighted(self, copies: Array) -> Sample:
        """A sample for each row of `copies`. A row that is left out borrows a kept row's values."""
        sample = self.sample
        unit = slice(None) if sample.cluster is None else sample.cluster[0]
        given = 1.0 if sample.weights is None else sample.weights
        weights = given / np.maximum(self._copies[unit], 1) * copies[:, unit]
        kept = weights > 0
        new = sample.take_rows(np.where(kept, np.arange(self.size), kept.argmax(-1, keepdims=True)))
        status = np.where(kept, new.codes, np.int8(MISSING))
        return replace(new, status=status, weights=weights, cluster=sample.cluster)


class Rows(_Units):
    """Units drawn with replacement, each with its censoring, truncation, weights and covariates."""

    @property
    def description(self) -> str:
        return f"{'rows' if self.sample.cluster is None else 'clusters'} drawn with replacement"

    def draw(self, which: slice, rng: Any) -> Sample:
        count, sample, copies = which.stop - which.start, self.sample, self._copies
        if sample.weights is None and sample.cluster is None:
            return sample.take_rows(rng.integers(self.size, size=(count, self.size)))
        return self._reweighted(rng.multinomial(copies.sum(), copies / copies.sum(), count))


class Jackknife(_Units):
    """The data without each unit in turn, or without each of some equal groups."""

    @property
    def count(self) -> int:
        return int(min(self._copies.sum(), _MOST_GROUPS))

    @cached_property
    def _first_group(self) -> Array:
        """Units are dealt to the groups in a shuffled order, as the rows may be sorted."""
        order = np.random.default_rng(0).permutation(len(self._copies))
        copies, first = self._copies[order], np.empty_like(self._copies)
        first[order] = copies.cumsum() - copies
        return first

    def draw(self, which: slice, rng: Any) -> Sample:
        groups = np.arange(which.start, which.stop)[:, None]
        rounds, rest = np.divmod(self._copies, self.count)
        removed = rounds + ((groups - self._first_group) % self.count < rest)
        return self._reweighted(self._copies - removed)
