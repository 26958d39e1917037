"""Names the cause of wrong fits: another problem that they solve, or else how they fall short."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar

from rootn.arguments import Array
from rootn.checks.solver.instance import Instance
from rootn.checks.solver.optimum import challenged, minimisers
from rootn.checks.solver.trial import Trial

#: From the problem and the solver's fits, to the problem that it may have solved and its fits.
Reading: TypeAlias = Callable[[Instance, Array], tuple[Instance, Array]]
_COMPARED = 5


def diagnose(failures: Sequence[Trial], tolerance: float) -> str:
    """The cause of the first failure, in the light of the others, or "" if none fits."""
    first = failures[0]
    if first.answer.fits is None:
        return ""
    others = [t for t in failures[1:] if t.answer.fits is not None and len(t.instance.y) <= 1e4]
    # Causes that agree at one n, such as c·λ and λ/n, part at another.
    others.sort(key=lambda trial: len(trial.instance.y) == len(first.instance.y))
    trials = [first, *others[: _COMPARED - 1]]

    def explained(reading: Reading) -> int:
        fitting = (
            _misfit(t, reading) <= min(t.error / 8, tolerance + t.error / 50) for t in trials
        )
        return 1 + sum(fitting) if next(fitting) else 0

    best, most = "", len(trials) // 2
    for cause, reading in _readings(first):
        if (count := explained(reading)) > most:
            best, most = cause, count
        if most == len(trials):
            break
    return best or _symptom(trials, tolerance)


def _fits(trial: Trial) -> Array:
    assert trial.answer.fits is not None
    return trial.answer.fits


def _misfit(trial: Trial, reading: Reading) -> float:
    """How far the solver's fits are from solving the problem that `reading` proposes."""
    instance, fits = reading(trial.instance, _fits(trial))
    optimum, certified = minimisers(instance)
    errors = instance.errors(fits, np.where(certified[:, None], optimum, fits))
    return float(errors.max()) if 2 * certified.sum() > len(certified) else np.inf


def _readings(first: Trial) -> Iterator[tuple[str, Reading]]:
    """Those with nothing to estimate come first, and so win a tie."""
    instance = first.instance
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

    summed = "it sums the loss where the objective takes its mean"
    yield f"behaves like λ/n: {summed}", partial(_scaled, 1, -1)
    yield "behaves like n·λ: its penalty is n times too heavy", partial(_scaled, 1, 1)
    c, n = _factor(first), _observations(instance)
    yield f"behaves like c·λ with c = {_figure(c)}", partial(_scaled, c, 0)
    yield f"behaves like λ/n, times {_figure(c * n)}: {summed}", partial(_scaled, c * n, -1)
    yield f"behaves like n·λ, times {_figure(c / n)}", partial(_scaled, c / n, 1)


def _reversed(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return instance, fits[::-1]


def _sorted(sign: int, instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return replace(instance, lambdas=sign * np.sort(sign * instance.lambdas)), fits


def _unweighted(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return replace(instance, weights=None), fits


def _unnormalised(instance: Instance, fits: Array) -> tuple[Instance, Array]:
    return _scaled(len(instance.y) / _observations(instance), 0, instance, fits)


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


def _observations(instance: Instance) -> float:
    return len(instance.y) if instance.weights is None else float(instance.weights.sum())


def _scaled(c: float, power: int, instance: Instance, fits: Array) -> tuple[Instance, Array]:
    factor = c * _observations(instance) ** power
    return replace(instance, lambdas=factor * instance.lambdas), fits


def _factor(trial: Trial) -> float:
    """The c for which the fits come nearest to being optimal at c·λ."""

    def shortfall(exponent: float) -> float:
        instance, fits = _scaled(10**exponent, 0, trial.instance, _fits(trial))
        optimum, certified = minimisers(instance)
        return float(instance.gaps(fits, optimum, certified).sum()) if certified.any() else 1e300

    # The gap is convex in c for a penalty that is linear in λ, so one bracket holds its minimum.
    start = min(sorted(range(-6, 7), key=abs), key=shortfall)
    options = {"xatol": 1e-7, "maxiter": 50}
    found = minimize_scalar(shortfall, bounds=(start - 1, start + 1), options=options)  # type: ignore[call-overload]
    return float(10**found.x)


def _figure(c: float) -> str:
    """With enough digits to tell it from 1."""
    digits = 3 - int(np.log10(np.clip(abs(c - 1), 1e-6, 1)))
    return f"{c:.{digits}g}"


def _symptom(trials: Sequence[Trial], tolerance: float) -> str:
    first = trials[0]
    instance, t = first.instance, first.worst
    got, right = _fits(first)[[t]], first.optimum[[t]]
    at = replace(instance, lambdas=instance.lambdas[[t]])
    if not instance.objective.convex:
        nearby = challenged(at, got, np.array([1e-4, 1e-2, 1]) * tolerance, leaps=False)
        if at.gaps(got, nearby)[0] < (tolerance / 4) ** 2 / 2 and _best_on_support(at, got):
            zero = " Zero is always one." * (not got[0, instance.penalised].any())
            return f"local minimum: no small step improves the fit, but a long one does.{zero}"

    warned = any("converg" in text.lower() for text in first.answer.warnings)
    apart = np.abs(got - right)[0] / instance.standard_errors
    lost, spurious = (got[0] == 0) & (apart > tolerance), (right[0] == 0) & (apart > tolerance)
    untouched = apart[(got[0] != 0) & (right[0] != 0)].max(initial=0) <= tolerance
    lagging = 2 * sum(map(_lags, trials)) > len(trials)
    if lost.any() and (untouched or at.errors(got, _refit(at, got))[0] < first.error / 100):
        return f"wrong zeros: coefficient {lost.argmax()} is held at 0, where the optimum's is not"
    if spurious.any() and untouched:
        return f"wrong zeros: coefficient {spurious.argmax()} should be exactly 0"
    if warned or lagging:
        sign = "it warns that it did not converge" if warned else "it lags where the loss is flat"
        return f"stops early: {sign}. Tighten its tolerance, or allow more iterations"
    return ""


def _refit(at: Instance, fit: Array) -> Array:
    """The optimum over the coordinates that `fit` uses."""
    used, best = (fit[0] != 0) | ~at.penalised, np.zeros_like(fit)
    if used.any():
        best[:, used] = minimisers(replace(at, X=at.X[:, used[at.penalised]]))[0]
    return np.nan_to_num(best)


def _best_on_support(at: Instance, fit: Array) -> bool:
    """Whether no small step along the flat directions of its support improves `fit` either."""
    used = (fit[0] != 0) | ~at.penalised
    steps = np.zeros((used.sum(), len(used)))
    values, vectors = np.linalg.eigh(at.information[np.ix_(used, used)])
    steps[:, used] = (vectors / np.sqrt(np.maximum(values, 1e-10 * values.max(initial=0)))).T / 50
    values, rounding = at.values(fit + np.vstack([0 * fit, steps, -steps]), at.lambdas)
    return bool(values[0] - values.min() <= 2 * rounding[0] + 2e-4)


def _lags(trial: Trial) -> bool:
    """Whether the worst fit has come nearly all the way, and is off where iterations are slow."""
    instance, t = trial.instance, trial.worst
    error = (_fits(trial) - trial.optimum)[t]
    flatness = error @ instance.information @ error / np.sum((error / instance.steps) ** 2)
    return bool(flatness < 0.75)
