"""The manual's table lists what the claims really test. Run this file to write it again."""

import importlib
import pkgutil
import re
from pathlib import Path

import rootn.claims
from rootn.claims.paper import STATEMENTS

DOCS = Path(__file__).parents[1] / "docs"
PAPER, ERRATA = DOCS / "reference" / "paper.md", DOCS / "explanation" / "errata.md"
HEAD = """# The paper

Use this page to find the claims that test a statement of Germain & Roueff (2009). To run one, pass
its name to `rootn verify -k`. The report of that run states each theorem in full.

A claim marked ✗ is meant to fail: it is the statement as misprinted, or with a hypothesis dropped.
E1 to E13 are the [errata](../explanation/errata.md). Further claims go
[beyond the paper](#beyond-the-paper), or test [rootn's own parts](#foundations).

| Statement | Standing | Claims |
|---|---|---|
"""
FOOT = """
## Beyond the paper

The claims in `claims/beyond/` follow from the paper's argument, but it does not state them. The
report lists them after its statements. Each comes with a nearby false claim that must fail.

| File in `claims/beyond/` | Claims |
|---|---|
| `test_dependent_rows.py` | the lasso's limit on serial or clustered rows has the long-run Σ |
| `test_order_selection.py` | how often AIC finds an autoregression's order, and Cp keeps a null |
| `test_penalties_on_the_whole_vector.py` | the group, fused and sorted-L1 limits, and their atoms |
| `test_adaptive_lasso.py` | its three regimes, and that the oracle property fails from t = 0 |
| `test_boundary.py` | on a boundary the limit is held to a cone, and is not normal |

## Foundations

A path check compares an estimator with a limit, and rootn computes both. A fault in a part that
they share could go unseen. So these claims compare each part with something that shares no code
with it. [A benchmark](../benchmarks.md#planted-faults) plants faults to see that they
are noticed.

| File in `claims/foundations/` | What it tests | Against what |
|---|---|---|
| `test_losses.py` | each loss, its derivatives and its bounds | its formula |
| `test_penalties.py` | each penalty, its J∞ and the rate of its remainder | its formula |
| `test_vector_penalties.py` | each penalty on the whole vector, and its J∞ | its formula |
| `test_limits.py` | the target, Γ, Σ and the limit path | other quadratures, and rival minimisers |
| `test_noise.py` | draws of noise, their sums and their squares | SciPy's draws, one by one |
| `test_samplers.py` | each sampler's score and gradient | plain rows, and the normal law |
| `test_solvers.py` | `fit_path` | [`check_solver`](solver-check.md) |

A sampler must have exactly the right law, so its claim has no tolerance. It counts how often each
statistic falls in 16 tails, and fails on a difference whose probability is under 10⁻⁹. That
catches sums of noise that are 5% too wide, and a score that is 7% too wide, on any seed.
"""


def claims():
    for module in pkgutil.iter_modules(rootn.claims.__path__):
        if module.name.startswith("test_"):
            members = vars(importlib.import_module(f"rootn.claims.{module.name}"))
            for name, test in members.items():
                for mark in getattr(test, "pytestmark", ()) if name.startswith("test_") else ():
                    if mark.name == "rootn":
                        yield module.name, name, mark.kwargs


def listing(statement):
    by_module = {}
    for module, name, facts in claims():
        if statement.name in facts["about"]:
            label = f"`{name.removeprefix('test_')}`" + " ✗" * (facts["expect"] == "fails")
            by_module.setdefault(module, []).append(label)
    return "<br>".join(
        f"[{module.removeprefix('test_')}](../../claims/{module}.py): {', '.join(labels)}"
        for module, labels in by_module.items()
    )


def table():
    rows = [(f"**{s.name}.** {s.summary}", s.standing, listing(s) or "none") for s in STATEMENTS]
    cells = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    return HEAD + "".join(f"| {row} |\n" for row in cells) + FOOT


def test_the_table_is_current():
    assert PAPER.read_text(encoding="utf-8") == table()


def test_every_testable_statement_has_a_claim():
    assert [s.name for s in STATEMENTS if s.standing != "not testable" and not listing(s)] == []


def test_each_command_of_the_errata_selects_claims():
    names = [name for _, name, _ in claims()]
    commands = re.findall(r'`-k "(.*?)"`', ERRATA.read_text(encoding="utf-8"))
    words = [word for command in commands for word in command.split(" or ")]
    assert len(commands) == 13
    assert [word for word in words if not any(word in name for name in names)] == []


if __name__ == "__main__":
    PAPER.write_text(table(), encoding="utf-8")
