"""Tries a claim on its examples, and decides whether it passes."""

import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unittest import SkipTest

import pytest
from hypothesis.strategies import SearchStrategy

from rootn.arguments import shown
from rootn.checks.engine.ladder import Reach, recording
from rootn.checks.engine.search import search
from rootn.checks.engine.seeds import Stream, using
from rootn.checks.rules import all_of
from rootn.checks.rules.pictures import pictures_only_for
from rootn.checks.solver.external import Inapplicable, SolverMisbehaved, hosting
from rootn.errors import InvalidArgument
from rootn.evidence import CRASHED, NO_EXAMPLE, Case, ClaimResult, Evidence, Kind, Source, Verdict
from rootn.plugin import examples
from rootn.plugin.settings import FINISHED, SETTINGS
from rootn.reports import serial
from rootn.text import python_command, short

__tracebackhide__ = True
_EXCUSES = (Inapplicable, pytest.skip.Exception, pytest.xfail.Exception, SkipTest)


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    about: tuple[str, ...]
    kind: Kind
    expect: Verdict
    pinned: Sequence[object]
    designs: SearchStrategy[Any] | None
    draws: int
    source: Source
    title: str


class Trial:
    """One run of a claim. `cases` grows as examples are judged, so that an error loses none."""

    def __init__(self, claim: Claim, body: Callable[[Any], object], item: pytest.Function) -> None:
        self.claim, self.expect, self.item = claim, claim.expect, item
        self.settings, self.started = item.config.stash[SETTINGS], time.perf_counter()
        self.solver = self.settings.solver
        self.body = hosting(self.solver)(body) if self.solver else body
        self.name = claim.id + item.name.removeprefix(item.originalname)
        self.stream = Stream(self.settings.seed).child(self.name)
        self.cases: list[Case] = []
        #: How far the checks of each example could climb, which a replay must repeat.
        self.ladders: dict[str, list[Reach]] = {}
        #: The last error in the body, and the example that it came from.
        self.raised: tuple[BaseException | None, object] = None, None

    def run(self) -> None:
        """Leave the result on the test's item, and raise unless it passed."""
        try:
            self._try_examples()
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except _EXCUSES as reason:
            if not any(case.replay for case in self.cases):  # Nothing excuses a wrong verdict.
                if isinstance(reason, Inapplicable):
                    pytest.skip(f"not for this solver: {reason}")
                raise
        except BaseException as error:
            self._crashed(error)
            raise
        wrong = [case for case in self.cases if case.replay]
        decided = [case for case in wrong if case.evidence.verdict is not Verdict.UNDECIDED]
        if case := next(iter(decided or wrong), None):
            verdict, sort = case.evidence.verdict, "pinned" if case.pinned else "drawn"
            problem = f"expected {self.expect}, but got {verdict}"
            if case.example != NO_EXAMPLE:
                problem += f" on the {sort} example {case.example}"
        elif any(case.evidence.verdict is self.expect for case in self.cases):
            return self._finish(verdict=self.expect, problem="", replay=self._command())
        elif self.solver and self.cases:
            pytest.skip(f"{self.name} is undecided on this solver: {self.cases[0].evidence.reason}")
        else:
            verdict, problem = (
                Verdict.UNDECIDED,
                f"expected {self.expect}, but no example was decided",
            )
        command = case.replay if case else self._command()
        self._finish(verdict=verdict, problem=problem, replay=command)
        details = [str(case.evidence) for case in (decided or wrong or self.cases)[:1]]
        pytest.fail("\n".join([problem, *details, f"replay: {command}"]), pytrace=False)

    def _try_examples(self) -> None:
        pinned, count = self.claim.pinned, self.settings.draws(self.claim.draws)
        if self.claim.designs is None:
            pinned = pinned or [None]
        if self.solver and self.expect is Verdict.FAILS:
            raise Inapplicable("it is meant to fail, which a wrong solver would too")
        if saved := self.settings.replay:
            if saved["claim"] != self.name:
                pytest.skip(f"replaying {saved['claim']}")
            same = [example for example in pinned if examples.key(example) == saved["key"]]
            pinned, count = same[:1] or [examples.restore(saved)], 0
        for example in pinned:
            self._record(example, self._judge(example), pinned=True)
        if self.claim.designs is not None and count:
            for example, evidence in search(
                self.claim.designs,
                self._judge_drawn,
                wrong=self._wrong,
                key=examples.key,
                count=count,
                stream=self.stream,
            ):
                self._record(example, evidence, pinned=False)

    def _judge(self, example: object) -> Evidence:
        key, saved = examples.key(example), self.settings.replay or {}
        with (
            using(self.stream.child(key)),
            recording(saved.get("ladders", ())) as self.ladders[key],
        ):
            try:
                return _as_evidence(self.body(example), self.stream.seed)
            except BaseException as error:
                self.raised = error, example
                raise

    def _judge_drawn(self, example: object) -> Evidence:
        with pictures_only_for(Verdict.FAILS if self.expect is Verdict.HOLDS else Verdict.HOLDS):
            return self._judge(example)

    def _wrong(self, evidence: Evidence, pinned: bool = False) -> bool:
        # The margins of pinned designs were measured on samplers that a user's solver may not take.
        if evidence.verdict is Verdict.UNDECIDED:
            return pinned and not self.solver
        return evidence.verdict is not self.expect

    def _record(self, example: object, evidence: Evidence, pinned: bool) -> None:
        replay = self._replay(example) if self._wrong(evidence, pinned) else ""
        kept = evidence if pinned or replay else _without_plots(evidence)
        label = examples.label(example)
        self.cases.append(Case(example=label, pinned=pinned, evidence=kept, replay=replay))

    def _crashed(self, error: BaseException) -> None:
        """A user's solver that misbehaves fails the claim. Any other error leaves no verdict."""
        last, example = self.raised
        where = f" on {examples.label(example)}" if error is last else ""
        command = self._replay(example) if error is last else self._command()
        if isinstance(error, SolverMisbehaved):
            what, _, trace = str(error).partition("\n")
            problem = f"{what},{where}"
            self._finish(verdict=Verdict.FAILS, problem=problem, replay=command, traceback=trace)
            message = f"{problem}\n{trace}replay: {command}"
            raise pytest.fail.Exception(message, pytrace=False) from None
        frames = error.__traceback__
        while frames and frames.tb_next and "__tracebackhide__" in frames.tb_frame.f_globals:
            frames = frames.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        problem = f"raised {type(error).__name__}{where}: {error}".removesuffix(": ")
        self._finish(verdict=CRASHED, problem=problem, replay=command, traceback=trace)
        self.item.add_report_section("call", "rootn", f"replay: {command}")

    def _finish(self, **outcome: Any) -> None:
        names = "title", "statement", "about", "kind"
        stated = {name: getattr(self.claim, name) for name in names}
        stated["source"] = self.claim.source.citation
        outcome |= {"cases": tuple(self.cases), "seconds": time.perf_counter() - self.started}
        self.item.stash[FINISHED] = {
            "result": serial.dumps(
                ClaimResult(id=self.name, expect=self.expect, **stated, **outcome)
            ),
            "source": serial.source_as_text(self.claim.source),
            "place": [str(self.item.path), self.item.location[1] or 0, self.name],
        }

    def _replay(self, example: object) -> str:
        if examples.restorable(example) or any(example is other for other in self.claim.pinned):
            path = examples.save(
                self.name, example, self.settings, self.ladders[examples.key(example)]
            )
            here = self.item.config.invocation_params.dir
            return self._command(f"--rootn-replay={short(path, here)}")
        return self._command()

    def _command(self, *options: str) -> str:
        """By default, the command that runs the whole claim again."""
        settings, here = self.settings, self.item.config.invocation_params.dir
        node = f"{short(self.item.path, here)}::{self.item.nodeid.partition('::')[2]}"
        run = {} if options else {"seed": settings.seed, "profile": settings.profile}
        for name, value in (run | settings.solver_options).items():
            options += (f"--rootn-{name}" if value is True else f"--rootn-{name}={value}",)
        return python_command("pytest", node, *options, start=here)


def _as_evidence(found: object, seed: int) -> Evidence:
    if isinstance(found, Evidence):
        return found
    if isinstance(found, list | tuple) and found and all(isinstance(e, Evidence) for e in found):
        return all_of("conclusions", found, seed=seed)
    remedy = "Return what a check returns, or a list of such evidence"
    raise InvalidArgument("The claim", f"returned {shown(found)}", remedy)


def _without_plots(evidence: Evidence) -> Evidence:
    return replace(evidence, plots=(), parts=tuple(map(_without_plots, evidence.parts)))
