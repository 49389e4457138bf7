"""Sort rows by their pattern of censoring, so that each formula runs on one slice."""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array


class Patterns(NamedTuple):
    #: The rows in their new order, with the axes (sample, row), or None if they keep theirs.
    order: Array | None
    #: Samples differ in how many rows have a pattern. This is false where one was padded.
    real: Array | None
    #: Each slice of the new order, with the kind of every component in it.
    segments: list[tuple[slice, list[int]]]


def sort_by_pattern(kinds: Array) -> Patterns:
    """`kinds` has small integers, with the axes (component, sample, row)."""
    dim, count, size = kinds.shape
    flat = kinds.reshape(dim, -1)
    if (flat == flat[:, :1]).all():
        return Patterns(None, None, [(slice(0, size), flat[:, 0].tolist())])
    order = np.lexsort(flat)  # it is stable, so a pattern's rows stay in the order of the samples
    flat = flat[:, order]
    starts = np.flatnonzero(np.append(True, (flat[:, 1:] != flat[:, :-1]).any(axis=0)))
    patterns, ends = flat[:, starts].T.tolist(), np.append(starts, len(order))
    real = None
    if count > 1:
        sample, row = np.divmod(order, size)
        pattern = np.arange(len(starts)).repeat(np.diff(ends))
        counts = np.bincount(pattern * count + sample, minlength=len(starts) * count)
        rank = np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)
        ends = np.append(0, counts.reshape(-1, count).max(axis=1).cumsum())
        order, real = np.zeros((count, ends[-1]), int), np.zeros((count, ends[-1]), bool)
        order[sample, ends[pattern] + rank], real[sample, ends[pattern] + rank] = row, True
    spans = map(slice, ends[:-1].tolist(), ends[1:].tolist())
    return Patterns(order.reshape(count, -1), real, list(zip(spans, patterns)))
