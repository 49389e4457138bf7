"""Rank fits by information criteria."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from ..._inference.fitted import Fitted
from ..._inference.reporting.parameter_table import criteria
from ..._inference.reporting.tables import Printed, Report, Table, frame_by_name
from ..result import FitResult
from .same_data import read_rivals

_BANDS = ("negative", "weak", "positive", "strong", "very strong")
_BAND_STARTS = (0, 2, 6, 10)
_COLUMNS = "aic bic hqic loglik n_params aic_weight bic_weight bf_star evidence".split()  # noqa: SIM905
#: A summary has so many rows in a table, and so many failures.
_SHOWN = 5


class Comparison(Printed):
    """The result of `compare`. Its fields map the fits' names to numbers, best AIC first.

    Attributes
    ----------
    loglik, n_params, aic, bic, hqic : dict
    aic_weight, bic_weight : dict
        Shares proportional to ``exp(-criterion / 2)``.
    bf_star, evidence : dict
        A fit's BIC less that of `reference`, which approximates twice the log Bayes factor for the
        reference against it; and that figure's band: "negative" below 0, "weak" below 2,
        "positive" below 6, "strong" below 10, and then "very strong".
    best, reference
        The names of the fit with the least AIC, and of the one that `bf_star` speaks for.

    Examples
    --------
    >>> from scipy import stats
    >>> import phstats
    >>> x = phstats.datasets.boards()[:, 0]
    >>> laws = stats.norm, stats.gumbel_r
    >>> table = phstats.compare({law.name: phstats.fit(law, x) for law in laws})
    >>> table.best, table.evidence["norm"]
    ('gumbel_r', 'positive')
    """

    def __init__(
        self, fits: Mapping[str, Fitted], reference: str | None, order: str = "AIC"
    ) -> None:
        found = {name: criteria(fitted) for name, fitted in fits.items()}
        names = sorted(fits, key=lambda name: found[name][order][0])
        self.aic, self.bic, self.hqic = (
            {name: float(found[name][key][0]) for name in names} for key in ("AIC", "BIC", "HQIC")
        )
        self.loglik = {name: float(fits[name].estimates.loglik[0]) for name in names}
        self.n_params = {name: len(fits[name].spec.free) for name in names}
        self.aic_weight, self.bic_weight = (
            dict(zip(names, special.softmax(np.array(list(values.values())) / -2).tolist()))
            for values in (self.aic, self.bic)
        )
        self.best = names[0]
        self.reference = min(names, key=self.bic.__getitem__) if reference is None else reference
        self.bf_star = {name: self.bic[name] - self.bic[self.reference] for name in names}
        self.evidence = {
            name: "" if name == self.reference else _BANDS[bisect_right(_BAND_STARTS, value)]
            for name, value in self.bf_star.items()
        }
        self._unidentified = [name for name in names if fits[name].estimates.unidentified.any()]

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """The columns by name, as ``pandas.DataFrame`` takes them."""
        return {key: dict(getattr(self, key)) for key in _COLUMNS}

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A row for each ``fit``, best first. `backend` is as in `FitResult.to_frame`."""
        return frame_by_name("fit", self.to_dict(), backend)

    def summary(self) -> Report:
        """The criteria, weights and evidence, as a table."""
        figures = self.loglik, self.aic, self.bic, self.hqic
        rows = [
            (
                name,
                self.n_params[name],
                *(f"{column[name]:.2f}" for column in figures),
                *(f"{column[name]:.3f}" for column in (self.aic_weight, self.bic_weight)),
                f"{self.bf_star[name]:.2f}",
                self.evidence[name],
            )
            for name in self.aic
        ]
        header = "fit", "k", "loglik", "AIC", "BIC", "HQIC", "w(AIC)", "w(BIC)", "BF*", "evidence"
        notes = [f"BF* is the evidence for {self.reference} against each fit."]
        notes += [
            f"{name} has parameters that the data cannot identify, and is penalised for them."
            for name in self._unidentified
        ]
        return Report.of(Table("", header, rows), " ".join(notes))


def compare(results: Mapping[str, FitResult], *, reference: str | None = None) -> Comparison:
    """Rank maximum-likelihood fits to the same data by AIC, BIC and HQIC.

    Parameters
    ----------
    results : mapping
        Fits by name. Their covariates may differ, and so may the order of their rows.
    reference : str, optional
        The fit whose evidence against each of the others is shown. The default has the least BIC.

    Returns
    -------
    Comparison

    Raises
    ------
    ValueError
        If a fit failed, is not by maximum likelihood, or was made on other data.

    See Also
    --------
    likelihood_ratio_test : A test for two nested fits.

    Examples
    --------
    >>> from phstats import bphn, bpn, compare
    >>> x = bphn.rvs(1, 1, 0.5, size=200, random_state=1)
    >>> normal = {"alpha1": 1, "alpha2": 1}
    >>> table = compare({"upper": bphn.fit(x, fixed=normal), "lower": bpn.fit(x, fixed=normal)})
    >>> table.best, table.evidence["lower"]
    ('upper', 'very strong')
    """
    if not isinstance(results, Mapping):
        raise TypeError("`compare` takes a mapping from names to fits, as in {'name': result}.")
    if not results:
        raise ValueError("`results` is empty.")
    if reference is not None and reference not in results:
        raise ValueError(f"`reference` must be one of {list(results)}, not {reference!r}.")
    return Comparison(read_rivals(results, "Information criteria are"), reference)


class Selection(Comparison):
    """The result of `select`: a `Comparison` in the order of its criterion, with the fits.

    Attributes
    ----------
    best : FitResult
        The fit that ranks first.
    results : dict
        Every candidate's `FitResult` by name, best first.
    failures : dict
        The reason why each of the other candidates could not be fitted.
    """

    best: Any

    def __init__(
        self, results: Mapping[str, FitResult], failures: Mapping[str, str], criterion: str
    ) -> None:
        super().__init__(read_rivals(results, "Information criteria are"), None, criterion)
        self.results, self.failures = {name: results[name] for name in self.aic}, dict(failures)
        self.best, self._criterion = results[self.best], criterion

    def summary(self) -> Report:
        """The best copulas and margins, each with the winner's other part; and the failures."""
        split = {name: name.rstrip("'").partition("; ")[::2] for name in self.results}
        margins, copula = next(iter(split.values()))
        if copula:
            copulas = {name: own for name, (other, own) in split.items() if other == margins}
            laws = {name: own for name, (own, other) in split.items() if other == copula}
            tables = [self._table("copula", copulas), self._table("margins", laws)]
        else:
            tables = [self._table("fit", {name: name for name in split})]
        best = getattr(self, self._criterion.lower())[next(iter(split))]
        note = f"The least {self._criterion} of {len(split)} fits is {best:.2f}. "
        note += "Each table changes one part of that fit. " * bool(copula)
        failures = [f"{name} failed. {reason}" for name, reason in self.failures.items()]
        if len(failures) > _SHOWN:
            failures[_SHOWN - 1 :] = [f"`failures` has all {len(failures)} that failed."]
        return Report.of(*tables, f"{note}`to_frame()` has them all.", *failures)

    def _table(self, heading: str, labels: Mapping[str, str]) -> Table:
        scores = getattr(self, self._criterion.lower())
        least = min(scores.values())
        rows = [
            (label, self.n_params[name], f"{self.loglik[name]:.2f}", f"{scores[name] - least:+.2f}")
            for name, label in labels.items()
        ]
        return Table("", (heading, "k", "loglik", self._criterion), rows[:_SHOWN])
