"""The bets are fair: a false hypothesis alone can make them rich."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rootn.checks.rules import betting, wagers
from rootn.checks.rules.scores import Sample, Scores, Source


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.integers(0, 2**32),
    st.floats(0.01, 0.99),
    st.floats(0.01, 0.99),
    st.sampled_from(["any", "binary", "pairs"]),
    st.booleans(),
)
def test_the_log_of_wealth_is_never_overstated(seed, centre, share, kind, paired):
    rows, others = np.random.default_rng(seed).beta(0.3, 0.3, (2, 50, 2))
    of = {"any": lambda r: r[:, :1], "binary": lambda r: r[:, :1] > 0.5, "pairs": lambda r: r}[kind]
    scores = Scores(
        "", [""], of, 0, 1, centre, 0.1, 0.1, pairs=kind == "pairs", binary=kind == "binary"
    )
    x = (of(rows).prod(axis=1) - (of(others).prod(axis=1) if paired else centre)) / 0.1
    moments = scores.moments(rows, others if paired else None)
    stakes, sides = share / moments.reach[::-1], np.array([[1], [-1]])
    claimed = stakes * sides * moments.total - betting.cost([moments], 50 * stakes)
    assert (claimed.ravel() <= np.log1p(stakes * sides * x).sum(axis=1) + 1e-9).all()


@pytest.mark.parametrize("controlled", [False, True])
def test_a_mean_on_the_edge_is_seldom_certified_either_way(monkeypatch, controlled):
    """Each of 1,000 columns is a trial, at a risk of 5%."""
    monkeypatch.setattr(wagers, "WRONG_HOLDS", 0.05)
    fits, draws = np.random.default_rng(0).random((2, 4096, 1000), dtype=np.float32)
    scores = Scores("", [""] * 1000, lambda rows: rows < 0.13, 0, 1, 0.1, 0.03, 0.03, binary=True)
    plans = [[Sample(lambda a, b: fits[a:b])]]
    if controlled:
        gaps = Sample(lambda a, b: fits[a:b], paired=lambda a, b: fits[a:b] + 0.01)
        plans.append([gaps, Sample(lambda a, b: draws[a:b] + 0.01, lambda size: 4 * size)])
    bets, beyond = wagers.Wagers(scores, Source(1, None, lambda size: plans), 1e-9), False
    for size in range(64, 1025, 64):
        bets.look(size)
        beyond = beyond | (np.atleast_2d(bets._outside)[0] > np.log(20))
    assert 0.002 < (bets._bound[0] <= 1).mean() < 0.05
    assert 0 < beyond.mean() < 0.05
