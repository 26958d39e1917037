"""Exact lasso paths, as the knots of piecewise linear functions of λ."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import packed
from rootn.estimators.certificates.smooth import certify_knots
from rootn.estimators.data import Moments
from rootn.estimators.smooth.homotopy import follow_paths, interpolate

#: A path with more knots than this many for each coordinate is given up as uncertified.
_MOST_KNOTS = 64
#: From this many coordinates with no kink on, it pays to solve for them once and for all.
_WORTH_PROFILING = 8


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
    moments: Moments,
    upto: float,
    penalised: Mask,
    drift: Array | None = None,
    signs: Array | float = 0.0,
) -> Knots:
    """The path of φ'Gφ − 2c'φ + λ(drift'φ + Σ_penalised |φ_j|) for λ from 0 to `upto`.

    Without a drift, G may be singular and `upto` infinite: the path then ends at its last knot.
    `signs` is ±1 where a coordinate is likely to keep that sign, and changes only the time taken.
    """
    gram, cross, penalised = packed(moments.gram), packed(moments.cross), penalised.copy()
    drift = np.zeros(len(penalised)) if drift is None else packed(drift)

    def judged(at: Array, coef: Array) -> Knots:
        return Knots(at, coef, certify_knots(moments, at, coef, penalised, drift))

    kinked = penalised & (signs == 0)
    if np.count_nonzero(~kinked) >= _WORTH_PROFILING and upto < np.inf:
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            knots = judged(*_profiled(gram, cross, upto, kinked, drift + signs * penalised))
            if knots.certified.all():
                return knots
    return judged(*_followed(gram, cross, upto, penalised, drift[None]))


def _followed(
    gram: Array, cross: Array, upto: float, penalised: Mask, drifts: Array
) -> tuple[Array, Array]:
    replications, p = max(len(gram), len(cross)), len(penalised)
    room = 2 * p + 6
    while True:
        at, coef = np.empty((replications, room)), np.empty((replications, room, p))
        most = follow_paths(gram, cross, drifts, penalised, upto, at, coef)
        if most <= room or room > _MOST_KNOTS * p:
            return packed(at[:, :most]), packed(coef[:, :most])
        room *= 2


def _profiled(
    gram: Array, cross: Array, upto: float, kinked: Mask, drift: Array
) -> tuple[Array, Array]:
    """The path of the `kinked` coordinates alone, of which the others are a linear function."""
    free, kept = np.flatnonzero(~kinked), np.flatnonzero(kinked)
    rows = gram.take(free, axis=1)
    inverse, across = np.linalg.inv(rows.take(free, axis=2)), rows.take(kept, axis=2)
    follow, alone, pushed = inverse @ across, cross[:, None, free] @ inverse, inverse @ drift[free]
    grams = gram.take(kept, axis=1).take(kept, axis=2) - across.mT @ follow
    crosses, drifts = cross[:, kept] - (alone @ across)[:, 0], drift[kept] - drift[free] @ follow
    at, own = _followed(packed(grams), packed(crosses), upto, kinked[kept], packed(drifts))
    others = alone - at[..., None] * pushed[:, None] / 2 - own @ follow.mT
    return at, np.concatenate([others, own], axis=2).take(np.argsort(np.r_[free, kept]), axis=2)
