"""The few touches of matplotlib that every picture shares."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._numerics.jet import Array, Value

MODEL, DATA, CENSORED = "C0", "0.25", "C1"


class Axis(NamedTuple):
    label: str
    log: bool = False

    def steps(self, low: float, high: float, count: int) -> Array:
        """Points that look evenly spaced."""
        return np.geomspace(low, high, count) if self.log else np.linspace(low, high, count)

    def position(self, x: Value) -> Value:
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


def prepare_axes(ax: Any, across: Axis, up: Axis, height: float | None = None) -> Any:
    """`ax` or new axes. A dollar sign in a label is only a dollar sign."""
    if ax is None:
        ax = pyplot().subplots(layout="constrained", figsize=height and (6.4, height))[1]
    ax.set_xlabel(across.label, parse_math=False)
    ax.set_ylabel(up.label, parse_math=False)
    ax.set(**{key: "log" for key, axis in (("xscale", across), ("yscale", up)) if axis.log})
    return ax


def legend(ax: Any, place: str, entries: Mapping[str, Any] | None = None) -> None:
    """The place is given, as matplotlib's search for the best is slow on many points.

    Labels are set afterwards, so that a leading underscore or a dollar sign is only text.
    """
    handles, labels = ax.get_legend_handles_labels()
    entries = entries or dict(zip(labels, handles))
    box = ax.legend(entries.values(), ["-"] * len(entries), loc=place, fontsize="small")
    box.set_frame_on(False)
    for text, label in zip(box.get_texts(), entries):
        text.set(text=label, parse_math=False)


def thinned(rows: Array, most: int = 5000) -> Array:
    """A random few, always the same, where a picture could not show more."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def tails_kept(steps: Array, most: int = 2000) -> Array:
    """Of sorted points, all of both tails, where each one shows, and a share of the middle."""
    if len(steps) <= most:
        return steps
    places = np.sin(np.linspace(0, np.pi / 2, most)) ** 2 * (len(steps) - 1)
    return steps[np.unique(places.round().astype(int))]


def dots(count: int) -> dict[str, Any]:
    """The style of a scatter, which is finer and paler the more points it has."""
    size, shade = np.clip(np.array([200, 12]) / np.sqrt(count + 1), [3, 0.25], [16, 1])
    return {"s": size, "alpha": shade, "color": DATA, "linewidths": 0, "zorder": 1.5}
