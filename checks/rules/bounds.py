"""Exact confidence bounds. Each side is wrong with probability at most `risk`."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import beta, binom

from rootn.arguments import Array, Mask


class Bounds(NamedTuple):
    low: float
    high: float


def proportion(events: Mask, risk: float) -> Bounds:
    """Clopper–Pearson bounds on the probability of an event."""
    return _proportion(int(events.sum()), len(events), risk)


@lru_cache(maxsize=4096)
def _proportion(count: int, size: int, risk: float) -> Bounds:
    low = beta.ppf(risk, count, size - count + 1) if count > 0 else 0
    high = beta.isf(risk, count + 1, size - count) if count < size else 1
    return Bounds(float(low), float(high))


def quantile(values: Array, level: float, risk: float) -> Bounds:
    """Order statistics around a quantile of a non-negative variable."""
    padded = np.r_[0.0, np.sort(values), np.inf]
    low, high = ranks(len(values), level, risk)
    return Bounds(float(padded[low]), float(padded[high]))


@lru_cache(maxsize=4096)
def ranks(size: int, level: float, risk: float) -> tuple[int, int]:
    """Ranks, from 1, of the order statistics below and above a quantile."""
    return int(binom.ppf(risk, size, level)), size + 1 - int(binom.ppf(risk, size, 1 - level))


def dkw_margin(size: float, risk: float) -> float:
    """How far an empirical distribution function may stray, either way (Massart's constant)."""
    return math.sqrt(math.log(2 / risk) / (2 * size))
