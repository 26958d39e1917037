"""The checks of any estimator: python benchmarks/any_estimator.py calibration|sensitivity|cost

`calibration` makes true claims, and claims that are off by the tolerance. `sensitivity` makes
claims that are off by 2.5 times it. `cost` compares `check_estimator` with a plain study.
"""

import sys
import time
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import statsmodels.api as sm
from ordinary import MODELS
from scipy import stats

import rootn
from rootn.checks.estimator.estimate import read

SHORT, USUAL = (64, 256, 1024), (100, 1_000, 10_000)
RIGHT = {0: ["holds"], 1: ["undecided", "fails"], 2.5: ["fails"]}
#: Fits that bound an sd within 3% at a risk of 0.001, and pass a true claim 99 times in 100.
#: Refuting 7.5% at 1e-9 takes about as many. A trend would take more, and is not charged.
PLAIN_FITS = round(((stats.norm.isf(0.001) + stats.norm.isf(0.005)) / 0.03) ** 2 / 2)


class Fits:
    """A sampler of (n, error, standard error). The claims on one seed all read the same fits."""

    def __init__(self, model, seed):
        self.model, self.seed, self.kept, self.read = model, seed, defaultdict(list), Counter()

    def __call__(self, n, rng, size):
        start, self.read[n], blocks = self.read[n], self.read[n] + size, self.kept[n]
        while 64 * len(blocks) < start + size:
            data = self.model.draw(np.random.default_rng([self.seed, n, len(blocks)]), (64, n))
            sd = (
                self.model.standard_error(data)
                if self.model.standard_error
                else np.full(64, self.model.sd)
            )
            blocks.append([self.model.estimate(data) - self.model.truth, sd / n**0.5])
        rows = np.hstack(blocks[start // 64 : (start + size) // 64 + 1])
        return n, *rows[:, start % 64 :][:, :size]


def claims(sd, off, lean):
    """For each, its name and a function of the options. They are `off` by so many tolerances.

    `lean` is the sign of any bias that the estimator has at the top n.
    """

    def error(data):
        return data[1]

    def limit(mean, ratio):
        law = stats.norm(mean * sd, ratio * sd)
        return lambda **o: rootn.check_limit(error, truth=0, limit=law, **o)

    def spread(ratio):
        return lambda **o: rootn.check_standard_error(error, lambda d: ratio * d[2], truth=0, **o)

    def coverage(level, chance):
        z = stats.norm.ppf((1 + chance) / 2)

        def interval(data):
            return data[1] - z * data[2], data[1] + z * data[2]

        return lambda **o: rootn.check_coverage(interval, truth=0, level=level, **o)

    def size(level, chance):
        z = stats.norm.isf(chance / 2)
        return lambda **o: rootn.check_size(lambda d: abs(d[1]) > z * d[2], level=level, **o)

    def usual(**options):
        return rootn.check_estimator(lambda d: rootn.Estimate(*d[1:]), truth=0, **options)

    if not off:
        yield "`check_estimator`, 5 claims", usual
    for by in {off, -off}:
        yield "`check_limit`: sd", limit(0, 1 + 0.03 * by)
        if off:
            hidden = ", partly hidden by a bias" if by * lean > 0 else ""
            yield f"`check_limit`: mean{hidden}", limit(0.05 * by, 1)
        yield "`check_standard_error`", spread(1 + 0.03 * by)
        for level in (0.05, 0.1):
            yield "`check_coverage`", coverage(1 - level, 1 - level + 0.01 * by)
            yield "`check_size`", size(level, level + 0.01 * by)


def verdicts(models, ladder, seeds, most):
    """`most` has the most replications for each number of tolerances that claims are off by."""
    tally = defaultdict(Counter)
    for seed, name in product(range(seeds), models):
        fits = Fits(MODELS[name], seed)
        errors = fits(ladder[-1], None, 32_768)[1]
        lean = np.sign(errors.mean()) * (stats.ttest_1samp(errors, 0).pvalue < 0.05)
        for off in most:
            for claim, check in claims(fits.model.sd, off, lean):
                fits.read.clear()
                found = check(sample=fits, n=ladder, batch=4096, replications=most[off], seed=seed)
                for part in found.parts or [found]:
                    tally[claim, off][part.verdict] += 1
                    if part.verdict not in RIGHT[off]:
                        print(f"{name}, seed {seed}, off by {off}: {part!r}", file=sys.stderr)
    print("| Check | Tolerances off | `holds` | `undecided` | `fails` |")
    for (claim, off), counts in tally.items():
        cells = " | ".join(str(counts[verdict]) for verdict in ("holds", "undecided", "fails"))
        print(f"| {claim} | {off} | {cells} |")


def fitters():
    """Name, fit, sampler and truth."""
    for name, model in list(MODELS.items())[:8]:

        def fit(data, model=model):
            n = np.shape(data)[-1]
            sd = model.standard_error(data) if model.standard_error else model.sd
            return rootn.Estimate(model.estimate(data), sd / n**0.5)

        yield name, fit, lambda n, rng, model=model: model.draw(rng, (n,)), model.truth
    linear, binary = (MODELS[name].draw for name in ("least squares, sandwich", "logistic slope"))
    yield (
        "statsmodels `OLS`, HC1",
        lambda d: sm.OLS(d[1], d[0]).fit(cov_type="HC1"),
        lambda n, rng: linear(rng, (n,)),
        1,
    )
    yield (
        "statsmodels `Logit`",
        lambda d: sm.Logit(d[1], d[0]).fit(disp=0),
        lambda n, rng: binary(rng, (n,)),
        1,
    )


def cost():
    print(f"| Estimator | Verdict | Fits | Seconds | Seconds of {PLAIN_FITS:,} plain fits |")
    for name, fit, sample, truth in fitters():
        rng, started = np.random.default_rng(0), time.process_time()
        for _ in range(200):
            read(fit(sample(USUAL[-1], rng)))
        plain = (time.process_time() - started) * PLAIN_FITS / 200
        calls, started = [], time.process_time()

        def counted(data, fit=fit, calls=calls):
            calls.append(None)
            return fit(data)

        verdict = rootn.check_estimator(counted, sample, truth).verdict
        seconds = time.process_time() - started
        print(
            f"| {name} | `{verdict}` | {len(calls):,} | {seconds:.1f} | {plain:.1f} |", flush=True
        )


if __name__ == "__main__":
    {
        "calibration": lambda: verdicts(MODELS, SHORT, 2, {0: 49_152, 1: 24_576}),
        "sensitivity": lambda: verdicts(list(MODELS)[:10], USUAL, 1, {2.5: None}),
        "cost": cost,
    }[sys.argv[1]]()
