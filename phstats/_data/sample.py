"""A stack of checked samples, as bare arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._joint.terms import LEFT, MISSING, OBSERVED, RIGHT
from .._numerics.jet import Array, Value


def pick(array: Any, samples: Any) -> Any:
    """Index the sample axis, the last but one, unless all samples share the array."""
    shared = getattr(array, "ndim", 0) < 2 or array.shape[-2] == 1
    return array if shared else array[..., samples, :]


def own(column: Array, samples: Any) -> Value:
    """As `pick` for a value for each sample. One alone is a scalar, whose arithmetic is quicker."""
    return column[..., 0, 0][()] if column.shape[-2] == 1 else column[..., samples, :]


@dataclass(frozen=True, eq=False)
class Sample:
    """Every array ends in the axes (sample, row), and its sample axis may have length 1.

    An array that says nothing, such as the status of complete data, is None.
    """

    #: Components first. It is finite: a missing entry holds some other value of its column.
    x: Array
    #: The codes of `terms`, shaped like `x`. A row of no weight is missing throughout.
    status: Array | None = None
    #: The upper ends of intervals, and `x` elsewhere.
    upper: Array | None = None
    #: Times of left truncation, and -inf for none.
    entry: Array | None = None
    weights: Array | None = None
    #: An array for each component, with the covariates on its first axis: those of `exog`, and
    #: then as many arrays again for each key of `on`.
    exog: tuple[Array, ...] | None = None
    #: The starts of risk intervals, and -inf for none.
    at_risk: Array | None = None
    #: Times of right truncation, and inf for none.
    cutoff: Array | None = None
    #: The number of each row's cluster, from 0.
    cluster: Array | None = None

    @property
    def count(self) -> int:
        """The number of samples."""
        return self.x.shape[1]

    @property
    def size(self) -> int:
        """The number of rows in each."""
        return self.x.shape[2]

    @property
    def nobs(self) -> Array:
        total = self.size if self.weights is None else self.weights.sum(axis=-1)
        return np.full(self.count, total, float)

    @property
    def truncated(self) -> bool:
        return self.entry is not None or self.cutoff is not None

    @property
    def has_sampling_weights(self) -> bool:
        """Weights that are not whole numbers cannot be frequencies."""
        return self.weights is not None and bool((self.weights % 1).any())

    @property
    def codes(self) -> Array:
        """`status`, also for complete data."""
        if self.status is not None and self.status.shape == self.x.shape:
            return self.status
        codes = np.int8(OBSERVED) if self.status is None else self.status
        return np.broadcast_to(codes, self.x.shape)

    @property
    def tops(self) -> Array:
        """`upper`, also where there are no intervals."""
        return self.x if self.upper is None else self.upper

    @property
    def row_weights(self) -> Array:
        """Those of a single sample, or ones."""
        return np.ones(self.size) if self.weights is None else self.weights[0]

    def map(self, function: Callable[[Array], Array]) -> Self:
        mapped: dict[str, Any] = {
            name: tuple(map(function, part)) if name == "exog" else function(part)
            for name, part in vars(self).items()
            if part is not None
        }
        return type(self)(**mapped)

    def select(self, samples: Array | slice, rows: slice = slice(None)) -> Self:
        return self.map(lambda array: pick(array[..., rows], samples))

    def take_rows(self, index: Array) -> Self:
        """Give each sample the rows in one row of `index`. A single sample becomes many."""
        return self.map(
            lambda array: np.take_along_axis(array, index[(None,) * (array.ndim - 2)], axis=-1)
        )

    def filled_from_fellows(self) -> Self:
        """Give each omitted row the weight and covariates of a row that its cluster has kept.

        It stays missing, but can then stand for a cluster that a model joins.
        """
        if self.cluster is None or self.weights is None or self.weights.all():
            return self
        kept, (owner,) = self.weights != 0, self.cluster
        samples, rows = kept.nonzero()
        fellows = np.full((len(kept), owner.max() + 1), -1)
        fellows[samples, owner[rows]] = rows
        borrows = ~kept & (fellows[:, owner] >= 0)
        if not borrows.any():
            return self
        filled = self.take_rows(np.where(borrows, fellows[:, owner], np.arange(self.size)))
        return replace(self, weights=filled.weights, exog=filled.exog)

    def pooled(self, components: Sequence[int]) -> Self:
        """Lay some components end to end, as one."""
        if len(self.x) == 1:
            return self

        def lay(parts: Sequence[Array]) -> Array:
            if len(parts) == 1:
                return parts[0]
            return np.concatenate(np.broadcast_arrays(*parts), axis=-1)

        dim, laid = len(self.x), dict[str, Any]()
        for name, part in vars(self).items():
            if part is None:
                continue
            if name == "exog":
                blocks = range(0, len(part), dim)
                laid[name] = tuple(lay([part[b + j] for j in components]) for b in blocks)
            else:
                laid[name] = lay([part[j : j + 1] if part.ndim == 3 else part for j in components])
        return type(self)(**laid)

    def extremes(self) -> tuple[Array, Array]:
        """Values that a support must reach below, and above: inf and -inf for none, by entry."""
        if self.status is None:
            return self.x, self.x
        absent = self.status == MISSING
        return (
            np.where(absent | (self.status == RIGHT), np.inf, self.tops),
            np.where(absent | (self.status == LEFT), -np.inf, self.x),
        )
