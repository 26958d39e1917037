"""How a check spends its time: a slow solver gets smaller n and fewer paths."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass, field

#: `holds` needs this many clean fits. As many whole paths are tried if the budget allows.
FITS = 1024
#: Those fits may take this many budgets. Where they would take more, the search ends after a few.
_PATIENCE, _SEARCH = 30, 4


@dataclass
class TimeBudget:
    """The clock counts processor time, which load barely moves, and a solver's own waits.

    A `fixed` ladder is the user's own, and is never lowered.
    """

    ladder: tuple[int, ...]
    budget: float
    fixed: bool
    spent: float = 0.0
    _seconds: defaultdict[int, list[float]] = field(default_factory=lambda: defaultdict(list))

    def record(self, n: int, seconds: float) -> None:
        self._seconds[n].append(seconds)
        self.spent += seconds

    def size(self, height: float) -> int:
        """The rung at `height`, or the highest below it that still has time left."""
        rung = round(height * (len(self.ladder) - 1))
        while rung > 1 and not self.fixed and not self._affords(self.ladder[rung]):
            rung -= 1
        return self.ladder[rung]

    def _affords(self, n: int) -> bool:
        return sum(self._seconds.get(n, ())) + self.expected(n) <= self.budget / 4

    def expected(self, n: int) -> float:
        """The time of a path: a fixed cost and one in proportion to n, or worse if it has been."""
        typical = {m: statistics.median(s) for m, s in self._seconds.items() if m <= n}
        if not typical:
            return 0.0
        *lower, below = sorted(typical)
        least, power = min(typical.values()), 1.0
        if lower:
            power = max(power, math.log(typical[below] / typical[lower[-1]], below / lower[-1]))
        return least + (typical[below] - least) * math.pow(n / below, power)

    @property
    def exhausted(self) -> bool:
        """Whether it is time to stop even a search that has a reason to overrun."""
        return self.spent > _SEARCH * max(self.budget, 1.0)

    def hopeless(self, fits: int) -> bool:
        """Whether it is time to give up on reaching `FITS`."""
        return self.exhausted and self.spent * FITS > _PATIENCE * max(self.budget, 1.0) * fits
