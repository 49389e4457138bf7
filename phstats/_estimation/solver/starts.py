"""Starting values for one margin."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..._dependence.dependence import Values
from ..._dependence.independence import Independence
from ..._joint.terms import OBSERVED, Points, log_terms
from ..._margins.extreme_value import GumbelLeft
from ..._margins.law import Law
from ..._margins.normal import Normal
from ..._numerics.jet import Array, Value
from ..._numerics.ranges import least
from .coordinates import Inputs, MarginCoordinates
from .empirical import EmpiricalMargin
from .shapes import shape_grid

#: With no guesses, each shape adds so many starts from a grid, which is screened on so many rows.
_STARTS_EACH, _SCREENED_ROWS = 2, 64
#: A greater share of censored values would mislead a law's guesses, which take them as observed.
_LIGHT = 0.1
#: How far below the data a free loc starts, in units of their spread.
_ORIGINS = np.array([0.1, 1.0, 10.0])[:, None, None]
_LEVELS = np.log(-np.log1p(-(np.arange(64) + 0.5) / 64))


def margin_starts(
    coordinates: MarginCoordinates,
    empirical: EmpiricalMargin,
    known: Mapping[str, Value],
    frail: bool,
) -> Inputs:
    """Some starts along a new first axis, most likely first. They agree with `known`."""
    law, names = coordinates.law, coordinates.names
    given = [known.get(name) for name in names.shapes]
    loc, scale = known.get(names.loc), known.get(names.scale)
    guesses = (
        [given] if all(value is not None for value in given) else _guesses(law, empirical, loc)
    )
    guesses = _distinct(guesses, given)
    others, grid = len(guesses[1:]), []
    # A law's guesses go by the data's shape alone, and may not suit a held loc or scale.
    pinned = scale is not None or (loc is not None and law.bounds[0] == -np.inf)
    if not guesses or (pinned and not law.held):
        grid = _distinct(shape_grid(law.shapes), given) if any(x is None for x in given) else []
    kept = 1 if guesses else 1 + _STARTS_EACH * len(given)
    guesses = guesses[:1] + grid + guesses[1:]
    shapes = np.empty((len(given), len(guesses), len(empirical.points), 1))
    for k, guess in enumerate(guesses):
        for i, value in enumerate(guess):
            shapes[i, k] = np.reshape(value, (-1, 1))
    placed = np.empty((2, *shapes.shape[1:]))
    placed[0], placed[1] = _place(law, shapes, empirical, loc, scale, frail)
    if grid:
        scores = _screen(law, shapes, empirical, *placed)
        scores[len(scores) - others :] = np.inf
        best = np.argsort(-scores, axis=0, kind="stable")[: others + kept]
        best = np.roll(best, -others, axis=0)[None]
        shapes, placed = (np.take_along_axis(array, best, axis=1) for array in (shapes, placed))
    return Inputs(list(shapes), placed[0] - coordinates.origin, np.log(placed[1]))


def _guesses(law: Law, empirical: EmpiricalMargin, loc: Value) -> list[Values]:
    x = empirical.values
    if law.bounds[0] != 0:
        if law.unimodal and empirical.censored_share > _LIGHT:
            x = _uncensored(Normal(), empirical.points, empirical.log_cumulative)
        return list(law.guesses(x))
    if loc is None:
        distances = x - x.min(axis=-1, keepdims=True) + _ORIGINS * empirical.spread
        guesses = law.guesses(distances.reshape(-1, x.shape[-1]))
        shape = distances.shape[:2]
        tables = [[np.resize(value, shape) for value in guess] for guess in guesses]
        nearest = [[table[0] for table in guess] for guess in tables]
        return nearest + [[table[k] for table in guess] for guess in tables[:1] for k in (1, 2)]
    if empirical.censored_share > _LIGHT and least(distance := empirical.points - loc) > 0:
        standard = getattr(law.logarithm, "standard", GumbelLeft())  # by default, Weibull's plot
        x = np.exp(_uncensored(standard, np.log(distance), empirical.log_cumulative))
        return list(law.guesses(x))
    distance = x - loc
    nearest = np.where(distance > 0, distance, np.inf).min(axis=-1, keepdims=True)
    return list(law.guesses(np.maximum(distance, nearest)))


def _uncensored(standard: Law, points: Array, log_cumulative: Array) -> Array:
    """A complete sample that lies along the line of a probability plot."""
    z, middle = standard.inverse(log_cumulative), mean(points)
    slope = mean(np.abs(points - middle)) / mean(np.abs(z - mean(z)))
    slope = np.where(_vary(points), slope, 1.0)
    return middle + slope * (standard.inverse(_LEVELS) - mean(z))


def _vary(points: Array) -> Array:
    """Whether sorted points differ. Their distances from their mean may be only its rounding."""
    return points[..., -1:] > points[..., :1]


def mean(values: Array) -> Array:
    return np.add.reduce(values, -1, keepdims=True) / values.shape[-1]


def _distinct(guesses: Sequence[Values], given: Values) -> list[Values]:
    """Put the `given` shapes into each guess, and drop the repeats that this makes."""
    found: dict[tuple[bytes, ...], Values] = {}
    for guess in guesses:
        key = tuple(np.asarray(new).tobytes() for new, old in zip(guess, given) if old is None)
        found.setdefault(key, [new if old is None else old for new, old in zip(guess, given)])
    return list(found.values())


def _place(
    law: Law, shapes: Array, empirical: EmpiricalMargin, loc: Value, scale: Value, frail: bool
) -> tuple[Value, Value]:
    """Match the law's quantiles to the empirical's, then widen it until it covers the extremes."""
    size, count = empirical.sample.size, empirical.points.shape[-1]
    levels = np.empty((*shapes.shape[1:-1], count + 2))
    levels[..., :count] = empirical.log_cumulative
    # A frailty explains lifetimes far out in the baseline's tail, so that need not be widened.
    farthest = 30 * size if frail and law.logarithm else np.log(300 * size)
    levels[..., count:] = np.log([0.03 / size, farthest])
    quantiles = law.rough_inverse(levels, *shapes)
    z, low, high = quantiles[..., :count], quantiles[..., -2, None], quantiles[..., -1, None]
    lowest, highest = empirical.lowest, empirical.highest

    if loc is None and scale is None:
        middle = mean(z)
        scale = mean(np.abs(empirical.points - empirical.middle)) / mean(np.abs(z - middle))
        fallback = 4 * empirical.spread / (high - low)
        scale = np.where(_vary(empirical.points) & (scale > 0) & (scale < np.inf), scale, fallback)
        loc = empirical.middle - scale * middle
        # A tail that falls short is stretched to its extreme, about a point in the other tail. A
        # law that may have other maxima is stretched about its middle, since wide starts find more.
        pivot = 1 if law.unimodal else count // 2
        inner = z[..., pivot, None], z[..., -1 - pivot, None]
        short = loc + scale * low > lowest, loc + scale * high < highest
        left, right = np.where(short[0], low, inner[0]), np.where(short[1], high, inner[1])
        start = np.where(short[0], lowest, loc + scale * left)
        end = np.where(short[1], highest, loc + scale * right)
        scale = np.fmax(scale, (end - start) / (right - left))
        return start - scale * left, scale
    if loc is None:
        limits = highest - scale * high, lowest - scale * low
        if law.bounds[1] < np.inf:
            return np.maximum(
                np.minimum(empirical.middle - scale * mean(z), limits[1]), limits[0]
            ), scale
        return np.clip(empirical.middle - scale * mean(z), *limits), scale
    if scale is None:
        ratios = np.abs(empirical.points - loc) / np.abs(z)
        scale = np.sort(ratios, axis=-1)[..., count // 2, None]
        scale = np.where((scale > 0) & (scale < np.inf), scale, empirical.spread)
        scale = np.fmax(scale, np.where(high > 0, (highest - loc) / high, 0.0))
        scale = np.fmax(scale, np.where(low < 0, (lowest - loc) / low, 0.0))
        start, end = law.support(*shapes)
        scale = np.fmin(scale, np.where(start > 0, (lowest - loc) / low, np.inf))
        scale = np.fmin(scale, np.where(end < 0, (highest - loc) / high, np.inf))
    return loc, scale


def _screen(law: Law, shapes: Array, empirical: EmpiricalMargin, loc: Array, scale: Array) -> Array:
    """A rough log-likelihood of the margin alone, from some of its rows and with no truncation."""
    size = empirical.sample.size
    ranks = np.linspace(0, size - 1, min(size, _SCREENED_ROWS)).round().astype(int)
    sample = empirical.sample.take_rows(empirical.order[:, ranks])
    points = Points(list(shapes), (sample.x - loc) / scale)
    codes = np.broadcast_to(sample.codes, points.z.shape)
    if sample.upper is not None:
        width = (sample.upper - sample.x) / scale
        points = points._replace(upper=(sample.upper - loc) / scale, width=width)
    if sample.status is None:
        terms = law.log_density(points.z, *shapes)
    else:
        terms = log_terms([law], [points], codes[None], Independence(), ())
    # A start must not win by the spike that its density has on a value or two.
    densities = np.where(codes == OBSERVED, terms - np.log(scale), -np.inf)
    rank = len(ranks) - 1 - (sample.codes == OBSERVED).sum(axis=-1).min() // 4
    cap = np.partition(densities, rank)[..., rank, None] + 1
    terms = np.where(codes == OBSERVED, np.minimum(densities, cap), terms)
    total = (terms if sample.weights is None else terms * sample.weights).sum(-1, keepdims=True)
    return np.where(np.isfinite(total) & law.admits(*shapes), total, -np.inf)
