"""How the rival ascents of one sample share out the work of finding its highest maximum.

A shape with a soft edge often has one maximum on that edge and another inside. So an ascent that
starts on the edge stays there until it has nearly finished, one that starts inside nears the edge
in short steps, and an ascent that cannot beat the leader, or is only following it, is given up.
"""

import numpy as np

from ..._numerics.jet import Array
from ..._numerics.ranges import greatest
from .objective import Objective

#: A settling ascent may yet gain this many times what its next step promises, and this much more.
_LEEWAY, _TIE = 20.0, 1e-3
#: A step heads for the leader if the cosine of its angle with the way there is above this.
_ALIGNED = 0.95


class Pruning:
    """Each sample has `width` consecutive rows of `points`, between `low` and `high`.

    An ascent that may end within `slack` of the best is kept going too.
    """

    def __init__(
        self,
        objective: Objective,
        points: Array,
        low: Array,
        high: Array,
        width: int,
        slack: float = 0.0,
    ) -> None:
        self._soft, self._width, self._slack = objective.soft, width, slack
        self._low, self._high = low, high
        self._unimodal = all(coordinates.law.unimodal for coordinates in objective.margins)
        # Where a gap can close, an ascent that only seems to settle may yet go up a spike.
        self._settled = 1e-3 if any(coordinates.gaps for coordinates in objective.margins) else 1.0
        self._edges = np.zeros(points.shape, bool)
        self._edges[:, self._soft] = (points <= low + 1e-9)[:, self._soft]
        #: Which ascents are still kept on the edges that they started on.
        self.pinned = np.asarray(self._edges.any(axis=1))
        self.given_up = np.zeros(len(points), bool)
        self._assured, self._goals = np.full(len(points), -np.inf), np.full(points.shape, np.nan)

    def ceiling(self, rows: Array, low: Array, high: Array) -> Array:
        return np.where(self._edges[rows], low, high) if self._soft else high

    def shorten(self, step: Array, room: Array) -> Array:
        """`room` is the distance to each lower bound."""
        if not self._soft:
            return step
        room = room.take(self._soft, axis=1)
        shares = step.take(self._soft, axis=1) * (room >= 0.1) / (room / -2).clip(-1.0, -0.05)
        return step / shares.max(axis=1, keepdims=True, initial=1.0)

    def judge(
        self, rows: Array, values: Array, gains: Array, concave: Array, points: Array, goals: Array
    ) -> Array:
        """Note the gain and the point that each next step promises, and mark those to give up."""
        settling = concave & (gains < self._settled)
        self._assured[rows[settling]], self._goals[rows] = values[settling], goals
        samples = rows // self._width
        leaders = self._assured.reshape(-1, self._width).argmax(axis=1)[samples]
        leaders += samples * self._width
        behind = self._assured[leaders] - values
        pinned, freed = self.pinned[rows], rows[gains < 0.05]
        self.pinned[freed] = self._edges[freed] = False
        if greatest(behind) <= 0:
            return np.zeros(len(rows), bool)
        # A step's promise bounds what is left to gain only where the likelihood is concave, or
        # the ascent is pinned to an edge. Any other ascent may be crossing a plateau.
        doubt = np.where(concave, np.minimum(_LEEWAY * gains + _TIE, 0.5), 0.5) + self._slack
        hopeless = (concave | pinned) & (behind > (3.0 - concave) * gains + doubt)
        follows = concave & (np.abs(self._goals[leaders] - goals).max(axis=1) < 0.1)
        if self._unimodal:
            follows |= self._heads_for(leaders, points, goals) & (behind > self._slack)
        hopeless |= follows & ~pinned & (leaders != rows) & (behind > gains / 2)
        self.given_up[rows] = hopeless
        return hopeless

    def too_slow(self, rows: Array, values: Array, to_come: Array) -> Array:
        """Mark those to give up, from the gain that is `to_come` at their recent pace."""
        leads = self._assured.reshape(-1, self._width).max(axis=1)[rows // self._width] - values
        self.given_up[rows] |= leads > 2 * to_come + 1 + self._slack
        return self.given_up[rows]

    def _heads_for(self, leaders: Array, points: Array, goals: Array) -> Array:
        """One on an edge does not count: there is often another maximum on the way to it."""
        ends = self._goals[leaders]
        step, way = goals - points, ends - points
        cosine = np.vecdot(step, way) / np.sqrt(np.vecdot(step, step) * np.vecdot(way, way))
        inside = (ends > self._low[leaders]) & (ends < self._high[leaders])
        return (cosine > _ALIGNED) & inside.all(axis=1)
