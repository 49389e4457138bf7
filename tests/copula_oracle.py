"""Textbook cdfs in arbitrary precision, and any row's probability by differences of them."""

from itertools import product

import mpmath as mp


def _frank(u, theta):
    ratio = mp.fprod(mp.expm1(-theta * v) for v in u) / mp.expm1(-theta) ** (len(u) - 1)
    return -mp.log1p(ratio) / theta


def _bb1(u, theta, delta):
    return (1 + mp.fsum((v**-theta - 1) ** delta for v in u) ** (1 / delta)) ** (-1 / theta)


CDF = {
    "clayton": lambda u, t: _bb1(u, t, 1),
    "gumbel": lambda u, t: mp.exp(-(mp.fsum((-mp.log(v)) ** t for v in u) ** (1 / t))),
    "frank": _frank,
    "joe": lambda u, t: 1 - (1 - mp.fprod(1 - (1 - v) ** t for v in u)) ** (1 / t),
    "bb1": _bb1,
    "fgm": lambda u, t: mp.fprod(u) * (1 + t * mp.fprod(1 - v for v in u)),
}


def log_probability(name, theta, degrees, x, observed, widths, digits):
    """Of a row on unit exponential margins. A width of None leaves an entry unbounded above.

    An observed entry is a box so narrow that its probability is a density.
    """
    flips = [degrees in (90, 180), *[degrees in (180, 270)] * (len(x) - 1)]
    with mp.workdps(digits + 25 * sum(observed)):
        theta, ranges, unit = [mp.mpf(value) for value in theta], [], 1
        for start, seen, width, flip in zip(map(mp.mpf, x), observed, widths, flips):
            if seen:
                width = min(start, 1) / 10**22
                unit *= width
            ends = start, mp.inf if width is None else start + width
            ranges.append(
                [mp.exp(-h) for h in ends] if flip else [-mp.expm1(-h) for h in ends[::-1]]
            )
        total = mp.fsum(
            (-1) ** sum(lower) * CDF[name](u, *theta)
            for lower in product((0, 1), repeat=len(x))
            if all(u := [ends[side] for ends, side in zip(ranges, lower)])
        )
        return float(mp.log(total / unit))
