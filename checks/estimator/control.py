"""Control variates: a function of the data that is near the fit, and whose law costs no fits.

A score's mean is that of its difference from the control's, which varies little, plus that of the
control's own on further data sets. This is exact however poor the control is.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.experiment import Replications
from rootn.checks.estimator.features import Features, Recipe
from rootn.checks.estimator.study import Statistic, Study
from rootn.checks.rules.scores import Plan, Reader, Sample, Source

#: The fits from which a control is learned, or on which a given one is tried.
PILOT = 512
#: A control that leaves more of the variance saves too few fits to pay for its draws.
_USELESS = 0.1
#: One that leaves more pays only where a fit is dear.
_ROUGH = 0.02
#: Less is not worth a dearer recipe.
_NEGLIGIBLE = 0.002


class Control(NamedTuple):
    """Its values on the data sets that were fitted and on others, and the variance it leaves."""

    paired: Replications
    draws: Replications
    left: float


Controls = Callable[[int], Control | None]


def sources(
    fits: Replications,
    controls: Controls | None = None,
    reference: Reader | None = None,
    draws_per_fit: int = 12,
) -> Callable[[int], Source]:
    """The ways to measure the fits at each n, against any `reference` draws of their limit."""

    @cache
    def source(n: int) -> Source:
        def rows(runs: Replications, skipped: int = 0) -> Reader:
            return lambda start, stop: runs.on([n]).at(0, skipped + stop, skipped + start)

        def after_pilot(size: int) -> int:
            return max(0, size - PILOT)

        def draws(size: int) -> int:
            found = controls(n) if controls and size > PILOT else None
            if found is None or found.left > _USELESS:
                return 0
            return round(min(draws_per_fit, 0.4 / (found.left + 1e-9))) * after_pilot(size)

        def references(size: int) -> int:
            return max(2, 8 // math.isqrt(rows(fits)(0, 1).size)) * (size + draws(size))

        limit = [Sample(reference, references, sign=-1)] if reference else []
        plain = [Sample(rows(fits)), *limit]

        @cache
        def controlled() -> Plan:
            found = controls(n) if controls else None
            assert found is not None
            gaps = Sample(rows(fits, PILOT), after_pilot, rows(found.paired, PILOT))
            return [gaps, Sample(rows(found.draws), draws), *limit]

        def plans(size: int) -> list[Plan]:
            return [plain, controlled()] if draws(size) else [plain]

        return Source(n, partial(rows(fits), 0), plans)

    return source


def given(study: Study, fits: Replications, paired: Replications, control: Statistic) -> Controls:
    """A control of the user's own, whose values on the fitted data sets are `paired`."""
    draws = study.replicate("control", control, study.width)

    @cache
    def at(n: int) -> Control | None:
        if study.batch:
            return None
        values, predicted = (runs.on([n]).at(0, PILOT) for runs in (fits, paired))
        with np.errstate(invalid="ignore"):
            return Control(paired, draws, _left(values, values - predicted))

    return at


def learned(
    study: Study, name: str, fits: Replications, leading: int, always: bool = False
) -> Controls:
    """The regression of the fits called `name` on features of their data sets.

    It is judged by its first `leading` columns. Batches are cheap to fit, and go without. So do
    a mean, a median and the like, which are no dearer than their controls, unless `always`.
    """

    @cache
    def at(n: int) -> Control | None:
        if study.batch:
            return None
        features = Features(study.sample(n, study.stream.child("features").generator()), n)
        values, best = fits.on([n]).at(0, PILOT), None
        for recipes in features.recipes():
            for found in _regressions(study, name, n, features, recipes, values, leading):
                if best is None or found.left < best.left * 0.7 - _NEGLIGIBLE / 10:
                    best = found
            if best and best.left < _NEGLIGIBLE:
                break
        if best is None:
            return None
        needless = (features.width == 1 and best.is_exact) or best.left > _ROUGH
        if needless and not always and study.is_quick(fits, n):
            return None
        paired, draws = (study.replicate(s, best, values.shape[1]) for s in (name, "control"))
        return Control(paired, draws, best.left)

    return at


class _Linear(NamedTuple):
    centre: Array
    slopes: Array
    intercept: Array

    def __call__(self, x: Array) -> Array:
        return self.intercept + (x - self.centre) @ self.slopes


@dataclass(frozen=True)
class _Regression:
    """On the features, and then again with their products with its `leading` fitted values.

    Those products are the second term of a smooth estimator's expansion.
    """

    features: Features
    recipe: Recipe
    leading: int
    first: _Linear
    left: float
    second: _Linear | None = None

    @property
    def is_exact(self) -> bool:
        return self.recipe.degree <= 2 and self.left < _NEGLIGIBLE

    def with_products(self, x: Array) -> Array:
        products = self.first(x)[..., : self.leading, None] * (x - self.first.centre)[..., None, :]
        return np.concatenate([x, products.reshape(*x.shape[:-1], -1)], axis=-1)

    def __call__(self, data: Any, n: int, size: int, truth: Array) -> Array:
        x = _described(self.features, data, [self.recipe], len(self.first.centre))
        predicted = self.second(self.with_products(x)) if self.second else self.first(x)
        return predicted if np.isfinite(predicted).all() else self.first.intercept


def _described(features: Features, data: Any, recipes: Sequence[Recipe], width: int) -> Array:
    """NaN for a data set that is laid out otherwise than the first."""
    with suppress(ValueError, IndexError), np.errstate(all="ignore"):
        found = np.concatenate([features.of(data, recipe) for recipe in recipes])
        if len(found) == width:
            return found
    return np.full(width, np.nan)


def _regressions(
    study: Study,
    name: str,
    n: int,
    features: Features,
    recipes: Sequence[Recipe],
    values: Array,
    leading: int,
) -> list[_Regression]:
    first = study.sample(n, study.stream.child("features").generator())
    ends = np.cumsum([len(features.of(first, recipe)) for recipe in recipes])
    # The stream of the same name draws the very data sets that were fitted.
    runs = study.replicate(name, lambda data, *_: _described(features, data, recipes, ends[-1]))
    described = runs.on([n]).at(0, PILOT)
    usable = np.isfinite(described).all(axis=1) & np.isfinite(values).all(axis=1)
    values, found = values[usable], []
    for recipe, x in zip(recipes, np.split(described[usable], ends[:-1], axis=1), strict=True):
        if 2 * x.shape[1] > len(x):
            continue
        best = _Regression(features, recipe, leading, *_least_squares(x, values, leading))
        if 2 * x.shape[1] * (1 + leading) <= len(x) and best.left < _USELESS:
            second, left = _least_squares(best.with_products(x), values, leading)
            best = replace(best, second=second, left=left) if left < 0.9 * best.left else best
        found.append(best)
    return found


def _least_squares(x: Array, values: Array, leading: int) -> tuple[_Linear, float]:
    """With the variance that it leaves in the `leading` columns of other fits."""
    centre, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    u, singular, vt = np.linalg.svd((x - centre) / scale, full_matrices=False)
    kept = singular > 1e-4 * singular[0]
    intercept = np.where(np.ptp(values, axis=0) > 0, values.mean(axis=0), values[0])
    u, loadings = u[:, kept], u[:, kept].T @ (values - intercept)
    slopes = vt[kept].T / singular[kept] @ loadings / scale[:, None]
    # Each residual as it would be, had its own fit been left out.
    spare = np.maximum(1 - 1 / len(u) - (u**2).sum(axis=1, keepdims=True), 1e-6)
    residuals = (values - intercept - u @ loadings) / spare
    return _Linear(centre, slopes, intercept), _left(values[:, :leading], residuals[:, :leading])


def _left(values: Array, residuals: Array) -> float:
    """The mean share of the variance that is left, over the columns that vary."""
    with np.errstate(all="ignore"):
        varying = np.ptp(values, axis=0) != 0
        shares = (residuals**2).mean(axis=0)[varying] / values.var(axis=0)[varying]
    return float(np.nan_to_num(shares.mean(), nan=1)) if varying.any() else 1.0
