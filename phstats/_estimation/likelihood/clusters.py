"""Blocks of clusters, whose members share one margin.

A cluster's term depends on its members through a few sums. So the Hessian is a sum over members,
plus a term of low rank for each cluster, and the work is linear in the number of members.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.clusters import Clusters, Members
from ..._dependence.dependence import Dependence
from ..._dependence.logs import LOG_ZERO
from ..._joint.terms import INTERVAL, LEFT
from ..._numerics.blocks import BLOCK
from ..._numerics.jet import Array, Jet, as_jet
from .arguments import Arguments, own_slopes
from .margins import Entries, simplest
from .predictors import Predictors
from .rows import Block
from .standardisers import Stack
from .totals import Cells, Terms, couple

#: So many of the largest clusters share the table of coefficients that Gumbel's copula builds.
_SHARING = 64


class ClusteredRows(Block):
    """Whole clusters, with their members next to each other."""

    def __init__(
        self, stack: Stack, dependence: Dependence, theta: Predictors, sample: Sample, rows: Array
    ) -> None:
        assert sample.cluster is not None
        self._clusters, sample = Clusters(sample.cluster[0]), sample.filled_from_fellows()
        self.rows, self.weights = rows[None], sample.weights
        self._entries = Entries(stack, sample, dependence.smooth_at_zero)
        self._dependence, self._theta = dependence, theta
        leaders = sample.map(lambda array: array[..., self._clusters.starts])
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
        # A model that limits a cluster's size has a cost in each block that grows faster than it.
        shared = _SHARING * np.bincount(codes).max() if dependence.most_components < np.inf else 0
        cuts = np.unique(np.searchsorted(codes, codes[:: max(BLOCK, shared)]))
        for index in np.split(order, cuts[1:]):
            part = sample.map(partial(np.take, indices=index, axis=-1))
            yield cls(stack, dependence, theta, part, rows[index])

    def evaluate(self, working: Array, samples: Any, order: int) -> tuple[list[Terms], list[Cells]]:
        design, cluster_design = (
            d and d.select(samples) for d in (self._design, self._cluster_design)
        )
        arguments = Arguments([self._entries], self._theta, working, samples, order)
        (cumulative,), (width,) = arguments.cumulative, arguments.log_width
        smooth = self._dependence.smooth_at_zero
        logs = np.maximum(arguments.logs[0], LOG_ZERO) if arguments.logs and not smooth else None
        if self._left is not False:
            left, log = pick(self._left, samples), arguments.log_cumulative(0, lambda x: x)
            width = np.where(left, log, 0.0 if width is None else width)
            cumulative = np.where(left, 0.0, cumulative)
            logs = None if logs is None else np.where(left, LOG_ZERO, logs)
        shape = 1, len(working), self.rows.size
        observed, bounded = (
            np.broadcast_to(pick(mask, samples), shape)
            for mask in (self._entries.observed, self._bounded)
        )
        members = Members(cumulative, observed, None if width is None else bounded, width, logs)
        clusters = self._clusters.numbering_from(arguments.number)
        theta = self._theta.at(working, cluster_design, order)
        by_member, by_cluster = self._dependence.log_cluster_terms(members, theta, clusters)
        outer = as_jet(by_cluster)
        # A cluster's value, and its slopes in the dependence parameters, go to its first member.
        own = {i: slope for i, slope in outer.first.items() if i not in clusters.sums}
        own_term = Jet(outer.value, own, {}) if order else outer.value
        term = np.where(clusters.leads, clusters.spread(own_term), 0.0) + by_member
        for number, summand in clusters.sums.items():
            slope = clusters.spread(outer.first.get(number, 0.0))
            term = summand.scaled(slope) + term
        terms = arguments.terms(term, design)
        if order < 2 or not arguments.number:
            return terms, []
        slopes, positions = arguments.slopes(design)
        couplings = arguments.couplings(term, (slopes, positions), pick(self.weights, samples))
        totals, places = own_slopes(self._theta, cluster_design, len(clusters.starts))
        numbers = {i: i for i in range(len(totals))}
        for number, summand in clusters.sums.items():
            parts = [
                np.add.reduceat(
                    slopes[i] * np.broadcast_to(slope, shape)[0, :, None], clusters.starts, -1
                )
                for i, slope in summand.first.items()
            ]
            numbers[number] = len(totals)
            totals.append(np.concatenate(parts, axis=1))
            places.append(np.concatenate([positions[i] for i in summand.first]))
        second = {(numbers[i], numbers[j]): entry for (i, j), entry in outer.second.items()}
        weights = pick(self._cluster_weights, samples)
        return terms, couplings + couple(totals, places, second, weights, working.shape)
