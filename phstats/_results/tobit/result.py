"""What a Tobit model adds to the result of a fit."""

from typing import Any

import numpy as np

from ..._data.arrays import as_float, by_name
from ..._inference.diagnostics.records import Box, completed
from ..._inference.diagnostics.residuals import KINDS
from ..._inference.fitted import Thresholds
from ..._inference.intervals.intervals import normal_quantile
from ..._joint.joint import Joint
from ..._joint.terms import LEFT, MISSING, RIGHT
from ..._margins import moments
from ..._margins.reflected import Reflected
from ..._numerics.blocks import cut
from ..._numerics.jet import Array
from ..result import FitResult
from .marginal_effects import MarginalEffects, marginal_effects
from .means import mean_beyond, recorded_mean

_OWN_KINDS = ("generalized", "augmented", "response")


class TobitResult(FitResult):
    """The `FitResult` of `sur_tobit`. ``predict`` gives the law of the latent responses.

    Arrays have a column for each response, or one axis for a single response. Where they are by
    fitted row, a row that was left out is NaN.
    """

    def _setting(self, exog: Any, left: Any, right: Any) -> tuple[Joint, Thresholds]:
        """The latent law and the thresholds, each with the responses on its first axis."""
        fitted = self._fitted
        assert fitted.thresholds
        ends = []
        for name, given, own in zip(("left", "right"), (left, right), fitted.thresholds):
            own = own[:, 0]
            if given is not None:
                columns = fitted.labels.columns if len(own) > 1 else None
                values = by_name(given, columns, name) if columns else None
                values = as_float(given, name) if values is None else values
                values = values[..., None] if len(own) == 1 else values
                own = np.moveaxis(values + np.zeros(len(own)), -1, 0)
            elif exog is not None:
                own, most = np.fmin.reduce(own, axis=1), np.fmax.reduce(own, axis=1)
                if (own != most).any():
                    raise ValueError(f"`{name}` varied by row in the fit, so new rows need it too.")
            ends.append(own)
        return fitted.joint(exog, missing=exog is None), Thresholds(*ends)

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
        return self._laid_out(list(map(recorded_mean, joint.margins, *limits)), exog is None)

    def marginal_effects(
        self, exog: Any = None, *, left: Any = None, right: Any = None, level: float = 0.95
    ) -> MarginalEffects:
        """The effect of each variable on `expected`, through all its terms, averaged over rows.

        It is a slope, or for zeros and ones the change from 0 to 1. A level of a formula's category
        is compared with the reference level. Effects are named as coefficients are.

        Parameters
        ----------
        exog, left, right : optional
            As for `expected`. Pass one row for the effects there.
        level : float, optional
            The confidence level of the limits.

        Returns
        -------
        dict
            Each value is a float that also has ``stderr``, ``low`` and ``high``, by the delta
            method. It is NaN if it is not identified. ``to_frame()`` gives a table.
        """
        _, limits = self._setting(exog, left, right)
        return marginal_effects(self._fitted, exog, limits, normal_quantile(level))

    def residuals(self, kind: str = "generalized", *, rng: Any = None) -> Array:
        """Residuals of the fitted rows.

        Parameters
        ----------
        kind : str, optional
            "generalized" is the latent response less its mean, where a censored one is replaced by
            its mean beyond the threshold. "augmented" replaces it by a draw, given the rest of its
            row, so these follow the joint law of the errors. "response" is the recorded response
            less `expected`. Each has mean zero. The kinds of `FitResult.residuals` serve too.
        rng : int or Generator, optional
            Seeds the draws.
        """
        if kind in KINDS:
            return super().residuals(kind, rng=rng)
        if kind not in _OWN_KINDS:
            raise ValueError(f"`kind` must be one of {_OWN_KINDS + KINDS}, not {kind!r}.")
        sample, joint, columns = self._fitted.sample, self._fitted.joint(), []
        values, present = sample.x[:, 0], sample.codes[:, 0] != MISSING
        if kind == "response":
            return self._laid_out(np.where(present, values, np.nan)) - self.expected()
        with np.errstate(all="ignore"):
            if kind == "augmented":
                record = completed(joint, Box.recorded(sample), present, np.random.default_rng(rng))
                values = record.low
            for margin, x, codes in zip(joint.margins, values, sample.codes[:, 0]):
                law, shapes, z = margin.law, margin.shapes, margin.standardise(x)
                for code, sign, tail in ((RIGHT, 1, law), (LEFT, -1, Reflected(law))):
                    if kind == "generalized" and (rows := codes == code).any():
                        own = [cut(shape, rows) for shape in shapes]
                        z[rows] = sign * mean_beyond(tail, own, sign * z[rows])
                columns.append(margin.scale * (z - moments.mean(law, *shapes)))
        return self._laid_out(np.where(present, columns, np.nan))
