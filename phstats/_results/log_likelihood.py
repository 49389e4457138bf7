"""The log-likelihood as a function of the parameters that users know."""

from functools import cached_property
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float, by_name
from .._data.sample import Sample
from .._estimation.estimate import trial_arithmetic
from .._estimation.likelihood.assembly import as_columns, jacobian, pull_back
from .._estimation.likelihood.likelihood import Likelihood
from .._estimation.model.specification import Specification
from .._numerics.jet import Array, Jet, Value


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
        origins = {names.loc: np.zeros((1, 1)) for names in spec.model.names}
        self._likelihood = Likelihood(spec, sample, origins, spec.model.dependence)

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
        flat = points.reshape(int(np.prod(points.shape[:-1])), size)
        found = np.full((len(flat), *[size] * order), np.nan if order else -np.inf)
        with trial_arithmetic():
            rows = np.flatnonzero(self._admits(flat))
            if len(rows):
                value, wanted = self._derivatives(flat[rows], order)
                possible = value > -np.inf
                found[rows[possible]] = wanted[possible]
        return found.reshape(points.shape[:-1] + found.shape[1:])[()]

    @cached_property
    def _domain(self) -> Array:
        """The least and the greatest value of each parameter."""
        own = [self._spec.model.parameters[name] for name in self.names]
        ends, closed = np.array([(p.low, p.high) for p in own]), [p.closed for p in own]
        return np.where(closed, ends, np.nextafter(ends, ends[..., ::-1])).reshape(-1, 2).T

    def _admits(self, points: Array) -> Array:
        low, high = self._domain
        return ((points >= low) & (points <= high)).all(axis=1)

    def _derivatives(self, points: Array, order: int) -> tuple[Array, Array]:
        """The value, and the derivative of some `order`."""
        samples, columns = np.zeros(len(points), int), list(points.T[..., None])
        if order:
            columns = [Jet.variable(column, i) for i, column in enumerate(columns)]
        working = self._working(columns)
        table = as_columns(working, len(points))
        if not order:
            return (values := self._likelihood.values(table, samples)), values
        sums = self._likelihood.sums(table, samples, order)
        if order == 2:
            return sums.value, pull_back(sums, working, len(working)).hessian
        return sums.value, (sums.gradient[:, None] @ jacobian(working, *points.shape))[:, 0]

    @cached_property
    def _inverse_bases(self) -> dict[tuple[str, ...], list[list[float]]]:
        return {names: np.linalg.inv(basis).tolist() for names, basis in self._spec.bases.items()}

    def _working(self, columns: list[Value]) -> list[Value]:
        """The free parameters as the likelihood takes them."""
        spec = self._spec
        values = spec.model.reported({**spec.fixed, **dict(zip(self.names, columns))}, sign=-1.0)
        values |= {names.scale: np.log(values[names.scale]) for names in spec.model.groups}
        for names, inverse in self._inverse_bases.items():
            own = [values[name] for name in names]
            values |= {n: sum(map(mul, own, row)) for n, row in zip(names, inverse)}
        return [values[name] for name in self.names]
