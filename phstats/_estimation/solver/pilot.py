"""Some rows of a large sample, on which its search begins."""

import numpy as np

from ..._data.sample import Sample
from ..._numerics.jet import Array
from ..model.specification import Specification

#: A pilot has at least so many rows, so many for each coefficient, and so many whole clusters.
_ROWS, _ROWS_EACH, _CLUSTERS = 2048, 50, 400


def pilot_of(spec: Specification, sample: Sample) -> tuple[Sample, bool]:
    """The rows, and whether they are a smaller sample of the same model.

    They are scattered, but include the extreme ones, which decide where a support may end.
    """
    size = max(_ROWS, _ROWS_EACH * sum(map(len, spec.bases)))
    if sample.size <= 2 * size:
        return sample, False
    below, above = sample.extremes()
    extreme = np.concatenate([below.argmin(axis=-1), above.argmax(axis=-1)]).T
    if spec.model.clustered:
        assert sample.cluster is not None
        owners = sample.cluster[0]
        kept = np.zeros(owners.max() + 1, bool)
        if 4 * (wanted := max(size * len(kept) // sample.size, _CLUSTERS)) < len(kept):
            kept[_scattered(wanted, len(kept))] = kept[owners[extreme]] = True
            return sample.take_rows(np.flatnonzero(kept[owners])[None]), True
    rows = np.broadcast_to(_scattered(size, sample.size), (sample.count, size))
    return sample.take_rows(np.concatenate([rows, extreme], axis=1)), not spec.model.clustered


def _scattered(count: int, total: int) -> Array:
    """Steps of the golden ratio keep in time with no period of the data."""
    places = np.arange(count) * ((np.sqrt(5) - 1) / 2)
    return ((places - np.floor(places)) * total).astype(int)
