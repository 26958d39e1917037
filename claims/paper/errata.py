"""The errata, each as the paper prints it and as corrected. The manual derives them."""

from rootn import Statement

ERRATA = (
    Statement(
        "E1",
        r"Condition (P-2) makes $\Gamma$ the Hessian, so Taylor's theorem gives "
        r"$\frac12 v'\Gamma v$. The slip carries into the limits of LAD and of AIC.",
        "false as printed",
        title="The limit contrast lacks a factor ½",
        printed=r"The limit minimises $W'v + v'\Gamma v + tJ_\infty(v)$.",
        corrected=r"It minimises $W'v + \frac12 v'\Gamma v + tJ_\infty(v)$.",
        corrects=("Theorem 6", "Section 5.2", "Section 5.3"),
    ),
    Statement(
        "E2",
        r"The likelihood expands to $-U'v + \frac12 v'Cv$, which is half of the contrast in (5).",
        "false as printed",
        title="The GLM has the lasso's limit at 2t",
        printed=r"The $\ell^1$-penalised GLM has the limit (5) at $t$.",
        corrected="It has the limit (5) at $2t$.",
        corrects=("Section 5.1",),
    ),
    Statement(
        "E3",
        r"Under squared loss, $\beta + a(\bar y - \beta)$ does as well as $\beta$ for each $a$ in "
        r"$[0, 2]$, yet its limit has variance $a^2$.",
        "false as printed",
        title="Slack must be measured from the infimum",
        printed=r"The estimate need only do as well as $\beta$, by (12) or (33).",
        corrected=r"It must come near the infimum of $\Lambda_n$.",
        corrects=("Theorem 6", "Theorem 7"),
    ),
    Statement(
        "E4",
        r"The estimate $\bar y + \delta$ has slack $\delta^2$, and $\sqrt n\,\delta$ is added to "
        "its limit.",
        "false as printed",
        title="Slack must vanish faster than 1/n",
        printed="A slack of $o_P(1)$ is enough for the weak limit.",
        corrected="The slack must be $o_P(1/n)$.",
        corrects=("Theorem 6",),
    ),
    Statement(
        "E5",
        r"With a likelihood, $\beta = 0$ and the $\ell^0$ penalty, the path jumps at $t = Z^2/2$.",
        "false as printed",
        title="A continuous path needs a convex penalty",
        printed="A strictly convex contrast gives a continuous path, with any penalty.",
        corrected="It does if the penalty is convex.",
        corrects=("Theorem 5(c)",),
    ),
    Statement(
        "E6",
        "A null column that is too well explained by the active ones stays in the model.",
        "false as printed",
        title="A large t need not find the zeros",
        printed=r"For large $t$, the zeros of the limit are those of $\beta$.",
        corrected=r"That needs the irrepresentable condition, $\|C_{NS}C_{SS}^{-1}s\|_\infty < 1$.",
        corrects=("Introduction",),
    ),
    Statement(
        "E7",
        "Minimisers tie only at finitely many $t$, each of which has a density. So they miss any "
        "null set. A simulation shows that premise, but cannot tell a dense set from an interval.",
        "not testable",
        title="The ℓ⁰ limit is unique on any null set",
        printed="The limit is unique on $T$ only if the closure of $T$ has measure 0.",
        corrected="It is enough that $T$ itself has measure 0.",
        corrects=("Section 5.3",),
    ),
    Statement(
        "E8",
        "With no null coordinate, $u(t) = C^{-1}(U - ts/2)$, and an entry of $C^{-1}s$ can be 0.",
        "false as printed",
        title="An active coordinate can stay bounded",
        printed="Each active coordinate of the limit is unbounded in $t$.",
        corrected=r"At least one is, if $\beta \ne 0$.",
        corrects=("Remark 1",),
    ),
    Statement(
        "E9",
        "A null coordinate jumps to 0 at a random $t$, so condition (ii) of Theorem 3 fails.",
        "misleading",
        title="Concave bridges have no limit on an interval",
        printed=r"Theorem 6 and Lemma 1 seem to cover $\gamma < 1$ on an interval of $t$.",
        corrected=r"They cover finitely many $t$, or a $\beta$ with no zero.",
        corrects=("Theorem 6",),
    ),
    Statement(
        "E10",
        "The formula for the mean absolute loss $G$ leaves out a constant. Its Hessian is right.",
        "false as printed",
        title="The mean absolute loss lacks a constant",
        printed=r"The mean absolute loss is 0 at $\beta$.",
        corrected=r"It is $E|\varepsilon|$.",
        corrects=("Section 5.2",),
    ),
    Statement(
        "E11",
        "On a duplicated column the contrast sees only the sum of two coefficients, and the "
        "penalty splits it evenly.",
        "misleading",
        title="Ridge does not mend a lasting loss of rank",
        printed="Ridge seems to be consistent on a design that is not of full rank.",
        corrected="The limit of the Gram matrix must have full rank.",
        corrects=("Remark 7",),
    ),
    Statement(
        "E12",
        "LAD's limit has the form of the lasso's, with other constants. With diagonal "
        "information, AIC drops each null independently.",
        "misleading",
        title="The loss changes the limit, and AIC often errs",
        printed="LAD has the lasso's limit, and AIC selects the true model.",
        corrected=r"LAD has it with $\sigma = 1/(2f(0))$, at $t/f(0)$. With diagonal information, "
        "AIC is right with probability $0.8427^{|N|}$.",
        corrects=("Section 5.2", "Section 5.3"),
    ),
    Statement(
        "E13",
        r"The limit is normal wherever $J_\infty$ is linear. For a single sequence of rows, "
        r"$\max_k \|x_k\|^2 = o(n)$ follows from $C_n \to C$.",
        "misleading",
        title="Smaller points",
        printed="A penalty costs normality, and rows must be assumed negligible.",
        corrected="Ridge has a normal limit. Only a triangular array needs that assumption.",
        corrects=("Introduction",),
    ),
)
