"""Many means of rough functions of a normal score, by adaptive quadrature.

Unlike those of `integrate_panels`, the nodes include a panel's ends, so no jump hides beside one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from .jet import Array
from .normal import LOG_SQRT_2PI

_TAIL = np.r_[1.5, 3, 4.5, 6.5, 9:34:4, 36]
#: The first panels' ends, out to a probability of 1e-283. A function may be undefined at 0.
KNOTS = np.r_[-_TAIL[::-1], 0.0, _TAIL] + 0.0123

_DEGREE, _PARTS, _ROUNDS = 16, 4, 22
_NODES = (1 - np.cos(np.linspace(0, np.pi, _DEGREE + 1))) / 2
_TO_SERIES = np.linalg.inv(legvander(2 * _NODES - 1, _DEGREE))
#: Columns that give a panel's mean and its last two Legendre coefficients.
_FUNCTIONALS = _TO_SERIES[[0, -2, -1]].T.copy()
_OFFSETS = np.arange(_PARTS) / _PARTS
#: It interpolates from a panel's nodes to those of its parts.
_SPLIT = _TO_SERIES.T @ legvander(2 * (_OFFSETS[:, None] + _NODES / _PARTS).ravel() - 1, _DEGREE).T

OfScores = Callable[[Array, Array], Array]


class Means(NamedTuple):
    """Each has the integrands on its first axis and the lines on its second."""

    value: Array
    #: The integral of the absolute value, roughly.
    size: Array
    #: The error estimates of panels that never became smooth.
    doubt: Array


def score_means(
    function: OfScores,
    edges: Array,
    used: Array,
    rtol: float,
    place: OfScores | None = None,
    scan: float = np.inf,
    most: int = 256,
    narrow: list[Array] | None = None,
) -> Means:
    """Integrate ``function(place(z, line), line)`` over the `used` panels of each line of `edges`.

    `function` gets a row of points for each panel, and puts its integrands on a new first axis.
    `place` is increasing and dear, so it is interpolated wherever a polynomial matches it. Central
    panels are split until narrower than `scan`. A line with over `most` rough panels follows noise
    and is given up. The ends of the panels that close in on a break are appended to `narrow`.
    """

    def by_line(values: Array) -> Array:
        return np.array([np.bincount(line, row, len(edges)) for row in values])

    line, panel = np.nonzero(used)
    start, width = edges[line, panel], np.diff(edges)[line, panel]
    x, stale = np.empty((len(line), len(_NODES))), np.ones(len(line), bool)
    value = size = doubt = np.zeros(1)
    for count in range(_ROUNDS):
        z = start[:, None] + width[:, None] * _NODES
        if place and stale.any():
            x[stale] = place(z[stale], line[stale])
        values = function(x if place else z, line) * np.exp(-0.5 * z * z - LOG_SQRT_2PI)
        sums = values @ _FUNCTIONALS * width[:, None]
        part, error = sums[..., 0], np.abs(sums[..., 1]) + np.abs(sums[..., 2])
        rough = (error > rtol * (size + by_line(np.abs(part)))[:, line] + 1e-305).any(axis=0)
        hopeless = rough & ((by_line(rough[None])[0] > most)[line] | (count == _ROUNDS - 1))
        split = rough & ~hopeless | (width * np.exp(-((start + width / 2) ** 2) / 8) > scan)
        part = np.where(split, 0.0, part)
        value, size = value + by_line(part), size + by_line(np.abs(part))
        doubt = doubt + by_line(error * (hopeless & ~split))
        if narrow is not None:
            narrow.append(z[~split & (width < scan / 16)][:, [0, -1]])
        if not split.any():
            break
        start = (start[split, None] + width[split, None] * _OFFSETS).ravel()
        line, width, x = line[split].repeat(_PARTS), width[split].repeat(_PARTS) / _PARTS, x[split]
        if place:
            # The miss is measured against the gaps at the ends, which are the least.
            gap = np.minimum(np.abs(x[:, 1] - x[:, 0]), np.abs(x[:, -1] - x[:, -2]))
            allowed = 3e-7 * gap + 1e-14 * np.abs(x[:, 0])
            stale = ~(np.abs(x @ _FUNCTIONALS[:, 1:]).sum(axis=1) < allowed).repeat(_PARTS)
        x = (x @ _SPLIT).clip(x[:, :1], x[:, -1:]).reshape(len(line), -1)
    return Means(value, size, doubt)
