"""A fit's parameters as users see them: the figures behind its fields, summary and data frame."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from .._estimation.likelihood.assembly import as_columns
from .._numerics.jet import Array, Jet, Value
from .._numerics.parameter import Parameter
from .fitted import Fitted
from .intervals.intervals import read_level

#: Past the exponential of this, a parameter's variance leaves float64.
_LARGEST_LOG = 300.0


class Effect(NamedTuple):
    """The coefficients that act on one parameter."""

    #: What they act on, as in "effects on the hazard".
    subject: str
    #: What their exponentials are called, if those are ratios.
    ratio: str | None
    coefficients: tuple[str, ...]
    #: The coefficients of each term of the formula.
    terms: Mapping[str, tuple[str, ...]]


def effects(fitted: Fitted) -> Iterator[Effect]:
    model, covariates = fitted.model, fitted.labels.covariates
    for p in {p.coefficients: p for p in model.predictors}.values():
        assert covariates
        j, parameter = p.component or 0, model.parameters[p.parameter]
        timed = model.laws[j].bounds[0] >= 0 and fitted.spec.fixed.get(model.names[j].loc) == 0
        ratio = {(0.0, np.inf): "ratio", (0.0, 1.0): "odds ratio"}.get(
            (parameter.low, parameter.high)
        )
        if p.effect == "hazard":
            ratio = "hazard ratio"
        elif p.parameter == model.names[j].scale:
            ratio = "time ratio" if timed else "scale ratio"
        frail = p.effect == "hazard" and not model.dependence.is_copula
        subject = f"the {p.effect}" + ", given the frailty" * frail if p.effect else p.parameter
        names = dict(zip(p.columns, p.coefficients))
        terms = {
            names[columns[0]].removesuffix(columns[0]) + term: tuple(
                map(names.__getitem__, columns)
            )
            for term, columns in covariates.terms[p.design].items()
        }
        yield Effect(subject, ratio, p.coefficients, terms)


def delta_method(
    fitted: Fitted, transform: Callable[[Mapping[str, Value]], Mapping[str, Value]]
) -> tuple[Array, Array]:
    """A transform of the parameters and its covariance, with a first axis for the samples."""
    estimates, order = fitted.estimates, fitted.model.order
    count = len(estimates.values)
    variables = {
        name: column if name in fitted.spec.fixed else Jet.variable(column, -1 - k)
        for k, (name, column) in enumerate(zip(order, estimates.values.T[..., None]))
    }
    with np.errstate(all="ignore"):
        found = list(map(transform(variables).__getitem__, order))
        slopes = np.zeros_like(estimates.cov)
        for i, value in enumerate(found):
            for k, slope in value.first.items() if isinstance(value, Jet) else ():
                slopes[:, i, -1 - k] = np.ravel(slope)
        cov = slopes @ np.nan_to_num(estimates.full_cov) @ slopes.mT
    unknown = ~np.isfinite(estimates.stderr)
    return as_columns(found, count), np.where(unknown[:, None] | unknown[..., None], np.nan, cov)


def standard_errors(cov: Array) -> Array:
    return np.sqrt(np.abs(cov.diagonal(axis1=-2, axis2=-1)))


def parameter_table(fitted: Fitted, level: float = 0.95) -> dict[str, Array]:
    """Columns with the axes (sample, parameter). A figure that has no meaning is NaN."""
    model, estimates = fitted.model, fitted.estimates
    parameters = list(model.parameters.values())
    value, cov = delta_method(fitted, model.reported)
    linked, linked_cov = delta_method(fitted, model.linked)
    error, linked_error = standard_errors(cov), standard_errors(linked_cov)
    held = np.isin(model.order, list(fitted.spec.fixed))
    reach = special.ndtri((1 + read_level(level)) / 2) * np.where(held, np.nan, linked_error)
    ends = np.array([linked - reach, linked + reach])
    ratios = [name for effect in effects(fitted) if effect.ratio for name in effect.coefficients]
    with np.errstate(all="ignore"):
        limits = np.stack([p.inverse_link(ends[..., k]) for k, p in enumerate(parameters)], -1)
        # Zero is a hypothesis to test only where it lies inside the domain.
        z = np.where([p.low < 0 < p.high for p in parameters] & ~held, value / error, np.nan)
        ratio = np.where(np.isin(model.order, ratios), np.exp([value, *limits]), np.nan)
    # An intercept at covariates far from the data may be held only on the scale of its link.
    far = (value != estimates.values) & (value != linked) & (np.abs(linked) > _LARGEST_LOG)
    notes = {
        "failed": ~estimates.success[:, None],
        "fixed": held,
        "not identified": estimates.unidentified,
        "at an edge": estimates.edge != 0,
    }
    table = {
        "parameter": np.where(far, list(map(_link_name, parameters)), model.order),
        "estimate": np.where(far, linked, value),
        "stderr": np.where(far, linked_error, error),
        "z": z,
        "p": 2 * special.ndtr(-np.abs(z)),
        **dict(zip(("low", "high"), np.where(far, ends, limits))),
    }
    if ratios:
        table |= dict(zip(("ratio", "ratio_low", "ratio_high"), ratio))
    return table | {"note": np.select(list(notes.values()), list(notes), "")}


def _link_name(parameter: Parameter) -> str:
    if parameter.high < np.inf:
        return f"logit({parameter.name})"
    return f"log({parameter.name}{f' - {parameter.low:g}' if parameter.low else ''})"
