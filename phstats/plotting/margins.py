"""One component's fitted law against its data."""

from typing import Any

import numpy as np

from .._margins import functions
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .canvas import DATA, MODEL, Axis, legend, prepare_axes
from .view import Empirical, Result, View

_MOST_POINTS = 2000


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
    data, axis = view.empirical(j), view.axis(j, log)
    shown = _thinned(np.flatnonzero(data.masses > 1e-9))
    levels = (data.survival[:-1] + data.survival[1:])[shown] / 2
    quantiles = quietly(functions.isf, view.margin(j), levels)
    ax = prepare_axes(ax, Axis("fitted quantile", axis.log), axis)
    ax.plot(quantiles, data.middles[shown], ".", color=DATA, label=data.name)
    ends = np.concatenate([quantiles, data.middles[shown]])
    line = (ends.min(), ends.max()) if len(ends) else view.span(j, 0.01, axis.log)
    ax.plot(line, line, color=MODEL, zorder=1, label="fit")
    return ax


def _thinned(steps: Array) -> Array:
    """Keep all of both tails, where single points show, and an even share of the middle."""
    if len(steps) <= _MOST_POINTS:
        return steps
    places = np.sin(np.linspace(0, np.pi / 2, _MOST_POINTS)) ** 2 * (len(steps) - 1)
    return steps[np.unique(places.round().astype(int))]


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
        edges = _bins(data, axis)
        knots, survival = _corners(data)
        cumulative = np.interp(edges, knots, -survival)
        cumulative[[0, -1]] = -survival[[0, -1]]
        ax.stairs(
            np.diff(cumulative) / np.diff(axis.position(edges)),
            edges,
            fill=True,
            color="0.8",
            label=data.name,
        )
    x = axis.steps(*view.span(j, 0.002, axis.log), 402)[1:-1]
    ax.plot(
        x, quietly(functions.pdf, view.margin(j), x) * axis.stretch(x), color=MODEL, label="fit"
    )
    ax.set_ylim(bottom=0)
    legend(ax, "upper left" if axis.log else "upper right")
    return ax


def _bins(data: Empirical, axis: Axis) -> Array:
    steps = (data.masses > 1e-9).sum()
    count = int(np.clip(2 * steps**0.4, min(steps, 7), 60))
    return axis.steps(data.low[0], data.high[-1], count + 1)


def _corners(data: Empirical) -> tuple[Array, Array]:
    """The survival function's path. It falls evenly across an interval that holds mass."""
    return np.column_stack([data.low, data.high]).ravel(), data.survival.repeat(2)[1:-1]


def survival(
    result: Result,
    component: int | str = 0,
    *,
    exog: Any = None,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot a component's fitted survival function against the Kaplan-Meier estimate.

    Turnbull's estimate takes its place for intervals and for censoring on both sides. Under
    truncation, the estimate starts from the fitted survival at the first entry time. The arguments
    are those of `qq`, and it returns the axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> x = phn.rvs(0.5, size=200, random_state=2)
    >>> result = phn.fit(x.clip(max=2), censored=x > 2)
    >>> ax = plotting.survival(result, ax=Figure().subplots())
    """
    view = View.of(result, exog)
    j = view.index(component)
    data, axis = view.empirical(j), view.axis(j, log)
    knots, levels = _corners(data)
    first, last = view.span(j, 0.5)
    ax = prepare_axes(ax, axis, Axis("survival"))
    path = [first, *knots, last], [data.survival[0], *levels, data.survival[-1]]
    ax.plot(*path, color=DATA, linewidth=1, label=data.name)
    x = axis.steps(*view.span(j, 0.002, axis.log), 400)
    ax.plot(x, quietly(functions.sf, view.margin(j), x), color=MODEL, label="fit")
    ax.set_ylim(-0.02, 1.02)
    legend(ax, "upper right")
    return ax
