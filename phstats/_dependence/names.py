"""The frailties and copulas that users choose by name."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from .clusters import MOST_COLUMNS
from .copulas.bb1 import BB1
from .copulas.clayton import Clayton, ParetoCopula
from .copulas.fgm import FGM
from .copulas.frank import Frank
from .copulas.gumbel import Gumbel
from .copulas.joe import Joe
from .dependence import Dependence
from .elliptical.gaussian import GaussianCopula
from .elliptical.skew_conditional import SkewConditional
from .elliptical.t import StudentCopula
from .frailties.frailty import Frailty
from .frailties.gamma import GammaFrailty
from .frailties.inverse_gaussian import InverseGaussianFrailty
from .frailties.lognormal import LognormalFrailty
from .frailties.normal import (
    FoldedNormalFrailty,
    TruncatedNormalFrailty,
    ZeroTruncatedNormalFrailty,
)
from .frailties.stable import StableFrailty
from .independence import Independence
from .mixtures.clayton import MixedClayton
from .mixtures.fgm import MixedFGM
from .mixtures.gumbel import mixed_gumbel
from .mixtures.mixture import Mixture
from .mixtures.shared import shared_frailty
from .rotated import SURVIVALS

Choice = TypeVar("Choice")

FRAILTIES: dict[str | None, Frailty | None] = {
    frailty.name: frailty
    for frailty in (
        GammaFrailty(),
        LognormalFrailty(),
        TruncatedNormalFrailty(),
        ZeroTruncatedNormalFrailty(),
        FoldedNormalFrailty(),
        InverseGaussianFrailty(),
        StableFrailty(),
    )
}
FRAILTIES[None] = None
#: Each is a copula of survival functions.
COPULAS: dict[str | None, type[Dependence]] = {
    "independence": Independence,
    "clayton": Clayton,
    "gumbel": Gumbel,
    "fgm": FGM,
    "frank": Frank,
    "joe": Joe,
    "bb1": BB1,
    "pareto": ParetoCopula,
    "gaussian": GaussianCopula,
    "t": StudentCopula,
    "skew-conditional": SkewConditional,
}
#: The mixtures that have shorter formulas than quadrature over the frailty.
_MIXTURES: dict[type[Dependence], Callable[..., Mixture]] = {
    Independence: shared_frailty,
    Clayton: MixedClayton,
    Gumbel: mixed_gumbel,
    FGM: MixedFGM,
}


def mixed(frailty: Frailty | None, copula: Dependence) -> Dependence:
    return _MIXTURES.get(type(copula), Mixture)(copula.dim, frailty, copula) if frailty else copula


def read_dependence(dim: int, frailty: Any, copula: Any) -> tuple[Dependence, str]:
    """The model that `frailty_copula` names so, and those two arguments as they are printed."""
    law = _choose(FRAILTIES, frailty, "frailty")
    if hasattr(copula, "_with_components"):  # a family such as `gumbel_copula`
        family = copula._with_components(dim)._model
        link, name, joins = family.dependence, family.name, ""
    else:
        link, name = _choose(COPULAS, copula, "copula")(dim), repr(copula)
        joins = "" if link.symmetric else f"[joins {SURVIVALS}]"
    model = mixed(law, link)
    require_few_components(dim, model.most_components, name)
    return model, f"{frailty!r}, {name}{joins}"


def read_cluster_dependence(frailty: Any, copula: Any, largest: int) -> tuple[Dependence, str]:
    """The model for clusters of up to `largest` members, and a phrase that names it."""
    copula = "independence" if copula is None else copula
    # Three members show whether a model sums, and then it takes lists of any length.
    model = read_dependence(3 if largest > 2 else 2, frailty, copula)[0]
    link = getattr(model, "copula", model) if frailty else model
    most = min(model.most_components, np.inf if model.sums_by_cluster else MOST_COLUMNS)
    if largest > most:
        raise ValueError(
            f"The {model.name} takes clusters of at most {most} members, but one has {largest}. "
            "A frailty alone, or `copula='clayton'` alone, has no limit."
        )
    if largest > 3 and not model.sums_by_cluster:
        model = read_dependence(largest, frailty, copula)[0]
    if not model.exchangeable:
        raise ValueError(
            f"The members of a cluster have no order, but the {model.name} tells its components "
            "apart. For it, give each cluster a row and use `joint` or `frailty_copula`."
        )
    joins = f" of {SURVIVALS}" if isinstance(copula, str) and not link.symmetric else ""
    parts = [f"{frailty} frailty"] * bool(frailty) + [link.name + joins] * (not link.independent)
    return model, " and ".join(parts)


def require_few_components(dim: int, most: float, name: str) -> None:
    if dim > most:
        raise ValueError(f"The {name} copula takes at most {most} components; got {dim}.")


def _choose(options: Mapping[str | None, Choice], name: Any, argument: str) -> Choice:
    if not isinstance(name, str | None) or name not in options:
        raise ValueError(
            f"`{argument}` must be one of {', '.join(map(repr, options))}, not {name!r}."
        )
    return options[name]
