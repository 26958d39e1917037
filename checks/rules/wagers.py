"""The running bets on one family of scores: that each is within its tolerance, or beyond it."""

import math

import numpy as np
from scipy.special import ndtri

from rootn.arguments import Array, Mask
from rootn.checks.rules import betting
from rootn.checks.rules.base import WRONG_HOLDS
from rootn.checks.rules.betting import Moments
from rootn.checks.rules.scores import Learner, Measured, Plan, Scores, Source

_SIDES = np.array([[1.0], [-1.0]])
#: Standard errors by which the worst of a search must be inside, since no bet can cover it.
_SEARCH_MARGIN = 3.5


class Wagers:
    """Discrepancies are in tolerances. Arrays have a row for each side: too high, and too low."""

    def __init__(self, scores: Scores | Learner, source: Source, risk: float) -> None:
        self._given, self._source, self._risk = scores, source, risk
        #: The fits seen. Until there are some, there is nothing else to read.
        self.size = 0
        self.beyond = False
        self.scores: Scores
        self.found: Measured
        self._inside = self._outside = self._staked = np.zeros(1)
        self._bound = np.full(1, np.inf)

    def choose(self, source: Source, fits: int) -> Scores:
        return self._given if isinstance(self._given, Scores) else self._given(source, fits)

    def scores_at(self, source: Source, fits: int) -> Scores:
        """The same scores at another n. Those that a search found stay as they are."""
        kept = source is self._source or self.scores.searched
        return self.scores if kept else self.choose(source, fits)

    def look(self, size: int) -> None:
        """Bet on the fits up to `size`, with stakes and scores chosen from those before."""
        if self.size:
            self._bet(self.size, size)
        scores = self.choose(self._source, size)
        self.found = self._source.discrepancy(scores, size)
        self.scores, self.size = scores, size

    def _bet(self, start: int, stop: int) -> None:
        value, error = self.found
        plans = self._source.plans(stop)
        seen = [[sample.between(self.scores, start, stop) for sample in plan] for plan in plans]
        expected = [self._expected(plan, start, stop) for plan in plans]
        # A claim is taken to be nearly true until the data say otherwise.
        room = np.clip(1 - _SIDES * value / (1 + 9 * error**2), 0.1, 3)
        excess = np.maximum(_SIDES * value - 1, np.clip(error, 0.1, 1.5))
        stakes, gains = _settled(expected, seen, room[::-1])
        self._staked = self._staked + stakes[::-1]
        self._inside = self._inside + (gains + stakes)[::-1]
        bound = 1 - (self._inside + math.log(WRONG_HOLDS)) / self._staked
        self._bound = np.minimum(self._bound, bound)
        stakes, gains = _settled(expected, seen, excess)
        self._outside = self._outside + gains - stakes
        wealth = self._outside[list(self.scores.sides)]
        self.beyond |= bool(wealth.max() >= math.log(wealth.size / self._risk))

    def _expected(self, plan: Plan, start: int, stop: int) -> list[Moments]:
        """The moments to expect of each sample. A new one is taken to be like the plain fits."""
        plain = self._source.plans(start)[0][0].up_to(self.scores, start)
        expected = []
        for sample in plan:
            past = sample.up_to(self.scores, start) if sample.count(start) else plain
            if sample.paired and not sample.count(start):
                reach = np.repeat(plain.reach.sum(axis=0, keepdims=True), 2, axis=0)
                past = past._replace(square=past.square / 8, squares=past.squares / 8, reach=reach)
            elif self.scores.binary and not sample.paired:
                past = past.as_claimed()
            expected.append(past.resized(sample.count(stop) - sample.count(start)))
        return expected

    def wrong_way(self, value: Array) -> Array:
        """The size of discrepancies, on the sides that count."""
        return np.asarray(np.maximum((_SIDES * value)[list(self.scores.sides)].max(axis=0), 0))

    @property
    def distance(self) -> Array:
        return self.wrong_way(self.found.value)

    @property
    def excess(self) -> Array:
        """Ranks the scores, with those first that are most surely off."""
        signed = (_SIDES * self.found.value)[list(self.scores.sides)].max(axis=0)
        return np.asarray(
            signed - np.minimum(self._noise(0) * self.found.error, signed / 2).clip(0)
        )

    @property
    def bound(self) -> float:
        """A bound on every discrepancy."""
        if self.scores.searched:
            return float((self.distance + _SEARCH_MARGIN * self.found.error).max())
        return float(
            np.broadcast_to(self._bound, (2, len(self.distance)))[list(self.scores.sides)].max()
        )

    @property
    def within(self) -> bool:
        return self.size >= (1024 if self.size and self.scores.searched else 1) and self.bound <= 1

    def _noise(self, margin: float) -> float:
        """The standard errors that the largest of these scores reaches by chance, plus `margin`."""
        chance = float(ndtri(1 - 0.5 / len(self.scores.names)))
        return margin + chance * 0.5 + math.sqrt(2 * self.scores.searched)

    def clear_of(self, level: float, margin: float = 3.5) -> Mask:
        return np.asarray(self.distance - self._noise(margin) * self.found.error > level)

    @property
    def outside(self) -> Mask:
        """The scores that seem beyond the tolerance, with the worst if one is certified."""
        return np.asarray(self.clear_of(1, 2) | (self.beyond & (self.excess == self.excess.max())))

    @property
    def hinted(self) -> Mask:
        """The discrepancies that can be measured."""
        return self.scores.exact & (self.clear_of(0) | (self.scores.sure & (self.distance > 1e-9)))

    @property
    def resolved(self) -> bool:
        """Whether more fits would only sharpen a discrepancy that is on the edge."""
        return self.needs() <= self.size and bool(abs(self.distance.max() - 1) < 0.6)

    def needs(self) -> float:
        """The fits that settle any discrepancy of 0, or of 2.5 tolerances."""
        return float(self.size * (self.found.error.max() * self._noise(13)) ** 2)

    def seen(self) -> str:
        j, scores = int(self.excess.argmax()), self.scores
        value, low, high = scores.error(
            self.found.value[j] + self.found.error[j] * np.array([0, -3, 3])
        )
        subject = " of ".join(filter(None, [scores.what, scores.names[j]]))
        figures = f"{value:+.3g} ± {abs(high - low) / 6:.2g}, with {scores.tolerance:.2g} allowed"
        return f"the {subject} is off by {figures}"

    def row(self) -> tuple[str, ...]:
        j, scores = int(self.excess.argmax()), self.scores
        bound = np.abs(scores.error(max(self.bound, 0) * _SIDES)).max()
        # The bets that give the bound are made for a claim that is nearly true.
        within = f"{bound:.2g}" if self.bound < 3 else "no bound"
        off = float(scores.error(self.found.value[j]))
        return (
            scores.what,
            scores.names[j].rstrip(","),
            f"{off:.2g}",
            within,
            f"{scores.tolerance:.2g}",
        )


def _settled(
    expected: list[list[Moments]], seen: list[list[Moments]], gap: Array
) -> tuple[Array, Array]:
    """The stakes up and down, each on the plan that promised most, and the log of their gains."""
    stakes, growths = np.array([betting.stake(samples, gap) for samples in expected]).swapaxes(0, 1)
    gains = np.array(
        [
            stake * _SIDES * betting.mean(samples) - betting.cost(samples, stake)
            for stake, samples in zip(stakes, seen, strict=True)
        ]
    )
    best = growths.argmax(axis=0)[None]
    return np.take_along_axis(stakes, best, 0)[0], np.take_along_axis(gains, best, 0)[0]
