"""Exchange an entry's H = -log S for -log F, and its right censoring for left. None forms 1 - u."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._numerics.complement import complement, mirror
from .._numerics.jet import Value, value_of
from .._numerics.ranges import within
from .._numerics.special import log_cdf, log_softplus
from .entries import Values
from .logs import LOG_ZERO, finite_logs, log_add

#: Between these, H and its flip can both be squared, as their derivatives need.
_LEAST, _GREATEST = 1e-100, 200.0


class FlippedEntry(NamedTuple):
    H: Value = 0.0
    log: Value = None
    observed: Value = False
    log_width: Value = None
    log_jacobian: Value = None


def _flip(H: Value, log: Value) -> tuple[Value, Value]:
    """-log F from H, and its log where that says more. Either log may be None."""
    if within(value_of(H), _LEAST, _GREATEST):
        return complement(H), None
    log = mirror(finite_logs([H], None if log is None else [log])[0])
    return np.exp(log), log


def flip_entry(bounded: bool, H: Value, log: Value, mask: Value, log_width: Value) -> FlippedEntry:
    """`bounded` says whether it has an upper bound once it is flipped."""
    if log_width is not None:
        if not bounded:
            return FlippedEntry(*_flip(np.exp(log_width), log_width))
        log_end = None if log is None else log_add(log, log_width)
        # The new width is log(F(end) / F(start)).
        log_growth = log_cdf(log_width) - H + _flip(H, log)[0]
        return FlippedEntry(*_flip(H + np.exp(log_width), log_end), False, log_softplus(log_growth))
    if not bounded and not np.count_nonzero(mask):
        return FlippedEntry()
    new, new_log = _flip(H, log)
    if bounded:
        return FlippedEntry(log_width=np.log(new) if new_log is None else new_log)
    if mask is True or np.all(mask):
        return FlippedEntry(new, new_log, True, None, new - H)
    new = np.where(mask, new, 0.0)
    new_log = None if new_log is None else np.where(mask, new_log, LOG_ZERO)
    return FlippedEntry(new, new_log, mask, None, new - H)


def flip_moderate(flips: Values, H: Values, observed: Values) -> tuple[Values, Values, Value]:
    """Each flip, where it is an upper bound, and the log Jacobian: NaN for an extreme H."""
    turned, below, jacobian = list(H), [np.False_] * len(flips), 0.0
    for j in compress(range(len(flips)), flips):
        own, censored = H[j], np.logical_not(observed[j])
        moderate, new = (own > _LEAST) & (own < _GREATEST), complement(own)
        new = new if np.all(moderate) else np.where(moderate, new, 0.0)
        sound = moderate | censored & (own <= 0)
        jacobian = jacobian + (new - own) * np.where(sound, observed[j], np.nan)
        turned[j], below[j] = new, censored & moderate
    return turned, below, jacobian


def boundary_limit(term_at: Callable[[float], Value]) -> Value:
    """The limit of a term as a probability exp(-depth) vanishes: it settles, or it diverges."""
    term = term_at(800.0)
    growth = value_of(term_at(1600.0)) - value_of(term)
    return np.where(np.abs(growth) < 1e-9, term, growth * np.inf)
