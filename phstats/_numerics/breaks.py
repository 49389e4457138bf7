"""Find where a user's function jumps or bends sharply."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from .jet import Array

_NODES, _FOURTH_DIFFERENCE = np.linspace(0, 1, 5), np.array([1.0, -4.0, 6.0, -4.0, 1.0])
#: A cell is rough if a cubic misses the function by this share of its whole integral.
_ROUGH = 1e-13
#: More rough cells than this follow noise.
_MOST_CELLS = 2**15
_HALVINGS = 60


def elementwise_function(
    function: Callable[[Any], Any], trial: Array
) -> tuple[Callable[[Array], Array], bool]:
    """Extend a function of a number to arrays, and say whether it took the `trial` vector whole."""

    def whole(x: Array) -> Array:
        return np.asarray(function(x.flatten()), dtype=float).reshape(x.shape)

    def single(x: float) -> float:
        try:
            value = function(x)
        except OverflowError:
            return np.inf
        return value if isinstance(value, (float, int)) else np.asarray(value, dtype=float).item()

    def one_by_one(x: Array) -> Array:
        return np.fromiter(map(single, x.flat), float).reshape(x.shape)

    with suppress(Exception):  # an error of the function's own comes again from `single`
        some = slice(None, None, len(trial) // 3 + 1)
        if np.allclose(whole(trial)[some], one_by_one(trial[some]), 1e-9, 0, equal_nan=True):
            return whole, True
    return one_by_one, False


def _scan(start: Array, end: Array, cells: int) -> tuple[Array, Array]:
    """Points just to either side of round numbers, where people put a band, and their panels."""
    unit = 10.0 ** np.round(np.log10((end - start) / cells))
    usable = (1e-14 * np.maximum(np.maximum(-start, end), 1e-280) < unit) & (unit < np.inf)
    first = np.floor(start / unit)
    counts = np.where(usable, np.ceil(end / unit) - first + 1, 0).astype(int)
    multiples = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
    points = np.column_stack([multiples - 1e-9, multiples + 1.7e-9]).ravel()
    panel = np.arange(len(start)).repeat(2 * counts)
    points *= unit[panel]
    inside = (start[panel] < points) & (points < end[panel])
    return points[inside], panel[inside]


def find_breaks(
    function: Callable[[Array], Array], knots: Array, masses: Array, cells: int
) -> tuple[Array, Array]:
    """Return the breaks, and each panel's rough share in the integral of ``abs(function)``.

    The panels between `knots` have these `masses`. Each is scanned in about `cells` cells, and a
    rough cell is halved until its break is found. A panel that cannot be scanned has a NaN share.
    """
    edges, panel = _scan(knots[:-1], knots[1:], cells)
    counts, panel = np.bincount(panel, minlength=len(masses)), panel[:-1]
    weight = (masses / counts)[panel]

    def sample(start: Array, end: Array) -> Array:
        x = (end - start) * _NODES[:, None]
        x += start
        x[-1] = end
        return function(x)

    def rough_cells(values: Array, start: Array, end: Array, allowed: Array) -> Array:
        """Those whose fourth difference is beyond both what is allowed and what rounding gives."""
        bend = np.abs(_FOURTH_DIFFERENCE @ values)
        at = np.flatnonzero(bend > allowed)
        grain = np.abs(np.spacing(end[at])) / (end[at] - start[at])
        return at[bend[at] > 16 * np.ptp(values[:, at], axis=0) * grain]

    start, end, breaks = edges[:-1], edges[1:], [np.empty(0)]
    values = sample(start, end)
    sizes = np.maximum(values.max(axis=0), -values.min(axis=0))
    sizes = np.where(np.isfinite(sizes), sizes, 0.0) * weight
    allowed = _ROUGH * sizes.sum() / weight
    rough = rough_cells(values, start, end, allowed)
    start, end, allowed = start[rough], end[rough], allowed[rough]
    for _ in range(_HALVINGS):
        if not 0 < len(start) <= _MOST_CELLS:
            break
        middle = (start + end) / 2
        halves = (start, middle), (middle, end), (allowed, allowed)
        start, end, allowed = map(np.concatenate, halves)
        rough = rough_cells(sample(start, end), start, end, allowed)
        breaks.append(np.delete(middle, rough % len(middle)))
        start, end, allowed = start[rough], end[rough], allowed[rough]
    shares = np.bincount(panel, sizes, len(masses))
    # Far panels are so wide that their cells overstate a heavy tail, which would dwarf the body.
    body = shares[masses > 1e-12 * masses.max()].sum()
    shares = shares / (body or shares.sum())
    # A cell can reach into the next panel.
    shares = np.where(counts > 0, shares + np.r_[0.0, shares[:-1]], np.nan)
    return np.concatenate([*breaks, start[:: len(start) // _MOST_CELLS + 1]]), shares
