"""From a row's cumulative hazards to the normal or t scores of its values and limits."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..._numerics import student
from ..._numerics.jet import Array, Value, localise, value_of
from ..._numerics.normal import LOG_SQRT_2PI
from ..._numerics.ranges import greatest, least
from ..._numerics.special import log_sum
from ..._numerics.subsets import recompute
from ..entries import Logs, Values, observed_sum
from ..logs import LOG_UNBOUNDED, LOG_ZERO

#: An interval this narrow, relative to its place, is its midpoint. Either way it keeps ten digits.
_NARROW = 3e-6
#: Beside a t score this large, an interval of width 0.01 is narrow.
_LARGE = 0.01 / _NARROW
#: No probability that float64 can tell lies so many times farther out than the rest of a row.
_LOG_DWARFING = np.log(1e3)
#: The logs of the largest t scores used: observed, confining a component to a tail, and any.
_LOG_OBSERVED, _LOG_CONFINING, _LOG_ANY = 100.0, 230.0, 300.0


class Scores(NamedTuple):
    """An observed component's score is its `lower`. One with no finite limit is left out."""

    lower: Values
    upper: Values
    observed: Values
    #: Turns the scores' log density into the row's term. Both omit log sqrt(2 pi) for each.
    offset: Value


def scores(H: Values, observed: Values, log_widths: Values, logs: Logs, s: Value) -> Scores:
    """`s` is 1 / df, and the rest are as for `Dependence.log_box`."""
    logs = logs or [*map(np.log, H)]
    parts = zip(H, logs, observed, _opened(logs, log_widths))
    lower, upper, observed, offsets = zip(*(_roots(*part, s) for part in parts))
    offset = reduce(np.add, offsets)
    if student.is_normal(s):
        return Scores(lower, upper, observed, offset)
    offset = offset - student.log_constant(s) * observed_sum(observed, [1.0] * len(lower))
    roots = Scores(lower, upper, observed, offset)
    if any(_is_large(root, s) for root in (*lower, *upper)):
        return _shrunk(roots, s)
    return Scores([_score(y, s) for y in lower], [_score(y, s) for y in upper], observed, offset)


def _opened(logs: Values, log_widths: Values) -> Values:
    """Make a width infinite if it dwarfs the rest of its row. Its derivatives would be noise."""
    widths = [value_of(log) for log in log_widths if log is not None]
    if all(greatest(log) < _LOG_DWARFING for log in widths):
        return log_widths
    # How far the row reaches into either tail, as minus the log of a probability.
    starts = [np.where(log > LOG_ZERO, value_of(log), 0.0) for log in logs]
    reach = sum(map(np.exp, starts)) - sum(np.minimum(log, 0.0) for log in (*starts, *widths))
    limit = np.minimum(_LOG_DWARFING + np.log1p(reach), LOG_UNBOUNDED)
    return [log if log is None else np.where(log >= limit, np.inf, log) for log in log_widths]


def _is_large(root: Value, s: Value) -> bool:
    """Whether any finite root may have a score beyond `_LARGE` sqrt(df)."""
    root = value_of(root)
    size = max(greatest(root), -least(root))
    if not size < np.inf:
        size = np.max(np.abs(root), where=np.isfinite(root), initial=0.0)
    return size * size * np.max(value_of(s), initial=0.0) > 2 * np.log(_LARGE)


def _roots(H: Value, log: Value, observed: Value, log_width: Value, s: Value) -> Values:
    """One component's share of `Scores`, as roots, and without the t density's constant."""
    offset: Value = 0.0
    upper, from_zero = np.inf, False
    if not least(value_of(log)) > LOG_ZERO:
        from_zero = log <= LOG_ZERO
        # At the end of a support the density's limit is 0.
        offset = np.where(from_zero & observed, -np.inf, 0.0) if np.any(observed) else 0.0
        log = np.where(from_zero, np.where(observed, 0.0, -np.inf), log)
    if not greatest(value_of(log)) < np.inf:  # beyond the support, or NaN
        offset = offset - np.where(log < np.inf, 0.0, value_of(log))
    if log_width is not None:
        if not least(value_of(log_width)) > LOG_ZERO:  # empty, or NaN
            offset = offset + np.where(log_width > LOG_ZERO, 0.0, value_of(log_width) * np.inf)
        if np.all(from_zero):
            return _root(log, s), _root(log_width, s), observed, offset
        upper = _root(log_sum([log, log_width]), s)
        narrow = log_width < np.log(_NARROW) + np.minimum(value_of(log), 0.0)
        if np.any(narrow):
            half = np.where(narrow, np.exp(log_width - log) / 2, 0.0)
            H, log = H + H * half, log + np.log1p(half)
            observed, offset = observed | narrow, offset + np.where(narrow, log_width, 0.0)
    lower = _root(log, s)
    if not np.any(observed):
        return lower, upper, False, offset
    own = lower * lower * (0.5 + 0.5 * s) - H
    if np.all(observed):
        observed = True
    else:
        own = np.where(observed, own, 0.0)
    return lower, upper, observed, own if type(offset) is float else own + offset


def _root(log: Value, s: Value) -> Value:
    finite = np.isfinite(log)
    if np.all(finite):
        return student.inverse(log, s)
    shape = np.broadcast_shapes(np.shape(finite), np.shape(value_of(s)))
    return recompute(value_of(log), np.broadcast_to(finite, shape), student.inverse, log, s)


def _score(root: Value, s: Value, shift: Value = 0.0) -> Value:
    """The score over exp(shift)."""

    def shifted(root: Value, s: Value) -> Value:
        return root * np.exp(student.log_stretch(root, s) - shift)

    finite = np.isfinite(root)
    if not np.any(finite):
        return value_of(root)
    score = localise(shifted, root, s)
    return score if np.all(finite) else np.where(finite, score, value_of(root))


def _shrunk(roots: Scores, s: Value) -> Scores:
    """Scores so far out that they could overflow, or dwarf another component's interval.

    The t density is a power of the distance there, so a row can be scaled towards the centre.
    """

    def log_size(root: Value) -> Array:
        size = student.log_stretch(value_of(root), value_of(s)) + np.log1p(np.abs(value_of(root)))
        return np.where(np.isfinite(root), size, 0.0)

    rows = list(zip(*roots[:3]))
    seen = reduce(np.maximum, (log_size(a) * known for a, _, known in rows))
    reach = reduce(
        np.maximum, (np.maximum(log_size(a) * (a > 0), log_size(b) * (b < 0)) for a, b, _ in rows)
    )
    inner = np.maximum(seen - _LOG_OBSERVED, 0.0)
    outer = np.maximum(reach - _LOG_CONFINING, inner)
    offset = roots.offset - (1.0 / s + sum(roots.observed)) * outer
    log_spread = np.maximum(seen, reach) + np.log(value_of(s) / (1.0 + value_of(s))) / 2
    found = []
    for a, b, known in rows:
        shift, size = np.where(known, inner, outer), np.maximum(log_size(a), log_size(b))
        low, high = (_score(y, s, np.maximum(shift, log_size(y) - _LOG_ANY)) for y in (a, b))
        log_width = np.log(_score(b, s, size) - _score(a, s, size)) + size
        narrow = (log_width < log_spread + np.log(_NARROW)) & np.logical_not(known)
        if np.any(narrow):
            offset = offset + np.where(narrow, log_width - outer - LOG_SQRT_2PI, 0.0)
            low, known = np.where(narrow, 0.5 * (low + high), low), known | narrow
        found.append((low, high, known))
    return Scores._make([*zip(*found), offset])
