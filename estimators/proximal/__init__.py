"""Certified fits with a penalty on the whole vector, or with constraints."""

from dataclasses import replace

import numpy as np

from rootn.arguments import Array, Mask
from rootn.errors import NotCertified, Unsupported
from rootn.estimators.data import Moments
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import Squared
from rootn.estimators.penalties import L1, Penalty
from rootn.estimators.penalties.pieces import Piece
from rootn.estimators.proximal.reweighted import column_weights, solve_reweighted
from rootn.estimators.solve import solve as solve_any


def solve(problem: Problem) -> Fits:
    loss, smooth = problem.loss, problem.loss.convex and problem.loss.smooth
    pieces, piloted = pieces_of(problem)
    weights = None if problem.constraints else column_weights(pieces, problem.penalised)
    if weights is not None and (not smooth or (len(weights) == 1 and np.isfinite(weights).all())):
        fits = solve_reweighted(problem, weights)
    elif smooth:
        from rootn.estimators.proximal.solver import solve_pieces  # numba is slow to import

        fits = solve_pieces(problem, pieces)
    else:
        what = "constraints" if problem.constraints else problem.penalty
        raise Unsupported(
            f"{loss} with {what} cannot be solved to a certificate, since that loss is not smooth "
            "and convex. Use one that is, such as Huber(), or else L1(weights=) and no constraints."
        )
    if piloted is not None:
        fits.reached &= piloted[:, None]
    return fits


def pieces_of(problem: Problem) -> tuple[list[Piece], Mask | None]:
    """The penalty's pieces on these data, and which replications have the pilot it needs."""
    penalty, p = problem.penalty, int(np.count_nonzero(problem.penalised))
    if not p:
        return [], None
    if not penalty.convex or penalty.form is None:
        raise Unsupported(
            f"{penalty} with constraints cannot be solved to a certificate. Use a bundled convex "
            "penalty, or a VectorPenalty of your own."
        )
    pieces = penalty.pieces(p)
    if not any(piece.adapts for piece in pieces):
        return pieces, None
    pilot = solve_any(pilot_problem(problem))
    coef = np.where(pilot.reached, pilot.coef[:, 0, problem.penalised], 1.0)
    return [piece.piloted(coef) for piece in pieces], pilot.reached[:, 0]


def pilot_problem(problem: Problem) -> Problem:
    return replace(problem, penalty=L1(), lambdas=np.zeros((1, 1)), constraints=None)


def proximal_map(penalty: Penalty, z: Array, lam: Array) -> Array:
    """The minimisers of ½‖φ − z‖² + λ·J(φ), along the last axis of z."""
    z = np.asarray(z, np.float64)
    p = z.shape[-1]
    lambdas = np.broadcast_to(np.asarray(lam, np.float64), (*z.shape[:-1], 1)).reshape(-1, 1)
    data = Moments(np.eye(p)[None] / 2, z.reshape(-1, p) / 2)
    fits = solve(Problem(data, Squared(), penalty, lambdas, np.ones(p, np.bool_)))
    if not fits.certified.all():
        raise NotCertified(f"The proximal map of {penalty} was not found.")
    return fits.coef.reshape(z.shape)
