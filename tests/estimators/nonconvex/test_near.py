"""One step from the start gives what the whole search gives, or nothing."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from rootn.estimators import SCAD, Bridge, Huber, Logistic, Poisson
from rootn.estimators.data import Rows
from rootn.estimators.fits import Problem
from rootn.estimators.nonconvex import near, solve

BETA = np.array([1, 0, 0.0])


def problem(loss, penalty, n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24, 3)) / 2 + rng.normal(size=(24, 1)) / 2
    mean = {Logistic: expit, Poisson: np.exp, Huber: np.positive}[type(loss)](X @ BETA)
    y = mean + rng.normal(size=(32, 24)) * np.sqrt(loss.curvature(mean, X @ BETA) * 24 / n)
    scaled, factor = penalty.scaled(n)
    lambdas = factor * np.geomspace(0.01, 3, 12)[None]
    rows = Rows(X[None], y, np.full((1, 24), 1 / 24))
    return Problem(rows, loss, scaled, lambdas, np.ones(3, dtype=bool), BETA[None])


@pytest.mark.parametrize("penalty", [Bridge(0.5), SCAD()], ids=str)
@pytest.mark.parametrize("loss", [Logistic(), Poisson(), Huber()], ids=str)
def test_a_large_sample_needs_no_search(loss, penalty):
    posed = problem(loss, penalty, 1e10)
    quick, searched = near.fits(posed), solve(replace(posed, start=None))
    assert searched.certified.all()
    assert 0.1 < (searched.coef[..., 1:] == 0).mean() < 0.9
    shown = np.isfinite(quick)
    assert shown.mean() > 0.9
    np.testing.assert_array_equal(quick[shown] == 0, searched.coef[shown] == 0)
    # A certificate allows a gradient of 1e-11, and the curvature is near 0.1.
    np.testing.assert_allclose(quick[shown], searched.coef[shown], 0, 1e-10)


@pytest.mark.parametrize(("n", "shift"), [(1e4, 0), (1e10, 0.5)])
def test_a_small_sample_or_a_poor_start_is_left_to_the_search(n, shift):
    posed = replace(problem(Logistic(), Bridge(0.5), n), start=BETA[None] + shift)
    assert np.isnan(near.fits(posed)).all()
    np.testing.assert_allclose(solve(posed).coef, solve(replace(posed, start=None)).coef, 0, 1e-9)
