"""The consistency of a bootstrap, at three fits a replication.

It is consistent exactly when the error, and two resampled errors from the same data, tend to
three independent copies of one law (Bücher and Kojadinovic, 2019).
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, Unpack

import numpy as np

from rootn.arguments import Array, number, shown, whole
from rootn.checks.engine.experiment import MID, TOP
from rootn.checks.estimator import control
from rootn.checks.estimator.laws import Law, Tolerances
from rootn.checks.estimator.study import (
    LADDER,
    Estimator,
    Options,
    Rule,
    Sampler,
    Study,
    Truth,
    checked_function,
)
from rootn.checks.rules.means import Means
from rootn.checks.rules.scores import Reader, Sample, Scores, Source
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence

#: Three fits on these cost about what one does on the usual ladder.
_LADDER = (100, 500, 2_500)
_PILOT = 1024
_MOST_OFF = 0.25
_LEVELS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def check_bootstrap(
    estimator: Estimator,
    sample: Sampler,
    truth: Truth,
    rate: float = 0.5,
    *,
    resample: Callable[[Any, np.random.Generator], Any] | None = None,
    m: Callable[[int], float] | None = None,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that the law of m^rate · (resampled − estimate) tends to that of n^rate · the error.

    By default m = n rows are drawn with replacement, from an array, a DataFrame, or a tuple or
    dict of them. `m(n)` gives another size. `resample(data, rng)` draws in any other way, and must
    then keep to `m` itself. The tolerances are those of `check_limit`.
    """
    if options.get("batch") is not None:
        raise InvalidArgument("batch", "is not an argument here", "Draw one data set at a time")
    checked_function("sample", sample)
    checked_function("estimator", estimator)
    number("rate", rate, closed=True)
    for name, function in {"resample": resample, "m": m}.items():
        if function is not None:
            checked_function(name, function)
    usual = Tolerances.all_at(tolerance)

    def size(n: int) -> int:
        return n if m is None else whole(f"m({n})", round(number(f"m({n})", m(n))))

    def three(n: int, rng: np.random.Generator) -> list[Any]:
        data = sample(n, rng)
        if resample:
            return [data, resample(data, rng), resample(data, rng)]
        rows = _length(data)
        return [
            data,
            *(_taken(data, rng.integers(rows, size=max(1, size(n) * rows // n))) for _ in "12"),
        ]

    study = Study(three, truth, options, ladder=_LADDER if m is None else LADDER)
    study.refuse_if_wide()
    p = study.width

    def errors(data: list[Any], n: int, _: int, truth: Array) -> Array:
        estimate, *resampled = (study.estimates(estimator, each, 1) for each in data)
        scaled = (study.missed(again, estimate) * size(n) ** rate for again in resampled)
        return np.hstack([study.missed(estimate, truth) * n**rate, *scaled])

    fits, pilot = (study.replicate(name, errors, 3 * p) for name in ("bootstrap", "pilot"))

    def offset(ladder: tuple[int, ...]) -> float:
        """With m of n, a resample's centre is off by a known share of an sd. 0 unless it falls."""
        mid, top = ladder[MID], ladder[TOP]
        return (size(top) / top) ** rate if size(top) / top < 0.99 * (size(mid) - 1) / mid else 0

    def excuse(ladder: tuple[int, ...]) -> str:
        share = f"m is still {size(ladder[TOP]) / ladder[TOP]:.0%} of n"
        return f"{share}, and a smaller m would tell sooner" if offset(ladder) > _MOST_OFF else ""

    @cache
    def law(ladder: tuple[int, ...]) -> tuple[Law, float]:
        """The law of the error at the top, and how far the centre of a resample is from it."""
        off = min(offset(ladder), _MOST_OFF)
        widened = Tolerances(
            usual.sd + 1.5 * off, usual.mean + off, usual.shape + off, usual.slack + 3 * off
        )
        draws = pilot.on(ladder).at(TOP, _PILOT)[:, :p]
        finite = draws[np.isfinite(draws).all(axis=1)]
        return Law(np.resize(finite, draws.shape), study.names, widened), off

    @cache
    def paired(n: int) -> Source:
        def columns(first: int) -> Reader:
            return lambda start, stop: fits.on([n]).at(0, stop, start)[:, first : first + p]

        plan = [Sample(columns(p), paired=columns(0))]
        return Source(n, partial(columns(p), 0), lambda size: [plan])

    def same_law() -> Means:
        # Over data sets its law is a mixture, whose far tails settle too slowly to be judged.
        found, off = law(study.ladder.sizes)
        check, scores = "law of the resampled error", found.scores(tails=False)
        if off <= usual.sd:
            return Means(check, scores, paired, patience=0.25)
        # The score for an sd is not linear in it.
        sd = float(np.mean(Law(found.draws, found.names, usual).sd().width / found.sd().width))
        mean = usual.mean / found.tolerances.mean
        shares = {"sd": sd, "mean": mean, "correlation": mean}
        return Means(check, scores, paired, patience=0.25 * sd, usual=shares)

    def independent() -> Means:
        found, off = law(study.ladder.sizes)
        scores = _covariances(found, usual.shape / 5 + off / 4)
        check, source = "independence from the data", control.sources(fits)
        return Means(check, [scores], source, patience=0.25, usual={} if off > usual.sd else None)

    rules: list[Rule] = [study.means(same_law, fits), study.means(independent, fits)]
    return study.judge("bootstrap", fits, rules, until_one_fails=True, excuse=excuse)


def _covariances(law: Law, tolerance: float) -> Scores:
    """For two resamples, this is the variance of the bootstrap's distribution function."""
    points = law.points(_LEVELS)
    shares = (law.draws[:, None] <= points).mean(axis=0)
    names = [
        f"{pair} falling below {x:.3g}, in {name}"
        for pair in ("two resamples", "the error and a resample")
        for row in points
        for name, x in zip(law.names, row, strict=True)
    ]

    def of(rows: Array) -> Array:
        own, first, second = (
            (part[:, None] <= points) - shares for part in np.split(rows, 3, axis=1)
        )
        return np.hstack([first * second, own * (first + second) / 2]).reshape(len(rows), -1)

    return Scores("covariance", names, of, -0.25, 1, 0, tolerance, tolerance, exact=False)


def _parts(data: Any) -> list[Any] | None:
    if isinstance(data, Mapping):
        return list(data.values())
    nested = isinstance(data, tuple) or (isinstance(data, list) and data and np.ndim(data[0]))
    return list(data) if nested else None


def _length(data: Any) -> int:
    lengths = {np.shape(part)[:1] for part in _parts(data) or [data]}
    if len(lengths) != 1 or lengths == {()}:
        problem = f"returned {shown(data)}, which has no one set of rows to resample"
        raise InvalidArgument("sample", problem, "Pass resample=, a function of (data, rng)")
    return int(lengths.pop()[0])


def _taken(data: Any, rows: Any) -> Any:
    if (parts := _parts(data)) is None:
        if hasattr(data, "iloc"):
            return data.iloc[rows].reset_index(drop=True)
        return np.take(data, rows, axis=0)
    taken = [_taken(part, rows) for part in parts]
    if isinstance(data, Mapping):
        return dict(zip(data, taken, strict=True))
    return data._make(taken) if hasattr(data, "_make") else type(data)(taken)
