"""Figures of a statistic against n, with what is claimed of it drawn in."""

import math
import re
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rootn.evidence import Evidence, Rung
from rootn.reports.figures import (
    BLUE,
    DASHED,
    DOTTED,
    GREY,
    ORANGE,
    Figure,
    Json,
    band,
    curve,
    log_axis,
    titled,
)
from rootn.reports.notation import capital, number, size, worded
from rootn.reports.overview import claimed, is_probability, value

#: Labels of n need this share of the axis each.
_TICK_ROOM = 1 / 8


class Line(NamedTuple):
    """One ladder of a figure. A `faint` one is one of many, and has no markers."""

    label: str
    evidence: Evidence
    colour: str = BLUE
    symbol: str = "circle"
    faint: bool = False


def rungs_of(evidence: Evidence) -> list[Rung]:
    return [rung for rung in (*evidence.small_n, *evidence.rungs) if rung.n > 0]


def ladder_figure(evidence: Evidence) -> Figure | None:
    """One statistic with its band and its slope. One rung makes no plot."""
    caption = f"{worded(re.sub(', s[de]$', '', evidence.statistic)) or 'The statistic'} against n"
    return ladders_figure(caption, [Line("observed", evidence)], bands=True)


def ladders_figure(caption: str, lines: Sequence[Line], bands: bool = False) -> Figure | None:
    """Several ladders of one statistic on the same axes."""
    rungs = [rung for line in lines for rung in rungs_of(line.evidence)]
    if len(sizes := sorted({rung.n for rung in rungs})) < (1 if lines[1:] else 2):
        return None
    first, x_axis = lines[0].evidence, _n_axis(sizes)
    ends, levels = x_axis["range"], _levels(lines)
    figures = [v for r in rungs for v in ((r.value, r.low, r.high) if bands else (r.value,))]
    linear = is_probability(first) or claimed(first) or any(rung.value < 0 for rung in rungs)
    place, y_axis = (float, {}) if linear else log_axis(figures + [y for y, *_ in levels.values()])

    under, over, seen = [], [], set()
    for label, evidence, colour, symbol, faint in lines:
        own = rungs_of(evidence)
        x, y = [math.log10(rung.n) for rung in own], [place(rung.value) for rung in own]
        if bands:
            under.append(band(x, [place(r.low) for r in own], [place(r.high) for r in own], colour))
        trace = curve(label, x, y, (colour, "solid"))
        trace["showlegend"] = len(lines) > 1 and bool(label) and label not in seen
        seen.add(label)
        if faint:
            under.append(trace | {"opacity": 0.45, "line": trace["line"] | {"width": 1}})
        else:
            symbols = [f"{symbol}-open" if rung in evidence.small_n else symbol for rung in own]
            # A cross must show from under the dot of a rival that measured the same.
            marker = {"symbol": symbols, "size": 11 if symbol == "x" else 7}
            over.append(trace | {"mode": "lines+markers", "marker": marker})
    for label, (level, colour, allowed) in levels.items():
        if allowed:
            under.append(band(ends, [allowed[0]] * 2, [allowed[1]] * 2, colour))
        over.append(curve(label, ends, [place(level)] * 2, (colour, DASHED)))
    if len(lines) == 1 and not linear:
        over += _slope(first)
    layout = {
        "xaxis": titled("sample size n") | x_axis,
        "yaxis": titled(worded(first.statistic) or "value") | y_axis,
    }
    remarks = [f"{capital(first.band)}."] if bands and first.band else []
    if any(allowed and allowed[0] < allowed[1] for *_, allowed in levels.values()):
        remarks.append("The level strip is the tolerance.")
    if any(line.evidence.small_n for line in lines):
        remarks.append("No verdict rests on the open points.")
    return Figure(capital(caption), " ".join(remarks), {"data": under + over, "layout": layout})


def _levels(lines: Sequence[Line]) -> dict[str, tuple[float, str, tuple[float, float] | None]]:
    """Each horizontal line's height, colour and allowed band, by its label."""
    levels: dict[str, tuple[float, str, tuple[float, float] | None]] = {}
    targets = [(line, target) for line in lines if (target := claimed(line.evidence))]
    shared = len({target[0] for _, target in targets}) == 1
    for line, (level, low, high) in targets:
        allowed = (max(low, 0), min(high, 1)) if is_probability(line.evidence) else (low, high)
        label = f"claimed {value(level, line.evidence)}"
        levels[label] = level, ORANGE if shared else line.colour, allowed
    tolerances = {line.evidence.tolerance for line in lines}
    # The tolerance of a probability is a margin about its claim, and no level.
    is_level = not (targets or is_probability(lines[0].evidence))
    if is_level and len(tolerances) == 1 and (tolerance := tolerances.pop()) is not None:
        levels[f"tolerance {number(tolerance)}"] = tolerance, ORANGE, None
    if len(lines) == 1 and (rounding := lines[0].evidence.rounding):
        levels["rounding error"] = rounding, GREY, None
    return levels


def _slope(evidence: Evidence) -> list[Json]:
    """Fitted to the rungs of the verdict. Rounding error, 0 and ∞ leave no slope to speak of."""
    rungs = [rung for rung in evidence.rungs if rung.n > 0]
    if evidence.rounding is not None or not all(0 < rung.value < math.inf for rung in rungs):
        return []
    if len(set(x := [math.log10(rung.n) for rung in rungs])) < 2:
        return []
    slope, intercept = statistics.linear_regression(x, [math.log10(rung.value) for rung in rungs])
    ends, label = [min(x), max(x)], f"fitted slope {slope:z.2f}".replace("-", "−")
    return [curve(label, ends, [intercept + slope * end for end in ends], (GREY, DOTTED))]


def _n_axis(sizes: list[int]) -> Json:
    """A tick at each n, or where those would collide, at as many as there is room for."""
    x = [math.log10(n) for n in sizes]
    span = (x[-1] - x[0]) or 1.0
    kept = list(sizes)
    while close := [a for a, b in pairwise(kept) if math.log10(b / a) < _TICK_ROOM * span]:
        # The two ends stay.
        kept.remove(close[-1] if close[-1] != kept[0] else kept[1])
    return {
        "tickvals": [math.log10(n) for n in kept],
        "ticktext": [size(n) for n in kept],
        "tickangle": 0,
        "range": [x[0] - 0.05 * span, x[-1] + 0.05 * span],
    }
