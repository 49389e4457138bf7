"""Rows with no observed entry often tie: on a grid of visits, a deductible or a study's end."""

from dataclasses import replace

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import OBSERVED
from ..._numerics.jet import Array

#: So many rows show whether sorting them all is worth its cost.
_TRIAL = 512
#: The calls that one more block makes take about as long as the arithmetic on so many rows.
_BLOCK_OVERHEAD = 5000


def with_ties_merged(sample: Sample, apart: bool) -> list[Sample]:
    """Samples whose log-likelihoods add up to that of `sample`.

    `apart` says that censored rows will have blocks of their own in any case.
    """
    if sample.count > 1 or sample.status is None:
        return [sample]
    coarse = (sample.status[:, 0] != OBSERVED).all(axis=0)
    rows = np.flatnonzero(coarse)
    least = 1 if apart or len(rows) == sample.size else _BLOCK_OVERHEAD
    if len(rows) <= least:
        return [sample]
    if len(rows) > 2 * _TRIAL and len(_distinct(sample, rows[:_TRIAL])[0]) > 0.8 * _TRIAL:
        return [sample]
    first, ties = _distinct(sample, rows)
    if len(rows) - len(first) < least:
        return [sample]
    merged = sample.map(lambda array: array.take(rows[first], axis=-1))
    merged = replace(merged, weights=np.bincount(ties, sample.row_weights[rows])[None])
    rest = sample.map(lambda array: array.compress(~coarse, axis=-1))
    return [rest, merged] if rest.size else [merged]


def _distinct(sample: Sample, rows: Array) -> tuple[Array, Array]:
    """One of each set of equal `rows`, and the set of each. Both count within `rows`."""
    arrays = sample.x, sample.status, sample.upper, sample.at_risk, *(sample.exog or ())
    table = np.concatenate([x[:, 0].take(rows, axis=1) for x in arrays if x is not None])
    order = np.lexsort(table)  # `np.unique` along an axis takes five times as long
    table = table.take(order, axis=1)
    new, ties = np.append(True, (table[:, 1:] != table[:, :-1]).any(axis=0)), np.empty_like(order)
    ties[order] = new.cumsum() - 1
    return order[new], ties
