"""Certified fits for a smooth convex loss with a convex penalty."""

import weakref
from dataclasses import replace

import numpy as np

from rootn.arguments import Array, Mask
from rootn.errors import Unsupported
from rootn.estimators.certificates import certify, gradient_sizes
from rootn.estimators.convex.model import least_squares_paths
from rootn.estimators.convex.products import aligned
from rootn.estimators.data import Moments, Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.kernel import packed
from rootn.estimators.losses import Expectile, Huber, Logistic, Loss, Poisson, Squared


def solve(problem: Problem) -> Fits:
    """Minimise, then certify. Overflow shows as an uncertified fit, not as a warning."""
    data, squared = problem.data, type(problem.loss) is Squared
    if squared and isinstance(data, Rows):
        data = data.moments()
        problem = replace(problem, data=data)
    if isinstance(data, Moments):
        if not squared:
            raise Unsupported(f"Moments describe squared loss alone. Pass Rows for {problem.loss}.")
        return certify(problem, _least_squares(problem, data))
    with np.errstate(all="ignore"):
        return certify(problem, _newton(problem, data))


def _room(problem: Problem, *batched: Array) -> Array:
    replications = max(len(problem.lambdas), *map(len, batched))
    return np.empty((replications, problem.lambdas.shape[1], len(problem.penalised)))


def _penalty(problem: Problem) -> tuple[Array, Mask, float, float, float]:
    return packed(problem.lambdas), np.ascontiguousarray(problem.penalised), *problem.penalty.terms


def _least_squares(problem: Problem, moments: Moments) -> Array:
    coef = _room(problem, moments.gram, moments.cross)
    least_squares_paths(packed(moments.gram), packed(moments.cross), *_penalty(problem), coef)
    return coef


def _newton(problem: Problem, rows: Rows) -> Array:
    from rootn.estimators.convex.derivatives import Callback
    from rootn.estimators.convex.newton import newton_paths

    loss, (_, m, p) = problem.loss, rows.X.shape
    tilt = np.zeros((1, p)) if rows.tilt is None else rows.tilt
    start = np.zeros((1, p)) if problem.start is None else problem.start
    coef = _room(problem, rows.X, rows.y, rows.weights, tilt, start)
    eta, buffer = aligned(2, m)[:, :m]
    raised: list[BaseException] = []

    def differentiate(replication: int, degree: int) -> None:
        # An exception cannot cross the kernel: NaN makes it give up, and it is raised after.
        if not raised:
            try:
                derivative = loss.derivative if degree == 1 else loss.curvature
                buffer[:] = derivative(rows.y[replication % len(rows.y)], eta)
                return
            except BaseException as error:
                raised.append(error)
        buffer[:] = np.nan

    # A ctypes callback lives until the cycle collector runs, so it must not keep the rows alive.
    alive = weakref.proxy(differentiate)
    newton_paths(
        (*_compiled(loss), Callback(alive)),
        packed(rows.X),
        packed(rows.y),
        packed(rows.weights),
        packed(tilt),
        packed(gradient_sizes(rows, loss)),
        packed(start),
        problem.start is not None,
        *_penalty(problem),
        eta,
        buffer,
        coef,
    )
    if raised:
        raise raised[0]
    return coef


def _compiled(loss: Loss) -> tuple[int, float]:
    """The kernel's kind and parameter for a loss. A subclass may differ, so it stays in NumPy."""
    from rootn.estimators.convex import derivatives

    kinds: dict[type[Loss], int] = {
        Logistic: derivatives.LOGISTIC,
        Poisson: derivatives.POISSON,
        Huber: derivatives.HUBER,
        Expectile: derivatives.EXPECTILE,
    }
    if type(loss) not in kinds:
        return derivatives.NUMPY, 0.0
    return kinds[type(loss)], float(next(iter(vars(loss).values()), 0.0))
