"""The one routine that finds the target β, Γ and Σ, with their numerical errors."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rootn.arguments import Array, instance, shown
from rootn.designs.design import Design
from rootn.designs.population import Population
from rootn.designs.responses import Additive
from rootn.errors import InvalidArgument, NoLimit
from rootn.estimators import Contrast, Loss
from rootn.estimators.constraints import Polyhedron
from rootn.estimators.vetting import vetted
from rootn.limits.cubature import Cubature
from rootn.limits.integrals import Integrals, OffAxis
from rootn.limits.long_run import long_run
from rootn.limits.matrices import is_definite, relative_gap, require_definite
from rootn.limits.mean import MeanContrast
from rootn.limits.pilot import Pilot
from rootn.limits.sampled import Sampled
from rootn.limits.target import NotFound, locate

#: Gauss rules that give Γ no better than this have met a corner of the contrast's slope.
_GAUSS_ERROR = 2e-3
#: A sample whose Γ or Σ is this uncertain may be estimating something infinite.
_UNSETTLED = 0.5


@dataclass(frozen=True, kw_only=True)
class Minimum(Population):
    """Σ may be infinite, and Γ singular or NaN. The contrast starts at the target.

    `target_error` bounds each coordinate's error, and the matrices' errors are relative.
    `target_noise` is what sampling adds to the first, where a sample stands for the design.
    `rivals` are other minimisers that tie with β. `trouble` says why none was found: the target
    is then the generating β, or NaN.
    """

    mean: MeanContrast
    pilot: Pilot
    target_error: Array
    target_noise: Array
    hessian_error: float = np.inf
    covariance_error: float = np.inf
    notes: tuple[str, ...] = ()
    rivals: tuple[Array, ...] = ()
    trouble: NoLimit | None = None
    #: The set that the minimum is taken over, and the one to which that holds the limit.
    constraints: Polyhedron | None = None
    cone: Polyhedron | None = None

    @property
    def target_doubt(self) -> Array:
        """A target this near a tie or a boundary is taken to be on it."""
        return 10 * self.target_error + self.target_noise

    @property
    def matrix_error(self) -> float:
        return max(self.hessian_error, self.covariance_error)

    @property
    def unsettled(self) -> str:
        """Why a sample's Γ or Σ cannot be trusted at all, or "" if they can."""
        worst = max(
            (e for e in (self.hessian_error, self.covariance_error) if e < np.inf), default=0
        )
        if not (self.target_noise.any() and worst > _UNSETTLED):
            return ""
        return f"{self.mean.method} gives Γ and Σ only to {worst:.0%}"

    def require_limit(self) -> None:
        """Raise NoLimit where there is no √n limit."""
        design, contrast = self.design, self.contrast
        if self.trouble:
            raise self.trouble
        if np.isinf(self.score_covariance).any():
            raise _heavy_tails(design, contrast)
        if self.unsettled:
            remedy = "Use lighter tails, a loss such as Huber(), or a larger sample"
            raise NotFound("design", f"({design}) may have no limit: {self.unsettled}", remedy)
        if self.rivals:
            both = " and ".join(shown(phi.round(4)) for phi in (self.target, self.rivals[0]))
            problem = f"({design}) gives {contrast} two equal minima, {both}"
            raise NoLimit("design", problem, "Use a convex loss, or noise with one mode")
        remedy = "Use noise with a density at the loss's kinks, or a loss with curvature"
        if self.mean.exact and 0.1 < self.hessian_error < np.inf:
            problem = f"({design}) gives {contrast} a corner at β, and so a singular Hessian Γ"
            raise NoLimit("design", problem, remedy)
        metric = self.mean.metric if contrast.loss else None
        require_definite(design, f"Hessian Γ under {contrast}", self.hessian, remedy, metric)
        remedy = "Add noise, if the fit is exact, or use a loss with a slope"
        require_definite(design, "score covariance Σ", self.score_covariance, remedy)


def minimum_of(design: Design, loss: Loss | Contrast, intercept: bool = False) -> Minimum:
    """The minimum of the mean contrast, by the fastest rule of quadrature that can describe it."""
    instance("design", design, Design, "designs.linear(beta=[1, 0])")
    if not isinstance(intercept, bool | np.bool_):
        raise InvalidArgument("intercept", f"is {shown(intercept)}", "Pass True or False")
    if isinstance(loss, Contrast):
        if intercept:
            raise InvalidArgument("intercept", "is True", "Write the intercept into the Contrast")
        if design.constant and design.names_of(len(loss.start)):
            loss = replace(loss, penalised=np.r_[False, loss.penalised[1:]])
        pilot = Pilot.of(design, loss)
        loss.check(pilot.X, pilot.y, loss.start)
        pilot = pilot.measured()
    else:
        vetted(instance("loss", loss, Loss, "Huber(), or Loss.from_function(rho)"))
        design = design.with_constant() if intercept else design
        pilot = Pilot.of_loss(design, loss)
        if known := design.stand_in(loss):
            with suppress(OffAxis):
                return _by(partial(Integrals, known, pilot.contrast), design, pilot)
    if design.marginal is None:
        sampled = Sampled(design, pilot)
        return _by(lambda fine: sampled, design, pilot)
    cubature = partial(Cubature, design.marginal, pilot.contrast, smooth=pilot.smooth)
    found = _by(partial(cubature, gauss=pilot.smooth), design, pilot)
    if pilot.smooth and _GAUSS_ERROR < found.hessian_error < np.inf and not found.mean.exact:
        other = _by(partial(cubature, gauss=False), design, pilot)
        return min(found, other, key=lambda minimum: minimum.matrix_error)
    return found


def _by(rule: Callable[[bool], MeanContrast], design: Design, pilot: Pilot) -> Minimum:
    """A coarser version of the rule shows the errors of the fine one."""
    fine, p = rule(True), len(pilot.contrast.start)
    coarse = fine if fine.exact and isinstance(fine, Integrals) else rule(False)
    try:
        if tail_share(design, pilot.contrast, 1) == np.inf:
            raise _heavy_tails(design, pilot.contrast, ", and no mean")
        target, error, noise, rivals, notes = locate(design, pilot, fine, coarse)
    except NoLimit as trouble:
        unknown = np.full((p, p), np.nan)
        named = pilot.contrast.loss and design.beta is not None and type(trouble) is not NotFound
        return Minimum(
            design=design,
            contrast=pilot.contrast,
            target=pilot.contrast.start if named else unknown[0],
            hessian=unknown,
            score_covariance=unknown,
            mean=fine,
            pilot=pilot,
            target_error=np.zeros(p),
            target_noise=np.zeros(p),
            trouble=trouble,
        )
    pilot = replace(pilot, contrast=fine.contrast).at(target)
    fine.contrast = contrast = pilot.contrast
    hessian, covariance = fine.hessian(target), fine.covariance(target)
    if fine.exact and not fine.smooth:  # A difference across an atom's corner is no curvature.
        shorter = fine.secant(target, fine.steps[-1], 0)
        if is_definite(hessian) and relative_gap(shorter, hessian) > 0.5:
            hessian = np.full_like(hessian, np.nan)
    differencing = 1e-7 * (contrast.loss is None or contrast.loss.measured)
    errors = [differencing + sampling for sampling in fine.matrix_noise(target)]
    if coarse is not fine:
        errors[0] += relative_gap(coarse.hessian(target), hessian)
        errors[1] += relative_gap(coarse.covariance(target), covariance)
    if pilot.rough and contrast.gradient is None:
        covariance = 0 * covariance  # A step has no slope, though a difference across it shows one.
    if (missed := tail_share(design, contrast, 2)) == np.inf:
        covariance = np.full_like(covariance, np.inf)
    elif is_definite(covariance):
        errors[1] += missed / np.mean(np.diag(covariance) * contrast.scale**2)
        covariance, errors[1] = long_run(design, fine, coarse, target, covariance, errors[1])
    return Minimum(
        design=design,
        contrast=contrast,
        target=target,
        hessian=hessian,
        score_covariance=covariance,
        mean=fine,
        pilot=pilot,
        target_error=error,
        target_noise=noise,
        hessian_error=errors[0],
        covariance_error=errors[1],
        notes=notes,
        rivals=rivals,
    )


def tail_share(design: Design, contrast: Contrast, power: int) -> float:
    """What quadrature misses of the mean of a power of the score, at the contrast's start.

    It is infinite if that mean is, as judged on the noise's own tail.
    """
    if not (known := design.stand_in(contrast.loss) if contrast.loss else design.marginal):
        return 0.0
    columns, response = known.columns, known.response
    if not isinstance(response, Additive) or response.noise.discrete:
        return 0.0
    if contrast.loss and contrast.loss.pools:
        return 0.0 if np.isfinite(response.noise.moments[:power]).all() else np.inf
    X, signal = (drawn[0] for drawn in columns.draw(1, 16, np.random.default_rng(0)))

    def size(noise: Array) -> Array:
        x, y = np.tile(X, (len(noise), 1)), np.add.outer(noise, signal).ravel()
        with np.errstate(all="ignore"):
            scores = np.abs(contrast.scores(x, y, contrast.start) * contrast.scale) ** power
        return np.asarray(scores.reshape(len(noise), -1).mean(axis=1))

    return response.noise.tail_share(size)


def _heavy_tails(design: Design, contrast: Contrast, more: str = "") -> NoLimit:
    problem = f"({design}) gives the score of {contrast} infinite variance{more}"
    return NoLimit("design", problem, "Use lighter tails, or a loss such as Huber()")
