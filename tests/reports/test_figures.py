import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_run import ladder

from rootn.evidence import Plot, Rung, Series
from rootn.reports.figures import plot_figure
from rootn.reports.ladders import Line, ladder_figure, ladders_figure


def curves(figure):
    return {trace["name"]: trace for trace in figure.spec["data"] if "name" in trace}


def ticks(figure, axis):
    layout = figure.spec["layout"][axis]
    return dict(zip(layout["tickvals"], layout["ticktext"], strict=True))


@pytest.mark.parametrize(
    ("values", "slope"),
    [
        ([1, 0.1, 0.01], "fitted slope −0.50"),
        ([1, 10, 10], "fitted slope 0.25"),
        ([1, 1, 0.999], "fitted slope 0.00"),
    ],
)
def test_the_slope_is_fitted_on_log_axes(values, slope):
    assert list(curves(ladder_figure(ladder(values)))) == ["observed", "tolerance 0.01", slope]


def test_values_sit_at_the_ticks_that_name_them():
    figure = ladder_figure(ladder([0, 0.1, math.inf]))
    drawn = curves(figure)
    assert [ticks(figure, "xaxis")[x] for x in drawn["observed"]["x"]] == ["10⁶", "10⁸", "10¹⁰"]
    assert [ticks(figure, "yaxis")[y] for y in drawn["observed"]["y"]] == ["0", "0.1", "∞"]
    assert ticks(figure, "yaxis")[drawn["tolerance 0.01"]["y"][0]] == "0.01"
    assert len(drawn) == 2


def test_a_probability_has_a_linear_axis_and_no_slope():
    drawn = curves(ladder_figure(ladder([0.3, 0.5], "P(u = 0)", tolerance=None)))
    assert {name: trace["y"] for name, trace in drawn.items()} == {"observed": [0.3, 0.5]}


@pytest.mark.parametrize("values", [[], [0.1]])
def test_one_rung_makes_no_plot(values):
    assert ladder_figure(ladder(values)) is None


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(), min_size=2, max_size=4), st.none() | st.floats())
def test_any_ladder_is_strict_json_with_every_value_in_view(values, tolerance):
    figure = ladder_figure(ladder(values, tolerance=tolerance))
    json.dumps(figure.spec, allow_nan=False)
    low, high = figure.spec["layout"]["yaxis"].get("range", (-math.inf, math.inf))
    assert all(low < y < high for y in curves(figure)["observed"]["y"] if y is not None)


def test_series_that_share_a_label_share_a_style_and_a_legend_entry():
    x = (0.0, 1.0)
    series = [Series(label, x, x) for label in "aab"] + [Series("c", x, x, role="claimed")]
    data = plot_figure(Plot("", "", "", tuple(series))).spec["data"]
    lines = [trace for trace in data if "line" in trace]
    assert [trace["showlegend"] for trace in lines] == [True, False, True, True]
    assert lines[0]["line"] == lines[1]["line"]
    assert len({trace["line"]["dash"] for trace in lines}) == 3


def test_values_that_cannot_be_drawn_are_counted():
    series = Series("a", (0, 1, 2), (1, math.nan, 3), (0, 0, 1), (2, math.inf, 4))
    figure = plot_figure(Plot("", "", "", (series,)))
    band, curve = figure.spec["data"]
    assert (band["x"], band["y"], curve["y"]) == ([0, 2, 2, 0], [0, 1, 4, 2], [1, None, 3])
    assert figure.remark == "Not drawn: 2 non-finite values"


def test_examples_at_one_n_share_a_plot():
    lines = [Line(name, ladder([value])) for name, value in {"a": 0.1, "b": 0.01}.items()]
    drawn = curves(ladders_figure("", lines))
    assert (drawn["a"]["y"], drawn["b"]["y"]) == ([-1], [-2])


def test_a_claimed_probability_is_drawn():
    evidence = ladder([0.6, 0.6], "P(event)", tolerance=None, facts={"target": "1 ± 0.01"})
    assert curves(ladder_figure(evidence))["claimed 1.0000"]["y"] == [1, 1]


def test_a_tolerance_about_a_claim_is_a_strip_and_never_a_level():
    assert list(curves(ladder_figure(ladder([0.9, 0.95], "P(covered)")))) == ["observed"]
    figure = ladder_figure(ladder([0.2, 0.1], "error in sd", tolerance=0.03))
    assert set(figure.spec["data"][1]["y"]) == {-0.03, 0.03}


def test_rounding_error_has_no_slope():
    drawn = curves(ladder_figure(ladder([1e-13, 1e-12, 1e-11], rounding=1e-10)))
    assert list(drawn) == ["observed", "tolerance 0.01", "rounding error"]


def test_ticks_that_would_collide_are_thinned():
    rungs = tuple(Rung(2**k, 1, 1, 1, 1) for k in range(4, 30))
    places = ticks(ladder_figure(ladder([], rungs=rungs)), "xaxis")
    assert 4 < len(places) < 10
    assert (places[min(places)], places[max(places)]) == ("16", "5.37×10⁸")
