"""The Gaussian and t copulas, with a full correlation matrix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from ..._numerics import student
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter
from ..._numerics.special import softplus
from ..._numerics.subsets import recompute
from ..dependence import Dependence, Given, Values
from ..entries import exponentials
from ..independence import Independence
from ..pairwise import Pairwise, SummedCurvature
from .dense import DenseTerms
from .matrix import completed, is_positive_definite, least_eigenvalue, matrix_of, rho_names
from .orthant import inflation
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
DF = Parameter(
    "df",
    search=(1e-2, 1e6),
    edges=(
        "the components tend to be equally far from their medians",
        "the copula tends to the Gaussian one",
    ),
    offset=0.1,
    inverted=True,
)
#: Stand in for the log H of a component that is given at an end of its support.
_LOG_ENDS = -1e6, 14.0
#: A Hessian's condition number is about the inverse square of the matrix's least eigenvalue.
_NEARLY_SINGULAR = 1e-6


@dataclass(frozen=True)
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

    def log_term(
        self, cumulative: Values, observed: Values, theta: Values, logs: Values | None = None
    ) -> Value:
        return self.log_box(cumulative, observed, [None] * self.dim, theta, logs)

    def log_box(
        self,
        cumulative: Values,
        observed: Values,
        log_widths: Values,
        theta: Values,
        logs: Values | None = None,
    ) -> Value:
        rho, s = self._split(theta)
        row = scores(cumulative, observed, log_widths, logs, s)
        return by_kind(log_pair, row, *rho, s) if self.dim == 2 else DenseTerms(row, rho, s).total()

    def dense_probability(
        self, row: Sequence[Any], theta: Values, slopes: Sequence[Array], weights: Value
    ) -> tuple[Value, SummedCurvature]:
        rho, s = self._split(theta)
        return summed_curvature(DenseTerms(scores(*row, s), rho, s), slopes, weights)

    def conditional(self, component: int, log_x: Array, given: Given, theta: Values) -> Array:
        def forward(log: Array, centre: Array, spread: Array, s: Value, later: Value) -> Array:
            gap = (student.score_of(student.inverse(log, s), s) - centre) / spread
            return student.root_of(gap, later), later

        return self._regressed(forward, super().conditional, component, log_x, given, theta)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        def back(log: Array, centre: Array, spread: Array, s: Value, later: Value) -> Array:
            score = student.score_of(student.inverse(log, later), later) * spread + centre
            return student.root_of(score, s), s

        return self._regressed(
            back, super().conditional_inverse, component, log_target, given, theta
        )

    def _regressed(
        self,
        move: Callable[..., tuple[Array, Value]],
        general: Callable[..., Array],
        component: int,
        log: Array,
        given: Given,
        theta: Values,
    ) -> Array:
        """Given some scores, another is normal or t about its regression on them."""
        if not given:
            return log
        rho, s = self._split(self.marginal([*given, component], theta)[1])
        known = [
            student.score_of(
                student.inverse(np.nan_to_num(x, True, np.nan, *_LOG_ENDS[::-1]), s), s
            )
            for x in given.values()
        ]
        if len(known) == 1:
            centre, square, spread = (
                rho[0] * known[0],
                known[0] ** 2,
                np.sqrt((1 - rho[0]) * (1 + rho[0])),
            )
        else:
            root = np.linalg.cholesky(matrix_of(rho))
            stacked = np.stack(np.broadcast_arrays(*known), axis=-1)
            white = np.einsum("...ij,...j->...i", np.linalg.inv(root[..., :-1, :-1]), stacked)
            centre, square = np.vecdot(root[..., -1, :-1], white), np.vecdot(white, white)
            spread = root[..., -1, -1]
        spread = spread * inflation(square, len(known), s)
        found = student.log_cumulative(*move(log, centre, spread, s, student.raised(s, len(known))))

        def without_overflow(log: Array, logs: Values, theta: Values) -> Array:
            return general(component, np.atleast_1d(log), dict(zip(given, logs)), theta)

        overflowed = ~np.isfinite(found + square) & np.isfinite(log)
        return recompute(found, overflowed, without_overflow, log, [*given.values()], theta)

    def guesses(self, tau: Array) -> Sequence[Values]:
        rho = np.clip(np.sin(np.pi / 2 * tau), -0.9 / (self.dim - 1), 0.99)
        return [[rho] * (self.dim * (self.dim - 1) // 2)]

    def guess_from_pairs(self, correlations: Array, known: Mapping[str, Value]) -> Values:
        held = np.array([known.get(name, np.nan) for name in rho_names(self.dim)], float)
        rho = completed(correlations, held).T[..., None]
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


@dataclass(frozen=True)
class StudentCopula(GaussianCopula):
    name = "t copula"

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*super().parameters, DF)

    def _split(self, theta: Values) -> tuple[Values, Value]:
        return theta[:-1], 1.0 / theta[-1]

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [[*rho, 6.0] for rho in super().guesses(tau)]

    def _roots(self, normal: Array, s: Value, rng: Any) -> Array:
        # For a small df the chi-square would underflow, so it is drawn as a log.
        size = normal.shape[1]
        log_chi = np.log(2 * rng.standard_gamma(0.5 / s + 1, size)) - 2 * s * exponentials(
            rng, size
        )
        return np.copysign(np.sqrt(softplus(np.log(normal * normal) - log_chi) / s), normal)

    def log_density_mean(self, theta: Values) -> Array:
        s = 1.0 / theta[-1]

        def entropy(dim: int) -> Array:
            """Of the spherical law, up to a multiple of `dim`. Its digammas would cancel."""
            constant = student.log_constant(Jet.variable(s, -1), dim)
            return (1.0 + dim * s) * (dim / 2 - s * constant.first[-1]) - constant.value

        return super().log_density_mean(theta) + self.dim * entropy(1) - entropy(self.dim)

    def spearman_rho(self, theta: Values) -> Array:
        return Dependence.spearman_rho(self, theta)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        rho, df = theta
        both = 2 * special.stdtr(df + 1, -np.sqrt((df + 1) * (1 - rho) / (1 + rho)))
        return both, both
