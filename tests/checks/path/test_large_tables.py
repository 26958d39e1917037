"""Where n is far below a table's size, samples are drawn as rows."""

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import designs
from rootn.checks.path.experiment import set_up
from rootn.designs.columns import Atoms
from rootn.estimators import L1, Contrast, Squared

TABLE = designs.from_table(*designs.linear([1, 0], noise=stats.t(5)).sample(4000, 0))
LASSO = {"loss": Squared(), "penalty": L1()}


def test_rows_have_the_law_of_counts():
    sampler = set_up(TABLE, **LASSO).sampler
    sizes = sampler.rows_up_to, sampler.rows_up_to + 1
    assert sampler.width(sizes[0]) < sampler.width(sizes[1])
    rows, counts = (sampler.draw(n, 2000, np.random.default_rng(n)).score for n in sizes)
    assert stats.ks_2samp(rows, counts).pvalue.min() > 1e-4
    assert stats.ks_2samp(1.4 * rows, counts).pvalue.max() < 1e-4


def test_a_theorem_settles_the_score_at_the_default_n():
    evidence = rootn.check_path_limit(TABLE, **LASSO)
    assert evidence.verdict == "holds"
    assert "Berry–Esseen" in evidence.parts[1].reason


def test_below_the_theorems_reach_the_score_is_judged_on_rows_and_the_path_on_counts():
    evidence = rootn.check_path_limit(TABLE, **LASSO, t=[0], n=(2e3, 5e3, 2e4), tolerance=0.1)
    coupled, score, _ = evidence.parts
    assert evidence.verdict == "holds"
    assert (coupled.rungs[-1].n, score.rungs[-1].n) == (20_000, 1000)


@pytest.mark.parametrize("as_contrast", [False, True])
def test_an_audit_climbs_past_rows_on_which_the_score_is_not_yet_normal(as_contrast):
    y = np.random.default_rng(0).normal(size=4000) + 1000 * (np.arange(4000) == 0)
    contrast = Contrast.from_function(lambda data, phi: (data[1] - phi[0]) ** 2, start=[0])
    design = designs.from_table(np.ones(4000), y)
    result = rootn.audit(design, loss=contrast if as_contrast else Squared(), n=(1e6, 2e6, 5e6))
    score = result.conclusions["limit law"].parts[1]
    assert result.verdict == "holds"
    assert [rung.n for rung in score.rungs] == [1000, 10**6]


@pytest.mark.parametrize("n", [10_000, 30_000, 10**6, 10**9])
def test_the_counts_of_many_rows_are_multinomial(n):
    rows = 10_000
    counts = Atoms(np.ones((rows, 1)), np.zeros(rows)).counts(40, n, np.random.default_rng(n))
    assert np.all(counts.sum(axis=1) == n)

    def gap(law):
        values, seen = np.unique(counts, return_counts=True)
        return np.abs(seen.cumsum() / counts.size - law.cdf(values)).max()

    mean = n / rows
    assert gap(stats.binom(n, 1 / rows)) < 0.004 < gap(stats.poisson(mean + 0.03 * mean**0.5))
    assert counts.mean(axis=0).var() == pytest.approx(mean / 40, rel=0.06)
