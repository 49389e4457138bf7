"""Open a saved model."""

import os
from typing import Any

from .._estimation.model.model import Model
from .._inference.storage import files
from .._inference.storage.fits import from_plain
from .._results.result import FitResult
from .._results.tobit.result import TobitResult
from . import copulas, elliptical
from .bivariate import bphn, bpn
from .copula_family import CopulaFamily
from .joint_family import JointFamily
from .univariate import family_of


def load(path: str | os.PathLike[str]) -> FitResult:
    """Open a model that `FitResult.save` wrote. No code from the file is run.

    Returns
    -------
    FitResult
        It prints, predicts and estimates as it did. What needs the data, such as a profile
        interval or a bootstrap, raises a ValueError that says so.

    Raises
    ------
    ValueError
        If the file is damaged, above 128 MB, or in a newer format.

    Examples
    --------
    >>> import tempfile
    >>> import phstats
    >>> result = phstats.phn.fit(phstats.phn.rvs(0.5, size=200, random_state=1))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result.save(f"{folder}/model.json")
    ...     phstats.load(f"{folder}/model.json").params == result.params
    True
    """
    entry = files.read(path)
    try:
        fitted = from_plain(entry)
        vars(fitted)["family"] = _family(fitted.model, fitted.values, entry["family"])
    except (ValueError, TypeError, LookupError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    return (FitResult if fitted.thresholds is None else TobitResult)(fitted)


def _family(model: Model, values: dict[str, Any], entry: Any) -> Any:
    """The family that was fitted, before any covariates or shared parameters."""
    if model.dim == 1:
        return family_of(model.laws[0])
    name, frozen = entry["name"], entry["frozen"]
    public = vars(copulas) | vars(elliptical)
    base, _, rotation = str(name).partition(".rotated(")
    if base in (bphn.name, bpn.name):
        return bphn if base == bphn.name else bpn
    if isinstance(family := public.get(base), CopulaFamily):
        return family._variant(model.dim, int(rotation.removesuffix(")") or 0))
    leading = "alpha" if str(name).startswith("bphf(") else None
    own = Model.multivariate(str(name), model.laws, model.dependence, leading)
    current = own.values(model.joint(values))
    return JointFamily(own, {key: current[key] for key in frozen})
