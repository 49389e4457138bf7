"""Invert an increasing function on the line, elementwise."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .jet import Array, Value
from .subsets import recompute, shape_of, take

_LARGEST_LOG = 709.0
_NEWTON_STEPS = 10


def newton_root(
    function: Callable[..., tuple[Array, Array]], target: Array, start: Array, *arguments: Value
) -> Array:
    """As `increasing_root`, for a function that gives its log slope too. NaN where it stalls.

    It takes a quarter of the evaluations where the function is nearly straight or bends one way.
    """
    shape = shape_of(target, start, *arguments)
    root = np.full(shape, np.nan)
    index = np.flatnonzero(np.isfinite(target + start + np.zeros(shape)))
    x, target = (np.broadcast_to(value, shape).take(index) for value in (start, target))
    rest = take(arguments, shape, index)
    for count in range(_NEWTON_STEPS):
        if not len(index):
            break
        value, log_slope = function(x, *rest)
        miss, reach = value - target, 2.0 ** (count + 1)
        step = miss * np.exp(-log_slope)
        x = x - np.clip(step, -reach, reach)
        # The error after a step is about the square of the step, or of the miss.
        close = (np.abs(miss) < 1e-8) & (np.abs(step) < 1e-8)
        root.reshape(-1)[index[close]] = x[close]
        going = np.flatnonzero(~close & (np.abs(x) < _LARGEST_LOG))
        index, x, target, rest = index[going], x[going], target[going], take(rest, x.shape, going)
    return root


def halley_root(function: Callable[..., Any], start: Array, *arguments: Value) -> Array:
    """Where a function that gives its value, slope and curvature is 0, or NaN if it is not found.

    The start should be near enough that three steps serve nearly everywhere, and the function
    should vary on a scale of 1 or less sharply.
    """

    def refine(rounds: int, x: Array, *arguments: Value) -> Array:
        for _ in range(3):
            value, slope, curvature = function(x, *arguments)
            step = value / (slope - 0.5 * value * curvature / slope)
            x = x - step
        # The error after a step is about its cube.
        going = ~(np.abs(step) < 1e-5)
        if not rounds:
            return np.where(going, np.nan, x)
        return recompute(x, going, partial(refine, rounds - 1), x, *arguments)

    return refine(2, start, *arguments)


def increasing_root(
    function: Callable[..., Array], target: Array, start: Array, *arguments: Value
) -> Array:
    """The log at which ``function(log, *arguments)`` is `target`; inf if its exp would overflow.

    A target that is not finite is returned as it is.
    """
    finite = np.isfinite(target)
    args = (np.where(finite, target, 0.0), *arguments)

    def gap(x: Array, target: Array, *arguments: Value) -> Array:
        found = function(np.minimum(x, _LARGEST_LOG), *arguments) - target
        return np.where(x > _LARGEST_LOG, 1e4, np.clip(found, -1e4, 1e4))

    start = np.where(np.isfinite(start), np.minimum(start, _LARGEST_LOG - 2), 0.0)
    from scipy.optimize import elementwise  # scipy.stats does not load it

    bracket = elementwise.bracket_root(gap, start - 0.5, start + 1.0, factor=4, args=args)
    tolerances = {"xatol": 1e-14, "xrtol": 4e-16, "fatol": 4e-16}
    root = elementwise.find_root(gap, bracket.bracket, args=args, tolerances=tolerances).x
    return np.where(finite, np.where(root > _LARGEST_LOG - 1e-9, np.inf, root), target)
