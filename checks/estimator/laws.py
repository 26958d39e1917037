"""The scores that tell one law from another. Each is as wide as a false neighbour moves it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from rootn.arguments import Array, Mask, number
from rootn.checks.rules.law import SLACK
from rootn.checks.rules.scores import Learner, Scores, Source

LEVELS = np.arange(1, 20) / 20
_TAILS = np.array([0.05, 0.01])
_CLIPS = np.array([1, 1.5, 2, 2.5, 3, 4, 6, 10, 16])
#: A direction with less than the first share of a coordinate's sd is taken to have none, and is
#: judged against the second.
_DEGENERATE, _THINNEST = 1e-3, 0.1
_FAR = 1e12
#: Errors in a mean, and relative errors in an sd, between which their scores are interpolated.
_SHIFTS = np.sinh(np.linspace(-2.3, 2.3, 61))
STRETCHES = np.expm1(_SHIFTS)


class Tolerances(NamedTuple):
    sd: float = 0.03
    #: Of a mean, in sd, and of a correlation.
    mean: float = 0.05
    #: Of a distribution function.
    shape: float = 0.05
    #: How far an atom may be blurred, in sd.
    slack: float = SLACK

    @classmethod
    def all_at(cls, tolerance: float | None) -> "Tolerances":
        """A distribution function is loosened only as far as such a shift would move it."""
        if tolerance is None:
            return cls()
        tolerance = number("tolerance", tolerance)
        return cls(tolerance, tolerance, min(tolerance, max(cls().shape, 0.4 * tolerance)))


def scales(draws: Array) -> Array:
    """A standard deviation for each column that survives heavy tails, atoms and constants."""
    low, high = np.quantile(draws, [0.16, 0.84], axis=0)
    plain = np.where(np.ptp(draws, axis=0) > 0, draws.std(axis=0), 0)
    found = np.where(high > low, np.minimum((high - low) / 2, plain), plain)
    return np.where(found > 0, found, found.max() or 1.0)


def sums_and_differences(z: Array) -> Array:
    first, second = np.triu_indices(z.shape[1], 1)
    a, b = z[:, first], z[:, second]
    return np.hstack([a + b, a - b])


def pair_names(names: Sequence[str], *words: str) -> list[str]:
    return [f"{a} {word} {b}" for word in words for a, b in combinations(names, 2)]


class Law:
    """Scores for a law, laid out from some `draws` of it."""

    def __init__(self, draws: Array, names: Sequence[str], tolerances: Tolerances) -> None:
        self.names, self.tolerances = names, tolerances
        self.scale, self.centre = scales(draws), np.median(draws, axis=0)
        # About this centre, a small shift does not move the score for scale.
        for _ in range(2):
            self.centre = self.centre + self.scale * self.z(draws).clip(-2.5, 2.5).mean(axis=0)
        self.draws, self.pilot = draws, self.z(draws)
        self.atoms = [self._atoms(column) for column in self.pilot.T]
        drawn_in = _drawn_in(self.pilot)
        self.variances, self.axes = np.linalg.eigh(drawn_in.T @ drawn_in / len(drawn_in))

    def z(self, rows: Array) -> Array:
        z = rows - self.centre
        z /= self.scale
        return z.clip(-_FAR, _FAR, out=z)

    def scores(self, tails: bool = True) -> list[Scores | Learner]:
        margins: list[Scores | Learner] = [self.sd(), self.mean(), self.shape()]
        margins += [self.tails()] if tails else []
        if len(self.names) == 1:
            return margins
        return [*margins, self.correlation(), self.direction(), self.dependence()]

    def mean(self) -> Scores:
        shift = self.tolerances.mean
        width = _least_move(lambda z: z.clip(-2, 2), self.pilot, lambda z, sign: z + sign * shift)
        scores = self._scores(
            "mean", self.names, lambda u: self.z(u).clip(-2, 2), -2, 2, width, shift
        )
        natural = _unclipped(
            lambda by: (self.pilot[:1024] + by).clip(-2, 2) / scores.width, _SHIFTS
        )
        return replace(scores, natural=natural, overriding=0.5 / shift)

    def sd(self) -> Scores:
        """Each square is clipped where that takes the fewest fits."""
        squares = self.pilot[:4096] ** 2

        def cost(clip: float) -> Array:
            slope = 2 * (squares * (squares < clip**2)).mean(axis=0) + 1e-9
            return np.asarray(
                squares.clip(0, clip**2).var(axis=0) / slope**2 + clip**2 / slope / 20
            )

        tops = _CLIPS[np.argmin([cost(clip) for clip in _CLIPS], axis=0)] ** 2
        width = self._stretch(self.pilot, tops)
        # A coordinate that the limit holds constant is judged in the units of the others.
        constant, blur = np.ptp(self.pilot, axis=0) == 0, self.tolerances.mean**2
        tops, width = np.where(constant, 25 * blur, tops), np.where(constant, blur, width)

        def of(rows: Array) -> Array:
            return np.minimum(self.z(rows) ** 2, tops)

        return self._spreads(self.names, of, self.pilot, tops, width)

    def correlation(self) -> Scores:
        inside, upper = (np.abs(self.pilot) < 2) * 1.0, np.triu_indices(len(self.names), 1)
        factors, tolerance = self.pilot.clip(-2, 2), self.tolerances.mean
        return Scores(
            "correlation",
            pair_names(self.names, "with"),
            lambda rows: self.z(rows).clip(-2, 2),
            least=-4,
            greatest=4,
            centre=(factors.T @ factors)[upper] / len(factors),
            width=tolerance * (inside.T @ inside)[upper] / len(inside),
            tolerance=tolerance,
            pairs=True,
        )

    def direction(self) -> Learner:
        """The sd in the two directions where, so far, it is furthest above and below the claim."""
        variances, axes = self.variances, self.axes
        floored = np.where(variances < _DEGENERATE**2, _THINNEST**2, variances)
        whiten, upper = axes / np.sqrt(floored), np.triu_indices(len(floored))
        covariance = Scores(
            "covariance",
            [f"{a} {b}" for a, b in combinations_with_replacement(self.names, 2)],
            lambda rows: _drawn_in(self.z(rows) @ whiten),
            *(-16, 16, np.diag(variances / floored)[upper], 1.0, 1.0),
            pairs=True,
            diagonal=True,
        )

        def worst(source: Source, fits: int) -> Scores:
            gap = np.zeros(axes.shape)
            gap[upper] = source.discrepancy(covariance, fits).value
            ways = np.linalg.eigh(gap, "U")[1][:, [-1, 0]]
            weights, thin = whiten @ ways, (1 - variances / floored) @ ways**2
            width = self._stretch(self.pilot @ weights, 6.25) + 1.8 * self.tolerances.sd * thin

            def of(rows: Array) -> Array:
                return np.asarray(np.minimum((self.z(rows) @ weights) ** 2, 6.25))

            names = [self._combination(way) for way in weights.T]
            scores = self._spreads(names, of, self.pilot @ weights, 6.25, width)
            return replace(scores, searched=max(1, round((variances / floored).sum())))

        return worst

    def shape(self) -> Scores:
        points = self.points(LEVELS)
        names = [
            f"{name} at {x:.3g}" for row in points for name, x in zip(self.names, row, strict=True)
        ]

        def of(rows: Array) -> Mask:
            return (rows[:, None] <= points).reshape(len(rows), -1)

        return self._events("distribution function", names, of, self.tolerances.shape)

    def tails(self) -> Scores:
        low, high = self.points(_TAILS / 2, -1), self.points(1 - _TAILS / 2, 1)
        names = [f"{name}, in its outer {tail:.0%}," for tail in _TAILS for name in self.names]

        def of(rows: Array) -> Mask:
            return ((rows[:, None] < low) | (rows[:, None] > high)).reshape(len(rows), -1)

        scores = self._events("tail probability", names, of, self.tolerances.sd / 3)
        return replace(scores, width=np.repeat([1, 0.5], len(self.names)) * scores.tolerance)

    def dependence(self) -> Scores:
        """Correlations and margins leave the joint law open."""

        def sizes(rows: Array) -> Array:
            z = self.z(rows)
            return np.asarray(np.abs(np.c_[sums_and_differences(z), np.abs(z).max(axis=1)]))

        some = np.vstack([sizes(rows) for rows in np.split(self.draws[:512], 8)])
        some.sort(axis=0)
        points = some[[128, 384]] + self.tolerances.slack
        names = [*pair_names(self.names, "+", "−"), "the largest entry"]
        names = [f"the size of {name}, {side}" for side in ("low", "high") for name in names]

        def of(rows: Array) -> Mask:
            return (sizes(rows)[:, None] <= points).reshape(len(rows), -1)

        return self._events("distribution function", names, of, self.tolerances.shape)

    def points(self, levels: Array, side: int = 0) -> Array:
        """Each coordinate's quantiles, moved off its atoms: to one `side`, or to each in turn."""
        points, slack = (
            np.quantile(self.pilot, levels, axis=0, method="inverted_cdf"),
            self.tolerances.slack,
        )
        sides = np.full(len(levels), side) if side else (-1) ** np.arange(len(levels))
        for column, atoms in zip(points.T, self.atoms, strict=True):
            for atom in atoms:
                ways = np.where(np.abs(column - atom) < 1e-9, sides, np.sign(column - atom))
                column[:] = np.where(np.abs(column - atom) < slack, atom + slack * ways, column)
        # Light atoms, as on a lattice, must not be split by rounding.
        return np.asarray(self.centre + self.scale * (points + 1e-6 * (side or 1)))

    def remote(self, rows: Array) -> Array:
        """The log of how far each coordinate is from the claim's centre, spread and atoms."""
        z = self.z(rows)
        low, middle, high = np.quantile(z, [0.16, 0.5, 0.84], axis=0)
        blurs = [
            np.quantile(np.abs(column - atom), mass / 2) / self.tolerances.slack
            for column, atoms in zip(z.T, self.atoms, strict=True)
            for atom, mass in atoms.items()
            if mass > 0.05
        ]
        spread = np.maximum(high - low, 1 / _FAR) / 2
        # A small remainder can swamp a thin direction.
        thin = (self.variances >= _DEGENERATE**2) & (self.variances < _THINNEST**2)
        swamped = np.median(np.abs(z @ self.axes[:, thin]), axis=0) / self.variances[thin] ** 0.5
        far = np.r_[np.abs(middle), spread / 2, 0.5 / spread, blurs, swamped / 2]
        return np.asarray(np.log(np.maximum(far, 1)))

    def _atoms(self, column: Array) -> dict[float, float]:
        values, counts = np.unique(column.round(9), return_counts=True)
        heavy = counts > max(4, 0.004 * len(column))
        return dict(zip(values[heavy], counts[heavy] / len(column), strict=True))

    def _stretch(self, z: Array, tops: Array | float) -> Array:
        ratio = 1 + self.tolerances.sd
        return _least_move(lambda z: np.minimum(z**2, tops), z, lambda z, sign: z * ratio**sign)

    def _combination(self, weights: Array) -> str:
        weights = weights / self.scale
        weights, order = weights / np.abs(weights).max(), np.argsort(-np.abs(weights * self.scale))
        terms = " ".join(f"{weights[j]:+.2g} × {self.names[j]}" for j in order[:3])
        return f"the direction {terms}{' …' if len(order) > 3 else ''}"

    def _scores(
        self,
        what: str,
        names: Sequence[str],
        of: Callable[[Array], Array | Mask],
        least: float,
        greatest: Array | float,
        width: Array | float,
        tolerance: float,
    ) -> Scores:
        parts = np.array_split(self.draws[:2048], 16)
        centre = sum(of(rows).sum(axis=0) for rows in parts) / sum(map(len, parts))
        return Scores(what, names, of, least, greatest, centre, np.maximum(width, 1e-9), tolerance)

    def _spreads(
        self,
        names: Sequence[str],
        of: Callable[[Array], Array | Mask],
        z: Array,
        tops: Array | float,
        width: Array,
    ) -> Scores:
        scores = self._scores("sd", names, of, 0, tops, width, self.tolerances.sd)
        # An error is a share of the claimed sd only where that is not 0.
        if z.std(axis=0).min() < _THINNEST:
            return scores
        squares = z[:1024] ** 2
        natural = _unclipped(
            lambda by: np.minimum(squares * (1 + by) ** 2, tops) / width, STRETCHES
        )
        return replace(scores, natural=natural)

    def _events(
        self, what: str, names: Sequence[str], of: Callable[[Array], Array | Mask], tolerance: float
    ) -> Scores:
        return replace(self._scores(what, names, of, 0, 1, tolerance, tolerance), binary=True)


def _least_move(
    score: Callable[[Array], Array], z: Array, neighbour: Callable[[Array, int], Array]
) -> Array:
    """How far a score's mean moves under the nearer of two false neighbours."""
    here = score(z).mean(axis=0)
    return np.asarray(
        np.min([np.abs(score(neighbour(z, s)).mean(axis=0) - here) for s in (1, -1)], axis=0)
    )


def _unclipped(scores: Callable[[float], Array], errors: Array) -> Callable[[Array], Array]:
    """From a discrepancy to the error that gives it. A clipped score understates a large one."""

    @cache
    def moves() -> Array:
        return np.asarray(np.subtract([scores(error).mean() for error in errors], scores(0).mean()))

    return lambda discrepancy: np.interp(discrepancy, moves(), errors)


def _drawn_in(z: Array) -> Array:
    """Each row shrunk until its entries are within 4. That keeps their linear relations."""
    return np.asarray(z * (4 / np.maximum(np.abs(z).max(axis=1, keepdims=True), 4)))
