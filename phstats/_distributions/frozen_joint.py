"""A joint distribution with fixed parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float, by_name, require_components, same_rows
from .._data.frames import index_of
from .._data.labels import position_of
from .._estimation.model.model import Model
from .._joint import functions, moments
from .._joint.expectation import expect
from .._joint.joint import Joint
from .._numerics.blocks import elementwise
from .._numerics.jet import Array, Value
from .._numerics.ranges import greatest, least
from .._numerics.subsets import shape_of
from .arguments import Seeded, draw_shape, of_components, random_source, show_arguments
from .fitting import JointFitting
from .frozen_sum import weighted_sum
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

    #: The labels of the rows of covariates that the parameters belong to, if they had any.
    _index: Any = None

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
        if self._index is not None and np.ndim(x) == 2:
            same_rows(self._index, index_of(x), argument)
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

    def _derived(self, law: Any) -> Any:
        """A law of some of the components keeps the rows' labels and the source of draws."""
        law._index, law._random_state = self._index, self._random_state
        return law

    def _position(self, key: Any) -> int:
        return position_of(key, self.dim, self.columns)

    def marginal(self, i: Any) -> Any:
        """The law of component `i`, or the joint law of a list of components in that order.

        A component is a position, counted from 0, or a name. One alone, in a list or not, gives a
        frozen `rv_continuous`. Several give a `JointDistribution`, whose parameters are numbered
        anew.

        Examples
        --------
        >>> from phstats import clayton_copula, kendall_tau
        >>> print(kendall_tau(clayton_copula(2, dim=4).marginal([3, 0])))
        0.5
        """
        chosen = [self._position(key) for key in (i if np.ndim(i) else [i])]
        if not 0 < len(chosen) == len(set(chosen)):
            raise ValueError(f"`marginal` needs one or more different components, not {i!r}.")
        if len(chosen) == 1:
            return self._derived(freeze_margin(self._joint.component(chosen[0])))
        joint, columns = self._joint.marginal(chosen), self.columns
        columns = columns and tuple(columns[j] for j in chosen)
        family = self.family._marginal(joint, chosen)
        return self._derived(family._distribution(joint, columns))

    def conditional(
        self, given: Mapping[Any, ArrayLike] | None = None, /, component: Any = None, **named: Any
    ) -> FrozenUnivariate:
        """The law of one component given any others, as a frozen `rv_continuous`.

        Parameters
        ----------
        given : mapping, optional
            Values by position or name, for names that cannot be keywords.
        component : int or str, optional
            A position from 0, or a name. It is needed if more than one is not given.
        **named : array_like
            Values by column name, or as ``x1``, ``x2`` and so on. Arrays give array parameters.

        Examples
        --------
        >>> from phstats import bphn
        >>> bphn(0.5, 1.2, 0.6).conditional(x1=[0, 2]).median().round(3)
        array([-0.563,  0.612])
        """
        if component is not None and given is None and "component" in (self.columns or ()):
            raise TypeError(
                "A column is called 'component' too, so pass the given values in a mapping: "
                "`conditional({name: value}, component=...)`."
            )
        values = [*dict({} if given is None else given).items(), *named.items()]
        try:
            known = {self._position(key): (str(key), x) for key, x in values}
        except ValueError as error:  # as for any unknown keyword
            raise TypeError(f"`conditional` takes components by name. {error}") from None
        free = set(range(self.dim) if component is None else [self._position(component)])
        if len(known) < len(values) or len(free := free - set(known)) != 1:
            raise TypeError(
                "`conditional` needs all but one of the components by name, each once, or a "
                "`component` that is not among those given."
            )
        remaining, logs = free.pop(), {j: self._given(j, *known[j]) for j in sorted(known)}
        margin = self._joint.conditional(remaining, logs)
        valid = admissible(self._joint.margins[remaining])
        if shape := shape_of(*margin.shapes):
            valid = np.ones(shape, bool) & valid
        return self._derived(freeze_margin(margin, valid))

    def rosenblatt(self, x: ArrayLike) -> Array:
        """Each component's cdf given those before it: independent uniforms, if `x` has this law."""
        return self._joint.evaluate(functions.rosenblatt, self._points(x), vector=True)

    def inverse_rosenblatt(self, u: ArrayLike) -> Array:
        """The points whose `rosenblatt` is `u`: draws, if `u` holds independent uniforms."""
        u = self._points(u, "u")
        if ((u <= 0) | (u >= 1)).any():
            raise ValueError("`u` must be strictly between 0 and 1.")
        return self._joint.evaluate(functions.inverse_rosenblatt, u, vector=True)

    def expect(self, g: Callable[..., ArrayLike]) -> Array:
        """The mean of a function of the components, by deterministic quadrature.

        Parameters
        ----------
        g : callable
            It takes an array of points with the components on the last axis, or one array for
            each component. It returns a number or an array for each point, and may jump or bend.

        Returns
        -------
        float or ndarray
            The parameters' axes, then those of `g`. A mean that diverges is infinite, or NaN if
            its sign is not settled.

        Notes
        -----
        A pair's mean has about seven digits. Past pairs it comes from 131,072 fixed quasi-random
        points: about four digits, two or three for an indicator, and fewer for a rare event or
        where `g` has no variance. So take the `marginal` of a pair if `g` needs no more.

        Examples
        --------
        >>> from phstats import clayton_copula
        >>> print(f"{clayton_copula(2).expect(lambda u, v: abs(u - v) < 0.1):.4f}")
        0.4210
        """
        evaluate = of_components(g, self.dim)
        with np.errstate(all="ignore"):
            members = self._joint.by_rows(shape := self._joint.shape)
            parts = [members(i) for i in range(math.prod(shape))]  # type: ignore[arg-type]
            trial = members(slice(1)).quantiles([np.zeros(self.dim + 1)] * self.dim)
            outputs = evaluate((), *trial).shape[1:]
        means = [
            expect(part, partial(evaluate, index))
            for part in parts
            for index in np.ndindex(outputs)
        ]
        return np.reshape(means, shape + outputs)[()]

    def sum(self, weights: ArrayLike | None = None) -> FrozenUnivariate:
        """The law of a pair's weighted sum, as a frozen `rv_continuous`.

        `weights` has a number of any sign for each component, by default 1. At most two may differ
        from 0. Both tails keep about nine digits down to a probability of 1e-270, below
        which they are 0.

        Examples
        --------
        >>> from scipy import stats
        >>> from phstats import gaussian_copula, joint
        >>> total = joint([stats.norm()] * 2, gaussian_copula(0.5)).sum([1, -1])
        >>> print(f"{total.ppf(0.975):.5f} {total.expect(lb=0, conditional=True):.5f}")
        1.95996 0.79788
        """
        weights = np.ones(self.dim) if weights is None else self._points(weights, "weights")
        return self._derived(weighted_sum(self._joint, weights))

    def _given(self, index: int, name: str, x: ArrayLike) -> Array:
        """The log cumulative hazard of a value that is given."""
        law, shapes, loc, scale = self._joint.margins[index]
        if self._index is not None:
            same_rows(self._index, index_of(x), name)

        def block(x: Array, loc: Value, scale: Value, *shapes: Value) -> Array:
            z, low = (x - loc) / scale, law.support(*shapes)[0]
            cumulative = law.cumulative_hazard(z, *shapes)
            inside = least(z) > greatest(low) or np.all((z >= low) & (z > -np.inf))
            if not (inside and greatest(cumulative) < np.inf):
                raise ValueError(f"`{name}` must be finite and inside its component's support.")
            return law.log_cumulative_hazard(z, *shapes, known=cumulative)

        return elementwise(block, as_float(x, name), loc, scale, *shapes)[()]
