"""Whether the text, the table and the plots of a piece of evidence say the same."""

import math
import re

from rootn.reports import figures, ladders, overview


def disagreements(evidence):
    for part in overview.walk(evidence):
        for check in _CHECKS:
            yield from (f"{part.check}: {problem} ({part.reason})" for problem in check(part))


def _own(part, pattern):
    """A conjunction repeats the reasons of its parts, which are checked there."""
    return None if part.parts else re.search(pattern, part.reason)


def _counts(part):
    if found := _own(part, r"(\d+) of (\d+) distances at the top rung"):
        over, size, top = int(found[1]), int(found[2]), part.rungs[-1]
        if size != top.replications:
            yield f"the table has {top.replications} replications"
        if (over > size / 2) != (top.value > part.tolerance):
            yield f"the table's median is {top.value}"


def _shares(part):
    if found := _own(part, r"the share is ([\d.]+), against ([\d.]+)"):
        if found[1] != overview.value(part.rungs[-1].value, part):
            yield f"the table's share is {part.rungs[-1].value}"
        figure = ladders.ladder_figure(part)
        if figure and f"claimed {found[2]}" not in _traces(figure):
            yield "the plot lacks the claimed value"


def _distances(part):
    if found := _own(part, r"largest distance is ([\d.]+\d)"):
        if found[1] not in [f"{rung.value:.3f}" for rung in part.rungs]:
            yield "that distance is in no row"
        for plot in overview.pictures(part, "gap"):
            if abs((peak := max(map(abs, plot.series[-1].y))) - float(found[1])) > 5.1e-4:
                yield f"the plot reaches {peak}"


def _trends(part):
    medians = [rung.value for rung in part.rungs]
    if _own(part, "they are shrinking") and not medians[-1] < medians[-2]:
        yield f"the medians are {medians}"
    if _own(part, "fall at every step") and medians != sorted(set(medians), reverse=True):
        yield f"the medians are {medians}"
    if _own(part, "they are at rounding error") and not medians[-1] <= 4 * part.rounding:
        yield f"the medians are {medians}"


def _tails(part):
    found = _own(part, r"has the share ([\d.]+\d) against ([\d.]+\d)")
    if found and abs(abs(float(found[1]) - float(found[2])) - part.rungs[-1].value) > 1.1e-4:
        yield f"the table's gap is {part.rungs[-1].value}"


def _means(part):
    pattern = r"the (.+?) is off by (\S+) ± (\S+), with (\S+) allowed"
    if not (part.rungs and (found := _own(part, pattern))):
        return
    (level, *_), top = overview.claimed(part) or (math.nan,), part.rungs[-1]
    off, error, allowed = map(float, found.groups()[1:])
    if not found[1].startswith(part.statistic.partition("error in ")[2]):
        yield f"the table is of the {part.statistic}"
    if not math.isclose(top.value - level, off, rel_tol=6e-3, abs_tol=1e-6):
        yield f"the table is off by {top.value - level}"
    if not math.isclose(part.tolerance, allowed, rel_tol=0.05):
        yield f"the tolerance is {part.tolerance}"
    if error < 0.1 and not math.isclose((top.high - top.low) / 6, error, rel_tol=0.2, abs_tol=1e-6):
        yield f"the table's band is {top.low} to {top.high}"
    if part.verdict != "undecided" and (abs(off) <= allowed) != (part.verdict == "holds"):
        yield f"it {part.verdict}"


def _decay(part):
    """A reason may speak of one entry, and the table has the largest. So these are one-sided."""
    if not part.rungs[1:]:
        return
    before, top = part.rungs[-2:]
    if (found := _own(part, r"not converging by n = ([^:]+):")) and found[1] != f"{top.n:.3g}":
        yield f"the table ends at n = {top.n}"
    if found := _own(part, r"(bias|median|95th percentile) (?:of the error )?has stopped falling"):
        field = "high" if found[1].startswith("95") else "value"
        if getattr(top, field) < 0.7 * getattr(before, field):
            yield f"it falls from {before} to {top}"
    if found := _own(part, r"the error, scaled, moves as n\^([-+][\d.]*\d)"):
        slope = math.log(top.high / before.high) / math.log(top.n / before.n)
        if abs(slope - float(found[1])) > 0.1:
            yield f"the table moves as n^{slope:.2f}"
    if found := _own(part, r"(stay within|grow by less than) a factor ([\d.]*\d)"):
        ratio, factor = top.high / (before.high or math.nan), float(found[2])
        if ratio > factor or (found[1] == "stay within" and ratio < 1 / factor**2):
            yield f"its 95th percentile moves by a factor {ratio}"
    if _own(part, "fall at every step") and not top.high < before.high:
        yield f"it rises from {before} to {top}"


def _claim(part):
    figure = overview.is_probability(part) and ladders.ladder_figure(part)
    if figure and not any(str(name).startswith("claimed") for name in _traces(figure)):
        yield "the plot has no claim drawn"


def _ladder(part):
    if figure := ladders.ladder_figure(part):
        drawn, axes = _traces(figure)["observed"], figure.spec["layout"]
        for rung, x, y in zip(ladders.rungs_of(part), drawn["x"], drawn["y"], strict=True):
            height = 10**y if "tickvals" in axes["yaxis"] else y
            exact = not 0 < rung.value < math.inf or math.isclose(height, rung.value, rel_tol=1e-3)
            if not (exact and math.isclose(10**x, rung.n, rel_tol=1e-3)):
                yield f"{rung} is drawn at {x, y}"


def _labels(part):
    for figure in filter(
        None, [ladders.ladder_figure(part), *map(figures.plot_figure, part.plots)]
    ):
        if not all(axis["title"]["text"] for axis in figure.spec["layout"].values()):
            yield f"{figure.caption!r} has an axis with no label"


def _traces(figure):
    return {trace.get("name"): trace for trace in figure.spec["data"]}


_CHECKS = _counts, _shares, _distances, _trends, _tails, _means, _decay, _claim, _ladder, _labels
