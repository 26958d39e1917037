"""Names the cause of wrong fits, by finding another problem that they solve."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar

from rootn.arguments import Array
from rootn.checks.solver.instance import Instance
from rootn.checks.solver.optimum import minimisers
from rootn.checks.solver.symptoms import symptom
from rootn.checks.solver.trial import Trial

#: From the problem and the solver's fits, to the problem that it may have solved and its fits.
Reading: TypeAlias = Callable[[Instance, Array], tuple[Instance, Array]]
_COMPARED = 5


def diagnose(failures: Sequence[Trial], tolerance: float) -> str:
    """The cause of the first failure, in the light of the others, or "" if none fits."""
    first = failures[0]
    if first.answer.fits is None:
        return ""
    wrong = [trial for trial in failures if trial.answer.fits is not None]
    others = [trial for trial in wrong[1:] if len(trial.instance.y) <= 10_000]
    # Causes that agree at one n, such as c·λ and λ/n, part at another.
    others.sort(key=lambda trial: len(trial.instance.y) == len(first.instance.y))
    trials = [first, *others[: _COMPARED - 1]]

    best, most = "", len(trials) // 2
    for cause, reading in _readings(trials, tolerance):
        if _explains(reading, first, tolerance):
            count = 1 + sum(_explains(reading, trial, tolerance) for trial in trials[1:])
            best, most = (cause, count) if count > most else (best, most)
        if most == len(trials):
            break
    return best or symptom(wrong, tolerance)


def _explains(reading: Reading, trial: Trial, tolerance: float) -> bool:
    """Whether the solver's fits solve the problem that `reading` proposes, or very nearly."""
    instance, fits = reading(trial.instance, trial.fits)
    optimum, certified = minimisers(instance)
    misfit = instance.errors(fits, np.where(certified[:, None], optimum, fits)).max()
    near = misfit <= min(trial.error / 8, tolerance + trial.error / 50)
    return bool(near and 2 * certified.sum() > len(certified))


def _readings(trials: Sequence[Trial], tolerance: float) -> Iterator[tuple[str, Reading]]:
    """Those with nothing to estimate come first, and so win a tie."""
    instance = trials[0].instance
    in_order = "Return them in the order of `lambdas`"
    yield f"grid reversed: the fits come back last to first. {in_order}", _reversed
    yield f"grid reversed: the fits come back sorted by falling λ. {in_order}", partial(_sorted, -1)
    yield f"grid reversed: the fits come back sorted by rising λ. {in_order}", partial(_sorted, 1)
    if instance.weights is not None:
        yield "weights ignored: it fits as if every row had the same weight", _unweighted
        cause = "weights not normalised: it divides the loss by the rows, not by the total weight"
        yield cause, _unnormalised
    if instance.objective.intercept:
        yield "intercept penalised: it treats the intercept as one more coefficient", _all_penalised
    for spread in _SPREADS:
        for back in (True, False):
            cause = f"columns standardised: it penalises columns scaled to unit {spread}"
            cause += "" if back else ", and does not scale the coefficients back"
            yield cause, partial(_standardised, spread, back)

    # Fits that are 0 at every λ > 0 suit any large factor, and a local minimum just as well.
    telling = [t for t in trials if t.fits[t.instance.lambdas > 0][:, t.instance.penalised].any()]
    summed = "it sums the loss where the objective takes its mean"
    yield f"behaves like λ/n: {summed}", partial(_scaled, 1, -1)
    if telling or instance.objective.convex:
        yield "behaves like n·λ: its penalty is n times too heavy", partial(_scaled, 1, 1)
    if not telling:
        return
    rough = _factor(telling[:1], 0, range(-6, 7))
    if _explains(partial(_scaled, rough, 0), telling[0], tolerance):
        causes = {0: "c·λ with c = {}", -1: "λ/n, times {}: " + summed, 1: "n·λ, times {}"}
        for power, cause in causes.items():
            start = np.log10(rough / telling[0].instance.total ** power)
            c = _factor(telling, power, [start])
            yield f"behaves like {cause.format(_figure(c))}", partial(_scaled, c, power)


def _reversed(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return instance, fits[::-1]


def _sorted(sign: int, instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return replace(instance, lambdas=sign * np.sort(sign * instance.lambdas)), fits


def _unweighted(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return replace(instance, weights=None), fits


def _unnormalised(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return _scaled(len(instance.y) / instance.total, 0, instance, fits)


def _all_penalised(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    objective = replace(instance.objective, intercept=False)
    return replace(instance, objective=objective, X=instance.columns), fits


_SPREADS: dict[str, Callable[[Array, Array], Array]] = {
    "variance": lambda X, shares: np.sqrt(shares @ (X - shares @ X) ** 2),
    "unweighted variance": lambda X, _: X.std(axis=0),
    "sample variance": lambda X, _: X.std(axis=0, ddof=1),
    "mean square": lambda X, shares: np.sqrt(shares @ X**2),
    "length": lambda X, _: np.linalg.norm(X, axis=0),
    "length once centred": lambda X, _: np.linalg.norm(X - X.mean(axis=0), axis=0),
}


def _standardised(
    spread: str, back: bool, instance: Instance, fits: Array
) -> tuple[Instance, Array]:
    scales = np.ones(fits.shape[1])
    found = _SPREADS[spread](instance.X, instance.shares)
    scales[instance.penalised] = np.where(np.ptp(instance.X, axis=0) > 0, found, 1)
    return replace(instance, X=instance.X / scales[instance.penalised]), fits * scales**back


def _scaled(c: float, power: int, instance: Instance, fits: Array) -> tuple[Instance, Array]:
    factor = c * instance.total**power
    return replace(instance, lambdas=factor * instance.lambdas), fits


def _factor(trials: Sequence[Trial], power: int, exponents: Iterable[float]) -> float:
    """The c, near 10 to one of `exponents`, for which the fits best suit c·n^power·λ."""

    def shortfall(exponent: float) -> float:
        total = 0.0
        for trial in trials:
            instance, fits = _scaled(10.0**exponent, power, trial.instance, trial.fits)
            optimum, certified = minimisers(instance)
            gap = instance.gaps(fits, optimum, certified).sum() if certified.any() else 1e300
            total += np.log1p(gap / trial.error**2)  # No one data set may outvote the rest.
        return total

    start = min(sorted(exponents, key=abs), key=shortfall)
    bounds = start - 1, start + 1
    found = minimize_scalar(shortfall, bounds=bounds, method="bounded", options={"xatol": 1e-7})
    return float(10 ** min(found.x, start, key=shortfall))


def _figure(c: float) -> str:
    """With enough digits to tell it from 1."""
    digits = 3 - int(np.log10(np.clip(abs(c - 1), 1e-6, 1)))
    return f"{c:.{digits}g}"
