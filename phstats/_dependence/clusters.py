"""Members that are grouped into clusters, as a dependence model sees them."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from .._numerics.jet import Array, Jet, Value, apply_linear, value_of
from .._numerics.subsets import by_case, leaves, shape_of
from .entries import Values
from .logs import LOG_ZERO

#: Members that do not sum are each a variable of their cluster's term, whose cost is then cubic.
MOST_COLUMNS = 50


class Clusters:
    """Arrays have members, or clusters, on their last axis. A cluster's members are adjacent.

    A jet by member that `total` or `columns` takes to the clusters becomes a new variable there, so
    a cluster's term carries a few derivatives however many members it has.
    """

    def __init__(self, codes: Array) -> None:
        #: Which members come first in their clusters.
        self.leads = np.append(True, np.diff(codes) != 0)
        self.starts, self.owner = np.flatnonzero(self.leads), self.leads.cumsum() - 1
        #: The jets that became variables, by their numbers, which start at `_number`.
        self.sums: dict[int, Jet] = {}
        self._number = 0

    def numbering_from(self, number: int) -> Self:
        """The same clusters, for an evaluation whose other variables have lower numbers."""
        fresh = copy(self)
        fresh.sums, fresh._number = {}, number
        return fresh

    def total(self, by_member: Value) -> Value:
        """The sum over each cluster's members."""
        total = np.add.reduceat(value_of(by_member), self.starts, -1)
        if not isinstance(by_member, Jet):
            return total
        number = self._number + len(self.sums)
        self.sums[number] = by_member
        return Jet.variable(total, number)

    def log_total(self, logs: Value) -> Value:
        """The log of that sum, from finite logs."""
        shift = np.maximum.reduceat(value_of(logs), self.starts, -1)
        return np.log(self.total(np.exp(logs - self.spread(shift)))) + shift

    def spread(self, by_cluster: Value) -> Value:
        """Give each member its cluster's value: an array, or a parameter of the dependence."""

        def take(array: Value) -> Value:
            return array.take(self.owner, -1) if np.shape(array)[-1:] > (1,) else array

        return apply_linear(take, by_cluster)

    def columns(self, by_member: Value, chosen: Array | None, fill: float = 0) -> list[Value]:
        """Each cluster's first `chosen` member, its second and so on, with `fill` past its last."""
        chosen = np.ones(len(self.owner), bool) if chosen is None else chosen
        before, counts = chosen.cumsum(axis=-1) - chosen, self.total(chosen * 1)
        place = np.where(chosen, before - before[..., self.starts[self.owner]], -1)
        return [
            self.total(np.where(place == k, by_member, 0)) + fill * (counts <= k)
            for k in range(counts.max())
        ]


class Members(NamedTuple):
    """The arguments of `Dependence.log_probability`, by member. An absent one has H = 0."""

    cumulative: Value
    observed: Array
    #: Which are left- or interval-censored, if any are.
    bounded: Array | None
    log_width: Value
    #: Each finite log H, if one may have underflowed.
    logs: Value = None


class History(NamedTuple):
    """What is known of each cluster, as a few entries of the kind that a wide row has.

    Where the model allows, one entry stands in for all the members that are not bounded from above.
    """

    #: For the entries that are not bounded: H, and how many events each stands for.
    cumulative: Values
    events: Values
    #: For the others, which are left- or interval-censored: H and the log width.
    starts: Values
    log_widths: Values
    #: How many of those each cluster has.
    intervals: Value

    @staticmethod
    def of(
        members: Members, clusters: Clusters, merge: Callable[..., Values] | None
    ) -> tuple["History", Value, Value]:
        """The history, and what its term lacks of the cluster's own, by member and by cluster.

        `merge` is a model's `merge_members`. If the members have `logs`, the entries have log H.
        """
        cumulative, observed, bounded, log_width, logs = members
        x, absent = (cumulative, 0.0) if logs is None else (logs, LOG_ZERO)
        intervals: tuple[Values, Values, Value] = [], [], 0
        free = None
        if bounded is not None:
            ends = clusters.columns(x, bounded), clusters.columns(log_width, bounded)
            free, intervals = ~bounded, (*ends, clusters.total(bounded * 1))
        if not merge:
            events = [count > 0 for count in clusters.columns(observed * 1, free)]
            return History(clusters.columns(x, free, absent), events, *intervals), 0.0, 0.0
        if free is not None:
            cumulative = np.where(free, cumulative, 0.0)
            logs = None if logs is None else np.where(free, logs, LOG_ZERO)
        count = clusters.total(observed * 1)
        merged, own_slope, merged_slope = merge(cumulative, logs)
        by_member = own_slope if isinstance(own_slope, float) else own_slope * observed
        return History([merged], [count], *intervals), by_member, merged_slope * -count

    def apply(
        self, function: Callable[..., Value], dim: int | None, *arguments: Any, absent: float = 0.0
    ) -> Value:
        """``function(cumulative, observed, log_widths, *arguments)``, with lists of any `dim`."""

        def with_intervals(count: int, entries: Sequence[Values], *arguments: Any) -> Value:
            cumulative, events, starts, widths = entries
            size = dim or count + len(cumulative)
            return function(
                [*starts[:count], *cumulative, *[absent] * size][:size],
                [*[False] * count, *events, *[False] * size][:size],
                [*widths[:count], *[None] * size][:size],
                *arguments,
            )

        if not self.starts:
            return with_intervals(0, self[:-1], *arguments)
        case = np.broadcast_to(self.intervals, shape_of(*leaves([self, arguments])))
        return by_case(case, with_intervals, self[:-1], *arguments)
