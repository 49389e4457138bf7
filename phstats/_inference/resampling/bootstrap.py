"""The bootstrap of a fit."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._estimation.estimate import Estimates, trial_arithmetic
from ..._estimation.profile.parameters import runaways
from ..._numerics.jet import Array
from ..fitted import Fitted
from ..intervals.intervals import read_level
from ..messages import flagged
from ..quantities.quantities import Quantity
from ..quantities.requests import as_requested, read_quantities
from ..reporting.tables import Report, Table, frame_by_name
from .bootstrap_limits import METHODS, bootstrap_limits, deviation
from .parametric import Parametric, obstacle
from .replicate import Schedule, Scheme
from .replications import Refits, Replications, require_some_success, warn_of_failures
from .rows import Jackknife, Rows


def bootstrap(
    fitted: Fitted, schedule: Schedule, kind: str | None = None, left: Any = None, right: Any = None
) -> "Bootstrap":
    fitted.require_success()
    if kind not in (None, "parametric", "rows"):
        raise ValueError(f"`kind` must be 'parametric' or 'rows', not {kind!r}.")
    limited = left is not None or right is not None
    if kind == "rows" and limited:
        raise ValueError("Rows keep their own censoring, so `kind='rows'` takes no limits.")
    if kind is None:
        by_units = fitted.sample.cluster is not None or obstacle(fitted)
        kind = "rows" if by_units and not limited else "parametric"
    units = Rows(fitted.sample, fitted.model.clustered)
    scheme = units if kind == "rows" else Parametric.like(fitted, left, right)
    refits, sides = _refits("bootstrap", fitted, scheme, schedule)
    warn_of_failures((~refits.success).sum())
    return Bootstrap(fitted, refits, sides, kind, scheme.description)


def _refits(label: str, fitted: Fitted, scheme: Scheme, schedule: Schedule) -> tuple[Refits, Array]:
    *kept, sides = schedule.run(label, fitted.spec, scheme, partial(_kept, fitted))
    require_some_success(Refits(*kept).termination, f"{label} sample")
    return Refits(*kept), sides


def _kept(fitted: Fitted, sample: Sample, estimates: Estimates) -> tuple[Array, ...]:
    sides = runaways(replace(fitted, sample=sample, estimates=estimates))
    return *Refits.of(estimates, fitted.estimates.unidentified[0]), sides


class Bootstrap(Replications):
    """The refits that `FitResult.bootstrap` made. It prints as a table.

    Attributes
    ----------
    kind : {"parametric", "rows"}
        How the resamples were made.

    Examples
    --------
    >>> from phstats import bphn
    >>> result = bphn.fit(bphn.rvs(0.5, 1.2, 0.5, size=200, random_state=2))
    >>> resamples = result.bootstrap(199, rng=1)
    >>> resamples.params["alpha"].shape, resamples.n_failed
    ((199,), 0)
    >>> low, high = resamples.confint(method="bca", of="kendall_tau")["kendall_tau"]
    >>> low < 0.5 < high
    True
    """

    def __init__(
        self, fitted: Fitted, refits: Refits, sides: Array, kind: str, description: str
    ) -> None:
        super().__init__(fitted.model, refits)
        self._fitted, self.kind, self._description = fitted, kind, description
        self._runaways = np.concatenate([runaways(fitted), sides[refits.success]])

    @property
    def stderr(self) -> Mapping[str, float]:
        """Each parameter's standard deviation over the resamples. It is inf if one ran off."""
        quantities = read_quantities(self._fitted, None).items()
        errors = {name: float(deviation(self._draws(q)[1])[0]) for name, q in quantities}
        return {name: x if self._identified(name) else np.nan for name, x in errors.items()}

    def _identified(self, name: str) -> bool:
        return not self._fitted.estimates.unidentified[0, self._names.index(name)]

    @cached_property
    def _jackknife(self) -> Array:
        scheme = Jackknife(self._fitted.sample, self._fitted.model.clustered)
        refits, _ = _refits("jackknife", self._fitted, scheme, Schedule(scheme.count, rng=0))
        return refits.values[refits.success]

    def _draws(self, quantity: Quantity) -> tuple[Array, Array]:
        """The estimate and the replicates, with no artefact of the search in a parameter's."""
        values = self._refits.values[self.success]
        with trial_arithmetic():
            found = quantity.values(np.concatenate([self._fitted.estimates.values, values]))
        if quantity.parameter:
            parameter = self._fitted.model.parameters[quantity.parameter]
            side = self._runaways[:, [self._names.index(parameter.name)]]
            found = np.select([side < 0, side > 0], [parameter.low, parameter.high], found)
        return found[0], found[1:]

    @cached_property
    def _one_sided(self) -> list[str]:
        """The ends of a support that lie at a datum, or irregularly near one.

        Such an estimate errs to one side, which only reflected draws from the model show.
        """
        fitted, estimates = self._fitted, self._fitted.estimates
        edge, irregular = estimates.edge[0], estimates.irregular[0]
        doubtful = edge != 0 if irregular.all() else irregular | (edge < 0)
        placing = {name for names in fitted.model.names for name in (names.loc, names.scale)}
        return [n for n in flagged(fitted.spec, doubtful) if n in placing and self._identified(n)]

    def _table(self, quantity: Quantity, level: float, method: str = "percentile") -> list[Array]:
        """The estimate, its error and its two limits, by element."""
        (estimate, replicates), name = self._draws(quantity), quantity.parameter
        limits = bootstrap_limits(
            method, level, estimate, replicates, lambda: quantity.values(self._jackknife)
        )
        if name:
            parameter = self._model.parameters[name]
            valid = name not in self._one_sided or (self.kind, method) == ("parametric", "basic")
            limits = limits.clip(parameter.low, parameter.high)
            limits = limits if valid and self._identified(name) else limits * np.nan
        return [estimate, deviation(replicates), *limits]

    def confint(
        self,
        level: float = 0.95,
        method: str = "percentile",
        *,
        of: Any = None,
        exog: Any = None,
        on: Any = None,
    ) -> Any:
        """Confidence intervals from the resamples.

        Parameters
        ----------
        level : float, optional
            The confidence level.
        method : {"percentile", "basic", "normal", "bca"}, optional
            The replicates' quantiles; those reflected about the estimate; the estimate plus or
            minus a multiple of their standard deviation; or their quantiles corrected for bias and
            skewness. The last refits a jackknife, once, of at most 200 groups of rows.
        of, exog, on : optional
            As in `FitResult.confint`. A function need not be smooth.

        Returns
        -------
        dict or tuple
            ``(low, high)`` by name, or alone if `of` is one function. A parameter that runs off at
            an edge counts as the end of its domain, such as 0 or inf. A limit is NaN where the
            method has no answer: for a support that ends at or very near a datum, only the basic
            interval of a parametric bootstrap has one.
        """
        if str(method).lower() not in METHODS:
            raise ValueError(f"`method` must be one of {METHODS}, not {method!r}.")
        level, quantities = read_level(level), read_quantities(self._fitted, of, exog, on)
        limits = (self._table(q, level, method.lower())[2:] for q in quantities.values())
        return as_requested(of, quantities, limits)

    def _columns(self, level: float) -> dict[str, dict[str, float]]:
        fitted, limits = self._fitted, self.confint(level)
        values, free = fitted.model.reported(fitted.values), fitted.spec.free
        columns = {"estimate": {name: values[name] for name in free}, "stderr": dict(self.stderr)}
        columns |= {end: {n: limits[n][k] for n in free} for k, end in enumerate(("low", "high"))}
        return columns | {"edge_share": {name: self._edge_share(name) for name in free}}

    def to_frame(self, backend: Any = "pandas", *, level: float = 0.95) -> Any:
        """Each free parameter's error and percentile interval, as in `FitResult.to_frame`."""
        return frame_by_name("parameter", self._columns(level), backend)

    def summary(self) -> Report:
        """Standard errors, 95% percentile intervals, edges and failures."""
        *figures, edges = self._columns(0.95).values()
        rows = [(name, *(x[name] for x in figures), f"{edges[name]:.1%}") for name in edges]
        title = f"Bootstrap of {self._model.name}: {self._description}"
        header = ("parameter", "estimate", "stderr", "2.5%", "97.5%", "at an edge")
        notes = [self._describe_failures()] + [
            f"{name} ends the support, so only a parametric bootstrap's basic interval serves it."
            for name in self._one_sided
        ]
        return Report.of(Table(title, header, rows), " ".join(notes))
