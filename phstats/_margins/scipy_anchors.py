"""The centre and width of some scipy laws whose quantiles are slow or underflow, as anchors.

They need only follow the body of a law, but must do so smoothly. A grid misses a narrow peak.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._numerics.jet import Value


def _dpareto_lognorm(u: Value, s: Value, a: Value, b: Value) -> tuple[Value, Value]:
    centre = np.exp(u + 1 / a - 1 / b)
    return centre, centre * centre * (s * s + a**-2.0 + b**-2.0)


def _geninvgauss(p: Value, b: Value) -> tuple[Value, Value]:
    centre = np.exp(np.arcsinh(p / b))  # where the law of the logarithm peaks
    return centre, centre * centre / (1 + np.sqrt(p * p + b * b))


def _genhyperbolic(p: Value, a: Value, b: Value) -> tuple[Value, Value]:
    """A normal law whose mean and variance follow a generalised inverse Gaussian variable."""
    root = np.sqrt((a - b) * (a + b))
    centre, variance = _geninvgauss(p, root)
    return b * centre / root, centre / root + variance * (b / root) ** 2


def _halfgennorm(beta: Value) -> tuple[Value, Value]:
    """A power of a gamma variable, from a uniform law at a large beta to a lognormal one."""
    centre = np.exp(np.log1p(1 / beta) / beta)
    return centre, centre * centre * (1 + 1 / beta)


def _ncf(dfn: Value, dfd: Value, nc: Value) -> tuple[Value, Value]:
    centre = 1 + nc / dfn
    return centre, centre * centre * ((2 * dfn + 4 * nc) / (dfn + nc) ** 2 + 2 / dfd)


def _rel_breitwigner(rho: Value) -> tuple[Value, Value]:
    square = rho * np.sqrt(1 + rho * rho)
    return np.sqrt(square), square / (1 + rho * rho)


#: A point in the body, and the square of the body's width.
BODIES: dict[str, Callable[..., tuple[Value, Value]]] = {
    "dpareto_lognorm": _dpareto_lognorm,
    "exponnorm": lambda k: (k, 1 + k * k),
    "foldcauchy": lambda c: (np.sqrt(1 + c * c), 1.0),
    "foldnorm": lambda c: (np.sqrt(1 + c * c), 1.0),
    "gamma": lambda a: (a, a),
    "genlogistic": lambda c: (np.log1p(c) - 1 / c, 2 + c**-2.0),
    "genhyperbolic": _genhyperbolic,
    "geninvgauss": _geninvgauss,
    "gennorm": lambda beta: (0.0, _halfgennorm(beta)[0] ** 2),
    "halfgennorm": _halfgennorm,
    "ncf": _ncf,
    "nct": lambda df, nc: (nc, 1 + nc * nc / (1 + 2 * df)),
    "ncx2": lambda df, nc: (df + nc, 2 * df + 4 * nc),
    "norminvgauss": partial(_genhyperbolic, -0.5),
    "recipinvgauss": lambda mu: (1 + 1 / mu, 2 + 1 / mu),
    "rel_breitwigner": _rel_breitwigner,
    "rice": lambda b: (np.sqrt(2 + b * b), 1.0),
}
