"""Wald tests of linear hypotheses about a fit's parameters."""

from typing import Any

import numpy as np
from scipy import special

from ..._data.arrays import as_float
from ..._numerics.jet import Array
from ..fitted import Fitted
from ..intervals.wald import standard_errors, transformed
from ..resampling.significance import Significance
from .parameter_table import effects
from .tables import FixedMapping, Printed, Report, Table, frame

#: Contrasts repeat one another if their correlation matrix has an eigenvalue below this.
_SINGULAR = 1e-13


def wald_test(fitted: Fitted, contrast: Any, value: Any) -> Significance:
    fitted.require_success()
    matrix, values = _read_contrast(contrast, fitted.model.order), as_float(value, "value")
    if values.shape not in ((), (len(matrix),)) or not np.isfinite(values).all():
        raise ValueError(f"`value` must be a finite number, or {len(matrix)}: one for each row.")
    values = np.broadcast_to(values, len(matrix))
    for row, target in zip(matrix, values):
        if np.count_nonzero(row) == 1:
            parameter = fitted.model.parameters[fitted.model.order[np.abs(row).argmax()]]
            if not parameter.low < target / row.sum() < parameter.high:
                raise ValueError(
                    f"A Wald test of `{parameter.name}` needs a `value` strictly inside "
                    f"{parameter.domain}. For an edge, use `likelihood_ratio_test`."
                )
    (estimate,), _, (cov,) = transformed(fitted, fitted.model.reported)
    used = matrix.any(axis=0)
    if invalid := np.compress(used & ~np.isfinite(cov.diagonal()), fitted.model.order).tolist():
        raise ValueError(f"{invalid} have no valid standard error. Use `likelihood_ratio_test`.")
    matrix = matrix[:, used]
    statistic = _statistic(matrix @ estimate[used] - values, matrix @ cov[used][:, used] @ matrix.T)
    if np.isnan(statistic):
        raise ValueError(
            "The covariance of these contrasts is singular: one follows from the others, or has "
            "only held parameters, or robust errors rest on too few clusters."
        )
    return _chi_square(fitted.model.name, statistic, len(matrix))


def _read_contrast(contrast: Any, order: tuple[str, ...]) -> Array:
    """A row for each contrast, and a column for each parameter."""
    rows = [contrast] if isinstance(contrast, str) or hasattr(contrast, "keys") else contrast
    if hasattr(contrast, "columns"):
        rows = [dict(zip(contrast.columns, row)) for row in as_float(contrast, "contrast")]
    if isinstance(rows, list | tuple):
        rows = [_in_order({row: 1} if isinstance(row, str) else row, order) for row in rows]
    matrix = np.atleast_2d(as_float(rows, "contrast"))
    if matrix.shape[1:] != (len(order),) or not (len(matrix) and np.isfinite(matrix).all()):
        raise ValueError(
            "`contrast` must be a name, a mapping from names to finite weights, a list of these, "
            f"or a matrix with a column for each of {list(order)}."
        )
    return matrix


def _in_order(weights: Any, order: tuple[str, ...]) -> Any:
    if not hasattr(weights, "keys"):
        return weights
    if unknown := [name for name in dict(weights) if name not in order]:
        raise ValueError(f"`contrast` names {unknown}, but the parameters are {list(order)}.")
    return [weights.get(name, 0) for name in order]


def _statistic(gap: Array, cov: Array) -> float:
    """It is NaN if the covariance is singular or unknown."""
    errors = standard_errors(cov)
    if not (errors > 0).all():
        return np.nan
    variances, directions = np.linalg.eigh(cov / errors / errors[:, None])
    if variances[0] < _SINGULAR:
        return np.nan
    return float(np.square(gap / errors @ directions) @ (1 / variances))


def _chi_square(subject: str, statistic: float, df: int) -> Significance:
    pvalue = special.chdtrc(df, statistic)
    return Significance(f"Wald test of {subject}", statistic, pvalue, "chi-square", df)


def wald_test_terms(fitted: Fitted) -> "TermTests":
    fitted.require_success()
    terms = {term: names for effect in effects(fitted) for term, names in effect.terms.items()}
    if not terms:
        raise ValueError("This fit has no covariates, so it has no terms to test.")
    (estimate,), _, (cov,) = transformed(fitted, fitted.model.reported)
    return TermTests(
        (term, _chi_square(term, _statistic(estimate[k], cov[np.ix_(k, k)]), len(k)))
        for term, names in terms.items()
        if (k := [fitted.model.order.index(n) for n in names if n not in fitted.spec.fixed])
    )


class TermTests(Printed, FixedMapping):
    """The result of `FitResult.wald_test_terms`: a `Significance` for each term, by name."""

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A row for each term, with its ``statistic``, ``df`` and ``p``."""
        fields = {"statistic": "statistic", "df": "df", "p": "pvalue"}
        columns = {key: [getattr(test, f) for test in self.values()] for key, f in fields.items()}
        return frame({"term": list(self), **columns}, backend, "term")

    def summary(self) -> Report:
        """The same table, as text."""
        rows = [(term, f"{t.statistic:.2f}", t.df, f"{t.pvalue:.2g}") for term, t in self.items()]
        header = "term", "chi-square", "df", "p"
        return Report.of(Table("Wald tests of each term, given all the others", header, rows))
