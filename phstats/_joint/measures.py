"""Measures of dependence between any two components of a joint law."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._numerics.blocks import elementwise
from .._numerics.jet import Array
from .._numerics.subsets import shape_of
from .joint import Joint

Pair = tuple[int, int]


def _apply(measure: Callable[[Dependence, Values], Array], joint: Joint, pair: Pair) -> Any:
    model, theta = joint.dependence.marginal(pair, joint.theta)
    first = np.zeros(shape_of(*joint.theta))
    return elementwise(lambda _, *values: measure(model, values), first, *theta)[()]


def kendall_tau(joint: Joint, pair: Pair = (0, 1)) -> Any:
    return _apply(lambda model, theta: model.kendall_tau(theta), joint, pair)


def spearman_rho(joint: Joint, pair: Pair = (0, 1)) -> Any:
    return _apply(lambda model, theta: model.spearman_rho(theta), joint, pair)


def medial_correlation(joint: Joint, pair: Pair = (0, 1)) -> Any:
    return _apply(lambda model, theta: model.medial_correlation(theta), joint, pair)


def lower_tail(joint: Joint, pair: Pair = (0, 1)) -> Any:
    return _apply(lambda model, theta: model.tail_dependence(theta)[0], joint, pair)


def upper_tail(joint: Joint, pair: Pair = (0, 1)) -> Any:
    return _apply(lambda model, theta: model.tail_dependence(theta)[1], joint, pair)


MEASURES: dict[str, Callable[..., Any]] = {
    measure.__name__: measure
    for measure in (kendall_tau, spearman_rho, medial_correlation, lower_tail, upper_tail)
}
