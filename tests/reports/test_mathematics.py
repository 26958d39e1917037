from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rootn.reports.mathematics import paragraphs, typeset

TOKENS = [
    *"{}{}^_&#$`\"'<> x1β\ud800",
    *(rf"\{name}{{" for name in ("text", "operatorname", "color", "href", "label", "eqref", "tag")),
    *(rf"\{name}" for name in ("frac", "sqrt", "left", "right", "not", "big", "mathrm", "limits")),
    *(r"\begin{align}", r"\end{align}", r"\\", r"\hspace{"),
    *("<img src=x>", "</math>", "&lt;img&gt;", '" onclick="x'),
]


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.open, self.attributes, self.text = set(), [], [], ""
        self.feed(str(markup))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open.append(tag)
        self.attributes += attributes

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def test_tex_becomes_mathml_and_paragraphs_stay_apart():
    first, second = paragraphs("Let $\\beta_j <\n1$.\n  \nThen $$x^2$$ `holds`.\n")
    assert "<msub><mi>β</mi><mi>j</mi></msub><mo>&lt;</mo><mn>1</mn>" in first
    assert '<math display="block"><msup>' in second
    assert second.endswith("<code>holds</code>.")


@pytest.mark.parametrize("text", ["From $5 to $6.", "$5-$6", "One $ sign", "<b>&amp;</b>", "$$"])
def test_other_text_is_left_as_it_is(text):
    parsed = Parsed(typeset(text))
    assert (parsed.text, parsed.tags) == (text, set())


def test_the_usual_notation_is_known():
    tex = (
        r"$\arg\min_v \iff \widetilde{W} \sim \mathcal N \implies \dots \xrightarrow{P} \mathbb R$"
    )
    assert "math" in Parsed(typeset(tex)).tags


def test_punctuation_stays_with_its_formula():
    assert typeset("$x$), so").endswith("</math>),</span> so")


def test_an_escaped_dollar_is_a_dollar():
    assert typeset(r"\$x\$") == "$x$"


@pytest.mark.parametrize(
    "tex",
    [r"\frac{<b>", r"\nonsense", r"\href{javascript:x}{y}", r"\def\a{\a\a}\a", "{" * 50_000],
    ids=lambda tex: tex[:12],
)
def test_bad_tex_is_shown_as_written(tex):
    parsed = Parsed(typeset(f"a ${tex}$ b"))
    assert (parsed.text, parsed.tags) == (f"a ${tex}$ b", {"code"})


def test_markup_inside_tex_stays_text():
    assert Parsed(typeset(r"$\text{</math><img>}$")).text == "</math><img>"


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.lists(st.sampled_from(TOKENS), max_size=6).map("".join), st.sampled_from(["", "}"]))
@example(r"\operatorname{<img src=x>", "}")
def test_no_tex_yields_markup_of_its_own(tex, closing):
    parsed = Parsed(typeset(f"${tex}{closing}$"))
    assert not parsed.open
    assert all(tag in ("span", "code", "a") or tag.startswith("m") for tag in parsed.tags)
    for name, value in parsed.attributes:
        assert not name.startswith("on")
        assert name != "href" or value.startswith("#")
