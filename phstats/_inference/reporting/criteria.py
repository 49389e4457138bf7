"""Information criteria."""

import numpy as np

from ..._numerics.jet import Array, Value
from ..fitted import Fitted


def criteria(fitted: Fitted) -> dict[str, Array]:
    """AIC, BIC and HQIC for each sample. Every free parameter counts, also one at an edge."""
    fitted.require_ml("Information criteria are")
    estimates = fitted.estimates
    deviance = np.where(estimates.success, -2 * estimates.loglik, np.nan)
    with np.errstate(all="ignore"):
        log_size = np.log(estimates.nobs)
        penalties: dict[str, Value] = {"AIC": 2.0, "BIC": log_size, "HQIC": 2 * np.log(log_size)}
        return {name: deviance + len(fitted.spec.free) * each for name, each in penalties.items()}
