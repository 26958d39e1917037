"""Theorem 6 never asks that the penalty be a sum over the coordinates."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.stats import chi2, norm

import rootn
from rootn import Evidence, claim, designs, strategies
from rootn.claims.models.location import Array
from rootn.designs import Design
from rootn.estimators import FusedLasso, GroupLasso, Logistic, Loss, Penalty, Slope, Squared

ABOUT = "Beyond the paper: penalties on the whole vector"


class Model(NamedTuple):
    """A β with ties and zeros, the columns' correlation, and groups of the columns."""

    beta: list[float]
    correlation: float
    groups: list[list[int]]

    def design(self, loss: Loss) -> Design:
        if loss == Squared():
            return designs.linear(self.beta, correlation=self.correlation)
        return designs.glm(self.beta, loss=loss, correlation=self.correlation, atoms=32)


MODELS = strategies.tied_coefficients(p=(2, 3, 4), signals=(0.5, 1.0)).flatmap(
    lambda beta: st.builds(
        Model, st.just(beta), st.sampled_from([0.0, 0.5, -0.3]), strategies.groups(len(beta))
    )
)
PINNED = [Model([0.5, 0.5, 0, 0], 0.4, [[0, 1], [2, 3]])]
PENALTIES: dict[str, Callable[[Model], Penalty]] = {
    "group": lambda model: GroupLasso(model.groups),
    "fused": lambda model: FusedLasso(),
    "sorted": lambda model: Slope(np.arange(len(model.beta), 0, -1)),
}
each_penalty = pytest.mark.parametrize("name", PENALTIES)
each_loss = pytest.mark.parametrize("loss", [Squared(), Logistic()], ids=["squared", "logistic"])


def path_limit(model: Model, loss: Loss, name: str, scale: float = 1.0) -> Evidence:
    design, penalty = model.design(loss), PENALTIES[name](model)
    law = rootn.limit_law(design, loss=loss, penalty=penalty).replace(penalty_scale=scale)
    return rootn.check_path_limit(design, loss=loss, penalty=penalty, limit=law)


@each_loss
@each_penalty
@claim(title="The weak limit of the path", about=ABOUT, designs=MODELS, draws=4, pinned=PINNED)
def test_limit(model: Model, loss: Loss, name: str) -> Evidence:
    r"""The paths of the group lasso, the fused lasso and the sorted $\ell^1$ norm converge weakly
    to the minimiser of $W'v + \frac12 v'\Gamma v + tJ_\infty(v)$, where $J_\infty$ is the
    penalty's directional derivative at $\beta$."""
    return path_limit(model, loss, name)


@each_loss
@each_penalty
@claim(title="The limit at a larger t", about=ABOUT, pinned=PINNED, expect="fails")
def test_limit_at_a_larger_t(model: Model, loss: Loss, name: str) -> Evidence:
    r"""The paths of the group lasso, the fused lasso and the sorted $\ell^1$ norm have the limit in
    which $t$ is 1% larger.

    Instead: They have their limits at $t$ itself."""
    return path_limit(model, loss, name, scale=1.01)


class Atom(NamedTuple):
    """An event of u(t) for least squares on orthonormal columns with σ = 1, and its probability."""

    beta: list[float]
    penalty: Penalty
    t: float
    event: Callable[[Array], Any]
    probability: float

    def check(self, shift: float = 0.0) -> Evidence:
        return rootn.check_path_probability(
            designs.linear(self.beta),
            loss=Squared(),
            penalty=self.penalty,
            t=[self.t],
            event=lambda u: self.event(u[:, 0]),
            probability=self.probability + shift,
        )


_square = (2 * norm.cdf(1) - 1) ** 2
_z = np.linspace(0.5, 1, 2001)
#: The corners of |U₁|, |U₂| ≤ 1 in which |U₁| + |U₂| > 3/2.
_corners = 4 * np.trapezoid(norm.pdf(_z) * (norm.cdf(1) - norm.cdf(1.5 - _z)), _z)
ATOMS = {
    "null group": Atom(
        [3, 4, 0, 0],
        GroupLasso([[0, 1], [2, 3]]),
        2,
        lambda u: ~u[:, 2:].any(axis=1),
        float(chi2.cdf(2, 2)),
    ),
    "fused tie": Atom(
        [1, 1], FusedLasso(), 1, lambda u: u[:, 0] == u[:, 1], float(2 * norm.cdf(0.5**0.5) - 1)
    ),
    "sorted zero": Atom(
        [0, 0], Slope([2, 1]), 1, lambda u: ~u.any(axis=1), float(_square - _corners)
    ),
}
each_atom = pytest.mark.parametrize("atom", ATOMS.values(), ids=list(ATOMS))


@each_atom
@claim(title="The chance of an exact zero or tie", about=ABOUT)
def test_atom(atom: Atom) -> Evidence:
    r"""For least squares on orthonormal columns, a null group of size $k$ is 0 with limiting
    probability $P(\chi^2_k \le t^2w^2/4)$, and two equal coefficients are fused with probability
    $2\Phi(t/\sqrt2) - 1$. The sorted $\ell^1$ fit of $\beta = 0$ is 0 when $t$ times the weights
    majorise $|W|$."""
    return atom.check()


@each_atom
@claim(title="A larger chance of an exact zero or tie", about=ABOUT, expect="fails")
def test_larger_atom(atom: Atom) -> Evidence:
    """A null group, a fused pair and a sorted fit of 0 have limiting probabilities that are 0.05
    above their formulas.

    Instead: They have the probabilities of their formulas."""
    return atom.check(shift=0.05)
