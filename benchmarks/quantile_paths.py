"""Two-slope paths against the fastest peer, on one thread: `python benchmarks/quantile_paths.py`.

An L1 path has 33 values of t in [0, 4], with λ = t/√n, and a process has 33 τ in [0.1, 0.9].
HiGHS (the `benchmark` extra) runs its dual simplex method on the dual programme, which has p rows,
and keeps its basis from fit to fit. Where `Rscript` has quantreg, each of its methods is timed
inside R, at the loosest tolerance that is accurate. rootn's time includes validation and its
certificate.
"""

from functools import partial

import highspy
import numpy as np
from paths import ACCURACY, SHAPES, sample
from threadpoolctl import threadpool_limits
from timing import in_r, milliseconds, overall, r_has

from rootn.estimators import L1, Absolute, Squared, fit_path, quantile_process

#: Each of `methods` maps a tolerance to the fits. One that is never accurate takes for ever.
QUANTREG = """
suppressMessages(library(quantreg))
each <- function(fit) function(eps) sapply(levels, function(level) fit(level, eps)$coefficients)
with_rows <- function(l) rbind(X, diag(l, ncol(X)))
with_zeros <- c(y, numeric(ncol(X)))
{methods}
result <- sapply(methods, function(method) {{
  for (eps in 10^-(3:10)) {{
    error <- tryCatch(max(abs(suppressWarnings(method(eps)) - t(exact))), error = function(e) Inf)
    if (sqrt(length(y)) * error <= {accuracy})
      return(milliseconds(function() suppressWarnings(method(eps))))
  }}
  Inf
}})
"""
#: The simplex method and preprocessing know no penalty, so it comes to them as rows.
L1_METHODS = {
    "lasso": "each(function(l, eps) rq.fit.lasso(X, y, 0.5, rep(l, ncol(X)), eps = eps))",
    "br": "each(function(l, eps) rq.fit.br(with_rows(l), with_zeros))",
    "pfn": "each(function(l, eps) rq.fit.pfn(with_rows(l), with_zeros, eps = eps))",
}
PROCESS_METHODS = {
    "br": "each(function(tau, eps) rq.fit.br(X, y, tau))",
    "qfnb": "function(eps) rq.fit.qfnb(X, y, levels)$coefficients",
    "pfnb": "function(eps) rq.fit.pfnb(X, y, levels, eps = eps)$coefficients",
    "ppro": "function(eps) rq.fit.ppro(X, y, levels, eps = eps)$coefficients",
}


def quantreg(methods, X, y, levels, exact):
    if not r_has("quantreg"):
        return {}
    listed = f"methods <- list({', '.join(methods.values())})"
    script = QUANTREG.format(methods=listed, accuracy=ACCURACY)
    times = in_r(script, X=X, y=y, levels=levels, exact=exact)
    return {f"quantreg {name}": time for name, time in zip(methods, times, strict=True)}


def highs_path(X, y, lows, highs):
    """The multipliers of max y'a over a in [0, 1]ⁿ with low ≤ X'a ≤ high, for each pair."""
    (n, p), model, coef = X.shape, highspy.Highs(), []
    for option in [("output_flag", False), ("presolve", "off"), ("solver", "simplex")]:
        model.setOptionValue(*option)
    model.addCols(n, -y, np.zeros(n), np.ones(n), 0, [], [], [])
    starts, columns = n * np.arange(p), np.tile(np.arange(n), p)
    model.addRows(p, lows[0], highs[0], n * p, starts, columns, X.T.ravel())
    for low, high in zip(lows, highs, strict=True):
        for j in range(p):
            model.changeRowBounds(j, low[j], high[j])
        model.run()
        coef.append(model.getSolution().row_dual)
    return -np.array(coef)


def l1_path(X, y):
    """rootn's fit, HiGHS's, and what quantreg needs."""
    lambdas = np.linspace(4, 0, 33) / np.sqrt(len(y))
    middle, reach = X.sum(axis=0) / 2, len(y) * lambdas[:, None] / 2
    ours = partial(fit_path, X, y, loss=Absolute(), penalty=L1(), lambdas=lambdas)
    highs = partial(highs_path, X, y, middle - reach, middle + reach)
    return ours, highs, (L1_METHODS, X, y, len(y) * lambdas)


def process(X, y):
    X, taus = np.c_[X[:, :-1], np.ones(len(y))], np.linspace(0.1, 0.9, 33)
    sums = np.outer(1 - taus, X.sum(axis=0))
    ours = partial(quantile_process, X, y, taus=taus)
    return ours, partial(highs_path, X, y, sums, sums), (PROCESS_METHODS, X, y, taus)


def speed_up(task, n, p):
    """Print one cell, and return the fastest peer's time over rootn's."""
    ours, highs, for_r = task(*sample(Squared(), n, p))
    exact = ours().coef
    assert np.sqrt(n) * np.abs(exact - highs()).max() <= ACCURACY
    own, times = milliseconds(ours), {"HiGHS": milliseconds(highs, budget=1)}
    times |= quantreg(*for_r, exact)
    ratio, peers = min(times.values()) / own, ", ".join(f"{k} {v:.1f}" for k, v in times.items())
    print(
        f"{task.__name__:8}n={n:<6} p={p:<3} rootn {own:6.3f} ms {ratio:4.0f}×   ({peers})",
        flush=True,
    )
    return ratio


if __name__ == "__main__":
    with threadpool_limits(1):
        for task in (l1_path, process):
            ratios = [speed_up(task, n, p) for n, p in SHAPES]
            print(f"{task.__name__:8}{overall(ratios)}\n")
