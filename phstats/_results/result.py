"""The result of one fit."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_flag, as_float
from .._estimation.estimate import trial_arithmetic
from .._inference.clusters.history import in_cluster
from .._inference.intervals.intervals import intervals, profile_curve, read_level, read_method
from .._inference.intervals.prediction import evaluator, functional, predictions, read_at
from .._inference.quantities.functionals import CovariateRows, read_quantities
from .._inference.reporting.summary import limit_laws
from .._inference.reporting.tables import read_only
from .._inference.resampling.bootstrap import Bootstrap, bootstrap
from .._inference.resampling.calibration import calibrated_intervals
from .._inference.resampling.goodness import goodness_of_fit
from .._inference.resampling.replicate import Schedule, warn_of_failures
from .._inference.resampling.significance import Significance
from .._inference.resampling.workers import Workers
from .._inference.storage.fits import save
from .._joint.joint import Joint
from .._joint.measures import MEASURES
from .._numerics.jet import Array
from ..plotting import panel
from .estimate import Estimate, keys_of
from .frailties import Frailties
from .log_likelihood import LogLikelihood
from .reports import Reports


def _schedule(method: str, n_resamples: int | None, rng: Any) -> Schedule:
    usual = 399 if method == "calibrated" else 999
    return Schedule(usual if n_resamples is None else n_resamples, rng)


class FitResult(Reports, Sequence[Any]):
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
        if fitted.model.clustered and not fitted.model.dependence.is_copula:
            raise TypeError("A frailty changes the law, so this does not unpack. Use `dist`.")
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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, its estimates and their covariance to a JSON file, for `load`.

        The file holds no rows of data. A fit that `load` could not restore is refused, and a
        failure leaves any earlier file as it was.
        """
        save(self._fitted, path)

    def predict(self, exog: Any = None, *, on: Any = None, cluster: Any = None) -> Any:
        """The frozen distribution at given covariates.

        Parameters
        ----------
        exog : array_like, data frame, mapping or list of these, optional
            Covariates in the form that the fit had. Named columns are matched by name. The default
            is the rows that were fitted.
        on : mapping, optional
            New covariates for the fit's ``on``, where `exog` does not have them by name.
        cluster : label or array_like of labels, optional
            For long data with a frailty or a copula: the fitted cluster that the new members join,
            or one for each. The law is then given that cluster's data. By default, each member is
            in a new cluster.

        Returns
        -------
        frozen distribution
            It has a set of parameters for each row of `exog`, so its ``mean``, ``sf``, quantiles
            and conditionals have a first axis for the rows.
        """
        joint = self._fitted.joint(exog, on, missing=exog is None and not on)
        if cluster is not None:
            with trial_arithmetic():
                joint = in_cluster(self._fitted, joint, cluster)
        return self._fitted.distribution(joint)

    def predict_frailty(self, level: float | None = None) -> Any:
        """The mean of each cluster's frailty, given its data.

        Parameters
        ----------
        level : float, optional
            The probability in each frailty's interval. For long data the default is 0.95.

        Returns
        -------
        Frailties or ndarray
            A mapping from the clusters' labels, with the arrays ``value``, ``low`` and ``high``,
            and ``to_frame``. Wide data with no `level` give the array of means alone, which is NaN
            for a row that was left out.
        """
        fitted = self._fitted
        fitted.require_success()
        if fitted.model.dependence.is_copula:
            raise ValueError(
                f"`{fitted.model.name}` has no frailty. For one, use `frailty_copula`, or fit with "
                "`cluster` and `frailty`."
            )
        found = Frailties(fitted, read_level(0.95 if level is None else level))
        return found if fitted.model.clustered or level is not None else np.array(found)

    def fisher_information(self) -> Array:
        """The expected information in the whole sample, on the parameters in `free`.

        It needs complete data with no covariates: otherwise it would depend on how the censoring
        arose. `cov` is the inverse of the observed information, and is there for every fit.
        """
        fitted, sample = self._fitted, self._fitted.sample
        recorded = sample.status, sample.entry, sample.at_risk, sample.cutoff, sample.cluster
        if fitted.model.predictors or any(part is not None for part in recorded):
            raise ValueError(
                "The expected information needs complete, untruncated data with no covariates or "
                "clusters. `cov` is the inverse of the observed information."
            )
        return self.nobs * fitted.model.expected_information(self._joint, fitted.spec.fixed)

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
        quantities, method = read_quantities(fitted, of, exog, on), read_method(fitted, method)
        level, schedule = read_level(level), _schedule(method, n_resamples, rng)
        if method == "bootstrap":
            resamples = bootstrap(fitted, schedule)
            warn_of_failures(resamples.n_failed)
            return resamples.confint(level, of=of, exog=exog, on=on)
        if method == "calibrated":
            limits = calibrated_intervals(fitted, quantities, level, schedule)
        else:
            limits = intervals(fitted, quantities, level, method)
        found = {name: tuple(map(q.shaped, limits[name][0].T)) for name, q in quantities.items()}
        return next(iter(found.values())) if callable(of) else found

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
        if reference is None and contrast == "ratio":
            raise ValueError("A ratio needs `reference`, the covariates to compare with.")
        j = None if component is None or of in MEASURES else fitted.labels.position(component)
        sets = [
            CovariateRows.read(fitted, x, on, j)
            for x in ([exog] if reference is None else [exog, reference])
        ]
        if of in MEASURES and exog is None and not fitted.model.predictors_of(None):
            sets[0] = CovariateRows.centre(fitted)
        build = partial(functional, of, at, component)
        evaluate = evaluator(fitted, level, method, _schedule(method, n_resamples, rng))
        table = predictions(build, sets, average, contrast, evaluate, method != "wald")
        title = ("mean " if average else "") + getattr(of, "__name__", str(of))
        title = title if reference is None else f"{contrast} of {title}"
        rows = () if average else sets[0].shape
        if rows and exog is None and not on:
            table = np.array(list(map(fitted.labels.by_row, table)))
        keys = keys_of(table.shape[1:], table.shape[1 : 1 + len(rows)], at, fitted.labels.responses)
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
            draw the data's rows, or its clusters, with replacement. The default is parametric,
            except with ``cluster`` and for data that cannot be simulated: intervals, ``at_risk``,
            sampling weights, a truncated joint model, and censoring on both sides at unknown
            limits.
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
        warn_of_failures(resamples.n_failed)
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
        warn_of_failures(test.n_failed)
        return test

    def plot(self, *, exog: Any = None, log: bool | None = None, figure: Any = None) -> Any:
        """Draw the fit against its data, and return the figure. See `phstats.plotting.panel`."""
        return panel(self, exog=exog, log=log, figure=figure)
