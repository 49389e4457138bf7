"""Checks that the tests of fitting share."""

import numpy as np
import pytest

#: For tests in which a fit may end at an edge, and that is not their subject.
edges_allowed = pytest.mark.filterwarnings("ignore::phstats.FitWarning")


def values(mapping):
    return np.array(list(mapping.values()))


def assert_same_fit(actual, expected, rtol=1e-6):
    assert actual.success
    assert expected.success
    np.testing.assert_allclose(actual.loglik, expected.loglik, rtol=1e-10)
    np.testing.assert_allclose(values(actual.params), values(expected.params), rtol, rtol)
    np.testing.assert_allclose(values(actual.stderr), values(expected.stderr), 100 * rtol)


def differences(function, point, steps):
    """The gradient and the Hessian, by central differences with one Richardson step."""

    def estimate(moves):
        gradient = np.array([function(point + a) - function(point - a) for a in moves])
        hessian = np.zeros((len(point), len(point)))
        for i, j in zip(*np.triu_indices(len(point))):
            hessian[i, j] = hessian[j, i] = sum(
                a * b * function(point + a * moves[i] + b * moves[j])
                for a in (-1, 1)
                for b in (-1, 1)
            )
        sizes = 2 * moves.diagonal()
        return gradient / sizes, hessian / np.outer(sizes, sizes)

    coarse, fine = estimate(np.diag(steps)), estimate(np.diag(steps) / 2)
    return tuple((4 * b - a) / 3 for a, b in zip(coarse, fine))


def assert_maximises(result, loglik, rtol=1e-4):
    """Compare a fit with `loglik`, an independent function of the parameters by name."""
    free = [list(result.params).index(name) for name in result.free]
    point, cov = values(result.params)[free], result.cov[np.ix_(free, free)]
    assert result.success
    np.testing.assert_allclose(result.loglik, loglik(result.params), rtol=1e-10)
    # Whitened, so that the steps follow any ridge and the right Hessian is minus the identity.
    root = np.linalg.cholesky(cov)

    def whitened(u):
        return loglik(dict(result.params) | dict(zip(result.free, point + root @ u)))

    gradient, hessian = differences(whitened, np.zeros(len(free)), np.full(len(free), 0.01))
    np.testing.assert_allclose(gradient, 0, atol=rtol)
    np.testing.assert_allclose(hessian, -np.eye(len(free)), atol=10 * rtol)
