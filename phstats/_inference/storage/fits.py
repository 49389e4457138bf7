"""A whole fit as plain data, less its rows."""

import json
import os
from typing import Any, cast

import numpy as np

from ..._data.labels import Labels
from ..._data.sample import Sample
from ..._estimation.estimate import Estimates
from ..._estimation.model.specification import Specification
from ..._estimation.solver.diagnosis import Termination
from ..._estimation.uncertainty import Uncertainty
from ..fitted import Census, Family, Fitted, Thresholds
from ..intervals.edges import ROOTS, edge_profiles
from ..reporting.summary import METHODS
from . import files
from .files import numbers, plain, texts
from .models import covariates_from_plain, covariates_to_plain, model_from_plain, model_to_plain

_COUNTS = "right", "left", "interval", "missing"


class NoRows:
    """Stands in for the sample of a loaded fit, so that whatever needs the data says so."""

    count = 1

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _refuse()


def _refuse(*_: Any) -> Any:
    raise ValueError(
        "This needs the data, and a saved model holds none. Give new covariates as `exog`, ask "
        "for intervals by `method='wald'`, or fit the model again."
    )


def save(fitted: Fitted, path: str | os.PathLike[str]) -> None:
    fitted.require_success()
    text = files.as_text(to_plain(fitted))
    try:
        model = from_plain(json.loads(text)["fit"]).model
    except ValueError as error:
        raise ValueError(f"This fit cannot be saved, as `load` would refuse it: {error}") from None
    if (model.laws, model.dependence) != (fitted.model.laws, fitted.model.dependence):
        raise ValueError(f"`{model.name}` cannot be saved, as `load` would restore another model.")
    files.write(text, path)


def to_plain(fitted: Fitted) -> dict[str, Any]:
    spec, labels, census = fitted.spec, fitted.labels, fitted.census
    estimates = Estimates._make(field[0] for field in fitted.estimates)
    order = np.array(fitted.model.order)
    family = {"name": fitted.family.name, "frozen": sorted(vars(fitted.family).get("_known", ()))}
    return {
        "model": model_to_plain(fitted.model),
        "family": family if fitted.model.dim > 1 else None,
        "responses": {"argument": labels.argument, "columns": labels.columns and [*labels.columns]},
        "covariates": labels.covariates and covariates_to_plain(labels.covariates),
        "thresholds": fitted.thresholds and plain(_constant_thresholds(fitted.thresholds)),
        **({"dummies": fitted.dummies} if fitted.thresholds else {}),
        "method": {"name": spec.method, "ranks": spec.ranks, "cov_type": spec.cov_type},
        "message": fitted.message,
        "loglik": plain(estimates.loglik),
        "nobs": plain(estimates.nobs),
        "rows": census.rows,
        "clusters": census.clusters,
        "sampling_weights": census.sampling_weights,
        "censoring": dict(zip(_COUNTS, plain(census.counts))),
        "values": dict(zip(fitted.model.order, plain(estimates.values))),
        "fixed": [name for name in fitted.model.order if name in spec.fixed],
        "lower_edge": order[estimates.edge < 0].tolist(),
        "upper_edge": order[estimates.edge > 0].tolist(),
        "unidentified": order[estimates.unidentified].tolist(),
        "irregular": order[estimates.irregular].tolist(),
        "no_error": order[np.isnan(estimates.cov.diagonal())].tolist(),
        "covariance": plain(estimates.full_cov),
        "covariance_root": plain(fitted.uncertainty.root[0]),
        "flat_directions": plain(fitted.uncertainty.flat[0]),
        **({"edge_profiles": plain(edges)} if len(edges := edge_profiles(fitted)) else {}),
    }


def _constant_thresholds(limits: Thresholds) -> Any:
    """Thresholds that vary by row are data. NaN stands for them."""
    table = np.array(np.broadcast_arrays(*limits))[:, :, 0]
    return np.where((table == table[..., :1]).all(axis=-1), table[..., 0], np.nan)


def from_plain(fit: Any) -> Fitted:
    """The fit, with no family yet. Whatever is wrong with `fit` is a ValueError."""
    try:
        with np.errstate(all="ignore"):
            return _restore(fit)
    except (TypeError, LookupError, AttributeError, ArithmeticError, AssertionError) as error:
        raise ValueError(f"a field is missing or of the wrong kind ({error!r})") from None


def _restore(fit: Any) -> Fitted:
    dim, responses, method = len(fit["model"]["margins"]), fit["responses"], fit["method"]
    entry = fit["covariates"]
    covariates = None if entry is None else covariates_from_plain(entry, dim)
    model = model_from_plain(fit["model"], covariates)
    size, values = len(model.order), numbers([fit["values"][name] for name in model.order], -1)
    named = dict(zip(model.order, values))
    for name, parameter in model.parameters.items():
        parameter.require(named[name])
    joint = model.joint(named)
    joint.dependence.require(joint.theta)
    if not all(np.all(law.admits(*shapes)) for law, shapes, _, _ in joint.margins):
        raise ValueError("a law does not admit its shapes")
    if method["name"] not in METHODS or method["cov_type"] not in ("information", "robust"):
        raise ValueError("there is no such method")

    def flags(key: str) -> Any:
        return np.array([[name in fit[key] for name in model.order]])

    cov, blank = numbers(fit["covariance"], size, size)[None], flags("no_error")
    nothing = np.empty((1, 0))  # the search's own coordinates mean nothing without the data
    estimates = Estimates(
        values=values[None],
        cov=np.where(blank[:, None] | blank[..., None], np.nan, cov),
        full_cov=cov,
        loglik=numbers([fit["loglik"]], 1),
        nobs=numbers([fit["nobs"]], 1),
        termination=np.array([Termination.CONVERGED], np.int8),
        edge=flags("upper_edge").astype(np.int8) - flags("lower_edge"),
        unidentified=flags("unidentified"),
        irregular=flags("irregular"),
        point=nothing,
        point_cov=nothing,
        point_flat=nothing,
    )
    argument, message = texts([responses["argument"], fit["message"]])
    if (columns := responses["columns"]) is not None and len(columns := texts(columns)) != dim:
        raise ValueError("the responses do not match the margins")
    limits = None
    if fit["thresholds"] is not None:
        limits = Thresholds(*numbers(fit["thresholds"], 2, dim)[..., None, None])
    external = _refuse if method["name"] in ("MM", "optimizer") else None
    fixed = {name: named[name] for name in texts(fit["fixed"])}
    spec = Specification(
        model, fixed, (), method["name"], external, method["cov_type"], bool(method["ranks"])
    )
    labels = Labels(argument, dim, columns, False, covariates)
    fitted = Fitted(spec, cast(Sample, NoRows()), estimates, cast(Family, None), labels, limits)
    counts = numbers([fit["censoring"][kind] for kind in _COUNTS], len(_COUNTS), dim)
    clusters = None if fit["clusters"] is None else int(fit["clusters"])
    root = numbers(fit["covariance_root"], size, -1)[None]
    flat = numbers(fit["flat_directions"], size, -1)[None]
    vars(fitted).update(
        message=message,
        census=Census(int(fit["rows"]), clusters, bool(fit["sampling_weights"]), counts),
        uncertainty=Uncertainty(estimates.values, root, flat),
        edge_profiles=[numbers(x, len(ROOTS), size) for x in fit.get("edge_profiles", ())],
    )
    if limits:
        vars(fitted)["dummies"] = [list(texts(names)) for names in fit["dummies"]]
    return fitted
