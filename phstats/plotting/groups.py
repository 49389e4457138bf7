"""Groups of rows, by a covariate's name or a column: their data, and their mean fitted curves."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .._data.arrays import as_float, same_rows
from .._data.frames import index_of
from .._data.groups import read_groups, used_groups
from .._estimation.estimate import trial_arithmetic
from .._inference.diagnostics.empirical import Empirical
from .._inference.fitted import Fitted
from .._inference.intervals.wald import delta_method
from .._inference.quantities.contrasts import Average, Contrast
from .._inference.quantities.curves import of_margin
from .._inference.quantities.functionals import CovariateRows
from .._inference.quantities.quantities import Smooth
from .._joint.terms import MISSING
from .._margins import functions
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .view import View

#: As many as there are colours.
_MOST_GROUPS = 10
#: A group's curve is the mean of at most this many rows' curves.
_MOST_AVERAGED = 400


def _covariate(fitted: Fitted, name: str, argument: str) -> dict[str, Array]:
    """The columns of a covariate or of a formula's term, by name."""
    covariates, known = fitted.labels.covariates, set[str]()
    matrices = zip(covariates.names, covariates.terms, fitted.covariates()) if covariates else ()
    for names, terms, matrix in matrices:
        if found := [name] if name in names else terms.get(name):
            return {column: matrix[names.index(column)] for column in found}
        known.update(terms)
    raise ValueError(
        f"`{argument}` names {name!r}, but the fit's covariates are {sorted(known)}. Pass the "
        "column itself."
    )


def read_column(fitted: Fitted, given: Any, argument: str) -> Array:
    """A number for each fitted row: a covariate, or one for each of the user's rows."""
    if not isinstance(given, str):
        return _fitted_rows(fitted, as_float(given, argument), given, argument)
    column, *others = _covariate(fitted, given, argument).values()
    if others:
        raise ValueError(f"The term {given!r} has several columns. Pass the column itself.")
    return column


def _fitted_rows(fitted: Fitted, column: Array, given: Any, argument: str) -> Array:
    same_rows(fitted.labels.index, index_of(given), argument)
    kept = fitted.labels.kept
    size = fitted.sample.size if kept is None else len(kept)
    if column.shape != (size,):
        raise ValueError(
            f"`{argument}` must name a covariate, or have a value for each of the data's {size} "
            f"rows, but its shape is {column.shape}."
        )
    return column if kept is None else column[kept]


def _reference(fitted: Fitted, term: str) -> str:
    """What a formula would call the level that has no column."""
    assert fitted.labels.covariates
    matrices = fitted.labels.covariates.matrices
    factors = (f for m in matrices for f in getattr(m.encoding, "factors", ()) if f.levels)
    return next((f"{term}[{f.reference}]" for f in factors if f.label == term), "reference")


def _members(fitted: Fitted, by: Any) -> dict[str, Array]:
    """The fitted rows of each group, by its label. A row with no label is in none."""
    columns, prefix = _covariate(fitted, by, "by") if isinstance(by, str) else {}, ""
    if not columns:
        codes, levels = read_groups(by, "by")
        codes, levels = used_groups(_fitted_rows(fitted, codes, by, "by"), levels)
    elif list(columns) == [by]:
        (codes, levels), prefix = read_groups(columns[by], "by"), f"{by} = "
    elif np.isin(sum(columns.values()), (0, 1)).all():
        flags = [u == 1 for u in columns.values()]
        codes, levels = read_groups(np.select(flags, list(columns), _reference(fitted, by)), "by")
    else:
        raise ValueError(f"The term {by!r} does not sort rows into groups. Pass a column.")
    if not 0 < len(levels) <= _MOST_GROUPS:
        raise ValueError(f"`by` has {len(levels)} groups, and a picture takes 1 to {_MOST_GROUPS}.")
    labels = [f"{level:.15g}" if isinstance(level, float) else level for level in levels.tolist()]
    return {f"{prefix}{label}": np.flatnonzero(codes == k) for k, label in enumerate(labels)}


class Stratum(NamedTuple):
    label: str
    #: The range of its follow-up.
    span: tuple[float, float]
    data: Empirical | None
    rows: CovariateRows

    @classmethod
    def whole(cls, view: View, j: int) -> "Stratum":
        assert view.fitted
        rows = CovariateRows(view.fitted, view.covariates)
        return cls("fit", view.span(j, 0.5), view.empirical(j), rows)


def groups_of(view: View, j: int, by: Any) -> Iterator[Stratum]:
    fitted, sample = view.fitted, view.recorded(j)
    assert fitted
    weights, comparable = sample.row_weights, not view.obstacle(j)
    middle = np.full(sample.size, np.median(sample.x))
    risks = quietly(functions.cumulative_hazard, fitted.joint().margins[j], middle)
    for label, index in _members(fitted, by).items():
        if not len(index := index[sample.codes[0, 0, index] != MISSING]):
            continue
        own, shares = sample.map(itemgetter((..., index))), weights[index]
        if len(index) > _MOST_AVERAGED:
            # Equal steps through the rows in order of their risk keep the mean of their curves.
            index = index[risks[index].argsort()]
            marks = (np.arange(_MOST_AVERAGED) + 0.5) / _MOST_AVERAGED * shares.sum()
            index = index[weights[index].cumsum().searchsorted(marks)]
            shares = np.ones(_MOST_AVERAGED)
        exog = [u[:, index] if len(u) else u for u in fitted.covariates()]
        rows = CovariateRows(fitted, exog, shares)
        data = Empirical.of(own, partial(_survival, rows, j)) if comparable else None
        yield Stratum(label, (own.x.min(), own.tops.max()), data, rows)


def _survival(rows: CovariateRows, j: int, x: Array) -> Array:
    return curve(rows, j, "sf", x, 0.0)[0]


def curve(rows: CovariateRows, j: int, of: str, x: Array, z: float) -> list[Array]:
    """The "sf" or "hazard" of the mixture of the rows' laws, and its limits at `z` errors."""

    def mean(name: str) -> Smooth:
        each = of_margin(rows, name, x, j)
        return each if rows.count == 1 else Average(each, rows)

    with trial_arithmetic():
        if of == "hazard" and rows.count > 1:
            quantity: Smooth = Contrast([mean("pdf"), mean("sf")], "ratio")
        else:
            quantity = mean(of)
        value, _, low, high = delta_method(rows.fitted, quantity, z, widen=z > 0)
    return [value[0], low[0], high[0]]
