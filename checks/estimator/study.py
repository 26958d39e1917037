"""A user's sampler and functions of its data, replicated along a ladder of sample sizes."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import EPS, Array, finite_array, known_options, shown, whole
from rootn.checks.engine import budget
from rootn.checks.engine.experiment import (
    Block,
    Experiment,
    Replications,
    checked_jobs,
    checked_ladder,
)
from rootn.checks.engine.ladder import ATTEMPTS, Cost, Ladder, measured
from rootn.checks.engine.seeds import stream_for
from rootn.checks.estimator import rare
from rootn.checks.estimator.estimate import Estimate, labels_of, numbers
from rootn.checks.rules.base import all_of
from rootn.checks.rules.means import Means, has_means
from rootn.checks.rules.stopping import stopped
from rootn.checks.rules.trend import Finding
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence, Verdict

LADDER = (100, 1_000, 10_000)
WRONG_FAILS = 1e-9
#: The most entries of a law. The replications that its worst direction takes grow with them.
MOST_ENTRIES = 128
#: The processor time of a replication up to which a ladder climbs: about 40 s for a law.
_SECONDS = 2.5e-3
#: Errors that come from the code and not from the data, however seldom they are met.
_BUGS = NameError, AttributeError, TypeError, ImportError, MemoryError
_USERS_FUNCTIONS = ("estimator", "fit", "influence", "interval", "event", "test", "standard_error")
_ROUNDING = 64 * EPS

T = TypeVar("T")
#: sample(n, rng) gives one data set. With `batch=`, sample(n, rng, size) gives `size` at once.
Sampler: TypeAlias = Callable[..., Any]
Estimator: TypeAlias = Callable[[Any], Any]
#: A number or an array, or a function of n that gives one.
Truth: TypeAlias = ArrayLike | Callable[[int], ArrayLike]
#: Values of a parameter, or a function of n that gives them.
Over: TypeAlias = Iterable[Any] | Callable[[int], Iterable[Any]]
#: statistic(data, n, size, truth) gives `size` rows of numbers.
Statistic: TypeAlias = Callable[[Any, int, int, Array], Array]
#: Judges one statement on the ladder as it stands, given its chance of a wrong `fails`.
Rule: TypeAlias = Callable[[float], Finding]


class Options(TypedDict, total=False):
    """What every check of any estimator takes."""

    n: Sequence[float] | None
    #: The most replications to ask of one call, for functions that work on many at once.
    batch: int | None
    #: The most replications at one rung.
    replications: int | None
    #: The most seconds to take.
    budget: float | None
    seed: int | None
    n_jobs: int | None


class DataSets(NamedTuple):
    """A block of data sets of size n, drawn as they are needed. Each holds `step` replications.

    There is one run of them for each θ, with its truth.
    """

    n: int
    step: int
    runs: Iterable[tuple[Array, Iterable[Any]]]


class Study:
    """Calls the user's functions. A fit that raises is kept as NaN, unless every fit does."""

    def __init__(
        self,
        sample: Sampler,
        truth: Truth,
        options: Options,
        *,
        over: Over | None = None,
        ladder: Sequence[int] = LADDER,
        patience: float = 1,
    ) -> None:
        known_options(options, Options.__annotations__)
        n, batch, most = options.get("n"), options.get("batch"), options.get("replications")
        self.sample, self._truth = checked_function("sample", sample), truth
        self.over = list(over) if isinstance(over, Iterable) else over
        self.ladder = Ladder(
            checked_ladder(ladder if n is None else n), seconds=patience * _SECONDS
        )
        self._climbs = n is None
        self.batch = None if batch is None else whole("batch", batch)
        self.most = None if most is None else whole("replications", most, 64)
        self.budget = budget.starting(options.get("budget"))
        self.stream = stream_for(options.get("seed"))
        self.n_jobs = checked_jobs(options.get("n_jobs"))
        #: The entries' labels, where the truth is a pandas Series.
        self.labels: tuple[str, ...] | None = None
        self.shape = next(self._cases(self.ladder.sizes[0]))[1].shape
        self.width = math.prod(self.shape)
        places = [", ".join(map(str, place)) for place in np.ndindex(self.shape)]
        self.names = [f"entry {place}" for place in places] if self.width > 1 else ["the estimate"]

    def __getstate__(self) -> dict[str, Any]:
        """Workers need none of what has been drawn, which the ladder's cost refers to."""
        return vars(self) | {"ladder": None}

    def refuse_if_wide(self) -> None:
        if self.width > MOST_ENTRIES:
            remedy = f"A law can be judged in up to {MOST_ENTRIES}: take fewer, or a coarser grid"
            raise InvalidArgument("truth", f"has {self.width} entries", remedy)

    def thetas(self, n: int) -> list[Any]:
        given = self.over(n) if callable(self.over) else self.over
        if not isinstance(given, Iterable) or not (thetas := list(given)):
            remedy = "Pass a list of θ, or a function of n that gives one"
            raise InvalidArgument("over", f"gives {shown(given)}", remedy)
        return thetas

    def _cases(self, n: int) -> Iterator[tuple[tuple[Any, ...], Array]]:
        """The further arguments of the sampler, and the truth that goes with them."""
        for case in [()] if self.over is None else [(theta,) for theta in self.thetas(n)]:
            value = self._truth(*case or [n]) if callable(self._truth) else self._truth
            self.labels = self.labels or labels_of(value)
            yield case, finite_array("truth", value, (None,) * np.ndim(value))

    def shaped(
        self, name: str, value: object, size: int, labels: Sequence[str] | None = None
    ) -> Array:
        """What the user's function `name` returned, as `size` flat rows in the truth's order."""
        wanted = (size, *self.shape) if self.batch else self.shape
        try:
            array = numbers(name, value)
        except InvalidArgument:
            array = None
        if array is None or (
            array.shape != wanted and array.squeeze().shape != np.empty(wanted).squeeze().shape
        ):
            remedy = f"Return numbers of shape {wanted}, to match the truth"
            raise InvalidArgument(name, f"returned {shown(value)}", remedy)
        rows = array.reshape(size, -1)
        labels = (labels or labels_of(value)) if self.labels else None
        if labels and self.labels and sorted(labels) == sorted(set(self.labels)):
            return rows[:, [labels.index(label) for label in self.labels]]
        return rows

    def estimates(self, estimator: Estimator, data: Any, size: int) -> Array:
        found = estimator(data)
        value = found.value if isinstance(found, Estimate) else getattr(found, "params", found)
        return self.shaped("estimator", value, size)

    def errors(self, name: str, estimator: Estimator) -> Replications:
        def estimates(data: Any, n: int, size: int, truth: Array) -> Array:
            return self.estimates(estimator, data, size)

        return self.replicate(name, estimates, self.width, less_truth=True)

    @staticmethod
    def missed(estimates: Array, truth: Array) -> Array:
        """Their difference, without what is only rounding."""
        with np.errstate(invalid="ignore"):
            errors = estimates - truth.ravel()
        errors[np.abs(errors) < _ROUNDING * np.abs(truth.ravel())] = 0
        return errors

    def replicate(
        self, name: str, statistic: Statistic, width: int = 1, *, less_truth: bool = False
    ) -> Replications:
        """Rows of `width` numbers for each θ. Those of one name are of the same data sets.

        With `less_truth` they start with estimates, which become errors a block at a time.
        """
        block = self.batch or 64
        sizes = self.ladder.sizes
        experiment = Experiment(self._draw, sizes, self.stream, lambda n: block, self.n_jobs)
        return experiment.replicate(name, partial(self._fit, statistic, width, less_truth))

    def _draw(self, n: int, size: int, rng: np.random.Generator) -> DataSets:
        def data_sets(case: tuple[Any, ...]) -> Iterator[Any]:
            if self.batch:
                yield self.sample(n, rng, *case, size)
            else:
                yield from (self.sample(n, rng, *case) for _ in range(size))

        runs = ((truth, data_sets(case)) for case, truth in self._cases(n))
        return DataSets(n, size if self.batch else 1, runs)

    def _fit(self, statistic: Statistic, width: int, less_truth: bool, block: DataSets) -> Block:
        (n, step, runs), columns, raised = block, [], ""
        for truth, data_sets in runs:
            rows, errors = [], []
            # A fault in the sampler says nothing of the estimator, so it is not caught.
            for data in data_sets:
                self.budget.check()
                try:
                    rows.append(statistic(data, n, step, truth).reshape(step, -1))
                except Exception as error:
                    _raise_if_a_bug(error)
                    rows.append(np.full((step, width), np.nan))
                    errors.append(error)
            if len(errors) == len(rows):
                raise errors[0]
            columns.append(values := np.concatenate(rows))
            if less_truth:
                values[:, : self.width] = self.missed(values[:, : self.width], truth)
            raised = raised or (f"One raised {errors[0]!r}." if errors else "")
        return Block(np.hstack(columns), raised)

    def first(self, function: Callable[[Any], T]) -> T:
        """What `function` gives on the first data set at the top rung that it can be fitted to."""
        rng = self.stream.child("first").generator()
        errors: list[Exception] = []
        while len(errors) < 64:
            data = self.sample(
                self.ladder.sizes[-1], rng, *[min(self.batch, 64)] if self.batch else []
            )
            try:
                return function(data)
            except Exception as error:
                _raise_if_a_bug(error)
                errors.append(error)
        raise errors[0]

    def rule(
        self, rule: Callable[..., Finding], check: str, runs: Replications, **given: Any
    ) -> Rule:
        return lambda risk: rule(check, runs, self.ladder, risk, self.most, **given)

    def means(self, statement: Means | Callable[[], Means], fits: Replications) -> Rule:
        """A statement that depends on the ladder is given as a function that makes it."""

        def rule(risk: float) -> Finding:
            made = statement if isinstance(statement, Means) else statement()
            return has_means(made, fits, self.ladder, risk, self.most)

        return rule

    def judge(
        self,
        check: str,
        fits: Replications,
        rules: Sequence[Rule],
        *,
        until_one_fails: bool = False,
        excuse: Callable[[tuple[int, ...]], str] = lambda sizes: "",
    ) -> Evidence:
        """The evidence on all `rules`, on as high a ladder as they need and can afford."""
        share = WRONG_FAILS / len(rules)
        parts: list[Evidence] = []
        higher: list[float] = []

        def climb() -> None:
            if self._climbs:
                self.ladder.cost = partial(self._cost, fits)
            self.ladder.excuse = cache(lambda sizes: excuse(sizes) or self._dormancy(fits, sizes))
            self.ladder.start()
            while True:
                findings = []
                for rule in rules:
                    findings.append(rule(share / ATTEMPTS))
                    if until_one_fails and findings[-1].evidence.verdict is Verdict.FAILS:
                        break
                found = [replace(f.evidence, wrong_fails=share) for f in findings]
                failed = any(part.verdict is Verdict.FAILS for part in found)
                cut_short = parts and self.budget.spent and not failed
                parts[:] = list(map(_with_earlier, found, parts)) if cut_short else found
                higher[:] = [f.higher for f in findings]
                if failed or not (any(f.climb for f in findings) and self.ladder.climb()):
                    return

        with budget.watched(check, self.budget):
            self.budget.attempt(climb)
        evidence = _together(check, parts, higher) if rules[1:] else next(iter(parts), None)
        evidence = stopped(check, self.budget) if evidence is None else evidence
        facts = evidence.facts | ({"ladder": f"n={self.ladder.sizes}"} if self._climbs else {})
        return replace(evidence, facts=facts, seed=self.stream.seed, wrong_fails=WRONG_FAILS)

    def is_quick(self, fits: Replications, n: int) -> bool:
        """Whether a replication takes less than ten times as long as its data do to draw."""
        drawing = self._cost(self.replicate("drawing", lambda *_: np.zeros(1)), n)
        return self._cost(fits, n).seconds < 10 * drawing.seconds

    def _dormancy(self, fits: Replications, sizes: tuple[int, ...]) -> str:
        rng, untouched = (self.stream.child("random").generator() for _ in "12")
        for _, data_sets in self._draw(sizes[0], 1, rng).runs:
            list(data_sets)
        data = self.replicate("constants", partial(rare.constants, bool(self.batch)), 3)
        dormant = rare.are_dormant(
            data.on(sizes), fits.on(sizes), rng.random() != untouched.random()
        )
        return "the data have hardly begun to vary" if dormant else ""

    def _cost(self, fits: Replications, n: int) -> Cost:
        """NaN, which nothing affords, if the user's functions cannot be run at n."""
        size, rng = min(self.batch or 1, 16), self.stream.child("cost").generator()
        try:
            return measured(lambda: fits.statistic(self._draw(n, size, rng)), size, self.batch or 1)
        except Exception:
            return Cost(math.nan, math.nan)


def _with_earlier(part: Evidence, earlier: Evidence) -> Evidence:
    """What the ladder before had shown, where the budget has left this one undecided."""
    if part.verdict is not Verdict.UNDECIDED:
        return part
    reason = f"{earlier.reason}. On the next ladder, {part.reason}"
    return replace(earlier, verdict=part.verdict, reason=reason, facts=part.facts)


def _together(check: str, parts: Sequence[Evidence], higher: Sequence[float]) -> Evidence | None:
    """With the figures and the remedy of a part that has its verdict, and needs the highest n."""
    if not parts:
        return None
    whole = all_of(check, parts, detectable="; ".join(filter(None, (p.detectable for p in parts))))
    lead = parts[max((higher[i], i) for i, p in enumerate(parts) if p.verdict is whole.verdict)[1]]
    return replace(
        whole, facts=lead.facts, rungs=lead.rungs, statistic=lead.statistic, band=lead.band
    )


def _raise_if_a_bug(error: Exception) -> None:
    misused = isinstance(error, InvalidArgument) and error.args[0] in _USERS_FUNCTIONS
    if misused or isinstance(error, _BUGS):
        raise error


def checked_function(name: str, function: Any) -> Any:
    if not callable(function):
        raise InvalidArgument(name, f"is {shown(function)}", "Pass a function")
    return function
