"""A fit's residuals against their law, or against a covariate."""

from typing import Any

import numpy as np
from scipy import special

from .._inference.diagnostics import residuals as inference
from .._inference.diagnostics.empirical import product_limit
from .._joint.terms import OBSERVED
from .._margins import functions
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .canvas import CENSORED, DATA, MODEL, Axis, dots, legend, prepare_axes, tails_kept, thinned
from .groups import read_column
from .view import Result, View

_KINDS = {"quantile": "quantile", "cox-snell": "Cox-Snell", "martingale": "martingale"}


def residuals(
    result: Result,
    component: int | str = 0,
    *,
    kind: str = "quantile",
    against: Any = None,
    rng: Any = None,
    ax: Any = None,
) -> Any:
    """Plot a component's residuals.

    Parameters
    ----------
    result : FitResult
    component : int or str, optional
        Its position, from 0, or its column's name.
    kind : {"quantile", "cox-snell", "martingale"}, optional
        As in `FitResult.residuals`. Quantile residuals go against the normal law's quantiles, and
        Cox-Snell residuals against their estimated cumulative hazard. Both should follow the line.
        Martingale residuals go against each row's fitted cdf at the data's median.
    against : str or array_like, optional
        A covariate's name, or a value for each row, to plot them against instead. The means of
        ten groups are marked, with twice their errors. They should be near zero.
    rng : int or Generator, optional
        Seeds the residuals of censored entries.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> ax = plotting.residuals(result, ax=Figure().subplots())
    """
    view = View.of(result, None)
    j, fitted = view.index(component), view.shown
    if kind == "cox-snell" and against is not None:
        raise ValueError("Censored Cox-Snell residuals have no known mean. Use another `kind`.")
    found = inference.residuals(fitted, kind, rng, j)[0]
    rows = np.flatnonzero(np.isfinite(found))
    up = Axis(f"{_KINDS[kind]} residual of {view.names[j]}")
    codes, weights = fitted.sample.codes[j, 0, rows], fitted.sample.row_weights[rows]
    if kind == "cox-snell":
        events = ~inference.right_censored(fitted.sample)[j, rows]
        times, shares = product_limit(found[rows], events, weights)
        shown = tails_kept(np.arange(len(times)))
        ax = prepare_axes(ax, up, Axis("estimated cumulative hazard"))
        ax.step(np.r_[0, times[shown]], np.r_[0, shares.cumsum()[shown]], color=DATA, where="post")
        ax.axline((0, 0), slope=1, color=MODEL, zorder=1)
        return ax
    if kind == "quantile" and against is None:
        order = found[rows].argsort()
        levels = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
        shown = tails_kept(np.arange(len(order)))
        ax = prepare_axes(ax, Axis("normal quantile"), up)
        _scatter(ax, special.ndtri(levels[shown]), found[rows[order[shown]]], codes[order[shown]])
        ax.axline((0, 0), slope=1, color=MODEL, zorder=1)
        return ax
    if against is None:
        middle = np.full(len(found), np.median(fitted.sample.x[j, 0, rows]))
        x = quietly(functions.cdf, fitted.joint().component(j), middle)
        across = Axis(f"fitted probability of at most {middle[0]:.3g}")
    else:
        x = read_column(fitted, against, "against")
        across = Axis(against if isinstance(against, str) else str(getattr(against, "name", "")))
    ax, known = prepare_axes(ax, across, up), np.flatnonzero(np.isfinite(x[rows]))
    shown = thinned(known)
    _scatter(ax, x[rows[shown]], found[rows[shown]], codes[shown])
    ax.axhline(0, color=DATA, linestyle="--", linewidth=1)
    ax.errorbar(*_means(x[rows[known]], found[rows[known]], weights[known]), fmt="o-", color=MODEL)
    return ax


def _scatter(ax: Any, x: Array, y: Array, codes: Array) -> None:
    exact, style = codes == OBSERVED, dots(len(x))
    ax.scatter(x[exact], y[exact], **style, label="observed")
    if not exact.all():
        ax.scatter(x[~exact], y[~exact], **style | {"color": CENSORED}, label="censored")
        legend(ax, "lower right")


def _means(x: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The means of x and y between the deciles of x, and twice the error of the second."""
    deciles = np.searchsorted(np.quantile(x, np.arange(1, 10) / 10), x)
    groups = np.unique(deciles, return_inverse=True)[1]
    shares = weights / np.bincount(groups, weights)[groups]
    centres, means = np.bincount(groups, shares * x), np.bincount(groups, shares * y)
    return centres, means, 2 * np.sqrt(np.bincount(groups, (shares * (y - means[groups])) ** 2))
