"""Times that recur within a cluster by design, which change what the data mean."""

import numpy as np
from scipy import special

from ..._data.sample import Sample
from ..._joint.terms import MISSING, OBSERVED, RIGHT
from ..._numerics.jet import Array

#: Rounded times tie by accident. A pattern is a design if accident gives it less often than this.
_ACCIDENT = 1e-4


def continued_entries(sample: Sample, owner: Array) -> Array:
    """Mark the entry times at which a fellow member's follow-up ends, if they do so by design.

    `owner` numbers the cluster of each of `sample.x`.
    """
    assert sample.entry is not None
    present = sample.codes != MISSING
    entry = np.broadcast_to(sample.entry, present.shape)[present]
    owner, entered = np.broadcast_to(owner, present.shape)[present], entry > -np.inf
    ends = sample.tops[present]  # one that is censored at its own entry continues nothing
    found, chances = _ties(owner, entry, owner, np.where(ends > entry, ends, np.inf), own=1)
    first = np.full(owner.max() + 1, np.inf)
    np.minimum.at(first, owner, entry)
    # Follow-up that is split at set times ties in every cluster, so accident seems to explain it.
    chained = found[entry > first[owner]].all()
    marks = np.zeros(present.shape, bool)
    marks[present] = found & (chained or _is_design(found[entered], chances[entered]))
    return marks


def dependent_censoring(sample: Sample) -> str | None:
    """A clause that says so, if the events in a cluster decide what is recorded of it."""
    assert sample.cluster is not None
    owner, x, codes = sample.cluster[0], sample.x[0, 0], sample.codes[0, 0]
    censored, event = codes == RIGHT, codes == OBSERVED
    if not (censored.any() and event.any()):
        return None
    if _is_design(*_ties(owner[censored], x[censored], owner[event], x[event])):
        return "an event censors the other members of its cluster"
    if np.bincount(owner, censored).max() == 1:
        sizes = np.bincount(owner)
        if np.log(special.bdtr(1, sizes, censored.mean())).sum() < np.log(_ACCIDENT):
            return "each cluster ends at its first censored time, as a series of gaps does"
    return None


def _ties(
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


def _is_design(found: Array, chances: Array) -> bool:
    """Accidents are given twice their chance, as the members of a cluster are alike."""
    return bool(found.any() and special.pdtrc(found.sum() - 1, 2 * chances.sum()) < _ACCIDENT)
