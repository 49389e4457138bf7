"""From the arguments of ``estimate`` to a quantity, and from that to numbers with limits."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._data.arrays import as_float, by_name
from ..._estimation.estimate import trial_arithmetic
from ..._joint.measures import MEASURES
from ..._numerics.blocks import slices
from ..._numerics.jet import Array
from ..fitted import Fitted
from ..quantities import curves
from ..quantities.contrasts import CONTRASTS, Average, Contrast
from ..quantities.functionals import CovariateRows
from ..quantities.quantities import Functional, Smooth
from ..resampling.bootstrap import bootstrap
from ..resampling.calibration import calibrated_intervals
from ..resampling.replicate import Schedule, warn_of_failures
from .intervals import intervals, normal_quantile
from .wald import delta_method

#: The most numbers that are profiled or resampled together, which bounds the memory.
_BLOCK = 2000


def read_at(fitted: Fitted, of: Any, at: Any, component: Any) -> Array | None:
    names = [*curves.NAMES, *(MEASURES if fitted.model.dim > 1 or fitted.model.clustered else ())]
    if not callable(of):
        if not isinstance(of, str) or of not in names:
            raise ValueError(f"`of` must be a function or one of {', '.join(names)}, not {of!r}.")
        if (at is None) != (of in (*curves.WITHOUT_VALUES, *MEASURES)):
            raise ValueError(f"{of!r} needs `at`." if at is None else f"{of!r} takes no `at`.")
    if at is None:
        return None
    columns = fitted.labels.columns if fitted.model.dim > 1 and component is None else None
    values = by_name(at, columns, "at") if columns else None
    values = np.array(as_float(at, "at") if values is None else values)
    if not values.size or np.isnan(values).any():
        raise ValueError("`at` must have at least one value, and none may be missing.")
    if of in ("ppf", "isf") and ((values < 0) | (values > 1)).any():
        raise ValueError(f"For {of!r}, `at` holds probabilities, which are between 0 and 1.")
    if of == "restricted_mean" and np.isinf(values).any():
        raise ValueError("A restricted mean needs a finite `at`. With no horizon, ask for 'mean'.")
    return values


def functional(of: Any, at: Array | None, component: Any, rows: CovariateRows) -> Functional:
    fitted = rows.fitted
    if not callable(of) and of in MEASURES:
        if component is None:
            return rows.measure(of)
        pair = [*map(fitted.labels.position, component)] if np.ndim(component) == 1 else []
        if len(pair) != 2 or pair[0] == pair[1]:
            raise ValueError(f"For {of!r}, `component` is two different ones, not {component!r}.")
        return rows.measure(of, pair)
    j = 0 if component is None else fitted.labels.position(component)
    if callable(of):
        given, alone = () if at is None else (at[()],), component is None or fitted.model.dim == 1
        law = fitted.distribution
        return rows.own(lambda x: of(law(x) if alone else law(x).marginal(j), *given))
    at = np.zeros(()) if at is None else at
    if component is None and fitted.model.dim > 1:
        return curves.of_all_components(rows, of, at)
    return curves.of_margin(rows, of, at, curves.marginal(j))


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
    if average and not all(rows.weights is not None or rows.complete.all() for rows in sets):
        raise ValueError("A mean over rows needs all their covariates, but some are missing.")
    if not average and last.count > 1 and last.shape != first.shape:
        raise ValueError("`reference` must have one row, or as many as `exog`.")

    def quantity(sets: Sequence[CovariateRows]) -> Smooth:
        parts = [Average.of(build(rows), rows) if average else build(rows) for rows in sets]
        return Contrast(first.fitted, parts, contrast, parts[0].shape) if parts[1:] else parts[0]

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


def evaluator(
    fitted: Fitted, level: float, method: str, schedule: Schedule
) -> Callable[[Smooth], Sequence[Array]]:
    """A function from a quantity to its elements' values, errors and limits."""
    z = normal_quantile(level)
    if method == "bootstrap":
        resamples = bootstrap(fitted, schedule)
        warn_of_failures(resamples.n_failed)
        return partial(resamples._percentiles, level=level)

    def evaluate(quantity: Smooth) -> Sequence[Array]:
        with trial_arithmetic():
            quantity = quantity.scaled(fitted.uncertainty)
            found = [table[0] for table in delta_method(fitted, quantity, z, method == "wald")]
        if method == "profile":
            found[2:] = intervals(fitted, {"": quantity}, level, method)[""][0].T
        elif method == "calibrated":
            found[2:] = calibrated_intervals(fitted, {"": quantity}, level, schedule)[""][0].T
        return found

    return evaluate
