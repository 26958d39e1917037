"""The limiting probability of any event, such as a rejection or an interval's covering."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from rootn.arguments import Array, Mask, number, shown
from rootn.checks.engine.experiment import TOP, Replications
from rootn.checks.estimator import control
from rootn.checks.estimator.standard_error import far_from_one
from rootn.checks.estimator.study import (
    Estimator,
    Options,
    Over,
    Sampler,
    Study,
    checked_function,
)
from rootn.checks.rules.means import Means
from rootn.checks.rules.scores import Scores, Source
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence, Verdict

#: Stands for the end of an unbounded interval, since ∞ marks a fit with no value.
_UNBOUNDED = 1e100
#: Is added to a 0 or 1 that a test gave as a boolean or an int.
_WHOLE = 2.0


def check_probability(
    event: Estimator,
    sample: Sampler,
    probability: float,
    *,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that P(event(data)) tends to `probability`."""
    target = number("probability", probability, 0, 1, closed=True)
    study = Study(sample, target, options)
    checked_function("event", event)

    def happens(data: Any, n: int, size: int, truth: Array) -> Array:
        happened = study.shaped("event", event(data), size)
        if ((happened != 0) & (happened != 1) & ~np.isnan(happened)).any():
            raise InvalidArgument("event", f"returned {shown(happened)}", "Return True or False")
        return happened

    fits = study.replicate("probability", happens)
    scores = chances(
        "probability", [""], _or_lost(target, lambda rows: rows == 1), target, tolerance
    )
    return _judged(study, fits, control.sources(fits), scores, "P(event)", patience=0.25)


def check_size(
    test: Estimator,
    sample: Sampler,
    *,
    level: float = 0.05,
    over: Over | None = None,
    at_least: bool = False,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that a test rejects with probability `level`, when `sample` obeys its null.

    `test(data)` gives a p-value, a SciPy result, or True or 1 to reject. A conservative test fails,
    unless `at_least` asks only that it be at least as safe as it claims. With `over(n)`, a list
    of θ, it must do so for all of them at once, on data from `sample(n, rng, theta)`.
    """
    level = number("level", level, 0, 1)
    study = Study(sample, level, options, over=over)
    checked_function("test", test)

    def outcomes(data: Any, n: int, size: int, truth: Array) -> Array:
        result = test(data)
        values = study.shaped("test", outcome := getattr(result, "pvalue", result), size)
        if ((values < 0) | (values > 1)).any():
            remedy = "Return a p-value, or True to reject"
            raise InvalidArgument("test", f"returned {shown(outcome)}", remedy)
        is_float = np.asarray(outcome).dtype.kind == "f"
        return values if is_float else values + _WHOLE * np.isin(values, [0, 1])

    given, lowest = study.replicate("size", outcomes), study.ladder.sizes[:1]

    def gives_p_values() -> bool:
        """Those of a test that is far off are all 0 at a high n, but not at a low one."""
        return not _decided(given.on(lowest).at(0, 64))

    def p_values(n: int, rows: Array) -> Array:
        """With a rejection as 0. The first outcomes at n tell how to read them all."""
        runs, values = given.on([n]), _unmarked(rows)
        first = runs.at(0, min(runs.count(0), 4096))
        underflows = not _unmarked(first).any() and gives_p_values()
        if underflows or not _are_decisions(level, first):
            return values
        return np.where(values == np.inf, values, 1 - values)

    def remote(rows: Array) -> Array:
        """Of the normal statistic that has the typical p-value. Decisions show none."""
        if _decided(rows) and not gives_p_values():
            return np.zeros(1)
        typical = -ndtri(np.median(rows, axis=0).clip(1e-300, 1) / 2)
        return np.atleast_1d(far_from_one(typical / 0.6745).max())

    fits = replace(given, reduce=p_values)
    scores = chances("size", [""], _or_lost(level, lambda rows: rows <= level), level, tolerance)
    scores = replace(scores, sides=(True, not at_least))
    source = control.sources(fits)
    evidence = _judged(study, fits, source, scores, "P(reject)", patience=0.25, remote=remote)
    if evidence.verdict is Verdict.HOLDS:
        top = given.on(study.ladder.sizes)
        if not top.at(TOP, top.count(TOP)).any():
            raise _ambiguous(0.0)
    return evidence


def _unmarked(outcomes: Array) -> Array:
    return np.where(outcomes >= _WHOLE, outcomes - _WHOLE, outcomes)


def _decided(outcomes: Array) -> bool:
    return bool(np.isin(_unmarked(outcomes), [0, 1, np.inf]).all())


def _ambiguous(value: float) -> InvalidArgument:
    problem = f"returned {value} nearly always, which may be a p-value or a decision"
    return InvalidArgument("test", problem, "Return True to reject, and False otherwise")


def _are_decisions(level: float, outcomes: Array) -> bool:
    """The values tell, and not their type: min(1, 2 * p) may be an int."""
    values, decided = _unmarked(outcomes), _decided(outcomes)
    # Either reading would make the test absurd, or else nearly right.
    doubtful = (outcomes == 1).mean() if decided else (values == 0).mean() * (values == 1).any()
    if len(values) >= 64 and doubtful > 0.75 and level < 0.5:
        raise _ambiguous(float(decided))
    return decided


def check_coverage(
    interval: Callable[[Any], tuple[ArrayLike, ArrayLike]],
    sample: Sampler,
    truth: ArrayLike | Callable[[Any], ArrayLike],
    *,
    level: float = 0.95,
    over: Over | None = None,
    at_least: bool = False,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that (low, high) covers the truth, in every entry at once, with probability `level`.

    Covering too often fails too, unless `at_least`. With `over(n)`, a list of θ, it must do so for
    all of them at once: the data are then `sample(n, rng, theta)`, and the truth `truth(theta)`.
    """
    study = Study(sample, truth, options, over=over)
    checked_function("interval", interval)
    p, level = study.width, number("level", level, 0, 1)

    def margins(data: Any, n: int, size: int, truth: Array) -> Array:
        ends = interval(data)
        if not hasattr(ends, "__len__") or len(ends) != 2:
            raise InvalidArgument("interval", f"returned {shown(ends)}", "Return (low, high)")
        return around(truth, *(study.shaped("interval", end, size) for end in ends))

    def covers(rows: Array) -> Mask:
        return np.asarray(covered(rows.reshape(len(rows), -1, 2 * p)).all(axis=2))

    def remote(rows: Array) -> Array:
        return np.asarray(off_centre(rows.reshape(len(rows), -1, 2 * p), level).max(axis=0))

    fits = study.replicate("coverage", margins, 2 * p)
    controls = (
        control.learned(study, "coverage", fits, 2 * p, always=True) if over is None else None
    )
    scores = replace(
        chances("coverage", [""], covers, level, tolerance), sides=(not at_least, True)
    )
    source = control.sources(fits, controls, draws_per_fit=8)
    evidence = _judged(study, fits, source, scores, "P(covered)", patience=0.75, remote=remote)
    if evidence.verdict is not Verdict.HOLDS:
        study.budget.attempt(lambda: _refuse_if_misread(study, interval, fits))
    return evidence


def _refuse_if_misread(study: Study, interval: Estimator, fits: Replications) -> None:
    """Ends in another order are a slip, and refute nothing."""
    top, p = study.ladder.sizes[-1:], study.width

    def by_rows(data: Any, n: int, size: int, truth: Array) -> Array:
        """Whether a (low, high) in each row would cover, and be far narrower."""
        ends = np.reshape(interval(data), (2, 2))
        narrower = 3 * np.diff(ends).max() < np.abs(ends[1] - ends[0]).min()
        return np.asarray(narrower * covered(around(truth, *ends.T)).any() * 1.0)

    # With two entries, a table such as statsmodels' conf_int() has the shape of (low, high).
    if p == 2 and not study.batch:
        transposed = study.replicate("coverage", by_rows).on(top).at(0, 64) == 1
        if transposed.mean() > 0.5:
            problem = "returned a (low, high) for each entry"
            raise InvalidArgument("interval", problem, "Return (lows, highs): its transpose")
    low, high = np.split(fits.on(top).at(0, 64).reshape(64, -1, 2 * p), 2, axis=-1)
    if (low > high).all():
        raise InvalidArgument("interval", "always returned low > high", "Return (low, high)")


def around(truth: Array, low: Array, high: Array) -> Array:
    """Rows of an interval's ends, less the truth."""
    return np.hstack([low - truth.ravel(), high - truth.ravel()]).clip(-_UNBOUNDED, _UNBOUNDED)


def covered(ends: Array) -> Mask:
    low, high = np.split(ends, 2, axis=-1)
    return np.asarray((low <= 0) & (high >= 0) & (high < np.inf))


def off_centre(ends: Array, level: float) -> Array:
    """How remote the typical distance from an interval's middle to the truth is, for its width."""
    low, high = np.split(ends, 2, axis=-1)
    with np.errstate(all="ignore"):
        ratios = np.median(np.abs((high + low) / (high - low)), axis=0)
    return far_from_one(ratios * ndtri((1 + level) / 2) / 0.6745)


def chances(
    what: str,
    names: Sequence[str],
    events: Callable[[Array], Any],
    target: float,
    tolerance: float | None,
) -> Scores:
    """Scores for events that should each have the probability `target`."""
    room = min(target, 1 - target)
    default = min(0.01, room / 5) if room else 0.01
    width = default if tolerance is None else number("tolerance", tolerance, 0, 1)
    return Scores(what, names, events, 0, 1, target, width, width, binary=True, sure=not room)


def _or_lost(target: float, happens: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """A fit with no value counts wholly against the claim."""
    return lambda rows: np.where(rows == np.inf, target < 0.5, happens(rows))


def _judged(
    study: Study,
    fits: Replications,
    source: Callable[[int], Source],
    scores: Scores,
    statistic: str,
    **fields: Any,
) -> Evidence:
    def each_theta(source: Source, fits: int) -> Scores:
        return replace(scores, names=[f"θ = {shown(theta)}" for theta in study.thetas(source.n)])

    uniform, target = study.over is not None, float(scores.centre)
    fields |= {"uniform": uniform, "statistic": statistic, "target": target}
    statement = Means(scores.what, [each_theta if uniform else scores], source, **fields)
    evidence = study.judge(scores.what, fits, [study.means(statement, fits)])
    limits = {(True, True): "±", (True, False): "or less, +", (False, True): "or more, −"}
    facts = {"target": f"{target:.6g} {limits[scores.sides]} {scores.tolerance:.2g}"}
    if uniform and evidence.tables:
        facts["worst θ"] = evidence.tables[0].rows[0][1].removeprefix("θ = ")
    return replace(evidence, facts=facts | evidence.facts)
