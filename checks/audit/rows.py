"""How a condition's row is worded."""

from typing import Any

import numpy as np

from rootn.arguments import Array
from rootn.evidence import Evidence, Verdict

#: Each condition's key, and what it asks.
CONDITIONS = {
    "assumption-3": "the mean contrast has one well-separated minimum, and is reached uniformly",
    "assumption-4": "the contrast is convex",
    "P-1": "observations are independent, with one law",
    "P-2": "the mean contrast has a non-singular Hessian Γ",
    "P-3": "the score has mean 0 and a finite covariance Σ",
    "P-4": "the contrast is stochastically differentiable",
    "vanishing-penalty": "J_n(β) tends to 0",
    "18": "n·|J_n(φ) − J_n(β)| ≤ C(1 + √n‖φ − β‖)",
    "19": "n·J_n(β + v/√n) − n·J_n(β) tends to J∞(v)",
    "unique-minimum": "the limit has one well-separated minimum, uniformly in t",
}


def holds(key: str, reason: str, **facts: str) -> Evidence:
    return _row(key, Verdict.HOLDS, reason, facts)


def fails(key: str, reason: str, witness: str, **facts: str) -> Evidence:
    return _row(key, Verdict.FAILS, reason, {"witness": witness} | facts)


def undecided(key: str, reason: str, **facts: str) -> Evidence:
    return _row(key, Verdict.UNDECIDED, reason, facts)


def _row(key: str, verdict: Verdict, reason: str, facts: dict[str, str]) -> Evidence:
    return Evidence(
        check=key, verdict=verdict, reason=reason, facts={"asks": CONDITIONS[key]} | facts
    )


def written(values: Array | Any, digits: int = 4) -> str:
    """A number, a vector or a matrix, with rounding dust shown as 0."""
    array = np.asarray(values, dtype=np.float64)
    if array.ndim == 2:
        sizes = np.sqrt(np.abs(np.nan_to_num(np.diag(array), posinf=0)))
        array = np.where(np.abs(array) < 1e-9 * np.outer(sizes, sizes), 0.0, array)
    if array.ndim:
        return f"({', '.join(written(entry, digits) for entry in array)})"
    return f"{array + 0.0:.{digits}g}"
