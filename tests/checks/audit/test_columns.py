import numpy as np
import pandas as pd
import pytest

import rootn
from rootn.estimators import L1, Squared
from rootn.evidence import COLUMNS


def test_the_table_by_column_has_the_sandwich_and_names_where_the_limit_is_poor():
    rng = np.random.default_rng(0)
    X, noise = (
        pd.DataFrame(rng.normal(size=(200, 2)), columns=["dose", "age"]),
        rng.normal(size=200),
    )
    noise -= X @ np.linalg.lstsq(X, noise)[0]
    table = rootn.designs.from_table(X, X @ [2, 0.02] + noise)
    audit = rootn.audit(table, loss=Squared(), penalty=L1())

    (found,) = (each for each in audit.tables if each.title == COLUMNS)
    cells = dict(zip(found.header, zip(*found.rows, strict=True), strict=True))
    influence = np.linalg.solve(X.T @ X / 200, X.T * noise)
    assert cells["column"] == ("dose", "age")
    assert list(map(float, cells["target"])) == pytest.approx([2, 0.02])
    assert list(map(float, cells["sd, no penalty"])) == pytest.approx(influence.std(axis=1), 1e-4)
    # At this n the penalty holds so small a coefficient at 0, which its limit never is.
    assert found.note.endswith("the limit is a poor guide to 'age'.")
    assert found.header[-1] in str(audit)
