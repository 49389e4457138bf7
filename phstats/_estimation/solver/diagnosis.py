"""How a fit can end, and the data from which none can start."""

import numpy as np

from ..._data.labels import Labels
from ..._data.sample import Sample
from ..._dependence.entries import MOST_INTERVALS, require_few_intervals
from ..._dependence.pairwise import Pairwise
from ..._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT
from ..._numerics.jet import Array
from ..._numerics.ranges import within
from ..model.orthogonal import LARGEST_SIZE, SIZES
from ..model.specification import Specification
from .charts import Charts


class Termination:
    """Plain integers, which NumPy compares with arrays far more quickly than an enum's members."""

    CONVERGED = 0
    NOT_CONVERGED = 1
    UNBOUNDED = 2
    NO_START = 3
    TOO_FEW_ROWS = 4
    CONSTANT = 5
    NO_EVENT = 6
    OUT_OF_RANGE = 7
    #: A search's word for a maximum with no derivatives. Estimates call it converged and irregular.
    KINK = 8
    #: A search's word for an ascent that could not beat a rival.
    GIVEN_UP = 9
    SINGULAR = 10
    COUNT = 11


EXPLANATIONS = {
    Termination.CONVERGED: "The fit converged.",
    Termination.NOT_CONVERGED: (
        "The search ended on a point that is not a maximum, so these values are not estimates. "
        "The likelihood may be unbounded, or not smooth. Try `start=`."
    ),
    Termination.UNBOUNDED: (
        "The likelihood grows without bound as the density soars at some of the data, and no "
        "maximum was found elsewhere, so these values are not estimates."
    ),
    Termination.SINGULAR: (
        "The correlation matrix tends to a singular one: some components all but determine "
        "another, so these values are not estimates. Leave that one out."
    ),
    Termination.NO_START: (
        "The likelihood is zero at every start that was tried. Check that the law's support can "
        "hold the data, or pass `start=`."
    ),
    Termination.TOO_FEW_ROWS: "There are fewer rows than free parameters.",
    Termination.CONSTANT: "A column is constant.",
    Termination.NO_EVENT: "A column has no observed event: every value is censored or missing.",
    Termination.OUT_OF_RANGE: f"A column's typical size is outside {SIZES}. Change its units.",
}
_COMPLAINTS = {
    Termination.CONSTANT: "is constant",
    Termination.NO_EVENT: "has no observed event",
    Termination.OUT_OF_RANGE: f"has a typical size outside {SIZES}, so variances would overflow",
}


def explain(spec: Specification, termination: int) -> list[str]:
    """Some sentences, with any advice that suits this model."""
    if termination == Termination.UNBOUNDED:
        return [EXPLANATIONS[termination], *_against_spikes(spec)]
    walls = Charts(spec).walls if termination == Termination.NOT_CONVERGED else ()
    return [EXPLANATIONS[termination], *walls]


def _against_spikes(spec: Specification) -> list[str]:
    """Name the free parameters that let a density soar."""
    ends: list[str] = []
    shapes: list[str] = []
    for law, names in zip(spec.model.laws, spec.model.names):
        finite = [end for end in law.bounds if np.isfinite(end)]
        ends += [names.loc] * bool(finite) + [names.scale] * any(finite)
        shapes += names.shapes
    known = [
        f"{what} ({', '.join(f'`{name}`' for name in free)})"
        for what, names in (("where the support ends", ends), ("a shape", shapes))
        if (free := [name for name in dict.fromkeys(names) if name not in spec.fixed])
    ]
    return [f"If you know {' or '.join(known)}, hold it with `fixed`."] if known else []


def _rows_needed(spec: Specification) -> int:
    """One for each free parameter, but a correlation matrix needs only one for each component."""
    dim, count = spec.model.dim, len(spec.free)
    if not isinstance(spec.model.dependence, Pairwise) or dim == 2:
        return count
    return min(count, dim + max((count - dim * (dim - 1) // 2) // dim, 1))


def _flaws(spec: Specification, sample: Sample) -> list[tuple[int, int, Array]]:
    """Each kind of degeneracy, with its column and the samples that have it."""
    rows = sample.size if sample.weights is None else np.count_nonzero(sample.weights, axis=-1)
    flaws = [(Termination.TOO_FEW_ROWS, 0, np.maximum(rows, sample.nobs) < _rows_needed(spec))]
    for names, group in spec.model.groups.items():
        slopes = [name for p in spec.model.predictors_of(group[0]) for name in p.coefficients]
        free = [name for name in (*names.all, *slopes) if name not in spec.fixed]
        if not free:
            continue
        pooled = sample.pooled(group)
        x, codes = pooled.x[0], pooled.status
        least, greatest = x.min(axis=-1), x.max(axis=-1)
        constant, size = (least == greatest) & (sample.size > 1), np.maximum(greatest, -least)
        flaws.append((Termination.NO_START, group[0], ~(size < np.inf)))  # a draw that overflowed
        if size.max() > LARGEST_SIZE:
            size = np.median(np.abs(x), axis=-1)
        extreme = (size > LARGEST_SIZE) | (size > 0) & (size < 1 / LARGEST_SIZE)
        flaws.append((Termination.OUT_OF_RANGE, group[0], extreme))
        # One value can determine one parameter of a law. So can one bound, with no covariates.
        constant &= len(set(free) - set(slopes)) > 1
        if codes is not None:
            has = {
                kind: (codes[0] == kind).any(axis=-1) for kind in (OBSERVED, RIGHT, LEFT, INTERVAL)
            }
            eventless = ~(has[OBSERVED] | has[INTERVAL] | has[LEFT] & has[RIGHT])
            if len(free) == 1:
                eventless = (codes[0] == MISSING).all(axis=-1)
            flaws.append((Termination.NO_EVENT, group[0], eventless))
        if pooled.upper is not None:
            constant &= np.ptp(pooled.upper[0], axis=-1) == 0
        elif codes is not None:
            constant &= has[OBSERVED]
        flaws.append((Termination.CONSTANT, group[0], constant))
    return flaws


def degeneracy(spec: Specification, sample: Sample) -> Array:
    """For each sample, the termination that rules out a fit, or zero."""
    terminations = np.zeros(sample.count, np.int8)
    for termination, _, found in reversed(_flaws(spec, sample)):
        terminations[found] = termination
    return terminations


def refuse_degenerate(spec: Specification, sample: Sample, labels: Labels) -> None:
    for termination, j, found in _flaws(spec, sample):
        if not found.any():
            continue
        if termination == Termination.TOO_FEW_ROWS:
            raise ValueError(
                f"`{labels.argument}` has fewer rows ({sample.size}) than the model has free "
                f"parameters ({len(spec.free)}). It needs at least {_rows_needed(spec)}."
            )
        raise ValueError(
            f"Nothing can be fitted, since {labels.column(j)} {_COMPLAINTS[termination]}."
        )


def refuse_many_intervals(spec: Specification, sample: Sample) -> None:
    """At once, rather than when the likelihood reaches such a row."""
    model = spec.model
    if model.dim > MOST_INTERVALS and not model.dependence.independent:
        bounded = np.isin(sample.codes, (INTERVAL, LEFT))
        require_few_intervals(int(bounded.sum(axis=0).max()))


def refuse_outside_support(spec: Specification, sample: Sample, labels: Labels) -> None:
    """Name the first value that no member of the family can give, with loc and scale as held."""
    model = spec.model
    for j, (law, names) in enumerate(zip(model.laws, model.names)):
        loc, varying = spec.fixed.get(names.loc), [p.parameter for p in model.predictors_of(j)]
        if loc is None or names.loc in varying or np.isinf(law.bounds).all():
            continue
        scale = spec.fixed.get(names.scale) if names.scale not in varying else None
        low, high = law.bounds
        if scale is None:
            start, end = loc if low >= 0 else -np.inf, loc if high <= 0 else np.inf
        else:
            start, end = loc + scale * low, loc + scale * high
        x, top = sample.x[j], sample.tops[j]
        if within(x, start, end):
            continue
        codes = sample.codes[j]
        # A law with shapes may have a zero or infinite density at its very start.
        at_start = (top == start) & ((codes != OBSERVED) | (not _starts_finitely(spec, j)))
        bad = np.zeros(sample.x.shape, bool)
        bad[j] = ((top < start) | at_start) & (codes != RIGHT) | (x >= end) & (codes != LEFT)
        labels.refuse(
            bad & (sample.codes != MISSING),
            f"`{labels.argument}` must be inside ({start:g}, {end:g}), the support of "
            f"`{law.name}` with `{names.loc}` held at {loc:g}",
            sample.x,
        )


def _starts_finitely(spec: Specification, j: int) -> bool:
    law = spec.model.laws[j]
    shapes = [
        spec.fixed.get(name, shape.inverse_link(np.array([-1.0, 1.0])))
        for name, shape in zip(spec.model.names[j].shapes, law.shapes)
    ]
    with np.errstate(all="ignore"):
        return bool(np.isfinite(law.log_density(np.full(2, law.bounds[0]), *shapes)).all())
