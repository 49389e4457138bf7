"""Two components' fitted law over their data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float
from .._data.sample import Sample
from .._inference.diagnostics.records import partial_log_terms
from .._inference.quantities.requests import read_pair
from .._joint.measures import Pair
from .._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT
from .._margins import functions
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .canvas import CENSORED, DATA, MODEL, Axis, dots, legend, prepare_axes, thinned
from .view import View

#: The usual levels of each kind of contour.
_LEVELS = {"pdf": (0.25, 0.5, 0.75, 0.9, 0.99), "sf": (0.01, 0.05, 0.1, 0.25, 0.5, 0.75)}


def contour(
    result: Any,
    components: Sequence[int | str] = (0, 1),
    *,
    of: str = "pdf",
    levels: ArrayLike | None = None,
    exog: Any = None,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot contours of two components' fitted density, or survival function, over the data.

    A censored pair is an arrowhead that points to where its true value lies, and an interval is a
    bar. Of more than 5,000 rows, a random 5,000 are shown.

    Parameters
    ----------
    result : FitResult or JointDistribution
        A frozen distribution is drawn alone.
    components : pair of int or str, optional
        Those on the horizontal and the vertical axis, by position from 0 or by name.
    of : {"pdf", "sf"}, optional
        The joint density, or the probability that both components exceed a point.
    levels : array_like, optional
        For the density, the probability inside each contour, which is found from draws to about
        0.005. For the survival function, its values: 0.01 is the curve of a return period of 100.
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
    >>> from phstats import bphn, plotting
    >>> ax = plotting.contour(bphn(0.5, 0.75, 0.75), ax=Figure().subplots())
    """
    if of not in _LEVELS:
        raise ValueError(f"`of` must be 'pdf' or 'sf', not {of!r}.")
    view, (j, k) = _read_pair(result, components, exog)
    shares = _read_levels(_LEVELS[of] if levels is None else levels)
    across, up, status = view.axis(j, log), view.axis(k, log), OBSERVED if of == "pdf" else RIGHT

    def height(x: Array, y: Array) -> Array:
        with np.errstate(all="ignore"):
            found = partial_log_terms(view.joint, {j: (x, status), k: (y, status)})
            found = found + (np.log(across.stretch(x) * up.stretch(y)) if of == "pdf" else 0)
        return np.nan_to_num(found, nan=-1e3, neginf=-1e3)

    heights, tail = np.log(shares), shares[0] / 10
    if of == "pdf":
        draws = view.joint.draw((20_000,), np.random.default_rng(0))
        heights = np.quantile(height(draws[:, j], draws[:, k]), 1 - shares)
        tail = (1 - shares[-1]) / 1000
    heights, kept = np.unique(heights, return_index=True)
    x, y = np.meshgrid(_grid(view, j, across, tail), _grid(view, k, up, tail))
    ax = prepare_axes(ax, across, up)
    lines = ax.contour(x, y, height(x, y), heights, colors=MODEL, linestyles="-", linewidths=1)
    lines.sticky_edges.x[:] = lines.sticky_edges.y[:] = []
    _scatter(ax, view.column(j), view.column(k))
    ax.autoscale_view()
    texts = [f"{share * 100:g}%" for share in shares[kept]]
    # Survival contours are straight near the axes, where labels would go, and bend midway.
    middles = [path.vertices[len(path) // 2] for path in lines.get_paths() if len(path)]
    places = of == "sf" and middles
    ax.clabel(lines, fmt=dict(zip(heights, texts)), fontsize="x-small", manual=places)
    return ax


def conditional_quantiles(
    result: Any,
    components: Sequence[int | str] = (0, 1),
    *,
    levels: ArrayLike = (0.5, 0.9),
    exog: Any = None,
    log: bool | None = None,
    ax: Any = None,
) -> Any:
    """Plot the second component's median and central bands, given the first, over the data.

    `levels` are the probabilities inside the bands. The other arguments are those of `contour`,
    and it returns the axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import bphn, plotting
    >>> ax = plotting.conditional_quantiles(bphn(0.5, 0.75, 0.75), ax=Figure().subplots())
    """
    view, (j, k) = _read_pair(result, components, exog)
    shares, across, up = _read_levels(levels)[::-1], view.axis(j, log), view.axis(k, log)
    x = _grid(view, j, across, 0.005)
    law, shapes, _, _ = view.joint.margins[j]
    with np.errstate(all="ignore"):
        cumulative = law.cumulative_hazard(view.joint.standardise(j, x), *shapes)
    inside = (cumulative > 0) & (cumulative < np.inf)
    x, margin = x[inside], view.joint.conditional(k, {j: np.log(cumulative[inside])})

    def quantile(level: float) -> Array:
        return quietly(functions.ppf, margin, np.full(len(x), level))

    ax = prepare_axes(ax, across, up)
    ax.plot(x, quantile(0.5), color=MODEL, label="median")
    for share, shade in zip(shares, np.linspace(0.15, 0.3, len(shares))):
        band = quantile((1 - share) / 2), quantile((1 + share) / 2)
        ax.fill_between(x, *band, color=MODEL, alpha=shade, linewidth=0, label=f"{share * 100:g}%")
    _scatter(ax, view.column(j), view.column(k))
    legend(ax, "upper left")
    return ax


def _read_pair(result: Any, components: Sequence[int | str], exog: Any) -> tuple[View, Pair]:
    if hasattr(result, "marginal"):  # a frozen joint distribution
        if result._joint.shape or exog is not None:
            raise ValueError("A distribution needs one value for each parameter, and no `exog`.")
        names = result.columns or [f"x{j + 1}" for j in range(result.dim)]
        view = View(result._joint, names)
    else:
        view = View.of(result, exog)
    if len(view.names) < 2:
        raise ValueError("This picture is of two components, but the fit has one.")
    return view, read_pair(view.joint.dependence, components, view.names, "components")


def _read_levels(levels: ArrayLike) -> Array:
    shares = np.unique(as_float(levels, "levels"))
    if not (len(shares) and ((shares > 0) & (shares < 1)).all()):
        raise ValueError(f"`levels` must be probabilities between 0 and 1, not {levels!r}.")
    return shares


def _grid(view: View, j: int, axis: Axis, tail: float) -> Array:
    """Even steps, and quantiles too, which crowd where a skewed law has its mass."""
    low, high = view.span(j, tail, axis.log)
    levels = np.sin(np.linspace(0.005, np.pi / 2 - 0.005, 80)) ** 2
    quantiles = quietly(functions.ppf, view.margin(j), levels)
    return np.union1d(axis.steps(low, high, 120), quantiles[(quantiles > low) & (quantiles < high)])


def _scatter(ax: Any, one: Sample, other: Sample) -> None:
    rows = thinned(np.flatnonzero((one.codes != MISSING) & (other.codes != MISSING)))
    low, high, codes = (
        np.array([getattr(sample, name)[0, 0, rows] for sample in (one, other)])
        for name in ("x", "tops", "codes")
    )
    middle, sides = (low + high) / 2, (codes == RIGHT) * 1 - (codes == LEFT)
    plain, weights = dots(len(rows)), one.row_weights[rows]
    area = plain.pop("s") * np.clip(len(rows) * weights / weights.sum(), 0.2, 20)
    for side in np.unique(sides, axis=1).T.tolist():
        chosen = (side == sides.T).all(axis=1)
        arrow = {"color": CENSORED, "alpha": 1, "marker": _arrowhead(*side)} if any(side) else {}
        ax.scatter(*middle[:, chosen], area[chosen] * (1 + 5 * any(side)), **plain | arrow)
    bars = (codes == INTERVAL).any(axis=0)
    if bars.any():
        across, up = (high - low)[:, bars] / 2
        ax.errorbar(
            *middle[:, bars], up, across, fmt="none", ecolor=DATA, elinewidth=0.5, alpha=0.5
        )


def _arrowhead(across: int, up: int) -> Any:
    """A marker with its tip on the recorded point. It points to where the true pair lies."""
    corners = np.array([-1 + 0.6j, 0, -1 - 0.6j, -0.7, -1 + 0.6j]) * complex(across, up)
    return np.column_stack([corners.real, corners.imag])
