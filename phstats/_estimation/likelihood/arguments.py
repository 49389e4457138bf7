"""The margins' hazards as the variables of a dependence model's term, and the chain rule back.

The term is differentiated in one variable for each hazard, however many parameters lie behind it.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..._dependence.logs import finite_width
from ..._numerics.jet import Array, Jet, Value, as_jet, compose, value_of
from .margins import Entries, Hazards
from .predictors import FIRST_VARIABLE, Design, Predictors
from .totals import Cells, Terms, couple

Slopes: TypeAlias = tuple[list[Array], list[Array]]


class Arguments:
    """By component: `cumulative`, `log_width` (None without intervals) and `logs` (or None).

    Each has the axes (1, sample, row). The dependence model's own variables come before theirs.
    """

    def __init__(
        self, stacks: Sequence[Entries], theta: Predictors, working: Array, samples: Any, order: int
    ) -> None:
        self._theta, self._shape = theta, working.shape
        self._first = FIRST_VARIABLE.get(order, 0)
        #: The number of the next new variable.
        self.number = self._first + len(theta.spans)
        self._stacks = [(entries, entries.hazards(working, samples, order)) for entries in stacks]
        #: For each stack, its jets that became variables, with the first of their numbers.
        self._outputs: list[list[tuple[Jet, int]]] = []
        dim = sum(len(entries.stack.components) for entries in stacks)
        self.cumulative: list[Value] = [None] * dim
        self.log_width: list[Value] = [None] * dim
        logs: list[Value] = [None] * dim
        for entries, hazards in self._stacks:
            self._outputs.append([])
            for j, *own in zip(entries.stack.components, *self._variables(entries, hazards)):
                self.cumulative[j], logs[j], self.log_width[j] = own
        self.logs = None
        if any(hazards.log_cumulative is not None for _, hazards in self._stacks):
            self.logs = [np.log(x) if log is None else log for x, log in zip(self.cumulative, logs)]

    def _variables(self, entries: Entries, hazards: Hazards) -> tuple[list[Value], ...]:
        shape = hazards.standardised.shape
        logs = widths = [None] * shape[0]
        if hazards.log_cumulative is None:
            cumulative = self._split(hazards.cumulative, shape, entries.missing is not False)
        else:
            logs = self._split(hazards.log_cumulative, shape, True, np.inf)
            values = np.broadcast_to(value_of(hazards.cumulative), shape)[:, None]
            slopes = np.where(values < np.inf, values, 0.0)
            cumulative = [
                log.chain(value, slope, slope) if isinstance(log, Jet) else value
                for log, value, slope in zip(logs, values, slopes)
            ]
        if hazards.log_width is not None:
            widths = self._split(finite_width(hazards.log_width), shape, False)
        return cumulative, logs, widths

    def _split(
        self, stacked: Value, shape: tuple[int, ...], gaps: bool, still: float = 0.0
    ) -> list[Value]:
        """A variable for each component. With `gaps`, one of size `still` has no derivatives."""
        values = value_of(stacked)
        values = (values if values.shape == shape else np.broadcast_to(values, shape))[:, None]
        if not isinstance(stacked, Jet):
            return list(values)
        first, self.number = self.number, self.number + len(values)
        if not gaps:
            self._outputs[-1].append((stacked, first))
            return [Jet.variable(value, number) for number, value in enumerate(values, first)]
        moves = np.abs(values) != still
        self._outputs[-1].append((stacked.map(lambda x: np.where(moves[:, 0], x, 0.0)), first))
        pairs = enumerate(zip(values, moves * 1.0), first)
        return [Jet(value, {number: slope}, {}) for number, (value, slope) in pairs]

    def log_cumulative(self, j: int, cut: Any) -> Value:
        """log H, the log width of a left-censored entry, on the rows that `cut` takes."""
        return finite_width(cut(self.logs[j])) if self.logs else np.log(cut(self.cumulative[j]))

    def terms(self, term: Value, design: Design | None) -> list[Terms]:
        """`term` and the log hazards, with all derivatives but those of the `couplings`."""
        found, jet = [], as_jet(term)
        bends = {i: entry for (i, j), entry in jet.second.items() if i == j}
        for (entries, hazards), outputs in zip(self._stacks, self._outputs):
            local, shape = hazards.log_hazard, hazards.standardised.shape
            for output, start in outputs:
                slope = _stacked(jet.first, start, shape)
                bend = _stacked(bends, start, shape) if bends else None
                local = (output.chain(0.0, slope, bend) if bends else output.scaled(slope)) + local
            found.append(entries.terms(local, hazards.standardised))
        numbers = range(self._first, self._first + len(self._theta.spans))
        first = {i: jet.first[i] for i in numbers if i in jet.first}
        own = Jet(jet.value, first, {(i, i): bends[i] for i in numbers if i in bends})
        return [*found, Terms(own, (1, *shape[1:]), self._theta, design)]

    def couplings(self, term: Value, slopes: Slopes, weights: Array | None) -> list[Cells]:
        """The second derivatives of `term` in two different variables."""
        second = as_jet(term).second
        mixed = {(i, j): entry for (i, j), entry in second.items() if i != j}
        return couple(*slopes, mixed, weights, self._shape)

    def slopes(self, design: Design | None) -> Slopes:
        """For each variable in turn, its slopes and their positions, as `couple` takes them."""
        shape = self._stacks[0][1].standardised.shape
        slopes, positions = own_slopes(self._theta, design, shape[2])
        for (entries, hazards), outputs in zip(self._stacks, self._outputs):
            arguments, _, _, _, design, shape = hazards.standardised
            flat = [Jet(None, x.first, {}) if isinstance(x, Jet) else x for x in arguments or ()]
            for output, _ in outputs:
                first = compose(Jet(None, output.first, {}), flat).first if flat else output.first
                slopes += list(entries.stack.predictors.slopes(first, design, shape, 2))
                positions += list(entries.stack.predictors.positions)
        return slopes, positions


def _stacked(entries: dict[int, Value], start: int, shape: tuple[int, ...]) -> Array:
    """The derivatives in consecutive variables, along the component axis."""
    stacked = np.empty(shape)
    for c in range(shape[0]):
        stacked[c : c + 1] = entries.get(start + c, 0.0)
    return stacked


def own_slopes(theta: Predictors, design: Design | None, size: int) -> Slopes:
    """The slopes of the dependence model's own variables, which are their features."""
    ones = np.ones((1, 1, size))
    slopes = [design.features[0, :, rows] if design and rows else ones for rows in theta.rows]
    return slopes, [theta.positions[0, span] for span in theta.spans]
