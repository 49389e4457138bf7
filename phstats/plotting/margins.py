"""One component's fitted law against its data."""

from typing import Any

import numpy as np

from .._margins import functions
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .canvas import DATA, MODEL, Axis, legend, prepare_axes, tails_kept
from .view import Result, View

#: The marks on a probability axis, in the order in which they get room.
_PERCENTS = [50, 10, 90, 1, 99, 0.1, 99.9, 0.01, 99.99, 30, 70, 5, 95, 20, 80, 2, 0.5]


def qq(
    result: Result,
    component: int | str = 0,
    *,
    exog: Any = None,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot a component's values against the fitted quantiles.

    With censoring, the probabilities come from the Kaplan-Meier or the Turnbull estimate.

    Parameters
    ----------
    result : FitResult
    component : int or str, optional
        Its position, from 0, or its column's name.
    exog : array_like, optional
        For a regression, the one row of covariates to show it at. The default is their means.
    log : bool, optional
        Whether values are on a log axis. By default they are if they are positive and very skewed.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> ax = plotting.qq(result, ax=Figure().subplots())
    """
    view = View.of(result, exog)
    j = view.index(component)
    axis = view.axis(j, log)
    values, quantiles, line = _against_quantiles(view, j, axis)
    ax = prepare_axes(ax, Axis("fitted quantile", axis.log), axis)
    ax.plot(quantiles, values, ".", color=DATA, label=view.empirical(j).name)
    ax.plot(line, line, color=MODEL, zorder=1, label="fit")
    return ax


def _against_quantiles(view: View, j: int, axis: Axis) -> tuple[Array, Array, tuple[float, float]]:
    """The values, the law's quantiles at their estimated probabilities, and the range of both."""
    data = view.empirical(j)
    shown = tails_kept(np.flatnonzero(data.masses > 1e-9))
    levels = (data.survival[:-1] + data.survival[1:])[shown] / 2
    values, quantiles = data.middles[shown], quietly(functions.isf, view.margin(j), levels)
    reached = np.isfinite(quantiles)  # a law with a cured share has none past its plateau
    ends = np.concatenate([values, quantiles[reached]])
    line = (ends.min(), ends.max()) if len(ends) else view.span(j, 0.01, axis.log)
    return values[reached], quantiles[reached], line


def probability(
    result: Result,
    component: int | str = 0,
    *,
    exog: Any = None,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot the estimated cdf at each value, on axes that make the fitted law a straight line.

    A law that starts at 0 gets a log axis, so a Weibull or a lognormal fit is on its usual paper.
    The arguments are those of `qq`, and it returns the axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> ax = plotting.probability(result, ax=Figure().subplots())
    """
    view = View.of(result, exog)
    j = view.index(component)
    start, *marks = quietly(functions.ppf, view.margin(j), np.array([0, *_PERCENTS]) / 100)
    axis = view.axis(j, True if log is None and start == 0 < view.span(j, 0.5)[0] else log)
    values, quantiles, line = _against_quantiles(view, j, axis)
    ax = prepare_axes(ax, axis, Axis("cumulative probability", axis.log))
    ax.plot(values, quantiles, ".", color=DATA, label=view.empirical(j).name)
    ax.plot(line, line, color=MODEL, zorder=1, label="fit")
    (low, high), ticks = ax.get_ylim(), dict[float, str]()
    room = (axis.position(high) - axis.position(low)) / 20
    for mark, percent in zip(marks, _PERCENTS):
        gaps = axis.position(np.array([*ticks])) - axis.position(max(mark, low))
        if low < mark < high and (np.abs(gaps) > room).all():
            ticks[mark] = f"{percent:g}%"
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set_yticks([], minor=True)
    ax.grid(color="0.9")
    legend(ax, "upper left")
    return ax


def density(
    result: Result,
    component: int | str = 0,
    *,
    exog: Any = None,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot a component's fitted density over a histogram.

    With censoring, the bars hold the mass of the Kaplan-Meier or the Turnbull estimate. The
    arguments are those of `qq`, and it returns the axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> ax = plotting.density(result, ax=Figure().subplots())
    """
    view = View.of(result, exog)
    j = view.index(component)
    data, axis = view.empirical(j), view.axis(j, log)
    ax = prepare_axes(ax, axis, Axis("density of the logarithm" if axis.log else "density"))
    if len(data.low) > 1 or (data.low < data.high).any():
        steps = (data.masses > 1e-9).sum()
        count = int(np.clip(2 * steps**0.4, min(steps, 7), 60))
        edges = axis.steps(data.low[0], data.high[-1], count + 1)
        survival = np.interp(edges, *data.corners)
        survival[[0, -1]] = data.survival[[0, -1]]
        heights = -np.diff(survival) / np.diff(axis.position(edges))
        ax.stairs(heights, edges, fill=True, color="0.8", label=data.name)
    x = axis.steps(*view.span(j, 0.002, axis.log), 402)[1:-1]
    heights = quietly(functions.pdf, view.margin(j), x) * axis.stretch(x)
    ax.plot(x, heights, color=MODEL, label="fit")
    ax.set_ylim(bottom=0)
    legend(ax, "upper left" if axis.log else "upper right")
    return ax
