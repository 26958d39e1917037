"""Batches of problems, put in the one form that the kernels take."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rootn.arguments import Array, Mask
from rootn.errors import Unsupported
from rootn.estimators.data import Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.kernel import packed
from rootn.estimators.losses import TwoSlopes
from rootn.estimators.quantile.bands import aligned, empty_band
from rootn.estimators.quantile.certificate import RUNS, TILE, certify_path
from rootn.estimators.quantile.paths import solve_path
from rootn.estimators.quantile.simplex import empty_workspace


def solve(problem: Problem) -> Fits:
    """Exact minimisers under a two-slope loss and a convex penalty."""
    return _Batch.of(problem).solve(problem.start)


def certify(problem: Problem, coef: Array) -> Mask:
    """Which of the fits `coef`, of shape (R, T, p) and from any source, are minimisers."""
    return _Batch.of(problem).certify(coef)


def solve_process(rows: Rows, taus: Array, start: Array | None = None) -> Fits:
    """Unpenalised quantile fits at `taus`, of shape (R or 1, T) and rising along its second axis.

    `start`, of shape (R or 1, p), is a guess at the fits at the first τ.
    """
    none = np.zeros(rows.X.shape[2])
    return _Batch(rows, 0.5, 1 - 2 * taus, np.zeros(taus.shape), none, none, 2.0).solve(start)


def _pick(array: Array, replication: int) -> Array:
    return packed(array[replication if len(array) > 1 else 0])


@dataclass(frozen=True)
class _Batch:
    """The loss `mean_slope`·(|r| − skew·r) and the penalty λ Σ (linear·|φ| + curved·|φ|^γ)."""

    rows: Rows
    mean_slope: float
    skews: Array  # (R or 1, T)
    lambdas: Array  # (R or 1, T)
    linear: Array  # (p,)
    curved: Array  # (p,)
    gamma: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        rows, loss, lambdas = problem.data, problem.loss, problem.lambdas
        if not (isinstance(rows, Rows) and isinstance(loss, TwoSlopes)):
            raise Unsupported(f"This solver takes rows and a two-slope loss, not {loss}.")
        below, above = loss.slopes
        skews = np.full((1, lambdas.shape[1]), (below - above) / (below + above))
        linear, curved, gamma = problem.penalty.terms
        on = problem.penalised.astype(np.float64)
        return cls(rows, (below + above) / 2, skews, lambdas, linear * on, curved * on, gamma)

    def _arguments(self, r: int, *more: object) -> tuple[Any, ...]:
        """Replication r, with its objective divided by `mean_slope`, and then `more`."""
        rows = self.rows
        tilt = np.zeros(len(self.linear)) if rows.tilt is None else _pick(rows.tilt, r)
        data = _pick(rows.X, r), _pick(rows.y, r), _pick(rows.weights, r), tilt / self.mean_slope
        penalty = self.linear / self.mean_slope, self.curved / self.mean_slope, self.gamma
        return *data, _pick(self.skews, r), _pick(self.lambdas, r), *penalty, *more

    def solve(self, start: Array | None) -> Fits:
        rows = self.rows
        _, m, p = rows.X.shape
        start = np.zeros((1, p)) if start is None else start
        given = rows.X, rows.y, rows.weights, rows.tilt, self.skews, self.lambdas, start
        replications = max(len(array) for array in given if array is not None)
        coef = np.empty((replications, self.lambdas.shape[1], p))
        bands = [empty_band(p, m + p) for _ in range(3)]
        scratch = *bands, empty_workspace(p, m + p), np.empty((13, p))
        for r in range(replications):
            solve_path(*self._arguments(r, _pick(start, r), *scratch, coef[r]))
        return Fits(coef, self.certify(coef))

    def certify(self, coef: Array) -> Mask:
        _, m, p = self.rows.X.shape
        depth = len(RUNS)
        scratch = (
            aligned((depth + 1) * (p + 4), m + p).reshape(depth + 1, p + 4, -1),
            aligned(3, TILE),
            np.empty((10 + depth + p, p)),
            np.empty(TILE + depth + 1, dtype=np.uint64),
        )
        certified = np.empty(coef.shape[:2], dtype=np.bool_)
        for r in range(len(coef)):
            certify_path(*self._arguments(r, _pick(coef, r), *scratch, certified[r]))
        return certified
