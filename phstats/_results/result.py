"""The result of one fit."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .._data.frames import index_of
from .._estimation.estimate import trial_arithmetic
from .._inference.clusters.history import in_cluster
from .._inference.intervals.intervals import read_level
from .._inference.reporting.summary import limit_laws
from .._inference.reporting.tables import read_only
from .._inference.resampling.bootstrap import Bootstrap, bootstrap
from .._inference.resampling.goodness import goodness_of_fit
from .._inference.resampling.replicate import Schedule
from .._inference.resampling.significance import Significance
from .._inference.resampling.workers import Workers
from .._joint.joint import Joint
from .._numerics.jet import Array
from .confidence import Confidence
from .frailties import Frailties
from .log_likelihood import LogLikelihood
from .reports import Reports


class FitResult(Confidence, Reports, Sequence[Any]):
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
        model = fitted.model
        return fitted.joint() if model.predictors_of(None) else model.joint(fitted.values)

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
        from .._inference.storage.fits import save  # on first use, like `load`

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
        fitted, own_rows = self._fitted, exog is None and not on
        joint = fitted.joint(exog, on, missing=own_rows)
        if cluster is not None:
            with trial_arithmetic():
                joint = in_cluster(fitted, joint, cluster)
        dist = fitted.distribution(joint)
        if joint.shape:
            index, kept = fitted.labels.index, fitted.labels.kept
            index = index if index is None or kept is None else index[kept]
            dist._index = index if own_rows else index_of(exog)
        return dist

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
        return bootstrap(self._fitted, schedule, kind, left, right)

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
        schedule = Schedule(n_resamples, rng, workers, progress)
        return goodness_of_fit(self._fitted, schedule, left, right)

    def plot(self, *, exog: Any = None, log: bool | None = None, figure: Any = None) -> Any:
        """Draw the fit against its data, and return the figure. See `phstats.plotting.panel`."""
        from ..plotting import panel  # on first use

        return panel(self, exog=exog, log=log, figure=figure)
