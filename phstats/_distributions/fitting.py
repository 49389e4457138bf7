"""The ``fit`` and ``fit_many`` methods of joint families and distributions."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from .._data.labels import Labels
from .._data.sample import Sample
from .._estimation.model.model import Model
from .._estimation.model.specification import Specification
from .._inference.fitted import Family, Fitted
from .._inference.fitting import prepare, run
from .._inference.messages import warn
from .._results.result import FitResult
from .._results.stack import FitResults


class JointFitting:
    def _subject(self, x: Any) -> tuple[Any, Model, Mapping[str, float] | None]:
        """The family to fit to `x`, its model, and any start of its own."""
        raise NotImplementedError

    def _prepare(self, x: Any, **options: Any) -> tuple[Family, Specification, Sample, Labels]:
        family, model, own_start = self._subject(x)
        family._check_options(options)
        own = {"other_start": own_start, "bare_copula": family._is_bare_copula}
        return family, *prepare(model, x, **own, **options)

    def _fit(self, x: Any, rng: Any = None, **options: Any) -> Fitted:
        fitted = run(*self._prepare(x, **options), rng)
        warn(fitted.estimates)
        return fitted

    def fit(
        self,
        x: Any,
        *,
        fixed: Mapping[str, float] | None = None,
        start: Mapping[str, float] | None = None,
        method: str = "ml",
        weights: ArrayLike | None = None,
        nan_policy: str = "raise",
        censored: ArrayLike | None = None,
        event: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        entry: ArrayLike | None = None,
        at_risk: ArrayLike | None = None,
        cutoff: ArrayLike | None = None,
        exog: Any = None,
        effect: str | None = None,
        on: Mapping[str, Any] | None = None,
        shared: bool | Sequence[str] = False,
        cluster: Any = None,
        cov_type: str | None = None,
        rng: Any = None,
    ) -> FitResult:
        """Fit the family to data. A frozen distribution's parameters are one more start.

        Parameters
        ----------
        x : array_like or data frame, shape (n, d)
            The data. A data frame's column names label the results.
        fixed : mapping, optional
            Values at which to hold parameters, by their names in the result.
        start : mapping, optional
            One more start, for some or all parameters. Naming a parameter that is held by default,
            such as the loc of a lifetime, frees it.
        method : {"ml", "two-stage", "augmented", "ranks"}, optional
            Maximum likelihood; or each margin alone and then the copula, with sandwich errors; or
            the same with the censored values drawn by stochastic EM. A copula alone
            takes "ranks", for raw data with no model for their margins.
        weights : array_like, shape (n,), optional
            Whole numbers are frequencies: a row of weight 2 counts as two rows. Others are sampling
            weights, and make the errors robust.
        nan_policy : {"raise", "omit", "marginal"}, optional
            Refuse missing values, drop their rows, or keep what was observed of those rows.
        censored : array_like, shaped like x, optional
            0 or False for observed, 1 or True for right-censored, and -1 for left-censored.
        event : array_like, shaped like x, optional
            In place of `censored`: 1 or True for observed, and 0 or False for right-censored.
        upper : array_like, shaped like x, optional
            Makes an entry the interval ``(x, upper]``. It is NaN elsewhere.
        entry : array_like, shaped like x, optional
            Left truncation: the row is in the sample only because each component passed its entry
            time. It is -inf for none, and may be one number for each component.
        at_risk : array_like, shaped like x, optional
            The start of a risk interval ``(at_risk, x]``, for recurrent events or covariates that
            change over time. Unlike `entry`, it says nothing about a frailty. It is -inf for none.
        cutoff : array_like, shaped like x, optional
            Right truncation: the row is in the sample only because each component was at most its
            cutoff. It is inf for none.
        exog : array_like, data frame or mapping of columns, or a list of these, optional
            Covariates, of shape (n, k), for all margins or for each. A margin's own parameter is
            the intercept, and a constant column is taken as that intercept.
        effect : {"location", "scale", "hazard"}, optional
            Covariates add to loc (the default on the real line), or multiply the scale (accelerated
            failure time, the default otherwise) or the hazard by the exponential of their sum.
        on : mapping, optional
            Covariates for any parameter, in the forms of `exog`: ``{"c": covariates}``. They act
            through the parameter's link, and their coefficients are named like ``"c:age"``.
        shared : bool or list of str, optional
            Give all margins one set of parameters and coefficients, or share only those named.
        cluster : array_like, shape (n,), optional
            Labels of any type. Rows with one label may depend on each other.
        cov_type : {"information", "robust"}, optional
            The inverse of the observed information, or the sandwich. The sandwich is the default
            with `cluster` or with weights that are not whole numbers.
        rng : int or Generator, optional
            Seeds the augmented method.

        Returns
        -------
        FitResult

        Warns
        -----
        FitWarning
            If the fit fails, ends at an edge or cannot identify a parameter.

        Examples
        --------
        >>> import numpy as np
        >>> from phstats import bphn
        >>> x = bphn.rvs(0.5, 1.2, 0.6, size=400, random_state=3)
        >>> result = bphn.fit(np.minimum(x, 1.5), censored=x > 1.5)
        >>> abs(result.params["alpha"] - 0.6) < 2 * result.stderr["alpha"]
        True
        """
        arguments = {name: given for name, given in locals().items() if name != "self"}
        return FitResult(self._fit(**arguments))

    def fit_many(self, samples: ArrayLike, **options: Any) -> FitResults:
        """Fit each of a stack of samples, in shared array operations.

        Parameters
        ----------
        samples : array_like, shape (B, n, d)
            The samples. Pad shorter ones with NaN, and pass ``nan_policy="omit"``.
        **options
            As for `fit`. An array has a first axis for the samples, or is common to all.

        Returns
        -------
        FitResults
        """
        return FitResults(self._fit(samples, stacked=True, argument="samples", **options))
