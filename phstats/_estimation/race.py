"""How the rival ascents of one sample share out the work of finding its highest maximum.

A shape with a soft edge often has one maximum on that edge and another inside. So an ascent that
starts on the edge stays there until it has nearly finished, one that starts inside nears the edge
in short steps, and an ascent that cannot catch up with a rival is given up.
"""

import numpy as np

from .._numerics.jet import Array


class Race:
    """Each sample has `width` consecutive rows. `soft` lists the coordinates with a soft edge.

    An ascent that may end within `slack` of the best is kept going too.
    """

    def __init__(
        self, points: Array, low: Array, soft: list[int], width: int, slack: float = 0.0
    ) -> None:
        self._soft, self._width, self._slack = soft, width, slack + 0.5
        self.pinned = np.zeros(points.shape, bool)
        self.pinned[:, soft] = points[:, soft] <= low[:, soft] + 1e-9
        self._assured = np.full(len(points), -np.inf)

    def shorten(self, step: Array, room: Array) -> Array:
        """`room` is the distance to each lower bound."""
        if not self._soft:
            return step
        room = room[:, self._soft]
        longest = np.where(room < 0.1, np.inf, np.minimum(room / 2, 1.0))
        return step / (-step[:, self._soft] / longest).max(axis=1, keepdims=True, initial=1.0)

    def judge(self, rows: Array, values: Array, gains: Array, concave: Array) -> Array:
        """Note the gain that each ascent's next step promises, and mark those to give up."""
        settling = concave & (gains < 1.0)
        self._assured[rows[settling]] = values[settling]
        best = self._assured.reshape(-1, self._width).max(axis=1)[rows // self._width]
        # Elsewhere a saddle promises too little, as the ascent may be crossing a plateau.
        predictable = concave | self.pinned[rows].any(axis=1)
        self.pinned[rows[gains < 0.05]] = False
        return predictable & (values + np.where(concave, 2.0, 3.0) * gains + self._slack < best)
