"""The fields that the result of one fit and the result of a stack of fits share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .._inference.fitted import Fitted
from .._inference.intervals.wald import Moments, transformed
from .._inference.messages import describe, flagged
from .._inference.reporting.parameter_table import criteria
from .._inference.reporting.tables import FixedMapping, Printed
from .._numerics.jet import Array


class Fields(Printed):
    """Each field is a number for one fit, and an array for many."""

    _fitted: Fitted

    def __init__(self, fitted: Fitted) -> None:
        vars(self)["_fitted"] = fitted

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A fit's result cannot be changed.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("A fit's result cannot be changed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitted,)

    def _field(self, by_sample: Array) -> Any:
        raise NotImplementedError

    def _by_name(self, table: Array) -> Mapping[str, Any]:
        return FixedMapping({name: self._field(x) for name, x in self._fitted.named(table).items()})

    @cached_property
    def _reported(self) -> Moments:
        return transformed(self._fitted, self._fitted.model.reported)

    @property
    def params(self) -> Mapping[str, Any]:
        """The estimates by name, held parameters too."""
        values = self._fitted.model.reported(self._fitted.named(self._fitted.estimates.values))
        return FixedMapping({name: self._field(x) for name, x in values.items()})

    @property
    def stderr(self) -> Mapping[str, Any]:
        """Standard errors by name: 0 for a held parameter, and NaN where none is valid."""
        return self._by_name(self._reported.stderr)

    @property
    def cov(self) -> Array:
        """The covariance matrix of the estimates, in the order of `params`."""
        return self._field(self._reported.cov)

    @property
    def loglik(self) -> Any:
        """The log-likelihood of the whole model at the estimates."""
        return self._field(self._fitted.estimates.loglik)

    @property
    def aic(self) -> Any:
        """Akaike's information criterion. Every free parameter counts, also one at an edge."""
        return self._field(criteria(self._fitted)["AIC"])

    @property
    def bic(self) -> Any:
        """The Bayesian information criterion, with `nobs` for the sample size."""
        return self._field(criteria(self._fitted)["BIC"])

    @property
    def hqic(self) -> Any:
        """Hannan and Quinn's information criterion."""
        return self._field(criteria(self._fitted)["HQIC"])

    @property
    def nobs(self) -> Any:
        """The number of rows that were used, or the sum of their weights."""
        nobs = self._fitted.estimates.nobs
        whole = (nobs % 1 == 0).all() and nobs.max() < 1e18
        return self._field(nobs.astype(int) if whole else nobs)

    @property
    def success(self) -> Any:
        """Whether the estimates are a maximum. A maximum at an edge is a success."""
        return self._field(self._fitted.estimates.success)

    @property
    def method(self) -> str:
        """The method of the fit."""
        return "ranks" if self._fitted.spec.ranks else self._fitted.spec.method

    @property
    def free(self) -> tuple[str, ...]:
        """The names of the parameters that were estimated."""
        return self._fitted.spec.free

    def _each(self, function: Any) -> Any:
        found = (function(i) for i in range(self._fitted.sample.count))
        return self._field(np.fromiter(found, object))

    @cached_property
    def at_boundary(self) -> Any:
        """The names of the parameters at an edge, as a tuple."""
        return self._each(lambda i: flagged(self._fitted.spec, self._fitted.estimates.edge[i]))

    @cached_property
    def unidentified(self) -> Any:
        """The names of the parameters that the data cannot identify, as a tuple."""
        flags = self._fitted.estimates.unidentified
        return self._each(lambda i: flagged(self._fitted.spec, flags[i]))

    @cached_property
    def message(self) -> Any:
        """How the fit ended, and what that means, in plain words."""
        fitted = self._fitted
        if fitted.sample.count == 1:
            return self._each(lambda _: fitted.message)
        return self._each(lambda i: describe(fitted.spec, fitted.estimates, i))
