"""The audit refutes no true theorem, and says so where it cannot compute."""

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import designs
from rootn.errors import NoLimit
from rootn.estimators import L1, SCAD, Absolute, Bridge, Contrast, Huber, Quantile, Squared

DESIGN = designs.linear([1, 0])


def denied(result):
    return [part.check for part in result.parts if part.verdict == "fails"]


@pytest.mark.parametrize("penalty", [Bridge(0.9), Bridge(1.05), Bridge(1.1), SCAD(rate=0.52)])
def test_a_slow_remainder_is_out_of_regime(penalty):
    result = rootn.audit(DESIGN, loss=Squared(), penalty=penalty)
    assert all(result.conditions.values())
    assert not denied(result)
    assert result or "out of regime" in result.reason


def test_rare_rows_are_out_of_regime():
    result = rootn.audit(designs.location(noise=stats.lognorm(2.5)), loss=Squared())
    assert all(result.conditions.values())
    assert not denied(result)
    assert "rare rows" in result.reason


@pytest.mark.parametrize(
    ("noise", "loss", "level"),
    [
        (stats.chi2(1), Absolute(), 0.5),
        (stats.gamma(0.5), Quantile(0.3), 0.3),
        (stats.beta(0.5, 0.5), Quantile(0.8), 0.8),
    ],
)
def test_an_infinite_density_away_from_the_target_does_no_harm(noise, loss, level):
    result = rootn.audit(designs.location(noise=noise), loss=loss)
    assert result, str(result)
    assert result.law.target == pytest.approx([noise.ppf(level)], rel=1e-8)


def non_negative(outside):
    def squares(data, phi):
        return (data[1] - data[0] @ phi) ** 2 + (outside if phi.min() < 0 else 0)

    return Contrast.from_function(squares, start=[1, 1])


@pytest.mark.parametrize(("second", "outside"), [(0, np.nan), (0, np.inf), (-0.5, np.nan)])
def test_a_target_on_the_boundary_is_named(second, outside):
    design, contrast = designs.linear([1, second]), non_negative(outside)
    result = rootn.audit(design, loss=contrast)
    assert result.verdict == "undecided"
    assert "β on the boundary" in result.reason
    assert not denied(result)
    with pytest.raises(NoLimit, match="β on the boundary"):
        rootn.check_path_limit(design, loss=contrast, penalty=L1())


@pytest.mark.parametrize(("second", "sd", "atoms"), [(0.03, 1, None), (0.05, 10, 8), (0.005, 1, 8)])
def test_a_target_near_the_boundary_is_not_denied(second, sd, atoms):
    design = designs.linear([1, second], noise=stats.norm(0, sd), atoms=atoms)
    law = rootn.limit_law(design, loss=non_negative(np.nan), penalty=L1())
    assert law.target == pytest.approx([1, second], abs=1e-6)
    assert law.hessian == pytest.approx(2 * np.eye(2), abs=1e-4)


def test_an_audit_that_no_n_in_reach_can_decide_says_so_after_a_few_fits():
    result = rootn.audit(designs.linear([0.01, 0]), loss=Huber(), penalty=L1(), n=(100, 1e3, 1e4))
    (distance,) = result.conclusions["limit law"].parts
    assert "too small to keep its sign" in distance.reason
    assert distance.rungs[-1].replications <= 32
    assert result.conclusions["consistency"].verdict == "holds"
    assert not denied(result)


def test_hubers_location_and_scale():
    k = 1.345
    inside = 2 * stats.norm.cdf(k) - 1
    second = inside - 2 * k * stats.norm.pdf(k)

    def proposal_2(data, phi):
        r = np.abs(data[1] - phi[0]) / phi[1]
        rho = np.where(r <= k, r**2 / 2, k * r - k**2 / 2) + (second + k**2 * (1 - inside)) / 2
        return phi[1] * rho if phi[1] > 0 else np.nan * r

    result = rootn.audit(designs.location(1), loss=Contrast.from_function(proposal_2, start=[0, 2]))
    assert result, str(result)
    assert result.law.target == pytest.approx([1, 1], abs=1e-4)
    assert result.law.hessian == pytest.approx(np.diag([inside, second]), abs=1e-3)


def test_the_path_checks_take_a_contrast():
    design = designs.linear([1, 0], noise=stats.randint(-2, 3), atoms=6)
    squares = Contrast.from_function(lambda d, phi: (d[1] - d[0] @ phi) ** 2, start=[0, 0])
    options = {"loss": squares, "penalty": L1()}
    rootn.check_path_limit(design, **options).require()
    wrong = rootn.limit_law(design, **options).replace(penalty_scale=1.1)
    assert rootn.check_path_limit(design, **options, limit=wrong).verdict == "fails"
    rootn.check_path_consistency(design, **options).require()


@pytest.mark.parametrize(
    "loss", [Absolute(), Contrast.from_function(lambda d, phi: abs(d[1] - phi[0]), start=[0.3])]
)
def test_a_corner_on_a_row_of_a_table_is_not_taken_for_curvature(loss):
    with pytest.raises(NoLimit, match="singular Hessian"):
        rootn.limit_law(designs.from_table(np.ones(5), [1, 2, 4, 7, 9]), loss=loss, penalty=L1())


def test_residuals_that_differ_by_rounding_alone_set_no_scale():
    design = designs.linear([40, 0.3], noise=stats.bernoulli(0.1, loc=-0.1), atoms=12)
    rootn.audit(design, loss=Squared(), penalty=L1()).require()
