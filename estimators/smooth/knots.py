"""Exact lasso paths, as the knots of piecewise linear functions of λ."""

from dataclasses import dataclass

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import packed
from rootn.estimators.certificates.smooth import certify_knots
from rootn.estimators.data import Moments
from rootn.estimators.smooth.homotopy import follow_paths, interpolate

#: A path with more knots than this many for each coordinate is given up as uncertified.
_MOST_KNOTS = 64


@dataclass(frozen=True)
class Knots:
    """A batch of paths. One with fewer than K knots repeats its last."""

    at: Array  # (R, K), rising from 0
    coef: Array  # (R, K, p)
    certified: Mask  # (R,), for the whole path

    def evaluate(self, lambdas: Array) -> Array:
        """The paths, (R, T, p), at λ's of shape (R or 1, T) that rise along the second axis."""
        out = np.empty((max(len(self.at), len(lambdas)), lambdas.shape[1], self.coef.shape[2]))
        interpolate(packed(self.at), packed(self.coef), packed(lambdas), out)
        return out


def lasso_knots(
    moments: Moments, upto: float, penalised: Mask, drift: Array | None = None
) -> Knots:
    """The path of φ'Gφ − 2c'φ + λ(drift'φ + Σ_penalised |φ_j|) for λ from 0 to `upto`.

    Without a drift, G may be singular and `upto` infinite: the path then ends at its last knot.
    """
    gram, cross, penalised = packed(moments.gram), packed(moments.cross), penalised.copy()
    replications, p = max(len(gram), len(cross)), len(penalised)
    drift = np.zeros(p) if drift is None else packed(drift)
    room = 2 * p + 6
    while True:
        at, coef = np.empty((replications, room)), np.empty((replications, room, p))
        most = follow_paths(gram, cross, drift, penalised, upto, at, coef)
        if most <= room or room > _MOST_KNOTS * p:
            break
        room *= 2
    at, coef = packed(at[:, :most]), packed(coef[:, :most])
    return Knots(at, coef, certify_knots(moments, at, coef, penalised, drift))
