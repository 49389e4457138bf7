"""The few touches of matplotlib that every picture shares."""

from typing import Any, NamedTuple

import numpy as np

from .._numerics.jet import Array

MODEL, DATA = "C0", "0.25"


class Axis(NamedTuple):
    label: str
    log: bool = False

    def steps(self, low: float, high: float, count: int) -> Array:
        """Points that look evenly spaced."""
        return np.geomspace(low, high, count) if self.log else np.linspace(low, high, count)

    def position(self, x: Array) -> Array:
        return np.log(x) if self.log else x

    def stretch(self, x: Array) -> Array:
        """The factor that turns a density of x into a density of its position."""
        return x if self.log else np.ones_like(x)


def pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install `phstats[plot]`.") from error
    return pyplot


def prepare_axes(ax: Any, across: Axis, up: Axis) -> Any:
    """`ax` or new axes. A dollar sign in a label is only a dollar sign."""
    if ax is None:
        ax = pyplot().subplots(layout="constrained")[1]
    ax.set_xlabel(across.label, parse_math=False)
    ax.set_ylabel(up.label, parse_math=False)
    ax.set(**{key: "log" for key, axis in (("xscale", across), ("yscale", up)) if axis.log})
    return ax


def legend(ax: Any, place: str) -> None:
    """The place is given, as matplotlib's search for the best is slow on many points."""
    ax.legend(loc=place, fontsize="small", frameon=False)
