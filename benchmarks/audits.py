"""Audit the manual's known cases on many seeds: python benchmarks/audits.py [seeds] [case ...]"""

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import rootn
from rootn import designs
from rootn.estimators import L0, L1, MCP, SCAD, Bridge, ElasticNet, Loss, Penalty, Squared, Tukey

NEAR = 0.05
NORMAL = designs.linear([1, 0, -2], correlation=0.5)
C = 0.5 ** np.abs(np.subtract.outer(range(3), range(3)))
LASSO = Penalty.from_function(lambda phi, n: np.abs(phi) / np.sqrt(n))
ABSOLUTE = Loss.from_function(lambda y, eta: np.abs(y - eta))
TWO_MODES = stats.Mixture([stats.Normal(mu=-3), stats.Normal(mu=3)])


class Case(NamedTuple):
    design: designs.Design
    options: dict[str, Any]
    right: Callable[[rootn.Audit], bool]


def huber(y, eta):
    r = np.abs(y - eta)
    return np.where(r <= 1.345, r**2 / 2, 1.345 * (r - 1.345 / 2))


def log_cosh(y, eta):
    return np.logaddexp(y - eta, eta - y)


def expectile(y, eta):
    return np.abs(0.8 - (y < eta)) * (y - eta) ** 2


def modal(y, eta):
    return np.abs(y - eta) > 1


def holds_with(gamma, sigma, gram=C, tolerance=1e-4):
    """Every row holds, and Γ and Σ are these multiples of E xx'."""

    def right(result):
        found = result.law.hessian / gamma, result.law.score_covariance / sigma
        return all(result.parts) and np.allclose(found, [gram, gram], rtol=0, atol=tolerance)

    return right


def fails_at(*keys, rate=None):
    """Just these needed conditions fail, and any `rate` is measured, and told from ½."""

    def right(result):
        rows = result.conditions.values()
        failed = {row.check for row in rows if row.needed and row.verdict == "fails"}
        refuted = result.conclusions["rate n^-0.5"].verdict == "fails"
        near = rate is None or (refuted and abs(result.rate.value - rate) <= NEAR)
        return result.verdict == "fails" and failed == set(keys) and near

    return right


def normal_mean(function):
    return stats.norm.expect(function, lb=-12, ub=12, points=[-1.345, 1.345])


CASES = {
    "huber": Case(
        NORMAL,
        {"loss": Loss.from_function(huber), "penalty": LASSO},
        holds_with(2 * stats.norm.cdf(1.345) - 1, normal_mean(lambda r: min(r**2, 1.345**2))),
    ),
    "log-cosh": Case(
        NORMAL,
        {"loss": Loss.from_function(log_cosh), "penalty": LASSO},
        holds_with(normal_mean(lambda r: np.cosh(r) ** -2), normal_mean(lambda r: np.tanh(r) ** 2)),
    ),
    "expectile": Case(
        designs.linear([1, 0], noise=stats.expon(-1)),
        {"loss": Loss.from_function(expectile), "penalty": ElasticNet(), "intercept": True},
        lambda result: (
            holds_with(0.641, 1.184, np.eye(3), 1e-3)(result)
            and abs(result.law.target[0] - 0.6035) < 1e-4
        ),
    ),
    "absolute": Case(
        NORMAL, {"loss": ABSOLUTE, "penalty": LASSO}, holds_with(2 * stats.norm.pdf(0), 1)
    ),
    "flat-median": Case(
        designs.linear([1, 0], noise=stats.dweibull(2)),
        {"loss": ABSOLUTE, "penalty": L1()},
        fails_at("P-2", rate=1 / 4),
    ),
    "heavy-tails": Case(
        designs.linear([1, 0], noise=stats.t(1.5)),
        {"loss": Squared(), "penalty": L1()},
        fails_at("P-3", rate=1 / 3),
    ),
    "modal": Case(
        designs.location(), {"loss": Loss.from_function(modal)}, fails_at("P-4", rate=1 / 3)
    ),
    "two-modes": Case(
        designs.linear([1, 0], noise=TWO_MODES),
        {"loss": Tukey(4.685), "penalty": L1(), "intercept": True},
        lambda result: (
            fails_at("assumption-3", "unique-minimum")(result) and "no minimum" in result.notes[0]
        ),
    ),
    "scad": Case(NORMAL, {"loss": Squared(), "penalty": SCAD(rate=0.25)}, fails_at("18", "19")),
    "mcp": Case(
        designs.linear([1, 0, -2]),
        {"loss": Squared(), "penalty": MCP(rate=0.5)},
        lambda result: result and "up to t = 6" in result.conditions["unique-minimum"].reason,
    ),
    "mcp-beyond": Case(
        designs.linear([1, 0, -2]),
        {"loss": Squared(), "penalty": MCP(rate=0.5), "t": rootn.Interval(0, 8)},
        fails_at("unique-minimum"),
    ),
}
for name, penalty in ("bridge", Bridge(0.5)), ("l0", L0()):
    options = {"loss": Squared(), "penalty": penalty}
    CASES[f"{name}-finite"] = Case(NORMAL, options | {"t": [0.5, 1, 2]}, bool)
    CASES[f"{name}-interval"] = Case(
        NORMAL, options | {"t": rootn.Interval(0, 2)}, fails_at("unique-minimum")
    )


def main(seeds, names):
    print("| Case | Right | Measured exponents | CPU seconds, median and most |\n|---|---|---|---|")
    for name in names:
        case, right, rates, seconds = CASES[name], 0, [], []
        for seed in range(seeds):
            start = time.process_time()
            result = rootn.audit(case.design, seed=seed, **case.options)
            seconds.append(time.process_time() - start)
            rates.append(result.rate.value)
            if case.right(result):
                right += 1
            else:
                print(result, file=sys.stderr)
        print(
            f"| {name} | {right} of {seeds} | {min(rates):.3f} to {max(rates):.3f} "
            f"| {np.median(seconds):.1f}, {max(seconds):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20, sys.argv[2:] or CASES)
