"""Measures of dependence between any two components of a joint law."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._dependence.dependence import Values
from .._numerics.blocks import elementwise
from .._numerics.jet import Array
from .joint import Joint


def _apply(measure: Callable[[Values], Array], theta: Values) -> Any:
    first, *others = theta or [np.zeros(())]
    return elementwise(lambda *values: measure(values[: len(theta)]), first, *others)[()]


def kendall_tau(joint: Joint) -> Any:
    return _apply(joint.dependence.kendall_tau, joint.theta)


def spearman_rho(joint: Joint) -> Any:
    return _apply(joint.dependence.spearman_rho, joint.theta)


def medial_correlation(joint: Joint) -> Any:
    return _apply(joint.dependence.medial_correlation, joint.theta)


def lower_tail(joint: Joint) -> Any:
    return _apply(
        lambda theta: joint.dependence.tail_dependence(theta)[joint.sign < 0], joint.theta
    )


def upper_tail(joint: Joint) -> Any:
    return _apply(
        lambda theta: joint.dependence.tail_dependence(theta)[joint.sign > 0], joint.theta
    )


MEASURES: dict[str, Callable[[Joint], Any]] = {
    measure.__name__: measure
    for measure in (kendall_tau, spearman_rho, medial_correlation, lower_tail, upper_tail)
}
