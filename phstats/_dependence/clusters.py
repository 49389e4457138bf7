"""What a dependence model may ask of members that are grouped into clusters."""

from typing import Protocol

from .._numerics.jet import Array, Value


class Clusters(Protocol):
    """Arrays have members, or clusters, on their last axis.

    A jet by member that `total` or `columns` takes to the clusters becomes a new variable there, so
    a cluster's term carries a few derivatives however many members it has.
    """

    def total(self, by_member: Value) -> Value:
        """The sum over each cluster's members."""

    def largest(self, by_member: Array) -> Array:
        """The greatest value in each cluster, such as a shift that keeps a sum from overflowing."""

    def spread(self, by_cluster: Value) -> Value:
        """Give each member its cluster's value: an array, or a parameter of the dependence."""

    def columns(self, by_member: Value, chosen: Array | None, fill: float) -> list[Value]:
        """Each cluster's first `chosen` member, its second and so on, with `fill` past its last."""
