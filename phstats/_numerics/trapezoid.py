"""Integrals of many smooth, single-humped functions over the line, each checked for convergence."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from .blocks import slices
from .jet import Array, Jet, Value, apply_linear, value_of
from .subsets import leaves, merge, shape_of, take

#: An integrand is negligible this far below its peak, on the log scale.
_DEPTH = 35.0
#: Resolves exp(-exp(t)), the sharpest feature that can hide in an integrand's tail.
_WIDEST_STEP = 0.22
#: The relative error allowed to the rule on every third node. The whole rule has about its cube.
_AGREEMENT = 2e-5
_SCOUTS, _MOST_ROUNDS = 20, 60
_NODE_COUNTS = np.ceil(16 * 2 ** np.arange(0, 12.5, 0.5)).astype(int) * 3
#: Elements in one evaluation of the integrand, with and without derivatives.
_JET_CHUNK, _CHUNK = 2**15, 2**17
#: Bounds the memory of its second derivatives.
_MOST_ENTRIES = 2**23
#: With fewer rows than this, calls cost more than nodes, so the coarsest rules are skipped.
_FEW_ROWS, _COARSE_RULES = 128, 2
#: From this many rows on, a few pilots look for nodes that most rows can share.
_MANY_ROWS, _PILOTS, _MOST_SHARED_NODES = 256, 24, 240
#: Shared nodes serve log integrals up to this size, which need no scaling.
_MODERATE = 600.0
#: From the nearest node, these leave a quantile with the error of the interpolation, about 1e-7.
_NEWTON_STEPS = 4

#: The log integrand at nodes t, for some of the rows.
Integrand = Callable[[Array, Array], Value]


def log_integral(function: Callable[..., Value], low: Value, high: Value, *arguments: Any) -> Value:
    """log of the integral of exp(function(t, *arguments)) over t, by the trapezoid rule.

    The arguments, which may be jets or lists, broadcast to the shape of the result. The function
    sees them flat, with t on a new first axis. The search for its hump starts between `low` and
    `high`. The result is NaN where the rule does not converge.
    """
    shape, flat, rules = _find_rules(function, low, high, arguments)
    size = len(rules.result)
    variables = {i for leaf in leaves(flat) if isinstance(leaf, Jet) for i in leaf.first}
    if not variables:
        return rules.result.reshape(shape)
    chunk = min(_JET_CHUNK, _MOST_ENTRIES // len(variables) ** 2)
    parts: list[tuple[Array, Value]] = [(np.arange(size), rules.result)]
    for count in np.unique(rules.counts[rules.counts > 0]):
        for rows in _chunks(np.flatnonzero(rules.counts == count), count, chunk):
            terms = function(rules.nodes(count, rows), *take(flat, (size,), rows))
            parts.append((rows, _with_derivatives(rules.result[rows], terms)))
    return merge(shape, parts)


def rule(
    function: Callable[..., Array], low: Value, high: Value, *arguments: Any
) -> tuple[Array, Array]:
    """Even nodes t, and their shares of `log_integral`, with a column for each flat element."""
    _, flat, rules = _find_rules(function, low, high, arguments)
    t = rules.nodes(max(rules.counts.max(), 3), np.arange(len(rules.counts)))
    mass = _from_peak(function(t, *flat))[1] * np.where(rules.counts > 0, 1.0, np.nan)
    return np.broadcast_to(t, mass.shape), mass / mass.sum(axis=0)


def quantile(level: float, t: Array, mass: Array) -> Array:
    """Of t under a `rule`. Its heights determine so smooth a density, as a sum of sincs."""
    position = (mass.cumsum(axis=0) < level).sum(axis=0)
    for _ in range(_NEWTON_STEPS):
        offsets = position - np.arange(len(t))[:, None]
        cdf = 0.5 + (mass * special.sici(np.pi * offsets)[0]).sum(axis=0) / np.pi
        position = position - (cdf - level) / (mass * np.sinc(offsets)).sum(axis=0)
    return t[0] + position * (t[1] - t[0])


def _find_rules(
    function: Callable[..., Value], low: Value, high: Value, arguments: Sequence[Any]
) -> tuple[tuple[int, ...], Any, "_Rules"]:
    """The shape of the integrals, their arguments laid flat, and a rule for each."""
    shape = shape_of(low, high, *leaves(arguments))
    size = int(np.prod(shape))
    flat = take(arguments, shape, np.arange(size))
    values = _values(flat)
    ends = (np.broadcast_to(end, shape).astype(float).ravel() for end in (low, high))
    rules = _Rules(lambda t, rows: function(t, *take(values, (size,), rows)), *ends)
    if size >= _MANY_ROWS:
        rules.share()
    rules.adapt(np.flatnonzero(rules.counts == 0))
    return shape, flat, rules


def _values(item: Any) -> Any:
    return [_values(x) for x in item] if isinstance(item, list | tuple) else value_of(item)


def _chunks(rows: Array, nodes: int, size: int = _CHUNK) -> list[Array]:
    return [rows[part] for part in slices(len(rows), max(size // nodes, 1)) if len(rows)]


def _from_peak(terms: Array) -> tuple[Array, Array]:
    """Each column's highest log, and its heights below that. A NaN, far out, counts as none."""
    top = np.fmax.reduce(terms, axis=0)
    heights = terms - top
    return top, np.exp(np.fmax(heights, -700.0, out=heights), out=heights)


class _Rules:
    """Finds each row's window and number of nodes, and with them its log integral."""

    def __init__(self, integrand: Integrand, low: Array, high: Array) -> None:
        self._integrand, self._low, self._high = integrand, low, high
        self.result, self.counts = np.full(len(low), np.nan), np.zeros(len(low), int)

    def nodes(self, count: int, rows: Array) -> Array:
        """One column for each row, or one for all if they share a window."""
        low, high = self._low[rows], self._high[rows]
        if np.all(low == low[0]) and np.all(high == high[0]):
            low, high = low[:1], high[:1]
        return low + (np.arange(count) / (count - 1))[:, None] * (high - low)

    def share(self) -> None:
        """Try one rule on all rows. It needs no search, and what depends on t alone is cheap."""
        rows = np.arange(len(self.result))
        pilots = rows[:: len(rows) // _PILOTS]
        spans = self._locate(pilots)
        low, high = self._low[pilots].min(), self._high[pilots].max()
        if not high - low < 4 * spans.min():
            return
        t = np.linspace(low, high, 384)
        terms = np.broadcast_to(self._integrand(t[:, None], pilots), (len(t), len(pilots)))
        tops, heights = _from_peak(terms)
        seen = t[heights.max(axis=1) > np.exp(-_DEPTH)]
        if not len(seen) or not np.abs(tops).mean() < _MODERATE:
            return
        # The check below reads the spectrum at a third of the sampling frequency.
        spectrum = np.abs(np.fft.rfft(heights, axis=0))
        cycles = np.flatnonzero((spectrum > 0.6 * _AGREEMENT * spectrum[0]).any(axis=1))[-1] + 1
        step = min((high - low) / (3 * cycles), _WIDEST_STEP)
        low, high = seen[0] - 2 * step, seen[-1] + 2 * step
        count = 3 * int((high - low) / step / 3 + 1.4)
        if count > _MOST_SHARED_NODES:
            return
        starts = self._low, self._high
        self._low, self._high = np.full(len(rows), low), np.full(len(rows), high)
        self._integrate(count, rows, shared=True)
        failed = self.counts == 0
        self._low[failed], self._high[failed] = starts[0][failed], starts[1][failed]

    def adapt(self, rows: Array) -> None:
        needed = self._locate(rows) / _WIDEST_STEP
        for count in _NODE_COUNTS[_COARSE_RULES if len(rows) < _FEW_ROWS else 0 :]:
            waiting = (self.counts[rows] == 0) & (needed < _NODE_COUNTS[-1])
            if not waiting.any():
                break
            self._integrate(count, rows[waiting & (needed < count)], shared=False)

    def _locate(self, all_rows: Array) -> Array:
        """Move the windows to just outside the humps. Return their widths, or NaN for no hump."""
        low, high, last = self._low, self._high, _SCOUTS - 1
        found, active = np.zeros(len(low), bool), np.isfinite(high - low)
        # Known to lie beyond the hump. Without them a window can swing over it for ever.
        floor, ceiling = np.full((2, len(low)), [[-np.inf], [np.inf]])
        for _ in range(_MOST_ROUNDS):
            chunks = _chunks(all_rows[active[all_rows]], _SCOUTS)
            for rows in chunks:
                terms = self._terms(_SCOUTS, rows)
                top = np.fmax.reduce(terms, axis=0)
                kept = terms >= top - (_DEPTH + 1e-13 * np.abs(top))
                first, final = kept.argmax(axis=0), last - kept[::-1].argmax(axis=0)
                start, cell = low[rows], (high[rows] - low[rows]) / last
                before = start + cell * np.where(first > 0, first - 1, -last)
                after = start + cell * np.where(final < last, final + 1, 2 * last)
                settled = final - first > _SCOUTS // 4
                settled &= (first > 0) | (start == floor[rows])
                settled &= (final < last) | (high[rows] == ceiling[rows])
                low[rows], high[rows] = np.fmax(before, floor[rows]), np.fmin(after, ceiling[rows])
                floor[rows[first > 0]] = before[first > 0]
                ceiling[rows[final < last]] = after[final < last]
                # A hump too narrow for floats has so large a log that its width does not count.
                settled |= (cell < 1e-14 * np.abs(start)) & (np.abs(top) > 1e13)
                finite = np.isfinite(top)
                found[rows], active[rows] = settled & finite, ~settled & finite
                self.result[rows] = np.where(finite, np.nan, top)
            if not chunks:
                break
        return np.where(found, high - low, np.nan)[all_rows]

    def _terms(self, count: int, rows: Array) -> Array:
        return np.broadcast_to(self._integrand(self.nodes(count, rows), rows), (count, len(rows)))

    def _integrate(self, count: int, all_rows: Array, shared: bool) -> None:
        """Keep the integrals that pass the checks. Shared nodes may have missed a row's hump."""
        for rows in _chunks(all_rows, count):
            terms = self._terms(count, rows)
            top, heights = (0.0, np.exp(terms)) if shared else _from_peak(terms)
            # The three shifts of the coarse rule cannot all be right by chance.
            thirds = heights.reshape(-1, 3, len(rows)).sum(axis=0)
            total = thirds.sum(axis=0)
            log_sum = top + np.log(total)
            good = np.ptp(thirds, axis=0) <= total * (_AGREEMENT + 1e-13 * np.abs(top))
            if shared:
                good &= heights[0] + heights[-1] < total * (np.exp(-_DEPTH) / 4)
                good &= np.abs(log_sum) < _MODERATE
            rows = rows[good]
            step = np.maximum(self._high[rows] - self._low[rows], 1e-300) / (count - 1)
            self.result[rows], self.counts[rows] = log_sum[good] + np.log(step), count


def _with_derivatives(value: Array, terms: Value) -> Value:
    """The log integral's derivatives are means and covariances of the log integrand's."""
    if not isinstance(terms, Jet):
        return value
    weights = _from_peak(terms.value)[1]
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
