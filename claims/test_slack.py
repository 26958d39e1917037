"""Errata E3 and E4: how nearly an estimator must minimise, for Theorems 6 and 7."""

from collections.abc import Callable

import pytest
from scipy import stats

import rootn
from rootn import Evidence
from rootn.claims.models import location
from rootn.claims.models.location import BATCH, FREE, Array, Estimates, shifted
from rootn.claims.paper import as_printed, corrected

ABOUT = ("Theorem 6", "Theorem 7")


def has_the_limit_of_the_mean(estimator: Callable[[Estimates], Array]) -> Evidence:
    return rootn.check_limit(
        estimator,
        location.normal_means,
        0,
        limit=stats.norm,
        influence=lambda data: data.values[:, None],
        n=FREE,
        batch=BATCH,
    )


@pytest.mark.parametrize("a", [0, 0.5, 2])
@as_printed(about=(*ABOUT, "E3"))
def test_doing_as_well_as_beta_is_enough(a: float) -> Evidence:
    r"""Not so: $\beta + a(\bar y - \beta)$ does as well as $\beta$ for each $a$ in $[0, 2]$, and
    its limit has variance $a^2$."""
    return has_the_limit_of_the_mean(lambda data: a * data.values)


@corrected(about=(*ABOUT, "E3"))
def test_slack_from_the_infimum() -> Evidence:
    r"""With $a = 1 + n^{-1/4}$ it is within $o_P(1/n)$ of the infimum, and has the mean's limit."""
    return has_the_limit_of_the_mean(lambda data: (1 + data.n**-0.25) * data.values)


@pytest.mark.parametrize("exponent", [0.25, 0.5])
@as_printed(about=(*ABOUT, "E4"))
def test_any_vanishing_slack_is_enough(exponent: float) -> Evidence:
    r"""Not so: $\bar y + n^{-1/4}$ has slack $n^{-1/2}$ and drifts away. Even a slack of $1/n$
    shifts the limit by 1."""
    return has_the_limit_of_the_mean(shifted(exponent))


@corrected(about=(*ABOUT, "E4"))
def test_slack_below_one_over_n() -> Evidence:
    r"""$\bar y + n^{-3/4}$ has slack $o(1/n)$, and the mean's limit."""
    return has_the_limit_of_the_mean(shifted(0.75))
