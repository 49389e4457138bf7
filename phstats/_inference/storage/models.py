"""A model and its covariates as plain data."""

from typing import Any

import numpy as np

from ..._data.covariates import Columns, Covariates
from ..._data.formula.formula import Formula
from ..._dependence.clusters import MOST_COLUMNS
from ..._estimation.model.model import Model, Names
from ..._estimation.model.predictor import Predictor
from .families import dependence_from_plain, dependence_to_plain, law_from_plain, law_to_plain
from .files import numbers, plain, texts


def model_to_plain(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "parameters": list(model.order),
        "margins": [
            {"law": law_to_plain(law), "parameters": list(names.all)}
            for law, names in zip(model.laws, model.names)
        ],
        "dependence": dependence_to_plain(model.dependence),
        "predictors": [
            {
                "parameter": p.parameter,
                "margin": p.component,
                "effect": p.effect,
                "design": p.design,
                "coefficients": list(p.coefficients),
                "centre": plain(p.centre),
            }
            for p in model.predictors
        ],
    }


def model_from_plain(entry: Any, covariates: Covariates | None) -> Model:
    (name,), order = texts([entry["name"]]), texts(entry["parameters"])
    laws = tuple(law_from_plain(margin["law"]) for margin in entry["margins"])
    names = [texts(margin["parameters"]) for margin in entry["margins"]]
    dependence = dependence_from_plain(entry["dependence"], max(len(laws), MOST_COLUMNS))
    if dependence.dim > 3 and not dependence.exchangeable and dependence.dim**2 > 4 * len(order):
        raise ValueError("the copula lacks parameters")
    theta = [parameter.name for parameter in dependence.parameters]
    predictors = []
    for p in entry["predictors"]:
        assert covariates
        design, j = range(len(covariates.matrices)).index(p["design"]), p["margin"]
        columns, coefficients = covariates.matrices[design].used, texts(p["coefficients"])
        j = None if j is None else range(len(laws)).index(j)
        centre = numbers(p["centre"], len(columns))
        known = p["effect"] in (None, "location", "scale", "hazard")
        if not (known and p["parameter"] in (theta if j is None else names[j])):
            raise ValueError("a predictor acts on nothing")
        if len(coefficients) != len(columns) or not np.isfinite(centre).all():
            raise ValueError("a predictor does not match its covariates")
        own = columns, coefficients, p["effect"], tuple(centre.tolist())
        predictors.append(Predictor(p["parameter"], j, design, *own))
    used = set(theta).union(*names, *(p.coefficients for p in predictors))
    if sorted(used) != sorted(order) or len(laws) not in (1, dependence.dim):
        raise ValueError("the parameters do not match the margins and the copula")
    if any(len(own) != len(law.shapes) + 2 for law, own in zip(laws, names)):
        raise ValueError("a margin has the wrong number of parameters")
    groups = tuple(Names(own[:-2], *own[-2:]) for own in names)
    return Model(name, laws, dependence, groups, order, {}, tuple(predictors))


def covariates_to_plain(covariates: Covariates) -> dict[str, Any]:
    designs = [
        {
            "argument": matrix.argument,
            "columns": list(matrix.given),
            "used": list(matrix.used),
            "named": matrix.named,
            "by_margin": matrix.separate,
            "formula": matrix.encoding and matrix.encoding.to_plain(),
        }
        for matrix in covariates.matrices
    ]
    return {"on": list(covariates.on), "designs": designs}


def covariates_from_plain(entry: Any, dim: int) -> Covariates:
    matrices, on = [], texts(entry["on"])
    for design in entry["designs"]:
        (argument,) = texts([design["argument"]])
        given, used = texts(design["columns"]), texts(design["used"])
        formula = None if design["formula"] is None else Formula.from_plain(design["formula"])
        made = [name for names in formula.terms.values() for name in names] if formula else given
        if not set(used) <= set(given) & set(made):
            raise ValueError("a design lacks some of its columns")
        flags = bool(design["named"]), bool(design["by_margin"])
        matrices.append(Columns(argument, given, *flags, used, formula))
    if len(matrices) != dim * (1 + len(on)):
        raise ValueError("there are too few or too many designs")
    return Covariates(tuple(matrices), on)
