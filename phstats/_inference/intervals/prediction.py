"""A quantity on rows of covariates, or its mean or contrast, as numbers with limits."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..._estimation.estimate import trial_arithmetic
from ..._numerics.blocks import slices
from ..._numerics.jet import Array
from ..fitted import Fitted
from ..quantities.contrasts import CONTRASTS, Average, Contrast
from ..quantities.functionals import CovariateRows
from ..quantities.quantities import Functional, Quantities, Smooth
from ..resampling.bootstrap import bootstrap
from ..resampling.calibration import Calibrated
from ..resampling.replicate import Schedule
from .intervals import intervals, normal_quantile
from .wald import delta_method

#: The most numbers that are profiled or resampled together, which bounds the memory.
_BLOCK = 2000


def predictions(
    build: Callable[[CovariateRows], Functional],
    sets: Sequence[CovariateRows],
    average: bool,
    contrast: str,
    evaluate: Callable[[Smooth], Sequence[Array]],
    in_blocks: bool,
) -> Array:
    """Values, errors and both limits, on a first axis. A second set of rows is the reference."""
    if contrast not in CONTRASTS:
        raise ValueError(f"`contrast` must be 'difference' or 'ratio', not {contrast!r}.")
    if not all(rows.count for rows in sets):
        raise ValueError("`exog` and `reference` must have at least one row.")
    first, last = sets[0], sets[-1]
    if contrast == "ratio" and len(sets) == 1:
        raise ValueError("A ratio needs `reference`, the covariates to compare with.")
    if average and not all(rows.weights is not None or rows.complete.all() for rows in sets):
        raise ValueError("A mean over rows needs all their covariates, but some are missing.")
    if not average and last.count > 1 and last.shape != first.shape:
        raise ValueError("`reference` must have one row, or as many as `exog`.")

    def quantity(sets: Sequence[CovariateRows]) -> Smooth:
        parts = [Average(build(rows), rows) if average else build(rows) for rows in sets]
        return Contrast(parts, contrast) if parts[1:] else parts[0]

    sets = [rows.filled() for rows in sets]
    if average:
        mean = quantity(sets)
        return np.reshape(evaluate(mean), (4, *mean.shape))
    every = quantity(sets)
    blocks = slices(first.count, max(_BLOCK * first.count // every.size, 1)) if in_blocks else []
    parts = [quantity([rows.take(b) if rows.count > 1 else rows for rows in sets]) for b in blocks]
    table = np.concatenate([np.reshape(evaluate(part), (4, -1)) for part in parts or [every]], 1)
    table.reshape(4, first.count, -1)[:, ~(first.complete & last.complete)] = np.nan
    return table.reshape(4, *first.shape, *every.shape[len(sets[0].shape) :])


def likelihood_limits(
    fitted: Fitted, wanted: Quantities, level: float, method: str, schedule: Schedule
) -> list[Array]:
    """One fit's limits by any method but the bootstrap, each with the axes (end, element)."""
    if method == "calibrated":
        found = intervals(fitted, wanted, level, "profile", partial(Calibrated, schedule))
    else:
        found = intervals(fitted, wanted, level, method)
    return [limits[0].T for limits in found.values()]


def evaluator(
    fitted: Fitted, level: float, method: str, schedule: Schedule
) -> Callable[[Smooth], Sequence[Array]]:
    """A function from a quantity to its elements' values, errors and limits."""
    z = normal_quantile(level)
    if method == "bootstrap":
        return partial(bootstrap(fitted, schedule)._table, level=level)

    def evaluate(quantity: Smooth) -> Sequence[Array]:
        with trial_arithmetic():
            quantity = quantity.scaled(fitted.uncertainty)
            found = [table[0] for table in delta_method(fitted, quantity, z, method == "wald")]
        if method != "wald":
            found[2:] = likelihood_limits(fitted, {"": quantity}, level, method, schedule)[0]
        return found

    return evaluate
