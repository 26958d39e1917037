"""Every statement of Germain & Roueff (2009), and its standing. E1 to E13 are the errata."""

from functools import partial

import rootn
from rootn import Statement

_TRUE = {
    "Theorem 1": r"The lasso path is consistent, uniformly on each $[0, L]$.",
    "Theorem 2": r"The lasso path, centred and scaled by $\sqrt n$, converges weakly.",
    "Introduction": "The lasso's limit is a homogeneous function of the score (see E6).",
    "Remark 1": r"Neither convergence is uniform on all of $\mathbb R_+$ (see E8).",
    "Theorem 3": "A path of argmins converges with its contrast process.",
    "Theorem 4": "Penalised M-estimators are uniformly consistent, convex or not.",
    "Remark 2": r"$J_n(\beta) \to 0$ is needed at each $\beta$, not uniformly.",
    "Remark 4": "A near minimiser is consistent too.",
    "Remark 6": r"With $T = \{0\}$, Theorem 4 is the consistency of an M-estimator.",
    "Theorem 5(a)": "A convex contrast gives uniform consistency with any penalty.",
    "Theorem 5(b)": "A strictly convex penalty gives a unique, continuous path.",
    "Lemma 1": "Bridge penalties meet conditions (18) and (19).",
    "Remark 8": r"For $\gamma > 1$ the limit penalty carries a factor $\gamma$.",
    "Proposition 1": r"Uniform consistency when the target $\beta(t)$ moves.",
    "Proposition 2": r"The $\sqrt n$ rate in sup norm.",
    "Remark 9": "The conditions of Theorem 7 imply those of Proposition 2.",
    "Section 6": r"$\ell^1$ biases the active coordinates, and $\ell^0$ does not.",
}
_FALSE_AS_PRINTED = {
    "Theorem 5(c)": "A strictly convex contrast gives a unique, continuous path (see E5).",
    "Theorem 6": "The functional limit of a penalised M-estimator (see E1, E3, E4).",
    "Theorem 7": "The functional limit when the target moves (see E3).",
    "Section 5.1": r"The $\ell^1$-penalised generalised linear model (see E2).",
    "Section 5.2": r"Least absolute deviations with $\ell^1$ and $\ell^2$ penalties (see E1, E10).",
    "Section 5.3": r"AIC and the $\ell^0$ penalty (see E1, E7).",
    "E1": r"As printed, the limit contrast (20) has $v'\Gamma v$. It needs a factor $\frac12$.",
    "E2": r"As printed, the GLM has the limit (5) at $t$. It has it at $2t$.",
    "E3": r"As printed, doing as well as $\beta$ is enough. The slack must be from the infimum.",
    "E4": r"As printed, Theorem 6 allows a slack of $o_P(1)$. It must be $o_P(1/n)$.",
    "E5": "As printed, Theorem 5(c) allows any penalty. It must be convex.",
    "E6": r"As printed, large $t$ finds the zeros of $\beta$. The design must allow it.",
    "E8": "As printed, each active coordinate of the limit is unbounded. One can stay put.",
    "E10": r"As printed, the mean absolute loss is 0 at $\beta$. It is $E|\varepsilon|$.",
}
_MISLEADING = {
    "Remark 7": "Ridge on a rank-deficient design (see E11).",
    "E9": r"Bridges with $\gamma < 1$ seem to be covered on an interval. Their paths jump.",
    "E11": "Ridge seems to mend a deficient rank. If that lasts, it is not consistent.",
    "E12": "The limit seems free of the loss, and AIC sure to select well. Neither is so.",
    "E13": "Ridge has a normal limit, and Assumption 2(ii) matters only for triangular arrays.",
}
_NOT_TESTABLE = {
    "Remark 3": "Measurability of a supremum: no simulation can see it.",
    "Remark 5": "Measurability of the path's sup distance: no simulation can see it.",
    "E7": r"The $\ell^0$ limit is unique on $T$ when $T$ itself is null, whatever its closure. "
    "This is proved by counting: no simulation tells a dense set from an interval.",
}

STATEMENTS = (
    *(Statement(name, text, "true") for name, text in _TRUE.items()),
    *(Statement(name, text, "false as printed") for name, text in _FALSE_AS_PRINTED.items()),
    *(Statement(name, text, "misleading") for name, text in _MISLEADING.items()),
    *(Statement(name, text, "not testable") for name, text in _NOT_TESTABLE.items()),
)

#: A statement that must hold.
claim = partial(rootn.claim, source=STATEMENTS)
#: A conclusion that must fail once one of its hypotheses is dropped.
counter_model = partial(claim, expect="fails", kind="counter-model")
#: A statement that must fail as the paper prints it, and its repair, which must hold.
as_printed = partial(claim, expect="fails", kind="erratum")
corrected = partial(claim, kind="erratum")
