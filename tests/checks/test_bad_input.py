"""Bad input is refused at once, with the argument's name, its value and a remedy."""

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import Interval, designs, strategies
from rootn.errors import InvalidArgument
from rootn.estimators import L1, Absolute, Bridge, Huber, Logistic, Ridge, Squared

LASSO = {"loss": Squared(), "penalty": L1()}
DESIGN = designs.linear([1, 0], atoms=8)
TWINS = designs.from_table([[1, 1], [2, 2], [3, 3]], [1, 0, 2])


def limit(design=DESIGN, **options):
    return rootn.check_path_limit(design, **LASSO | options)


def law(design=DESIGN, **options):
    return rootn.limit_law(design, **LASSO | options)


CASES = [
    (lambda: designs.linear([1, np.nan]), "beta[1] is nan. Remove"),
    (lambda: designs.linear([[1, 0]]), "beta has shape (1, 2). Pass"),
    (lambda: designs.linear([]), "beta has shape (0,). Pass"),
    (lambda: designs.linear("one"), "beta is 'one'"),
    (lambda: designs.linear([1, 0], correlation=1), "correlation is 1. Pass"),
    (lambda: designs.linear([1, 0], correlation=np.ones((2, 2))), "singular or indefinite"),
    (lambda: designs.linear([1, 0], correlation=[[1, 0.5], [0, 1]]), "Pass a symmetric"),
    (lambda: designs.linear([1, 0], scales=[1, 0]), "scales is [1.0, 0.0]. Pass"),
    (lambda: designs.linear([1, 0], atoms=2), "atoms is 2. Pass a whole number from 3"),
    (lambda: designs.linear([1, 0], fixed=True), "atoms is None. A fixed design"),
    (lambda: designs.linear([1], noise="normal"), "noise is 'normal'. Pass a SciPy"),
    (lambda: designs.linear([1], noise=stats.t), "noise is"),
    (lambda: designs.linear([1], noise=stats.norm(0, -1)), "noise has median nan"),
    (lambda: designs.glm([1], loss=Squared()), "loss is Squared(). Pass"),
    (lambda: designs.from_table([[1], [np.inf]], [1, 2]), "X[1, 0] is inf. Remove"),
    (lambda: designs.from_table([[1], [2]], [1, 2, 3]), "y has shape (3,). Pass"),
    (lambda: DESIGN.sample(0), "n is 0. Pass"),
    (lambda: law(TWINS), "has a singular E xx'"),
    (lambda: limit(TWINS), "Drop the columns that others determine"),
    (lambda: law(designs.linear([1], noise=stats.t(2))), "infinite variance. Use"),
    (lambda: law(designs.linear([1], noise=stats.cauchy)), "and no mean. Use"),
    (lambda: law(designs.from_table([[1], [2]], [1, 2])), "singular score covariance"),
    (lambda: law(designs.from_table([[1], [2], [3]], [1, 5, 2]), loss=Absolute()), "curvature"),
    (lambda: law(designs.from_table([[-1], [1]], [0, 1]), loss=Logistic()), "separated classes"),
    (lambda: law(loss=Logistic()), "which Logistic() cannot take"),
    (lambda: law(loss=Huber), "loss is <class"),
    (lambda: law(penalty="l1"), "penalty is 'l1'. Pass a Penalty"),
    (lambda: law(np.eye(2)), "design is [[1.0, 0.0], [0.0, 1.0]]. Pass a Design"),
    (lambda: law().replace(penalty_scale=-1), "penalty_scale is -1. Pass"),
    (lambda: law().replace(hessian=np.ones((2, 2))), "hessian is [[1.0, 1.0], [1.0, 1.0]]. Pass"),
    (lambda: law().replace(score_covariance=np.eye(3)), "score_covariance has shape (3, 3)"),
    (lambda: law().replace(drift=[1, 1]), "drift is [1.0, 1.0]. Pass 0 where"),
    (lambda: law().sample([0, -1], 10), "t[1] is -1. Pass values of 0 or more"),
    (lambda: law().sample([1], 0), "size is 0. Pass"),
    (lambda: limit(n=(1e6, 1e6, 1e8)), "n is (1000000.0, 1000000.0, 100000000.0). Pass three"),
    (lambda: limit(n=(1e8, 1e6)), "Pass three or more rising"),
    (lambda: limit(n=1000), "n has shape (). Pass"),
    (lambda: limit(n=(1e6, 1e8, 1e20)), "n[2] is 1e+20. Pass a whole number from 2 to 1e+12"),
    (lambda: limit(designs.linear([1]), loss=Huber(), n=(1e6, 1e8, 1e10)), "n[1] is"),
    (lambda: limit(t=[np.nan]), "t[0] is nan"),
    (lambda: limit(t=Interval(0, np.inf)), "t is [0, ∞). Only"),
    (lambda: limit(tolerance=0), "tolerance is 0. Pass"),
    (lambda: limit(seed=-1), "seed is -1. Pass"),
    (lambda: limit(n_jobs=0), "n_jobs is 0. Pass"),
    (lambda: limit(tolerence=0.1), "tolerence is not an argument here. Use"),
    (lambda: limit(limit=law(intercept=True)), "limit has 3 coordinates. Pass"),
    (lambda: limit(weight=lambda n: -1.0), "weight("),
    (lambda: rootn.check_path_continuity(DESIGN, **LASSO, t=[1]), "t is a finite set. Pass"),
    (
        lambda: rootn.check_path_probability(DESIGN, **LASSO, event=np.sum, probability=0.5),
        "Return one boolean for each path",
    ),
    (lambda: rootn.check_penalty_limit(Ridge(), [np.nan], bound=float), "beta[0] is nan"),
    (lambda: rootn.check_inequality([], 1), "there are no cases"),
    (lambda: Interval(2, 1), "high is 1. Pass"),
    (lambda: Interval(-1, 1), "low is -1. Pass"),
    (lambda: Bridge(0), "gamma is 0. Pass"),
    (lambda: strategies.linear_designs(noises=["pink"]), "noises has 'pink'. Use"),
    (lambda: strategies.linear_designs(atoms=16), "atoms is 16. Pass a list"),
    (lambda: rootn.claim(expect="passes"), "expect is 'passes'. Pass"),
    (lambda: rootn.claim(designs=[DESIGN]), "Pass a SearchStrategy"),
    (lambda: rootn.claim(pinned=DESIGN), "Pass a Sequence"),
]


@pytest.mark.parametrize(("call", "message"), CASES, ids=[message for _, message in CASES])
def test_is_refused(call, message):
    with pytest.raises(InvalidArgument) as refusal:
        call()
    assert message in str(refusal.value)
