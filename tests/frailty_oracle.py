"""Terms of frailty-copula models from their defining formulas, in arbitrary precision.

Every derivative and every interval is a plain difference of survival functions: the digits absorb
the cancellation. Where the frailty has no closed form, scipy integrates such differences.
"""

from itertools import product

import mpmath as mp
import numpy as np
from scipy import integrate, stats


def laplace(frailty, p, s):
    if frailty is None:
        return mp.exp(-s)
    p = mp.mpf(p)
    if frailty == "gamma":
        return (1 + p * s) ** (-1 / p)
    if frailty == "stable":
        return mp.exp(-(s**p))
    if frailty == "inverse-gaussian":
        return mp.exp((1 - mp.sqrt(1 + 2 * p * s)) / p)
    if frailty == "truncated-normal":
        s /= p + mp.sqrt(2 / mp.pi)
        return 2 * mp.exp(s * s / 2 - p * s) * mp.ncdf(-s)
    if frailty == "zero-truncated-normal":
        s /= p + mp.npdf(p) / mp.ncdf(p)
        return mp.exp(s * s / 2 - p * s) * mp.ncdf(p - s) / mp.ncdf(p)
    s /= p * (1 - 2 * mp.ncdf(-p)) + 2 * mp.npdf(p)
    return sum(mp.exp(s * s / 2 - m * s) * mp.ncdf(m - s) for m in (p, -p))


def survival(frailty, p, copula, theta, x):
    if copula == "independence":
        return laplace(frailty, p, sum(x))
    theta = mp.mpf(theta)
    if copula == "gumbel":
        return laplace(frailty, p, sum(value**theta for value in x) ** (1 / theta))
    if copula == "clayton":
        assert frailty is None
        return (sum(mp.expm1(theta * value) for value in x) + 1) ** (-1 / theta)
    return laplace(frailty, p, sum(x)) + theta * sum(
        (-1) ** sum(subset) * laplace(frailty, p, sum(v * (1 + b) for v, b in zip(x, subset)))
        for subset in product((0, 1), repeat=len(x))
    )


def closed_log_box(frailty, p, copula, theta, x, observed, widths, digits):
    with mp.workdps(digits + 22 * sum(observed)):
        x = [mp.mpf(value) for value in x]
        steps = [
            min(value, 1) * mp.mpf("1e-22") if seen else None if width is None else mp.mpf(width)
            for value, seen, width in zip(x, observed, widths)
        ]
        total = sum(
            (-1) ** sum(corner)
            * survival(
                frailty, p, copula, theta, [v + s if c else v for v, s, c in zip(x, steps, corner)]
            )
            for corner in product(*[(0,) if step is None else (0, 1) for step in steps])
        )
        total /= mp.fprod(step for step, seen in zip(steps, observed) if seen)
        return float(mp.log(total)) if total > 0 else -np.inf


def frailty_law(frailty, p):
    if frailty == "gamma":
        return stats.gamma(1 / p, scale=p)
    if frailty == "lognormal":
        return stats.lognorm(np.sqrt(p))
    if frailty == "inverse-gaussian":
        return stats.invgauss(p, scale=1 / p)
    if frailty == "stable":
        assert p == 0.5
        return stats.levy(scale=0.5)
    if frailty == "truncated-normal":
        return stats.halfnorm(*np.array([p, 1]) / stats.halfnorm(p).mean())
    if frailty == "folded-normal":
        return stats.foldnorm(p, scale=1 / stats.foldnorm(p).mean())
    return stats.truncnorm(-p, np.inf, *np.array([p, 1]) / stats.truncnorm(-p, np.inf, p).mean())


def integrated_log_box(frailty, p, copula, theta, x, observed, widths, digits, power=0):
    """The mean over Z of Z**power times the copula's own term."""
    law = frailty_law(frailty, p)

    def log_integrand(y):
        z, logs = law.support()[0] + np.exp(y), law.logpdf(law.support()[0] + np.exp(y)) + y
        for i in np.ndindex(y.shape):
            scaled = [None if width is None else z[i] * mp.mpf(width) for width in widths]
            point = [z[i] * mp.mpf(value) for value in x]
            logs[i] += closed_log_box(None, 0, copula, theta, point, observed, scaled, digits)
        return np.maximum(logs + (sum(observed) + power) * np.log(z), -1e4)

    y = np.arange(-40.0, 70.0)
    logs = log_integrand(y)
    low, high = y[logs > logs.max() - 34][[0, -1]] + [-1, 1]
    y = np.linspace(low, high, int(10 * (high - low)) + 60)
    return logs.max() + np.log(integrate.trapezoid(np.exp(log_integrand(y) - logs.max()), y))


def log_box(frailty, p, copula, theta, x, observed, widths=None, digits=60):
    closed = frailty is None or (frailty != "lognormal" and copula != "clayton")
    method = closed_log_box if closed else integrated_log_box
    return method(frailty, p, copula, theta, x, observed, widths or [None] * len(x), digits)
