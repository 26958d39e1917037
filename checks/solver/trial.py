"""A solver's answer to one instance, judged."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rootn.arguments import Array
from rootn.checks.solver.calls import Answer, Request
from rootn.checks.solver.child import HANGS, KILLS, Child
from rootn.checks.solver.optimum import Solved
from rootn.checks.solver.scenario import Scenario

#: In standard errors: the step over which a slope is measured.
_STEP = 1e-4
#: Each axis costs a pass over the data, so only those where the gradient is most off are tried.
_AXES = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial(Solved):
    """`seed` is what NumPy's global generator was given."""

    answer: Answer
    seed: int

    @cached_property
    def errors(self) -> Array:
        """In standard errors, at each λ. A fit that did not happen is infinitely far."""
        if self.answer.fits is None:
            return np.full(len(self.optimum), np.inf)
        return self.instance.errors(self.fits, self.optimum)

    @cached_property
    def fits(self) -> Array:
        assert self.answer.fits is not None
        return self.instance.measured(self.answer.fits)

    @property
    def error(self) -> float:
        return float(self.errors.max())

    @property
    def worst(self) -> int:
        return int(self.errors.argmax())

    @property
    def fatal(self) -> bool:
        """Whether it cost the solver its process."""
        return self.answer.misconduct in (HANGS, KILLS)

    @property
    def has_path(self) -> bool:
        """Whether it makes a curve to draw, beside the only exact one."""
        return self.answer.fits is not None and len(self.optimum) > 2 and not self.instance.singular

    @property
    def shortfall(self) -> dict[str, float]:
        """The worst objective gap and optimality residual, in the objective's own units.

        The residual is the fastest rate at which the objective falls, along an axis or towards
        the optimum, for each unit of Σ|step|. For the lasso, that is the largest KKT violation.
        """
        if self.answer.fits is None:
            return {}
        instance, unit = self.instance, self.instance.dispersion / self.instance.size
        residuals = [0.0]
        with np.errstate(all="ignore"):
            for fit, best, lam in zip(self.fits, self.optimum, instance.lambdas, strict=True):
                pull = np.abs(instance.information @ (fit - best))
                axes = np.diag(instance.steps)[np.argsort(-pull)[:_AXES]]
                towards = (best - fit) / (np.abs((best - fit) / instance.steps).max() or 1)
                moves = _STEP * np.vstack([0 * fit, axes, -axes, towards])
                values = np.array([instance.values(fit + move, lam)[0] for move in moves])
                outside = instance.violations(fit + moves)
                rates = (values[0] - values) / np.abs(moves).sum(axis=1)
                residuals += rates[(outside <= outside[0] + 1e-9) & np.isfinite(rates)].tolist()
            gap = instance.gaps(self.fits, self.optimum).max()
        return {"objective gap": unit * gap, "optimality residual": unit * max(residuals)}

    def __str__(self) -> str:
        if self.answer.fits is None:
            return f"the solver {self.answer.misconduct}: {self.answer.detail}"
        instance, t = self.instance, self.worst
        got, right = self.fits[t], self.optimum[t]
        where = f"at λ = {instance.lambdas[t]:.6g}"
        with np.errstate(over="ignore"):
            apart = np.abs(got - right) / instance.standard_errors
            if (outside := instance.violations(got)) > self.error / 2:
                return f"{where}, the fit is {outside:.3g} standard errors outside the constraints"
        if instance.singular:
            gap = instance.gaps(self.fits, self.optimum)[t]
            return f"{where}, n × the objective gap is {gap:.3g} in standardised units"
        j = int(apart.argmax())
        name = f"coefficient {j}" if instance.penalised[j] else "the intercept"
        if not instance.penalised[j] and (instance.level or instance.origin.any()):
            name += ", once the data are moved to 0,"
        values = f"is {got[j] + 0:.6g} and should be {right[j] + 0:.6g}"
        return f"{where}, {name} {values}: {apart[j]:.3g} standard errors off"


class Failure(NamedTuple):
    """`design` is in words if no scenario made the data. In a gate, `before` is the old error."""

    design: Scenario | str
    trial: Trial
    before: float = 0.0


def begin(child: Child, solved: Solved, seed: int) -> Callable[[], Trial]:
    """Put an instance to a solver, and give a function that waits for the outcome."""
    instance = solved.instance
    data = instance.X, instance.y, instance.lambdas, instance.weights
    request = Request(*data, instance.objective.intercept, seed, instance.offset, instance.forms)
    wait = child.submit(request)
    return lambda: Trial(instance, solved.optimum, answer=wait(), seed=seed)
