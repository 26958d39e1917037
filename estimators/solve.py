"""The one entry to every solver. Each is imported, and so compiled, when it is first needed."""

from importlib import import_module

from rootn.errors import Unsupported
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import TwoSlopes


def solve(problem: Problem) -> Fits:
    """Global minimisers at each λ. One that does not exist or was not reached is uncertified.

    Raises `Unsupported` for a loss and a penalty that no solver can certify together.
    """
    fits: Fits = import_module(f"rootn.estimators.{_family(problem)}").solve(problem)
    return fits


def _family(problem: Problem) -> str:
    loss, penalty = problem.loss, problem.penalty
    if not (loss.convex and penalty.convex):
        return "nonconvex"
    if isinstance(loss, TwoSlopes):
        return "quantile"
    if loss.smooth:
        return "smooth"
    raise Unsupported(
        f"{loss} with {penalty} cannot be solved to a certificate: the loss has a corner and is "
        "not linear on each side of it. Use a loss with a continuous derivative, or a TwoSlopes."
    )
