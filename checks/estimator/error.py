"""Consistency and rate of any estimator."""

from typing import Unpack

from rootn.arguments import number
from rootn.checks.estimator.study import Estimator, Options, Sampler, Study, Truth, checked_function
from rootn.checks.rules.decay import FACTOR, keeps_its_size, tends_to_zero
from rootn.evidence import Evidence


def check_consistency(
    estimator: Estimator,
    sample: Sampler,
    truth: Truth,
    *,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that each entry of estimate − truth tends to 0, and ends under any `tolerance`."""
    # It takes few replications, so each may take longer.
    study = Study(sample, truth, options, patience=10)
    errors = study.errors("error", checked_function("estimator", estimator))
    ceiling = None if tolerance is None else number("tolerance", tolerance)
    rule = study.rule(tends_to_zero, "consistency", errors, tolerance=ceiling)
    return study.judge("consistency", errors, [rule])


def check_rate(
    estimator: Estimator,
    sample: Sampler,
    truth: Truth,
    *,
    rate: float = 0.5,
    at_least: bool = False,
    tolerance: float = FACTOR,
    **options: Unpack[Options],
) -> Evidence:
    """Check that n^rate times the largest entry of |estimate − truth| keeps its size.

    It must stay within a factor `tolerance`. With `at_least` it may shrink, which is O_P.
    """
    study = Study(sample, truth, options)
    check = f"rate n^-{number('rate', rate, closed=True):.3g}"
    errors = study.errors("error", checked_function("estimator", estimator))
    rule = study.rule(
        keeps_its_size,
        check,
        errors,
        rate=rate,
        factor=number("tolerance", tolerance, 1),
        at_least=at_least,
    )
    return study.judge(check, errors, [rule])
