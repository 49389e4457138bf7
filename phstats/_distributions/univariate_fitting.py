"""The ``fit`` and ``fit_many`` methods of univariate laws, which take scipy's arguments too."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._data.labels import Labels
from .._data.sample import Sample
from .._dependence.names import read_cluster_dependence
from .._estimation.model.model import Model
from .._estimation.model.specification import Specification
from .._estimation.solver.diagnosis import Termination
from .._inference.fitted import Fitted
from .._inference.fitting import prepare, run
from .._inference.messages import warn
from .._joint.joint import Joint
from .._margins import scipy_internals
from .._margins.law import Law
from .._results.result import FitResult
from .._results.stack import FitResults

_CENSORING = {"censored", "event", "upper", "entry", "at_risk", "cutoff"}
#: With none of these, a call means what it does in scipy.
_BEYOND_SCIPY = {*_CENSORING, "exog", "on", "cluster"}
_BY_ROW = {*_BEYOND_SCIPY, "weights"}
_OPTIONS = {*_BY_ROW, "nan_policy", "effect", "shared", "cov_type", "frailty", "copula"}


class UnivariateFitting:
    name: str
    _law: Law

    @cached_property
    def _model(self) -> Model:
        return Model.univariate(self._law)

    def _distribution(self, joint: Joint, columns: Any = None) -> Any:
        raise NotImplementedError

    def _arguments(self, joint: Joint) -> tuple[float, ...]:
        return tuple(map(np.float64, self._model.values(joint).values()))

    def fit(self, x: Any = None, *guesses: float, **options: Any) -> FitResult:
        """Fit the law to data.

        As in scipy, loc is free unless it is held. With censoring, truncation, covariates or
        clusters, a law whose support starts at 0 holds it there, unless a start names it.

        Parameters
        ----------
        x : array_like or scipy.stats.CensoredData
            The data, with one axis. scipy's name for it, ``data``, serves too.
        *guesses : float, optional
            Starting values for the shapes.
        **options
            Those of `JointFamily.fit`: ``fixed``, ``start``, ``weights``, ``nan_policy``,
            ``censored``, ``event``, ``upper``, ``entry``, ``at_risk``, ``cutoff``, ``exog``,
            ``effect``, ``on``, ``cluster`` and ``cov_type``. With ``cluster``, a ``frailty`` or a
            ``copula``, named as in `frailty_copula`, joins the members of each cluster. Also
            scipy's: the starts ``loc`` and ``scale``; ``floc``, ``fscale``, ``f0``, ``fbeta``,
            ``fix_beta`` and the like; ``method`` ("MLE" or "MM") and ``optimizer``. The last two
            hand complete data to scipy's own estimator.

        Returns
        -------
        FitResult
            It unpacks to the shapes, loc and scale.
        """
        return FitResult(self._fit(options.pop("data", x), guesses, options))

    def fit_many(self, samples: ArrayLike, *guesses: float, **options: Any) -> FitResults:
        """Fit each row of `samples`, in shared array operations. The options are those of `fit`."""
        return FitResults(self._fit(samples, guesses, options, stacked=True, argument="samples"))

    def _prepare(
        self,
        x: Any,
        guesses: Sequence[float],
        options: dict[str, Any],
        lifetime: bool = False,
        **layout: Any,
    ) -> tuple[Specification, Sample, Labels]:
        if x is None:
            raise TypeError("`fit` needs data.")
        fixed, start = _read_scipy_parameters(self._model.order, guesses, options)
        if unknown := sorted(options.keys() - _OPTIONS):
            raise TypeError(f"Unknown arguments: {unknown}.")
        given = {name for name, value in options.items() if value is not None}
        if "cluster" not in given and (joining := sorted(given & {"frailty", "copula"})):
            raise ValueError(f"`{joining[0]}` joins the rows of a cluster, so it needs `cluster`.")
        frailty, copula = options.pop("frailty", None), options.pop("copula", None)
        if given & {"frailty", "copula"}:
            options["join"] = partial(read_cluster_dependence, frailty, copula)
        options["scipy_call"] = not (lifetime or given & _BEYOND_SCIPY)
        if isinstance(x, stats.CensoredData):
            if clash := sorted(given & _BY_ROW):
                raise ValueError(
                    f"`CensoredData` does not keep the order of its rows, so it cannot go with "
                    f"{clash}. Pass an array with `censored=` and `upper=`."
                )
            x, options["censored"], options["upper"] = scipy_internals.censored_columns(x)
        return prepare(self._model, x, fixed=fixed, start=start, **layout, **options)

    def _fit(
        self, x: Any, guesses: Sequence[float], options: dict[str, Any], **layout: Any
    ) -> Fitted:
        method, optimizer = options.pop("method", "ml"), options.pop("optimizer", None)
        if str(method).lower() not in ("ml", "mle", "mm"):
            raise ValueError(f"`method` must be 'ml', 'MLE' or 'MM' for one law, not {method!r}.")
        spec, sample, labels = self._prepare(x, guesses, options, **layout)
        by_moments = method.lower() == "mm"
        fitted = None if by_moments else run(self, spec, sample, labels)
        if by_moments or optimizer is not None:
            if any(part is not None for name, part in vars(sample).items() if name != "x"):
                raise ValueError("`method='MM'` and `optimizer` need complete, unweighted data.")
            fixed, start = dict(spec.fixed), dict(spec.starts[0] if spec.starts else {})
            external = partial(_scipy_fit, self, fixed, start, by_moments, optimizer)
            spec = replace(spec, method="MM" if by_moments else "optimizer", external=external)
            fitted = _settle(run(self, spec, sample, labels), fitted)
        assert fitted
        warn(fitted.estimates)
        return fitted


def _read_scipy_parameters(
    names: Sequence[str], guesses: Sequence[float], options: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Take out of `options` every way to hold or to start a parameter."""
    if len(guesses) > len(names) - 2:
        raise TypeError(f"Too many positional guesses: the shapes are {list(names[:-2])}.")
    fixed, start = (options.pop(argument, None) for argument in ("fixed", "start"))
    for argument, given in (("fixed", fixed), ("start", start)):
        if given is not None and not hasattr(given, "items"):
            raise TypeError(f"`{argument}` must map names to values, but got {given!r}.")
    fixed, start = (dict(() if given is None else given.items()) for given in (fixed, start))
    start |= zip(names, guesses)
    start |= {name: value for name in names[-2:] if (value := options.pop(name, None)) is not None}
    for i, name in enumerate(names):
        keys = [f"f{name}"] + [f"f{i}", f"fix_{name}"] * (i < len(names) - 2)
        values = [value for key in keys if (value := options.pop(key, None)) is not None]
        if len(values) + (name in fixed) > 1:
            raise ValueError(f"`{name}` is fixed more than once.")
        fixed |= zip([name], values)
    return fixed, start


def _scipy_fit(law: Any, fixed: Any, start: Any, by_moments: bool, optimizer: Any, x: Any) -> Any:
    """scipy's generic estimator, started from the maximum of the likelihood."""
    first = run(law, *prepare(law._model, x, fixed=fixed, scipy_call=True)).values | start
    *shapes, loc, scale = first.values()
    options = {f"f{name}": value for name, value in fixed.items()}
    options |= {"optimizer": optimizer} if optimizer is not None else {}
    method = "MM" if by_moments else "MLE"
    return stats.rv_continuous.fit(law, x, *shapes, loc=loc, scale=scale, method=method, **options)


def _settle(external: Fitted, maximum: Fitted | None) -> Fitted:
    """An optimizer that reaches the maximum gets its errors. One that does not has failed."""
    if maximum is None:
        return external
    best = maximum.estimates
    short = ~(external.estimates.loglik > best.loglik - 1e-3) | ~best.success
    external.estimates.termination[short] = Termination.NOT_CONVERGED
    return external if short.any() else maximum
