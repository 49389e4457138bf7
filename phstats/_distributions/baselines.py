"""Read the laws that users pass as baselines and margins."""

from typing import Any

import numpy as np
from scipy import stats

from .._data.arrays import as_parameter
from .._margins import scipy_internals
from .._margins.from_scipy import law_of
from .._margins.frozen import Frozen
from .._margins.law import Law, Margin
from .._margins.reflected import Reflected
from .._margins.scipy_new_style import classic_family, classic_parts
from .univariate import Univariate


def is_frozen(dist: Any) -> bool:
    if scipy_internals.is_new_style(dist):
        return not isinstance(dist, type)
    return isinstance(dist, scipy_internals.FrozenContinuous)


def read_law(dist: Any) -> Law:
    """The law of an unfrozen `rv_continuous`, or of a new-style class."""
    if isinstance(dist, type) and scipy_internals.is_new_style(dist):
        dist = classic_family(dist)
    if isinstance(dist, Univariate):
        return dist._law
    if not isinstance(dist, stats.rv_continuous):
        raise TypeError(
            "Expected a continuous law of scipy.stats or phstats, such as `stats.gamma` or "
            f"`stats.gamma(2)`, but got {dist!r}."
        )
    return law_of(dist)


def read_frozen(dist: Any) -> Margin:
    new_style = scipy_internals.is_new_style(dist)
    family, shapes, loc, scale = (
        classic_parts(dist) if new_style else (dist.dist, *scipy_internals.frozen_arguments(dist))
    )
    law = read_law(family)
    *shapes, loc, scale = (as_parameter(value, law.name) for value in (*shapes, loc, scale))
    if any(np.ndim(value) for value in (*shapes, loc, scale)):
        raise ValueError(f"A frozen `{law.name}` must have scalar parameters here, not arrays.")
    if new_style and scale < 0:
        law, scale = Reflected(law), -scale
    if not (law.admits(*shapes) and np.isfinite(loc) and 0 < scale < np.inf):
        raise ValueError(f"The frozen `{law.name}` has parameters outside its domain.")
    if getattr(family, "parameterization", None) == "S1" and shapes[0] == 1 and not new_style:
        loc = loc + 2 / np.pi * shapes[1] * scale * np.log(scale)  # scale moves levy_stable too
    return Margin(law, shapes, loc, scale)


def read_baseline(dist: Any) -> Law:
    """The law of a baseline. A frozen one has its parameters built in, and no shapes."""
    if not is_frozen(dist):
        return read_law(dist)
    law, shapes, loc, scale = read_frozen(dist)
    if not shapes and loc == 0 and scale == 1:
        return law
    return Frozen(law, tuple(map(float, shapes)), float(loc), float(scale))
