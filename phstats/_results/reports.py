"""What the result of one fit can put in a report: tables, Wald tests and residuals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._inference.diagnostics.residuals import residuals
from .._inference.reporting.parameter_table import parameter_table
from .._inference.reporting.summary import summarise
from .._inference.reporting.tables import Report, frame
from .._inference.reporting.wald_tests import TermTests, wald_test, wald_test_terms
from .._inference.resampling.significance import Significance
from .._numerics.jet import Array
from .fields import Fields


class Reports(Fields):
    def _laid_out(self, columns: Any, own_rows: bool = True) -> Array:
        """Shaped like the data. The fit's own rows go back to the places that the user gave."""
        table = np.stack(np.broadcast_arrays(*columns), axis=-1)
        table = table[..., 0] if len(columns) == 1 else table
        return self._fitted.labels.by_row(table) if own_rows else table

    def residuals(self, kind: str = "quantile", *, rng: Any = None) -> Array:
        """Residuals, shaped like the data. They are NaN for a missing entry or an omitted row.

        Parameters
        ----------
        kind : {"quantile", "cox-snell", "martingale"}, optional
            Under the model these are standard normal; unit exponential, and right-censored where
            the data are; and of mean zero. The first are drawn at random for censored entries.
        rng : int or Generator, optional
            Seeds those draws.

        Examples
        --------
        >>> from phstats import phn
        >>> x = phn.rvs(0.5, size=500, random_state=2)
        >>> found = phn.fit(x.clip(max=2), censored=x > 2).residuals(rng=1)
        >>> print(f"{abs(found.mean()):.1f} {found.std():.1f}")
        0.0 1.0
        """
        return self._laid_out(residuals(self._fitted, kind, rng))

    def summary(self) -> Report:
        """Estimates, criteria and dependence measures, as text that a notebook shows as HTML."""
        return summarise(self._fitted)

    def to_frame(self, backend: Any = "pandas", *, level: float = 0.95) -> Any:
        """The table of parameters as a data frame, with a row for each.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, optional
            The frame's library. The column ``parameter`` is the index of a pandas frame.
        level : float, optional
            The confidence level of the limits.

        Returns
        -------
        data frame
            ``estimate`` and ``stderr``; ``z`` and ``p`` against zero, where that is inside the
            domain; Wald's limits ``low`` and ``high``; the ``ratio`` of a coefficient on a log or
            logit link, with ``ratio_low`` and ``ratio_high``; and a ``note``, such as "fixed".

        Examples
        --------
        >>> from phstats import phn
        >>> table = phn.fit(phn.rvs(0.5, size=500, random_state=2)).to_frame()
        >>> bool(table.loc["beta", "low"] < 0.5 < table.loc["beta", "high"])
        True
        """
        table = parameter_table(self._fitted, level)
        return frame({key: column[0] for key, column in table.items()}, backend, "parameter")

    def cov_frame(self, backend: Any = "pandas") -> Any:
        """`cov` as a data frame, with the parameters' names on its rows and columns."""
        names, label = list(self.params), "parameter"
        while label in names:
            label += "_"
        return frame({label: names, **dict(zip(names, self.cov.T.copy()))}, backend, label)

    def wald_test(self, contrast: Any, value: ArrayLike = 0.0) -> Significance:
        """Test that linear combinations of the parameters have given values, all at once.

        Parameters
        ----------
        contrast : str, mapping, list or array_like
            A parameter's name, a mapping from names to weights, or a list of these. A matrix has a
            column for each of `params`.
        value : float or array_like, optional
            What the combinations equal under the null hypothesis.

        Returns
        -------
        Significance
            A chi-square test. It rests on `cov`, so it is robust where the errors are.

        Examples
        --------
        >>> from phstats import bphn
        >>> result = bphn.fit(bphn.rvs(1, 1, 0.5, size=300, random_state=2))
        >>> result.wald_test({"scale1": 1, "scale2": -1}).pvalue > 0.05
        True
        """
        return wald_test(self._fitted, contrast, value)

    def wald_test_terms(self) -> TermTests:
        """Test each term of a regression: that all its coefficients are zero, given the others.

        Without a formula, each covariate is a term. The result maps the terms to their tests,
        prints as a table and has ``to_frame``. A term with no valid errors has a NaN statistic.
        """
        return wald_test_terms(self._fitted)
