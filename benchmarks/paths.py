"""`fit_path` against its peers, on one thread: `python benchmarks/paths.py`.

Each path has 33 values of t in [0, 4], with λ = t/√n. A peer gets the loosest tolerance at which
√n × its largest error is at most 1e-4. rootn's time includes its checks of the input and its
certificate. adelie, skglm and R's glmnet take part if they are installed; R's start-up is left out.
Other sizes may be given as arguments, such as `4000x10`. adelie asks for NumPy 1 but runs on
NumPy 2, so upgrade NumPy after installing it.
"""

import sys
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn import linear_model
from threadpoolctl import threadpool_limits
from timing import in_r, milliseconds, overall, r_has

from rootn.estimators import L1, Logistic, Squared, fit_path

SHAPES = [(1_000, 5), (1_000, 20), (16_000, 5), (16_000, 20)]
TOLERANCES = 10.0 ** -np.arange(4, 25)
ACCURACY = 1e-4
#: A peer is given up once a run that is still inaccurate takes this many times the fastest's.
HOPELESS = 5

GLMNET = """
suppressMessages(library(glmnet))
result <- Inf
for (tol in tolerances) {{
  run <- function() glmnet(
    X, y, "{family}", lambda = lambdas, intercept = FALSE, standardize = FALSE, thresh = tol
  )
  if (sqrt(length(y)) * max(abs(t(as.matrix(run()$beta)) - exact)) <= {accuracy}) {{
    result <- milliseconds(run)
    break
  }}
}}
"""


def sklearn_descent(X, y, lambdas, tol):
    return linear_model.lasso_path(X, y, alphas=lambdas / 2, tol=tol, precompute=True)[1].T


def sklearn_lars(X, y, lambdas, tol):
    knots, _, coef = linear_model.lars_path(X, y, Gram="auto", method="lasso")
    return np.transpose([np.interp(lambdas / 2, knots[::-1], row[::-1]) for row in coef])


def sklearn_saga(X, y, lambdas, tol):
    model = linear_model.LogisticRegression(
        l1_ratio=1, solver="saga", fit_intercept=False, warm_start=True, tol=tol, max_iter=1000
    )
    strengths = 1 / np.maximum(len(y) * lambdas, 1e-12)
    return np.array([model.set_params(C=C).fit(X, y).coef_[0].copy() for C in strengths])


def adelie_path(family, share, X, y, lambdas, tol):
    import adelie

    state = adelie.grpnet(
        X,
        getattr(adelie.glm, family)(y),
        lmda_path=share * lambdas,
        intercept=False,
        tol=tol,
        irls_tol=tol,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray()


def skglm_logistic(X, y, lambdas, tol):
    from skglm import SparseLogisticRegression

    model = SparseLogisticRegression(fit_intercept=False, warm_start=True, tol=tol)
    return np.array([model.set_params(alpha=lam).fit(X, y).coef_[0].copy() for lam in lambdas])


PEERS = {
    Squared(): {
        "sklearn lars_path": sklearn_lars,
        "sklearn lasso_path": sklearn_descent,
        "adelie": partial(adelie_path, "gaussian", 0.5),
    },
    Logistic(): {
        "adelie": partial(adelie_path, "binomial", 1.0),
        "skglm": skglm_logistic,
        "sklearn saga": sklearn_saga,
    },
}


def peer_time(peer, X, y, lambdas, exact, fastest):
    """A peer's time at its loosest accurate tolerance, with columns laid out as it prefers."""
    for tol in TOLERANCES:
        run = partial(peer, np.asfortranarray(X), y, lambdas, tol)
        if np.sqrt(len(y)) * np.abs(run() - exact).max() <= ACCURACY:
            return milliseconds(run)
        if milliseconds(run, 0.02) > HOPELESS * fastest:
            break
    return np.inf


def glmnet_time(loss, X, y, lambdas, exact):
    family, share = ("gaussian", 0.5) if loss == Squared() else ("binomial", 1.0)
    script = GLMNET.format(family=family, accuracy=ACCURACY)
    return in_r(script, X=X, y=y, lambdas=share * lambdas, exact=exact, tolerances=TOLERANCES)[0]


def sample(loss, n, p):
    rng = np.random.default_rng([n, p])
    correlation = 0.5 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    X = rng.multivariate_normal(np.zeros(p), correlation, n)
    eta = X[:, :5] @ [1, 0, -1, 0, 0.5]
    return X, eta + rng.normal(size=n) if loss == Squared() else 1.0 * (rng.logistic(size=n) < eta)


def compare(loss, n, p):
    """Print one cell, and return the fastest peer's time over rootn's."""
    X, y = sample(loss, n, p)
    lambdas = np.linspace(4, 0, 33) / np.sqrt(n)
    ours = partial(fit_path, X, y, loss=loss, penalty=L1(), lambdas=lambdas)
    exact, own, times = ours().coef, np.inf, {}
    if r_has("glmnet"):
        times["glmnet"] = glmnet_time(loss, X, y, lambdas, exact)
    for name, peer in PEERS[loss].items():
        own = min(own, milliseconds(ours, 0.1))  # in turn with the peers, under the same load
        if find_spec(name.split()[0]):
            times[name] = peer_time(peer, X, y, lambdas, exact, min(times.values(), default=np.inf))
    ratio = min(times.values()) / own
    peers = ", ".join(
        f"{name} {value:.2f}" if value < np.inf else f"{name} given up"
        for name, value in times.items()
    )
    print(f"{loss!s:11}n={n:<6} p={p:<3} rootn {own:6.3f} ms {ratio:5.1f}×   ({peers})", flush=True)
    return ratio


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Peers warn about λ = 0, and about loose tolerances.
    shapes = [tuple(map(int, size.split("x"))) for size in sys.argv[1:]] or SHAPES
    with threadpool_limits(1):
        for loss in (Squared(), Logistic()):
            ratios = [compare(loss, n, p) for n, p in shapes]
            print(f"{loss!s:11}{overall(ratios)}\n")
