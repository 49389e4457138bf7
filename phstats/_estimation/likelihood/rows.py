"""Blocks of rows whose components are independent, or are joined row by row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any

import numpy as np

from ..._data.sample import Sample, pick
from ..._dependence.dependence import Dependence
from ..._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED
from ..._numerics.jet import Array, Jet, Value, apply_linear, as_jet
from .arguments import Arguments
from .margins import Entries, simplest
from .patterns import Patterns, sort_by_pattern
from .predictors import Predictors
from .standardisers import Stack
from .totals import Cells, Terms


class Block:
    """Some rows of a sample, laid out once for many evaluations."""

    #: Which row of the whole sample each one is, and its weight, with the axes (sample, row).
    rows: Array
    weights: Array | None

    def evaluate(self, working: Array, samples: Any, order: int) -> tuple[list[Terms], list[Cells]]:
        """`working` has a row for each of `samples`. There are couplings only if `order` is 2."""
        raise NotImplementedError


def _sorted(sample: Sample, rows: Array, patterns: Patterns) -> tuple[Sample, Array]:
    if patterns.order is None:
        return sample, rows[None]
    return sample.take_rows(patterns.order), rows[patterns.order]


class IndependentEntries(Block):
    """Entries of one component, all censored in one way."""

    def __init__(self, stack: Stack, sample: Sample, rows: Array, real: Value) -> None:
        self.rows, self.weights, self._real = rows, sample.weights, real
        self._entries = Entries(stack, sample)

    @classmethod
    def plan(cls, stack: Stack, sample: Sample, rows: Array) -> Iterator["IndependentEntries"]:
        (j,) = stack.components
        if sample.status is None or (sample.status.max() < LEFT and not stack.law.costly_tails):
            yield cls(stack, sample, rows[None], True)
            return
        patterns = sort_by_pattern(sample.status[j : j + 1])
        sample, rows = _sorted(sample, rows, patterns)
        for span, (kind,) in patterns.segments:
            if kind != MISSING:
                status = np.full((len(sample.x), 1, 1), kind, np.int8)
                part = replace(sample.select(slice(None), span), status=status)
                real = patterns.real is None or simplest(patterns.real[:, span])
                yield cls(stack, part, rows[:, span], real)

    def evaluate(self, working: Array, samples: Any, order: int) -> tuple[list[Terms], list[Cells]]:
        terms = self._entries.alone(working, samples, order)
        if self._real is not True:
            terms = terms._replace(jet=np.where(self._real[samples], terms.jet, 0.0))
        return [terms], []


class JoinedRows(Block):
    """Rows with a few components, each with its own margin."""

    def __init__(
        self,
        stacks: Sequence[Stack],
        dependence: Dependence,
        theta: Predictors,
        sample: Sample,
        rows: Array,
    ) -> None:
        kinds = np.maximum(sample.codes, MISSING) if sample.status is not None else None
        whole = [(slice(0, sample.size), [MISSING] * len(sample.x))]
        patterns = Patterns(None, None, whole) if kinds is None else sort_by_pattern(kinds)
        sample, self.rows = _sorted(sample, rows, patterns)
        self._real = patterns.real
        self.weights = sample.weights
        if patterns.real is not None:
            self.weights = patterns.real * (1.0 if sample.weights is None else sample.weights)
        self._stacks = [Entries(stack, sample, dependence.smooth_at_zero) for stack in stacks]
        self._dependence, self._theta = dependence, theta
        self._design = theta.design(sample.exog, sample.count, sample.size)
        observed = sample.codes[:, None] == OBSERVED if sample.status is not None else None
        self._segments = [
            (
                span,
                kinds,
                [
                    observed is None or (kind == MISSING and simplest(observed[j, ..., span]))
                    for j, kind in enumerate(kinds)
                ],
            )
            for span, kinds in patterns.segments
        ]

    def evaluate(self, working: Array, samples: Any, order: int) -> tuple[list[Terms], list[Cells]]:
        design = self._design and self._design.select(samples)
        theta = self._theta.at(working, design, order)
        arguments, parts = Arguments(self._stacks, self._theta, working, samples, order), []
        for span, kinds, observed in self._segments:
            cut = partial(_cut, span) if len(self._segments) > 1 else _whole
            cumulative, widths = [], []
            for j, kind in enumerate(kinds):
                cumulative.append(0.0 if kind == LEFT else cut(arguments.cumulative[j]))
                width = cut(arguments.log_width[j]) if kind == INTERVAL else None
                widths.append(arguments.log_cumulative(j, cut) if kind == LEFT else width)
            logs = arguments.logs and [
                -np.inf if kind == LEFT else cut(log) for kind, log in zip(kinds, arguments.logs)
            ]
            observed = [pick(mask, samples) for mask in observed]
            parts.append(
                self._dependence.log_probability(
                    cumulative, observed, widths, [*map(cut, theta)], logs
                )
            )
        term = parts[0] if len(parts) == 1 else self._joined(parts, len(working))
        term = term if self._real is None else np.where(self._real[samples], term, 0.0)
        if order < 2:
            return arguments.terms(term, design), []
        couplings = arguments.couplings(term, arguments.slopes(design), pick(self.weights, samples))
        return arguments.terms(term, design), couplings

    def _joined(self, parts: Sequence[Value], count: int) -> Value:
        """Lay the segments' terms end to end."""
        shape, spans = (1, count, self.rows.shape[-1]), [span for span, *_ in self._segments]
        jets = [as_jet(part) for part in parts]

        def join(pieces: list[dict[Any, Value]]) -> dict[Any, Value]:
            joined = {key: np.zeros(shape) for key in reduce(or_, pieces)}
            for span, entries in zip(spans, pieces):
                for key, entry in entries.items():
                    joined[key][..., span] = entry
            return joined

        (value,) = join([{0: jet.value} for jet in jets]).values()
        first, second = join([jet.first for jet in jets]), join([jet.second for jet in jets])
        return Jet(value, first, second) if first else value


def _whole(x: Value) -> Value:
    return x


def _cut(span: slice, x: Value) -> Value:
    """Some rows of whatever has rows."""
    return apply_linear(lambda a: a[..., span] if getattr(a, "shape", ())[-1:] > (1,) else a, x)
