"""Resample the rows of the data. A row of weight 2 is two rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import MISSING
from ..._numerics.jet import Array

#: A larger sample is left out a group at a time, which estimates the same skewness.
_MOST_GROUPS = 200


def frequencies(sample: Sample) -> Array:
    """How many observations each row of a single sample stands for."""
    if sample.weights is None:
        return np.ones(sample.size, np.int64)
    if (sample.weights % 1).any() or sample.nobs[0] > 2**53:
        raise ValueError(
            "`weights` are frequencies, so resampling needs them to be whole numbers, with a sum "
            "below 2**53."
        )
    return sample.weights[0].astype(np.int64)


def _reweighted(sample: Sample, counts: Array) -> Sample:
    """A sample for each row of `counts`. A row that is left out borrows a kept row's values."""
    kept = counts > 0
    new = sample.take_rows(np.where(kept, np.arange(sample.size), kept.argmax(-1, keepdims=True)))
    status = np.where(kept, new.codes, np.int8(MISSING))
    return replace(new, status=status, weights=counts.astype(float))


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows drawn with replacement, each with its censoring, entry times and covariates."""

    sample: Sample
    description = "rows drawn with replacement"

    @property
    def size(self) -> int:
        return self.sample.size

    def draw(self, which: slice, rng: Any) -> Sample:
        count, sample = which.stop - which.start, self.sample
        if sample.weights is None:
            return sample.take_rows(rng.integers(self.size, size=(count, self.size)))
        counts = frequencies(sample)
        return _reweighted(sample, rng.multinomial(counts.sum(), counts / counts.sum(), count))


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The data without each observation in turn, or without each of some equal groups."""

    sample: Sample

    @property
    def size(self) -> int:
        return self.sample.size

    @property
    def count(self) -> int:
        return int(min(self.sample.nobs[0], _MOST_GROUPS))

    @cached_property
    def _first_group(self) -> Array:
        """Observations are dealt to the groups in a shuffled order, as the rows may be sorted."""
        order = np.random.default_rng(0).permutation(self.size)
        counts, first = frequencies(self.sample)[order], np.empty(self.size, np.int64)
        first[order] = counts.cumsum() - counts
        return first

    def draw(self, which: slice, rng: Any) -> Sample:
        counts, groups = frequencies(self.sample), np.arange(which.start, which.stop)[:, None]
        rounds, rest = np.divmod(counts, self.count)
        removed = rounds + ((groups - self._first_group) % self.count < rest)
        return _reweighted(self.sample, counts - removed)
