"""What must hold of a fit to any of the `combinations`.

``python -m tests.combination_checks FIRST LAST`` tries a range of seeds.
"""

import pickle
import sys
import tempfile
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

import phstats

from .combinations import BY_ENTRY, make
from .fitting import values


def is_regular(result):
    free = [result.stderr[name] for name in result.free]
    return not result.at_boundary and np.isfinite(free).all() and max(free) < 10


def free_part(result):
    """The free parameters, and a root of their covariance."""
    free = [list(result.params).index(name) for name in result.free]
    return values(result.params)[free], np.linalg.cholesky(result.cov[np.ix_(free, free)])


def slopes(function, result, step=1e-3):
    """Of a function of the parameters by name, along each column of that root."""
    point, root = free_part(result)

    def at(p):
        return function(dict(result.params) | dict(zip(result.free, p)))

    return np.array([at(point + step * u) - at(point - step * u) for u in root.T]) / (2 * step)


def assert_agree(actual, expected, names=None, shift=0.0):
    assert actual.success, actual.message
    assert_allclose(actual.loglik + shift, expected.loglik, atol=1e-5)
    for name in (expected.free if names is None else names) if is_regular(expected) else ():
        error = expected.stderr[name]
        assert_allclose(actual.params[name], expected.params[name], atol=2e-3 * error, err_msg=name)
        assert_allclose(actual.stderr[name], error, rtol=5e-3, err_msg=name)


def new_rows(case):
    """Three rows' case, and their covariates as `predict` takes them."""
    few = case.rows(np.flatnonzero(~np.isnan(case.data["x"]).any(axis=1))[:3])
    return few, {k: v for k, v in few.arguments().items() if k in ("exog", "on")}


def loglik(case, result):
    if is_regular(result):
        assert_allclose(result.loglik, case.loglik(result.params), atol=2e-3)


def derivatives(case, result):
    if not is_regular(result):
        return
    ll, (best, root) = pickle.loads(pickle.dumps(result.likelihood)), free_part(result)
    assert_allclose(ll(best), result.loglik, rtol=1e-9)
    assert_allclose(ll.gradient(best) @ root, 0, atol=2e-3)
    point, steps = best + 0.01 * root.sum(axis=1), 1e-5 * root.T
    for function, slope in (ll, ll.gradient), (ll.gradient, ll.hessian):
        found = (function(point + steps) - function(point - steps)) / 2e-5
        exact = root.T @ slope(point)
        found, exact = (found @ root, exact @ root) if exact.ndim == 2 else (found, exact)
        assert_allclose(exact, found, atol=2e-3, rtol=1e-3)


def errors(case, result):
    if not is_regular(result):
        return
    best, root = free_part(result)
    information = -root.T @ result.likelihood.hessian(best) @ root
    weights, groups = (
        case.data.get("weights", np.ones(len(case.data["x"]))),
        case.data.get("cluster"),
    )
    sampled = (weights % 1).any()
    if not (sampled or groups is not None or "cov_type" in case.options):
        return assert_allclose(information, np.eye(len(best)), atol=5e-3)
    scores = slopes(case.terms, result, 3e-3).T
    scores *= (weights if sampled or groups is not None else np.sqrt(weights))[:, None]
    scores = scores if groups is None else pd.DataFrame(scores).groupby(groups).sum().to_numpy()
    half = np.linalg.solve(information, scores.T)
    assert_allclose(half @ half.T, np.eye(len(best)), atol=2e-2)


def predictions(case, result):
    few, new = new_rows(case)
    x = few.data["x"]

    def sf(params):
        """Of the first component, or of every member."""
        hazards, each = few.hazards(params, x)[0], np.eye(case.dim)[: case.dim if case.long else 1]
        boxes = [few.log_box(params, hazards * own, np.inf + x, x != x) for own in each]
        return np.exp(boxes).T.ravel()

    at = x.ravel() if case.one_law else x[:, 0]
    dist = result.predict(**new) if new else result.dist
    found = result.estimate("sf", at, **new, component=None if case.one_law else 0)
    value, error = (np.diagonal(u) if u.ndim == 2 else u for u in (found.value, found.stderr))
    assert_allclose((dist if case.one_law else dist.marginal(0)).sf(at), value, rtol=1e-8)
    if is_regular(result):
        assert_allclose(value, sf(result.params), rtol=1e-6)
        assert_allclose(error, np.linalg.norm(slopes(sf, result, 1e-4), axis=0), rtol=5e-3)
        if not case.one_law:
            box = few.log_box(result.params, few.hazards(result.params, x)[0], np.inf + x, x != x)
            assert_allclose(dist.logsf(x), box, rtol=1e-6)


def repeated_rows(case, result):
    """Rows in another order, and repeated as often as their weights say."""
    weights = case.data.get("weights", np.ones(len(case.data["x"])))
    whole = not (weights % 1).any()
    index = np.repeat(np.arange(len(weights)), weights.astype(int) if whole else 1)
    other = case.rows(np.random.default_rng(0).permutation(index))
    if whole:
        other.data.pop("weights", None)
    found = other.fit()
    assert_agree(found, result)
    assert_allclose(found.bic, result.bic, atol=1e-4)


def origins(case, result):
    """Covariates as calendar years, and data in other units."""
    if case.options.get("fixed") or isinstance(case.options.get("shared"), list):
        return

    def dated(columns):
        return {name: u + 2000 * (name != "arm") for name, u in columns.items()}

    unit = 1.0 if "spline" in case.laws or "loc" in case.on else 1000.0
    data = {k: u * (unit if k in BY_ENTRY and k != "censored" else 1) for k, u in case.data.items()}
    on = {key: dated(columns) for key, columns in case.on.items()}
    other = replace(case, data=data, exog=dated(case.exog), on=on)
    exact = (
        np.isfinite(data["x"])
        & (data.get("censored", 0) == 0)
        & np.isnan(data.get("upper", np.nan))
    )
    count, found = (exact.T * data.get("weights", 1)).sum(), other.fit()
    assert_agree(found, result, [n for n in result.free if "dose" in n], count * np.log(unit))
    if is_regular(result):
        first, second = (
            fit.estimate("ppf", 0.3, **new_rows(own)[1], component=None if case.one_law else 0)
            for own, fit in ((case, result), (other, found))
        )
        assert_allclose(second.value / unit, first.value, rtol=1e-3, atol=1e-4)
        assert_allclose(second.stderr / unit, first.stderr, rtol=1e-2)
    saved(other, found)


def stack(case, result):
    arguments, family = case.arguments(), case.family
    size = len(arguments["x"])
    index = np.array([np.arange(size), np.arange(size)[:: 1 if "cluster" in arguments else -1]])

    def stacked(given):
        if isinstance(given, list) and isinstance(given[0], dict):
            return list(map(stacked, given))
        return (
            {k: stacked(u) for k, u in given.items()} if isinstance(given, dict) else given[index]
        )

    for key in arguments.keys() & {*BY_ENTRY, "weights", "exog", "on"}:
        arguments[key] = stacked(arguments[key])
    if case.one_law and not hasattr(family, "fit_many"):
        family = result._fitted.family
    results = family.fit_many(arguments.pop("x"), **arguments)
    assert len(results.to_frame()) == 2 * len(result.to_frame())
    assert_agree(results[1], result)


def wide(case, result):
    if case.long:
        options = case.options | {"shared": True}
        found = replace(case, long=False, options=options).fit()
        assert_agree(found, result, [name for name in result.free if name in found.free])


def formula(case, result):
    arguments, frame = case.arguments(), {}
    names = ["x1"] if case.one_law else [f"x{j + 1}" for j in range(case.dim)]
    if not case.one_law and (case.exog or case.on.keys() - case.dependence):
        return
    for key in arguments.keys() & BY_ENTRY:
        columns = names if key == "x" else [f"{key}_{name}" for name in names]
        frame |= zip(columns, arguments[key].reshape(-1, len(names)).T)
        arguments[key] = columns
    for key in arguments.keys() & {"weights", "cluster"}:
        frame[key], arguments[key] = arguments[key], key
    frame |= arguments.pop("exog", {})
    for key, columns in arguments.get("on", {}).items():
        frame |= columns
        arguments["on"][key] = "~ dose"
    text = f"{' + '.join(arguments.pop('x'))} ~ {' + '.join(case.exog) or 1}"
    frame = pd.DataFrame(frame)
    found = phstats.regress(case.family, text, frame, **arguments)
    assert_agree(found, result)
    with tempfile.TemporaryDirectory() as folder:
        found.save(f"{folder}/fit.json")
        loaded = phstats.load(f"{folder}/fit.json")
    medians = (
        fit.estimate("ppf", 0.3, frame[:2], component=None if case.one_law else 0).to_frame()
        for fit in (found, loaded)
    )
    pd.testing.assert_frame_equal(*medians)


def saved(case, result):
    with tempfile.TemporaryDirectory() as folder:
        result.save(f"{folder}/fit.json")
        loaded = phstats.load(f"{folder}/fit.json")
    new = new_rows(case)[1]

    def views(fit):
        dist = fit.predict(**new) if new else fit.dist
        found = fit.estimate("sf", [0.5, 1], **new, component=None if case.one_law else 0)
        tables = fit.to_frame().drop(columns="note"), found.to_frame()
        numbers = (
            *tables,
            values(fit.confint(method="wald")),
            dist.sf(1 if case.one_law else [1] * case.dim),
        )
        return str(fit), np.concatenate([np.ravel(u) for u in numbers])

    text, numbers = views(result)
    for copy in loaded, pickle.loads(pickle.dumps(result)), pickle.loads(pickle.dumps(loaded)):
        found = views(copy)
        assert found[0] == text
        assert_array_equal(found[1], numbers)


def residuals(case, result):
    found, x = result.residuals("cox-snell"), case.data["x"]
    drawn = result.residuals(rng=0)
    assert_array_equal(np.isfinite(drawn), np.isfinite(found))
    late = case.dim > 1 and case.data.keys() & {"entry", "at_risk"}
    if late or "cutoff" in case.data or not is_regular(result):
        return
    start = case.data.get("entry", case.data.get("at_risk", np.full(x.shape, -np.inf)))
    hazards = (
        case.hazards(result.params, np.nan_to_num(x, nan=1))[0]
        - case.hazards(result.params, start)[0]
    )
    none = np.zeros(x.shape, bool)
    boxes = [
        case.log_box(result.params, hazards * own, none + np.inf, none) for own in np.eye(case.dim)
    ]
    plain = (
        (case.data.get("censored", 0) >= 0)
        & np.isnan(case.data.get("upper", np.nan))
        & ~np.isnan(x)
    )
    plain &= np.reshape(case.data.get("weights", 1), (-1, 1)) > 0
    found = found[plain[~np.isnan(x)]] if case.one_law else found[plain]
    assert_allclose(found, -np.transpose(boxes)[plain], rtol=1e-6)


def profile(case, result):
    """Holding a parameter at its limit costs what the interval says."""
    weights = case.data.get("weights", 0)
    if (
        not is_regular(result)
        or np.any(weights % 1)
        or "cluster" in case.data
        or "cov_type" in case.options
    ):
        return
    name = result.free[len(case.data) * 7 % len(result.free)]
    low, high = result.confint(0.6827, of=name)[name]
    assert low < result.params[name] < high
    if abs(high - result.params[name]) < 3 * result.stderr[name]:
        held = case.fit(fixed=case.options.get("fixed", {}) | {name: high})
        assert_allclose(result.loglik - held.loglik, 0.5, atol=5e-3, err_msg=name)
        table = phstats.compare({"free": result, "held": held})
        assert_allclose(table.aic["free"] - table.aic["held"], 1, atol=1e-2)
        if is_regular(held):
            assert_allclose(phstats.likelihood_ratio_test(held, result).statistic, 1, atol=1e-2)


def bootstrap(case, result):
    """Resampled estimates scatter about the fit's own, much as its errors say."""
    if not is_regular(result):
        return
    for kind in None, "rows":
        found = result.bootstrap(20, kind=kind, rng=0)
        assert found.n_failed <= 3, found.failures
        for name in result.free:
            low, middle, high = np.nanquantile(
                found.params[name], [0.25, 0.5, 0.75], method="nearest"
            )
            error = result.stderr[name]
            assert abs(middle - result.params[name]) < 2 * error, (kind, name)
            assert 0.2 * error < high - low, (kind, name)


QUICK = loglik, derivatives, errors, predictions, repeated_rows, origins, stack, wide, formula
QUICK += saved, residuals
CHECKS = *QUICK, profile, bootstrap

if __name__ == "__main__":
    warnings.simplefilter("ignore", phstats.FitWarning)
    for seed in range(*map(int, sys.argv[1:])):
        result = (case := make(seed)).fit()
        print(seed, case, result.message[:40])
        for check in CHECKS if result.success else ():
            try:
                check(case, result)
            except (AssertionError, ValueError) as error:
                print(f"    {check.__name__}: {error}")
