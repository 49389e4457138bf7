"""Say in plain words how a fit ended."""

import sys
import traceback
import warnings

import numpy as np

from .._estimation.estimate import Estimates
from .._estimation.model.specification import Specification
from .._estimation.solver.diagnosis import Termination, explain
from .._numerics.jet import Array


class FitWarning(UserWarning):
    """A fit failed, ended at an edge or has no valid errors. Its ``message`` says more."""


def warn(estimates: Estimates) -> None:
    """Warn once. The texts are constant, so that a loop of fits shows each of them once."""
    for found, text in (
        (~estimates.success, "A fit failed to find a maximum, so its `success` is False."),
        (
            estimates.unidentified & (estimates.edge != 0),
            "A fit ended at an edge, where the data cannot identify some parameters.",
        ),
        (estimates.unidentified, "The data cannot identify some parameters of a fit."),
        (estimates.edge, "A fit ended at an edge of the parameter space: see its `at_boundary`."),
        (estimates.irregular, "Some of a fit's standard errors are not valid."),
    ):
        if found.any():
            warnings.warn(
                f"{text} Its `message` says more.", FitWarning, stacklevel=user_stacklevel()
            )
            return


def user_stacklevel() -> int:
    """The level of the stack, counted from the caller, at which the user's own code begins."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames)
    return next((k for k, package in enumerate(packages, 1) if package != "phstats"), 1)


def flagged(spec: Specification, flags: Array) -> tuple[str, ...]:
    return tuple(name for name, flag in zip(spec.model.order, flags) if flag)


def describe(spec: Specification, estimates: Estimates, i: int) -> str:
    """The message of sample `i`."""
    estimates = estimates.take(slice(i, i + 1))  # its properties work on the whole stack
    model, termination = spec.model, estimates.termination[0]
    sentences = explain(spec, termination)
    if spec.external and termination == Termination.CONVERGED:
        return f"These are scipy's estimates, by {spec.method!r}. They have no standard errors."
    edge, flat = estimates.edge[0], estimates.unidentified[0]
    if termination == Termination.CONVERGED and edge.any():
        sentences = ["The likelihood is highest at an edge of the parameter space."]
    sides = dict(zip(model.order, (edge > 0).tolist()))
    for name in flagged(spec, edge * ~flat):
        remote = estimates.remote[0, spec.positions[name]]
        sentences.append(_edge(spec, name, sides[name], remote))
    blank = np.isnan(estimates.stderr[0]) & ~flat & ~estimates.irregular[0]
    if (edge * ~flat).any() and (names := flagged(spec, blank)):
        sentences.append(f"So there is no standard error for {', '.join(names)}.")
    if names := flagged(spec, edge * flat):
        ends = [f"{n} {'grows' if sides[n] else 'falls'}" for n in names]
        sentences.append(
            f"It keeps rising as {' and '.join(ends)} without end; a group with no event is one "
            "cause. The data cannot identify such a value, and bound it on one side only, so "
            "report its profile interval. The other estimates are those of the limit."
        )
    if names := flagged(spec, flat & (edge == 0)):
        sentences.append(
            f"The data cannot identify {', '.join(names)}: the likelihood is flat, so these values "
            "are arbitrary and have no errors. Hold one, as in "
            f"fixed={{{names[0]!r}: {_harmless_value(spec, estimates.values[0], names[0]):.6g}}}."
        )
    if estimates.irregular[0].all():
        sentences.append(
            "The likelihood is not smooth enough here for the estimates to be asymptotically "
            "normal, so standard errors are not valid and none are given. The cause is a kink in "
            "the density, or an estimated end of the support that the density falls to abruptly, "
            "as it does for an extreme-value index gamma at or below -1/2."
        )
    elif names := flagged(spec, estimates.irregular[0]):
        sentences.append(
            "The density falls to an end of the support so abruptly that the estimate of that end "
            f"is not asymptotically normal, so {', '.join(names)} has no valid standard error."
        )
    return " ".join(sentences)


def _harmless_value(spec: Specification, values: Array, name: str) -> float:
    """A value at which an unidentified parameter can be held without moving the fitted law."""
    model = spec.model
    for j, law in enumerate(model.laws):
        # A multiplier of the hazard is absorbed at any value, and at 1 it is out of the way.
        if name in model.names[j].shapes and name == model.roles(j).get(law.hazard_intercept or ""):
            return 1.0
    return model.reported(dict(zip(model.order, values)))[name]


def _edge(spec: Specification, name: str, upper: bool, remote: bool) -> str:
    model = spec.model
    own = [names for names in model.groups if name in names.all]
    subject = "the law" if model.dim == 1 else "the margins"
    if own and len(model.groups) > 1:
        subject = f"margin {model.names.index(own[0]) + 1}"
    if own and name not in own[0].shapes and remote:
        return f"{name} is as {'great' if upper else 'small'} as the arithmetic allows."
    if own and name not in own[0].shapes:
        # These are searched as gaps between the data and an end of the support.
        if upper:
            return (
                f"{name} is at an edge: the support of {subject} recedes from the data without "
                "limit, so its shapes, loc and scale are artefacts of the search bound."
            )
        return f"{name} is at an edge: the support of {subject} ends at the most extreme value."
    tendency = model.parameters[name].edges[upper]
    if own and model.dim > 1 and tendency:
        tendency = f"in {subject}, {tendency}"
    sentence = f"{name} is at its {'upper' if upper else 'lower'} edge"
    if tendency or model.parameters[name].closed[upper]:
        return f"{sentence}: {tendency}." if tendency else f"{sentence}."
    return f"{sentence}, so the best law is a limit of this family."
