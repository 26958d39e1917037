"""The limiting probability of an event of the path, such as a zero."""

from collections.abc import Callable
from typing import Unpack

import numpy as np

from rootn.arguments import Array, Mask, number
from rootn.checks import rules
from rootn.checks.path.experiment import Options, set_up_for_law
from rootn.checks.path.regime import limit_regime
from rootn.checks.rules.stopping import stoppable
from rootn.designs import Design
from rootn.designs.samplers import Sample
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence


@stoppable("path probability")
def check_path_probability(
    design: Design,
    *,
    event: Callable[[Array], Mask],
    probability: float,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that P(event(u_n)) tends to `probability`, to within `tolerance`.

    `event` takes paths u_n = √n(β̂_n − β) of shape (R, T, p), at rising t or on a grid of 17
    over an interval, and gives R booleans. A null coordinate at zero is exactly 0.
    """
    experiment = set_up_for_law(design, **options)

    def happens(sample: Sample) -> Array:
        u = experiment.fit(sample, experiment.points(17)[None])
        happened = np.asarray(event(u))
        if happened.shape != (len(u),) or happened.dtype != np.bool_:
            problem = (
                f"gave {happened.dtype} of shape {happened.shape} for paths of shape {u.shape}"
            )
            raise InvalidArgument("event", problem, "Return one boolean for each path")
        return np.where(np.isnan(u).any(axis=(1, 2)), np.nan, happened)

    evidence = rules.has_probability(
        "probability",
        experiment.replicate("event", happens),
        number("probability", probability, 0, 1, closed=True),
        tolerance=None if tolerance is None else number("tolerance", tolerance, 0, 1),
        regime=limit_regime(experiment),
    )
    return experiment.described(evidence)
