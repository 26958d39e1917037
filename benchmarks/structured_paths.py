"""Group, fused and constrained paths against peers: `python benchmarks/structured_paths.py`.

The method is that of paths.py: 33 values of t, one thread, and each peer at its loosest accurate
tolerance. CVXPY's problem is compiled once, with λ as a parameter, and that is not timed. Under
squared loss it is given X'X and X'y, which is its fastest form. Names of cases, such as `group`,
may be given as arguments.
"""

import sys
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
from paths import peer_time, sample
from scipy.optimize import Bounds
from threadpoolctl import threadpool_limits
from timing import milliseconds, overall

from rootn.estimators import L1, FusedLasso, GroupLasso, Logistic, Squared, fit_path

SHAPES = [(1_000, 6), (1_000, 20), (16_000, 6), (16_000, 20)]


def group_size(p):
    return 2 if p < 12 else 4


def adelie_path(family, share, X, y, lambdas, tol):
    import adelie

    state = adelie.grpnet(
        X,
        getattr(adelie.glm, family)(y),
        groups=np.arange(0, X.shape[1], group_size(X.shape[1])),
        lmda_path=share * lambdas,
        intercept=False,
        tol=tol,
        newton_tol=min(tol, 1e-12) if tol > 1e-14 else 1e-14,
        irls_tol=tol,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray()


def skglm_path(X, y, lambdas, tol):
    from skglm import GroupLasso

    size = group_size(X.shape[1])
    weights = np.full(X.shape[1] // size, size**0.5)
    model = GroupLasso(size, weights=weights, fit_intercept=False, warm_start=True, tol=tol)
    return np.array([model.set_params(alpha=lam / 2).fit(X, y).coef_.copy() for lam in lambdas])


def cvxpy_path(solver, case):
    compiled = {}

    def path(X, y, lambdas, tol):
        import cvxpy as cp

        n, p = X.shape
        if X.shape not in compiled:
            phi, lam, cross = cp.Variable(p), cp.Parameter(nonneg=True), cp.Parameter(p)
            cost = cp.norm1(cp.diff(phi)) if case == "fused" else cp.sum(phi)
            contrast = cp.quad_form(phi, cp.psd_wrap(X.T @ X / n)) - 2 * cross @ phi
            kept = [] if case == "fused" else [phi >= 0]
            compiled[X.shape] = (
                cp.Problem(cp.Minimize(contrast + lam * cost), kept),
                phi,
                lam,
                cross,
            )
        problem, phi, lam, cross = compiled[X.shape]
        cross.value, fits = X.T @ y / n, []
        names = ("tol_gap_abs", "tol_gap_rel") if solver == "CLARABEL" else ("eps_abs", "eps_rel")
        for lam.value in lambdas:
            problem.solve(solver, warm_start=True, **dict.fromkeys(names, tol))
            fits.append(phi.value)
        return np.array(fits)

    return path


def cvxpy_peers(case):
    return {f"cvxpy {name}": cvxpy_path(name, case) for name in ("OSQP", "CLARABEL", "SCS")}


def groups(p):
    return {"penalty": GroupLasso(np.arange(p).reshape(-1, group_size(p)))}


#: The loss, rootn's arguments for p columns, and the peers.
CASES = {
    "group": (
        Squared(),
        groups,
        {"adelie": partial(adelie_path, "gaussian", 0.5), "skglm": skglm_path},
    ),
    "group-logistic": (Logistic(), groups, {"adelie": partial(adelie_path, "binomial", 1.0)}),
    "fused": (Squared(), lambda p: {"penalty": FusedLasso()}, cvxpy_peers("fused")),
    "positive": (
        Squared(),
        lambda p: {"penalty": L1(), "constraints": Bounds(0, np.inf)},
        cvxpy_peers("positive"),
    ),
}


def compare(case, n, p):
    """Print one cell, and return the fastest peer's time over rootn's."""
    loss, arguments, peers = CASES[case]
    X, y = sample(loss, n, p)
    lambdas = np.linspace(4, 0, 33) / np.sqrt(n)
    ours = partial(fit_path, X, y, loss=loss, lambdas=lambdas, **arguments(p))
    exact, own, times = ours().coef, np.inf, {}
    for name, peer in peers.items():
        own = min(own, milliseconds(ours, 0.1))
        if find_spec(name.split()[0]):
            times[name] = peer_time(peer, X, y, lambdas, exact, min(times.values(), default=np.inf))
    ratio = min(times.values(), default=np.nan) / own
    shown = ", ".join(f"{name} {value:.2f}" for name, value in times.items())
    shown = shown.replace(" inf", " given up")
    print(f"{case:15}n={n:<6} p={p:<3} rootn {own:6.3f} ms {ratio:5.1f}×   ({shown})", flush=True)
    return ratio


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for case in sys.argv[1:] or CASES:
            ratios = [compare(case, n, p) for n, p in SHAPES]
            print(f"{case:15}{overall(ratios)}\n")
