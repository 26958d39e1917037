"""`fit_path`: certified fits to one data set."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import Array, finite_array, instance, non_negative, shown
from rootn.errors import InvalidArgument, NotCertified
from rootn.estimators.data import Rows
from rootn.estimators.existence import separable
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import Loss, Squared, TwoSlopes
from rootn.estimators.penalties import L1, Penalty
from rootn.estimators.solve import solve

#: The solvers factor dense p × p matrices.
MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Path:
    """Certified minimisers, in the order in which their λ's were given."""

    lambdas: Array  # (T,)
    coef: Array  # (T, p)
    intercept: Array  # (T,), zero unless one was asked for
    residual: Array | None  # (T,): the certificate's figure, where it has one


@dataclass(frozen=True)
class Table:
    """A user's data, validated. An intercept is the last column of `rows`."""

    rows: Rows
    origin: Array  # (p,): what was taken from each row of X
    level: float  # and from y

    @classmethod
    def of(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        loss: Loss,
        sample_weight: ArrayLike | None,
        intercept: bool,
    ) -> "Table":
        columns = finite_array("X", X, (None, None))
        n, p = columns.shape
        if p > MOST_COLUMNS:
            raise InvalidArgument("X", f"has {p} columns", f"Pass at most {MOST_COLUMNS}")
        response = finite_array("y", y, (n,))
        loss.check_response("y", response)
        weights = _shares(sample_weight, n)
        if not isinstance(intercept, bool | np.bool_):
            raise InvalidArgument("intercept", f"is {shown(intercept)}", "Pass True or False")

        origin, level = np.zeros(p), 0.0
        if intercept:
            # A column far from 0 is nearly the intercept's. Measuring from a row of the data cures
            # that, and unlike a mean it keeps ties and constant columns exact.
            anchor = weights.argmax()
            origin, level = columns[anchor], response[anchor] if type(loss) is Squared else 0.0
            if isinstance(loss, TwoSlopes):  # one row may be an outlier, which these losses allow
                level = float(np.quantile(response[weights > 0], 0.5, method="lower"))
            columns, response = np.column_stack([columns - origin, np.ones(n)]), response - level
        return cls(Rows(columns[None], response[None], weights[None]), origin, level)

    def split(self, coef: Array) -> tuple[Array, Array]:
        """Fits to `rows`, as the coefficients and the intercepts of the user's data."""
        p = len(self.origin)
        if coef.shape[1] == p:
            return coef, np.zeros(len(coef))
        return coef[:, :p], coef[:, p] + self.level - coef[:, :p] @ self.origin


def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    loss: Loss,
    penalty: Penalty | None,
    lambdas: ArrayLike,
    sample_weight: ArrayLike | None = None,
    intercept: bool = False,
) -> Path:
    """Minimise mean(loss) + λ · Σ_j penalty(φ_j) at each λ.

    The mean is weighted by `sample_weight`. The intercept is not penalised, and columns are not
    standardised. Raises `NotCertified` rather than return a fit that may not be a minimiser.
    """
    instance("loss", loss, Loss, "Squared()")
    if penalty is not None:
        instance("penalty", penalty, Penalty, "L1()")
    table = Table.of(X, y, loss, sample_weight, intercept)
    rows = table.rows
    grid = non_negative("lambdas", finite_array("lambdas", lambdas, (None,)))
    penalised = np.arange(rows.X.shape[2]) < (0 if penalty is None else len(table.origin))
    weighed = np.zeros(len(grid)) if penalty is None else grid
    order = weighed.argsort()
    total = len(rows.y[0]) if sample_weight is None else sum(np.ravel(sample_weight).tolist())
    problem = Problem(
        rows, loss, (penalty or L1()).for_total(total), weighed[order][None], penalised
    )
    fits = solve(problem)
    if not fits.certified.all():
        t = int(fits.certified[0].argmin())
        subject = f"{loss} with " + (
            f"{penalty} at λ = {grid[order[t]]:g}" if penalty else "no penalty"
        )
        raise NotCertified(f"{subject} has no certified fit: {_cause(problem, rows, fits, t)}.")

    back = order.argsort()
    residual = None if fits.residual is None else fits.residual[0, back]
    return Path(grid.copy(), *table.split(fits.coef[0, back]), residual)


def _shares(sample_weight: ArrayLike | None, n: int) -> Array:
    if sample_weight is None:
        return np.full(n, 1 / n)
    weights = non_negative("sample_weight", finite_array("sample_weight", sample_weight, (n,)))
    if not weights.any():
        raise InvalidArgument("sample_weight", "is 0 for every row", "Give some row a weight")
    scaled: Array = weights / weights.max()  # Their own sum may overflow.
    return scaled / float(scaled.sum())


def _cause(problem: Problem, rows: Rows, fits: Fits, t: int) -> str:
    """Why the fit at the t-th λ was refused, and what to do about it."""
    loss, free = problem.loss, ~problem.penalised | (problem.lambdas[0, t] == 0)
    X, y = rows.X[0, rows.weights[0] > 0], rows.y[0, rows.weights[0] > 0]
    with np.errstate(all="ignore"):
        if loss.convex and free.any() and separable(loss, X[:, free], y):
            remedy = "Use a penalty with λ > 0" if free.all() else "Supply responses that vary"
            return (
                "the data show separation, so the loss falls for ever as unpenalised coefficients "
                f"grow and no minimiser exists. {remedy}, or drop the columns that separate"
            )
        norms = np.linalg.norm(np.column_stack([X, y]), axis=0)
        slopes = loss.derivative(y, X @ fits.coef[0, t])
    if not (
        np.isfinite(norms).all()
        and np.isfinite(slopes).all()
        and (norms[:-1][X.any(0)] > 1e-140).all()
    ):
        return "the arithmetic overflows or underflows. Rescale X and y towards 1"
    figure = "" if fits.residual is None else f" (residual {fits.residual[0, t]:.1e})"
    return (
        f"the solver stopped short of the optimality conditions{figure}. Drop columns that are "
        "nearly collinear, rescale the data, or raise λ"
    )
