"""Confidence limits for the parameters of one fit, and for functions of its distribution."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_flag, as_float, same_rows
from .._data.frames import index_of
from .._inference.intervals.intervals import profile_curve, read_level, read_method
from .._inference.intervals.prediction import evaluator, likelihood_limits, predictions
from .._inference.quantities.requests import (
    as_requested,
    read_at,
    read_functional,
    read_quantities,
    read_rows,
)
from .._inference.resampling.bootstrap import bootstrap
from .._inference.resampling.replicate import Schedule
from .._numerics.jet import Array
from .estimate import Estimate, keys_of
from .fields import Fields


def _schedule(method: str, n_resamples: int | None, rng: Any) -> Schedule:
    usual = 399 if method == "calibrated" else 999
    return Schedule(usual if n_resamples is None else n_resamples, rng)


class Confidence(Fields):
    def confint(
        self,
        level: float = 0.95,
        method: str | None = None,
        *,
        of: Any = None,
        exog: Any = None,
        on: Any = None,
        n_resamples: int | None = None,
        rng: Any = None,
    ) -> Any:
        """Confidence intervals.

        Parameters
        ----------
        level : float, optional
            The confidence level.
        method : {"profile", "calibrated", "wald", "bootstrap"}, optional
            The profile likelihood is the default for maximum likelihood. "calibrated" takes its
            cut-off from a parametric bootstrap, for small samples. Other fits refuse both. Wald's
            interval, on a scale that keeps it in range, is the default with sandwich or robust
            errors. "bootstrap" is the percentile interval of `bootstrap`, and the default for
            scipy's estimators, which have no errors.
        of : str, callable, list or mapping, optional
            What to bound: a parameter's name; "kendall_tau", "spearman_rho", "medial_correlation",
            "lower_tail" or "upper_tail"; a function of the frozen distribution that returns a
            number or an array; or several of these. The default is every parameter. Only the
            bootstrap takes a function that is random, or flat between jumps.
        exog, on : optional
            For a regression, the covariates of the distribution, as for `predict`.
        n_resamples : int, optional
            By default 999 for the bootstrap, and 399 for each calibrated limit.
        rng : int or Generator, optional
            Seeds the resamples.

        Returns
        -------
        dict or tuple
            ``(low, high)`` by name, or alone if `of` is one function. Where the profile never falls
            to its cut-off, that limit is the end of the quantity's range, such as 0, 1 or inf. A
            limit is NaN where the method has no valid answer, as Wald's has none at an edge.

        See Also
        --------
        estimate : Survival, hazards, quantiles and means on a grid, with errors.

        Examples
        --------
        >>> from phstats import bphn
        >>> result = bphn.fit(bphn.rvs(0.5, 1.2, 0.5, size=300, random_state=2))
        >>> low, high = result.confint(of="kendall_tau")["kendall_tau"]
        >>> low < 0.5 < high
        True
        >>> low, high = result.confint(of=lambda dist: dist.marginal(0).ppf(0.99))
        """
        fitted = self._fitted
        fitted.require_success()
        quantities, method = (
            read_quantities(fitted, of, exog, on),
            read_method(fitted, method),
        )
        level, schedule = read_level(level), _schedule(method, n_resamples, rng)
        if method == "bootstrap":
            return bootstrap(fitted, schedule).confint(level, of=of, exog=exog, on=on)
        limits = likelihood_limits(fitted, quantities, level, method, schedule)
        return as_requested(of, quantities, limits)

    def profile(self, name: str) -> tuple[Array, Array]:
        """Values of a parameter across its 99.5% interval, and the profile log-likelihood there."""
        return profile_curve(self._fitted, name)

    def estimate(
        self,
        of: str | Callable[..., ArrayLike],
        at: ArrayLike | None = None,
        exog: Any = None,
        *,
        on: Any = None,
        component: Any = None,
        level: float = 0.95,
        method: str | None = "wald",
        average: bool = False,
        reference: Any = None,
        contrast: str = "difference",
        n_resamples: int | None = None,
        rng: Any = None,
    ) -> Estimate:
        """A function of the fitted distribution on a grid, with errors and confidence limits.

        Parameters
        ----------
        of : str or callable
            "sf", "cdf", "pdf", "hazard", "cumulative_hazard", "ppf", "isf" or "restricted_mean",
            which need `at`; "median" or "mean"; a dependence measure, as in `confint`; or a
            function of one row's frozen distribution, called as ``of(dist)`` or ``of(dist, at)``.
        at : array_like, optional
            Values of the response; probabilities for "ppf" and "isf"; or the horizons of the mean
            of ``min(X, at)``. The joint "sf", "cdf" and "pdf" take points, with the components on
            the last axis.
        exog : array_like, data frame or mapping, optional
            Covariates, as for `predict`. The default is the rows that were fitted. A row with a
            missing covariate gives NaN, as does one that the fit left out.
        on : mapping, optional
            As for `predict`. It serves `reference` too.
        component : int, str or pair of these, optional
            For a joint fit, the position or name of the component whose marginal law is meant. A
            dependence measure takes two, and needs them only where pairs can differ.
        level : float, optional
            The confidence level. The limits are pointwise.
        method : {"wald", "profile", "calibrated", "bootstrap"}, optional
            As in `confint`. The default is the delta method, on a scale that keeps the limits in
            range: log H for a probability, and the log for a positive quantity.
        average : bool, optional
            Give the mean over the rows, such as a standardised survival curve. The fitted rows
            count by their weights.
        reference : array_like, data frame or mapping, optional
            Other covariates to compare with: one row, or one for each row of `exog`. With
            `average`, the two means are compared, and it may have any number of rows.
        contrast : {"difference", "ratio"}, optional
            How `exog` is compared with `reference`.
        n_resamples, rng : optional
            As in `confint`.

        Returns
        -------
        Estimate
            Its ``value``, ``stderr``, ``low`` and ``high`` have an axis for the rows of `exog`, if
            there are rows, and then the axes of `at`.

        Examples
        --------
        >>> from scipy import stats
        >>> import phstats
        >>> dose = [0, 0, 0, 0, 1, 1, 1, 1]
        >>> times = [3.1, 4.4, 6.0, 7.5, 6.2, 9.0, 11.3, 14.8]
        >>> result = phstats.fit(stats.weibull_min, times, exog={"dose": dose}, floc=0)
        >>> result.estimate("sf", [2, 5, 8], {"dose": [0, 1]}).low.shape
        (2, 3)
        >>> doses = {"exog": {"dose": 1}, "reference": {"dose": 0}}
        >>> ratio = result.estimate("median", **doses, contrast="ratio")
        >>> print(f"{ratio.value:.2f} ({ratio.low:.2f}, {ratio.high:.2f})")
        1.96 (1.34, 2.87)
        """
        fitted, average = self._fitted, as_flag(average, "average")
        fitted.require_success()
        method, at = read_method(fitted, method), read_at(fitted, of, at, component)
        if not average:
            own = fitted.labels.index if exog is None else index_of(exog)
            same_rows(own if np.size(own) > 1 else None, index_of(reference), "reference")
        given = [exog] if reference is None else [exog, reference]
        sets = [read_rows(fitted, of, component, x, on) for x in given]
        build = partial(read_functional, of, at, component)
        evaluate = evaluator(fitted, level, method, _schedule(method, n_resamples, rng))
        table = predictions(build, sets, average, contrast, evaluate, method != "wald")
        title = ("mean " if average else "") + getattr(of, "__name__", str(of))
        title = title if reference is None else f"{contrast} of {title}"
        rows = () if average else sets[0].shape
        if rows and exog is None and not on:
            table = np.array(list(map(fitted.labels.by_row, table)))
        keys = keys_of(table.shape[1:], len(rows), at, fitted.labels.responses)
        value, stderr, low, high = table
        return Estimate(value, stderr, low, high, level, method, title, keys)

    def return_level(
        self,
        period: ArrayLike,
        level: float = 0.95,
        method: str | None = None,
        *,
        exog: Any = None,
        **options: Any,
    ) -> tuple[Any, Any, Any]:
        """The value that is exceeded once in `period` observations, on average, with its interval.

        Parameters
        ----------
        period : array_like
            Return periods, each above 1. For annual maxima they are in years.
        level, method : optional
            As in `confint`, whose default is the profile likelihood.
        exog, **options : optional
            As in `estimate`. A joint fit needs ``component``.

        Returns
        -------
        estimate, low, high : float or ndarray
            Each has an axis for the rows of `exog`, if there are rows, and then those of `period`.

        Notes
        -----
        For minima, use ``estimate("ppf", 1 / period)``.
        """
        periods = as_float(period, "period")
        if not np.all((periods > 1) & (periods < np.inf)):
            raise ValueError(f"`period` must be finite and above 1, not {period!r}.")
        if exog is None and "on" not in options and self._fitted.model.predictors:
            raise ValueError("A regression's return level needs `exog=`.")
        found = self.estimate("isf", 1 / periods, exog, level=level, method=method, **options)
        return found.value, found.low, found.high
