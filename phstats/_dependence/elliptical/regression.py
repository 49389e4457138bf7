"""Given some scores, another is normal or t about its regression on them.

`given` has their log H, and `rho` their correlations with the other last. `s` is 1 / df. A result
is not finite where a t score overflows.
"""

import numpy as np

from ..._numerics import student
from ..._numerics.jet import Array, Value
from ..._numerics.ranges import within
from ..._numerics.subsets import recompute
from ..dependence import Values
from .matrix import matrix_of
from .orthant import inflation

#: Stand in for the log H of a component that is given at an end of its support.
_LOG_ENDS = -1e6, 14.0


def conditional(log_H: Array, given: Values, rho: Values, s: Value) -> Array:
    (centre, spread), later = _regress(given, rho, s), student.raised(s, len(given))
    gap = (_score(log_H, s) - centre) / spread
    return student.log_cumulative(student.root_of(gap, later), later)


def conditional_inverse(log_target: Array, given: Values, rho: Values, s: Value) -> Array:
    centre, spread = _regress(given, rho, s)
    score = _score(log_target, student.raised(s, len(given))) * spread + centre
    return student.log_cumulative(student.root_of(score, s), s)


def _score(log: Array, s: Value) -> Array:
    return student.score_of(student.inverse(log, s), s)


def _inside(log: Array) -> Array:
    if within(log, -np.inf, np.inf):
        return log
    return np.where(np.isinf(log), np.clip(log, *_LOG_ENDS), log)


def _regress(given: Values, rho: Values, s: Value) -> tuple[Array, Array]:
    """The centre and the spread."""
    known = [_score(_inside(log), s) for log in given]
    if len(known) == 1:
        centre, square = rho[0] * known[0], known[0] * known[0]
        spread = np.sqrt((1.0 - rho[0]) * (1.0 + rho[0]))
    else:
        root = np.linalg.cholesky(matrix_of(rho))
        stacked = np.stack(np.broadcast_arrays(*known), axis=-1)
        white = np.einsum("...ij,...j->...i", np.linalg.inv(root[..., :-1, :-1]), stacked)
        centre, square = np.vecdot(root[..., -1, :-1], white), np.vecdot(white, white)
        spread = root[..., -1, -1]
    spread = spread * inflation(square, len(known), s)
    return centre, recompute(spread, spread == np.inf, lambda: np.nan)
