"""`fit_path` is put to `check_solver`, as anyone's solver would be."""

from itertools import product
from typing import Any

from hypothesis import strategies as st

import rootn
from rootn import Evidence, claim
from rootn.checks.solver.names import parse_loss, parse_penalty
from rootn.estimators import fit_path

CONVEX_LOSSES = (
    "squared",
    "logistic",
    "poisson",
    "huber",
    "expectile:0.8",
    "absolute",
    "quantile:0.3",
)
CONVEX_PENALTIES = ("l1", "ridge", "elastic-net", "bridge:1.5")
CONCAVE_PENALTIES = ("l0", "bridge:0.5", "scad", "mcp")

CONVEX = list(product(CONVEX_LOSSES, CONVEX_PENALTIES))
#: Global searches are dear, so one pair stands for each of them outside the deep profile.
SEARCHED = [
    *product(["squared"], CONCAVE_PENALTIES),
    *[("poisson", "l0"), ("quantile:0.3", "l0"), ("expectile:0.8", "scad")],
    *[("absolute", "mcp"), ("tukey", "l1")],
]
EVERY_PAIR = product([*CONVEX_LOSSES, "tukey"], CONVEX_PENALTIES + CONCAVE_PENALTIES)
THE_REST = [pair for pair in EVERY_PAIR if pair not in CONVEX + SEARCHED]


def checked(loss: str, penalty: str, intercept: bool) -> Evidence:
    objective: dict[str, Any] = {"loss": parse_loss(loss), "penalty": parse_penalty(penalty)}
    objective["intercept"] = intercept

    def our_fit_path(X: Any, y: Any, lambdas: Any, sample_weight: Any = None) -> Any:
        path = fit_path(X, y, lambdas=lambdas, sample_weight=sample_weight, **objective)
        return (path.coef, path.intercept) if intercept else path.coef

    return rootn.check_solver(our_fit_path, **objective, n=(40, 120), budget=0, timeout=None)


@claim(
    title="Convex fits are minimisers",
    about="Solvers",
    pinned=[[*pair, i % 3 > 0] for i, pair in enumerate(CONVEX)],
)
def test_convex_fits(objective: tuple[str, str, bool]) -> Evidence:
    """With every convex loss and penalty, `fit_path` gives the minimiser.

    Each optimum passes a certificate computed apart from its solver, and is then challenged
    with rivals, by the values of the loss and the penalty alone."""
    return checked(*objective)


@claim(
    title="Non-convex fits are global minima",
    about="Solvers",
    pinned=[[pair] for pair in SEARCHED],
    designs=st.just(THE_REST),
    draws=0,
)
def test_global_minima(pairs: list[tuple[str, str]]) -> list[Evidence]:
    """Where the loss or the penalty is not convex, `fit_path` gives the global minimum."""
    return [checked(loss, penalty, intercept=loss == "squared") for loss, penalty in pairs]
