"""From the arguments of ``fit`` to its result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._data.labels import Labels
from .._data.reading import read_sample
from .._data.sample import Sample
from .._estimation.estimate import estimate
from .._estimation.model.model import Model
from .._estimation.model.specification import Specification
from .._estimation.solver.diagnosis import (
    refuse_degenerate,
    refuse_many_intervals,
    refuse_outside_support,
)
from .fitted import Family, Fitted


def prepare(
    model: Model,
    x: Any,
    *,
    fixed: Any = None,
    start: Any = None,
    other_start: Mapping[str, float] | None = None,
    method: str = "ml",
    effect: str | None = None,
    shared: bool | Sequence[str] = False,
    cov_type: str | None = None,
    frailty: Any = None,
    copula: Any = None,
    scipy_call: bool = False,
    **data: Any,
) -> tuple[Specification, Sample, Labels]:
    """Check the arguments. `data` are those of `read_sample`."""
    if model.sign < 0 and (data.get("entry") is not None or effect == "hazard"):
        raise ValueError(
            f"`{model.name}` is a mirror image, so it refuses `entry` and `effect='hazard'`, whose "
            "meanings do not reflect."
        )
    if cov_type not in (None, "information", "robust"):
        raise ValueError(f"`cov_type` must be 'information' or 'robust', not {cov_type!r}.")
    if effect is not None and data.get("exog") is None:
        raise ValueError("`effect` says what `exog` acts on, but there is no `exog`.")
    sample, labels = read_sample(x, model.dim, shared=shared, **data)
    if sample.entry is not None and method in ("two-stage", "augmented"):
        raise ValueError(
            f"`method={method!r}` cannot take `entry`: one component's truncation changes the "
            "others' margins. Use `method='ml'`."
        )
    if shared and model.dim > 1:
        separate, model = model, model.shared()
        if other_start:
            other_start = model.values(separate.joint(other_start))
    if labels.covariates:
        model = model.regression(effect, labels.responses, labels.covariates.names)
    return Specification.checked(model, fixed, start, method, other_start), sample, labels


def run(
    family: Family, spec: Specification, sample: Sample, labels: Labels, rng: Any = None
) -> Fitted:
    refuse_many_intervals(spec, sample)
    refuse_outside_support(spec, sample, labels)
    rng = np.random.default_rng(rng) if spec.method == "augmented" else None
    estimates = estimate(spec, sample, rng)
    if not labels.stacked and not estimates.success[0]:
        refuse_degenerate(spec, sample, labels)
    return Fitted(family, spec, sample, labels, estimates)
