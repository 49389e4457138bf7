"""A fit's parameters and criteria: the figures behind its fields, summary and data frame."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from ..._estimation.model.predictor import Predictor
from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter
from ..fitted import Fitted
from ..intervals.intervals import normal_quantile
from ..intervals.wald import parameter_limits, transformed

#: Past the exponential of this, a parameter's variance leaves float64, and its limits may too.
_LARGEST_LOG = 300.0


class Coefficients(NamedTuple):
    """The coefficients that act on one parameter."""

    #: What they act on, as in "effects on the hazard".
    subject: str
    #: What their exponentials are called, if those are ratios.
    ratio: str | None
    coefficients: tuple[str, ...]
    #: The coefficients of each term of the formula.
    terms: Mapping[str, tuple[str, ...]]


def effects(fitted: Fitted) -> Iterator[Coefficients]:
    """One for each predictor. Margins that share a coefficient each list it."""
    model, covariates = fitted.model, fitted.labels.covariates
    for p in model.predictors:
        assert covariates
        names = dict(zip(p.columns, p.coefficients))
        terms = {
            names[columns[0]].removesuffix(columns[0]) + term: tuple(names[c] for c in columns)
            for term, columns in covariates.terms[p.design].items()
        }
        subject = f"the {p.effect}" if p.effect else _link_name(model.parameters[p.parameter])
        if p.effect == "hazard" and not model.dependence.is_copula:
            subject += ", given the frailty"
        yield Coefficients(subject, _ratio_name(fitted, p), p.coefficients, terms)


def _ratio_name(fitted: Fitted, predictor: Predictor) -> str | None:
    model, j = fitted.model, predictor.component or 0
    parameter, names = model.parameters[predictor.parameter], model.names[j]
    if predictor.effect == "hazard":
        return "hazard ratio"
    if predictor.parameter == names.scale:
        timed = model.laws[j].bounds[0] >= 0 and fitted.spec.fixed.get(names.loc) == 0
        return "time ratio" if timed else "scale ratio"
    if parameter.low == -np.inf:
        odds = model.roles(j).get(model.laws[j].odds_intercept or "")
        return "odds ratio" if predictor.parameter == odds else None
    return "ratio" if parameter.high == np.inf else "odds ratio"


def parameter_table(fitted: Fitted, level: float = 0.95) -> dict[str, Array]:
    """Columns with the axes (sample, parameter). A figure that has no meaning is NaN."""
    model, estimates = fitted.model, fitted.estimates
    parameters = list(model.parameters.values())
    value, error, _ = transformed(fitted, model.reported)
    (linked, linked_error, _), *both = parameter_limits(fitted, normal_quantile(level))
    held = np.isin(model.order, list(fitted.spec.fixed))
    ends, limits = np.where(held, np.nan, np.stack(both).transpose(0, 3, 1, 2))
    ratios = [name for effect in effects(fitted) if effect.ratio for name in effect.coefficients]
    with np.errstate(all="ignore"):
        # Zero is a hypothesis to test only where it lies inside the domain.
        z = np.where([p.low < 0 < p.high for p in parameters] & ~held, value / error, np.nan)
        ratio = np.where(np.isin(model.order, ratios), np.exp([value, *limits]), np.nan)
    # Far from the data's covariates, an intercept may be lost on any scale but its link's.
    inside = np.stack([(p.low < x) & (x < p.high) for p, x in zip(parameters, value.T)], -1)
    lost = ~inside | (np.abs(linked) > _LARGEST_LOG)
    far = lost & np.isfinite(linked) & (value != estimates.values) & (value != linked)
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


def ratio_digits(stderr: float, least: int) -> int:
    """Enough significant digits to tell a ratio from its limits, as for an effect per dollar."""
    return max(least, int(2 - np.log10(stderr))) if 1e-13 < stderr < 1 else least


def _link_name(parameter: Parameter) -> str:
    if parameter.low == -np.inf:
        return parameter.name
    if parameter.high < np.inf:
        return f"logit({parameter.name})"
    offset = f" {'-' if parameter.low > 0 else '+'} {abs(parameter.low):g}" if parameter.low else ""
    return f"log({parameter.name}{offset})"


def criteria(fitted: Fitted) -> dict[str, Array]:
    """AIC, BIC and HQIC for each sample. Every free parameter counts, also one at an edge."""
    fitted.require_ml("Information criteria are")
    estimates = fitted.estimates
    deviance = np.where(estimates.success, -2 * estimates.loglik, np.nan)
    with np.errstate(all="ignore"):
        log_size = np.log(estimates.nobs)
        penalties: dict[str, Value] = {"AIC": 2.0, "BIC": log_size, "HQIC": 2 * np.log(log_size)}
        return {name: deviance + len(fitted.spec.free) * each for name, each in penalties.items()}
