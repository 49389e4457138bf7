"""The bootstrap of a fit."""

from collections.abc import Mapping
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from ..._estimation.sample import Sample
from ..._estimation.task import Task
from ..._numerics.jet import Array
from ..fitted import Fitted
from ..intervals import read_level
from ..quantities import Quantity, read_quantities
from ..tables import Report, Table
from .bootstrap_limits import METHODS, bootstrap_limits, deviation
from .parametric import Parametric, obstacle
from .replicate import Plan, Refits, describe_failures, refit, require_some_success
from .replications import Replications
from .rows import Jackknife, Rows, frequencies


def bootstrap(
    fitted: Fitted, plan: Plan, kind: str | None = None, left: Any = None, right: Any = None
) -> "Bootstrap":
    fitted.require_success()
    if kind not in (None, "parametric", "rows"):
        raise ValueError(f"`kind` must be 'parametric' or 'rows', not {kind!r}.")
    limited = left is not None or right is not None
    if kind == "rows" and limited:
        raise ValueError("Rows keep their own censoring, so `kind='rows'` takes no limits.")
    frequencies(fitted.sample)
    if kind is None:
        kind = "rows" if obstacle(fitted) and not limited else "parametric"
    scheme = Rows(fitted.sample) if kind == "rows" else Parametric.like(fitted, left, right)
    return Bootstrap(fitted, _refits("bootstrap", fitted, scheme, plan), kind, scheme.description)


def _refits(
    label: str, fitted: Fitted, scheme: Rows | Parametric | Jackknife, plan: Plan
) -> Refits:
    work = partial(_refit_batch, fitted.task, scheme, fitted.estimates.unidentified[0])
    refits = Refits(*plan.run(label, work, fitted.task, scheme.size))
    require_some_success(refits.outcome)
    return refits


def _refit_batch(task: Task, scheme: Any, unidentified: Array, which: slice, rng: Any) -> Refits:
    sample: Sample = scheme.draw(which, rng)
    return Refits.of(refit(task, sample, rng), unidentified)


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

    def __init__(self, fitted: Fitted, refits: Refits, kind: str, description: str) -> None:
        super().__init__(fitted.model.order, refits)
        self._fitted, self.kind, self._description = fitted, kind, description

    @property
    def stderr(self) -> Mapping[str, float]:
        """Each parameter's standard deviation over the resamples. It is inf if one ran off."""
        return {
            name: deviation(self._draws(quantity)[1][:, 0]) if self._identified(name) else np.nan
            for name, quantity in read_quantities(self._fitted, None).items()
        }

    def _identified(self, name: str | None) -> bool:
        return not (name and self._fitted.estimates.unidentified[0, self._names.index(name)])

    @cached_property
    def _jackknife(self) -> Array:
        scheme = Jackknife(self._fitted.sample)
        refits = _refits("jackknife", self._fitted, scheme, Plan(scheme.count, rng=0))
        return refits.values[refits.success]

    def _draws(self, quantity: Quantity) -> tuple[Array, Array]:
        """The estimate and the replicates. An edge stands for the end of a parameter's domain."""
        estimates, success = self._fitted.estimates, self._refits.success
        values = np.concatenate([estimates.values, self._refits.values[success]])
        found = quantity.function(values)
        if quantity.is_parameter:
            parameter = self._fitted.model.parameters[str(quantity.parameter)]
            edges = np.concatenate([estimates.edge, self._refits.edge[success]])
            side = edges[:, [self._names.index(parameter.name)]]
            if np.isfinite(parameter.search[1]):
                found = np.select([side < 0, side > 0], [parameter.low, parameter.high], found)
        return found[0], found[1:]

    def _limits(self, quantity: Quantity, level: float, method: str) -> Array:
        """The axes are (element, end)."""
        estimate, replicates = self._draws(quantity)
        jackknife = cache(lambda: quantity.function(self._jackknife))

        def one(k: int) -> Array:
            with np.errstate(all="ignore"):
                return bootstrap_limits(
                    method, level, estimate[k], replicates[:, k], lambda: jackknife()[:, k]
                )

        limits = np.array([one(k) for k in range(len(estimate))])
        if not self._identified(quantity.parameter):
            return limits * np.nan
        if quantity.is_parameter:
            parameter = self._fitted.model.parameters[str(quantity.parameter)]
            return np.clip(limits, parameter.low, parameter.high)
        return limits

    def confint(
        self, level: float = 0.95, method: str = "percentile", *, of: Any = None, exog: Any = None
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
        of, exog : optional
            As in `FitResult.confint`. A function need not be smooth.

        Returns
        -------
        dict or tuple
            ``(low, high)`` by name, or alone if `of` is one function. A resample at an edge counts
            as the end of that parameter's domain, such as 0 or inf. A limit is NaN where the method
            has no answer.
        """
        if str(method).lower() not in METHODS:
            raise ValueError(f"`method` must be one of {METHODS}, not {method!r}.")
        level = read_level(level)
        found = {
            label: tuple(map(quantity.shaped, self._limits(quantity, level, method.lower()).T))
            for label, quantity in read_quantities(self._fitted, of, exog).items()
        }
        return next(iter(found.values())) if callable(of) else found

    def summary(self) -> Report:
        """Standard errors, 95% percentile intervals, edges and failures."""
        fitted, errors, limits = self._fitted, self.stderr, self.confint()
        rows = [
            (
                name,
                fitted.values[name],
                errors[name],
                *limits[name],
                f"{self._edge_share(name):.1%}",
            )
            for name in fitted.task.free
        ]
        title = f"Bootstrap of {fitted.model.name}: {self._description}"
        header = ("parameter", "estimate", "stderr", "2.5%", "97.5%", "at an edge")
        return Report.of(Table(title, header, rows), describe_failures(self._refits.outcome))
