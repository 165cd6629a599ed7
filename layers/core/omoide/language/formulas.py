"""A formula in TeX, as MathML to draw and as words to say. latex2mathml reads it."""

import re
from collections.abc import Sequence
from html import unescape
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_FORMULA = 4000  # characters
_MAX_DEPTH = 40
# A few macros that double one another would never finish expanding.
_DEFINITION = re.compile(r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![a-z])")
_ALIGNED = re.compile(r"(?<=\{)(?:aligned|gathered)(?=\})")  # which the library knows as align*
_ROW_GAP = re.compile(r"(?<=\\\\)\[[\d.]+[a-z]{2}\]")  # which it would draw as text
_LAYOUT = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop", "linethickness"),
    *("mathvariant", "maxsize", "minsize", "movablelimits", "notation", "scriptlevel", "stretchy", "width"),
}

# In English, and in Japanese. A voice reads letters, Greek ones too, and digits by itself.
_SIGNS = {
    "=": ("equals", "イコール"),
    "+": ("plus", "プラス"),
    "−": ("minus", "マイナス"),
    "±": ("plus or minus", "プラスマイナス"),
    **dict.fromkeys("×·⋅*∗", ("times", "かける")),
    **dict.fromkeys("÷/", ("divided by", "わる")),
    "≈": ("is about", "ほぼイコール"),
    "≠": ("is not", "ノットイコール"),
    "<": ("is less than", "小なり"),
    ">": ("is greater than", "大なり"),
    "≤": ("is at most", "小なりイコール"),
    "≥": ("is at least", "大なりイコール"),
    "→": ("to", "矢印"),
    "∞": ("infinity", "無限大"),
    "∑": ("the sum", "シグマ"),
    "∏": ("the product", "総乗"),
    "∫": ("the integral", "インテグラル"),
    "π": ("pi", "パイ"),
    "!": ("factorial", "の階乗"),
}
_FORMS = {
    "mfrac": ("{0} over {1}", "{1}分の{0}"),
    "choose": ("{0} choose {1}", "{0} C {1}"),
    "msqrt": ("the square root of {0}", "ルート{0}"),
    "mroot": ("root {1} of {0}", "{0}の{1}乗根"),
    "msup": ("{0} to the power {1}", "{0}の{1}乗"),
    "msubsup": ("{0} {1} to the power {2}", "{0} {1}の{2}乗"),
    "limits": ("{0} from {1} to {2} of", "{0} {1}から{2}、"),
    "2": ("{0} squared", "{0}の2乗"),
    "3": ("{0} cubed", "{0}の3乗"),
    "∘": ("{0} degrees", "{0}度"),
    "′": ("{0} prime", "{0}ダッシュ"),
}


class Node(NamedTuple):
    """An element of MathML."""

    tag: str
    attributes: dict[str, str]  # only those of layout: TeX can also ask for a link or a style
    text: str
    children: Sequence["Node"]


def mathml(tex: str, *, is_block: bool = False) -> Node | None:
    """Return the formula's `math` element, or None if it cannot be read."""
    from latex2mathml.converter import convert_to_element  # here, so that only a formula pays for it

    if len(tex) > MAX_FORMULA or _DEFINITION.search(tex):
        return None
    tex = _ROW_GAP.sub("", _ALIGNED.sub("align*", tex))
    try:
        return _node(convert_to_element(tex, display="block" if is_block else "inline"))
    except Exception:  # the library's errors share no other base
        return None


def _node(element: "Element", depth: int = 0) -> Node:
    if depth > _MAX_DEPTH:
        raise RecursionError
    attributes = {name: value for name, value in element.attrib.items() if name in _LAYOUT}
    children = [_node(child, depth + 1) for child in element]
    return Node(element.tag, attributes, unescape(element.text or ""), children)


def spoken_formula(tex: str, japanese: bool) -> str:
    formula = mathml(tex)
    words = _words(formula, japanese) if formula else re.sub(r"\\[A-Za-z]*|[{}^_&]", " ", tex)
    return re.sub(r"(?<=\d) *, *(?=\d{3}\b)", ",", " ".join(words.split()))  # 1{,}000 is one number


def _words(node: Node, japanese: bool) -> str:
    if node.text:
        return _SIGNS[node.text][japanese] if node.text in _SIGNS else node.text.lstrip("\\&")
    parts = [_words(child, japanese) for child in node.children]
    if node.tag == "mtable":
        return "; ".join(parts)
    form = _FORMS.get(_form_of(node, parts), ("", ""))[japanese]
    if node.tag == "msqrt":
        return form.format(" ".join(parts))
    return form.format(*parts) if form and form.count("{") <= len(parts) else " ".join(parts)


def _form_of(node: Node, parts: Sequence[str]) -> str:
    if node.tag == "msup" and parts and parts[-1].strip() in ("2", "3", "∘", "′"):
        return parts[-1].strip()
    if node.tag in ("msubsup", "munderover") and node.children and node.children[0].tag == "mo":
        return "limits"
    return "choose" if node.attributes.get("linethickness") == "0" else node.tag
