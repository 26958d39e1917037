"""An audit's figures as a table by column name."""

from contextlib import suppress
from itertools import compress

import numpy as np

from rootn.arguments import Array
from rootn.checks.audit.rows import written
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.rules import Reference
from rootn.errors import RootnError
from rootn.evidence import COLUMNS, Table
from rootn.limits.matrices import is_definite
from rootn.limits.minimum import Minimum
from rootn.text import listed

_DRAWS, _FITS, _SEARCHED_FITS = 8192, 1024, 256
#: The 95th percentile of √m times the KS distance of m draws from their own law.
_BY_CHANCE = 1.36
#: A KS distance this far beyond chance is worth a warning.
_POOR = 0.1


def by_column(minimum: Minimum, experiment: PathExperiment | None) -> Table:
    """Each coordinate's target and, where there is a limit, its law at a middling t."""
    if minimum.trouble or np.isnan(minimum.target).any():
        return Table(COLUMNS, (), ())
    p = len(minimum.target)
    cells = {
        "column": list(minimum.names) or [f"β[{j}]" for j in range(p)],
        "target": [written(beta, 6) for beta in minimum.target],
    }
    notes = []
    if is_definite(minimum.hessian) and is_definite(minimum.score_covariance):
        half = np.linalg.solve(minimum.hessian, np.linalg.cholesky(minimum.score_covariance))
        cells["sd, no penalty"] = [written(sd, 6) for sd in np.linalg.norm(half, axis=1)]
        notes.append("Each sd and bias is that of √n × error: divide by √n for a sample of size n.")
    if experiment:
        t = (grid := experiment.points(3))[[len(grid) // 2]]
        draws = experiment.law.sample(t, _DRAWS, experiment.stream.child("columns").generator())
        if t[0] > 0:
            cells |= _limit(experiment, draws[:, 0])
            notes.append(f"The limit is that at t = {t[0]:.3g}, from {_DRAWS:,} draws.")
        if "y" in (recipe := minimum.design.recipe):
            with suppress(RootnError):  # So few rows may leave the estimator undefined.
                n, fits = len(recipe["y"]), _at_own_size(experiment, len(recipe["y"]), t)
                distances = [
                    Reference.from_draws("", limit, sd).distance(own)
                    for limit, own, sd in zip(draws[:, 0].T, fits.T, experiment.law.sd, strict=True)
                ]
                cells[f"distance at n = {n:,}"] = [f"{distance:.2f}" for distance in distances]
                chance = _BY_CHANCE * (1 / len(fits) + 1 / _DRAWS) ** 0.5
                notes.append(
                    f"The distance is the KS distance of {len(fits):,} fits from the limit, at the "
                    f"table's own n. Chance alone gives up to {chance:.2f}."
                )
                if poor := list(compress(cells["column"], np.array(distances) > chance + _POOR)):
                    names = listed(map(repr, poor))
                    notes.append(f"At this n, the limit is a poor guide to {names}.")
                if lost := int(np.isinf(fits).any(axis=1).sum()):
                    notes.append(
                        f"{lost:,} of the fits gave no value, and count as infinitely far."
                    )
    return Table(COLUMNS, tuple(cells), tuple(zip(*cells.values(), strict=True)), " ".join(notes))


def _limit(experiment: PathExperiment, draws: Array) -> dict[str, list[str]]:
    """The bias is shown to a tenth of the sd's leading digit, which is all that the draws give."""
    law = experiment.law
    places = np.maximum(1 - np.floor(np.log10(law.sd)), 0).astype(int)
    zero = (draws == 0).mean(axis=0) * (law.target == 0)
    return {
        "limit sd": [written(sd, 3) for sd in draws.std(axis=0)],
        "bias": [f"{bias:z.{k}f}" for bias, k in zip(draws.mean(axis=0), places, strict=True)],
        "chance of 0": [f"{share:.2f}" for share in zero],
    }


@np.errstate(all="ignore")
def _at_own_size(experiment: PathExperiment, n: int, t: Array) -> Array:
    sampler, rng = experiment.sampler, experiment.stream.child("own n").generator()
    count = experiment.affordable(n, _SEARCHED_FITS if experiment.searched else _FITS)
    block = min(experiment.block(n), count)
    fits = [experiment.fit(sampler.draw(n, block, rng), t[None]) for _ in range(count // block)]
    u = np.concatenate(fits)[:, 0]
    return np.where(np.isnan(u), np.inf, u)
