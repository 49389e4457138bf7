"""Learn a function's range, and whether it is smooth, from its values alone."""

import warnings

import numpy as np
from scipy import linalg

from ..._numerics.jet import Array
from .linearisation import STEP, Curve, UncertainArguments, finite_link, is_real
from .scales import ALL, Scale

#: In standard errors: whatever an interval can reach lies between these probes.
_NEAR = (-10.0, -3.0, 3.0, 10.0)
#: How far the two rings of distant probes go on a log scale, and in errors on the real line.
_LOG_REACH, _REAL_REACH = (30.0, 60.0), (1e5, 1e10)
_SIDES = np.array([[-1.0], [1.0]])
#: An extreme is a limit if the second ring adds less than this share to the first.
_SETTLED = 1e-2
#: A smooth function's slopes agree to this share when its step is so many times shorter.
_AGREEMENT, _REFINEMENT = 0.02, 64.0
#: What is left of a continuous function's change after so many bisections, with a wide margin.
_JUMP, _BISECTIONS = 1e-7, 32


def find_scale(curve: Curve, arguments: UncertainArguments, check: bool) -> Scale:
    """The range of each column. Without `check`, the curve is trusted to be smooth and monotone.

    The probes lie around the estimate, and toward every end of the parameters' domains. An end of
    the range is a value that the function settles on out there, or a zero that it never crosses.
    """
    near = [np.nan_to_num(radius * arguments.axes) for radius in _NEAR if check]
    rings = [_distant(arguments, ring, axes=check) for ring in (0, 1)]
    shifts = np.concatenate([*near, *rings])
    with warnings.catch_warnings(action="ignore"):  # the function's own, about absurd parameters
        value = curve(arguments.values, ALL)
        probes = _probe(curve, arguments, shifts)
        if check:
            _require_smooth(curve, arguments, shifts, probes)
    count = value.shape[-1]
    inner = np.concatenate([value, *probes[: -2 * len(rings[0])]])
    far, farther = probes[-2 * len(rings[0]) :].reshape(2, -1, count)
    low, high = -_upper_end(-value, -inner, -far, -farther), _upper_end(value, inner, far, farther)
    everything = np.concatenate([inner, far, farther])
    low[np.isnan(everything).all(axis=0)] = -np.inf  # no value at all is no constant
    unit = (low >= 0) & ~(everything > 1).any(axis=0)
    # A probability that grows as the law moves right is an sf, and one that falls is a cdf.
    trend = np.zeros(count)
    if unit.any():
        trend = np.nansum(curve(_moved_right(arguments), ALL) - value, axis=0) * unit
    low, high = np.where(trend, 0.0, low), np.where(unit & ((trend != 0) | (high > 1)), 1.0, high)
    links = np.select([trend > 0, trend < 0], ["sf", "cdf"], "")
    return Scale.between(low + 0.0, high, count, links)


def _upper_end(value: Array, inner: Array, far: Array, farther: Array) -> Array:
    near, first, second = (np.fmax.reduce(x, initial=-np.inf) for x in (inner, far, farther))
    top, least = np.max([near, first, second], axis=0), np.fmin.reduce(value)
    doubt = top - np.minimum(first, second)
    settled = np.isfinite(top) & (doubt <= _SETTLED * (top - least))
    usual = top.round().clip(-1, 1)
    end = np.where(np.abs(top - usual) <= doubt + 1e-9 * (top - least), usual, top)
    # The estimate itself may be the extreme only because it is on a bound of the search.
    settled &= (top > least) | (end == usual)
    # A correlation or a probability may near 1 too slowly to settle, but only it stops just there.
    nears_one = (top > 0.9) & (top <= 1) & (doubt > 0)
    return np.select([nears_one, settled, top <= 0], [1.0, end, 0.0], np.inf)


def _distant(arguments: UncertainArguments, ring: int, axes: bool) -> Array:
    """Shifts to the corners of a balanced design, and with `axes` of each argument alone."""
    count = len(arguments.free)
    corners = linalg.hadamard(2 ** count.bit_length())[:8, :count]
    signs = np.concatenate([np.eye(count), corners]) if axes else corners
    ends = np.empty((2, *arguments.moves.shape[:2]))
    for i, k in enumerate(arguments.free):
        p, value = arguments.parameters[k], arguments.values[k][:, 0]
        if np.isfinite(p.search[1]):
            bounds = finite_link(p, np.array(p.search, float))[:, None]
            ends[:, i] = bounds * (ring + 1) / 2 - finite_link(p, value)
        elif is_real(p):
            error = np.linalg.norm(arguments.moves[i], axis=-1)
            ends[:, i] = _SIDES * _REAL_REACH[ring] * np.where(error > 0, error, 1 + np.abs(value))
        else:
            ends[:, i] = _SIDES * _LOG_REACH[ring]
    signs = np.unique(np.concatenate([signs, -signs]), axis=0)[..., None]
    return np.select([signs < 0, signs > 0], list(ends), 0.0)


def _probe(curve: Curve, arguments: UncertainArguments, shifts: Array) -> Array:
    """From shifts with the axes (probe, argument, row) to values with (probe, row, column)."""
    count, _, rows = shifts.shape
    values = arguments.take(np.tile(np.arange(rows), count)).moved(np.concatenate(shifts, axis=1))
    for k in arguments.free:
        p = arguments.parameters[k]
        values[k] = np.clip(values[k], *p.search)
    table = curve(values, ALL)
    return np.broadcast_to(table, (count * rows, table.shape[1])).reshape(count, rows, -1)


def _moved_right(arguments: UncertainArguments) -> list[Array]:
    named = [(p.name, x) for p, x in zip(arguments.parameters, arguments.values)]
    step = 0.01 * min((np.nanmin(x) for name, x in named if name == "scale"), default=0.0)
    return [x + step if name == "loc" else x for name, x in named]


def _require_smooth(
    curve: Curve, arguments: UncertainArguments, shifts: Array, probes: Array
) -> None:
    value, slopes, _ = arguments.linearise(curve)
    still = ~slopes.any(axis=0)
    doubtful = ~still
    for refinement in (_REFINEMENT, _REFINEMENT**2):  # a steep function needs the shorter steps
        if doubtful.any():
            coarse, slopes = slopes, arguments.linearise(curve, refinement).slopes
            size, error = np.abs([coarse, slopes - coarse]).max(axis=1)
            rounding = 8 * np.spacing(np.abs(value)) * refinement / STEP
            doubtful &= (size == 0) | (error > _AGREEMENT * size + rounding)
    rough = doubtful.any()
    # A smooth function is flat too where it rounds to an end of its range, but it has no jump.
    changes = np.nan_to_num(np.abs(probes - value), posinf=0.0)
    flat = np.argwhere(still & changes.any(axis=0))
    for row, column in flat[[0, -1]] if len(flat) > 1 else flat:
        probe = np.flatnonzero(changes[:, row, column])[0]
        jump = _first_change(curve, arguments.take([row]), shifts[probe][:, [row]], column)
        rounding = 4 * np.spacing(abs(value[row, column]))
        rough |= jump > _JUMP * changes[probe, row, column] + rounding
    if rough:
        raise ValueError(
            "`of` is random, or flat between jumps, as a share of simulated draws is, so it has no "
            "slope to go by. Use `method='bootstrap'`."
        )


def _first_change(curve: Curve, arguments: UncertainArguments, shift: Array, column: int) -> float:
    """How much a function has changed just past the end of its flat stretch along `shift`."""

    def at(share: float) -> float:
        return _probe(curve, arguments, share * shift[None])[0, 0, column]

    value, flat, changed = at(0.0), 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (flat + changed) / 2
        flat, changed = (middle, changed) if at(middle) == value else (flat, middle)
    return abs(at(changed) - value)
