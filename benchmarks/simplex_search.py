"""A multi-start search for a scipy law's maxima that uses scipy's ``logpdf`` and nothing of ours.

Many Nelder-Mead simplexes move in step, so that one call of ``logpdf`` serves them all.
"""

import time
from itertools import product

import numpy as np
from scipy import optimize, special, stats

#: Shapes stay within this of zero, and its reciprocal of their domain's ends, as in a fit.
LIMIT = 1e6
#: The first and the longest step along a ridge, as shares of a positive shape.
_FIRST_STRIDE, _STRIDE = 1e-5, 0.1
#: A fall in log-likelihood that is no valley.
_ROUNDING = 1e-6


def loglik(law, x, rows):
    """For each row of shapes, loc and scale."""
    with np.errstate(all="ignore"):
        try:
            total = law.logpdf(*np.broadcast_arrays(x, *np.atleast_2d(rows).T[..., None])).sum(-1)
        except OverflowError:  # Boost raises for a whole call
            halves = np.array_split(np.atleast_2d(rows), 2)
            return (
                np.concatenate([loglik(law, x, h) for h in halves]) if len(halves[1]) else [-np.inf]
            )
    return np.where(np.isnan(total), -np.inf, total)


def _spread(x):
    return stats.iqr(x) or np.ptp(x)


def on_spike(law, x, row):
    """Whether the density soars at some value, within a tiny share of the data's spread."""
    # `LIMIT` can stop a shape on its way up a spike that is still fairly wide.
    stopped = any(0 < abs(shape) < 2 / LIMIT or abs(shape) > LIMIT / 2 for shape in row[:-2])
    wide = 1e-3 if stopped else 1e-5
    steps = np.array([[0], [1e-9], [wide], [-1e-9], [-wide]]) * _spread(x)
    with np.errstate(all="ignore"):
        logs = law.logpdf(x + steps, *row)
        return bool((logs[0] - np.fmax(logs[1:3], logs[3:]) > [[0.02], [1.0]]).any())


def is_noise(law, x, row):
    """Whether scipy's density has lost its digits, so that it holds far more mass than 1."""
    edges = np.linspace(x.min(), x.max(), 1001)
    with np.errstate(all="ignore"):
        heights = law.pdf(edges, *row)
    return np.fmin(heights[1:], heights[:-1]) @ np.diff(edges) > 2


def _fold(u, limit):
    """Reflect into (-limit, limit). Clipping would make a plateau for simplexes to rest on."""
    return limit - np.abs((u + limit) % (4 * limit) - 2 * limit)


class Space:
    """Free parameters on the whole line. Shapes that must be whole numbers are held.

    A simplex sticks on a curved wall. So an end of the support that is always finite takes the
    place of loc, or else of scale, as the square root of its distance from the data.
    """

    def __init__(self, law, truth, x):
        self.law, self.truth, self.spread = law, np.array(truth, float), _spread(x)
        #: How far the coordinates go: twice as far for a `truth` that is past `LIMIT` already.
        self.reach = 2 if np.abs(truth[:-2]).max(initial=0) > LIMIT else 1
        self.marks = np.quantile(x, [0, 1, 0.5])
        infos = law._shape_info()
        self.domains = {i: info.endpoints for i, info in enumerate(infos) if not info.integrality}
        trials = self.shapes(np.random.default_rng(0).normal(size=(50, len(self.domains))))
        self.sides = [k for k, end in enumerate(law.support(*trials.T)) if not np.isinf(end).any()]

    def shapes(self, points):
        shapes = np.tile(self.truth[:-2], (len(points), 1))
        linked = _fold(points.T, self.reach * np.log(LIMIT))
        for (i, (low, high)), u in zip(self.domains.items(), linked):
            if np.isfinite(low):
                shapes[:, i] = low + (
                    (high - low) * special.expit(u) if high < np.inf else np.exp(u)
                )
            else:
                shapes[:, i] = np.sinh(u)
        return shapes

    def rows(self, points):
        shapes, scale = self.shapes(points), self.spread * np.exp(points[:, -1])
        loc = self.marks[2] + self.spread * np.sinh(_fold(points[:, -2], 12))
        if self.sides:
            ends = self.law.support(*shapes.T)
            gaps = np.sinh(_fold(points[:, -2:].T, 6 * self.reach)) ** 2
            at = [
                self.marks[k] + (2 * k - 1) * self.spread * (gap + 1e-13)
                for k, gap in zip(self.sides, gaps)
            ]
            if len(at) == 2:
                scale = (at[1] - at[0]) / (ends[1] - ends[0])
            loc = at[0] - scale * ends[self.sides[0]]
        return np.column_stack([shapes, loc, scale])

    def points(self, rows):
        *shapes, loc, scale = rows.T
        columns, ends = [], self.law.support(*rows.T)
        for i, (low, high) in self.domains.items():
            above = shapes[i] - low
            bounded = special.logit(above / (high - low)) if high < np.inf else np.log(above)
            linked = bounded if np.isfinite(low) else np.arcsinh(shapes[i])
            columns.append(linked.clip(*self.reach * np.log([1 / LIMIT, LIMIT])))
        placing = [np.arcsinh((loc - self.marks[2]) / self.spread), np.log(scale / self.spread)]
        for i, k in enumerate(self.sides):
            placing[i] = np.arcsinh(np.sqrt(np.abs(ends[k] - self.marks[k]) / self.spread))
        return np.column_stack([*columns, *placing])


def random_starts(law, x, space, count, rng):
    """Random shapes, placed to match two quantiles, and widened until they hold the data."""
    rows = np.ones((4 * count, len(space.truth)))
    rows[:, :-2] = space.shapes(1.7 * rng.normal(size=(len(rows), len(space.domains))))
    rows[: count // 4] = space.truth
    try:
        low, high = law.ppf([[0.25], [0.75]], *rows.T[:-2]) + np.zeros(len(rows))
    except (RuntimeError, ValueError):  # scipy's generic root finder gave up
        low, high = law.ppf([[0.25], [0.75]], *space.truth[:-2]) + np.zeros(len(rows))
    centre = np.quantile(x, rng.uniform(0.3, 0.7, len(rows)))
    rows[:, -1] = space.spread / (high - low)
    for _ in range(12):
        rows[:, -2] = centre - rows[:, -1] * (low + high) / 2
        outside = ~np.isfinite(loglik(law, x, rows))
        rows[outside, -1] *= 1.6
    return rows[~outside][:count]


def simplexes(function, points, size, steps, deadline, rng):
    """Maximise from each of `points`. Return the best vertices and their values."""
    count, dim = points.shape
    turned = np.linalg.qr(rng.normal(size=(count, dim, dim))).Q
    vertices = points[:, None] + size * np.concatenate([np.zeros((count, 1, dim)), turned], axis=1)
    values = function(vertices.reshape(-1, dim)).reshape(count, -1)
    for _ in range(steps):
        order = np.argsort(-values, axis=1)
        values = np.take_along_axis(values, order, 1)
        vertices = np.take_along_axis(vertices, order[..., None], 1)
        wide = np.ptp(vertices, axis=1).max(axis=1) > 1e-13
        (rows,) = np.nonzero((values[:, 0] - values[:, -1] > 1e-8) & wide)
        if not len(rows) or time.process_time() > deadline:
            break
        centre, own = vertices[rows, :-1].mean(axis=1), values[rows]
        away = centre - vertices[rows, -1]
        first = function(centre + away)
        factor = np.select([first > own[:, 0], first > own[:, -1]], [2.0, 0.5], -0.5)
        second, more = np.full(len(rows), -np.inf), (first > own[:, 0]) | (first <= own[:, -2])
        if more.any():
            second[more] = function((centre + factor[:, None] * away)[more])
        new = np.maximum(first, second)
        trial, better = (
            centre + np.where(second > first, factor, 1)[:, None] * away,
            new > own[:, -1],
        )
        vertices[rows[better], -1], values[rows[better], -1] = trial[better], new[better]
        if len(rows := rows[~better]):
            vertices[rows] = (vertices[rows] + vertices[rows, :1]) / 2
            values[rows] = function(vertices[rows].reshape(-1, dim)).reshape(len(rows), -1)
    return vertices[np.arange(count), values.argmax(axis=1)], values.max(axis=1)


def search(law, x, truth, given, count, seconds):
    """The ends of searches from `given`, the truth and `count` random starts, in that order.

    A simplex can collapse early. So the first search, and whichever is the best off a spike, start
    afresh in several ways until that gains nothing. Also return whether that ended in time.
    """
    rng, space, began = np.random.default_rng(0), Space(law, truth, x), time.process_time()

    def function(points):
        return np.minimum(loglik(law, x, space.rows(points)), 1e300)

    def climb(points, size, share):
        steps, deadline = 100 * points.shape[1], began + share * seconds
        return simplexes(function, points, size, steps, deadline, rng)

    def is_spike(point):
        return on_spike(law, x, space.rows(point[None])[0])

    with np.errstate(all="ignore"):
        points = space.points(np.vstack([given, truth, random_starts(law, x, space, count, rng)]))
        points, values = climb(climb(points, 0.1, 0.25)[0], 0.02, 0.4)
        spikes = np.array([is_spike(point) for point in points])
        i, sizes = 0, np.geomspace(1e-4, 0.1, 4)[:, None, None]
        while not spikes.all() and time.process_time() < began + seconds:
            ends, heights = climb(points[[i] * len(sizes)], sizes, 1.0)
            gain, values[i], points[i] = (
                heights.max() - values[i],
                heights.max(),
                ends[heights.argmax()],
            )
            spikes[i] = is_spike(points[i])
            if spikes[i] or not gain > 1e-4:
                best = np.where(spikes, -np.inf, values).argmax()
                if best == i:
                    return space.rows(points), True
                i = best
    return space.rows(points), bool(spikes.all())


class _ExponWeib(type(stats.exponweib)):
    """scipy's log density is inf once ``x**c`` underflows, as it does on the way to a spike."""

    def _logpdf(self, x, a, c):
        log_cdf = c * np.log(x) + np.log(special.exprel(-(x**c)))
        return np.log(a * c) + (a - 1) * log_cdf + (c - 1) * np.log(x) - x**c


def rises_to_spike(law, x, row, seconds=30):
    """Whether a path leads from `row` onto a spike and never falls: it is no maximum then.

    A simplex can stall on a narrow ridge. So each path holds one coordinate, moves it in short
    steps, and lets the others climb.
    """
    law = _ExponWeib(a=0.0) if law is stats.exponweib else law
    space, deadline = Space(law, row, x), time.process_time() + seconds

    def fall(others, i, held):
        value = loglik(law, x, space.rows(np.insert(others, i, held)[None]))[0]
        return -value if np.isfinite(value) else np.inf

    def climbed(point, i):
        others = np.delete(point, i)
        simplex = others + 1e-3 * np.eye(len(point), len(others), -1)
        options = {"initial_simplex": simplex, "fatol": 1e-9, "xatol": np.inf, "maxfev": 2000}
        end = optimize.minimize(fall, others, (i, point[i]), "Nelder-Mead", options=options)
        return np.insert(end.x, i, point[i]), -end.fun

    def path(point, height, i, side):
        step = side * _FIRST_STRIDE * np.eye(len(point))[i]
        while time.process_time() < deadline:
            ahead, value = climbed(point + step, i)
            if not value > height:  # the simplex may have collapsed
                ahead, value = climbed(ahead, i)
            if not value > height - _ROUNDING:
                return
            step = (ahead - point) * min(3, _STRIDE / abs(step[i]))
            point, height = ahead, max(value, height)
            yield point, height

    with np.errstate(all="ignore"):
        top, highest, before = space.points(row[None])[0], loglik(law, x, row)[0], -np.inf
        while highest > before + 1e-3:
            before = highest
            for i, side in product(range(len(top)), (-1, 1)):
                for point, height in path(top, highest, i, side):
                    if on_spike(law, x, space.rows(point[None])[0]):
                        return True
                    top, highest = (point, height) if height > highest else (top, highest)
    return False
