"""The named functions of a distribution, each on the scale of its intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._dependence.independence import Independence
from ..._joint.joint import Joint
from ..._margins import functions, moments
from ..._margins.law import Margin
from ..._margins.restricted_mean import restricted_mean
from ..._numerics.jet import Array, Jet
from ..._numerics.special import log_hazard_of_log_cdf
from .functionals import CovariateRows, whole
from .quantities import Functional
from .scales import Scale


def _log_cumulative(margin: Margin, x: Array) -> Array:
    return margin.law.log_cumulative_hazard(margin.standardise(x), *margin.shapes)


def _log_hazard(margin: Margin, x: Array) -> Array:
    return margin.law.hazards(margin.standardise(x), *margin.shapes)[1] - np.log(margin.scale)


def _mean(margin: Margin, _: Array) -> Array:
    return margin.place(moments.mean(margin.law, *margin.shapes))


#: The link, and a formula that is on its scale already and so keeps its digits in the tails.
_LINKED: dict[str, tuple[str, functions.Function]] = {
    "sf": ("sf", lambda margin, x: -_log_cumulative(margin, x)),
    "cdf": ("cdf", _log_cumulative),
    "pdf": ("log", functions.logpdf),
    "hazard": ("log", _log_hazard),
    "cumulative_hazard": ("log", _log_cumulative),
}
#: These lie within the support.
_PLACED: dict[str, functions.Function] = {
    "ppf": functions.ppf,
    "isf": functions.isf,
    "median": lambda margin, _: functions.ppf(margin, np.full((1, 1), 0.5)),
    "mean": _mean,
    "restricted_mean": restricted_mean,
}
#: From a joint distribution's log of each, to the scale of its link.
_JOINT: dict[str, Callable[[Array], Array]] = {
    "sf": lambda log_sf: -np.log(-log_sf),
    "cdf": log_hazard_of_log_cdf,
    "pdf": lambda log_pdf: log_pdf,
}
NAMES = (*_LINKED, *_PLACED)
WITHOUT_VALUES = ("median", "mean")


def _link_scale(link: str, count: int) -> Scale:
    return Scale.between(0.0, np.inf if link == "log" else 1.0, count, link)


def of_margin(rows: CovariateRows, name: str, at: Array, j: int) -> Functional:
    def marginal(joint: Joint) -> Joint:
        return Joint([joint.component(j)], Independence(), ())

    x = at.reshape(1, -1)
    if name in _LINKED:
        link, function = _LINKED[name]
        scale = _link_scale(link, at.size)
    else:
        function = _PLACED[name]
        low, high = _known_support(rows.example(jets=True).component(j))
        if name == "restricted_mean":
            low, high = np.minimum(low, x[0]), np.minimum(high, x[0])
        scale = Scale.between(low, high, at.size)

    def curve(joint: Joint, columns: Any) -> Array:
        values = np.atleast_2d(function(joint.margins[0], np.atleast_2d(x[0][columns])))
        return values if name in _LINKED else scale.link(values, columns)

    return rows.functional(marginal, curve, at.shape, scale=scale, rounded=name not in _LINKED)


def _known_support(margin: Margin) -> list[float]:
    """The ends that no free parameter and no covariate moves. `margin` has jets for those."""
    loc, scale = (np.nan if isinstance(x, Jet) or np.ndim(x) else x for x in margin[2:])
    ends = [loc + (scale * end if end else 0.0) for end in margin.law.bounds]
    return [np.fmax(ends[0], -np.inf), np.fmin(ends[1], np.inf)]


def of_all_components(rows: CovariateRows, name: str, at: Array) -> Functional:
    """At points that have their components on the last axis."""
    dim = rows.fitted.model.dim
    if name not in _JOINT or at.shape[-1:] != (dim,):
        raise ValueError(
            f"This fit has {dim} components. Choose one with `component=`, or ask for the joint "
            f"'sf', 'cdf' or 'pdf' at points that have {dim} values on their last axis."
        )
    points = at.reshape(-1, dim)

    def curve(joint: Joint, columns: Any) -> Array:
        law, own = rows.fitted.distribution(joint), points[columns]
        return _JOINT[name](getattr(law, f"log{name}")(own.reshape(-1, *own.shape[-2:])))

    scale = _link_scale(_LINKED[name][0], len(points))
    return rows.functional(whole, curve, at.shape[:-1], scale=scale, rounded=False)
