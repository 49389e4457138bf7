"""The one log-likelihood. It plans its blocks once, and sums them at each evaluation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.dependence import Dependence
from ..._dependence.pairwise import Pairwise
from ..._joint.terms import MISSING
from ..._numerics.blocks import BLOCK, slices
from ..._numerics.jet import Array
from ..._numerics.threads import map_threads
from ..model.specification import Specification
from .assembly import Sums
from .clusters import ClusteredRows
from .pairwise_rows import PairwiseRows
from .predictors import Predictors
from .rows import Block, IndependentEntries, JoinedRows
from .standardisers import Stack, Standardiser
from .ties import with_ties_merged
from .totals import scatter
from .transformed import BasisStandardiser, TransformedPredictors
from .truncation import contributions


@dataclass(frozen=True, eq=False)
class Likelihood:
    """It takes rows of working values (see `predictors`), and `samples` says whose each row is."""

    spec: Specification
    sample: Sample
    #: What each free loc is measured from, as a column with a row for each sample.
    origins: Mapping[str, Array]
    #: The model's own, or independence for the margins alone.
    dependence: Dependence

    def values(self, working: Array, samples: Array) -> Array:
        def total(block: Block, working: Array, samples: Array) -> Array:
            weights = pick(block.weights, samples)
            return reduce(add, [t.total(weights) for t in block.evaluate(working, samples, 0)[0]])

        return self._summed(total, working, samples)

    def sums(self, working: Array, samples: Array, order: int = 2) -> Sums:
        """With an `order` of 1 the Hessian is left out, as zeros."""

        def bordered(block: Block, working: Array, samples: Array) -> Array:
            terms, couplings = block.evaluate(working, samples, order)
            weights, size = pick(block.weights, samples), working.shape[1]
            return scatter([part.sums(weights, size, order) for part in terms] + couplings, size)

        total = self._summed(bordered, working, samples, working.shape[1] + 1, working.shape[1] + 1)
        return Sums(total[:, 0, 0], total[:, 0, 1:], total[:, 1:, 1:])

    def by_row(self, working: Array, samples: Array, order: int = 1) -> Array:
        """Each row's weighted term and then, if `order` is 1, its score: (sample, entry, row).

        What a cluster's members have together is spread over them.
        """
        shape = len(working), 1 + order * working.shape[1], self.sample.size
        table, owners = np.zeros(shape), np.arange(len(working))[:, None, None]
        for block in self._blocks_by_row:
            weights, rows = pick(block.weights, samples), pick(block.rows, samples)[:, None]
            for terms in block.evaluate(working, samples, order)[0]:
                entries, places = terms.by_row(order)
                entries = entries if weights is None else entries * weights[:, None]
                cells = (owners * shape[1] + places[:, None, :, None]) * shape[2] + rows
                np.add.at(table.reshape(-1), cells.ravel(), entries.ravel())
        return table

    def _summed(
        self, function: Callable[..., Array], working: Array, samples: Array, *shape: int
    ) -> Array:
        """Add up a function of each block. The order of the sum depends on the data alone."""
        blocks, count = self._blocks, len(working)
        length = 2 * BLOCK if self._cheap else BLOCK
        if len(blocks) == 1 and count * blocks[0].rows.shape[-1] <= length:
            return function(blocks[0], working, samples)
        pieces = [
            (block, batch)
            for block in blocks
            for batch in slices(count, max(length // block.rows.shape[-1], 1))
        ]

        def evaluate(piece: tuple[Block, slice]) -> Array:
            return function(piece[0], working[piece[1]], samples[piece[1]])

        large = count * self.sample.size > length
        total = np.zeros((count, *shape))
        for (_, batch), part in zip(pieces, (map_threads if large else map)(evaluate, pieces)):
            total[batch] += part
        return total

    @cached_property
    def _cheap(self) -> bool:
        """Whether an entry takes only a few operations, so that threads need long blocks."""
        return self.dependence.independent and not any(
            law.costly_tails for law in self.spec.model.laws
        )

    @cached_property
    def _parts(self) -> list[Sample]:
        return list(contributions(self.sample, self.dependence))

    @cached_property
    def _blocks_by_row(self) -> list[Block]:
        return [block for part in self._parts for block in self._plan(part)]

    @cached_property
    def _blocks(self) -> list[Block]:
        """Those of the sums, in which tied rows may stand for each other."""
        independent, parts = self.dependence.independent, self._parts
        if independent or self.spec.model.dim > 1:
            apart = independent and not self._cheap
            parts = [own for part in parts for own in with_ties_merged(part, apart)]
        if parts == self._parts:
            return self._blocks_by_row
        return [block for part in parts for block in self._plan(part)]

    def _plan(self, sample: Sample) -> Iterator[Block]:
        model, dependence = self.spec.model, self.dependence
        rows = np.arange(sample.size, dtype=np.int32)
        # Threads gain on cheap operations only in long blocks, of which they need two.
        length = min(max(-(-sample.size // 2), BLOCK), 2 * BLOCK)
        if dependence.independent:
            stacks = [self._stack([j]) for j in range(model.dim)]
            for span in slices(sample.size, length):
                for stack in stacks:
                    yield from IndependentEntries.plan(stack, _rows(sample, span), rows[span])
            return
        names = [[parameter.name for parameter in dependence.parameters]]
        theta = Predictors(self.spec, names, [model.predictors_of(None)])
        if model.dim == 1 or (model.dim > 2 and dependence.sums_by_cluster and self._exchangeable):
            members = (sample, rows) if model.dim == 1 else _as_members(sample)
            yield from ClusteredRows.plan(self._stack([0]), dependence, theta, *members)
            return
        alike: dict[Any, list[int]] = {}
        for j in range(model.dim):
            alike.setdefault(self._structure(j), []).append(j)
        stacks = [self._stack(components) for components in alike.values()]
        if isinstance(dependence, Pairwise) and model.dim > 2:
            for span in slices(sample.size, max(8 * BLOCK // model.dim**2, 1024)):
                yield PairwiseRows(stacks, dependence, theta, _rows(sample, span), rows[span])
            return
        for span in slices(sample.size, max(4 * length // model.dim**2, 256)):
            yield JoinedRows(stacks, dependence, theta, _rows(sample, span), rows[span])

    @property
    def _exchangeable(self) -> bool:
        """Whether every component has the same parameters and coefficients."""
        model = self.spec.model
        effects: dict[int | None, list[Any]] = {j: [] for j in range(model.dim)}
        for p in model.predictors:
            effects.get(p.component, []).append((p.parameter, p.coefficients))
        return len(model.groups) == 1 and all(own == effects[0] for own in effects.values())

    def _structure(self, j: int) -> tuple[Any, ...]:
        """What components must have in common to be evaluated together."""
        model, free = self.spec.model, self.spec.positions
        names = model.names[j].all
        predictors = [
            (names.index(p.parameter), p.effect, *[name in free for name in p.coefficients])
            for p in model.predictors_of(j)
        ]
        return model.laws[j], *[name in free for name in names], *predictors

    def _stack(self, components: Sequence[int]) -> Stack:
        model, fixed = self.spec.model, self.spec.fixed
        names = [model.names[j] for j in components]
        origin = np.zeros((len(names), self.sample.count, 1))
        for c, own in enumerate(names):
            origin[c] = fixed[own.loc] if own.loc in fixed else self.origins[own.loc]
        law, predictors = model.laws[components[0]], [*map(model.predictors_of, components)]
        arguments = self.spec, [own.all for own in names], predictors
        standard = all((fixed.get(own.loc), fixed.get(own.scale)) == (0, 1) for own in names)
        standard &= all(p.parameter in names[0].shapes for p in predictors[0])
        if standard and (transformation := law.transformation):
            transformed = TransformedPredictors(*arguments, transformation, self.sample)
            return Stack(
                transformation.law, list(components), transformed, None, True, BasisStandardiser
            )
        planned = Predictors(*arguments, law)
        anchored = names[0].loc in fixed and all(p.parameter != names[0].loc for p in predictors[0])
        return Stack(
            law, list(components), planned, origin if origin.any() else None, anchored, Standardiser
        )


def _rows(sample: Sample, span: slice) -> Sample:
    return sample if span.stop - span.start == sample.size else sample.select(slice(None), span)


def _as_members(sample: Sample) -> tuple[Sample, Array]:
    """Wide rows as clusters of the entries that are there, and the row that each came from."""
    dim = len(sample.x)
    rows, components = np.nonzero((sample.codes != MISSING).any(axis=1).T)

    def members(array: Array) -> Array:
        if array.ndim == 2:
            return array[:, rows]
        return np.ascontiguousarray(array[components, :, rows].T)[None]

    exog = []
    for start in range(0, len(sample.exog or ()), dim):
        assert sample.exog
        matrices = np.broadcast_arrays(*sample.exog[start : start + dim])
        long = np.empty((*matrices[0].shape[:2], len(rows)))
        for j, matrix in enumerate(matrices):
            long[..., components == j] = matrix[..., rows[components == j]]
        exog += [long] * dim
    long_sample = replace(sample, exog=None, cluster=None).map(members)
    return replace(long_sample, exog=tuple(exog) or None, cluster=rows[None]), rows
