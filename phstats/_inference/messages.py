"""Say in plain words how a fit ended."""

import warnings

from .._estimation.estimate import Estimates
from .._estimation.model.specification import Specification
from .._estimation.solver.diagnosis import EXPLANATIONS, Termination
from .._numerics.jet import Array


class FitWarning(UserWarning):
    """A fit failed, ended at an edge or has no valid errors. Its ``message`` says more."""


def warn(estimates: Estimates, stacklevel: int) -> None:
    """Warn once. The texts are constant, so that a loop of fits shows each of them once."""
    for found, text in (
        (~estimates.success, "A fit failed to find a maximum, so its `success` is False."),
        (estimates.unidentified, "The data cannot identify some parameters of a fit."),
        (estimates.edge, "A fit ended at an edge of the parameter space: see its `at_boundary`."),
        (estimates.irregular, "Some of a fit's standard errors are not valid."),
    ):
        if found.any():
            warnings.warn(f"{text} Its `message` says more.", FitWarning, stacklevel=stacklevel + 1)
            return


def flagged(spec: Specification, flags: Array) -> tuple[str, ...]:
    return tuple(name for name, flag in zip(spec.model.order, flags) if flag)


def describe(spec: Specification, estimates: Estimates, i: int) -> str:
    """The message of sample `i`."""
    model, termination = spec.model, Termination(estimates.termination[i])
    sentences = [EXPLANATIONS[termination]]
    if spec.external and termination == Termination.CONVERGED:
        return f"These are scipy's estimates, by {spec.method!r}. They have no standard errors."
    for name, side in zip(model.order, estimates.edge[i].tolist()):
        if side:
            sentences.append(_edge(spec, name, side > 0))
    if names := flagged(spec, estimates.unidentified[i]):
        sentences.append(
            f"The data cannot identify {', '.join(names)}: the likelihood is flat, so these values "
            f"are arbitrary and have no errors. Hold one, as in fixed={{{names[0]!r}: 1}}."
        )
    if estimates.irregular[i].all():
        sentences.append(
            "The likelihood is not smooth enough here for the estimates to be asymptotically "
            "normal, so standard errors are not valid and none are given. The cause is a kink in "
            "the density, or an estimated end of the support that the density falls to abruptly, "
            "as it does for an extreme-value index gamma at or below -1/2."
        )
    elif names := flagged(spec, estimates.irregular[i]):
        sentences.append(
            "The density falls to an end of the support so abruptly that the estimate of that end "
            f"is not asymptotically normal, so {', '.join(names)} has no valid standard error."
        )
    return " ".join(sentences)


def _edge(spec: Specification, name: str, upper: bool) -> str:
    model = spec.model
    own = [names for names in model.groups if name in names.all]
    subject = "the law" if model.dim == 1 else "the margins"
    if own and len(model.groups) > 1:
        subject = f"margin {model.names.index(own[0]) + 1}"
    if own and name not in own[0].shapes:
        # These are searched as gaps between the data and an end of the support.
        if upper:
            return (
                f"{name} is at an edge: the support of {subject} recedes from the data without "
                "limit, so its shapes, loc and scale are artefacts of the search bound."
            )
        return f"{name} is at an edge: the support of {subject} ends at the most extreme value."
    tendency = model.parameters[name].edges[upper]
    if own and model.sign < 0 and tendency:
        tendency += ", mirrored"
    if own and model.dim > 1 and tendency:
        tendency = f"in {subject}, {tendency}"
    sentence = f"{name} is at its {'upper' if upper else 'lower'} edge"
    sentence += f": {tendency}." if tendency else ", so the best law is a limit of this family."
    artefacts = [n for names in own for n in (names.loc, names.scale) if n not in spec.fixed]
    return sentence + (f" It and {', '.join(artefacts)} have no errors." if artefacts else "")
