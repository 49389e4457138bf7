"""A joint distribution with fixed parameters."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float, by_name, require_components
from .._estimation.model.model import Model
from .._joint import functions, moments
from .._joint.joint import Joint
from .._numerics.blocks import elementwise
from .._numerics.jet import Array, Value
from .._numerics.ranges import greatest, least
from .._numerics.subsets import shape_of
from .arguments import Seeded, draw_shape, random_source, show_arguments
from .fitting import JointFitting
from .univariate import FrozenUnivariate, freeze_margin
from .univariate_methods import admissible


class JointDistribution(JointFitting, Seeded):
    """A joint distribution with fixed parameters, as `bphn` and the other families return.

    Points have their components on the last axis. Their leading axes broadcast against the
    parameters, and no axis is squeezed.

    Attributes
    ----------
    family : JointFamily
        The family that it belongs to.
    dim : int
        The number of components.
    columns : tuple of str or None
        The components' names, if it was fitted to a data frame. Points that are labelled are then
        matched by name.
    """

    def __init__(
        self, family: Any, joint: Joint, seed: Any = None, columns: Sequence[str] | None = None
    ) -> None:
        self.family, self._joint, self.dim = family, joint, len(joint.margins)
        self.random_state, self.columns = seed, columns

    def __repr__(self) -> str:
        model = self.family._model
        if tuple(margin.law for margin in self._joint.margins) != model.laws:
            return f"<{model.name} with proportional hazards, of shape {self._joint.shape}>"
        return f"{model.name}({show_arguments(self.params)})"

    @property
    def params(self) -> dict[str, Any]:
        """The parameters by name, as in a `FitResult`."""
        return self.family._model.values(self._joint)

    def _subject(self, x: Any) -> tuple[Any, Model, dict[str, Any]]:
        model = self.family._model
        if self._joint.shape or tuple(margin.law for margin in self._joint.margins) != model.laws:
            raise ValueError(
                "To start a fit or a study, a distribution needs one value for each parameter, "
                "not arrays of them."
            )
        return self.family, model, self.params

    def _points(self, x: ArrayLike, argument: str = "x") -> Array:
        if self.columns or isinstance(x, Mapping):
            names = self.columns or [f"x{j + 1}" for j in range(self.dim)]
            if (points := by_name(x, names, argument)) is not None:
                return points
        return require_components(as_float(x, argument), self.dim, argument)

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the joint density at `x`."""
        return self._joint.evaluate(functions.logpdf, self._points(x))[()]

    def pdf(self, x: ArrayLike) -> Array:
        """Joint density at `x`."""
        return self._joint.evaluate(functions.pdf, self._points(x))[()]

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability that every component is above `x`."""
        return self._joint.evaluate(functions.logsf, self._points(x))[()]

    def sf(self, x: ArrayLike) -> Array:
        """Probability that every component is above `x`. It is not ``1 - cdf``."""
        return self._joint.evaluate(functions.sf, self._points(x))[()]

    def logcdf(self, x: ArrayLike, *, lower_limit: ArrayLike | None = None) -> Array:
        """Log of the probability that every component is at most `x`, and above `lower_limit`."""
        if lower_limit is None:
            return self._joint.evaluate(functions.logcdf, self._points(x))[()]
        return self._rectangle(x, lower_limit, log=True)

    def cdf(self, x: ArrayLike, *, lower_limit: ArrayLike | None = None) -> Array:
        """Probability that every component is at most `x`, and above `lower_limit`."""
        if lower_limit is None:
            return self._joint.evaluate(functions.cdf, self._points(x))[()]
        return self._rectangle(x, lower_limit, log=False)

    def _rectangle(self, x: ArrayLike, lower_limit: ArrayLike, log: bool) -> Array:
        upper, lower = self._points(x), self._points(lower_limit, "lower_limit")
        if np.count_nonzero(lower > upper):
            raise ValueError("`lower_limit` must not be above `x`.")
        return self._joint.evaluate(functions.log_box if log else functions.box, upper, lower)[()]

    def hazard_gradient(self, x: ArrayLike) -> Array:
        """Minus the gradient of `logsf`: each component's hazard while all the others survive.

        It is NaN where the survival probability is zero.
        """
        return self._joint.evaluate(functions.hazard_gradient, self._points(x), vector=True)

    def rvs(self, size: Any = None, random_state: Any = None) -> Array:
        """Random draws, of shape `size` plus an axis for the components."""
        rng = random_source(random_state, self.random_state)
        return self._joint.draw(draw_shape(size, self._joint.shape), rng)

    def mean(self) -> Array:
        """The components' means."""
        with np.errstate(all="ignore"):
            return moments.mean(self._joint)

    def cov(self) -> Array:
        """The covariance matrix. A covariance is NaN where either variance is not finite.

        Where both variances only just exist, as for Lomax shapes below 2.05, it is refused.
        """
        with np.errstate(all="ignore"):
            return moments.covariance(self._joint)

    def entropy(self) -> Array:
        """The differential entropy, in nats."""
        with np.errstate(all="ignore"):
            return moments.entropy(self._joint)[()]

    def fisher_information(self) -> Array:
        """Expected information in one complete observation.

        Rows follow `params`, less the parameters that a fit holds, such as a loc at which the
        support starts. Past two components it is a quasi-Monte Carlo mean, good to about 1e-3.
        """
        model = self.family._model
        return model.expected_information(self._joint, model.held)

    def marginal(self, i: int) -> FrozenUnivariate:
        """The law of component `i`, counted from 0, as a frozen `rv_continuous`."""
        if not isinstance(i, Integral):
            raise TypeError(f"`i` is the position of one component, counted from 0, not {i!r}.")
        if not -self.dim <= i < self.dim:
            raise ValueError(f"`i` counts from 0, and there are {self.dim} components; got {i}.")
        return freeze_margin(self._joint.component(i))

    def conditional(self, **given: ArrayLike) -> FrozenUnivariate:
        """The law of the one component that is not given, as a frozen `rv_continuous`.

        Name the others ``x1``, ``x2`` and so on. Arrays give a law with array parameters.

        Examples
        --------
        >>> from phstats import bphn
        >>> bphn(0.5, 1.2, 0.6).conditional(x1=[0, 2]).median().round(3)
        array([-0.563,  0.612])
        """
        names = [f"x{j + 1}" for j in range(self.dim)]
        if len(given) != self.dim - 1 or not set(given) <= set(names):
            raise TypeError(f"`conditional` needs all but one of {', '.join(names)}, by name.")
        logs = {
            names.index(name): self._given(names.index(name), name, x) for name, x in given.items()
        }
        (remaining,) = set(range(self.dim)) - set(logs)
        margin = self._joint.conditional(remaining, logs)
        valid = admissible(self._joint.margins[remaining])
        if shape := shape_of(*margin.shapes):
            valid = np.ones(shape, bool) & valid
        return freeze_margin(margin, valid)

    def _given(self, index: int, name: str, x: ArrayLike) -> Array:
        """The log cumulative hazard of a value that is given."""
        law, shapes, loc, scale = self._joint.margins[index]

        def block(x: Array, loc: Value, scale: Value, *shapes: Value) -> Array:
            z, low = (x - loc) / scale, law.support(*shapes)[0]
            cumulative = law.cumulative_hazard(z, *shapes)
            inside = least(z) > greatest(low) or np.all((z >= low) & (z > -np.inf))
            if not (inside and greatest(cumulative) < np.inf):
                raise ValueError(f"`{name}` must be finite and inside its component's support.")
            return law.log_cumulative_hazard(z, *shapes, known=cumulative)

        return elementwise(block, as_float(x, name), loc, scale, *shapes)[()]
