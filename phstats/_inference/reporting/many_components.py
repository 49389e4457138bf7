"""What keeps the summary of a fit with many components readable."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from ..._dependence.pairwise import Pairwise
from ..fitted import Fitted
from .tables import Table

#: With more components than the first, correlations are shown as a matrix, cut at the second.
_MOST_LISTED, _MOST_SHOWN = 6, 12


def condense(fitted: Fitted, rows: dict[str, dict[str, Any]]) -> Iterator[Table]:
    """Take repetitive parameters out of `rows`, and give any table that replaces them."""
    model = fitted.model
    if model.dim <= _MOST_LISTED:
        return
    for role in ("loc", "scale"):
        first, *rest = dict.fromkeys(getattr(names, role) for names in model.names)
        held = [fitted.spec.fixed.get(name) for name in (first, *rest)]
        if rest and held[0] is not None and held.count(held[0]) == len(held):
            rows[first]["parameter"] = f"{first} to {rest[-1]}"
            for name in rest:
                del rows[name]
    if isinstance(model.dependence, Pairwise) and not model.predictors_of(None):
        yield _correlations(fitted, rows)


def _correlations(fitted: Fitted, rows: dict[str, dict[str, Any]]) -> Table:
    dim, names = fitted.model.dim, fitted.labels.responses
    pairs = {}
    for pair, parameter in zip(combinations(range(dim), 2), fitted.model.dependence.parameters):
        flagged = rows[parameter.name]["note"] in ("at an edge", "not identified")
        pairs[pair] = rows[parameter.name] if flagged else rows.pop(parameter.name)
    shown = min(dim, _MOST_SHOWN)
    title = "Copula correlations" + f" of the first {shown} components" * (shown < dim)
    errors = np.array([row["stderr"] for row in pairs.values()])
    if len(errors := errors[errors > 0]):
        title += f" (stderr {errors.min():.2g} to {errors.max():.2g}; see to_frame())"
    figures = {pair: f"{row['estimate']:.2f}" for pair, row in pairs.items()}
    cells = [
        [f"{j + 1} {names[j]}", *(figures.get((i, j), "") for i in range(shown - 1))]
        for j in range(1, shown)
    ]
    return Table(title, ("", *map(str, range(1, shown))), cells)
