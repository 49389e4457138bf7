"""What a Tobit model adds to the result of a fit."""

from typing import Any

import numpy as np

from .._data.arrays import as_float, by_name
from .._dependence.dependence import Values
from .._inference.diagnostics.records import Box, completed
from .._inference.diagnostics.residuals import KINDS
from .._inference.fitted import Limits
from .._inference.intervals.intervals import normal_quantile
from .._joint.joint import Joint
from .._joint.terms import LEFT, MISSING, RIGHT
from .._margins import moments
from .._margins.law import Law, Margin
from .._margins.reflected import Reflected
from .._numerics.blocks import cut, fill, flatten
from .._numerics.jet import Array, Value
from .._numerics.quadrature import exponential_rule
from .marginal_effects import MarginalEffects, marginal_effects
from .result import FitResult

_OWN_KINDS = ("generalized", "augmented", "response")


class TobitResult(FitResult):
    """The `FitResult` of `sur_tobit`. ``predict`` gives the law of the latent responses.

    Arrays have a column for each response, or one axis for a single response. Where they are by
    fitted row, a row that was left out is NaN.
    """

    def _setting(self, exog: Any, left: Any, right: Any) -> tuple[Joint, Limits]:
        """The latent law and the thresholds, each with the responses on its first axis."""
        fitted = self._fitted
        assert fitted.limits
        ends = []
        for name, given, own in zip(("left", "right"), (left, right), fitted.limits):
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
        return fitted.joint(exog, missing=exog is None), Limits(*ends)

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
        return self._laid_out(list(map(_recorded_mean, joint.margins, *limits)), exog is None)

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
        return marginal_effects(self._fitted, exog, limits, _recorded_mean, normal_quantile(level))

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
                        z[rows] = sign * _mean_beyond(tail, own, sign * z[rows])
                columns.append(margin.scale * (z - moments.describe(law, *shapes)[0]))
        return self._laid_out(np.where(present, columns, np.nan))


def _mean_beyond(law: Law, shapes: Values, z: Array) -> Array:
    """Past z, the cumulative hazard grows by a unit exponential."""
    nodes, weights = exponential_rule()
    with np.errstate(all="ignore"):
        mean = moments.describe(law, *shapes)[0]
    if not np.isfinite(mean).all():
        raise ValueError(f"`{law.name}` has no mean, so its latent responses have none.")

    def block(rows: slice) -> Array:
        own = [cut(shape, rows) for shape in shapes]
        cumulative = law.cumulative_hazard(z[rows], *own)
        return weights @ law.inverse(np.log(cumulative + np.exp(nodes)[:, None]), *own)

    return fill(block, z.shape, block=512)


def _recorded_mean(margin: Margin, low: Array, high: Array) -> Array:
    ends = margin.standardise(low), margin.standardise(high)
    return margin.loc + margin.scale * _clipped_mean(margin.law, margin.shapes, *ends)


def _clipped_mean(law: Law, shapes: Values, low: Value, high: Value) -> Array:
    """The mean of Z clipped to [low, high], from the mean excess beyond each threshold."""
    shape = np.broadcast_shapes(*map(np.shape, (low, high, *shapes)))
    low, high = (np.broadcast_to(end, shape).ravel() for end in (low, high))
    shapes = [flatten(value, shape) for value in shapes]
    with np.errstate(all="ignore"):
        mean = moments.describe(law, *shapes)[0]

        def nearer_excess(z: Array) -> Array:
            """E max(Z - z, 0) or E max(z - Z, 0), whichever is the smaller."""
            gain = np.zeros(z.shape)
            for side, tail, end in ((z >= mean, law, z), (z < mean, Reflected(law), -z)):
                chance = np.exp(-tail.cumulative_hazard(end, *shapes))
                rows = side & (chance > 0)
                own = [cut(shape, rows) for shape in shapes]
                gain[rows] = (_mean_beyond(tail, own, end[rows]) - end[rows]) * chance[rows]
            return gain

        return (np.clip(mean, low, high) + nearer_excess(low) - nearer_excess(high)).reshape(shape)
