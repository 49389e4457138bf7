"""The log-likelihood as a function of the parameters that users know."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float, by_name
from .._data.sample import Sample
from .._estimation.estimate import trial_arithmetic
from .._estimation.likelihood.likelihood import Likelihood
from .._estimation.model.specification import Specification
from .._numerics.jet import Array


class LogLikelihood:
    """A model's log-likelihood on data that were checked and planned once.

    `likelihood` and `FitResult.likelihood` make one. Call it with the free parameters on the last
    axis of an array that has any leading axes, or by name. It is -inf where they are outside their
    domain, and its derivatives are NaN there. It can be pickled, and called from many threads.

    Attributes
    ----------
    names : tuple of str
        The free parameters, as a fit reports them.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import likelihood
    >>> ll = likelihood(stats.expon, [1, 2, 5], censored=[0, 0, 1])
    >>> ll.names, ll([[4], [-1]]).round(3), ll.gradient([4])
    (('scale',), array([-4.773,   -inf]), array([0.]))
    """

    def __init__(self, spec: Specification, sample: Sample) -> None:
        self.names, self._spec, self._sample = spec.free, spec, sample
        # With the covariates as they were given, all but the scales are their own working values.
        predictors = tuple(
            p if p.parameter in spec.fixed else p._replace(centre=(0.0,) * len(p.centre))
            for p in spec.model.predictors
        )
        model = replace(spec.model, predictors=predictors)
        origins = {names.loc: np.zeros((1, 1)) for names in model.names}
        raw = replace(spec, model=model, bases={})
        self._likelihood = Likelihood(raw, sample, origins, model.dependence)
        self._scales = np.isin(self.names, [names.scale for names in model.names])
        own = [model.parameters[name] for name in self.names]
        ends, closed = np.array([(p.low, p.high) for p in own]), [p.closed for p in own]
        self._domain = np.where(closed, ends, np.nextafter(ends, ends[..., ::-1])).reshape(-1, 2).T

    def __repr__(self) -> str:
        return f"<log-likelihood of {self._spec.model.name} in {', '.join(self.names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._spec, self._sample)

    def __call__(self, p: ArrayLike) -> Any:
        """The log-likelihood, shaped like the leading axes of `p`."""
        return self._evaluate(p, 0)

    def gradient(self, p: ArrayLike) -> Array:
        """The score, shaped like `p`."""
        return self._evaluate(p, 1)

    def hessian(self, p: ArrayLike) -> Array:
        """The second derivatives, with one more axis than `p`."""
        return self._evaluate(p, 2)

    def _evaluate(self, p: Any, order: int) -> Any:
        named = None if isinstance(p, np.ndarray) else by_name(p, self.names, "p")
        points, size = as_float(p, "p") if named is None else named, len(self.names)
        if points.shape[-1:] != (size,):
            raise ValueError(
                f"`p` must have {', '.join(self.names)} on its last axis, but its shape is "
                f"{points.shape}."
            )
        flat, (low, high) = points.reshape(math.prod(points.shape[:-1]), size), self._domain
        found = np.full((len(flat), *[size] * order), np.nan if order else -np.inf)
        if len(rows := np.flatnonzero(((flat >= low) & (flat <= high)).all(axis=1))):
            with trial_arithmetic():
                sums = self._sums(flat[rows], order)
            possible = sums[0] > -np.inf
            found[rows[possible]] = sums[order][possible]
        return found.reshape(points.shape[:-1] + found.shape[1:])[()]

    def _sums(self, points: Array, order: int) -> Sequence[Array]:
        """The value, and its derivatives up to some `order`."""
        working, samples = (
            np.where(self._scales, np.log(points), points),
            np.zeros(len(points), int),
        )
        if not order:
            return [self._likelihood.values(working, samples)]
        value, gradient, hessian = self._likelihood.sums(working, samples, order)
        units = np.where(self._scales, points, 1.0)
        if order == 2:
            hessian = hessian - np.diag(self._scales) * gradient[:, None]
            hessian = hessian / units[:, None] / units[..., None]
        return value, gradient / units, hessian
