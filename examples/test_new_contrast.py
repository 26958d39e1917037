"""Audits of a loss, a penalty and a contrast that the paper does not treat."""

import numpy as np
from scipy import stats

import rootn
from rootn import designs
from rootn.estimators import Contrast, Loss, Penalty


@rootn.claim(pinned=[designs.linear([1, 0], atoms=16, noise=stats.binom(12, 0.5, loc=-6))])
def test_pseudo_huber_with_a_log_penalty(design):
    """The penalty is concave, yet its limit is the lasso's with a gentler drift."""
    loss = Loss.from_function(lambda y, eta: np.sqrt(1 + (y - eta) ** 2))
    penalty = Penalty.from_function(lambda phi, n: np.log1p(np.abs(phi)) / np.sqrt(n))
    return rootn.audit(design, loss=loss, penalty=penalty)


def normal_likelihood(data, phi):
    (_, y), (centre, scale) = data, phi
    return np.log(scale) + (y - centre) ** 2 / (2 * scale**2)


@rootn.claim(pinned=[designs.location(noise=stats.uniform(-1, 2))])
def test_location_and_scale(design):
    """A normal likelihood on noise that is not normal has a sandwich limit."""
    return rootn.audit(design, loss=Contrast.from_function(normal_likelihood, start=[0, 1]))
