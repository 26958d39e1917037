"""Three estimators that miss the √n rate, each for want of one hypothesis."""

import pytest

import rootn
from rootn import Evidence
from rootn.claims.models import location
from rootn.claims.models.location import BATCH, FREE, ROWS, itself
from rootn.claims.paper import claim, counter_model

#: The sampler, its ladder and its true rate.
MODELS = {
    "infinite variance": (location.heavy_means, ROWS, 1 / 3),
    "zero density": (location.flat_medians, FREE, 1 / 4),
    "modal interval": (location.modal_centres, ROWS, 1 / 3),
}
ABOUT = ("Theorem 2", "Theorem 6", "Proposition 2")


@pytest.mark.parametrize("model", MODELS)
@counter_model(about=ABOUT)
def test_root_n_rate_is_lost(model: str) -> Evidence:
    r"""The error is not $O_P(n^{-1/2})$ for the mean of noise with infinite variance (P-3 and
    (29) fail), for the median at a zero of the density (P-2 and (30) fail), or for the centre of
    the modal interval (P-4 and (31) fail)."""
    sample, ladder, _ = MODELS[model]
    return rootn.check_rate(itself, sample, 0, rate=0.5, at_least=True, n=ladder, batch=BATCH)


@pytest.mark.parametrize("model", MODELS)
@claim(about=ABOUT, kind="counter-model")
def test_true_rate(model: str) -> Evidence:
    r"""Their errors are of exact order $n^{-1/3}$, $n^{-1/4}$ and $n^{-1/3}$."""
    sample, ladder, rate = MODELS[model]
    return rootn.check_rate(itself, sample, 0, rate=rate, n=ladder, batch=BATCH)
