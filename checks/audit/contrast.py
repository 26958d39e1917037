"""The conditions on the contrast: Assumptions 3 and 4, and Pollard's P-1 to P-4."""

from dataclasses import replace

import numpy as np

from rootn.arguments import EPS, Array
from rootn.checks.audit.rows import fails, holds, undecided, written
from rootn.checks.rules.base import STUCK
from rootn.estimators.losses import follows_residual
from rootn.evidence import Evidence
from rootn.limits.integrals import Integrals
from rootn.limits.matrices import is_definite, relative_eigenvalues, relative_gap
from rootn.limits.minimum import Minimum, tail_share
from rootn.limits.pilot import RADIUS, STARTS, Pilot
from rootn.limits.target import NotFound

_REMAINDER_ROWS = 2**16
_REMAINDER_STEPS = np.array([1e-1, 1e-2, 1e-3])


def contrast_conditions(minimum: Minimum) -> list[Evidence]:
    convexity, independence = replace(_convexity(minimum), needed=False), _independence(minimum)
    if minimum.trouble:
        rest = [undecided(key, "there is no target to test it at") for key in ("P-2", "P-3", "P-4")]
        lost = undecided("assumption-3", f"the {minimum.trouble}")
        if not isinstance(minimum.trouble, NotFound):
            lost = fails("assumption-3", "the mean contrast has no minimum", lost.reason)
        if tail_share(minimum.design, minimum.contrast, 2) == np.inf:
            rest[1] = _score(minimum)
        return [lost, convexity, independence, *rest]
    curvature = _curvature(minimum)
    separation = _separation(minimum, bool(convexity), bool(curvature))
    pollard = independence, curvature, _score(minimum), _differentiability(minimum)
    return [separation, convexity, *pollard]


def _separation(minimum: Minimum, convex: bool, curved: bool) -> Evidence:
    """An integrable envelope gives the uniform law of large numbers on a compact set."""
    key = "assumption-3"
    box = f"{written(minimum.target)} ± {written(RADIUS * minimum.contrast.scale, 2)}"
    facts = {"compact set": box}
    if minimum.rivals:
        both = " and ".join(map(written, (minimum.target, *minimum.rivals)))
        witness = f"the mean contrast is as low at each of {both}"
        return replace(
            fails(key, "the minimum is not unique", witness, **facts), notes=minimum.notes
        )
    if not curved and (level := _level_move(minimum)):
        return fails(key, "the minimum is not unique", level, **facts)
    if not curved and minimum.mean.exact and not isinstance(minimum.mean, Integrals):
        return undecided(key, "it rises along each axis, but has no curvature", **facts)
    found = "it is convex" if convex else f"a search from {STARTS} starts found no rival"
    return holds(key, f"the contrast has a mean, it rises around β, and {found}", **facts)


def _level_move(minimum: Minimum) -> str:
    """A move that does not raise the mean contrast."""
    mean, target, step = minimum.mean, minimum.target, minimum.mean.steps[0]
    if isinstance(mean, Integrals):  # It is exact along the signal only.
        near, far = (
            np.array([np.abs(mean.secant(target, length, side)).max() for side in (-1, 1)])
            for length in (step, 1)
        )
        # Centred columns move some rows each way, so that one side's slope is enough.
        centre = mean.nodes.average(np.ones(len(mean.weights)))
        centred = np.all(centre**2 < 1e-18 * np.diag(mean.nodes.gram()))
        flat = (all if centred else any)(near <= 1e-12 * far)
        return f"its slope is still 0 after η moves by {step:g} scales" * flat
    moves, size = np.diag(step * mean.contrast.scale), mean.weights @ np.abs(mean.values(target))
    for move in (*moves, *-moves):
        if mean.rise(target + move, target) <= 1e-13 * size:
            return f"the mean contrast is as low at {written(target + move, 6)}"
    return ""


@np.errstate(all="ignore")
def _convexity(minimum: Minimum) -> Evidence:
    """Row by row, on long and short chords of the compact set."""
    pilot = minimum.pilot
    points = pilot.box(pilot.contrast.start)
    chords = [
        (a, a + share * (b - a))
        for share in (1, 0.1)
        for a, b in zip(points, points[::-1], strict=True)
    ]
    for a, b in chords:
        first, middle, last = map(pilot.values, (a, (a + b) / 2, b))
        excess = middle - (first + last) / 2
        rounding = 1e-9 * (np.abs(first) + np.abs(last) + np.median(np.abs(first)))
        if (above := np.isfinite(excess) & (excess > rounding)).any():
            i = int(np.argmax(np.where(above, excess, 0)))
            witness = (
                f"at x = {written(pilot.X[i])}, y = {pilot.y[i]:.4g} it lies {excess[i]:.3g} above "
                f"the middle of its chord from {written(a)} to {written(b)}"
            )
            return fails("assumption-4", "the contrast is not convex", witness)
    if minimum.loss is not None and not minimum.loss.convex:
        witness = "its slope in η falls somewhere beyond the compact set"
        return fails("assumption-4", "the loss is not convex", witness)
    reason = f"it lies below all {len(chords)} chords tried, at each of {len(pilot.y)} rows"
    return holds("assumption-4", reason)


def _independence(minimum: Minimum) -> Evidence:
    design = minimum.design
    if design.memory > 1:
        return replace(_dependence(minimum), needed=False)
    if design.marginal is None:
        reason = "a sampler cannot show that its rows are independent"
        return replace(undecided("P-1", reason), assumed=True)
    if design.marginal.columns.fixed:
        reason = "rows are independent but differ in law; Lindeberg's theorem stands in"
        return replace(fails("P-1", reason, "the design is fixed"), needed=False)
    if design.beta is None:
        reason = "a table cannot show that its rows were drawn independently"
        return replace(undecided("P-1", reason), assumed=True)
    return holds("P-1", "the design draws each row independently")


def _dependence(minimum: Minimum) -> Evidence:
    """The argument needs of the rows only a law of large numbers, and a normal score."""
    reason = "rows are dependent; the same limit holds with the long-run Σ in place of one row's"
    witness = f"as many as {minimum.design.memory:.3g} rows are worth one independent row"
    if not is_definite(total := minimum.score_covariance):
        return fails("P-1", "rows are dependent; any limit has the long-run Σ", witness)
    own = minimum.mean.covariance(minimum.target)
    least, *_, most = np.repeat(relative_eigenvalues(total, own), 2)
    if max(1 - least, most - 1) <= minimum.covariance_error + 1e-6:
        reason += ", and here the two agree, as they do for a martingale"
    else:
        ratios = dict.fromkeys(f"{ratio:.3g}" for ratio in (least, most))
        reason += f", and its variances are {' to '.join(ratios)} times as large"
    matrices = {"long-run Σ": written(total, 6), "one row's Σ": written(own, 6)}
    return fails("P-1", reason, witness, **matrices)


def _clear_of_kinks(minimum: Minimum) -> bool:
    mean, doubt = minimum.mean, minimum.target_doubt + 1e3 * EPS * np.abs(minimum.target)
    return isinstance(mean, Integrals) and mean.clear_of_kinks(minimum.target, doubt)


def _zoom(minimum: Minimum) -> float:
    """What to multiply steps by, where Γ shows only over shorter ones.

    That is so beside a pole of the density, and where y is in units far larger than a loss's bend.
    """
    mean, contrast, clear = minimum.mean, minimum.contrast, _clear_of_kinks(minimum)
    # Within the target's error a kink would seem to be passed, so there it bounds the steps.
    least = contrast.blur if clear else np.max(minimum.target_error / contrast.scale)
    for zoom in (1, 1e-3, 1e-6, 1e-9)[: 3 + clear] * isinstance(mean, Integrals):
        steps = zoom * np.array(mean.steps[1:])
        if 100 * least > steps[-1]:
            break
        far, *rest = (mean.secant(minimum.target, h, side) for h in steps for side in (-1, 1))
        if all(relative_gap(near, far) < 0.01 for near in rest):
            return zoom
    return 1.0


def _curvature(minimum: Minimum) -> Evidence:
    """Γ over shrinking steps, on both sides of β, must settle on one definite matrix."""
    key, steps = "P-2", _zoom(minimum) * np.array(minimum.mean.steps)
    seen = [[minimum.mean.secant(minimum.target, step, side) for step in steps] for side in (-1, 1)]
    facts = {"Γ": written(minimum.hessian, 6)}
    if minimum.unsettled:
        return undecided(key, minimum.unsettled, **facts)
    if not np.isfinite(seen).all():
        return undecided(key, f"the contrast is not finite {steps[0]:g} scales from β", **facts)
    # Where quadrature cannot resolve short steps, the longer ones carry a bias of their own.
    tolerance = max(0.01, 2 * steps[-1])
    for far, middle, near in seen:
        if all(map(is_definite, (far, middle, near))):
            first, last = _log_ratio(middle, far), _log_ratio(near, middle)
            if abs(last) > max(2 * tolerance, STUCK * abs(first)):
                power = 2 + last / np.log(steps[-1] / steps[-2])
                if power < 2 and _clear_of_kinks(minimum):
                    return undecided(key, "the loss bends over too short a range of y", **facts)
                witness = f"M(β + v) − M(β) grows as ‖v‖^{power:.2f}, not as ‖v‖²"
                return fails(
                    key, f"Γ is {'singular' if power > 2 else 'infinite'}", witness, **facts
                )
        elif not (is_definite(near) and is_definite(minimum.hessian)):
            values = written(np.linalg.eigvalsh(np.nan_to_num(near)))
            witness = f"over {steps[-1]:g} scales, second differences have eigenvalues {values}"
            return fails(key, "the mean contrast has no curvature at β", witness, **facts)
    gap = max(relative_gap(side[-1], minimum.hessian) for side in seen)
    if gap <= tolerance:
        reason = f"second differences over {steps[-1]:g} scales are within {gap:.1g} of Γ"
        return holds(key, reason, **facts, error=f"{minimum.hessian_error:.1g}, relative")
    lopsided = [relative_gap(left, right) for left, right in zip(*seen, strict=True)]
    if lopsided[-1] > max(2 * tolerance, STUCK * lopsided[0]):
        witness = f"Γ is {written(seen[0][-1])} on one side and {written(seen[1][-1])} on the other"
        return fails(key, "the mean contrast has no second derivative at β", witness)
    reason = f"second differences over {steps[-1]:g} scales are still {gap:.2g} from Γ"
    return undecided(key, reason, **facts)


def _log_ratio(matrix: Array, reference: Array) -> float:
    """The logarithm of the relative eigenvalue that is furthest from 1."""
    logs = np.log(relative_eigenvalues(matrix, reference))
    return float(logs[np.abs(logs).argmax()])


def _score(minimum: Minimum) -> Evidence:
    key, covariance = "P-3", minimum.score_covariance
    if not np.isfinite(covariance).all():
        witness = "in the noise's tail, ‖Δ‖² grows at least as fast as its probability falls"
        return fails(key, "the score has infinite variance", witness)
    facts = {"Σ": written(covariance, 6)}
    if minimum.unsettled:
        return undecided(key, f"{minimum.unsettled}, so Σ may be infinite", **facts)
    if not covariance.any():
        return holds(key, "the score is 0 almost surely, so it says nothing of the limit", **facts)
    mean = minimum.mean.slope(minimum.target) - minimum.mean_score
    sd = np.sqrt(np.diag(covariance))
    off = float(np.max(np.abs(mean) / np.where(sd > 0, sd, 1.0)))
    doubt = np.abs(np.nan_to_num(minimum.hessian)) @ (minimum.target_error + minimum.target_noise)
    if np.any(np.abs(mean) > 1e-6 * sd + 10 * doubt):
        return fails(key, "the score's mean is not 0", f"PΔ = {written(mean)} at β", **facts)
    centre = "the force of the constraints" if np.any(minimum.mean_score) else "0"
    return holds(key, f"Σ is finite, and PΔ is within {off:.1g} sd of {centre}", **facts)


def _differentiability(minimum: Minimum) -> Evidence:
    """ν_n r has variance E r², which must tend to 0 with the distance from β.

    That is also enough, for a contrast that is convex or Lipschitz in φ.
    """
    loss = minimum.loss
    smooth = loss and loss.convex and loss.smooth
    # A function's shape is scanned at y = 0 and 1, and some have a corner only at another y.
    if loss and smooth and (not loss.measured or loss.pools or follows_residual(loss.value)):
        return holds(
            "P-4", "the loss is convex with a continuous slope, so r falls to 0 at each row"
        )
    pilot = Pilot.of(minimum.design, minimum.contrast, _REMAINDER_ROWS)
    steps = _REMAINDER_STEPS * max(_zoom(minimum), 1e-3)
    squares = pilot.remainders(minimum.target, steps)
    # A smooth loss looks like a corner from further off than its bend is wide.
    if smooth and 2 * squares[-1] > squares[-2]:
        squares = pilot.remainders(minimum.target, steps := steps * 1e-5)
    facts = {"E r²": f"{written(squares, 2)} at {written(steps)} scales from β"}
    if squares[-1] == 0:
        return holds("P-4", "the remainder r of the linear expansion vanishes near β", **facts)
    with np.errstate(divide="ignore"):
        power = float(np.log(squares[-2] / squares[-1]) / np.log(10))
    if power > 0.25:
        return holds("P-4", f"the remainder's mean square falls as ‖φ − β‖^{power:.1f}", **facts)
    if power < 0.1:
        witness = f"E r² goes as ‖φ − β‖^{power:.1f}, so ν_n r does not vanish at distance 1/√n"
        return fails("P-4", "the contrast is not differentiable in mean square", witness, **facts)
    return undecided("P-4", f"E r² falls only as ‖φ − β‖^{power:.2f}", **facts)
