"""Several pictures of a fit in one figure."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._inference.diagnostics import residuals as inference
from .._inference.fitted import Fitted
from .canvas import pyplot, thinned
from .curves import hazard, survival
from .diagnostics import residuals
from .margins import density, qq
from .pairs import conditional_quantiles, contour
from .parameters import profile
from .view import Result, View

_MOST_COMPONENTS = 6
#: More rows than this change nothing that a small picture shows.
_MOST_ROWS = 20_000
#: A profile refits the model many times. It is left out past this many entries times parameters.
_MOST_PROFILED = 20_000


def panel(result: Result, *, exog: Any = None, log: bool | None = None, figure: Any = None) -> Any:
    """Draw what ``result.plot()`` shows, and return the figure.

    The first row has the first two components' contours and conditional quantiles, and the profile
    likelihood of a dependence parameter. Then each of the first six components has a row with its
    density, QQ plot and survival function, or else whichever of its fitted curves and its residuals
    can be shown. Of a large sample it draws a random 20,000 rows, and no profile.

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
    view: Any = View.of(result, exog)  # each picture takes it in place of the result
    fitted = result._fitted
    model, size, free = fitted.model, fitted.sample.size, fitted.spec.free
    share = ""
    # A member's residual needs the rest of its cluster.
    if size > _MOST_ROWS and not (model.clustered and view.obstacle(0)):
        view = replace(view, rows=thinned(np.arange(size), _MOST_ROWS))
        share = f": {_MOST_ROWS:,} of {size:,} rows"
    rows: list[list[Callable[..., Any]]] = []
    if model.dim > 1:
        rows.append([partial(draw, view, log=log) for draw in (contour, conditional_quantiles)])
        names = [p.name for p in model.dependence.parameters if p.name in free]
        if names and _can_profile(fitted):
            rows[0].append(partial(profile, result, names[0]))
    for j in range(min(model.dim, _MOST_COMPONENTS)):
        if view.obstacle(j):
            rows.append(_without_data(result, view, j, log))
        else:
            rows.append([partial(draw, view, j, log=log) for draw in (density, qq, survival)])
    if figure is None:
        figure = pyplot().figure(figsize=(11, 0.3 + 3 * len(rows)), layout="constrained")
    grid = figure.add_gridspec(len(rows), 6)
    for i, row in enumerate(rows):
        width = 6 // len(row)
        for k, draw in enumerate(row):
            draw(ax=figure.add_subplot(grid[i, k * width : (k + 1) * width]))
    figure.suptitle(textwrap.shorten(model.name, 100) + share, parse_math=False)
    return figure


def _without_data(result: Result, view: Any, j: int, log: bool | None) -> list[Callable[..., Any]]:
    """The pictures of a component whose recorded values do not follow its law."""
    fitted = result._fitted
    everyone = np.full(len(fitted.labels.by_row(fitted.sample.x[0, 0])), "fit")
    curves = [partial(draw, result, j, by=everyone, log=log) for draw in (survival, hazard)]
    try:
        inference.residuals(view.shown, "quantile", 0, j)
    except ValueError:
        return [*curves]
    return [*curves * fitted.model.clustered, partial(residuals, view, j, rng=0)]


def _can_profile(fitted: Fitted) -> bool:
    """Whether a profile is valid and quick. Quadrature and differences cost about tenfold."""
    spec, model = fitted.spec, fitted.model
    closed = model.exact_derivatives and (model.dependence.is_copula or model.dependence.additive)
    work = fitted.sample.size * model.dim * max(len(spec.free), model.dim) * (1 if closed else 10)
    return spec.method == "ml" and spec.cov_type == "information" and work <= _MOST_PROFILED
