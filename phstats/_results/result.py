"""The result of one fit."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float
from .._estimation.estimate import trial_arithmetic
from .._inference.intervals.intervals import intervals, profile_curve, read_level
from .._inference.intervals.quantities import read_quantities
from .._inference.parameter_table import parameter_table
from .._inference.resampling.bootstrap import Bootstrap, bootstrap
from .._inference.resampling.goodness import goodness_of_fit
from .._inference.resampling.replicate import Schedule, warn_of_failures
from .._inference.resampling.significance import Significance
from .._inference.resampling.workers import Workers
from .._inference.residuals import residuals
from .._inference.summary import limit_laws, summarise
from .._inference.tables import Report, frame, read_only
from .._inference.wald_tests import TermTests, wald_test
from .._joint.joint import Joint
from .._numerics.jet import Array
from ..plotting import panel
from .fields import Fields
from .log_likelihood import LogLikelihood


class FitResult(Fields, Sequence[Any]):
    """The immutable result of a fit.

    It is also the sequence of the family's arguments, so ``phn(*phn.fit(x))`` and
    ``bphn(*bphn.fit(x))`` work. It prints as a table, and keeps a copy of the data for intervals
    and resampling. Pickles are for passing it between processes of one version, not for storage.

    Examples
    --------
    >>> from phstats import phn
    >>> result = phn.fit(phn.rvs(0.5, size=500, random_state=2))
    >>> result.success, result.at_boundary
    (True, ())
    >>> beta, loc, scale = result
    >>> low, high = result.confint()["beta"]
    >>> low < 0.5 < high
    True
    """

    def _field(self, by_sample: Array) -> Any:
        return by_sample.item(0) if by_sample.ndim == 1 else read_only(by_sample[0])

    @cached_property
    def _joint(self) -> Joint:
        """The law that measures are of: it has a set of parameters for each row only if need be."""
        fitted = self._fitted
        fitted.require_success()
        return (
            fitted.joint()
            if fitted.model.predictors_of(None)
            else fitted.model.joint(fitted.values)
        )

    @cached_property
    def _arguments(self) -> tuple[Any, ...]:
        fitted = self._fitted
        if fitted.model.predictors:
            raise TypeError(
                "A regression has a distribution for each row, so its result does not unpack. "
                "Use `params`, or `predict(exog)`."
            )
        return fitted.family._arguments(fitted.model.joint(fitted.values))

    def __getitem__(self, index: Any) -> Any:
        return self._arguments[index]

    def __len__(self) -> int:
        return len(self._arguments)

    def __bool__(self) -> bool:
        return True

    @cached_property
    def dist(self) -> Any:
        """The fitted frozen distribution. A regression's has parameters for each fitted row."""
        return self.predict()

    @property
    def limit_laws(self) -> dict[str, tuple[str, dict[str, tuple[float, float]]]]:
        """For each shape at an edge, the limit law's name and its (estimate, stderr) by name."""
        return limit_laws(self._fitted)

    @cached_property
    def likelihood(self) -> LogLikelihood:
        """The log-likelihood of the fitted data, as a function of the parameters in `free`."""
        return LogLikelihood(self._fitted.spec, self._fitted.sample)

    def predict(self, exog: Any = None, *, on: Any = None) -> Any:
        """The frozen distribution at given covariates.

        Parameters
        ----------
        exog : array_like, data frame, mapping or list of these, optional
            Covariates in the form that the fit had. Named columns are matched by name. The default
            is the rows that were fitted.
        on : mapping, optional
            New covariates for the fit's ``on``, where `exog` does not have them by name.

        Returns
        -------
        frozen distribution
            It has a set of parameters for each row of `exog`, so its ``mean``, ``sf``, quantiles
            and conditionals have a first axis for the rows.
        """
        return self._fitted.distribution(self._fitted.joint(exog, on))

    def predict_frailty(self) -> Array:
        """The mean of each row's frailty, given its data. It is NaN for a row that was left out."""
        fitted = self._fitted
        fitted.require_success()
        dependence, point = fitted.model.dependence, fitted.estimates.point[0]
        with trial_arithmetic():
            weighted = fitted.objective.terms(point, dependence.weighted_by_frailty())
            return fitted.labels.by_row(
                np.exp(weighted - fitted.objective.terms(point, dependence))
            )

    def _laid_out(self, columns: Any, own_rows: bool = True) -> Array:
        """Shaped like the data. The fit's own rows go back to the places that the user gave."""
        table = np.stack(np.broadcast_arrays(*columns), axis=-1)
        table = table[..., 0] if len(columns) == 1 else table
        return self._fitted.labels.by_row(table) if own_rows else table

    def residuals(self, kind: str = "quantile", *, rng: Any = None) -> Array:
        """Residuals, shaped like the data. They are NaN for a missing entry or an omitted row.

        Parameters
        ----------
        kind : {"quantile", "cox-snell", "martingale"}, optional
            Under the model these are standard normal; unit exponential, and right-censored where
            the data are; and of mean zero. The first are drawn at random for censored entries.
        rng : int or Generator, optional
            Seeds those draws.

        Examples
        --------
        >>> from phstats import phn
        >>> x = phn.rvs(0.5, size=500, random_state=2)
        >>> found = phn.fit(x.clip(max=2), censored=x > 2).residuals(rng=1)
        >>> print(f"{abs(found.mean()):.1f} {found.std():.1f}")
        0.0 1.0
        """
        return self._laid_out(residuals(self._fitted, kind, rng))

    def summary(self) -> Report:
        """Estimates, criteria and dependence measures, as text that a notebook shows as HTML."""
        return summarise(self._fitted)

    def to_frame(self, backend: Any = "pandas", *, level: float = 0.95) -> Any:
        """The table of parameters as a data frame, with a row for each.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, optional
            The frame's library. The column ``parameter`` is the index of a pandas frame.
        level : float, optional
            The confidence level of the limits.

        Returns
        -------
        data frame
            ``estimate`` and ``stderr``; ``z`` and ``p`` against zero, where that is inside the
            domain; Wald's limits ``low`` and ``high``; the ``ratio`` of a coefficient on a log or
            logit link, with ``ratio_low`` and ``ratio_high``; and a ``note``, such as "fixed".

        Examples
        --------
        >>> from phstats import phn
        >>> table = phn.fit(phn.rvs(0.5, size=500, random_state=2)).to_frame()
        >>> bool(table.loc["beta", "low"] < 0.5 < table.loc["beta", "high"])
        True
        """
        table = parameter_table(self._fitted, level)
        return frame({key: column[0] for key, column in table.items()}, backend, "parameter")

    def cov_frame(self, backend: Any = "pandas") -> Any:
        """`cov` as a data frame, with the parameters' names on its rows and columns."""
        names, label = list(self.params), "parameter"
        while label in names:
            label += "_"
        return frame({label: names, **dict(zip(names, self.cov.T.copy()))}, backend, label)

    def wald_test(self, contrast: Any, value: ArrayLike = 0.0) -> Significance:
        """Test that linear combinations of the parameters have given values, all at once.

        Parameters
        ----------
        contrast : str, mapping, list or array_like
            A parameter's name, a mapping from names to weights, or a list of these. A matrix has a
            column for each of `params`.
        value : float or array_like, optional
            What the combinations equal under the null hypothesis.

        Returns
        -------
        Significance
            A chi-square test. It rests on `cov`, so it is robust where the errors are.

        Examples
        --------
        >>> from phstats import bphn
        >>> result = bphn.fit(bphn.rvs(1, 1, 0.5, size=300, random_state=2))
        >>> result.wald_test({"scale1": 1, "scale2": -1}).pvalue > 0.05
        True
        """
        return wald_test(self._fitted, contrast, value)

    def wald_test_terms(self) -> TermTests:
        """Test each term of a regression: that all its coefficients are zero, given the others.

        Without a formula, each covariate is a term. The result maps the terms to their tests,
        prints as a table and has ``to_frame``. A term with no valid errors has a NaN statistic.
        """
        return TermTests(self._fitted)

    def fisher_information(self) -> Array:
        """The expected information in the whole sample, on the parameters in `free`.

        It needs complete data with no covariates: otherwise it would depend on how the censoring
        arose. `cov` is the inverse of the observed information, and is there for every fit.
        """
        fitted, sample = self._fitted, self._fitted.sample
        if sample.status is not None or sample.entry is not None or fitted.model.predictors:
            raise ValueError(
                "The expected information needs complete, untruncated data with no covariates. "
                "`cov` is the inverse of the observed information."
            )
        return self.nobs * fitted.model.expected_information(self._joint, fitted.spec.fixed)

    def confint(
        self,
        level: float = 0.95,
        method: str | None = None,
        *,
        of: Any = None,
        exog: Any = None,
        rng: Any = None,
    ) -> Any:
        """Confidence intervals.

        Parameters
        ----------
        level : float, optional
            The confidence level.
        method : {"profile", "wald", "bootstrap"}, optional
            The profile likelihood is the default for maximum likelihood, and is refused for other
            methods, whose default is Wald's interval from their sandwich errors. Wald intervals of
            positive parameters are taken on the log scale. "bootstrap" is the percentile interval
            of `bootstrap`, and the default for scipy's estimators, which have no errors.
        of : str, callable, list or mapping, optional
            What to bound: a parameter's name; "kendall_tau", "spearman_rho", "medial_correlation",
            "lower_tail" or "upper_tail"; a smooth function of the frozen distribution that returns
            a number or an array; or several of these. The default is every parameter.
        exog : array_like, optional
            For a regression, the covariates of the distribution that a function is given.
        rng : int or Generator, optional
            Seeds the bootstrap.

        Returns
        -------
        dict or tuple
            ``(low, high)`` by name, or alone if `of` is one function. Where the profile stays flat
            up to an edge, that limit is the end of the parameter's domain, such as 0 or inf. A
            limit is NaN where the method has no valid answer, as Wald's has none at an edge.

        Examples
        --------
        >>> from phstats import bphn
        >>> result = bphn.fit(bphn.rvs(0.5, 1.2, 0.5, size=300, random_state=2))
        >>> low, high = result.confint(of="kendall_tau")["kendall_tau"]
        >>> low < 0.5 < high
        True
        >>> low, high = result.confint(of=lambda dist: dist.marginal(0).ppf(0.99))
        """
        self._fitted.require_success()
        quantities = read_quantities(self._fitted, of, exog)
        if method == "bootstrap" or (method is None and self._fitted.spec.external):
            level, resamples = read_level(level), bootstrap(self._fitted, Schedule(999, rng))
            warn_of_failures(resamples.n_failed, stacklevel=2)
            return resamples.confint(level, of=of, exog=exog)
        found = {
            label: tuple(map(quantities[label].shaped, limits[0].T))
            for label, limits in intervals(self._fitted, quantities, level, method).items()
        }
        return next(iter(found.values())) if callable(of) else found

    def profile(self, name: str) -> tuple[Array, Array]:
        """Values of a parameter across its 99.5% interval, and the profile log-likelihood there."""
        return profile_curve(self._fitted, name)

    def return_level(
        self,
        period: ArrayLike,
        level: float = 0.95,
        method: str | None = None,
        *,
        exog: Any = None,
        rng: Any = None,
    ) -> tuple[Any, Any, Any]:
        """The value that is exceeded once in `period` observations, on average, with its interval.

        Parameters
        ----------
        period : array_like
            Return periods, each above 1. For annual maxima they are in years.
        level, method, exog, rng : optional
            As in `confint`.

        Returns
        -------
        estimate, low, high : float or ndarray

        Notes
        -----
        For minima, ask `confint` for ``of=lambda dist: dist.ppf(1 / period)``.
        """
        if self._fitted.model.dim > 1:
            raise ValueError("Return levels are for a univariate fit. See `confint` for others.")
        periods = as_float(period, "period")
        if not np.all((periods > 1) & (periods < np.inf)):
            raise ValueError(f"`period` must be finite and above 1, not {period!r}.")
        limits = self.confint(
            level, method, of=lambda dist: dist.isf(1 / periods), exog=exog, rng=rng
        )
        return self.predict(exog).isf(1 / periods), *limits

    def bootstrap(
        self,
        n_resamples: int = 999,
        *,
        kind: str | None = None,
        left: Any = None,
        right: Any = None,
        rng: Any = None,
        workers: Workers = 1,
        progress: bool | None = None,
    ) -> Bootstrap:
        """Refit resamples by this fit's own method, for standard errors and intervals.

        Parameters
        ----------
        n_resamples : int, optional
            The number of resamples.
        kind : {"parametric", "rows"}, optional
            Draw from the fitted model, at the same covariates, entry times and missing entries; or
            draw the data's rows with replacement. The default is parametric, except for data that
            cannot be simulated: intervals, a truncated joint model, and censoring on both sides
            at unknown limits.
        left, right : float or array_like, optional
            Known censoring limits of parametric resamples, in the forms that `sur_tobit` takes,
            and infinite for none. A Tobit fit has its own. Without them, a censored entry keeps its
            limit and the others draw theirs from the reverse Kaplan-Meier estimate.
        rng : int or Generator, optional
            One seed gives the same result with any `workers`.
        workers : int or map-like callable, optional
            A number of processes, -1 for all cores, or a function such as ``executor.map`` or a
            Dask ``client.map``. With 1, the work runs on threads in this process.
        progress : bool, optional
            Show a progress bar. By default long work shows one in a terminal or a notebook, if tqdm
            is installed.

        Returns
        -------
        Bootstrap
            Resamples that end at an edge stay in it, and failures are counted.

        Warns
        -----
        FitWarning
            If some resamples cannot be fitted.

        Examples
        --------
        >>> from phstats import phn
        >>> result = phn.fit(phn.rvs(0.5, size=300, random_state=1))
        >>> low, high = result.bootstrap(199, rng=1).confint(of=lambda dist: dist.ppf(0.9))
        >>> bool(low < phn.ppf(0.9, 0.5) < high)
        True
        """
        schedule = Schedule(n_resamples, rng, workers, progress)
        resamples = bootstrap(self._fitted, schedule, kind, left, right)
        warn_of_failures(resamples.n_failed, stacklevel=2)
        return resamples

    def goodness_of_fit(
        self,
        n_resamples: int = 999,
        *,
        left: Any = None,
        right: Any = None,
        rng: Any = None,
        workers: Workers = 1,
        progress: bool | None = None,
    ) -> Significance:
        """Test whether the data came from this family, margins and dependence together.

        Parameters
        ----------
        n_resamples, left, right, rng, workers, progress : optional
            As in `bootstrap`. The resamples are parametric, and each is refitted. Data that cannot
            be simulated are refused.

        Returns
        -------
        Significance
            It has the ``statistic`` and its ``pvalue``.

        Notes
        -----
        Under the model, a component's probability transform U is uniform, and so is another's, V,
        given what was recorded of the first; and they are independent. The statistic adds three
        Anderson-Darling distances, for U, for V and for their dependence, and averages over ordered
        pairs. For one response it is the distance of U alone. A censored entry is spread evenly
        over the values that its transform could take, so any censoring that is independent of the
        responses leaves the statistic centred. The integrals are sums on a fixed grid.

        Examples
        --------
        >>> from phstats import bphn, bpn
        >>> x = bpn.rvs(1, 1, 0.5, size=200, random_state=1)
        >>> bphn.fit(x, fixed={"alpha1": 1, "alpha2": 1}).goodness_of_fit(99, rng=1).pvalue
        0.01
        """
        test = goodness_of_fit(
            self._fitted, Schedule(n_resamples, rng, workers, progress), left, right
        )
        warn_of_failures(test.n_failed, stacklevel=2)
        return test

    def plot(self, *, exog: Any = None, log: bool | None = None, figure: Any = None) -> Any:
        """Draw the fit against its data, and return the figure. See `phstats.plotting.panel`."""
        return panel(self, exog=exog, log=log, figure=figure)
