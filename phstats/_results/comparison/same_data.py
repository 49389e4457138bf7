"""Whether the likelihoods of some fits can be compared."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._inference.diagnostics.records import Box
from ..._inference.fitted import Fitted
from ..._joint.terms import MISSING
from ..._numerics.jet import Array
from ..result import FitResult


def read_rivals(results: Mapping[str, Any], subject: str) -> dict[str, Fitted]:
    """Refuse all but successful maximum-likelihood fits to one set of data."""
    fits = {}
    for name, result in results.items():
        if not isinstance(result, FitResult):
            raise TypeError(f"{name!r} must be the result of a `fit`, not {type(result).__name__}.")
        fits[name] = result._fitted
        result._fitted.require_ml(f"{name!r} cannot be compared. {subject}")
        sample = result._fitted.sample
        if sample.has_sampling_weights and (_tally(sample)[:, -1] % 1).any():
            raise ValueError(
                f"{name!r} has sampling weights, so what it maximises is no likelihood. {subject} "
                "not valid for it. Use `wald_test`."
            )
        if not result.success:
            raise ValueError(f"The fit {name!r} failed, so it has no maximum. {result.message}")
    first, *others = fits
    for name in others:
        one, other = fits[first].sample, fits[name].sample
        if not (rows_aligned(one, other) or np.array_equal(_tally(one), _tally(other))):
            raise ValueError(
                f"{first!r} and {name!r} were fitted to different data, so their likelihoods "
                "cannot be compared. The responses, their units, censoring, truncation, weights "
                "and omitted rows must all agree."
            )
    return fits


def rows_aligned(one: Sample, other: Sample) -> bool:
    """Whether two single samples record the same things in the same order. Covariates aside."""
    return np.array_equal(_records(one), _records(other))


def same_clusters(one: Sample, other: Sample) -> bool:
    """Whether two samples group their rows alike, whatever the labels."""
    if one.cluster is None or other.cluster is None:
        return one.cluster is other.cluster
    pairs = np.unique(one.cluster * other.size + other.cluster)
    return len(pairs) == one.cluster.max() + 1 == other.cluster.max() + 1


def _records(sample: Sample) -> Array:
    """A row for each of the sample's, with its weight last."""
    present = sample.codes != MISSING
    ends = sample.x * present + 0.0, sample.tops * present + 0.0  # adding zero turns -0 into 0
    window = (end[:, None] for end in Box.window(sample))
    parts = *ends, sample.codes, *window, sample.row_weights[None, None]
    return np.concatenate(parts)[:, 0].T


def _tally(sample: Sample) -> Array:
    """The distinct records in order, each with its total weight."""
    records = _records(sample)
    records = records[records[:, -1] > 0]
    records = records[np.lexsort(records.T[::-1])]
    starts = np.flatnonzero(np.append(True, (records[1:, :-1] != records[:-1, :-1]).any(axis=1)))
    return np.column_stack([records[starts, :-1], np.add.reduceat(records[:, -1], starts)])
