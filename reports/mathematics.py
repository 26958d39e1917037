"""Plain text with TeX between dollar signs, as HTML in which nothing else is markup."""

import re

from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML

# As in Pandoc, inline TeX touches both of its dollar signs, so "$5 or $6" is not mathematics.
_SPAN = re.compile(
    r"""
      \\(?P<dollar>\$)
    | `(?P<code>[^`]+)`
    | \$\$(?P<block>(?:\\.|[^\\$])+)\$\$
    | \$(?!\s)(?P<inline>(?:\\.|[^\\$])+)(?<!\s)\$(?!\d)(?P<stop>[.,;:)]*)
    """,
    re.VERBOSE | re.DOTALL,
)
# The converter recurses, and nesting many thousands deep overflows its stack. A short formula
# with no macros of its own cannot nest that deep.
_LONGEST_TEX = 1000
_DEFINITION = re.compile(r"\\(?:[egx]?def|[a-z]+command)(?![a-z])")
_ROW = r"\((?:[-+.\d]|e|inf|nan|, )+\)"
_MATRIX = re.compile(rf"\(({_ROW}(?:, {_ROW})+)\)(?:, |$)")
_converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)


def paragraphs(text: str) -> list[Markup]:
    """Each paragraph of `text`, typeset."""
    return [typeset(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip()]


def typeset(text: str) -> Markup:
    """`text` with its TeX as MathML, which browsers draw with no script."""
    pieces, end = [], 0
    for span in _SPAN.finditer(text):
        pieces += [escape(text[end : span.start()]), _span(span)]
        end = span.end()
    return Markup().join([*pieces, escape(text[end:])])


def matrix(text: str) -> tuple[list[list[str]], str]:
    """The rows of a matrix such as "((1, 0), (0, 2))" at the start of `text`, and the rest."""
    if not (found := _MATRIX.match(text)):
        return [], text
    return [row.split(", ") for row in found[1][1:-1].split("), (")], text[found.end() :]


def _span(span: re.Match[str]) -> Markup:
    if span["dollar"]:
        return Markup("$")
    if span["code"]:
        return Markup("<code>{}</code>").format(span["code"])
    display = "block" if span["block"] else "inline"
    if len(span[display]) > _LONGEST_TEX or _DEFINITION.search(span[display]):
        return _as_source(span, f"it has over {_LONGEST_TEX} characters, or defines a macro")
    try:
        mathml = _converter.convert_with_local_state(span[display], displaystyle=display == "block")
    except (LatexError, UnicodeEncodeError) as error:
        return _as_source(span, str(error))
    # A prime is drawn raised already, and as a superscript it floats off. The page lowers it.
    mathml = re.sub("<mo(?=[^>]*>[′″‴]</mo>)", '<mo class="prime"', mathml)
    # In some fonts a bar sinks into its letter, and a mean reads as one value. The page rules it.
    mathml = re.sub("<mo(?=[^>]*>[¯\u0332]</mo></mover>)", '<mo class="bar"', mathml)
    # The converter escapes text, and has no command that sets a link to a URL or a free style.
    # Punctuation goes inside, or it could start the next line.
    formula = Markup('<span class="formula {}">{}{}</span>')
    return formula.format(display, Markup(mathml), span["stop"] or "")


def _as_source(span: re.Match[str], why: str) -> Markup:
    return Markup('<code title="Not typeset: {}">{}</code>').format(why, span[0])
