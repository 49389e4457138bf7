"""The profile likelihood of one parameter."""

from typing import Any

import numpy as np

from .._inference.intervals.intervals import normal_quantile
from .canvas import DATA, MODEL, Axis, legend, prepare_axes
from .view import Result, fitted_of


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
    ax = prepare_axes(
        ax, Axis(name, 0 < 30 * values[0] < values[-1]), Axis("profile log-likelihood")
    )
    ax.plot(values, logliks - fitted.estimates.loglik[0], color=MODEL)
    ax.plot(fitted.model.reported(fitted.values)[name], 0, "o", color=MODEL)
    ax.axhline(cut, color=DATA, linestyle="--", linewidth=1, label=f"{level * 100:g}% interval")
    ax.set_ylim(np.minimum(-4.2, 1.1 * cut), 0.3)
    legend(ax, "lower center")
    return ax
