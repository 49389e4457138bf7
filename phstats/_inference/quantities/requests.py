"""Read what ``confint`` and ``estimate`` are asked for: a parameter, a name or a function."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..._data.arrays import as_float, by_name
from ..._data.labels import position_of
from ..._dependence.dependence import Dependence
from ..._joint.measures import MEASURES
from ..._numerics.jet import Array
from ..fitted import Fitted
from . import curves
from .functionals import CovariateRows, of_all_rows
from .quantities import Functional, Quantities, Quantity, Reported


def read_pair(dependence: Dependence, pair: Any, names: Any, argument: str) -> tuple[int, int]:
    """Two components, by position or name. None serves if all pairs are alike."""
    if pair is None:
        if dependence.dim > 2 and not dependence.exchangeable:
            raise ValueError(
                "This model's pairs differ, so name one: with `pair=(0, 2)` for a measure's own "
                "function, or `component=(0, 2)` for `estimate`."
            )
        return 0, 1
    needs = f"`{argument}` must be two different components, not {pair!r}."
    try:
        found = [position_of(x, dependence.dim, names) for x in pair] if np.ndim(pair) == 1 else []
    except ValueError as error:
        raise ValueError(f"{needs} {error}") from None
    if len(found) != 2 or found[0] == found[1]:
        raise ValueError(needs)
    return found[0], found[1]


def _measures(fitted: Fitted) -> list[str]:
    return list(MEASURES) if fitted.model.dim > 1 or fitted.model.clustered else []


def read_quantities(fitted: Fitted, of: Any, exog: Any = None, on: Any = None) -> Quantities:
    """Read ``of``: a name or a function, a list of them, or a mapping from labels to them."""
    if of is None:
        of = fitted.model.order
    if isinstance(of, str) or callable(of):
        of = [of]
    if not isinstance(of, Mapping):
        items = list(of)
        of = {getattr(item, "__name__", item): item for item in items}
        if len(of) < len(items):
            raise ValueError("`of` repeats a name. Pass a mapping from labels to functions.")
    return {label: _quantity(fitted, item, exog, on) for label, item in of.items()}


def as_requested(of: Any, quantities: Quantities, limits: Iterable[Any]) -> Any:
    """Each quantity's two rows of `limits` as users get them: by label, or alone for a function."""
    found = {k: tuple(map(q.shaped, ends)) for (k, q), ends in zip(quantities.items(), limits)}
    return next(iter(found.values())) if callable(of) else found


def _quantity(fitted: Fitted, item: Any, exog: Any, on: Any) -> Quantity:
    model = fitted.model
    if callable(item):
        if exog is None and on is None and model.predictors:
            raise ValueError("A function of a regression's distribution needs `exog=`.")
        return of_all_rows(fitted, item, fitted.covariates(exog, on))
    if item in model.order:
        return Reported(fitted, item)
    if item not in _measures(fitted):
        known = ", ".join([*model.order, *_measures(fitted)])
        raise ValueError(f"`of` takes functions and the names {known}, but got {item!r}.")
    if not model.predictors_of(None):
        return read_functional(item, None, None, CovariateRows.centre(fitted))
    if exog is None and on is None:
        raise ValueError(f"The dependence has covariates, so {item!r} needs `exog=`.")
    return read_functional(item, None, None, CovariateRows(fitted, fitted.covariates(exog, on)))


def read_rows(fitted: Fitted, of: Any, component: Any, exog: Any, on: Any) -> CovariateRows:
    """The rows at which `of` is wanted. One serves for a measure that no covariate moves."""
    if of in MEASURES and exog is None and not fitted.model.predictors_of(None):
        return CovariateRows.centre(fitted)
    j = None if component is None or of in MEASURES else fitted.labels.position(component)
    return CovariateRows.read(fitted, exog, on, j)


def read_at(fitted: Fitted, of: Any, at: Any, component: Any) -> Array | None:
    names = [*curves.NAMES, *_measures(fitted)]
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


def read_functional(of: Any, at: Array | None, component: Any, rows: CovariateRows) -> Functional:
    fitted = rows.fitted
    if of in MEASURES:
        pair = read_pair(fitted.model.dependence, component, fitted.labels.responses, "component")
        return rows.measure(of, pair)
    j = 0 if component is None else fitted.labels.position(component)
    if callable(of):
        given, alone = () if at is None else (at[()],), component is None or fitted.model.dim == 1
        law = fitted.distribution
        return rows.own(lambda x: of(law(x) if alone else law(x).marginal(j), *given))
    at = np.zeros(()) if at is None else at
    if component is None and fitted.model.dim > 1:
        return curves.of_all_components(rows, of, at)
    return curves.of_margin(rows, of, at, j)
