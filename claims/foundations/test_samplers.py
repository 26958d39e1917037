"""Each sampler has the law of plain rows where those can be drawn, and the normal law beyond."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import Evidence, claim
from rootn.claims.foundations.checks import check_same_law
from rootn.claims.foundations.regressions import ATOMS, GRADIENTS, SCORES, Regression
from rootn.claims.models.location import Array
from rootn.designs.columns import Atoms
from rootn.estimators import L1, Expectile, Huber, Logistic, Poisson, Quantile, Squared

#: Far from 0, so that a slip in a factor moves the mean too, where it shows sooner.
NORMAL, SKEWED = stats.norm(6, 0.8), stats.expon(2, 0.8)
LOPSIDED = stats.rv_discrete(values=([-0.7, 0.2, 3.0], [0.5, 0.4, 0.1]))
_X = np.c_[np.cos(np.arange(16)), np.sin(np.arange(16) ** 2)]

#: Their scores cost the same at any n.
FREE = {
    "Gram": Regression(Squared(), NORMAL),
    "counts, with sums of noise": Regression(Squared(), SKEWED, ATOMS),
    "counts, fixed": Regression(Squared(), NORMAL, ATOMS, fixed=True),
    "counts, logistic": Regression(Logistic(), atoms=ATOMS),
    "counts, Poisson": Regression(Poisson(), atoms=ATOMS),
    "counts of each value": Regression(Huber(), LOPSIDED, ATOMS),
    "counts of a table": Regression(Squared(), atoms=_X[:8], table=np.exp(_X[:8].sum(axis=1))),
    "band on atoms": Regression(Quantile(0.3), stats.expon(-0.5, 0.8), ATOMS),
    "band on normal columns": Regression(Quantile(0.3), stats.expon(-0.5, 0.8)),
}
MODELS = FREE | {
    "counts of a family's values": Regression(Huber(), atoms=ATOMS, family=Logistic()),
    "rows": Regression(Expectile(0.7), SKEWED),
    "rows, logistic": Regression(Logistic()),
    "rows, Poisson": Regression(Poisson()),
    "rows, fixed": Regression(Huber(), NORMAL, ATOMS, fixed=True),
    "rows of a table": Regression(Squared(), atoms=_X, table=np.exp(_X.sum(axis=1))),
}
#: Sample sizes at which a band leaves most rows undrawn.
BANDS = {"band on atoms": 400, "band on normal columns": 20_000}

each_model = pytest.mark.parametrize("name", MODELS)
each_band = pytest.mark.parametrize("name", BANDS)
each_free_model = pytest.mark.parametrize("name", FREE)


def as_rows(name: str, n: int, replications: int = 2**15, wider: float = 1.0) -> Evidence:
    model = MODELS[name]
    plain = partial(model.plain_gradients, wider=wider)
    return check_same_law(model.sampled_gradients, plain, GRADIENTS, n=n, replications=replications)


def as_normal(name: str, n: int, wider: float = 1.0) -> Evidence:
    model = MODELS[name]
    normal = partial(model.normal_scores, wider=wider)
    return check_same_law(model.sampled_scores, normal, SCORES, n=n, replications=2**16)


def as_picked(n: int, together: int = 1) -> Evidence:
    """A table this large has its own way to count. Here it is set against picks one by one."""
    rows = 8192
    table = Atoms(np.ones((rows, 1)), np.zeros(rows))

    def figures(counts: Array) -> Array:
        first_half = counts[:, : rows // 2].sum(axis=1)
        return np.column_stack([counts.sum(axis=1), first_half, counts.var(axis=1)])

    def picked(n: int, size: int, rng: np.random.Generator) -> Array:
        picks = rng.integers(rows, size=(size, n // together))
        return figures(together * np.array([np.bincount(row, minlength=rows) for row in picks]))

    return check_same_law(
        lambda n, size, rng: figures(table.counts(size, n, rng)),
        picked,
        ["the total", "the total of the first half", "the variance of the counts"],
        n=n,
        replications=1024,
    )


def path_limit(name: str, scale: float = 1.0) -> Evidence:
    model = MODELS[name]
    law = model.law.replace(penalty_scale=scale)
    return rootn.check_path_limit(
        model.design, loss=model.loss, penalty=L1(), intercept=True, t=[0, 1], limit=law
    )


@each_model
@claim(title="A sampler has the law of plain rows", about="Samplers", pinned=[4])
def test_law_of_rows(n: int, name: str) -> Evidence:
    """The score of a sample, and the gradient of its contrast elsewhere, have the law that n plain
    rows give them."""
    return as_rows(name, n)


@each_model
@claim(title="A sampler has the law of other rows", about="Samplers", pinned=[4], expect="fails")
def test_law_of_other_rows(n: int, name: str) -> Evidence:
    """The score and the gradient have the law that they get from rows whose noise, odds or mean
    count is 20% larger.

    Instead: They have the law that the design's own rows give."""
    return as_rows(name, n, wider=1.2)


@each_band
@claim(title="A band has the law of all the rows", about="Samplers")
def test_hidden_rows(name: str) -> Evidence:
    """A band that draws only the rows near the fit gives the score and the gradient the law
    that all n rows give them."""
    return as_rows(name, BANDS[name], 2**21 // BANDS[name])


@each_band
@claim(title="A band has the law of wider noise", about="Samplers", expect="fails")
def test_hidden_rows_of_wider_noise(name: str) -> Evidence:
    """A band that draws only the rows near the fit has the law of rows whose noise is 20% wider.

    Instead: It has the law of the design's own rows."""
    return as_rows(name, BANDS[name], 2**21 // BANDS[name], wider=1.2)


@claim(title="A large table's counts are multinomial", about="Samplers", pinned=[20_000])
def test_counts_of_a_large_table(n: int) -> Evidence:
    """The counts of a large table's rows have the law that n independent picks give them."""
    return as_picked(n)


@claim(title="Rows that are picked in pairs", about="Samplers", pinned=[20_000], expect="fails")
def test_counts_of_rows_picked_in_pairs(n: int) -> Evidence:
    """The counts of a large table's rows have the law that they get if each pick counts twice.

    Instead: They have the law that n independent picks give them."""
    return as_picked(n, together=2)


@each_free_model
@claim(title="Each sampler's score is normal", about="Samplers", pinned=[3 * 10**9])
def test_normal_score(n: int, name: str) -> Evidence:
    r"""At an $n$ so large that no simulation could see the remainder, the score has the law
    $N(0, \Sigma)$ of the limit's."""
    return as_normal(name, n)


@each_free_model
@claim(title="A score that is 7% wider", about="Samplers", pinned=[3 * 10**9], expect="fails")
def test_wider_normal_score(n: int, name: str) -> Evidence:
    r"""For large $n$, the score has the law $N(0, 1.07^2\,\Sigma)$.

    Instead: It has the law $N(0, \Sigma)$."""
    return as_normal(name, n, wider=1.07)


@claim(title="Fits on a band have their limit", about="Samplers", pinned=["band on atoms"])
def test_fits_on_a_band(name: str) -> Evidence:
    """The path of a quantile that is fitted on a band, with an intercept, has its limit."""
    return path_limit(name)


@claim(
    title="Fits on a band have the limit of a larger penalty",
    about="Samplers",
    pinned=["band on atoms"],
    expect="fails",
)
def test_fits_on_a_band_with_a_larger_penalty(name: str) -> Evidence:
    """The path of a quantile that is fitted on a band has its limit at $1.3t$.

    Instead: It has its limit at $t$."""
    return path_limit(name, scale=1.3)
