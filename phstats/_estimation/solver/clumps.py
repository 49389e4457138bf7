"""A narrow law with heavy tails has a maximum on each clump of the data."""

from collections.abc import Iterator

import numpy as np

from ..._numerics.jet import Array
from .multistart import Multistart

#: A third of the data is a clump if it spans less than this share of their spread. A third of a
#: normal sample spans 0.86 of it.
_NARROW = 0.4
#: The most values that loc is tried at, and the most that are climbed from.
_PLACES, _CLIMBS = 48, 4


def clump_starts(climber: Multistart, points: Array) -> Iterator[Array]:
    """Starts on the likeliest clumps, padded with NaN, for each margin whose law may be narrow."""
    objective, (count, dim) = climber.objective, points.shape
    for own in objective.margins:
        if own.law.unimodal or not own.free_loc or own.gaps or climber.held is not None:
            continue
        empirical, base, wanted = own.empirical, points, np.ones((count, 1), bool)
        if own.free_scale:
            width = (empirical.points[:, 4:] - empirical.points[:, :-4]).min(axis=1, keepdims=True)
            if not (wanted := (width > 0) & (width < _NARROW * own.spread)).any():
                continue
            base = objective.start_at({own.names.scale: np.where(wanted, width, own.spread) / 2})[
                :, 0
            ]
        size, samples = empirical.values.shape[1], np.arange(count)
        ranks = np.linspace(0, size - 1, min(size, _PLACES)).round().astype(int)
        places = np.take_along_axis(empirical.values, empirical.order[:, ranks], axis=1)
        i, loc = (
            objective.spec.positions[own.names.loc],
            objective.natural(base, samples)[own.names.loc],
        )
        trials = base[:, None].repeat(len(ranks), axis=1)
        trials[..., i] += (places - loc.value) / loc.first[i]
        own_rows = trials.reshape(-1, dim), samples.repeat(len(ranks))
        values = objective.values(*own_rows, climber.pilot or climber.likelihood).reshape(count, -1)
        best = np.argsort(-values, axis=1)[:, :_CLIMBS, None]
        yield np.where(wanted[..., None], np.take_along_axis(trials, best, axis=1), np.nan)
