"""Natural cubic splines in Royston and Parmar's basis, and the rising ones among them.

A spline's slope is a quadratic between knots. The middle one of its three Bernstein coefficients
is that piece's *control*. The controls fix the slope, and are far better conditioned than the
basis's own coefficients. The first and the last are the slopes of the straight tails.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .jet import Array, Value, value_of
from .ranges import least

#: Below this share of its depth, a control bends away from its coordinate.
_BEND = 0.1
#: Keeps a slope that touches zero above its own rounding.
CLEARANCE = 1e-7


@dataclass(frozen=True)
class NaturalSpline:
    """The basis is 1, x and a column for each inner knot."""

    knots: tuple[float, ...]

    @cached_property
    def _widths(self) -> Array:
        return np.diff(self.knots)

    @cached_property
    def centre(self) -> float:
        return float(np.median(self.knots))

    @cached_property
    def unit(self) -> float:
        """Controls are in this unit: a usual slope of log H between the first and last event."""
        return 5.0 / (self.knots[-1] - self.knots[0])

    def basis(self, x: Value, order: int = 0) -> Array:
        """A derivative, of `order` at most 3, of the columns after the first, on a first axis."""
        start, *inner, end = self.knots
        inside = np.clip(x, start, end)
        knots = np.reshape(inner, (-1, *[1] * np.ndim(x)))
        past, since, share = np.maximum(inside - knots, 0.0), inside - start, end - knots
        share = share / (end - start)
        table = np.empty((1 + len(inner), *np.shape(x)))
        if order > 1:
            past, since = (past, since) if order == 2 else (past > 0, since > 0)
            table[0], table[1:] = 0.0, 6 * (past - share * since) * (x < end)
            return table
        square, other = past * past, share * (since * since)
        table[0], table[1:] = 1.0, 3 * (square - other)
        if order == 0:
            table[0], table[1:] = x, table[1:] * (x - inside) + square * past - other * since
        return table

    @cached_property
    def from_controls(self) -> Array:
        """The basis's coefficients from the spline's level at the `centre`, and its controls."""
        widths, controls = self._widths[:, None], np.eye(len(self._widths))
        bends = 2 * np.diff(controls, axis=0) / (widths[:-1] + widths[1:])
        jumps = np.diff(np.diff(bends, axis=0, prepend=0, append=0) / widths, axis=0) / 6
        matrix = np.eye(len(self.knots))
        matrix[2:, 1:] = jumps
        matrix[0, 1:] = -self.basis(self.centre) @ matrix[1:, 1:]
        matrix[:, 1:] *= self.unit
        return matrix

    @cached_property
    def to_controls(self) -> Array:
        starts, matrix = np.array(self.knots[:-1]), np.eye(len(self.knots))
        matrix[0, 1:] = self.basis(self.centre)
        matrix[1:, 1:] = (self.basis(starts, 1) + self.basis(starts, 2) * self._widths / 2).T
        matrix[1:] /= self.unit
        return matrix

    def _depth(self, i: Value, before: Value, after: Value) -> Value:
        """How far below zero control `i` may go between two positive ones."""
        widths = self._widths
        left, right = (widths[i] / (widths[i] + widths[j]) for j in (i - 1, i + 1))
        product = before * after * (left * right)
        cross = before * (left * (1 - right)) + after * (right * (1 - left))
        root = np.sqrt(cross * cross + product * (4 * (left + right - left * right)))
        return 2 * product / (cross + root)

    def rises(self, controls: Array) -> Array:
        """Whether the slope is nowhere negative, and positive in the tails. Controls are last."""
        before, own, after = controls[..., :-2], controls[..., 1:-1], controls[..., 2:]
        valid = own >= 0
        if not valid.all():
            with np.errstate(all="ignore"):
                depth = self._depth(np.arange(1, len(self._widths) - 1), before, after)
            valid |= (before > 0) & (after > 0) & (own >= -depth)
        return valid.all(axis=-1) & (controls[..., 0] > 0) & (controls[..., -1] > 0)

    def rising_controls(self, coordinates: Sequence[Value]) -> list[Value]:
        """Map positive numbers onto the controls of all rising splines.

        A coordinate is its control, unless it is small beside its depth. Then the control falls
        to its least value, which it takes at zero. No two neighbours can both be that small.
        """
        controls, values = list(coordinates), [value_of(x) for x in coordinates]
        for i in range(1, len(controls) - 1):
            if least(values[i] - _BEND * self._depth(i, values[i - 1], values[i + 1])) < 0:
                depth = self._depth(i, coordinates[i - 1], coordinates[i + 1])
                fall = np.maximum(1.0 - coordinates[i] / (_BEND * depth), 0.0)
                controls[i] = coordinates[i] - depth * (fall * fall * fall)
        return controls

    def rising_coordinates(self, controls: Sequence[Array]) -> list[Array]:
        """Nearly the inverse of `rising_controls`, for a start."""
        found = [np.maximum(control, CLEARANCE) for control in controls]
        for i in range(1, len(controls) - 1):
            depth = self._depth(i, controls[i - 1], controls[i + 1])
            bent = _BEND * depth * (1 - np.cbrt(-controls[i] / depth))
            found[i] = np.where(controls[i] < 0, np.fmax(bent, CLEARANCE), found[i])
        return found
