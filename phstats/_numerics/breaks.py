"""Find where a user's function jumps or bends sharply."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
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
            return np.asarray(function(np.float64(x)), dtype=float).item()
        except OverflowError:
            return np.inf

    one_by_one = np.vectorize(single, otypes=[float])
    with suppress(Exception):  # an error of the function's own comes again from `single`
        some = slice(None, None, len(trial) // 3 + 1)
        if np.allclose(whole(trial)[some], one_by_one(trial[some]), 1e-9, 0, equal_nan=True):
            return whole, True
    return one_by_one, False


def _scan(start: float, end: float, cells: int) -> Array:
    """Points just to either side of round numbers, at which people start and end their bands."""
    unit = 10.0 ** np.round(np.log10((end - start) / cells))
    if not 1e-14 * max(abs(start), abs(end), 1e-280) < unit < np.inf:
        return np.empty(0)
    multiples = np.arange(np.floor(start / unit), np.ceil(end / unit) + 1)
    points = (multiples[:, None] + [-1e-9, 1.7e-9]).ravel() * unit
    return points[(start < points) & (points < end)]


def find_breaks(
    function: Callable[[Array], Array], knots: Array, masses: Array, cells: int
) -> tuple[Array, Array]:
    """Return the breaks, and each panel's rough share in the integral of ``abs(function)``.

    The panels between `knots` have these `masses`. Each is scanned in about `cells` cells, and a
    rough cell is halved until its break is found. A panel that cannot be scanned has a NaN share.
    """
    scans = [_scan(start, end, cells) for start, end in pairwise(knots)]
    counts = np.array([len(scan) for scan in scans])
    edges, panel = np.concatenate(scans), np.repeat(np.arange(len(scans)), counts)[:-1]
    weight = masses[panel] / counts[panel]

    def examine(start: Array, end: Array) -> tuple[Array, Array]:
        """The largest value in each cell, and the fourth difference beyond what rounding gives."""
        x = start[:, None] + (end - start)[:, None] * _NODES
        x[:, -1] = end
        values = function(x)
        noise = 16 * np.ptp(values, axis=1) * np.abs(np.spacing(end)) / (end - start)
        bend = np.abs(values @ _FOURTH_DIFFERENCE)
        return np.abs(values).max(axis=1), np.where(bend > noise, bend, 0.0)

    start, end, breaks = edges[:-1], edges[1:], [np.empty(0)]
    sizes, bend = examine(start, end)
    sizes = np.where(np.isfinite(sizes), sizes, 0.0) * weight
    allowed = _ROUGH * sizes.sum() / weight
    start, end, allowed = (x[bend > allowed] for x in (start, end, allowed))
    for _ in range(_HALVINGS):
        if not 0 < len(start) <= _MOST_CELLS:
            break
        middle = (start + end) / 2
        start, end, allowed = np.r_[start, middle], np.r_[middle, end], np.tile(allowed, 2)
        rough = examine(start, end)[1] > allowed
        breaks.append(middle[~rough.reshape(2, -1).any(axis=0)])
        start, end, allowed = start[rough], end[rough], allowed[rough]
    # Far panels are so wide that their cells overstate a heavy tail, which would dwarf the body.
    body = sizes[masses[panel] > 1e-12 * masses.max()].sum()
    shares = np.bincount(panel, sizes, len(scans)) / (body or sizes.sum())
    # A cell can reach into the next panel.
    shares = np.where(counts > 0, shares + np.r_[0.0, shares[:-1]], np.nan)
    return np.concatenate([*breaks, start[:: len(start) // _MOST_CELLS + 1]]), shares
