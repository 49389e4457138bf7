"""The frailties and copulas that users choose by name."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from .._dependence.clusters import MOST_COLUMNS
from .._dependence.copulas.bb1 import BB1
from .._dependence.copulas.clayton import Clayton
from .._dependence.copulas.fgm import FGM
from .._dependence.copulas.frank import Frank
from .._dependence.copulas.gumbel import Gumbel
from .._dependence.copulas.joe import Joe
from .._dependence.dependence import Dependence
from .._dependence.frailties.frailty import Frailty
from .._dependence.frailties.gamma import GammaFrailty
from .._dependence.frailties.inverse_gaussian import InverseGaussianFrailty
from .._dependence.frailties.lognormal import LognormalFrailty
from .._dependence.frailties.normal import (
    FoldedNormalFrailty,
    TruncatedNormalFrailty,
    ZeroTruncatedNormalFrailty,
)
from .._dependence.frailties.stable import StableFrailty
from .._dependence.independence import Independence
from .._dependence.mixtures.clayton import MixedClayton
from .._dependence.mixtures.fgm import MixedFGM
from .._dependence.mixtures.gumbel import MixedGumbel
from .._dependence.mixtures.mixture import Mixture
from .._dependence.mixtures.shared import shared_frailty
from .._dependence.rotated import SURVIVALS

Choice = TypeVar("Choice")

_FRAILTIES: dict[str | None, Frailty | None] = {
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
_FRAILTIES[None] = None
#: Each copula of survival functions, and what mixes it over a frailty.
_COPULAS: dict[str | None, tuple[type[Dependence], Callable[..., Mixture]]] = {
    "independence": (Independence, shared_frailty),
    "clayton": (Clayton, MixedClayton),
    "gumbel": (Gumbel, MixedGumbel),
    "fgm": (FGM, MixedFGM),
    "frank": (Frank, Mixture),
    "joe": (Joe, Mixture),
    "bb1": (BB1, Mixture),
}


def read_dependence(dim: int, frailty: Any, copula: Any) -> tuple[Dependence, str]:
    """The model that `frailty_copula` names so, and those two arguments as they are printed."""
    law = _choose(_FRAILTIES, frailty, "frailty")
    if hasattr(copula, "_with_components"):  # a family such as `gumbel_copula`
        family = copula._with_components(dim)
        link, name = family._model.dependence, family._model.name
        return Mixture(dim, law, link) if law else link, f"{frailty!r}, {name}"
    kind, mix = _choose(_COPULAS, copula, "copula")
    link = kind(dim)
    model = mix(dim, law, link) if law else link
    require_few_components(dim, min(link.most_components, model.most_components), repr(copula))
    joins = "" if link.symmetric else f"[joins {SURVIVALS}]"
    return model, f"{frailty!r}, {copula!r}{joins}"


def read_cluster_dependence(frailty: Any, copula: Any, largest: int) -> tuple[Dependence, str]:
    """The model for clusters of up to `largest` members, and a phrase that names it."""
    copula = "independence" if copula is None else copula
    # Three members show whether a model sums, and then it takes lists of any length.
    model = read_dependence(3 if largest > 2 else 2, frailty, copula)[0]
    link = getattr(model, "copula", model) if frailty else model
    most = min(model.most_components, link.most_components)
    most = most if model.sums_by_cluster else min(most, MOST_COLUMNS)
    if largest > most:
        raise ValueError(
            f"The {model.name} takes clusters of at most {most} members, but one has {largest}. "
            "A frailty alone, or Clayton's copula alone, has no limit."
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
