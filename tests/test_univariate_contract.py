"""What every univariate law must do."""

import copy
import pickle
import subprocess
import sys

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from phstats import likelihood
from phstats._margins.anchor import anchor
from phstats._numerics.jet import Jet, value_of

from .reference import assert_close
from .univariate_laws import LAWS, every_formula, every_law

Q = np.array([1e-5, 0.01, 0.3, 0.5, 0.9, 0.9999])
OF_POINTS = "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "hazard", "cumulative_hazard"


@every_formula
def test_values_match_the_formula(family, shapes, sf):
    law = family(*shapes)
    low, high = law.support()
    x = np.concatenate([law.ppf([1e-12, *Q]), law.isf([1e-12, 1e-40])])
    x = x[~np.isclose(x, low, 1e-4, 0) & ~np.isclose(x, high, 1e-4, 0)]
    with mp.workdps(400):
        for point in map(mp.mpf, x):
            step = abs(point) * mp.mpf(1e-30) or mp.mpf(1e-30)
            survival, beyond = (sf(z, *map(mp.mpf, shapes)) for z in (point, point + step))
            density = (survival - beyond) / step
            logs = mp.log(density), mp.log(1 - survival), mp.log(survival)
            expected = density, logs[0], 1 - survival, logs[1], survival, logs[2]
            for method, value in zip(OF_POINTS, (*expected, density / survival, -logs[2])):
                floor = float(method == "logpdf")
                assert_close(getattr(law, method)(float(point)), float(value), floor=floor)


@every_formula
def test_derivatives_match_the_formula(family, shapes, sf):
    law, x = family._law, family.ppf([1e-3, 0.4, 0.999], *shapes)
    seeds = [Jet.variable(value, i) for i, value in enumerate([x, *map(np.float64, shapes)])]
    with np.errstate(all="ignore"):
        cumulative, log_hazard = law.hazards(*seeds)
        jets = cumulative, log_hazard, law.cumulative_hazard(*seeds), law.log_density(*seeds)

    def exact(z, *rest):
        survival, beyond = sf(z, *rest), sf(z * (1 + mp.mpf(1e-50)), *rest)
        density = (survival - beyond) / (z * mp.mpf(1e-50))
        own = -mp.log(survival), mp.log(density / survival), -mp.log(survival), mp.log(density)
        return np.array(own)

    rtol = 1e-10 if law.exact_derivatives else 2e-6
    with mp.workdps(200):
        for k, point in enumerate(x):
            centre = np.array([mp.mpf(value) for value in (point, *shapes)])
            sizes = np.array([min(abs(point), 1), *(abs(s) if s > 1e-6 else 1 for s in shapes)])
            steps, level = np.diag(sizes) * mp.mpf(1e-20), exact(*centre)
            moved = [exact(*centre + step) for step in steps]
            for i, j in zip(*np.triu_indices(len(steps))):
                first = (moved[i] - level) * 1e20
                second = (exact(*centre + steps[i] + steps[j]) - moved[i] - moved[j] + level) * 1e40
                for jet, slope, bend in zip(jets, first, second):
                    own_slope = np.broadcast_to(jet.first.get(i, 0.0), x.shape)[k] * sizes[i]
                    own_bend = np.broadcast_to(jet.second.get((i, j), 0.0), x.shape)[k]
                    assert_close(own_slope, float(slope), rtol, floor=1)
                    assert_close(own_bend * sizes[i] * sizes[j], float(bend), rtol, floor=1)


@every_law
def test_support_carries_derivatives(family, shapes):
    with np.errstate(all="ignore"):
        ends = family._law.support(*(Jet.variable(np.float64(s), i) for i, s in enumerate(shapes)))
    assert_close([value_of(end) for end in ends], family.support(*shapes))
    for side, end in enumerate(ends):
        if abs(value_of(end)) < 1e6 and 0 not in shapes and 1e-9 not in shapes:
            for i, step in enumerate(1e-6 * np.eye(len(shapes))):
                up, down = (family.support(*(shapes + s * step))[side] for s in (1, -1))
                slope = end.first.get(i, 0.0) if isinstance(end, Jet) else 0.0
                assert_close(slope, (up - down) / 2e-6, 1e-7, floor=1)


@every_law
def test_the_anchor_stays_where_the_cumulative_hazard_is_one(family, shapes):
    seeds = [Jet.variable(np.array([shape]), i) for i, shape in enumerate(shapes)]
    with np.errstate(all="ignore"):
        z, log_hazard = anchor(family._law, seeds)
        cumulative, expected = family._law.hazards(z, *seeds)
        level = 1
        if family.name == "bst(t)":  # anchored at its median, with the slope 1 / alpha
            level, expected = np.log(2), -np.log(seeds[0])
    for residual in cumulative - level, (log_hazard - expected) * min(shapes[0], 1) ** 2:
        entries = [residual.value, *residual.first.values(), *residual.second.values()]
        assert_close(np.hstack(entries), 0, 1e-9 if family._law.exact_derivatives else 1e-6, 1)


@every_law
def test_ends_and_points_outside(family, shapes):
    law = family(*shapes)
    low, high = law.support()
    assert_close(law.ppf([0, 1]), [low, high])
    assert_close(law.isf([1, 0]), [low, high])
    assert np.isnan([law.ppf([-0.1, 1.1, np.nan]), law.isf([-0.1, 1.1, np.nan])]).all()
    x = np.array([-np.inf, low - 0.5, high + 0.5, np.inf])
    assert_close(law.cdf(x), [0, 0, 1, 1])
    assert_close(law.sf(x), [1, 1, 0, 0])
    assert_close(law.logcdf(x), [-np.inf, -np.inf, 0, 0])
    assert_close(law.logsf(x), [0, 0, -np.inf, -np.inf])
    assert_close(law.logpdf(x), -np.inf)
    assert_close(law.hazard(x[:2]), 0)
    assert (law.pdf([low, high]) >= 0).all()
    for method in OF_POINTS:
        assert np.isnan(getattr(law, method)([np.nan, law.median()])).tolist() == [True, False]


@every_law
def test_broadcasting_and_invalid_parameters(family, shapes):
    x = family.ppf(Q, *shapes, loc=3, scale=2)
    first = np.array([[shapes[0]], [-1.0], [np.nan], [np.inf]])
    for method, points in [*((name, x) for name in OF_POINTS), ("ppf", Q), ("isf", Q)]:
        table = getattr(family, method)(points, first, *shapes[1:], loc=3, scale=2)
        frozen = getattr(family(*shapes, 3, 2), method)
        assert_close(table[0], frozen(points), 1e-13, floor=1e-3)
        assert np.isnan(table[1:]).all()
        assert frozen([]).shape == (0,)
        assert type(frozen(points[0])) is np.float64
        assert np.isnan(getattr(family, method)(points[0], *shapes, scale=0))


@every_law
def test_any_container_and_any_size_give_the_same_values(family, shapes):
    law = family(*shapes)
    x = law.ppf(Q[1:5])
    many = np.tile(x, (9000, 1))
    many.flags.writeable = False
    for points in x.tolist(), pd.Series(x, dtype="Float64"), many, np.asfortranarray(many):
        assert_close(law.cdf(points), Q[1:5])


@every_law
def test_draws_follow_the_law(family, shapes):
    law = family(*shapes, loc=-1, scale=3)
    assert stats.kstest(law.rvs(2000, random_state=5), law.cdf).pvalue > 0.01
    assert_close(law.rvs(3, 7), family.rvs(*shapes, -1, 3, size=3, random_state=7))
    assert [np.shape(law.rvs(size)) for size in (None, 1, (3, 1), 0)] == [(), (1,), (3, 1), (0,)]
    spread = family.rvs(*shapes, loc=[0, 1e9], size=(5, 2), random_state=np.random.default_rng(1))
    assert ((spread > 1e8) == [False, True]).all()
    with pytest.raises(ValueError, match="Domain error"):
        family.rvs(-1, *shapes[1:])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(LAWS), st.floats(-3, 3), st.floats(-200, -0.01))
def test_quantiles_bracket_their_probabilities(row, log_factor, log_q):
    family, (first, *rest), _ = row
    law, q = family(first * np.exp(log_factor), *rest), np.exp(log_q / 2)
    for quantile, tail, sign in (law.ppf, law.cdf, 1), (law.isf, law.sf, -1):
        x = quantile(q)
        step = sign * (1e-12 * abs(x) + 1e-300) if np.isfinite(x) else 0.0
        assert tail(x - step) * (1 - 1e-9) <= q <= tail(x + step) * (1 + 1e-9)


@every_law
def test_copies_keep_the_baseline(family, shapes):
    x = family.ppf(Q[1:5], *shapes)
    for clone in copy.deepcopy, lambda law: pickle.loads(pickle.dumps(law)):
        assert_close(clone(family).cdf(x, *shapes), Q[1:5])
        assert_close(clone(family(*shapes)).cdf(x), Q[1:5])
        assert {clone(family)._law} == {family._law}


def test_laws_unpickle_in_a_new_process():
    laws = [(family, shapes, family(*shapes)) for family, shapes, _ in LAWS]
    script = (
        "import pickle, sys\n"
        "for family, shapes, law in pickle.load(sys.stdin.buffer):\n"
        "    print(family.ppf(0.3, *shapes), law.ppf(0.3))"
    )
    run = [sys.executable, "-c", script]
    printed = subprocess.run(run, input=pickle.dumps(laws), capture_output=True, check=True).stdout
    expected = [[law.ppf(0.3)] for _, _, law in laws]
    assert_close(np.array(printed.split(), dtype=float).reshape(-1, 2), expected)


@every_law
@pytest.mark.parametrize("below", [0, 0.5])
def test_an_entry_before_the_support_changes_no_derivative(family, shapes, below):
    x, low = family.ppf([0.2, 0.5, 0.7], *shapes), family.support(*shapes)[0]
    start = np.array([low - (below or 1e-3 * (low != 0)), -np.inf, -np.inf])
    plain, entered = (likelihood(family, x, entry=entry, floc=0) for entry in (-np.inf, start))
    assert_close(entered.hessian([*shapes, 1]), plain.hessian([*shapes, 1]), 1e-9, floor=1)
