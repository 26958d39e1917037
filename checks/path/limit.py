"""Functional weak convergence, by coupling the estimator to its limit."""

from dataclasses import replace
from itertools import combinations
from typing import Unpack

import numpy as np
from scipy.special import chdtrc, ndtr

from rootn.arguments import instance, number
from rootn.checks import rules
from rootn.checks.engine.experiment import LOW, TOP, Replications
from rootn.checks.path.coupling import ERROR, LOWER, UPPER, coupling
from rootn.checks.path.defaults import has_short_ladder
from rootn.checks.path.experiment import Options, PathExperiment, set_up
from rootn.checks.path.pictures import with_coupling
from rootn.checks.path.pilot import piloted
from rootn.checks.path.regime import limit_regime, remainder_rate, score_regime
from rootn.checks.path.shape import continuity
from rootn.checks.path.weight import with_limit
from rootn.checks.rules.law import TOLERANCE
from rootn.checks.rules.stopping import stoppable
from rootn.checks.rules.vanishing import EXPENSIVE_SIZES, SIZES
from rootn.designs import Design
from rootn.designs.design import Independent
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence, Verdict
from rootn.limits.interval import Interval
from rootn.limits.law import LimitLaw
from rootn.limits.matrices import relative_eigenvalues

COVARIANCE_TOLERANCE = 0.005
#: No sample gives Σ to that tolerance. A claim of the design's own Σ needs it only this well.
_OWN_ERROR = 0.1
#: So many scores show a variance that is half or twice what it should be.
_FEW = 256


@stoppable("path limit")
def check_path_limit(
    design: Design,
    *,
    limit: LimitLaw | None = None,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> Evidence:
    """Check that √n(β̂_n − β) converges weakly to `limit`, uniformly over t.

    That follows from three statements, and each is checked: the path is within `tolerance` sd
    of the limit path driven by its own sample's score; that score is normal; and the claimed Σ
    is its covariance. `limit` is by default the design's own `limit_law`.
    """
    experiment = set_up(design, **options)
    limit = _on_our_scale(claimed_limit(experiment, limit), experiment.law)
    tolerance = None if tolerance is None else number("tolerance", tolerance)
    t = experiment.t
    if isinstance(t, Interval) and t.high > limit.unique_up_to():
        parts = [_jumping(experiment, limit), _covariance(experiment, limit)]
    else:
        experiment, tolerance = piloted(experiment, limit, tolerance, options.get("n") is None)
        parts = [coupled(experiment, limit, tolerance)[0], _covariance(experiment, limit)]
        if needs_score(experiment, parts):
            parts.insert(1, normal_score(experiment))
    evidence = with_limit(experiment, rules.all_of("path limit", parts), limit)
    return experiment.described(replace(evidence, detectable=parts[0].detectable))


@stoppable("path remainder")
def check_path_remainder(design: Design, *, rate: float, **options: Unpack[Options]) -> Evidence:
    """Check that the coupled distance of `check_path_limit` is of exact order n^-rate."""
    experiment, rate = set_up(design, **options), number("rate", rate)
    strict = options.get("n") is None and not np.isclose(rate, remainder_rate(experiment))
    population = experiment.population
    # At the foot of a short ladder, higher terms can make an unexpected rate look right. A sampled
    # Γ bears no larger n.
    higher = tuple(4 * n for n in experiment.ladder)
    exact = has_short_ladder(population) and not population.target_noise.any()
    if strict and exact and higher[TOP] <= experiment.sampler.largest_n:
        experiment = replace(experiment, ladder=higher)
    runs = experiment.replicate("coupling", coupling(experiment, experiment.law).figures)
    evidence = rules.keeps_size(
        f"coupled distance of order n^-{rate:.3g}",
        runs.view(lambda figures: figures[:, LOWER]).times(rate),
        statistic=f"n^{rate:.3g} × distance, sd",
        pro_rata=strict,
        regime=limit_regime(experiment, coupled=True),
    )
    return experiment.described(evidence)


def claimed_limit(experiment: PathExperiment, limit: LimitLaw | None) -> LimitLaw:
    if limit is None:
        return experiment.law
    instance("limit", limit, LimitLaw, "rootn.limit_law(design, ...)")
    if (p := len(limit.target)) != (wanted := len(experiment.law.target)):
        remedy = f"Pass a law with {wanted}, made with the same intercept="
        raise InvalidArgument("limit", f"has {p} coordinates", remedy)
    return limit


def _on_our_scale(limit: LimitLaw, own: LimitLaw) -> LimitLaw:
    """The same law, with its contrast multiplied to match the scale of the sample's score."""
    if np.array_equal(limit.hessian, own.hessian):
        return limit
    factor = np.exp(-np.log(relative_eigenvalues(limit.hessian, own.hessian)).mean())
    return limit.replace(
        hessian=factor * limit.hessian,
        score_covariance=factor**2 * limit.score_covariance,
        penalty_scale=factor * limit.penalty_scale,
    )


def _unseen(experiment: PathExperiment, tolerance: float) -> tuple[str, ...]:
    """One t serves every column, so it may barely reach those in large units."""
    law = experiment.law
    moves = np.abs(np.linalg.inv(law.hessian) * law.drift) * experiment.points(2)[-1]
    faint = (law.drift != 0) & ((moves / law.sd[:, None]).max(axis=0) < tolerance)
    columns = ", ".join(np.array(law.labels)[faint])
    note = f"The penalty on [{columns}] moves the path by less than the tolerance, and is untested."
    return (f"{note} Standardise the columns, or raise t.",) * bool(columns)


def coupled(
    experiment: PathExperiment, limit: LimitLaw, tolerance: float, sharp: bool = True
) -> tuple[Evidence, Replications]:
    """Whether the path is the limit's function of its score, and the sup errors of those fits.

    Where fits are cheap, a `sharp` check allows 1% of the distances beyond the tolerance.
    """
    figures, coverage, _ = coupling(experiment, limit, tolerance)
    runs, error = experiment.replicate("coupling", figures), experiment.path_error
    sharp = sharp and experiment.sampler.constant_cost and not experiment.searched
    if error > tolerance / 2:  # No simulation could then decide.
        reason = f"{experiment.population.mean.method} gives the limit path only to {error:.2g} sd"
        reason += f": pass tolerance={2.5 * error:.2g}"
        evidence = Evidence(
            check="coupled distance", verdict=Verdict.UNDECIDED, reason=reason, tolerance=tolerance
        )
    else:
        evidence = rules.vanishes(
            "coupled distance",
            runs.view(lambda figures: figures[:, [LOWER, UPPER]]),
            tolerance=tolerance,
            allowed=0.01 if sharp else 0.05,
            rounding=experiment.rounding(experiment.ladder[-1]) + error,
            regime=limit_regime(experiment, tolerance, coupled=True),
            sizes=SIZES if sharp else EXPENSIVE_SIZES,
        )
        seen = evidence.rungs[-1].high
        if evidence.reason.endswith("raise n") and not sharp and tolerance < seen < np.inf:
            reason = f"{evidence.reason}, or pass tolerance={1.5 * seen:.2g} for a coarser check"
            evidence = replace(evidence, reason=reason)
    if evidence.verdict is Verdict.FAILS:
        reason = f"{evidence.reason}: the path is not this function of the score"
        evidence = replace(evidence, reason=reason)
    notes = evidence.notes + _unseen(experiment, tolerance)
    evidence = replace(evidence, facts={"sup over t": coverage}, notes=notes)
    evidence = with_coupling(experiment, evidence, limit, lambda sample: figures(sample)[:, LOWER])
    return evidence, runs.view(lambda figures: figures[:, ERROR])


def _jumping(experiment: PathExperiment, limit: LimitLaw) -> Evidence:
    """A path that jumps at a random t has no weak limit in sup norm, however well it couples."""
    evidence = continuity(experiment)
    if evidence.verdict is Verdict.FAILS:
        return evidence
    reason = f"the limit can jump beyond t = {limit.unique_up_to():.3g}: pass finitely many t"
    return replace(evidence, verdict=Verdict.UNDECIDED, reason=reason)


def needs_score(experiment: PathExperiment, parts: list[Evidence]) -> bool:
    """Whether the score's law, which takes the most replications, can still change the verdict.

    Beside a distance that is undecided it could only fail, and where a row's law is known the
    central limit theorem says that it will not.
    """
    if any(part.verdict is Verdict.FAILS for part in parts):
        return False
    design = experiment.population.design
    return bool(parts[0]) or experiment.sampler.constant_cost or design.marginal is None


def normal_score(experiment: PathExperiment) -> Evidence:
    """By a theorem, or else along each axis of the whitened score and between pairs of axes."""
    p, sampler = len(experiment.law.target), experiment.sampler
    axes, names = np.eye(p), [f"score[{label}]" for label in experiment.law.labels]
    directions = dict(zip(names, axes, strict=True))
    for i, j in combinations(range(p), 2):
        if j - i <= 4:
            directions[f"{names[i]} + {names[j]}"] = (axes[i] + axes[j]) / np.sqrt(2)
            directions[f"{names[i]} − {names[j]}"] = (axes[i] - axes[j]) / np.sqrt(2)
    whiten = np.linalg.inv(np.linalg.cholesky(experiment.law.score_covariance))
    project = (np.array(list(directions.values())) @ whiten).T
    led_in = replace(experiment, ladder=sampler.led_in(experiment.ladder))
    cheap = led_in.ladder == experiment.ladder and (sampler.constant_cost or sampler.local)
    runs = led_in.replicate("score", lambda sample: sample.score @ project)
    if (bound := _berry_esseen(experiment)) <= TOLERANCE and _has_unit_variances(runs):
        return Evidence(
            check="normal score",
            verdict=Verdict.HOLDS,
            reason=f"by the Berry–Esseen theorem, it is within {bound:.2g} of normal in every "
            f"direction at n = {experiment.ladder[-1]:.3g}",
            tolerance=TOLERANCE,
            detectable=f"a distribution function off by {TOLERANCE:g}",
        )
    return rules.converges_in_law(
        "normal score",
        runs,
        [rules.Reference(name, ndtr, 1.0) for name in directions],
        regime=score_regime(experiment),
        # A sum of independent terms comes no further from normal as it grows.
        first=TOP if cheap else LOW,
    )


def _has_unit_variances(runs: Replications) -> bool:
    """The theorem takes Σ on trust, so any doubt in a few cheap draws calls for the whole test."""
    squares = np.sum(runs.at(LOW, _FEW) ** 2, axis=0)
    above = chdtrc(_FEW, squares)
    return bool(np.minimum(above, 1 - above).min() > 1e-3 / len(squares))


def _berry_esseen(experiment: PathExperiment) -> float:
    """A bound on the score's KS distance at the top rung, which needs no third moment.

    It is 1.87·E[Z² min(1, |Z|/√n)] (Korolev and Dorofeyeva, 2017).
    """
    population, n = experiment.population, experiment.ladder[-1]
    design = population.design
    if not isinstance(design, Independent):
        return np.inf
    share = population.mean.lindeberg(population.target, population.score_covariance, n)
    if design.columns.fixed or np.any(population.mean_score):
        share *= 8  # Taking away a mean at most doubles a score.
    return 1.87 * share + population.covariance_error


def _covariance(experiment: PathExperiment, limit: LimitLaw) -> Evidence:
    ratios = relative_eigenvalues(experiment.law.score_covariance, limit.score_covariance)
    error = experiment.population.covariance_error
    evidence = rules.never_exceeds(
        "score covariance",
        np.abs(ratios - 1),
        COVARIANCE_TOLERANCE,
        lambda index: f"the eigenvalue {ratios[index]:.6g} of the claimed Σ⁻¹ times the design's Σ",
        rounding=error,
        detectable=f"a variance off by {COVARIANCE_TOLERANCE + 2 * error:.2%}",
    )
    if evidence.verdict is not Verdict.HOLDS or error <= COVARIANCE_TOLERANCE:
        return evidence
    reason = f"{experiment.population.mean.method} gives the design's Σ only to {error:.1%}"
    own = np.array_equal(limit.score_covariance, experiment.law.score_covariance)
    if own and experiment.population.target_noise.any() and error <= _OWN_ERROR:
        return replace(evidence, reason=f"the claimed Σ is the design's own; {reason}")
    return replace(evidence, verdict=Verdict.UNDECIDED, reason=reason)
