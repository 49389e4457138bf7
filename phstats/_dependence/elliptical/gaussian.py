"""The Gaussian copula, with a full correlation matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from ..._numerics import student
from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..._numerics.subsets import recompute
from ..dependence import Dependence, Given, Values
from ..entries import Logs
from ..independence import Independence
from ..pairwise import Pairwise, SummedCurvature
from . import regression
from .dense import DenseTerms
from .matrix import completed, is_positive_definite, least_eigenvalue, matrix_of, rho_names
from .orthant import from_independence
from .scores import scores
from .summed import summed_curvature
from .terms import by_kind, log_pair

RHO = Parameter(
    "rho",
    -1.0,
    1.0,
    search=(-1 + 1e-9, 1 - 1e-9),
    edges=(
        "the components tend to perfect negative dependence",
        "the components tend to perfect dependence",
    ),
)
#: A Hessian's condition number is about the inverse square of the matrix's least eigenvalue.
_NEARLY_SINGULAR = 1e-6


class GaussianCopula(Pairwise):
    """The t copula at 1 / df = 0. `theta` starts with the correlations 12, 13, ..., 23, ...."""

    name = "Gaussian copula"
    most_components = np.inf
    symmetric = True
    exchangeable = property(lambda self: self.dim == 2)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(replace(RHO, name=name) for name in rho_names(self.dim))

    def _split(self, theta: Values) -> tuple[Values, Value]:
        """The correlations, and 1 / df."""
        return theta, 0.0

    def admits(self, theta: Values) -> Value:
        return self.dim <= 2 or is_positive_definite(matrix_of(self._split(theta)[0]))

    def require(self, theta: Values) -> None:
        if not np.all(self.admits(theta)):
            least = least_eigenvalue(matrix_of(self._split(theta)[0])).min()
            raise ValueError(
                "`rho` is not a correlation matrix: it must be positive definite, but its least "
                f"eigenvalue is {least:.3g}."
            )

    def is_singular(self, theta: Values) -> Value:
        least = least_eigenvalue(matrix_of(self._split(theta)[0]))
        return self.dim > 2 and least < _NEARLY_SINGULAR

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        if len(components) == 1:
            return Independence(1), ()
        rho = dict(zip(combinations(range(self.dim), 2), theta))
        own = [rho[min(pair), max(pair)] for pair in combinations(components, 2)]
        return replace(self, dim=len(components)), [*own, *theta[len(rho) :]]

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        rho, s = self._split(theta)
        row = scores(H, observed, log_widths, logs, s)
        return by_kind(log_pair, row, *rho, s) if self.dim == 2 else DenseTerms(row, rho, s).total()

    def quick_box(
        self, start: Values | None, widths: Values, theta: Values
    ) -> tuple[Array, float] | None:
        rho, s = self._split(theta)
        if start is not None or self.dim > 2 or np.ndim(rho[0]) or not student.is_normal(s):
            return None
        h, k = np.broadcast_arrays(*(student.inverse(np.log(x), s) for x in widths))
        independent = np.expm1(-widths[0]) * np.expm1(-widths[1])
        return from_independence(h, k, np.arctanh(rho[0]), independent), 0.0

    def dense_probability(
        self, row: Sequence[Any], theta: Values, slopes: Sequence[Array], weights: Value
    ) -> tuple[Value, SummedCurvature]:
        (H, observed, log_widths, logs), (rho, s) = row, self._split(theta)
        terms = DenseTerms(scores(H, observed, log_widths, logs, s), rho, s)
        return summed_curvature(terms, slopes, weights)

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        methods = regression.conditional, super().conditional
        return self._given(*methods, component, log_H, given, theta)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        methods = regression.conditional_inverse, super().conditional_inverse
        return self._given(*methods, component, log_target, given, theta)

    def _given(
        self, quick: Any, general: Any, component: int, log: Array, given: Given, theta: Values
    ) -> Array:
        def without_overflow(log: Array, logs: Values, theta: Values) -> Array:
            return general(component, np.atleast_1d(log), dict(zip(given, logs)), theta)

        if not given:
            return log
        logs, own = [*given.values()], self.marginal([*given, component], theta)[1]
        found = quick(log, logs, *self._split(own))
        overflowed = ~np.isfinite(found) & np.isfinite(log)
        return recompute(found, overflowed, without_overflow, log, logs, theta)

    def guesses(self, tau: Array) -> Sequence[Values]:
        rho = np.clip(np.sin(np.pi / 2 * tau), -0.9 / (self.dim - 1), 0.99)
        return [[rho] * (self.dim * (self.dim - 1) // 2)]

    def guess_from_pairs(self, correlations: Array, known: Mapping[str, Value]) -> Values:
        held = np.array([known.get(name, np.nan) for name in rho_names(self.dim)], float)
        rho = list(completed(correlations, held).T[..., None])
        if not is_positive_definite(matrix_of(rho)).all():
            raise ValueError("No correlation matrix has the given values of `rho` together.")
        return [*rho, *self.guesses(np.zeros(()))[0][len(rho) :]]

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        rho, s = self._split(theta)
        root = np.linalg.cholesky(matrix_of(rho))
        normal = np.einsum("...ij,j...->i...", root, rng.standard_normal((self.dim, size)))
        return [student.log_cumulative(x, s) for x in self._roots(normal, s, rng)]

    def _roots(self, normal: Array, s: Value, rng: Any) -> Array:
        return normal

    def log_density_mean(self, theta: Values) -> Array:
        return -0.5 * np.linalg.slogdet(matrix_of(self._split(theta)[0]))[1]

    def kendall_tau(self, theta: Values) -> Array:
        return 2 / np.pi * np.arcsin(np.broadcast_arrays(*theta)[0])

    medial_correlation = kendall_tau

    def spearman_rho(self, theta: Values) -> Array:
        return 6 / np.pi * np.arcsin(theta[0] / 2)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return np.zeros(np.shape(theta[0])), np.zeros(np.shape(theta[0]))
