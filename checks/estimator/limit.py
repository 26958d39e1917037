"""The limit law of any estimator."""

import math
from dataclasses import replace
from operator import itemgetter
from typing import Any, Unpack

import numpy as np

from rootn.arguments import Array, finite_array, number, shown
from rootn.checks.engine.experiment import TOP, Replications
from rootn.checks.engine.rows import MOST_HELD, Rows
from rootn.checks.estimator import control
from rootn.checks.estimator.laws import Law, Tolerances
from rootn.checks.estimator.study import Estimator, Options, Sampler, Study, Truth, checked_function
from rootn.checks.rules.bounds import dkw_margin
from rootn.checks.rules.decay import tends_to_zero
from rootn.checks.rules.law import Reference, difference_plot
from rootn.checks.rules.means import Means
from rootn.checks.rules.pictures import histogram
from rootn.checks.rules.scores import Reader
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence, Plot

_LAYOUT_DRAWS = 8192
_COUPLED_TOLERANCE = 0.25
#: A wide tolerance for the distance from the influence leaves the law at least this sharp.
_LOOSEST = 0.125
#: From this tolerance on, plain fits are about as few as those that a control needs.
_WIDE = 0.08


def check_limit(
    estimator: Estimator,
    sample: Sampler,
    truth: Truth,
    *,
    limit: Any,
    rate: float = 0.5,
    influence: Estimator | None = None,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that n^rate · (estimate − truth) converges in law to `limit`.

    `limit` is a SciPy distribution, or a function `limit(size, rng)` that draws from it. The sd
    must be within 3% in every direction, and each mean (in sd), correlation and distribution
    function within 0.05. `tolerance` replaces all of these.

    `influence(data)` gives each observation's influence, along the first axis of a data set.
    The error must then also tend to the mean influence, and end within 0.25 sd of it.
    `tolerance` replaces that, and the others up to 0.125.
    """
    study = Study(sample, truth, options)
    study.refuse_if_wide()
    checked_function("estimator", estimator)
    number("rate", rate, closed=True)
    tolerances = Tolerances.all_at(tolerance)
    if influence is not None:
        tolerances = Tolerances(*map(min, tolerances, Tolerances.all_at(_LOOSEST)))
    layout, reference = (_draws(limit, study, name) for name in ("layout", "limit"))
    law = Law(layout(0, _LAYOUT_DRAWS), study.names, tolerances)

    def error(data: Any, n: int, size: int, truth: Array) -> Array:
        return study.missed(study.estimates(estimator, data, size), truth) * math.pow(n, rate)

    def linear(data: Any, n: int, size: int, truth: Array) -> Array:
        assert influence is not None
        mean = np.mean(np.asarray(influence(data)), axis=1 if study.batch else 0)
        return study.shaped("influence", mean, size) * math.pow(n, rate)

    p, rules = study.width, []
    if influence is None:
        runs = fits = study.errors("limit law", estimator).times(rate)
        controls = control.learned(study, "limit law", fits, p)
    else:
        checked_function("influence", influence)
        runs = study.replicate("limit law", lambda *a: np.c_[linear(*a), error(*a)], 2 * p)
        paired, fits = (runs.view(itemgetter(np.s_[:, j : j + p])) for j in (0, p))
        controls = control.given(study, fits, paired, linear)
        gaps = runs.view(lambda both: _rounded((both[:, p:] - both[:, :p]) / law.scale))
        near = tolerance or _COUPLED_TOLERANCE
        coupling = {"statistic": "distance, sd", "tolerance": near, "harmless": near}
        rules.append(
            study.rule(tends_to_zero, "distance from the mean influence", gaps, **coupling)
        )
    source = control.sources(fits, controls if tolerances.sd < _WIDE else None, reference)
    rules.append(study.means(Means("limit law", law.scores(), source, remote=law.remote), fits))
    evidence = study.judge("limit law", runs, rules)
    return replace(evidence, plots=_plots(law, fits.on(study.ladder.sizes)))


def _rounded(gaps: Array) -> Array:
    return np.where(np.abs(gaps) <= 1e-6, 0.0, gaps)


def _draws(limit: Any, study: Study, name: str) -> Reader:
    """A stream of draws from the limit."""

    def draw(size: int, rng: np.random.Generator) -> Array:
        if hasattr(limit, "rvs"):
            draws = limit.rvs(size=size, random_state=rng)
        elif hasattr(limit, "icdf"):
            draws = limit.sample(size, rng=rng)
        elif callable(limit):
            draws = limit(size, rng)
        else:
            remedy = "Pass a SciPy distribution, or a function limit(size, rng)"
            raise InvalidArgument("limit", f"is {shown(limit)}", remedy)
        if np.size(draws) != size * study.width or len(draws) != size:
            problem = f"gave shape {np.shape(draws)} when asked for {size} draws"
            remedy = f"Each must have the truth's shape, {study.shape}"
            raise InvalidArgument("limit", problem, remedy)
        return finite_array("limit", np.reshape(draws, (size, study.width)), (size, study.width))

    # A limit may be dear to set up, so it is asked for few, large blocks.
    kept, most = Rows(), min(65_536, MOST_HELD // study.width)

    def between(start: int, stop: int) -> Array:
        while kept.count < stop:
            rng = study.stream.child(name, kept.count).generator()
            kept.append(draw(min(max(_LAYOUT_DRAWS, kept.count // 2), most), rng))
        return kept.between(start, stop)

    return between


def _plots(law: Law, fits: Replications) -> tuple[Plot, ...]:
    """The distribution of the coordinate that is furthest off."""
    if not (size := min(fits.count(TOP), 4096)):
        return ()
    columns = fits.at(TOP, size).T
    names = [f"{name}, scaled" for name in law.names]
    references = [
        Reference.from_draws(*one) for one in zip(names, law.draws.T, law.scale, strict=True)
    ]
    j = int(
        np.argmax([ref.distance(column) for ref, column in zip(references, columns, strict=True)])
    )
    margin = dkw_margin(1 / (1 / size + 1 / len(law.draws)), 0.001)
    worst, label = references[j], f"observed at n = {fits.ladder[TOP]}"
    shape = histogram(worst.name, columns[j], worst.cdf, worst.scale, label)
    return *shape, difference_plot(worst, columns[j], margin, label)
