"""The usual claims about an estimator, all judged from one set of fits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from rootn.arguments import Array, number
from rootn.checks.estimator import control, events
from rootn.checks.estimator.estimate import Reading, read
from rootn.checks.estimator.laws import Tolerances
from rootn.checks.estimator.normal import normal_limit
from rootn.checks.estimator.standard_error import spread
from rootn.checks.estimator.study import Options, Rule, Sampler, Study, Truth, checked_function
from rootn.checks.rules.decay import keeps_its_size, tends_to_zero
from rootn.checks.rules.means import Means
from rootn.checks.rules.stopping import stopped
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence

#: Every coordinate's coverage must be certified, which takes more draws than one law does.
_DRAWS_PER_FIT = 16


def check_estimator(
    fit: Callable[[Any], Any],
    sample: Sampler,
    truth: Truth,
    *,
    level: float = 0.95,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check consistency, the rate √n, a centred normal limit, standard errors and coverage.

    `fit(data)` gives a number, an array, an `Estimate` or a statsmodels result. The last two
    claims are judged if it gives what they need, and each entry's interval is judged by itself,
    at `level`. `tolerance` is that of the standard errors and means, and scales that of coverage.
    """
    study = Study(sample, truth, options)
    study.refuse_if_wide()
    checked_function("fit", fit)
    p, level, usual = study.width, number("level", level, 0, 1), Tolerances()
    sd, mean = usual[:2] if tolerance is None else [number("tolerance", tolerance, 0, 1)] * 2
    first = study.budget.attempt(lambda: study.first(lambda data: read(fit(data), level)))
    if first is None:
        return stopped("estimator", study.budget)
    labels = study.labels if first.names and study.labels else first.names
    names = labels if labels and len(labels) == p else study.names

    def row(data: Any, n: int, size: int, truth: Array) -> Array:
        """The estimates, then any standard errors, then any intervals."""
        found = read(fit(data), level)
        if _gives(found) != _gives(first):
            problem = "gave a standard error or an interval for some data sets and not for others"
            raise InvalidArgument("fit", problem, "Give them always, as NaN if need be")
        shaped = partial(study.shaped, "fit", size=size, labels=found.names)
        parts = [shaped(found.value)]
        if found.standard_error is not None:
            parts.append(shaped(found.standard_error))
        if found.interval is not None:
            parts.append(events.around(truth, *map(shaped, found.interval)))
        return np.hstack(parts)

    columns = p * (1 + _gives(first)[0] + 2 * _gives(first)[1])
    fits = study.replicate("estimator", row, columns, less_truth=True)
    controls = control.learned(study, "estimator", fits, p)
    source = control.sources(fits, controls, draws_per_fit=_DRAWS_PER_FIT)
    errors = fits.view(lambda rows: rows[:, :p])
    rules: list[Rule] = [
        study.rule(tends_to_zero, "consistency", errors),
        study.rule(keeps_its_size, "rate n^-0.5", errors, rate=0.5, least=2048),
        study.means(normal_limit(names, source, mean), fits),
    ]
    if first.standard_error is not None:
        rules.append(study.means(spread(names, source, sd), fits))
    if first.interval is not None:
        scores = events.chances(
            "coverage", names, lambda rows: events.covered(rows[:, -2 * p :]), level, None
        )
        width = scores.tolerance * sd / usual.sd
        statement = Means(
            "coverage",
            [replace(scores, width=width, tolerance=width)],
            source,
            patience=0.75,
            remote=lambda rows: events.off_centre(rows[:, -2 * p :], level),
            statistic="P(covered)",
            target=level,
            facts={"target": f"{level:.6g} ± {width:.2g}"},
        )
        rules.append(study.means(statement, fits))
    return study.judge("estimator", fits, rules)


def _gives(reading: Reading) -> tuple[bool, bool]:
    return reading.standard_error is not None, reading.interval is not None
