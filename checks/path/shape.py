"""Whether the estimator's path is continuous, and unique."""

from typing import Unpack

import numpy as np

from rootn.arguments import Array, number
from rootn.checks import rules
from rootn.checks.path.experiment import Options, PathExperiment, set_up
from rootn.checks.path.regime import limit_regime
from rootn.checks.rules.stopping import stoppable
from rootn.designs import Design
from rootn.designs.samplers import Sample
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence
from rootn.limits.interval import Interval

JUMP = 0.3
_CELLS, _HALVINGS = 16, 24
_SMALL_LADDER, _REPLICATIONS = (200, 400, 800), 64
_NUDGE = 1e-6


@stoppable("path continuity")
def check_path_continuity(
    design: Design, *, tolerance: float = JUMP, **options: Unpack[Options]
) -> Evidence:
    """Check that the chance of a jump of u_n beyond `tolerance` sd, in the interval, tends to 0."""
    experiment = _on_interval(design, options)
    return experiment.described(continuity(experiment, number("tolerance", tolerance)))


def continuity(experiment: PathExperiment, size: float = JUMP) -> Evidence:
    def jumps(sample: Sample) -> Array:
        largest = _largest_step(experiment, sample, size)
        return np.where(np.isnan(largest), np.nan, largest > size)

    return rules.has_probability(
        "continuous path",
        experiment.replicate("jump", jumps),
        0.0,
        statistic=f"P(jump > {size:g} sd)",
        regime=limit_regime(experiment),
        most=4096,
    )


@stoppable("path regularity")
def check_path_regularity(
    design: Design, *, tolerance: float = 1e-3, **options: Unpack[Options]
) -> Evidence:
    """Check that at finite n every path is continuous and unique, to `tolerance` sd.

    A minimiser is unique if tiny opposite linear terms in the objective leave it in one place.
    One sample with a jump, or with two minimisers, is a witness.
    """
    experiment = _on_interval(design, {"n": _SMALL_LADDER, **options})
    law, size = experiment.law, number("tolerance", tolerance)
    # No face of minimisers is level in a direction with such unrelated coordinates.
    nudge = _NUDGE * np.sqrt(np.diag(law.score_covariance) / (np.pi + np.arange(len(law.sd))))

    def faults(sample: Sample) -> Array:
        t = experiment.points(_CELLS + 1)[None]
        apart = experiment.fit(sample, t, nudge) - experiment.fit(sample, t, -nudge)
        widths = np.abs(apart / law.sd).max(axis=(1, 2))
        return np.column_stack([_largest_step(experiment, sample, size), widths])

    found, where = experiment.replicate("shape", faults).everywhere(_REPLICATIONS)
    parts = [
        rules.never_exceeds(name, values, size, where)
        for name, values in zip(
            ("largest jump", "distance between minimisers"), found.T, strict=True
        )
    ]
    return experiment.described(rules.all_of("continuous and unique path", parts))


def _on_interval(design: Design, options: Options) -> PathExperiment:
    experiment = set_up(design, **options)
    if not isinstance(experiment.t, Interval):
        raise InvalidArgument("t", "is a finite set", "Pass an Interval, such as Interval(0, 1)")
    return experiment


def _largest_step(experiment: PathExperiment, sample: Sample, size: float) -> Array:
    """Keep halving the cells of t over which the path moves most: only a jump outlasts that.

    The search stops once no step exceeds `size`.
    """
    grid = np.tile(experiment.points(_CELLS + 1), (len(sample.score), 1))
    # A point is its t followed by the path there, and a cell is its two ends.
    points = np.dstack([grid, experiment.fit(sample, grid) / experiment.law.sd])
    left, right, lost = points[:, :-1], points[:, 1:], np.zeros(len(grid))
    for _ in range(_HALVINGS):
        steps = np.abs(right - left)[..., 1:].max(axis=2)
        lost += 0 * steps.sum(axis=1)
        if not (wide := min(_CELLS, int((steps > size).sum(axis=1).max()))):
            break
        kept = np.sort(np.argsort(-steps, axis=1)[:, :wide])[..., None]
        left, right = np.take_along_axis(left, kept, 1), np.take_along_axis(right, kept, 1)
        t = (left[..., 0] + right[..., 0]) / 2
        middle = np.dstack([t, experiment.fit(sample, t) / experiment.law.sd])
        left, right = (
            np.stack(halves, axis=2).reshape(len(grid), 2 * wide, -1)
            for halves in ((left, middle), (middle, right))
        )
    largest: Array = steps.max(axis=1) + lost
    return largest
