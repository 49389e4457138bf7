"""Several pictures of a fit in one figure."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .canvas import pyplot
from .likelihood import profile
from .margins import density, qq, survival
from .pairs import conditional_quantiles, contour
from .view import Result, View

_MOST_COMPONENTS = 6


def panel(result: Result, *, exog: Any = None, log: bool | None = None, figure: Any = None) -> Any:
    """Draw what ``result.plot()`` shows, and return the figure.

    The first row has the first two components' contours and conditional quantiles, and the profile
    likelihood of a dependence parameter. Then each of the first six components has a row with its
    density, QQ plot and survival function.

    Parameters
    ----------
    result : FitResult
    exog, log : optional
        As for `qq`.
    figure : matplotlib.figure.Figure or SubFigure, optional
        An empty one to draw on.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from phstats import phn, plotting
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=2))
    >>> len(plotting.panel(result, figure=Figure()).axes)
    3
    """
    view, model = View.of(result, exog), result._fitted.model
    rows: list[list[Callable[..., Any]]] = []
    if model.dim > 1:
        rows.append(
            [partial(draw, exog=exog, log=log) for draw in (contour, conditional_quantiles)]
        )
        free = [p.name for p in model.dependence.parameters if p.name in result._fitted.spec.free]
        if free and result._fitted.spec.method == "ml":
            rows[0].append(partial(profile, name=free[0]))
    for j in range(min(model.dim, _MOST_COMPONENTS) if view.has_marginal_data else 0):
        rows.append(
            [partial(draw, component=j, exog=exog, log=log) for draw in (density, qq, survival)]
        )
    if figure is None:
        figure = pyplot().figure(figsize=(11, 0.3 + 3 * len(rows)), layout="constrained")
    grid = figure.add_gridspec(len(rows), 6)
    for i, row in enumerate(rows):
        width = 6 // len(row)
        for k, draw in enumerate(row):
            draw(result, ax=figure.add_subplot(grid[i, k * width : (k + 1) * width]))
    figure.suptitle(model.name, parse_math=False)
    return figure
