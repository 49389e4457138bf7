"""Fitted survival and hazard functions, with their bands, over what the data alone give."""

from typing import Any

import numpy as np

from .._inference.diagnostics.empirical import Empirical
from .._inference.intervals.intervals import normal_quantile
from .._numerics.jet import Array
from .canvas import DATA, Axis, legend, prepare_axes
from .groups import Stratum, curve, groups_of
from .view import Result, View


def survival(
    result: Result,
    component: int | str = 0,
    *,
    by: Any = None,
    exog: Any = None,
    level: float | None = 0.95,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot a component's fitted survival function, with its band, over the Kaplan-Meier estimate.

    Turnbull's estimate takes its place for intervals and for censoring on both sides. Under
    truncation, the estimate starts from the fitted survival at the first entry time, and Turnbull's
    follows the fit at times that hardly any row could rule out.

    Parameters
    ----------
    result : FitResult
    component : int or str, optional
        Its position, from 0, or its column's name.
    by : str or array_like, optional
        A covariate's name, or a label for each row of the data. Each group gets its own estimate,
        and the mean of its rows' fitted curves, as far as it was followed.
    exog : array_like, optional
        Without `by`, a regression is shown at this one row of covariates, or at their means.
    level : float or None, optional
        The confidence level of the pointwise band of `FitResult.estimate`, or None for no band.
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
    >>> x = phn.rvs(0.5, size=200, random_state=2)
    >>> result = phn.fit(x.clip(max=2), censored=x > 2)
    >>> ax = plotting.survival(result, ax=Figure().subplots())
    """
    ax = _curves("sf", result, component, by, exog, level, log, ax)
    ax.set_ylim(-0.02, 1.02)
    return ax


def hazard(
    result: Result,
    component: int | str = 0,
    *,
    by: Any = None,
    exog: Any = None,
    level: float | None = 0.95,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot a component's fitted hazard, with its band, over the data's mean hazard in each bin.

    The arguments are those of `survival`, and it returns the axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> ax = plotting.hazard(result, ax=Figure().subplots())
    """
    ax = _curves("hazard", result, component, by, exog, level, log, ax)
    # A spike at the origin must not flatten the rest.
    usual = np.nanquantile(np.concatenate([line.get_ydata() for line in ax.lines]), 0.95)
    ax.set_ylim(0, min(ax.get_ylim()[1], 3 * usual))
    return ax


def _survival_steps(data: Empirical, span: tuple[float, float]) -> tuple[Array, Array]:
    knots, levels = data.corners
    return np.r_[span[0], knots, span[1]], np.r_[data.survival[0], levels, data.survival[-1]]


def _hazard_steps(data: Empirical, span: tuple[float, float]) -> tuple[Array, Array]:
    """Each bin holds an equal share of the events, so that each is about as precise."""
    if len(steps := np.flatnonzero((data.masses > 1e-9) & (data.survival[1:] > 1e-9))) < 2:
        return np.empty(0), np.empty(0)
    count = int(np.clip(len(steps) ** 0.4, min(len(steps) - 1, 4), 20))
    ends = steps[np.linspace(0, len(steps) - 1, count + 1).astype(int)]
    rates = -np.diff(np.log(data.survival[ends + 1])) / np.diff(data.high[ends])
    return data.high[ends].repeat(2)[1:-1], rates.repeat(2)


def _curves(
    of: str, result: Result, component: Any, by: Any, exog: Any, level: Any, log: Any, ax: Any
) -> Any:
    view, steps = View.of(result, exog), _survival_steps if of == "sf" else _hazard_steps
    if by is not None and exog is not None:
        raise ValueError("Groups are shown at their own covariates, so `by` takes no `exog`.")
    j, z = view.index(component), 0.0 if level is None else normal_quantile(level)
    groups = [Stratum.whole(view, j)] if by is None else list(groups_of(view, j, by))
    axis = view.axis(j, log) if by is None else Axis(view.names[j], view.axis(j, log or False).log)
    ax, entries = prepare_axes(ax, axis, Axis("survival" if of == "sf" else of)), {}
    origin = view.margin(j).law.bounds[0] == 0 == view.margin(j).loc and not axis.log
    for k, group in enumerate(groups):
        colour, span = f"C{k}", (0.0 if origin else group.span[0], group.span[1])
        if group.data:
            style = {"color": DATA if by is None else colour, "linewidth": 0.8}
            ax.plot(*steps(group.data, span), **style, label=group.data.name)
        # A hazard may be infinite at the origin, so it starts with the data.
        x = axis.steps(*(span if of == "sf" else group.span), 200)
        value, low, high = curve(group.rows, j, of, x, z)
        (entries[group.label],) = ax.plot(x, value, color=colour, linewidth=2, label=group.label)
        if z and np.isfinite(low).any():
            ax.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
    if data := groups[0].data:
        from matplotlib.lines import Line2D

        name = data.name if of == "sf" else "data, in bins"
        entries[name] = Line2D([], [], color=DATA, linewidth=0.8)
    first, *_, last = map(np.nanmean, np.array_split(value, 3))
    place = "upper right" if last < first / 2 else "lower left" if of == "sf" else "upper left"
    legend(ax, place, entries)
    return ax
