"""Every test of optimality. None shares code with the solver that it checks."""

from rootn.arguments import Array
from rootn.errors import Unsupported
from rootn.estimators.fits import Fits, Problem


def certify(problem: Problem, coef: Array) -> Fits:
    """Judge any fits, of shape (R, T, p), as minimisers of a smooth convex problem."""
    from rootn.estimators.certificates import smooth  # numba is slow to import

    problem.vet()
    problem.vet_fits(coef)
    if not (problem.loss.convex and problem.loss.smooth):
        raise Unsupported(f"{problem.loss} is not smooth and convex, as this certificate needs.")
    if problem.constraints or not problem.penalty.coordinatewise:
        from rootn.estimators.proximal.solver import certify_any

        return certify_any(problem, coef)
    return smooth.certify(problem, coef)
