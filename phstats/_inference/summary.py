"""The tables that describe one fit."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from .._estimation.estimate import trial_arithmetic
from .._estimation.likelihood.assembly import as_columns, jacobian
from .._joint.measures import MEASURES
from .._joint.terms import INTERVAL, LEFT, MISSING, RIGHT
from .criteria import criteria
from .fitted import Fitted
from .messages import describe
from .tables import Report, Table

_METHODS = {
    "ml": "maximum likelihood",
    "two-stage": "two stages, with sandwich errors",
    "augmented": "two stages with data augmentation, with sandwich errors",
    "MM": "the method of moments",
    "optimizer": "the given optimizer",
}
_CENSORING = {
    RIGHT: "right-censored",
    LEFT: "left-censored",
    INTERVAL: "in intervals",
    MISSING: "missing",
}
_Z_95 = float(special.ndtri(0.975))


def summarise(fitted: Fitted) -> Report:
    parts = [_overview(fitted), _parameters(fitted), *_coefficients(fitted)]
    if fitted.estimates.success[0]:
        parts += _limit_tables(fitted)
        if fitted.model.dim > 1:
            joint = fitted.model.joint(fitted.values)
            rows = [(name, float(measure(joint))) for name, measure in MEASURES.items()]
            parts.append(Table("Dependence", (), rows))
    return Report.of(
        *(part for part in parts if part.rows), describe(fitted.spec, fitted.estimates, 0)
    )


def _overview(fitted: Fitted) -> Table:
    estimates, sample, responses = fitted.estimates, fitted.sample, fitted.labels.responses
    rows = [("observations", f"{estimates.nobs[0]:.10g}")]
    if sample.status is not None:
        weights = 1.0 if sample.weights is None else sample.weights
        for response, codes in zip(responses, sample.status):
            counts = {kind: (weights * (codes == code)).sum() for code, kind in _CENSORING.items()}
            rows += [(f"{response}, {kind}", f"{n:.10g}") for kind, n in counts.items() if n]
    rows.append(("log-likelihood", f"{estimates.loglik[0]:.3f}"))
    if fitted.spec.method == "ml":
        rows += [(name, f"{value[0]:.3f}") for name, value in criteria(fitted).items()]
    title = (
        f"{fitted.model.name} fitted to {', '.join(responses)} by {_METHODS[fitted.spec.method]}"
    )
    return Table(title, (), rows)


def _parameters(fitted: Fitted) -> Table:
    model = fitted.model
    slopes = {name for names in model.groups for name in names.coefficients}
    owners = {
        name: fitted.labels.responses[j]
        for j, names in enumerate(model.names)
        for name in names.all
        if fitted.labels.columns and len(model.groups) > 1 and ":" not in name
    }
    rows = []
    for k, (name, value) in enumerate(fitted.values.items()):
        if name not in slopes:
            label = f"{name} ({owners[name]})" if name in owners else name
            rows.append((label, value, _error(fitted, k), _note(fitted, k)))
    return Table("", ("parameter", "estimate", "stderr", ""), rows)


def _error(fitted: Fitted, k: int) -> float | None:
    fixed = fitted.model.order[k] in fitted.spec.fixed
    return None if fixed else fitted.estimates.stderr[0, k]


def _note(fitted: Fitted, k: int) -> str:
    if fitted.model.order[k] in fitted.spec.fixed:
        return "fixed"
    if fitted.estimates.unidentified[0, k]:
        return "not identified"
    return "at an edge" if fitted.estimates.edge[0, k] else ""


def _coefficients(fitted: Fitted) -> Iterator[Table]:
    model = fitted.model
    for names, (j, *_) in model.groups.items():
        effect, rows = model.effect(j), []
        ratio = {"hazard": "hazard ratio", "scale": "scale ratio"}.get(effect or "")
        if effect == "scale" and model.laws[j].bounds[0] >= 0 and fitted.values[names.loc] == 0:
            ratio = "time ratio"
        for name in names.coefficients:
            k = model.order.index(name)
            value, error = fitted.values[name], fitted.estimates.stderr[0, k] or np.nan
            with np.errstate(all="ignore"):
                p_value = 2 * special.ndtr(-abs(value / error))
                ratios = np.exp([value, value - _Z_95 * error, value + _Z_95 * error])
            cells = [f"{value / error:.2f}", f"{p_value:.2g}"]
            cells += [f"{x:.4g}" for x in ratios] if ratio else []
            rows.append((name, value, _error(fitted, k), *cells, _note(fitted, k)))
        extra = (ratio, "Wald 2.5%", "97.5%") if ratio else ()
        given = (
            ", given the frailty" if effect == "hazard" and not model.dependence.is_copula else ""
        )
        header = ("coefficient", "estimate", "stderr", "z", "p", *extra, "")
        yield Table(f"Effects on the {effect}{given}", header, rows)


def limit_laws(fitted: Fitted) -> dict[str, tuple[str, dict[str, tuple[float, float]]]]:
    """For each shape at an edge, the limit law's name and its parameters with their errors."""
    model, estimates, found = fitted.model, fitted.estimates, {}
    if not estimates.edge.any():
        return {}
    with trial_arithmetic():
        margins = model.joint(fitted.objective.natural(estimates.point, slice(None))).margins
        for names, (j, *_) in model.groups.items():
            for i, name in enumerate(names.shapes):
                side = int(estimates.edge[0, model.order.index(name)])
                limit = model.laws[j].limit(i, side > 0, margins[j]) if side else None
                if limit is None or (
                    names.loc in fitted.spec.fixed and names.scale in fitted.spec.fixed
                ):
                    continue
                values = list(limit.parameters.values())
                (slopes,) = jacobian(values, 1, len(fitted.spec.free))
                errors = np.sqrt(np.vecdot(slopes @ estimates.point_cov[0], slopes))
                errors[:] = np.where(
                    estimates.irregular.all() | estimates.unidentified.any(), np.nan, errors
                )
                pairs = zip(as_columns(values, 1)[0].tolist(), errors.tolist())
                law = limit.name if model.sign > 0 else f"mirrored {limit.name}"
                found[name] = law, dict(zip(limit.parameters, pairs))
    return found


def _limit_tables(fitted: Fitted) -> Iterator[Table]:
    for name, (law, parameters) in limit_laws(fitted).items():
        rows = [(label, *pair) for label, pair in parameters.items()]
        yield Table(
            f"Limit law at the edge of {name}: {law}", ("parameter", "estimate", "stderr"), rows
        )
