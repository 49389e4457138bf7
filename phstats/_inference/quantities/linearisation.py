"""The delta method, in the few parameters of each row's distribution.

However many coefficients a fit has, a row's distribution depends on them through a few arguments.
Jets carry the covariance to those, and the function itself is differenced in them alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..._estimation.uncertainty import Uncertainty
from ..._numerics.jet import Array, Jet, Value, value_of
from ..._numerics.parameter import Parameter
from .scales import ALL

#: From arguments, each a number or a column with a row for each distribution, to a table with
#: those rows. The second argument indexes the columns wanted: `ALL`, or an array of two axes.
Curve = Callable[[Sequence[Value], Any], Array]

#: In standard errors. Central differences then keep about eight digits.
STEP = 1e-3
#: The longest step on a log or logit scale, for an argument whose error there is huge.
_LONGEST = 3e-3
#: The shortest step, as a share of an argument such as a Unix time, that keeps four digits.
_RESOLVED = 2e-12
#: A quantity is not identified if flat directions add more than this share to its variance.
_DRIFT = 1e-6


class Linearisation(NamedTuple):
    """A table's gradient in independent unit errors is `slopes` times the orthonormal `basis`."""

    value: Array
    #: The axes are (direction, row, column) and (direction, row, unit error).
    slopes: Array
    basis: Array

    @classmethod
    def of(cls, value: Array, gradient: Array) -> Self:
        return cls(value, np.moveaxis(gradient, -1, 0), np.eye(gradient.shape[-1])[:, None])

    @property
    def gradient(self) -> Array:
        """The axes are (row, column, unit error)."""
        return np.moveaxis(self.slopes, 0, -1) @ self.basis.transpose(1, 0, 2)

    def stderr(self, uncertainty: Uncertainty) -> Array:
        variance = np.einsum("krc,krc->rc", self.slopes, self.slopes)
        if count := uncertainty.flat.shape[-1]:
            drift = self._replace(basis=self.basis[..., -count:]).gradient
            variance[np.vecdot(drift, drift) > _DRIFT * variance] = np.nan
        return np.sqrt(variance)


@dataclass(frozen=True)
class UncertainArguments:
    """A curve's arguments at the estimates, and how the free ones move with the unit errors."""

    parameters: Sequence[Parameter]
    values: Sequence[Value]
    free: Sequence[int]
    #: On the link scales, with the axes (free argument, row, unit error).
    moves: Array

    @classmethod
    def of(
        cls, parameters: Sequence[Parameter], jets: Sequence[Value], root: Array, rows: int
    ) -> Self:
        """`jets` broadcast to (sample, row), and their variable ~i is the i-th row of `root`."""
        shape = len(root), rows
        free = [k for k, jet in enumerate(jets) if isinstance(jet, Jet)]
        moves = np.empty((len(free), *shape, root.shape[-1]))
        for move, k in zip(moves, free):
            jet = jets[k]
            slopes = np.empty((len(jet.first), *shape))
            for slope, x in zip(slopes, jet.first.values()):
                slope[:] = x
            pace = parameters[k].link(Jet.variable(jet.value, -1)).first[-1]
            pace = np.where(np.isfinite(pace), pace, 0.0)  # on a closed end of its domain
            own = root[:, [~i for i in jet.first]]
            move[:] = pace[..., None] * (np.moveaxis(slopes, 0, -1) @ own)
        by_row = moves.reshape(len(free), rows * len(root), root.shape[-1])
        return cls(parameters, [as_column(value_of(x), shape) for x in jets], free, by_row)

    def take(self, rows: Any) -> Self:
        values = [x[rows] if np.ndim(x) else x for x in self.values]
        return replace(self, values=values, moves=self.moves[:, rows])

    def moved(self, shifts: Array) -> list[Value]:
        """`shifts` are on the link scales, with the axes (free argument, row)."""
        values = list(self.values)
        for k, shift in zip(self.free, shifts[..., None]):
            p, value = self.parameters[k], values[k]
            values[k] = np.where(shift == 0, value, p.inverse_link(finite_link(p, value) + shift))
        return values

    @cached_property
    def basis(self) -> Array:
        """For each row, orthonormal directions that span its moves, by Gram and Schmidt.

        Along these, arguments that trade off move together, so that their slopes do not cancel.
        """
        basis = self.moves.copy()
        for k, vector in enumerate(basis):
            for other in [*basis[:k]] * 2:  # a second pass removes the rounding of the first
                vector -= np.vecdot(vector, other)[:, None] * other
            size = np.linalg.norm(vector, axis=-1)
            spent = size <= 1e-12 * np.linalg.norm(self.moves[k], axis=-1)
            vector /= np.where(spent, np.inf, size)[:, None]
        return basis

    @cached_property
    def axes(self) -> Array:
        """The shifts for one standard error, with the axes (direction, free argument, row)."""
        return np.vecdot(self.basis[:, None], self.moves)

    def linearise(
        self, curve: Curve, refinement: float = 1.0, central: bool = True
    ) -> Linearisation:
        """By differences, whose `STEP` is divided by `refinement`."""
        value = curve(self.values, ALL)
        value = np.broadcast_to(value, (self.moves.shape[1], value.shape[-1]))
        slopes = np.empty((len(self.free), *value.shape))
        curved = [not is_real(self.parameters[k]) for k in self.free]
        least = np.zeros(len(value))
        for k, error in zip(self.free, np.linalg.norm(self.moves, axis=-1)):
            size = np.abs(finite_link(self.parameters[k], self.values[k][:, 0]))
            least = np.fmax(least, np.where(error > 0, _RESOLVED * size / error, 0.0))
        central |= bool((least > STEP / refinement).any())
        for slope, axis in zip(slopes, self.axes):
            step = np.minimum(STEP, _LONGEST / np.abs(axis[curved]).max(axis=0, initial=0.0))
            step = np.maximum(step / refinement, least)
            shifts = np.nan_to_num(step * axis)
            start = curve(self.moved(-shifts), ALL) if central else value
            np.subtract(curve(self.moved(shifts), ALL), start, out=slope)
            slope *= 1 / (1 + central) / step[:, None]
        return Linearisation(value, slopes, self.basis)


def as_column(value: Value, shape: tuple[int, ...]) -> Value:
    return np.broadcast_to(value, shape).reshape(-1, 1) if np.ndim(value) else value


def finite_link(parameter: Parameter, value: Array) -> Array:
    """A closed end of the domain is put where the inverse link rounds to it."""
    linked: Array = parameter.link(value)
    return np.where(np.isinf(linked), np.copysign(40.0, linked), linked)


def is_real(parameter: Parameter) -> bool:
    return parameter.low == -np.inf and parameter.high == np.inf
