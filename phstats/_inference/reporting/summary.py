"""The tables that describe one fit."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from ..._estimation.estimate import trial_arithmetic
from ..._estimation.likelihood.assembly import as_columns, jacobian
from ..._joint.measures import MEASURES
from ..._numerics.jet import Jet
from ..fitted import Fitted
from .many_components import condense
from .parameter_table import criteria, effects, parameter_table, ratio_digits
from .tables import Report, Table

METHODS = {
    "ml": "maximum likelihood",
    "two-stage": "two stages, with sandwich errors",
    "augmented": "two stages with data augmentation, with sandwich errors",
    "MM": "the method of moments",
    "optimizer": "the given optimizer",
}
_CENSORING = "right-censored", "left-censored", "in intervals", "missing"
_FORMATS = {"estimate": ".6g", "z": ".2f", "p": ".2g"}
#: No more components than this are listed one by one.
_MOST_LISTED = 4


def summarise(fitted: Fitted) -> Report:
    parts: list[Table | str] = [_overview(fitted), *_parameter_tables(fitted)]
    if fitted.estimates.success[0]:
        parts += [*_limit_table(fitted), *_dependence(fitted)]
    return Report.of(*parts, fitted.message)


def _overview(fitted: Fitted) -> Table:
    (rows, clusters, sampled, _), responses = fitted.census, fitted.labels.responses
    nobs = fitted.estimates.nobs[0]
    size = f"{nobs:.10g} observations"
    if sampled:
        size = f"{rows} observations, with sampling weights that sum to {nobs:.6g}"
    if clusters is not None:
        size += f" in {clusters} clusters"
    if fitted.spec.cov_type == "robust":
        size += "; robust errors"
    figures = {"log-likelihood": fitted.estimates.loglik}
    figures |= criteria(fitted) if fitted.spec.method == "ml" and not sampled else {}
    fit = ", ".join(f"{name} {value[0]:.3f}" for name, value in figures.items())
    lines = [size, *_censoring(fitted), fit]
    if len(responses) > _MOST_LISTED:
        responses = [responses[0], "...", responses[-1]]
    method = METHODS[fitted.spec.method] + " on ranks" * fitted.spec.ranks
    title = f"{fitted.model.name} fitted to {', '.join(responses)} by {method}"
    return Table(title, (), [(line,) for line in lines])


def _censoring(fitted: Fitted) -> Iterator[str]:
    counts, responses = fitted.census.counts, fitted.labels.responses
    if len(responses) > _MOST_LISTED:
        responses, counts = [f"all {len(responses)} components"], counts.sum(1, keepdims=True)
    for response, own in zip(responses, counts.T):
        if kinds := [f"{n:.10g} {kind}" for kind, n in zip(_CENSORING, own) if n]:
            yield f"{response}: {', '.join(kinds)}"


def _parameter_tables(fitted: Fitted) -> Iterator[Table]:
    """The law's own parameters, then the coefficients for each thing that they act on."""
    model, table = fitted.model, parameter_table(fitted)
    rows = {name: {key: table[key][0, k] for key in table} for k, name in enumerate(model.order)}
    if fitted.labels.columns and len(model.groups) > 1:
        for response, names in zip(fitted.labels.responses, model.names):
            for name in names.all:
                if ":" not in name and model.names.count(names) == 1:
                    rows[name]["parameter"] += f" ({response})"
    groups: dict[tuple[str, str | None], list[dict[str, Any]]] = {}
    for subject, ratio, listed, _ in effects(fitted):
        groups.setdefault((subject, ratio), []).extend(rows.pop(n) for n in listed if n in rows)
    header = {"estimate": "estimate", "stderr": "stderr"}
    limits = {"low": "Wald 2.5%", "high": "97.5%"}
    condensed = list(condense(fitted, rows))
    yield _table("", {"parameter": "parameter"} | header | limits, list(rows.values()))
    yield from condensed
    header = {"parameter": "coefficient"} | header | {"z": "z", "p": "p"}
    for (subject, ratio), own in groups.items():
        ratios = {"ratio": ratio or ""} | {f"ratio_{end}": text for end, text in limits.items()}
        if own:
            yield _table(f"Effects on {subject}", header | (ratios if ratio else limits), own)


def _table(title: str, header: dict[str, str], rows: list[dict[str, Any]]) -> Table:
    def cell(row: dict[str, Any], key: str) -> str:
        if isinstance(row[key], str):
            return row[key]
        blank = np.isnan(row[key]) or (key == "stderr" and row["note"] == "fixed")
        digits = ratio_digits(row["stderr"], 4) if key.startswith("ratio") else 4
        return "" if blank else format(row[key], _FORMATS.get(key, f".{digits}g"))

    cells = [[cell(row, key) for key in (*header, "note")] for row in rows]
    return Table(title, (*header.values(), ""), cells)


def _dependence(fitted: Fitted) -> Iterator[Table]:
    model, names = fitted.model, fitted.labels.responses
    if model.dependence.independent:
        return
    joint, alike = model.joint(fitted.values), model.dim <= 2 or model.dependence.exchangeable
    pairs = [(0, 1)] if alike else list(combinations(range(min(model.dim, _MOST_LISTED)), 2))
    rows = [[f"{float(f(joint, pair)):.3f}" for f in MEASURES.values()] for pair in pairs]
    title = "Dependence" + " within a cluster" * model.clustered
    title += " at the mean covariates" * bool(model.predictors_of(None))
    if alike:
        yield Table(title, tuple(MEASURES), rows)
    else:
        rows = [[f"{names[j]}, {names[k]}", *row] for (j, k), row in zip(pairs, rows)]
        title += " of the first pairs" * (model.dim > _MOST_LISTED)
        yield Table(title, ("", *MEASURES), rows)


def limit_laws(fitted: Fitted) -> dict[str, tuple[str, dict[str, tuple[float, float]]]]:
    """For each shape at an edge, the limit law's name and its parameters with their errors."""
    model, estimates, found = fitted.model, fitted.estimates, {}
    if not estimates.edge.any():
        return {}
    with trial_arithmetic():
        root, natural = fitted.uncertainty.root[0], fitted.values
        for k, name in enumerate(model.order):
            natural[name] = Jet.variable(natural[name], k)
        margins = model.joint(model.reported(natural)).margins
        sides, fixed = fitted.named(estimates.edge[0]), fitted.spec.fixed
        for names, (j, *_) in model.groups.items():
            placed = names.loc in fixed and names.scale in fixed  # then it cannot follow a limit
            for i, name in enumerate(() if placed else names.shapes):
                limit = sides[name] and model.laws[j].limit(i, sides[name] > 0, margins[j])
                if not limit:
                    continue
                values = list(limit.parameters.values())
                errors = np.linalg.norm(jacobian(values, 1, len(model.order))[0] @ root, axis=1)
                if estimates.irregular.all() or estimates.unidentified.any():
                    errors[:] = np.nan
                pairs = zip(as_columns(values, 1)[0].tolist(), errors.tolist())
                found[name] = limit.name, dict(zip(limit.parameters, pairs))
    return found


def _limit_table(fitted: Fitted) -> Iterator[Table]:
    lines = [
        f"Limit law for {name}: {law}, "
        + ", ".join(f"{key} {value:.6g} ({error:.3g})" for key, (value, error) in found.items())
        for name, (law, found) in limit_laws(fitted).items()
    ]
    if lines:
        yield Table("", (), [(line.replace(" (nan)", ""),) for line in lines])
