"""Noise: its draws, their sums and their squares, against SciPy's draws one by one."""

from typing import Any

import numpy as np
import pytest
from numpy.random import Generator
from scipy import stats

import rootn
from rootn import Evidence, claim
from rootn.claims.foundations.checks import check_equal, check_same_law
from rootn.claims.models.location import Array
from rootn.designs.noise import Noise

LOPSIDED = stats.rv_discrete(values=([-0.7, 0.2, 3.0], [0.5, 0.4, 0.1]))
#: Each family whose sums have a closed form, a mixture of normals, and one whose sums are streamed.
SUMMED = {
    "norm": stats.norm(0.3, 1.7),
    "expon": stats.expon(-1, 1.7),
    "gamma": stats.gamma(2.5, -1, 0.6),
    "chi2": stats.chi2(3, -1, 0.6),
    "laplace": stats.laplace(0.3, 1.7),
    "t": stats.t(5, 0.3, 1.7),
    "on three values": LOPSIDED(loc=0.1),
    "on a lattice": stats.poisson(0.8, loc=-1),
    "streamed": stats.uniform(-1, 3),
}
SQUARED = {name: SUMMED[name] for name in ("norm", "t", "on three values")}
REPLICATIONS = 2**18


class _Ramp(stats.rv_continuous):
    """A law with no quantile function, so that rootn tabulates one."""

    def _pdf(self, x: Any, *shapes: Any) -> Any:
        return 2 * x

    def _cdf(self, x: Any, *shapes: Any) -> Any:
        return x**2


#: Each way to draw, and the same law in a form that SciPy draws quickly.
DRAWN = {
    "discrete": (LOPSIDED, LOPSIDED),
    "tabulated": (_Ramp(a=0, b=1), stats.powerlaw(2)),
    "random variable": (stats.Normal(mu=0.3, sigma=1.7), SUMMED["norm"]),
}


def each(laws: dict[str, Any]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("law", laws.values(), ids=laws.keys())


def one_by_one(law: Any, shape: tuple[int, int], rng: Generator, wider: float) -> Array:
    """Draws of the law, stretched about its mean."""
    return np.asarray(wider * law.rvs(size=shape, random_state=rng) + (1 - wider) * law.mean())


def draws(law: Any, twin: Any, wider: float = 1.0) -> Evidence:
    design = rootn.designs.location(noise=law)
    return check_same_law(
        lambda n, size, rng: design.sample(size, rng)[1],
        lambda n, size, rng: one_by_one(twin, (size, n), rng, wider),
        ["ε"],
        n=1,
        replications=REPLICATIONS,
    )


def sums(law: Any, n: int, wider: float = 1.0) -> Evidence:
    noise = Noise(law)
    return check_same_law(
        lambda n, size, rng: noise.sums(np.full(size, float(n)), rng),
        lambda n, size, rng: one_by_one(law, (n, size), rng, wider).sum(axis=0),
        ["Σε"],
        n=n,
        replications=REPLICATIONS,
    )


def squares(law: Any, n: int, wider: float = 1.0) -> Evidence:
    noise = Noise(law)

    def figures(n: int, total: Array, square: Array) -> Array:
        return np.column_stack([total, square, square - total**2 / n])

    def plain(n: int, size: int, rng: Generator) -> Array:
        values = one_by_one(law, (n, size), rng, wider)
        return figures(n, values.sum(axis=0), (values**2).sum(axis=0))

    return check_same_law(
        lambda n, size, rng: figures(n, *noise.sums_and_squares(n, size, rng)),
        plain,
        ["Σε", "Σε²", "the sum of squares about the mean"],
        n=n,
        replications=REPLICATIONS // 2,
    )


def long_streams(n: int, terms: int) -> Evidence:
    noise, rng = Noise(stats.uniform(3, 1e-9)), rootn.rng()
    found = [noise.sums(np.full(2, float(n)), rng), *noise.sums_and_squares(n, 2, rng)]
    return check_equal(found, terms * np.array([[3], [3], [9]]), tolerance=1e-8)


@each(DRAWN)
@claim(title="The law of the noise", about="Samplers")
def test_draws(law: tuple[Any, Any]) -> Evidence:
    """A draw of the noise has the law that was asked for."""
    return draws(*law)


@each(DRAWN)
@claim(title="Noise that is 4% wider", about="Samplers", expect="fails")
def test_draws_of_wider_noise(law: tuple[Any, Any]) -> Evidence:
    """A draw of the noise has the law that was asked for, made 4% wider.

    Instead: It has that law itself."""
    return draws(*law, wider=1.04)


@each(SUMMED)
@claim(title="Sums of the noise, drawn at once", about="Samplers", pinned=[3])
def test_sums(n: int, law: Any) -> Evidence:
    r"""$\sum \varepsilon_i$, drawn at once, has the law of a sum of $n$ independent draws."""
    return sums(law, n)


@each(SUMMED)
@claim(title="Sums of noise that is 5% wider", about="Samplers", pinned=[3], expect="fails")
def test_sums_of_wider_noise(n: int, law: Any) -> Evidence:
    r"""$\sum \varepsilon_i$ has the law of a sum of draws that are 5% wider.

    Instead: It has the law of a sum of the noise's own draws."""
    return sums(law, n, wider=1.05)


@each(SQUARED)
@claim(title="Sums of squares, drawn at once", about="Samplers", pinned=[4])
def test_squares(n: int, law: Any) -> Evidence:
    r"""$\sum \varepsilon_i$ and $\sum \varepsilon_i^2$, drawn at once, have the law that $n$
    independent draws give them."""
    return squares(law, n)


@each(SQUARED)
@claim(
    title="Sums of squares of noise that is 3% wider", about="Samplers", pinned=[4], expect="fails"
)
def test_squares_of_wider_noise(n: int, law: Any) -> Evidence:
    r"""$\sum \varepsilon_i$ and $\sum \varepsilon_i^2$ have the law that they get from draws that
    are 3% wider.

    Instead: They have the law that the noise's own draws give."""
    return squares(law, n, wider=1.03)


@claim(title="Streamed sums count each draw once", about="Samplers", pinned=[5, 600_000])
def test_streams_count_each_draw_once(n: int) -> Evidence:
    r"""If the noise is within $10^{-9}$ of 3, its streamed sums are $3n$ and $9n$, whether or not
    all $n$ draws are held at once."""
    return long_streams(n, terms=n)


@claim(title="Streamed sums lose a draw", about="Samplers", pinned=[5, 600_000], expect="fails")
def test_streams_lose_a_draw(n: int) -> Evidence:
    """If the noise is within $10^{-9}$ of 3, its streamed sums are those of $n - 1$ draws.

    Instead: They are those of all $n$."""
    return long_streams(n, terms=n - 1)
