"""The fields that a bootstrap and a simulation study share."""

from collections.abc import Mapping

from ..._estimation.model.model import Model
from ..._numerics.jet import Array
from ..reporting.tables import Printed, read_only
from .replicate import Refits, count_failures


class Replications(Printed):
    def __init__(self, model: Model, refits: Refits) -> None:
        self._model, self._names, self._refits = model, model.order, refits

    @property
    def params(self) -> Mapping[str, Array]:
        """Every replication's estimates by name, with NaN where the fit failed."""
        return self._model.reported(dict(zip(self._names, read_only(self._refits.values).T)))

    @property
    def at_edge(self) -> Mapping[str, Array]:
        """Whether each replication's estimate is at an edge, by name."""
        return dict(zip(self._names, self._refits.edge.T != 0))

    @property
    def success(self) -> Array:
        """Whether each replication was fitted. A maximum at an edge is a success."""
        return self._refits.success

    @property
    def n_failed(self) -> int:
        """The number of replications that could not be fitted."""
        return int((~self.success).sum())

    @property
    def failures(self) -> Mapping[str, int]:
        """That number, by cause."""
        return count_failures(self._refits.termination)

    def _edge_share(self, name: str) -> float:
        return float((self._refits.edge[self.success, self._names.index(name)] != 0).mean())
