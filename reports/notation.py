"""One form for each number, power and estimator. Checks write plain text, and pages reset it."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from rootn.evidence import Rung

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A number that is part of a name, a path or an argument such as tol=1e-4 is code, and is kept.
_NUMBER = re.compile(
    r"(?<![\w=./\\^,:'\"-])(?P<size>n = )?"
    r"(?P<sign>-?)(?P<digits>\d+(?:\.\d+)?(?:e[-+]\d{2,3})?|inf)(?![\w/\\'\"-]|[.,:]\w)"
)
# A name in quotes, or in the brackets of a coordinate, is the user's.
_NAME = re.compile(r"""((?<![\w)])'[^']*'(?!\w)|\[[^\W\d][^\]]*\])""")
_POWER = re.compile(r"(\bn|‖)\^\+?(-?\d+(?:\.\d+)?)")
_EXPONENT = re.compile(r"(\bn|‖)\^\((−?[\d./]+)\)")
_INDEX = re.compile(r"\b([JMCuvλβ])_([nj])\b")
_CALL = re.compile(r"(?<![\w.])(?P<name>[A-Z]\w+)\((?P<arguments>(?:(?:\w+=|\[)[^()]*)?)\)")
_NOISE = re.compile(r"\bnoise (?P<name>[a-z]\w*)\((?P<arguments>[^()]*)\)")
_WORDS = {
    "Squared": "squared loss",
    "Absolute": "absolute loss",
    "Logistic": "logistic loss",
    "Poisson": "Poisson loss",
    "Quantile": "quantile loss",
    "Expectile": "expectile loss",
    "Huber": "Huber's loss",
    "Tukey": "Tukey's biweight",
    "L0": "the ℓ⁰ penalty",
    "L1": "the lasso penalty",
    "Ridge": "the ridge penalty",
    "Bridge": "a bridge penalty",
    "ElasticNet": "the elastic net",
    "FusedLasso": "the fused lasso",
    "AdaptiveLasso": "the adaptive lasso",
    "GroupLasso": "the group lasso",
    "GeneralisedLasso": "the generalised lasso",
    "Slope": "the sorted ℓ¹ penalty",
    "SCAD": "SCAD",
    "MCP": "MCP",
}
_LAWS = {"norm": "normal", "expon": "exponential", "laplace": "Laplace", "cauchy": "Cauchy"}
_SYMBOLS = {"gamma": "γ", "delta": "δ", "tau": "τ", "l1_ratio": "ℓ¹ share", "loc": "location"}


def number(value: float, digits: int = 3) -> str:
    """Such as 0.012, 1,000, 2.5×10⁵ or 10⁻⁹."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    sign, (mantissa, exponent) = "−" if value < 0 else "", f"{abs(value):.{digits - 1}e}".split("e")
    if -4 < int(exponent) < 5:
        return f"{sign}{float(f'{mantissa}e{exponent}'):,.{max(digits, 5)}g}"
    power = "10" + str(int(exponent)).translate(_RAISED)
    return sign + f"{mantissa.rstrip('0').rstrip('.') or 0}×{power}".removeprefix("1×")


def size(n: int) -> str:
    """A sample size, which is exact below 10⁵."""
    return f"{n:,}" if n < 100_000 else number(n)


def share(value: float) -> str:
    """A probability, to the four places at which a reason gives it."""
    return f"{value:.4f}"


def worded(text: str, rungs: Sequence[Rung] = ()) -> str:
    """A check's text in the page's notation. An n that was rounded is that of its rung again."""
    exact = {float(f"{rung.n:.3g}"): rung.n for rung in rungs}

    def figure(found: re.Match[str]) -> str:
        """In a list, a comma would start the next entry."""
        before, after = found.string[: found.start()], found.string[found.end() :]
        listed = before.endswith(("(", "[", ", ")) and after.startswith((")", "]", ", "))
        return written(found).replace(",", "") if listed else written(found)

    def written(found: re.Match[str]) -> str:
        digits, sign = found["digits"], "−" if found["sign"] else ""
        value, lead = float(digits), found["size"] or ""
        if lead and not sign and value.is_integer():
            return lead + size(exact.get(value, int(value)) if "e" in digits else int(value))
        if "e" in digits or digits == "inf" or re.match(r"0\.000(0+[1-9]|[1-9]\d)", digits):
            return lead + sign + number(value, 6)
        if digits.isdigit() and digits[0] != "0" and len(digits) < 16:
            is_round = len(digits) > 5 and len(digits.rstrip("0")) < 3
            return lead + sign + (number(value) if is_round else f"{int(digits):,}")
        return lead + sign + digits

    def reset(text: str) -> str:
        text = _NOISE.sub(lambda m: f"{named_law(m['name'])} noise{_given(m)}", text)
        text = _CALL.sub(lambda m: _WORDS[m[1]] + _given(m) if m[1] in _WORDS else m[0], text)
        text = _INDEX.sub(lambda m: m[1] + {"n": "ₙ", "j": "ⱼ"}[m[2]], text)
        return _POWER.sub(_power, _NUMBER.sub(figure, text))

    return "".join(piece if i % 2 else reset(piece) for i, piece in enumerate(_NAME.split(text)))


def named_law(name: str) -> str:
    """A distribution in words, given SciPy's name for it."""
    return _LAWS.get(name, name)


def capital(text: str) -> str:
    """With a capital, unless it starts with a symbol such as n."""
    return text[0].upper() + text[1:] if re.match("[a-z]{2}", text) else text


def raised(escaped: str) -> str:
    """Escaped text, with the exponents that `worded` wrote set as superscripts."""
    return _EXPONENT.sub(r"\1<sup>\2</sup>", escaped)


def _power(found: re.Match[str]) -> str:
    """A simple fraction is written as one. A measured exponent keeps its digits."""
    base, exponent = found.groups()
    near = Fraction(exponent).limit_denominator(8)
    text = (str(near) if f"{float(near):.3g}" == exponent else exponent).replace("-", "−")
    return {("n", "1/2"): "√n", ("n", "1"): "n"}.get((base, text), f"{base}^({text})")


def _given(call: re.Match[str]) -> str:
    pairs = re.findall(r"(\w+)=(\[.*\]|[^,]+)", call["arguments"])
    named = ", ".join(f"{_SYMBOLS.get(key, key)} = {v.removesuffix('.0')}" for key, v in pairs)
    whole = named if re.match(r"\w+=", call["arguments"]) else call["arguments"]
    return f" ({whole})" if whole else ""
