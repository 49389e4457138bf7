"""What a Tobit model adds to the result of a fit."""

from typing import Any

import numpy as np

from .._data.arrays import as_float
from .._dependence.dependence import Values
from .._inference.fitted import Limits
from .._joint.joint import Joint
from .._joint.terms import LEFT, MISSING, RIGHT
from .._margins import moments
from .._margins.law import Law
from .._margins.reflected import Reflected
from .._numerics.blocks import fill
from .._numerics.jet import Array, Value
from .._numerics.quadrature import exponential_rule
from .result import FitResult


class TobitResult(FitResult):
    """The `FitResult` of `sur_tobit`. ``predict`` gives the law of the latent responses.

    Arrays have a column for each response, or one axis for a single response. Where they are by
    fitted row, a row that was left out is NaN.
    """

    def _laid_out(self, columns: list[Array], own_rows: bool) -> Array:
        table = np.stack(np.broadcast_arrays(*columns), axis=-1)
        table = table[..., 0] if len(columns) == 1 else table
        return self._fitted.labels.by_row(table) if own_rows else table

    def _setting(self, exog: Any, left: Any, right: Any) -> tuple[Joint, Limits]:
        """The latent law and the thresholds, each with the responses on its first axis."""
        fitted = self._fitted
        assert fitted.limits
        ends = []
        for name, given, own in zip(("left", "right"), (left, right), fitted.limits):
            own = own[:, 0]
            if given is not None:
                values = as_float(given, name)
                values = values[..., None] if len(own) == 1 else values
                own = np.moveaxis(values + np.zeros(len(own)), -1, 0)
            elif exog is not None:
                if (own != own[:, :1]).any():
                    raise ValueError(f"`{name}` varied by row in the fit, so new rows need it too.")
                own = own[:, 0]
            ends.append(own)
        return fitted.joint(exog), Limits(*ends)

    def expected(self, exog: Any = None, *, left: Any = None, right: Any = None) -> Array:
        """The mean of each response as it is recorded, censoring included.

        Parameters
        ----------
        exog : array_like, optional
            Covariates, as for `predict`. The default is the rows that were fitted.
        left, right : array_like, optional
            Thresholds, if they are not those of the fit.
        """
        joint, limits = self._setting(exog, left, right)
        columns = []
        for margin, low, high in zip(joint.margins, *limits):
            ends = margin.standardise(low), margin.standardise(high)
            columns.append(
                margin.loc + margin.scale * _clipped_mean(margin.law, margin.shapes, *ends)
            )
        return self._laid_out(columns, exog is None)

    def marginal_effects(
        self, exog: Any = None, *, left: Any = None, right: Any = None
    ) -> dict[str, float]:
        """The slope of `expected` in each covariate, averaged over rows, by coefficient.

        It is the coefficient times the probability that its response is not censored. The
        arguments are those of `expected`; pass one row for the effects there. It is NaN for a
        coefficient that is not identified.
        """
        joint, limits = self._setting(exog, left, right)
        weights = self._fitted.sample.weights if exog is None else None
        effects: dict[str, float] = {}
        for names, margin, low, high in zip(self._fitted.model.names, joint.margins, *limits):
            with np.errstate(all="ignore"):
                start, end = (
                    margin.law.cumulative_hazard(
                        np.atleast_1d(margin.standardise(x)), *margin.shapes
                    )
                    for x in (low, high)
                )
                chances = np.exp(-start) - np.exp(-end)
            share = np.average(chances, weights=None if weights is None else weights[0])
            effects |= {name: float(self.params[name] * share) for name in names.coefficients}
        return effects | dict.fromkeys(effects.keys() & self.unidentified, np.nan)

    def residuals(self, kind: str = "generalized") -> Array:
        """Residuals of the fitted rows.

        Parameters
        ----------
        kind : {"generalized", "response"}, optional
            The latent response less its mean, where a censored one is replaced by its mean beyond
            the threshold; or the recorded response less `expected`. Each has mean zero.
        """
        if kind not in ("generalized", "response"):
            raise ValueError(f"`kind` must be 'generalized' or 'response', not {kind!r}.")
        sample, columns = self._fitted.sample, []
        for margin, x, codes in zip(
            self._fitted.joint().margins, sample.x[:, 0], sample.codes[:, 0]
        ):
            law, shapes, z = margin.law, margin.shapes, margin.standardise(x)
            if kind == "generalized":
                for code, sign, tail in ((RIGHT, 1, law), (LEFT, -1, Reflected(law))):
                    z[codes == code] = sign * _mean_beyond(tail, shapes, sign * z[codes == code])
                with np.errstate(all="ignore"):
                    x = margin.scale * (z - moments.describe(law, *shapes)[0])
            columns.append(np.where(codes == MISSING, np.nan, x))
        table = self._laid_out(columns, True)
        return table if kind == "generalized" else table - self.expected()


def _mean_beyond(law: Law, shapes: Values, z: Array) -> Array:
    """Past z, the cumulative hazard grows by a unit exponential."""
    nodes, weights = exponential_rule()
    with np.errstate(all="ignore"):
        mean = moments.describe(law, *shapes)[0]
    if not np.isfinite(mean):
        raise ValueError(f"`{law.name}` has no mean, so its latent responses have none.")

    def block(rows: slice) -> Array:
        cumulative = law.cumulative_hazard(z[rows], *shapes)
        return law.inverse(np.log(cumulative[:, None] + np.exp(nodes)), *shapes) @ weights

    return fill(block, z.shape, block=512)


def _clipped_mean(law: Law, shapes: Values, low: Value, high: Value) -> Array:
    """The mean of Z clipped to [low, high], from the mean excess beyond each threshold."""
    low, high = np.broadcast_arrays(low, high)
    with np.errstate(all="ignore"):
        mean = moments.describe(law, *shapes)[0]

        def excess(tail: Law, z: Array) -> Array:
            """E max(Z - z, 0), for z on the side of the mean where it is small."""
            chance = np.exp(-tail.cumulative_hazard(z, *shapes))
            gain, reached = np.zeros(z.shape), chance > 0
            gain[reached] = (_mean_beyond(tail, shapes, z[reached]) - z[reached]) * chance[reached]
            return gain

        def nearer_excess(z: Array) -> Array:
            z, gain = z.ravel(), np.zeros(z.size)
            for side, tail, sign in ((z >= mean, law, 1), (z < mean, Reflected(law), -1)):
                if side.any():
                    gain[side] = excess(tail, sign * z[side])
            return gain.reshape(low.shape)

        return np.clip(mean, low, high) + nearer_excess(low) - nearer_excess(high)
