"""On rows, a coarse grid of t is refined only where it leaves a doubt."""

import numpy as np
import pytest

import rootn
from rootn import designs
from rootn.checks.path.coupling import LOWER, UPPER, coupling
from rootn.checks.path.experiment import set_up
from rootn.estimators import L1, Huber, Logistic


@pytest.mark.parametrize(
    ("design", "loss"),
    [(designs.linear([1, 0]), Huber()), (designs.glm([1, 0], loss=Logistic()), Logistic())],
)
def test_each_distance_is_on_the_same_side_of_the_tolerance_as_on_the_fine_grid(design, loss):
    experiment = set_up(design, loss=loss, penalty=L1())
    sample = experiment.sampler.draw(2500, 64, np.random.default_rng(0))
    fine, coarse = (coupling(experiment, experiment.law, k).figures(sample) for k in (0, 0.25))
    assert 0 < np.mean(fine[:, LOWER] > 0.25) < 1
    assert np.array_equal(coarse[:, LOWER] > 0.25, fine[:, LOWER] > 0.25)
    assert np.all(coarse[:, UPPER] >= fine[:, LOWER])
    assert np.all(coarse[fine[:, UPPER] <= 0.25, UPPER] <= 0.25)
    assert np.any(coarse[:, UPPER] != fine[:, UPPER])


def test_a_coarse_grid_rejects_a_limit_that_is_7_percent_off():
    design, options = designs.linear([1, 0]), {"loss": Huber(), "penalty": L1()}
    wrong = rootn.limit_law(design, **options).replace(penalty_scale=1.07)
    evidence = rootn.check_path_limit(design, limit=wrong, **options)
    assert evidence.verdict == "fails"
    assert "leave a doubt" in evidence.parts[0].facts["sup over t"]
