"""What a paragraph of a Word document shows, given its styles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree

from tabular.readers.superscripts import raised_text

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WRAPPERS = "sdt sdtContent customXml ins moveTo hyperlink smartTag fldSimple dir bdo".split()
_CHARACTERS = {f"{W}tab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_SYMBOLS = {("Symbol", "2D"): "−", ("Symbol", "B1"): "±", ("Wingdings", "FC"): "✓", ("Wingdings", "FB"): "✗"}
_DEEPEST_STYLE = 20
_BODY_TEXT_LEVEL = 9


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    whole: str
    """With footnote marks."""
    indent: int
    """In twentieths of a point."""
    bold: bool
    is_heading: bool
    is_caption: bool
    breaks_page: bool

    @property
    def line(self) -> str:
        return " ".join(self.text.split())


def children(parent: etree._Element, *names: str) -> Iterator[etree._Element]:
    """Through content controls, links and insertions, but not into what was deleted or moved away."""
    for child in parent.iterchildren(f"{W}*"):
        name = child.tag.removeprefix(W)
        if name in names:
            yield child
        elif name in _WRAPPERS:
            yield from children(child, *names)


def setting(element: etree._Element, *path: str) -> str | None:
    found = element.find("/".join(W + name for name in path))
    return None if found is None else str(found.get(f"{W}val", ""))


def number(text: str | None) -> int:
    found = re.match(r"-?[0-9]{1,9}", text or "")
    return int(found[0]) if found else 0


def is_on(switch: etree._Element | None) -> bool:
    return switch is not None and switch.get(f"{W}val") not in ("0", "false", "off")


class WordText:
    def __init__(self, styles: etree._Element, footnotes: etree._Element) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}
        self._footnotes = {note.get(f"{W}id"): note for note in footnotes.iter(f"{W}footnote")}
        self._inherited: dict[tuple[str | None, str], dict[str, etree._Element]] = {}
        self.cited_footnotes: dict[str, str] = {}

    def start_table(self) -> None:
        self.cited_footnotes = {}

    def paragraph(self, element: etree._Element, *, with_struck: bool = False) -> Paragraph:
        style = setting(element, "pPr", "pStyle")
        own = self._of_style(style, "pPr") | _properties(element, "pPr")
        pieces: list[tuple[bool, str]] = []
        bold = True
        for run in children(element, "r"):
            font = self._of_style(style, "rPr") | self._of_style(setting(run, "rPr", "rStyle"), "rPr")
            font |= _properties(run, "rPr")
            is_struck = is_on(font.get("strike")) or is_on(font.get("dstrike"))
            if is_on(font.get("vanish")) or (is_struck and not with_struck):
                continue
            text = "".join(map(self._characters, run))
            is_raised = "vertAlign" in font and font["vertAlign"].get(f"{W}val") == "superscript"
            bold = bold and (is_raised or not text.strip() or is_on(font.get("b")))
            # Word cuts text into runs anywhere, even inside a mark.
            if pieces and pieces[-1][0] and is_raised:
                text = pieces.pop()[1] + text
            pieces.append((is_raised, text))
        shown = ""
        for is_raised, text in pieces:
            shown += raised_text(shown, text) if is_raised else text
        name = (setting(self._styles[style], "name") if style in self._styles else style) or ""
        level = number(own["outlineLvl"].get(f"{W}val")) if "outlineLvl" in own else _BODY_TEXT_LEVEL
        return Paragraph(
            text=shown,
            whole="".join(text for _, text in pieces),
            indent=_indent(own.get("ind")),
            bold=bold,
            is_heading=level < _BODY_TEXT_LEVEL or name.lower().startswith(("heading", "title")),
            is_caption=name.lower() == "caption",
            breaks_page=is_on(own.get("pageBreakBefore"))
            or "sectPr" in own
            or element.find(f".//{W}br[@{W}type='page']") is not None,
        )

    def _characters(self, node: etree._Element) -> str:
        if node.tag == f"{W}t":
            return node.text or ""
        if node.tag == f"{W}sym":
            return _SYMBOLS.get((node.get(f"{W}font"), node.get(f"{W}char", "")[-2:].upper()), "\ufffd")
        if node.tag == f"{W}footnoteReference" and (key := node.get(f"{W}id")) in self._footnotes:
            words = "".join(text.text or "" for text in self._footnotes[key].iter(f"{W}t"))
            self.cited_footnotes[key] = words.strip()
        return _CHARACTERS.get(node.tag, "")

    def _of_style(self, style: str | None, kind: str) -> dict[str, etree._Element]:
        if (style, kind) not in self._inherited:
            found: dict[str, etree._Element] = {}
            name = style
            for _ in range(_DEEPEST_STYLE):
                if name in self._styles:
                    found = _properties(self._styles[name], kind) | found
                    name = setting(self._styles[name], "basedOn")
            self._inherited[style, kind] = found
        return self._inherited[style, kind]


def _properties(element: etree._Element, kind: str) -> dict[str, etree._Element]:
    holder = element.find(W + kind)
    return {} if holder is None else {each.tag.removeprefix(W): each for each in holder.iterchildren(f"{W}*")}


def _indent(indent: etree._Element | None) -> int:
    """Of the first line."""
    if indent is None:
        return 0
    left, start, first, hanging = (
        number(indent.get(W + name)) for name in ("left", "start", "firstLine", "hanging")
    )
    return max((left or start) + first - hanging, 0)
