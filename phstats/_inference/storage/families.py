"""Laws and dependence models by their public names. Only these tables turn text into code."""

from typing import Any

import numpy as np
from scipy import stats

from ..._dependence.dependence import Dependence
from ..._dependence.names import COPULAS, FRAILTIES, mixed
from ..._dependence.rotated import flipped
from ..._margins.birnbaum_saunders import BirnbaumSaunders
from ..._margins.cure import Cure
from ..._margins.extreme_value import Maxima, Minima
from ..._margins.from_scipy import law_of
from ..._margins.frozen import Frozen
from ..._margins.kumaraswamy import Kumaraswamy
from ..._margins.law import Law
from ..._margins.proportional import ProportionalHazard
from ..._margins.reflected import Reflected
from ..._margins.spline import MOST_KNOTS, SCALES, Spline
from .files import numbers, plain

_NAMED = {"evbs_max": BirnbaumSaunders(Maxima()), "evbs_min": BirnbaumSaunders(Minima())}
_WRAPPERS: dict[str, Any] = {
    "phf": ProportionalHazard,
    "kwg": Kumaraswamy,
    "bst": BirnbaumSaunders,
    "cure": Cure,
    "reflected": Reflected,
}
_SCIPY = {name: law for name, law in vars(stats).items() if isinstance(law, stats.rv_continuous)}
#: Each wrapper repeats work on its baseline, so that the cost can double with every level.
_DEEPEST = 8


def law_to_plain(law: Law) -> dict[str, Any]:
    if law.name in _NAMED or (law.name in _SCIPY and law_of(_SCIPY[law.name]) == law):
        return {"name": law.name}
    if isinstance(law, Frozen):
        return law_to_plain(law.law) | {"frozen": plain([*law.values, law.loc, law.scale])}
    if isinstance(law, Spline):
        return {"name": "spline", "scale": law.scale, "knots": plain(law.knots)}
    for name, kind in _WRAPPERS.items():
        if isinstance(law, kind):
            return {"name": name, "baseline": law_to_plain(law.baseline)}
    raise ValueError(
        f"The law `{law.name}` cannot be saved, since `load` could not restore it: it is not one "
        "of phstats' own, nor one of `scipy.stats` by that name with its default settings."
    )


def law_from_plain(entry: Any, depth: int = 0) -> Law:
    name = entry["name"]
    if name in _WRAPPERS and depth < _DEEPEST:
        law = _WRAPPERS[name](law_from_plain(entry["baseline"], depth + 1))
    elif name == "spline":
        knots = numbers(entry["knots"], -1)
        rising = (np.diff(knots, prepend=0, append=np.inf) > 0).all()
        if not (rising and 0 <= len(knots) - 2 <= MOST_KNOTS and entry["scale"] in SCALES):
            raise ValueError("a spline has no such knots or scale")
        law = Spline(entry["scale"], len(knots) - 2, tuple(knots.tolist()))
    elif name in _NAMED or name in _SCIPY:
        law = _NAMED.get(name) or law_of(_SCIPY[name])
    else:
        raise ValueError(f"there is no law named {name!r}, or it is nested too deeply")
    if "frozen" not in entry:
        return law
    *shapes, loc, scale = numbers(entry["frozen"], len(law.shapes) + 2)
    if not (law.admits(*shapes) and np.isfinite(loc) and 0 < scale < np.inf):
        raise ValueError(f"the frozen `{name}` is outside its domain")
    return Frozen(law, tuple(map(float, shapes)), float(loc), float(scale))


def dependence_to_plain(model: Dependence) -> dict[str, Any]:
    """The copula is the textbook formula on survival functions, but for those `flipped`."""
    frailty = None if model.is_copula else vars(model)["frailty"].name
    link = vars(model)["copula"] if frailty else model
    flips, copula = vars(link).get("flips", ()), vars(link).get("copula", link)
    for name, kind in COPULAS.items():
        if type(copula) is kind:
            turned = np.flatnonzero(flips).tolist()
            return {"components": model.dim, "frailty": frailty, "copula": name, "flipped": turned}
    raise ValueError(f"The {model.name} cannot be saved, since it is not one of phstats' own.")


def dependence_from_plain(entry: Any, most_components: int) -> Dependence:
    dim, kind = entry["components"], COPULAS[entry["copula"]]
    if not (type(dim) is int and 1 <= dim <= min(most_components, kind.most_components)):
        raise ValueError(f"the copula does not take {dim!r} components")
    link = flipped(kind(dim), [j in entry["flipped"] for j in range(dim)])
    return mixed(FRAILTIES[entry["frailty"]], link)
