"""Losses ρ(y, η) of a response y and a linear predictor η."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, expit, gammaln

from rootn.arguments import Array, Mask, number
from rootn.errors import InvalidArgument, Unsupported


class Kink(NamedTuple):
    """A residual y − η at which the loss is not twice differentiable, and the jump of ρ' there."""

    residual: float
    jump: float
    step: float = 0.0  # of ρ itself, as the residual rises


class Loss(ABC):
    """A loss, with its first two derivatives in η wherever they exist."""

    convex: ClassVar[bool] = True
    #: Whether ρ' is affine in y, so that rows with equal x can be pooled into their mean.
    pools: ClassVar[bool] = False
    #: Whether the curvature on any interval of η is least at one of its ends.
    peaked: ClassVar[bool] = False
    #: Whether its shape and derivatives were found numerically.
    measured: ClassVar[bool] = False

    @staticmethod
    def from_function(
        rho: Callable[[Array, Array], ArrayLike],
        *,
        derivative: Callable[[Array, Array], ArrayLike] | None = None,
    ) -> "Loss":
        """The loss `rho(y, eta)`, entry by entry. Its `derivative` in η is optional."""
        from rootn.estimators.functions.loss import loss_from

        return loss_from(rho, derivative)

    @abstractmethod
    def value(self, y: Array, eta: Array) -> Array: ...

    @abstractmethod
    def derivative(self, y: Array, eta: Array) -> Array: ...

    @abstractmethod
    def curvature(self, y: Array, eta: Array) -> Array: ...

    @property
    def kinks(self) -> tuple[Kink, ...]:
        return ()

    @property
    def squares(self) -> float | None:
        """The c for which the loss is c·(y − η)², if there is one."""
        return None

    @property
    def smooth(self) -> bool:
        """Whether ρ' is continuous."""
        return not (self.kinks and any(kink.jump or kink.step for kink in self.kinks))

    def derivative_error(self, y: Array, eta: Array) -> Array:
        """How far differencing may leave ρ' from the truth."""
        return np.zeros(1)

    def least_curvature(self, y: Array, low: Array, high: Array) -> Array:
        """A lower bound of the curvature for η between `low` and `high`."""
        if not self.peaked:
            raise Unsupported(f"{self} gives no lower bound of its curvature on an interval")
        return np.minimum(self.curvature(y, low), self.curvature(y, high))

    def floor(self, y: Array) -> Array:
        """A lower bound of the loss over η, which stands in where no minimiser exists."""
        return np.full(y.shape, -np.inf)

    def accepts(self, y: Array) -> Mask:
        """Which responses are in the loss's domain."""
        return np.ones(y.shape, dtype=np.bool_)

    #: The domain of y, in words.
    domain: ClassVar[str] = "real numbers"

    def check_response(self, name: str, y: Array) -> None:
        """Refuse a response outside the domain."""
        if np.count_nonzero(accepted := self.accepts(y)) < accepted.size:
            problem = f"has the value {y[~accepted][0]:g}, which {self} cannot take"
            raise InvalidArgument(name, problem, f"Pass responses that are {self.domain}")


#: Responses at which a loss may change its form: thresholds of any size, counts and codes.
_LEVELS = np.r_[np.outer([-1, 1], 2.0 ** np.arange(-10, 41)).ravel(), np.arange(3.0, 101)]


def follows_residual(value: Callable[[Array, Array], Array], levels: Array = _LEVELS) -> bool:
    """Whether a loss's value depends on y − η alone, near y = 0 and at these `levels` of y."""
    residuals = np.outer([-1, 1], 2.0 ** np.arange(-10, 21)).ravel()
    with np.errstate(all="ignore"):
        first, *shifted = (value(y + 0 * residuals, y - residuals) for y in (0.0, 1.0, 0.25))
    slack = 1e-12 * np.abs(first[np.isfinite(first) & (abs(residuals) <= 1)]).max(initial=0)
    if not all(np.allclose(other, first, 1e-9, slack, equal_nan=True) for other in shifted):
        return False
    y = np.repeat(levels, 4)
    eta = y - np.outer(np.maximum(np.abs(levels), 1), [-3, -1 / 64, 1 / 64, 3]).ravel()
    with np.errstate(all="ignore"):
        there, here = value(y, eta), value(0 * y, eta - y)
    return bool((np.isclose(there, here, 1e-9, slack) | ~np.isfinite(there + here)).all())


@dataclass(frozen=True)
class Squared(Loss):
    """(y − η)², with no ½."""

    pools = peaked = True

    @property
    def squares(self) -> float | None:
        return 1.0 if type(self).value is Squared.value else None

    def value(self, y: Array, eta: Array) -> Array:
        return (y - eta) ** 2

    def derivative(self, y: Array, eta: Array) -> Array:
        return 2 * (eta - y)

    def curvature(self, y: Array, eta: Array) -> Array:
        return np.full(np.broadcast(y, eta).shape, 2.0)


class Likelihood(Loss):
    """b(η) − yη: the negative log-likelihood of a canonical exponential family."""

    pools = True

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """b'(η)."""

    def derivative(self, y: Array, eta: Array) -> Array:
        return self.mean(eta) - y

    @abstractmethod
    def mass(self, y: Array, eta: Array) -> Array:
        """The probability of each whole number y."""

    @abstractmethod
    def draw_sums(self, eta: Array, counts: Array, rng: np.random.Generator) -> Array:
        """Sums of `counts` independent responses at each η."""

    def draw(self, eta: Array, rng: np.random.Generator) -> Array:
        """One response at each η."""
        return self.draw_sums(eta, np.ones_like(eta), rng)


@dataclass(frozen=True)
class Logistic(Likelihood):
    """log(1 + exp η) − yη, for y in {0, 1} or a share of ones."""

    domain = "0 or 1, or shares between them"
    peaked = True

    def floor(self, y: Array) -> Array:
        return entr(y) + entr(1 - y)

    def value(self, y: Array, eta: Array) -> Array:
        return np.logaddexp(0, eta) - y * eta

    @np.errstate(over="ignore")
    def mean(self, eta: Array) -> Array:
        odds: Array = np.exp(-eta)  # Several times faster than expit.
        return 1 / (1 + odds)

    def curvature(self, y: Array, eta: Array) -> Array:
        odds: Array = np.exp(-np.abs(eta))
        return odds / (1 + odds) ** 2 + 0 * y

    def accepts(self, y: Array) -> Mask:
        return (y >= 0) & (y <= 1)

    def mass(self, y: Array, eta: Array) -> Array:
        return np.where(y <= 1, expit((2 * y - 1) * eta), 0.0)

    def draw_sums(self, eta: Array, counts: Array, rng: np.random.Generator) -> Array:
        return rng.binomial(counts.astype(np.int64), expit(eta)).astype(np.float64)

    def draw(self, eta: Array, rng: np.random.Generator) -> Array:
        return (rng.random(eta.shape) < self.mean(eta)).astype(np.float64)


@dataclass(frozen=True)
class Poisson(Likelihood):
    """exp η − yη, for y ≥ 0."""

    domain = "0 or more"
    peaked = True

    def floor(self, y: Array) -> Array:
        return y + entr(y)

    def value(self, y: Array, eta: Array) -> Array:
        return np.exp(eta) - y * eta

    def mean(self, eta: Array) -> Array:
        return np.exp(eta)

    def curvature(self, y: Array, eta: Array) -> Array:
        return np.exp(eta) + 0 * y

    def accepts(self, y: Array) -> Mask:
        return y >= 0

    def mass(self, y: Array, eta: Array) -> Array:
        # yη and log y! cancel at a large mean, so the mass is measured from its value at mean y.
        count = np.maximum(y, 1)
        stirling = np.log(2 * np.pi * count) / 2 + 1 / (12 * count)
        peak = np.where(y < 1e3, gammaln(count + 1) + entr(count) + count, stirling)
        gap = eta - np.log(count)
        return np.exp(np.where(y > 0, count * (gap - np.expm1(gap)) - peak, -np.exp(eta)))

    def draw_sums(self, eta: Array, counts: Array, rng: np.random.Generator) -> Array:
        # NumPy's rejection test is lost to rounding at a huge mean. Past 1e9 a normal draw with
        # the Cornish–Fisher term is closer: its distribution function errs by under 1e-9.
        mean = counts * np.exp(eta)
        sums = rng.poisson(np.where(huge := mean > 1e9, 0, mean)).astype(np.float64)
        z = rng.standard_normal(np.count_nonzero(huge))
        sums[huge] = np.rint(mean[huge] + (np.sqrt(mean[huge]) * z + (z**2 - 1) / 6))
        return sums


class TwoSlopes(Loss):
    """A loss that is linear in the residual r = y − η on each side of 0."""

    @property
    @abstractmethod
    def slopes(self) -> tuple[float, float]:
        """The cost of a unit of negative residual, and of positive residual."""

    def value(self, y: Array, eta: Array) -> Array:
        below, above = self.slopes
        return np.maximum(below * (eta - y), above * (y - eta))

    def derivative(self, y: Array, eta: Array) -> Array:
        below, above = self.slopes
        return np.where(y < eta, below, -above)

    def curvature(self, y: Array, eta: Array) -> Array:
        return np.zeros(np.broadcast(y, eta).shape)

    @property
    def kinks(self) -> tuple[Kink, ...]:
        return (Kink(0.0, sum(self.slopes)),)


@dataclass(frozen=True)
class Absolute(TwoSlopes):
    """|y − η|."""

    @property
    def slopes(self) -> tuple[float, float]:
        return 1.0, 1.0


@dataclass(frozen=True)
class Quantile(TwoSlopes):
    """The check loss r(τ − 1{r < 0}) of the residual r = y − η."""

    tau: float

    def __post_init__(self) -> None:
        number("tau", self.tau, 0, 1)

    @property
    def slopes(self) -> tuple[float, float]:
        return 1 - self.tau, self.tau


@dataclass(frozen=True)
class Huber(Loss):
    """r²/2 for |r| ≤ δ and δ|r| − δ²/2 beyond, where r = y − η."""

    delta: float = 1.345
    peaked = True

    def __post_init__(self) -> None:
        number("delta", self.delta)

    def value(self, y: Array, eta: Array) -> Array:
        clipped = self.derivative(y, eta)
        return clipped * (eta - y - clipped / 2)

    def derivative(self, y: Array, eta: Array) -> Array:
        return np.clip(eta - y, -self.delta, self.delta)

    def curvature(self, y: Array, eta: Array) -> Array:
        return (np.abs(y - eta) <= self.delta).astype(np.float64)

    @property
    def kinks(self) -> tuple[Kink, ...]:
        return Kink(-self.delta, 0.0), Kink(self.delta, 0.0)


@dataclass(frozen=True)
class Expectile(Loss):
    """|τ − 1{r < 0}| r², where r = y − η."""

    tau: float
    peaked = True

    def __post_init__(self) -> None:
        number("tau", self.tau, 0, 1)

    def value(self, y: Array, eta: Array) -> Array:
        return self.curvature(y, eta) * (y - eta) ** 2 / 2

    def derivative(self, y: Array, eta: Array) -> Array:
        return self.curvature(y, eta) * (eta - y)

    def curvature(self, y: Array, eta: Array) -> Array:
        return 2 * np.where(y < eta, 1 - self.tau, self.tau)

    @property
    def kinks(self) -> tuple[Kink, ...]:
        return (Kink(0.0, 0.0),)


@dataclass(frozen=True)
class Tukey(Loss):
    """The biweight c²/6 · (1 − (1 − (r/c)²)³) for |r| ≤ c, and c²/6 beyond. It is not convex."""

    c: float = 4.685
    convex = False

    def __post_init__(self) -> None:
        number("c", self.c)

    def _room(self, y: Array, eta: Array) -> Array:
        room: Array = 1 - np.minimum(np.abs(y - eta) / self.c, 1) ** 2
        return room

    def value(self, y: Array, eta: Array) -> Array:
        square = np.minimum(np.abs(y - eta) / self.c, 1) ** 2
        value: Array = self.c**2 / 6 * square * (3 - square * (3 - square))
        return value

    def derivative(self, y: Array, eta: Array) -> Array:
        return (eta - y) * self._room(y, eta) ** 2

    def curvature(self, y: Array, eta: Array) -> Array:
        room = self._room(y, eta)
        curvature: Array = room * (5 * room - 4)
        return curvature

    def least_curvature(self, y: Array, low: Array, high: Array) -> Array:
        fewest = np.minimum(self._room(y, low), self._room(y, high))
        room = np.clip(0.4, fewest, self._room(y, np.clip(y, low, high)))
        least: Array = room * (5 * room - 4)
        return least

    @property
    def kinks(self) -> tuple[Kink, ...]:
        return Kink(-self.c, 0.0), Kink(self.c, 0.0)


#: The losses that kernels know, each with its number there and the name of its parameter.
#: A subclass may differ, so it is called back in NumPy, which has the number 0.
COMPILED: dict[type[Loss], tuple[int, str | None]] = {
    Logistic: (1, None),
    Poisson: (2, None),
    Huber: (3, "delta"),
    Expectile: (4, "tau"),
}


def compiled_form(loss: Loss) -> tuple[int, float]:
    """A loss's number and parameter, as kernels take them."""
    kind, name = COMPILED.get(type(loss), (0, None))
    return kind, float(getattr(loss, name)) if name else 0.0
