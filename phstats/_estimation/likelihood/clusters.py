"""Blocks of clusters, whose members share one margin.

A cluster's term depends on its members through a few sums. So the Hessian is a sum over members,
plus a term of low rank for each cluster, and the work is linear in the number of members.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.dependence import Dependence
from ..._joint.terms import INTERVAL, LEFT
from ..._numerics.blocks import BLOCK
from ..._numerics.jet import Array, Jet, Value, apply_linear, value_of
from .arguments import Arguments, own_slopes
from .margins import Entries, simplest
from .predictors import Predictors
from .rows import Block
from .standardisers import Stack
from .totals import Coupling, Terms


class Members:
    """The `Clusters` of one evaluation. It notes each sum that becomes a variable."""

    def __init__(self, starts: Array, owner: Array, shape: tuple[int, ...], number: int) -> None:
        self._starts, self._owner, self._shape, self._number = starts, owner, shape, number
        self.sums: dict[int, Jet] = {}

    def total(self, by_member: Value) -> Value:
        total = np.add.reduceat(np.broadcast_to(value_of(by_member), self._shape), self._starts, -1)
        if not isinstance(by_member, Jet):
            return total
        number = self._number + len(self.sums)
        self.sums[number] = by_member
        return Jet.variable(total, number)

    def largest(self, by_member: Array) -> Array:
        return np.maximum.reduceat(np.broadcast_to(by_member, self._shape), self._starts, -1)

    def spread(self, by_cluster: Value) -> Value:
        def take(array: Value) -> Value:
            return array.take(self._owner, -1) if np.shape(array)[-1:] > (1,) else array

        return apply_linear(take, by_cluster)

    def columns(self, by_member: Value, chosen: Array | None, fill: float) -> list[Value]:
        chosen = np.broadcast_to(True if chosen is None else chosen, self._shape)
        before = chosen.cumsum(axis=-1) - chosen
        rank = np.where(chosen, before - before[..., self._starts[self._owner]], -1)
        counts = self.total(chosen * 1)
        return [
            np.where(counts > k, self.total(np.where(rank == k, by_member, 0.0)), fill)
            for k in range(counts.max())
        ]


class ClusteredRows(Block):
    """Whole clusters, with their members next to each other."""

    def __init__(
        self, stack: Stack, dependence: Dependence, theta: Predictors, sample: Sample, rows: Array
    ) -> None:
        assert sample.cluster is not None
        self._leads = np.append(True, np.diff(sample.cluster[0]) != 0)
        self._starts, self._owner = np.flatnonzero(self._leads), self._leads.cumsum() - 1
        self.rows, self.weights = rows[None], sample.weights
        self._entries, self._dependence, self._theta = Entries(stack, sample), dependence, theta
        leaders = sample.map(lambda array: array[..., self._starts])
        self._design = theta.design(sample.exog, sample.count, sample.size)
        self._cluster_design = theta.design(leaders.exog, sample.count, leaders.size)
        self._cluster_weights = leaders.weights
        self._left = simplest(sample.codes == LEFT)
        self._bounded = (sample.codes == LEFT) | (sample.codes == INTERVAL)

    @classmethod
    def plan(
        cls, stack: Stack, dependence: Dependence, theta: Predictors, sample: Sample, rows: Array
    ) -> Iterator["ClusteredRows"]:
        assert sample.cluster is not None
        order = sample.cluster[0].argsort(kind="stable")
        codes = sample.cluster[0, order]
        cuts = np.unique(np.searchsorted(codes, codes[::BLOCK]))
        for index in np.split(order, cuts[1:]):
            part = sample.map(lambda array, index=index: array.take(index, axis=-1))
            yield cls(stack, dependence, theta, part, rows[index])

    def evaluate(
        self, working: Array, samples: Any, order: int
    ) -> tuple[list[Terms], list[Coupling]]:
        design, cluster_design = (
            d and d.select(samples) for d in (self._design, self._cluster_design)
        )
        arguments = Arguments([self._entries], self._theta, working, samples, order)
        (cumulative,), (width,) = arguments.cumulative, arguments.log_width
        if self._left is not False:
            left, log = pick(self._left, samples), arguments.log_cumulative(0, lambda x: x)
            width = np.where(left, log, 0.0 if width is None else width)
            cumulative = np.where(left, 0.0, cumulative)
        shape = 1, len(working), len(self._owner)
        members = Members(self._starts, self._owner, shape, arguments.number)
        by_member, by_cluster = self._dependence.log_cluster_terms(
            cumulative,
            np.broadcast_to(pick(self._entries.observed, samples), shape),
            None
            if width is None
            else (np.broadcast_to(pick(self._bounded, samples), shape), width),
            self._theta.at(working, cluster_design, order),
            members,
        )
        outer = by_cluster if isinstance(by_cluster, Jet) else Jet(by_cluster, {}, {})
        # A cluster's value, and its slopes in the dependence parameters, go to its first member.
        own = {i: slope for i, slope in outer.first.items() if i not in members.sums}
        own_term = Jet(outer.value, own, {}) if order else outer.value
        term = np.where(self._leads, members.spread(own_term), 0.0) + by_member
        for number, summand in members.sums.items():
            slope = members.spread(outer.first.get(number, 0.0))
            term = summand.scaled(slope) + term
        terms = arguments.terms(term, design)
        if order < 2 or not arguments.number:
            return terms, []
        slopes, positions = arguments.slopes(design)
        couplings = [Coupling(slopes, positions, term.second, pick(self.weights, samples))]
        totals, places = own_slopes(self._theta, cluster_design, len(self._starts))
        numbers = {i: i for i in range(len(totals))}
        for number, summand in members.sums.items():
            parts = [
                np.add.reduceat(
                    slopes[i] * np.broadcast_to(slope, shape)[0, :, None], self._starts, -1
                )
                for i, slope in summand.first.items()
            ]
            numbers[number] = len(totals)
            totals.append(np.concatenate(parts, axis=1))
            places.append(np.concatenate([positions[i] for i in summand.first]))
        second = {(numbers[i], numbers[j]): entry for (i, j), entry in outer.second.items()}
        couplings.append(Coupling(totals, places, second, pick(self._cluster_weights, samples)))
        return terms, [coupling for coupling in couplings if coupling.second]
