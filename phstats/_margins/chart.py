"""Two ways in which a law can make its fits quicker and better conditioned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._numerics.jet import Array, Value


@dataclass(frozen=True)
class Chart:
    """Other parameters for a family, in which a search is better conditioned.

    The search sees `law`. The methods map its last `count` shapes and its log scale.
    """

    law: Any
    count: int
    #: If the family's domain is no box: why a search that cannot use this chart may stall.
    wall: ClassVar[str] = ""
    #: The position of a shape whose rise leads away from that wall. It may have covariates.
    lift: ClassVar[int | None] = None

    def natural(self, shapes: Sequence[Value], log_scale: Value) -> tuple[list[Value], Value]:
        """The family's own parameters, from those of `law`."""
        raise NotImplementedError

    def searched(self, shapes: Sequence[Value], log_scale: Value) -> tuple[list[Value], Value]:
        """The inverse of `bent` and then `natural`."""
        raise NotImplementedError

    def bent(self, shapes: Sequence[Value]) -> Sequence[Value]:
        """Map the box that the search keeps to onto the domain of `law`, if that is no box."""
        return shapes

    def escapes(self, shapes: Sequence[Array]) -> list[Sequence[Array]]:
        """New starts, where a search may have stuck at a corner that `bent` gives the box."""
        return []

    def holds_pole(self, limits: Sequence[Array]) -> Array:
        """Whether intervals of the natural shapes hold a point where the first is infinite."""
        return np.zeros(len(limits[0]), bool)

    def nameable(self, shapes: Sequence[Array]) -> tuple[Value, Value]:
        """Bounds near `shapes` on the first of them, within which `natural` fits in float64."""
        return -np.inf, np.inf


class Transformation(NamedTuple):
    """A sum of functions of z that follows a simpler `law`.

    The last `size` shapes are their coefficients, and the shape before is the intercept.
    """

    law: Any
    size: int
    #: ``basis(z, 0)`` gives the functions on a first axis, and ``basis(z, 1)`` their slopes.
    basis: Callable[[Array, int], Array]
