"""The one entry to every solver. Each is imported when it is first needed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module

from rootn.errors import Unsupported
from rootn.estimators.data import Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import Loss, Squared, TwoSlopes
from rootn.estimators.penalties import Penalty


class Uncertified(UserWarning):
    """Fits to a user's function that come from a search, and may not be global minima."""


def solve(problem: Problem) -> Fits:
    """Global minimisers at each λ. One that does not exist or was not reached is uncertified.

    Raises `Unsupported` for a loss and a penalty that no solver can certify together.
    """
    problem.vet()
    known = _in_known_form(problem)
    fits = _solver(_family(known))(known)
    problem.vet_fits(fits.coef)
    return fits


@cache
def _solver(family: str) -> Callable[[Problem], Fits]:
    solver: Callable[[Problem], Fits] = import_module(f"rootn.estimators.{family}").solve
    return solver


def _in_known_form(problem: Problem) -> Problem:
    """The same problem, with a user's functions replaced by built-in ones that equal them."""
    if type(problem.loss) is not Squared and (factor := problem.loss.squares):
        data = problem.data
        if isinstance(data, Rows):
            data = replace(data, weights=data.weights * factor)
        problem = replace(problem, data=data, loss=Squared())
    if (form := problem.penalty.form) is None or form[0] is problem.penalty:
        return problem
    return replace(problem, penalty=form[0], lambdas=problem.lambdas * form[1])


def is_searched(loss: Loss, penalty: Penalty) -> bool:
    """Whether no certificate covers this pair, for a reason that lies in a user's function."""
    return penalty.form is None or (
        loss.measured and not (loss.convex and loss.smooth and penalty.convex)
    )


def _family(problem: Problem) -> str:
    loss, penalty = problem.loss, problem.penalty
    if problem.constraints or not penalty.coordinatewise:
        return "proximal"
    if is_searched(loss, penalty):
        return "multistart"
    if not (loss.convex and penalty.convex):
        return "nonconvex"
    if isinstance(loss, TwoSlopes):
        return "quantile"
    if loss.smooth:
        return "smooth.solver"
    raise Unsupported(
        f"{loss} with {penalty} cannot be solved to a certificate: the loss has a corner and is "
        "not linear on each side of it. Use a loss with a continuous derivative, or a TwoSlopes."
    )
