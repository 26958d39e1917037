"""The figures that make a point: a claim's examples together, a theorem's, and an erratum's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

from rootn.evidence import Case, ClaimResult, Evidence, Plot, Verdict
from rootn.reports import overview
from rootn.reports.figures import (
    BLUE,
    COLOURS,
    DASHED,
    DOTTED,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SYMBOLS,
    Figure,
    plot_figure,
)
from rootn.reports.findings import Topic
from rootn.reports.ladders import Line, ladder_figure, ladders_figure
from rootn.reports.overview import Shown, pictures
from rootn.reports.tally import counted

_PRINTED, _CORRECTED = "as printed", "as corrected"
#: With fewer points than this, a picture of paths is only a few dots.
_CURVES = 60
#: A path looks like its limit if it is within this share of the plot's height.
_ALIKE = 0.1
#: A remainder that is this small at every n is an exact 0, rounded.
_ROUNDING = 1e-14


class Lead(NamedTuple):
    """The panels of one figure, and the example that they come from."""

    shown: Shown
    panels: list[Figure]


def of_examples(claim: ClaimResult) -> Figure | None:
    """The deciding statistic of every example, on the same axes."""
    if not (lead := overview.shown(claim)):
        return None
    lines = [
        _line(claim, case, part)
        for case in claim.cases
        if (part := _like(lead.part, case.evidence)) is not None
    ]
    kept = _above_rounding(lines)
    flat = len(lines) - len(kept)
    caption = "All" if len(kept) == len(claim.cases) else f"{len(kept)} of the"
    caption += f" {len(claim.cases)} examples against n"
    return _together(caption, kept, counted(flat, "example") if flat else "")


def _above_rounding(lines: list[Line]) -> list[Line]:
    """Rounding error lies so far below the rest that it would squeeze them into one line."""

    def is_flat(part: Evidence) -> bool:
        tiny = all(0 <= rung.value < _ROUNDING for rung in part.rungs)
        return part.rounding is not None or (
            tiny and not (part.tolerance or overview.claimed(part))
        )

    return [line for line in lines if not is_flat(line.evidence)] or lines


def _together(caption: str, lines: Sequence[Line], left_out: str) -> Figure | None:
    figure = ladders_figure(caption, lines) if len(lines) > 1 else None
    if figure and left_out:
        remark = f"{figure.remark} Not drawn, since at rounding error: {left_out}."
        return replace(figure, remark=remark.strip())
    return figure


def _line(claim: ClaimResult, case: Case, part: Evidence) -> Line:
    if (verdict := case.evidence.verdict) is not claim.expect:
        return Line(verdict, part, ORANGE if verdict is Verdict.UNDECIDED else RED, "x")
    return Line("pinned example", part) if case.pinned else Line("drawn", part, GREY, faint=True)


def _like(model: Evidence, evidence: Evidence) -> Evidence | None:
    """The part of `evidence` that measures what `model` does."""
    same = (p for p in overview.walk(evidence) if p.rungs and p.statistic == model.statistic)
    return min(same, key=lambda part: part.check != model.check, default=None)


def of_statement(topic: Topic) -> Lead | None:
    """From a claim that did not pass if there is one, and else from the best illustrated."""

    def interest(each: Shown) -> tuple[bool, bool, float, bool, int]:
        claim, _, part = each
        curves = overview.ink(part) >= _CURVES
        rank = 2 + 0.1 * bool(pictures(part, "coupling")) if curves else bool(pictures(part, "law"))
        # A claim that is listed elsewhere must have far more to show.
        rank_here = rank + 1.5 * any(claim is own for own in topic.own)
        is_result = claim.kind == "result" and claim.expect is Verdict.HOLDS
        return not claim.passed, is_result, rank_here, part.rounding is None, overview.ink(part)

    candidates = [each for claim in topic.claims if (each := overview.shown(claim))]
    for lead in sorted(candidates, key=interest, reverse=True):
        if panels := _panels(lead, candidates):
            return Lead(lead, panels)
        if not lead.claim.passed:
            break  # A picture of what holds would belie the standing.
    return None


def _panels(lead: Shown, candidates: Sequence[Shown]) -> list[Figure]:
    claim, _, part = lead
    alone = of_examples(claim) or ladder_figure(part)
    if claim.verdict != Verdict.HOLDS or not claim.passed:
        plots = pictures(part, "paths", "coupling", "law")[-1:] or pictures(part, "")[:1]
        return [*filter(None, [alone]), *map(plot_figure, plots)]
    if paths := pictures(part, "paths"):
        return [plot_figure(plot) for plot in paths]
    ladder = _of_family(lead, candidates) or alone
    plots = _coupled(part) or pictures(part, "law")[-1:]
    if not (plots or ladder):
        plots = pictures(part, "")[:2]
    if plots and plots[0].subject == "law" and not part.plots[-1].subject:
        return [plot_figure(plots[0]), plot_figure(part.plots[-1])]
    return [*map(plot_figure, plots), *filter(None, [ladder])]


def _coupled(part: Evidence) -> list[Plot]:
    """At the least n where the path looks like its limit, lest the picture belie a `holds`."""

    def alike(plot: Plot) -> bool:
        fitted, limit = (
            [y for series in plot.series if series.role == role for y in series.y]
            for role in ("observed", "claimed")
        )
        room = _ALIKE * (max(limit, default=0) - min(limit, default=0))
        return all(abs(a - b) <= room for a, b in zip(fitted, limit, strict=False))

    plots = pictures(part, "coupling")
    return [plot for plot in plots if alike(plot)][:1] or plots[-1:]


def _of_family(lead: Shown, candidates: Sequence[Shown]) -> Figure | None:
    """One line for each value of a parametrised claim."""
    kin = [
        (overview.parameters(each.claim), part)
        for each in candidates
        if overview.family(each.claim) == overview.family(lead.claim)
        and (part := _like(lead.part, each.case.evidence)) is not None
    ]
    if not 1 < len(kin) <= len(COLOURS):
        return None
    kin.sort(key=lambda each: [float(figure) for figure in re.findall(r"\d+\.?\d*", each[0])])
    lines = [
        Line(*each, *style) for each, style in zip(kin, cycle(zip(COLOURS, SYMBOLS, strict=True)))
    ]
    kept = _above_rounding(lines)
    flat = ", ".join(f"the case {line.label}" for line in lines if line not in kept)
    return _together(overview.heading(lead.claim), kept, flat)


def of_check(evidence: Evidence) -> list[Figure]:
    """What went wrong, or else the best picture of what holds."""
    part = overview.deciding(evidence)
    if evidence.verdict is Verdict.HOLDS and evidence.parts:
        part = max(overview.walk(evidence), key=overview.ink)
        if not overview.ink(part):
            return [plot_figure(plot) for plot in pictures(evidence, "law")]
    plots = part.plots[:2] if part.plots and part.plots[0].subject else ()
    return [*map(plot_figure, plots), *filter(None, [ladder_figure(part)])]


def of_erratum(printed: Shown | None, corrected: Shown | None) -> list[Figure]:
    """Both forms on the same axes, or else a picture that the claim of one has to show."""
    own = [p for each in (printed, corrected) if each for p in pictures(each.part, "law", "")]
    pictured = [plot_figure(plot) for plot in own[:1]]
    if pictured and not printed:
        return pictured
    return _compared(printed, corrected) or pictured


def _compared(printed: Shown | None, corrected: Shown | None) -> list[Figure]:
    """First the statistic that decided the forms, then one path."""
    sides = (printed, _PRINTED, RED, "x"), (corrected, _CORRECTED, GREEN, "circle")
    lines = [
        Line(f"{label}: {each.case.evidence.verdict}", each.part, colour, symbol)
        for each, label, colour, symbol in sides
        if each and each.part.rungs
    ]
    if len({line.evidence.statistic for line in lines}) > 1 or (printed and not printed.part.rungs):
        return list(filter(None, [printed and ladder_figure(printed.part)]))
    if not lines:
        return []
    caption = " and ".join(line.label.partition(":")[0] for line in lines)
    ladder = ladders_figure(caption, lines, bands=True)
    paths = _one_path(printed, corrected) if printed and corrected else None
    return [figure for figure in (ladder, paths) if figure]


def _one_path(printed: Shown, corrected: Shown) -> Figure | None:
    """Two limits over the estimator's path, if both claims drew the same sample."""
    plots = [plot for each in (printed, corrected) for plot in pictures(each.part, "coupling")[-1:]]
    fitted = [[series for series in plot.series if series.role == "observed"] for plot in plots]
    if len(plots) < 2 or fitted[0] != fitted[1]:
        return None
    labels = [f"limit {label}" for label in (_PRINTED, _CORRECTED)]
    series = [replace(each, group="") for each in fitted[0]] + [
        replace(each, label=label, group="")
        for plot, label in zip(plots, labels, strict=True)
        for each in plot.series
        if each.role == "claimed"
    ]
    styles = {labels[0]: (RED, DOTTED), labels[1]: (GREEN, DASHED), "estimator": (BLUE, "solid")}
    title = plots[0].title.replace("its own limit", "both limits")
    plot = replace(plots[0], title=title, series=tuple(series), note="A line for each coordinate.")
    return plot_figure(plot, styles)
