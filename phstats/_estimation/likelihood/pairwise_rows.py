"""Blocks of rows under a dependence model that has a parameter for each pair of components."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.pairwise import Pairwise
from ..._joint.terms import INTERVAL, LEFT, OBSERVED
from ..._numerics.jet import Array
from .arguments import Arguments
from .margins import Entries, Stack, simplest
from .predictors import Predictors
from .rows import Block
from .totals import Cells, Terms, cells

#: Up to this many components, jets by row are quicker: they serve a stack of samples at once.
_FEW = 4


class PairwiseRows(Block):
    """The rows keep their order, since nearly every one may have its own pattern of censoring."""

    def __init__(
        self,
        stacks: Sequence[Stack],
        dependence: Pairwise,
        theta: Predictors,
        sample: Sample,
        rows: Array,
    ) -> None:
        self.rows, self.weights = rows[None], sample.weights
        self._stacks = [Entries(stack, sample) for stack in stacks]
        self._dependence, self._theta = dependence, theta
        self._design = theta.design(sample.exog, sample.count, sample.size)
        self._masks = [
            [simplest(codes[None] == kind) for kind in (OBSERVED, LEFT, INTERVAL)]
            for codes in sample.codes
        ]

    def evaluate(self, working: Array, samples: Any, order: int) -> tuple[list[Terms], list[Cells]]:
        design = self._design and self._design.select(samples)
        theta = self._theta.at(working, design, order)
        arguments = Arguments(self._stacks, self._theta, working, samples, order)
        cumulative, observed, widths, logs = row = self._row(arguments, samples)
        if order < 2:
            term = self._dependence.log_probability(cumulative, observed, widths, theta, logs)
            return arguments.terms(term, design), []
        (slopes, positions), weights = arguments.slopes(design), pick(self.weights, samples)
        parts: list[Cells] = []
        if self._dependence.dim <= _FEW:
            term = self._dependence.log_probability(cumulative, observed, widths, theta, logs)
        else:
            term, summed = self._dependence.dense_probability(row, theta, slopes, weights)
            if summed.across:
                down, across = (np.concatenate([positions[v] for v in side]) for side in summed[:2])
                summed.matrix[:, -len(across) :] /= 2  # this square is its own transpose
                parts.append(cells(down, across, summed.matrix, working.shape[1]))
        parts += arguments.couplings(term, (slopes, positions), weights)
        return arguments.terms(term, design), parts

    def _row(self, arguments: Arguments, samples: Any) -> Sequence[Any]:
        """What `log_probability` takes, but for theta."""
        cumulative, observed, widths = list(arguments.cumulative), [], []
        logs = arguments.logs and list(arguments.logs)
        for j, masks in enumerate(self._masks):
            seen, left, interval = (pick(mask, samples) for mask in masks)
            width: Any = None if left is False and interval is False else np.inf
            if interval is not False:
                width = np.where(interval, arguments.log_width[j], width)
            if left is not False:
                width = np.where(left, arguments.log_cumulative(j, lambda x: x), width)
                cumulative[j] = np.where(left, 0.0, cumulative[j])
                if logs:
                    logs[j] = np.where(left, -np.inf, logs[j])
            observed.append(seen)
            widths.append(width)
        return cumulative, observed, widths, logs
