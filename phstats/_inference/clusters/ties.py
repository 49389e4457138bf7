"""Tell times that tie by design, which changes what the data mean, from those of rounding."""

import numpy as np
from scipy import special

from ..._data.sample import Sample
from ..._joint.terms import MISSING
from ..._numerics.jet import Array

#: Rounded times tie by accident. A pattern is a design if accident gives it less often than this.
ACCIDENT = 1e-4


def continued_entries(sample: Sample, owner: Array) -> Array:
    """Mark the entry times at which a fellow member's follow-up ends, if they do so by design.

    `owner` numbers the cluster of each of `sample.x`.
    """
    assert sample.entry is not None
    present = sample.codes != MISSING
    entry = np.broadcast_to(sample.entry, present.shape)[present]
    owner, entered = np.broadcast_to(owner, present.shape)[present], entry > -np.inf
    ends = sample.tops[present]  # one that is censored at its own entry continues nothing
    found, chances = ties_within(owner, entry, owner, np.where(ends > entry, ends, np.inf), own=1)
    first = np.full(owner.max() + 1, np.inf)
    np.minimum.at(first, owner, entry)
    # Follow-up that is split at set times ties in every cluster, so accident seems to explain it.
    chained = found[entry > first[owner]].all()
    marks = np.zeros(present.shape, bool)
    marks[present] = found & (chained or is_design(found[entered].sum(), chances[entered].sum()))
    return marks


def ties_within(
    owner: Array, times: Array, other_owner: Array, others: Array, own: int = 0
) -> tuple[Array, Array]:
    """Whether each time is among the `others` of its cluster, and the chance of that by accident.

    The chance is from the other clusters. Of a cluster's `others`, `own` are no candidates.
    """
    distinct, codes = np.unique(np.append(times, others), return_inverse=True)
    time, other = codes[: len(times)], codes[len(times) :]
    keys, wanted = np.sort(other_owner * len(distinct) + other), owner * len(distinct) + time
    within = keys.searchsorted(wanted, "right") - keys.searchsorted(wanted)
    fellows = np.bincount(other_owner, minlength=owner.max() + 1)[owner]
    elsewhere = np.bincount(other, minlength=len(distinct))[time] - within
    share = elsewhere / np.maximum(len(others) - fellows, 1)
    return within > 0, 1 - (1 - share) ** (fellows - own)


def is_design(ties: float, expected: float) -> bool:
    """Whether so many ties are no accident. Rows are alike, so twice the `expected` are allowed."""
    return bool(ties and special.pdtrc(ties - 1, 2 * expected) < ACCIDENT)
