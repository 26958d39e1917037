"""The paper's statements, in its order and in our words. Those with errata are given corrected."""

from rootn import Statement

NOTATION = r"""From $n$ observations, the estimate $\hat\beta_n(t)$ minimises
$\Lambda_n(\phi, t) = M_n(\phi) + tJ_n(\phi)$ over $\phi$. Here $M_n$ is the contrast, such as a
mean loss, $J_n$ is the penalty and $t \ge 0$ is its weight. The map $t \mapsto \hat\beta_n(t)$ is
the regularisation path. An estimate's slack is how far its $\Lambda_n$ lies above the infimum.

The target $\beta \in \mathbb R^p$ minimises $M$, the limit of $M_n$. Its non-zero, or active,
coordinates are $S$, their signs are $s$, and the null ones are $N$. The scaled error is
$u_n(t) = \sqrt n(\hat\beta_n(t) - \beta)$, and $u(t)$ is its limit. $Z$ is standard normal, with
distribution function $\Phi$. Numbers in parentheses, such as (20), are the paper's equations."""

RESULTS = (
    Statement(
        "Theorem 1",
        r"The lasso path is consistent, uniformly on each $[0, L]$.",
        "true",
        title="The lasso path is consistent",
        text=r"""Let $y_k = x_k'\beta + \varepsilon_k$, where the noise is independent and
        identically distributed, with mean 0 and variance $\sigma^2$. The lasso minimises
        $\frac1n\sum_k (y_k - x_k'\phi)^2 + t\lambda_n\|\phi\|_1$. If the Gram matrix $C_n = X'X/n$
        tends to a positive definite $C$, and $\lambda_n \to 0$, then for every $L$
        $$\sup_{0 \le t \le L} \|\hat\beta_n(t) - \beta\| \to 0 \text{ in probability.}$$""",
    ),
    Statement(
        "Theorem 2",
        r"The lasso path, centred and scaled by $\sqrt n$, converges weakly.",
        "true",
        title="The lasso path has a weak limit",
        text=r"""In the setting of Theorem 1, let $\lambda_n = n^{-1/2}$ and
        $\max_k \|x_k\|^2 = o(n)$. Draw one $U \sim N(0, \sigma^2 C)$. Then $u_n$ converges weakly,
        in sup norm on every $[0, L]$, to the path $u$ that at each $t$ minimises over $v$
        $$-2U'v + v'Cv + t\,(s'v_S + \|v_N\|_1). \qquad (5)$$""",
    ),
    Statement(
        "Introduction",
        "The lasso's limit is a homogeneous function of the score. It need not find the zeros of "
        r"$\beta$ at large $t$, as the Introduction says it does.",
        "false as printed",
        under="Theorem 2",
    ),
    Statement(
        "Remark 1",
        r"Unless $\beta = 0$, neither Theorem 1 nor Theorem 2 is uniform on all of $\mathbb R_+$.",
        "false as printed",
        under="Theorem 2",
    ),
    Statement(
        "Theorem 3",
        "A path of argmins converges with its contrast process.",
        "true",
        title="Argmins follow their contrast, uniformly in t",
        text=r"""Let $t$ range over a set $T$. Either $T$ is finite and $v$ lies in any metric space
        (C-1), or $T$ is any set and $v \in \mathbb R^p$ (C-2). Suppose that (i) the processes
        $L_n(v, t)$ converge weakly to a tight $L$, in sup norm on $K \times T$ for each compact
        $K$; (ii) $L(\cdot, t)$ has a minimum $u(t)$ that is well separated, uniformly in $t$;
        (iii) $u$ and (iv) $u_n$ stay in a compact set with high probability; and (v) $u_n(t)$
        minimises $L_n(\cdot, t)$ to within $o_P(1)$, uniformly in $t$. Then $u_n$ converges weakly
        to $u$, in sup norm on $T$.""",
    ),
    Statement(
        "Theorem 4",
        "Penalised M-estimators are uniformly consistent, convex or not.",
        "true",
        title="Penalised M-estimators are uniformly consistent",
        text=r"""Suppose that $\sup_\phi (M - M_n)_+ \to 0$ and $M_n(\beta) \to M(\beta)$ in
        probability, and that the minimum of $M$ at $\beta$ is well separated (Assumption 3). Let
        $J_n \ge 0$ and $J_n(\beta) \to 0$, and let $T$ be compact. If $\hat\beta_n(t)$ does as well
        as $\beta$ in $\Lambda_n$, to within $o_P(1)$ uniformly on $T$ (12), then
        $\sup_{t \in T} \|\hat\beta_n(t) - \beta\| \to 0$ in outer probability. Any metric may
        replace the norm.""",
    ),
    Statement(
        "Remark 2",
        r"$J_n(\beta) \to 0$ is needed at each $\beta$, not uniformly.",
        "true",
        under="Theorem 4",
    ),
    Statement(
        "Remark 3",
        "The supremum in Assumption 3 is usually measurable. No simulation can see that.",
        "not testable",
        under="Theorem 4",
    ),
    Statement("Remark 4", "A near minimiser is consistent too.", "true", under="Theorem 4"),
    Statement(
        "Remark 5",
        "The path's sup distance need not be measurable. No simulation can see that.",
        "not testable",
        under="Theorem 4",
    ),
    Statement(
        "Remark 6",
        r"With $T = \{0\}$, Theorem 4 is the consistency of an M-estimator.",
        "true",
        under="Theorem 4",
    ),
    Statement(
        "Theorem 5(a)",
        "A convex contrast gives uniform consistency with any penalty.",
        "true",
        title="A convex contrast is enough for consistency",
        text=r"""Let $M_n$ be convex. Near $\beta$, let it converge in probability at each point, to
        a strictly convex function that is least at $\beta$ (Assumption 4). Let $J_n \ge 0$ and
        $J_n(\beta) \to 0$. Then an estimate that meets (12) is consistent, uniformly on every
        $[0, L]$.""",
    ),
    Statement(
        "Theorem 5(b)",
        "A strictly convex penalty gives a unique, continuous path.",
        "true",
        title="A strictly convex penalty gives a continuous path",
        text=r"""If also $J_n$ is strictly convex, there is an $L_n \to \infty$ such that, with
        probability tending to 1, the minimum exists for $t \le L_n$, and is unique and continuous
        in $t$ on $(0, L_n]$.""",
    ),
    Statement(
        "Theorem 5(c)",
        "A strictly convex contrast and a convex penalty give a unique, continuous path.",
        "false as printed",
        title="With a convex penalty, a strictly convex contrast gives a continuous path",
        text=r"""If instead $M_n$ is strictly convex and $J_n$ is convex, the minimum is unique and
        continuous in $t$ on all of $[0, L_n]$, with probability tending to 1.""",
    ),
    Statement(
        "Remark 7",
        "Ridge gives a unique path on a rank-deficient design. It is consistent only if the limit "
        "of the design has full rank.",
        "misleading",
        under="Theorem 5(b)",
    ),
    Statement(
        "Theorem 6",
        "The path of a penalised M-estimator converges weakly.",
        "false as printed",
        title="The weak limit of a penalised M-estimator's path",
        text=r"""Let $M_n$ be the mean of a loss over independent observations with one law (P-1).
        Let $M$ have a non-singular Hessian $\Gamma$ at $\beta$ (P-2), let the loss's gradient there
        have mean 0 and a finite covariance $\Sigma$ (P-3), and let the loss be stochastically
        differentiable (P-4). Let $J_n \ge 0$ satisfy
        $n|J_n(\phi) - J_n(\beta)| \le C(1 + \sqrt n\|\phi - \beta\|)$ near $\beta$ (18), and
        $nJ_n(\beta + v/\sqrt n) - nJ_n(\beta) \to J_\infty(v)$ uniformly on compact sets (19). Let
        the estimate be consistent with slack $o_P(1/n)$, both uniformly on a compact $T$. Draw one
        $W \sim N(0, \Sigma)$. Then $u_n$ converges weakly, in sup norm on $T$, to the path $u$ that
        minimises $$W'v + \tfrac12 v'\Gamma v + tJ_\infty(v), \qquad (20)$$ provided that this
        minimum meets (ii) and (iii) of Theorem 3.""",
    ),
    Statement(
        "Lemma 1",
        "Bridge penalties meet conditions (18) and (19).",
        "true",
        title="Bridge penalties meet the conditions of Theorem 6",
        text=r"""For $\gamma > 0$, let
        $J_n(\phi) = n^{\min(1, \gamma)/2 - 1}\sum_j |\phi_j|^\gamma$. Then (18) and (19) hold. The
        limit $J_\infty(v)$ is $\sum_{j \in N} |v_j|^\gamma$ if $\gamma < 1$, it is
        $s'v_S + \|v_N\|_1$ if $\gamma = 1$, and it is
        $\gamma\sum_{j \in S} s_j v_j |\beta_j|^{\gamma - 1}$ if $\gamma > 1$.""",
    ),
    Statement(
        "Remark 8",
        r"For $\gamma > 1$ the limit penalty carries a factor $\gamma$.",
        "true",
        under="Lemma 1",
    ),
    Statement(
        "Proposition 1",
        r"The path is uniformly consistent when the target $\beta(t)$ moves.",
        "true",
        title="Consistency when the target moves with t",
        text=r"""Let $\beta(t)$ minimise a limit contrast $\Lambda(\cdot, t)$. Suppose that,
        uniformly in $t \in T$: (i) $\sup_\phi (\Lambda - \Lambda_n)_+ \to 0$ and (ii)
        $\Lambda_n - \Lambda \to 0$ at $\beta(t)$, both in probability; (iii) the minimum is well
        separated; and (iv) $\hat\beta_n(t)$ does as well as $\beta(t)$, to within $o_P(1)$. Then
        $\sup_t \|\hat\beta_n(t) - \beta(t)\| \to 0$ in outer probability.""",
    ),
    Statement(
        "Proposition 2",
        r"The path has the $\sqrt n$ rate in sup norm.",
        "true",
        title="The √n rate, uniformly in t",
        text=r"""Write $d = \|\phi - \beta(t)\|$, and
        $\Lambda_n(\phi, t) - \Lambda_n(\beta(t), t) = G_n + H + d\,R_n$. Suppose that, uniformly in
        $t$: the estimate is consistent, and does as well as $\beta(t)$ to within $O_P(1/n)$ (27);
        $n|G_n|/(1 + \sqrt n\,d) = O_P(1)$ uniformly in $\phi$ (29); $H$ is not random, and grows at
        least like $d^2$ near $\beta(t)$ (30); and $R_n = o_P(r_n) + O_P(n^{-1/2})$ on
        $d \le r_n$, whenever $r_n \to 0$ (31). Then
        $\sqrt n\sup_t \|\hat\beta_n(t) - \beta(t)\| = O_P(1)$.""",
    ),
    Statement(
        "Theorem 7",
        "The path converges weakly when the target moves.",
        "false as printed",
        title="The weak limit when the target moves with t",
        text=r"""In the setting of Proposition 2, let the slack be $o_P(1/n)$ (33). Let $H$ be
        $(\phi - \beta(t))'\Gamma(t)(\phi - \beta(t))$ to second order, uniformly in $t$ (35), where
        the eigenvalues of $\Gamma(t)$ are bounded away from 0 and $\infty$ (34). Let
        $R_n = o_P(r_n) + o_P(n^{-1/2})$ (36), and let $nG_n(\beta(t) + v/\sqrt n, t)$ converge
        weakly to a tight $G(v, t)$, uniformly on compact sets of $v$. Then
        $\sqrt n(\hat\beta_n(t) - \beta(t))$ converges weakly, in sup norm on $T$, to the path that
        minimises $G(v, t) + v'\Gamma(t)v$, provided that it meets (ii) and (iii) of Theorem 3.""",
    ),
    Statement(
        "Remark 9",
        "The conditions of Theorem 7 imply those of Proposition 2.",
        "true",
        under="Theorem 7",
    ),
    Statement(
        "Section 5.1",
        r"The $\ell^1$-penalised generalised linear model has the lasso's limit at $2t$.",
        "false as printed",
        title="The lasso in a generalised linear model",
        text=r"""Let $M_n$ be the mean of $b(x'\phi) - y\,x'\phi$, the negative log-likelihood of a
        canonical exponential family, and let $J_n = \|\phi\|_1/\sqrt n$. Write
        $C = E\,b''(x'\beta)xx'$ for the information, and draw $U \sim N(0, C)$. Then $u_n$
        converges weakly to the path that minimises $-U'v + \frac12 v'Cv + t\,(s'v_S + \|v_N\|_1)$.
        That is the lasso's limit (5) at $2t$.""",
    ),
    Statement(
        "Section 5.2",
        r"Least absolute deviations with an $\ell^1$ or $\ell^2$ penalty has a weak limit.",
        "false as printed",
        title="Penalised least absolute deviations (LAD)",
        text=r"""Let $M_n$ be the mean of $|y - x'\phi|$. Let the noise be independent of $x$, with
        median 0 and a density $f$ that is positive and continuous there. Write $Q = E\,xx'$, and
        draw $W \sim N(0, Q)$. With the bridge penalty of Lemma 1 for $\gamma = 1$ or 2, $u_n$
        converges weakly to the path that minimises $W'v + f(0)\,v'Qv + tJ_\infty(v)$.""",
    ),
    Statement(
        "Section 5.3",
        r"AIC is a likelihood with the $\ell^0$ penalty, and has a limit on finitely many $t$.",
        "false as printed",
        title="AIC and the ℓ⁰ penalty",
        text=r"""Let $M_n$ be a mean negative log-likelihood with information $\Gamma$, and let
        $nJ_n(\phi)$ count the non-zero coordinates of $\phi$. The fit at $t = 1$ then has the least
        AIC. Draw $W \sim N(0, \Gamma)$. On finitely many $t$, $u_n$ converges weakly to the path
        that minimises $W'v + \frac12 v'\Gamma v + t\,\#\{j \in N : v_j \ne 0\}$. If $\beta$ has a
        zero, it does not converge on an interval, because the path jumps at a random $t$.""",
    ),
    Statement(
        "Section 6",
        r"$\ell^1$ biases the active coordinates, and $\ell^0$ does not.",
        "true",
        under="Section 5.3",
    ),
)
