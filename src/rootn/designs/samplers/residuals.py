"""The noise of groups of rows, drawn only inside a band that can grow."""

import numpy as np
from numpy.typing import NDArray

from rootn.arguments import Array
from rootn.designs.noise import Noise

Counts = NDArray[np.int64]
#: Chebyshev's points. Every other one fixes a polynomial of degree 7, and the rest test it.
_NODES = -np.cos(np.linspace(0, np.pi, 15))
_POWERS = np.vander(_NODES, 8, increasing=True)
_INTERPOLATE = np.linalg.inv(_POWERS[::2]).T


class Residuals:
    """A residual is the noise less its group's `centre`, of shape (K,).

    `counts` (R, K, 2) holds how many are negative and positive. Given those, each sign is a sample
    of its own. `hidden` (R, K, 2, 2) counts the rows below and above the `band` (R, K, 2), by sign.
    The band starts empty, at `point` (R, K).
    """

    def __init__(
        self, noise: Noise, centre: Array, counts: Counts, point: Array, rng: np.random.Generator
    ) -> None:
        self.noise, self.centre, self.rng = noise, centre, rng
        level = noise.law.cdf(centre)
        #: The levels at which each sign begins and ends, of shape (K, 2 ends, 2 signs).
        self.limits = np.stack([0 * level, level, level, 0 * level + 1], axis=1).reshape(-1, 2, 2)
        self.band = np.stack([point, point], axis=2)
        self.levels = self._levels(point[..., None]).repeat(2, axis=2)
        low, high = self.limits[:, 0], self.limits[:, 1]
        below = self._share(counts, self.levels[:, :, 0] - low, high - low)
        self.hidden = np.stack([below, counts - below], axis=2)

    def widen(self, band: Array) -> Counts:
        """Take in the rows up to a wider band. Their counts are laid out as `hidden` is."""
        self.band, self._before, self.levels = band, self.levels, self._levels(band)
        shown = self._share(self.hidden, self.levels - self._before, self.limits - self._before)
        self.hidden = self.hidden - shown
        return shown

    def draw(self, shown: Counts, signal: Array) -> Array:
        """Signal plus noise for the rows just taken in, cell after cell, and rising in each."""
        from rootn.designs.samplers.kernels.order import spread  # numba is slow to import

        cells = np.sort(np.stack([self._before, self.levels], axis=4))
        low, high = cells.min(axis=(0, 2, 4)), cells.max(axis=(0, 2, 4))
        middle, half = (low + high)[..., None] / 2, (high - low)[..., None] / 2
        curves = self._polynomials(middle + half * _NODES)
        if curves is not None:
            cells = (cells - middle[:, None]) / np.maximum(half, 1e-300)[:, None]
            curves[..., 0] += signal[:, None]
        each = np.broadcast_to(
            np.eye(8)[1] if curves is None else curves[:, None], (*shown.shape, 8)
        )
        values, last = (self.rng.standard_exponential(size) for size in (shown.sum(), shown.size))
        spread(values, shown.ravel(), last, cells.reshape(-1, 2), each.reshape(-1, 8).copy())
        if curves is not None:
            return values
        signals = np.broadcast_to(signal, shown.shape[:2]).repeat(shown.sum(axis=(2, 3)).ravel())
        return np.asarray(signals + self.noise.law.ppf(values))

    def _polynomials(self, levels: Array) -> Array | None:
        """The quantile function on each short range, if polynomials match it to rounding."""
        exact = self.noise.law.ppf(levels)
        if not np.isfinite(exact).all():
            return None
        curves = (exact[..., ::2] - exact[..., 7:8]) @ _INTERPOLATE
        curves[..., 0] += exact[..., 7]
        error = np.abs(curves @ _POWERS.T - exact)
        return curves if np.all(error <= 4e-15 * (np.abs(exact) + self.noise.spread)) else None

    def _levels(self, band: Array) -> Array:
        levels = self.noise.law.cdf(self.centre[:, None] + band)[..., None]
        return np.asarray(np.clip(levels, self.limits[:, :1], self.limits[:, 1:]))

    def _share(self, counts: Counts, part: Array, whole: Array) -> Counts:
        chance = np.minimum(np.abs(part) / np.maximum(np.abs(whole), 1e-300), 1)
        return self.rng.binomial(counts, chance)
