"""Arguments that give a value for each row: by a covariate's name, or as a column."""

from typing import Any

import numpy as np

from .._data.arrays import same_rows
from .._data.frames import index_of
from .._inference.fitted import Fitted
from .._numerics.jet import Array

#: As many as there are colours.
_MOST_GROUPS = 10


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
    """A value for each fitted row, from one for each of the user's."""
    if isinstance(given, str):
        column, *others = _covariate(fitted, given, argument).values()
        if others:
            raise ValueError(f"The term {given!r} has several columns. Pass the column itself.")
        return column
    same_rows(fitted.labels.index, index_of(given), argument)
    column, kept = np.asarray(given), fitted.labels.kept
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


def read_groups(fitted: Fitted, by: Any) -> dict[str, Array]:
    """The fitted rows of each group, by its label."""
    columns = _covariate(fitted, by, "by") if isinstance(by, str) else {}
    if columns and list(columns) != [by]:
        if not np.isin(sum(columns.values()), (0, 1)).all():
            raise ValueError(f"The term {by!r} does not sort rows into groups. Pass a column.")
        values = np.select(
            [u == 1 for u in columns.values()], list(columns), _reference(fitted, by)
        )
    else:
        values = read_column(fitted, by, "by")
    values = values.astype(str) if values.dtype == object else values
    levels, codes = np.unique(values, return_inverse=True)
    if len(levels) > _MOST_GROUPS:
        raise ValueError(f"`by` has {len(levels)} groups, and a picture takes {_MOST_GROUPS}.")
    prefix = f"{by} = " if isinstance(by, str) and by in columns else ""
    labels = [prefix + str(level).removesuffix(".0") for level in levels.tolist()]
    return {label: np.flatnonzero(codes == k) for k, label in enumerate(labels)}
