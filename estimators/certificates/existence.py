"""Whether a minimiser exists. Under separation the gradient tends to 0 with no minimum in sight."""

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators.data import Rows
from rootn.estimators.fits import predict
from rootn.estimators.losses import Expectile, Huber, Loss


def faint_pull(rows: Rows, mean_term: Array) -> Array:
    """A |w ρ'| under which a row may be on its way out, given the mean size of ρ' at 0."""
    return min(1e-6, 1e-3 / rows.X.shape[1]) * mean_term


def escapes(
    rows: Rows, loss: Loss, columns: Mask, coef: Array, faint: Array, cone: Array | None = None
) -> Mask:
    """For each replication, whether the loss falls for ever along the unpenalised `columns`.

    `coef`, of shape (R, p), must be nearly stationary in those columns. Every row that could
    escape has then all but done so, which settles most cases with no linear programme.
    `faint` is from `faint_pull`, and `cone` is as in `separable`.
    """
    verdict = np.zeros(len(coef), dtype=np.bool_)
    if type(loss) in (Huber, Expectile):  # They rise on both sides of every row.
        return verdict
    pull = rows.weights * np.abs(loss.derivative(rows.y, predict(rows.X, coef)))
    loose = (pull <= faint[:, None]) & (rows.weights > 0)
    if not loose.any():
        return verdict
    loose[loose] = _ways_out(loss, np.broadcast_to(rows.y, loose.shape)[loose]) != 0
    for r in np.flatnonzero(loose.any(1)):
        present = rows.weights[r % len(rows.weights)] > 0
        X, y = rows.X[r % len(rows.X)], rows.y[r % len(rows.y)]
        held = np.flatnonzero(present & ~loose[r])
        # Rows that cannot move pin the fit if they span the columns. A few usually do.
        few = held[:: max(len(held) // (4 * len(columns)), 1)]
        if not (_spans(X[few][:, columns]) or _spans(X[held][:, columns])):
            verdict[r] = separable(loss, X[present][:, columns], y[present], cone)
    return verdict


@np.errstate(over="ignore")  # An infinite derivative still has its sign.
def _ways_out(loss: Loss, y: Array) -> Array:
    """+1 where the loss never stops falling as η grows, −1 as η shrinks, and 0 elsewhere."""
    far, zero = 2 * np.abs(y) + 700, 1e-200  # Differences may give so small a slope either sign.
    return 1.0 * (loss.derivative(y, far) <= zero) - (loss.derivative(y, -far) >= -zero)


def _spans(X: Array) -> bool:
    return bool(len(X) >= X.shape[1] == np.linalg.matrix_rank(X / _units(X), rtol=1e-6))


def _units(X: Array) -> Array:
    largest: Array = np.abs(X).max(0)
    return np.where(largest > 0, largest, 1)


def separable(loss: Loss, X: Array, y: Array, cone: Array | None = None) -> bool:
    """Whether some direction moves a row its way out, and no row any other way.

    With a `cone`, only the directions d with cone·d ≥ 0 count.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp

    units, way = _units(X), _ways_out(loss, y)
    if not way.any():
        return False
    X = X / units
    limits = [LinearConstraint(X, np.minimum(way, 0), np.maximum(way, 0))]
    if cone is not None and len(cone):
        sides = (cone / units).T
        limits.append(LinearConstraint((sides / _units(sides)).T, 0, np.inf))
    result = milp(-way @ X, constraints=limits, bounds=Bounds(-np.inf, np.inf))
    # The most total movement is 0, or else can be scaled to 1 or more.
    return result.fun is None or result.fun < -0.5
