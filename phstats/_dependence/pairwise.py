"""What a fit asks of a dependence model that has a parameter for each pair of components."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._numerics.jet import Array, Value
from .dependence import Dependence, Values


class SummedCurvature(NamedTuple):
    """Columns of a Hessian, already summed over rows, with the axes (sample, down, across)."""

    #: The numbers of the variables whose parameters go down and across. The latter end the former.
    down: Sequence[int]
    across: Sequence[int]
    matrix: Array


class Pairwise(Dependence):
    """It sorts rows by their censoring itself, so a log width may be inf in some of them."""

    def dense_probability(
        self, row: Sequence[Any], theta: Values, slopes: Sequence[Array], weights: Value
    ) -> tuple[Value, SummedCurvature]:
        """`log_probability`, whose other arguments are in `row`, with some curvature set apart.

        `slopes` has those of each variable in its parameters, with the axes (sample, slope, row).
        """
        raise NotImplementedError

    def guess_from_pairs(self, correlations: Array, known: Mapping[str, Value]) -> Values:
        """A start from each sample's correlations of normal scores, which suits `known` values."""
        raise NotImplementedError

    def is_singular(self, theta: Values) -> Value:
        """Whether its matrix is so near to singular that Newton's method is lost in rounding."""
        raise NotImplementedError
