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


def _of_pair(measure: Callable[[Dependence, Values], Array]) -> Callable[..., Any]:
    def of_joint(joint: Joint, pair: Pair = (0, 1)) -> Any:
        model, theta = joint.dependence.marginal(pair, joint.theta)
        first = np.zeros(shape_of(*joint.theta))
        return elementwise(lambda _, *values: measure(model, values), first, *theta)[()]

    return of_joint


MEASURES = {
    "kendall_tau": _of_pair(lambda model, theta: model.kendall_tau(theta)),
    "spearman_rho": _of_pair(lambda model, theta: model.spearman_rho(theta)),
    "medial_correlation": _of_pair(lambda model, theta: model.medial_correlation(theta)),
    "lower_tail": _of_pair(lambda model, theta: model.tail_dependence(theta)[0]),
    "upper_tail": _of_pair(lambda model, theta: model.tail_dependence(theta)[1]),
}
kendall_tau, spearman_rho, medial_correlation, lower_tail, upper_tail = MEASURES.values()
