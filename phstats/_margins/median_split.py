"""A law cut at its median, with each half indexed by depth: exp(-depth) / 2 lies farther out."""

from collections.abc import Callable, Sequence

import numpy as np

from .._numerics.blocks import cut, fill, flatten
from .._numerics.jet import Array, Value
from .._numerics.panels import integrate_panels
from .._numerics.special import LOG_2, log_hazard_of_log_cdf
from .._numerics.subsets import shape_of
from .law import Law


class MedianSplit:
    """`count` members of a family. Half i is the lower one of member i, or i - count's upper."""

    def __init__(self, law: Law, shapes: Sequence[Value], count: int) -> None:
        self.law, self.shapes, self.count, self.every = law, shapes, count, np.arange(2 * count)

    def column(self, value: Value, half: Array) -> Value:
        """A value for each member, as one for each of these halves."""
        return value[half % self.count, None] if np.ndim(value) else value

    def shapes_of(self, half: Array) -> list[Value]:
        return [self.column(shape, half) for shape in self.shapes]

    def ends(self) -> Value:
        low, high = self.law.support(*self.shapes_of(self.every))
        return np.where(self.every[:, None] < self.count, low, high)

    def quantile(self, depth: Array, half: Array) -> Array:
        log_mass = -LOG_2 - depth
        lower = half[:, None] < self.count
        log_cumulative = np.where(lower, log_hazard_of_log_cdf(log_mass), np.log(-log_mass))
        return self.law.inverse(log_cumulative, *self.shapes_of(half))

    def integrate(
        self, function: Callable[[Array, Array], Array], edges: Array, used: Array, rtol: Array
    ) -> Array:
        """Integrate ``function(depth, half)`` over each half's `used` panels between `edges`."""
        half, panel = np.nonzero(used | (np.arange(len(edges) - 1) == 0))
        return integrate_panels(function, half, edges[panel], edges[panel + 1], rtol)


def last_slopes(values: Array, edges: Array, last: Array) -> tuple[Array, Array, Array]:
    """Each row's value at its `last` edge, and the slopes of the two panels that lead there."""
    index = np.maximum(last[:, None] - np.arange(3), 0)
    points, places = (np.take_along_axis(np.atleast_2d(x), index, 1) for x in (values, edges))
    slope, previous = (np.diff(points) / np.diff(places)).T
    return points[:, 0], slope, previous


def diverges(slope: Array, previous: Array) -> Array:
    """Whether a log integrand with these last slopes in depth neither falls nor is about to."""
    settled = slope - 4 * np.maximum(previous - slope, 0.0)
    return (settled > -1e-6) & np.isfinite(previous + slope)  # a slower fall is rounding


def over_members(
    function: Callable[..., Array], law: Law, shapes: Sequence[Value], outputs: int, *others: Value
) -> Array:
    """Broadcast, and call ``function(split, *others)`` on blocks. It puts its `outputs` first."""
    shape = shape_of(*shapes, *others)
    flat = [flatten(np.asarray(x)[()], shape) for x in (*shapes, *others)]

    def block(rows: slice) -> Array:
        values = [cut(x, rows) for x in flat]
        split = MedianSplit(law, values[: len(shapes)], rows.stop - rows.start)
        return function(split, *values[len(shapes) :]).T

    return np.moveaxis(fill(block, shape, outputs, block=128), -1, 0)
