"""Weak convergence head-on: the path's law against independent draws of the limit."""

from typing import Unpack

import numpy as np

from rootn.arguments import Array, number
from rootn.checks import rules
from rootn.checks.path.experiment import Options, set_up_for_law
from rootn.checks.path.limit import claimed_limit
from rootn.checks.path.pictures import with_marginals
from rootn.checks.path.pilot import first_rung
from rootn.checks.path.regime import limit_regime
from rootn.checks.path.weight import with_limit
from rootn.checks.rules.law import TOLERANCE
from rootn.checks.rules.stopping import stoppable
from rootn.designs import Design
from rootn.designs.samplers import Sample
from rootn.evidence import Evidence
from rootn.limits.law import LimitLaw

_GRID, _MARGINALS = 17, 3
_DRAW_BLOCKS, _DRAW_BLOCK = 16, 2048


@stoppable("path law")
def check_path_law(
    design: Design,
    *,
    limit: LimitLaw | None = None,
    tolerance: float = TOLERANCE,
    **options: Unpack[Options],
) -> Evidence:
    """Check the laws of the path's marginals, atoms at zero and functionals, with no coupling.

    Each must be within a KS distance `tolerance` of its law under `limit.sample`. This is far
    less sensitive than `check_path_limit`, but assumes nothing of how the limit arises.
    """
    experiment = set_up_for_law(design, **options)
    tolerance = number("tolerance", tolerance, 0, 1)
    law, limit = experiment.law, claimed_limit(experiment, limit)
    t, rng = experiment.points(_GRID), experiment.stream.child("limit").generator()

    def statistics(u: Array) -> Array:
        values = np.column_stack([value for value, _ in _functionals(law, t, u).values()])
        values[np.isnan(u).any(axis=(1, 2))] = np.nan
        return values

    def of_sample(sample: Sample) -> Array:
        return statistics(experiment.fit(sample, t[None]))

    draws = np.vstack([statistics(limit.sample(t, _DRAW_BLOCK, rng)) for _ in range(_DRAW_BLOCKS)])
    claimed = limit.sample(t, _DRAW_BLOCK, rng)
    scales = {name: scale for name, (_, scale) in _functionals(law, t, claimed).items()}
    evidence = rules.converges_in_law(
        "path law",
        experiment.replicate("law", of_sample),
        [rules.Reference.from_draws(k, v, scales[k]) for k, v in zip(scales, draws.T, strict=True)],
        tolerance=tolerance,
        regime=limit_regime(experiment),
        first=first_rung(experiment, limit, tolerance, options.get("n") is None),
    )
    evidence = with_marginals(experiment, evidence, t, claimed)
    evidence = with_limit(experiment, evidence, limit)
    return experiment.described(evidence, statistics=f"{len(scales)}, from {len(t)} values of t")


def _functionals(law: LimitLaw, t: Array, u: Array) -> dict[str, tuple[Array, float]]:
    """Each statistic's values on paths u of shape (R, T, p), and its scale."""
    found: dict[str, tuple[Array, float]] = {}
    marginals = np.unique(np.linspace(0, len(t) - 1, _MARGINALS).round().astype(int))
    for j, path in enumerate(np.ascontiguousarray(u.T)):
        name, sd, zero, size = law.labels[j], law.sd[j], path == 0, np.abs(path)
        for k in marginals:
            found[f"u[{name}] at t = {t[k]:.3g}"] = path[k], sd
            if law.nulls[j]:
                found[f"u[{name}] = 0 at t = {t[k]:.3g}"] = zero[k] * 1.0, 1.0
        if not law.limit_penalty.null.coordinatewise or law.cone:
            for other in np.flatnonzero(np.abs(law.target[:j]) == abs(law.target[j]))[-3:]:
                k, tie = marginals[len(marginals) // 2], f"|u[{name}]| = |u[{law.labels[other]}]|"
                same = size[k] == np.abs(u[:, k, other])
                found[f"{tie} at t = {t[k]:.3g}"] = same * 1.0, 1.0
        if len(t) > 1:
            found[f"the sup of |u[{name}]|"] = size.max(axis=0), sd
            found[f"the mean area of |u[{name}]|"] = size.mean(axis=0), sd
            found[f"the total variation of u[{name}]"] = (
                np.abs(np.diff(path, axis=0)).sum(axis=0),
                sd,
            )
            if law.nulls[j]:
                first = np.where(zero.any(axis=0), t[zero.argmax(axis=0)], 2 * t[-1])
                found[f"the first t with u[{name}] = 0"] = first, t[-1] - t[0]
    return found
