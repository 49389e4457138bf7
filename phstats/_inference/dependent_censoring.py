"""Find out from the data whether one component's event ends the follow-up of another.

A joint likelihood is right for such data, as in competing and semi-competing risks. Whatever takes
a component alone, or redraws it against limits that stay put, is not.
"""

from itertools import permutations

import numpy as np
from scipy import special

from .._data.sample import Sample
from .._joint.terms import LEFT, MISSING, OBSERVED, RIGHT
from .._numerics.jet import Array
from .diagnostics.empirical import count_from
from .fitted import Fitted

#: Two times are one if they differ by less than this share, as after a sum and a difference.
_ROUNDING = 1e-12
#: Rounded times tie by accident. A pattern is a design if accident gives it less often than this.
ACCIDENT = 1e-4


def competing_risks(fitted: Fitted, only: int | None = None) -> str | None:
    """A clause that says so, if any component, or `only`, is censored at another's event."""
    sample, column = fitted.sample, fitted.labels.column
    if fitted.model.clustered:
        return _within_clusters(sample)
    x, codes, counts = sample.x[:, 0], sample.codes[:, 0], _counts(sample)
    for code, sign in ((RIGHT, 1), (LEFT, -1)):
        for j, k in _pairs(codes == code):
            pair = [j, k]
            if only in (None, j) and _stops_at_events(sign * x[pair], codes[pair], code, counts):
                return f"an event in {column(k)} censors {column(j)}"
    return None


def gap_times(fitted: Fitted, only: int | None = None) -> str | None:
    """A clause that says so, if any component, or `only`, is missing where another is censored."""
    codes, counts, column = fitted.sample.codes[:, 0], _counts(fitted.sample), fitted.labels.column
    censored, missing = codes == RIGHT, codes == MISSING
    for j, k in _pairs(censored):
        if only in (None, k) and missing[k][censored[j]].all():
            share = np.average(missing[k], weights=counts * ~missing[j])
            if share ** counts[censored[j]].sum() < ACCIDENT:
                return f"{column(k)} is recorded only after an event in {column(j)}"
    return None


def _within_clusters(sample: Sample) -> str | None:
    """Both of those, for long data."""
    assert sample.cluster is not None
    owner, x, codes = sample.cluster[0], sample.x[0, 0], sample.codes[0, 0]
    censored, event = codes == RIGHT, codes == OBSERVED
    if not (censored.any() and event.any()):
        return None
    tied, chances = ties_within(owner[censored], x[censored], owner[event], x[event])
    if is_design(tied.sum(), chances.sum()):
        return "an event censors the other members of its cluster"
    if np.bincount(owner, censored).max() == 1:
        sizes = np.bincount(owner, codes != MISSING).astype(int)
        if special.bdtr(1, sizes[sizes > 0], censored.sum() / sizes.sum()).prod() < ACCIDENT:
            return "each cluster ends at its first censored time, as a series of gaps does"
    return None


def _counts(sample: Sample) -> Array:
    """Sampling weights are no evidence, so each row then counts once."""
    if sample.weights is None or sample.has_sampling_weights:
        return np.ones(sample.size)
    return sample.weights[0]


def _pairs(censored: Array) -> list[tuple[int, int]]:
    """Each component that is ever censored, with each other one."""
    some = [row.any() for row in censored]
    return [(j, k) for j, k in permutations(range(len(some)), 2) if some[j]]


def _stops_at_events(x: Array, codes: Array, code: int, counts: Array) -> bool:
    """Whether the first of two components is censored at the second's event, or a set time on."""
    (own, other), censored, event = x, codes[0] == code, codes[1] == OBSERVED
    if not (censored & event).any():
        return False
    present, slack = codes[0] != MISSING, _ROUNDING * np.abs(x).max(axis=0)
    for lag in {0.0, np.quantile((own - other)[censored & event], 0.5, method="lower")}:
        early, late = other + lag - slack, other + lag + slack
        exposed = present & event & (own >= early)
        tied = exposed & censored & (own <= late)
        # The lag is taken from a row, so copies of that row are no evidence for it.
        if (ties := counts[tied].sum()) < 3 or (lag and len(np.unique(own[tied])) < 3):
            continue
        # By accident, a row would be lost at that time as often as the other rows are.
        lost, lost_later, at_risk = (
            count_from(own[rows & ~tied], counts[rows & ~tied], times[exposed])
            for rows, times in ((censored, early), (censored, late), (present, early))
        )
        expected = counts[exposed] @ ((lost - lost_later) / np.maximum(at_risk, 1))
        if is_design(ties, expected + 0.025):  # a little more, for times with no other loss
            return True
    return False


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
