"""A member's cumulative hazard, given what brought its cluster, and itself, into the sample.

A cluster is a row of wide data, or the rows of long data that have one label.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..._joint.terms import MISSING, OBSERVED, RIGHT
from ..._margins import functions
from ..._margins.law import Margin
from ..._numerics.blocks import cut
from ..._numerics.jet import Array
from ..fitted import Fitted
from .records import Box

#: Under a copula, the work grows with the square of a truncated cluster's size.
_MOST_MEMBERS = 100


def within_clusters(fitted: Fitted, record: Box, window: Box) -> Callable[[int, Array], Array]:
    """As a function of a component and its value in each row."""
    sample = fitted.sample
    if sample.cutoff is None and fitted.model.dependence.additive:
        return _given_history(fitted, record, window)
    if sample.at_risk is not None:
        raise ValueError("Under a frailty, there are no residuals for `at_risk` with `cutoff`.")
    return _given_truncation(fitted, window)


def _given_history(fitted: Fitted, record: Box, window: Box) -> Callable[[int, Array], Array]:
    """What is known of a frailty is a count of events and a sum of hazards.

    The frail have more risk intervals, so each is taken given those that started before it.
    """
    sample, joint = fitted.sample, fitted.joint()
    codes = sample.codes[:, 0]
    owner: Any = sample.cluster if fitted.model.clustered else np.arange(sample.size)
    owner = np.broadcast_to(owner, codes.shape).ravel()

    def hazards(x: Array) -> Array:
        return (codes != MISSING) * list(map(functions.cumulative_hazard, joint.margins, x))

    start, events = hazards(window.low), np.zeros(codes.shape, int)
    entered = start * (False if sample.entry is None else sample.entry[:, 0] > -np.inf)
    total = np.bincount(owner, entered.ravel())[owner].reshape(codes.shape)
    if sample.at_risk is not None:
        order = np.lexsort((window.low.ravel(), codes.ravel() == MISSING, owner))
        before = _earlier_sum(order, owner)
        if (before(~np.isin(codes, (OBSERVED, RIGHT, MISSING))) * (codes != MISSING)).any():
            raise ValueError(
                "With `at_risk` under a frailty, residuals need exact or right-censored times in "
                "all but the last interval of a cluster."
            )
        total, events = total + before(hazards(record.low) - start), before(codes == OBSERVED)

    def cumulative(j: int, x: Array) -> Array:
        gained = functions.cumulative_hazard(joint.margins[j], x) - start[j]
        known, beyond = (
            joint.dependence.log_probability([s], [events[j]], [None], joint.theta)
            for s in (total[j], total[j] + gained)
        )
        return np.maximum(known - beyond, 0.0)

    return cumulative


def _earlier_sum(order: Array, owner: Array) -> Callable[[Array], Array]:
    """Sums over the members that come before each in its cluster. `order` keeps those together."""
    place = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])

    def before(values: Array) -> Array:
        # By doubling steps: one running sum would lose a small cluster beside a huge hazard.
        sums = np.where(place > 0, np.roll(values.ravel()[order], 1), 0)
        for step in 2 ** np.arange(int(place.max()).bit_length()):
            sums = sums + np.where(place >= step, np.roll(sums, step), 0)
        return sums[order.argsort()].reshape(values.shape)

    return before


def _given_truncation(fitted: Fitted, window: Box) -> Callable[[int, Array], Array]:
    """Lay the members of long data side by side, as the components of a joint law."""
    assert fitted.sample.cluster is not None
    (owner,), joint = fitted.sample.cluster, fitted.joint()
    place = _earlier_sum(owner.argsort(kind="stable"), owner)(np.ones_like(owner))
    if place.max() >= _MOST_MEMBERS:
        raise ValueError(f"Under truncation, residuals take {_MOST_MEMBERS} members a cluster.")
    rows = np.zeros((place.max() + 1, owner.max() + 1), int)
    rows[place, owner] = np.arange(len(owner))

    def wide(values: Array, fill: float) -> Array:
        table = np.full(rows.shape, fill)
        table[place, owner] = values
        return table

    box = Box(wide(window.low[0], -np.inf), wide(window.high[0], np.inf))
    ((law, shapes, loc, scale),) = joint.margins
    margins = [Margin(law, [cut(s, k) for s in shapes], cut(loc, k), cut(scale, k)) for k in rows]
    joint = replace(joint, margins=margins, theta=[cut(value, rows[0]) for value in joint.theta])

    def cumulative(_: int, x: Array) -> Array:
        table = wide(x, -np.inf)
        return np.array([box.hazard(joint, k, table[k]) for k in range(len(rows))])[place, owner]

    return cumulative
