"""Integrals of many smooth, single-humped functions over the line, each checked for convergence."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from .blocks import slices
from .jet import Array, Jet, Value, apply_linear, value_of
from .subsets import merge, shape_of, take

#: An integrand is negligible this far below its peak, on the log scale.
_DEPTH = 35.0
#: Resolves exp(-exp(t)), the sharpest feature that can hide in an integrand's tail.
_WIDEST_STEP = 0.29
_SCOUTS, _MOST_NODES, _MOST_ROUNDS = 20, 2**18, 60
_NODE_COUNTS = np.ceil(16 * 2 ** np.arange(0, 12.5, 0.5)).astype(int) * 3
#: Elements in one evaluation of the integrand.
_CHUNK = 2**14

Rows = Callable[[Array, Array], Value]


def log_integral(function: Callable[..., Value], low: Value, high: Value, *arguments: Any) -> Value:
    """log of the integral of exp(function(t, *arguments)) over t, by the trapezoid rule.

    The arguments, which may be jets or lists, broadcast to the shape of the result. The function
    sees them flat, with t on a new first axis. The search for its hump starts between `low` and
    `high`. The result is NaN where the rule does not converge.
    """
    shape = shape_of(low, high, *_leaves(arguments))
    size = int(np.prod(shape))
    flat = take(arguments, shape, np.arange(size))
    low, high = (np.broadcast_to(end, shape).astype(float).ravel() for end in (low, high))

    def evaluate(arguments: Any, fractions: Array, rows: Array) -> Value:
        t = low[rows] + fractions[:, None] * (high[rows] - low[rows])
        return function(t, *take(arguments, (size,), rows))

    on_values = partial(evaluate, _values(flat))
    peak = _locate(on_values, low, high)
    result, counts = _refine(on_values, high - low, peak)
    if not any(isinstance(leaf, Jet) for leaf in _leaves(flat)):
        return result.reshape(shape)
    parts: list[tuple[Array, Value]] = [(np.arange(size), result)]
    for count in np.unique(counts[counts > 0]):
        for rows in _chunks(np.flatnonzero(counts == count), count):
            terms = evaluate(flat, np.linspace(0, 1, count), rows)
            parts.append((rows, _with_derivatives(result[rows], terms)))
    return merge(shape, parts)


def _leaves(arguments: Sequence[Any]) -> Iterator[Value]:
    for item in arguments:
        yield from _leaves(item) if isinstance(item, list | tuple) else [item]


def _values(item: Any) -> Any:
    return [_values(x) for x in item] if isinstance(item, list | tuple) else value_of(item)


def _chunks(rows: Array, nodes: int) -> list[Array]:
    return [rows[part] for part in slices(len(rows), max(_CHUNK // nodes, 1)) if len(rows)]


def _locate(evaluate: Rows, low: Array, high: Array) -> Array:
    """Move `low` and `high`, in place, to just outside each hump. Return the highest value seen."""
    fractions, last = np.linspace(0, 1, _SCOUTS), _SCOUTS - 1
    peak = np.full(len(low), np.nan)
    active = np.isfinite(high - low)
    for _ in range(_MOST_ROUNDS):
        for rows in _chunks(np.flatnonzero(active), _SCOUTS):
            terms = evaluate(fractions, rows)
            peak[rows] = top = np.fmax.reduce(terms, axis=0)
            kept = terms >= top - (_DEPTH + 1e-13 * np.abs(top))
            first, final = kept.argmax(axis=0), last - kept[::-1].argmax(axis=0)
            start, cell = low[rows], (high[rows] - low[rows]) / last
            low[rows] = start + cell * np.where(first > 0, first - 1, -last)
            high[rows] = start + cell * np.where(final < last, final + 1, 2 * last)
            framed = (first > 0) & (final < last)
            settled = framed & (final - first > _SCOUTS // 4)
            # A hump too narrow for floats has so large a log that its width does not count.
            settled |= (cell < 1e-14 * np.abs(start)) & (np.abs(top) > 1e13)
            active[rows] = ~settled & np.isfinite(top)
        if not active.any():
            break
    peak[active] = np.nan
    return peak


def _refine(evaluate: Rows, width: Array, peak: Array) -> tuple[Array, Array]:
    """The log integrals, and the number of nodes that each needs (0 if it has no finite value)."""
    result, counts = np.where(np.isfinite(peak), np.nan, peak), np.zeros(len(peak), int)
    needed = np.where(np.isfinite(peak), width / _WIDEST_STEP, np.inf)
    for count in _NODE_COUNTS:
        if not (needed <= _MOST_NODES).any():
            break
        for rows in _chunks(np.flatnonzero(needed < count), count):
            terms = evaluate(np.linspace(0, 1, count), rows)
            top = np.fmax.reduce(terms, axis=0)
            heights = np.exp(np.fmax(terms - top, -700.0))
            # The rule on every third node errs by about the cube root of the whole rule's error.
            # Its three shifts cannot all be right by chance.
            thirds = heights.reshape(-1, 3, len(rows)).sum(axis=0)
            total = thirds.sum(axis=0)
            good = np.ptp(thirds, axis=0) <= total * (2e-5 + 1e-13 * np.abs(top))
            rows, log_sum = rows[good], (top + np.log(total))[good]
            result[rows] = log_sum + np.log(np.maximum(width[rows], 1e-300) / (count - 1))
            counts[rows], needed[rows] = count, np.inf
    return result, counts


def _with_derivatives(value: Array, terms: Value) -> Value:
    """The log integral's derivatives are means and covariances of the log integrand's."""
    if not isinstance(terms, Jet):
        return value
    weights = np.exp(np.fmax(terms.value - np.fmax.reduce(terms.value, axis=0), -700.0))
    weights /= weights.sum(axis=0)
    negligible = weights < 1e-30
    if negligible.any():  # derivatives may overflow there
        terms = apply_linear(lambda entry: np.where(negligible, 0.0, entry), terms)

    def mean(entry: Value, weights: Array = weights) -> Array:
        return np.einsum("ij,ij->j", weights, np.broadcast_to(entry, weights.shape))

    jet = Jet(value, *({key: mean(x) for key, x in d.items()} for d in (terms.first, terms.second)))
    deviations = {i: entry - jet.first[i] for i, entry in terms.first.items()}
    for i, left in deviations.items():
        weighted = weights * left
        for j, right in deviations.items():
            if i <= j:
                jet.second[i, j] = jet.second.get((i, j), 0.0) + mean(right, weighted)
    return jet
