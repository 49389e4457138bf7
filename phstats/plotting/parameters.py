"""Pictures of parameters: a regression's coefficients, and a profile likelihood."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inference.intervals.intervals import normal_quantile
from .._inference.reporting.parameter_table import effects, parameter_table, ratio_digits
from .canvas import DATA, MODEL, Axis, legend, prepare_axes
from .view import Result, fitted_of


def forest(
    result: Result, names: Sequence[str] | None = None, *, level: float = 0.95, ax: Any = None
) -> Any:
    """Plot the ratios of a regression with their Wald intervals, as in ``result.to_frame()``.

    Parameters
    ----------
    result : FitResult
    names : list of str, optional
        The coefficients, from the top. The default is all that have ratios, or else all. They are
        shown as ratios if all have one, and otherwise as they are.
    level : float, optional
        The intervals' confidence level.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from scipy import stats
    >>> from phstats import fit, plotting
    >>> result = fit(stats.expon, [1, 3, 2, 7, 4, 9], exog={"dose": [0, 0, 1, 1, 2, 2]}, floc=0)
    >>> plotting.forest(result, ax=Figure().subplots()).get_xlabel()
    'time ratio, with 95% limits'
    """
    fitted = fitted_of(result)
    kinds = {name: effect.ratio for effect in effects(fitted) for name in effect.coefficients}
    if not kinds:
        raise ValueError("This fit has no covariates, so it has no effects to show.")
    if names is None:
        names = [name for name in kinds if kinds[name]] or list(kinds)
    names = [names] if isinstance(names, str) else list(names)
    if not names or set(names) - set(kinds):
        raise ValueError(f"`names` must be among the coefficients {list(kinds)}, not {names}.")
    ratio, *others = {kinds[name] for name in names}
    label = "coefficient" if None in (ratio, *others) else "ratio" if others else str(ratio)
    log, table = label != "coefficient", parameter_table(fitted, level)
    keys = ("ratio", "ratio_low", "ratio_high") if log else ("estimate", "low", "high")
    rows = list(map(fitted.model.order.index, names))
    value, low, high, error = (table[key][0, rows] for key in (*keys, "stderr"))
    places = np.arange(len(names))
    across = Axis(f"{label}, with {level * 100:g}% limits", log)
    ax = prepare_axes(ax, across, Axis(""), height=1.2 + 0.3 * len(names))
    ax.axvline(float(log), color=DATA, linestyle="--", linewidth=1)
    ax.hlines(places, low, high, color=MODEL)
    ax.plot(value, places, "s", color=MODEL, markersize=5)
    if log:  # plain numbers, about evenly spaced
        ticks = across.steps(ax.get_xlim()[0], ax.get_xlim()[1], 7)[1:-1]
        step = np.log(ticks[1] / ticks[0])
        digits = int(np.clip(1.5 - np.log10(3 * step), 1, 15))
        ticks = ticks[:: 1 + digits // 3]  # long numbers need room
        ticks = ticks[np.abs(np.log(ticks)) > step / 1.5]
        ticks = np.array([*(float(f"{x:.{digits}g}") for x in ticks), 1])
        ax.set_xticks(ticks, [f"{x:.15g}" for x in ticks])
        ax.set_xticks([], minor=True)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_yticks(places, names, parse_math=False)
    figures = ax.secondary_yaxis("right")
    shown = [ratio_digits(x, 3) if log else 3 for x in error]
    text = "{0:#.{3}g} ({1:#.{3}g}, {2:#.{3}g})".format
    figures.set_yticks(places, list(map(text, value, low, high, shown)))
    figures.tick_params(length=0)
    return ax


def profile(result: Result, name: str, *, level: float = 0.95, ax: Any = None) -> Any:
    """Plot a parameter's profile log-likelihood, less its maximum.

    The interval is where the curve is above the dashed line. At an edge, the curve stays there.

    Parameters
    ----------
    result : FitResult
        A fit by maximum likelihood.
    name : str
        A free parameter.
    level : float, optional
        The interval's confidence level.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> ax = plotting.profile(result, "beta", ax=Figure().subplots())
    """
    fitted = fitted_of(result)
    cut = -(normal_quantile(level) ** 2) / 2
    values, logliks = result.profile(name)
    across = Axis(name, 0 < 30 * values[0] < values[-1])
    ax = prepare_axes(ax, across, Axis("profile log-likelihood"))
    ax.plot(values, logliks - fitted.estimates.loglik[0], color=MODEL)
    ax.plot(fitted.model.reported(fitted.values)[name], 0, "o", color=MODEL)
    ax.axhline(cut, color=DATA, linestyle="--", linewidth=1, label=f"{level * 100:g}% interval")
    ax.set_ylim(np.minimum(-4.2, 1.1 * cut), 0.3)
    legend(ax, "lower center")
    return ax
