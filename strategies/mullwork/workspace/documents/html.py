"""HTML: the text that a browser shows, and where its links lead."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mullwork.workspace.decoding import decode
from mullwork.workspace.documents.document import BOUNDARY, RAISED, Document

_UNSEEN = {"head", "script", "style", "template", "iframe", "noscript", "datalist", "option"}
_BLOCKS = (
    "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary "
    "table tr ul"
)
_AROUND = {
    **dict.fromkeys(_BLOCKS.split(), ("\n", "\n")),
    **dict.fromkeys(("td", "th"), ("\t", "")),
    **dict.fromkeys(("del", "s", "strike"), ("~~", "~~")),
    "sup": (RAISED, BOUNDARY),
}
"""What goes before and after an element. Any other may be styled, as the cents of a price are."""
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class _Place(NamedTuple):
    in_pre: bool = False
    in_row: bool = False
    """In a row of data, which stays on one line whatever its cells hold."""


def read(document: Document, data: bytes) -> None:
    add_html(document, decode(data, document.name).text)


def add_html(document: Document, source: str) -> None:
    page = LexborHTMLParser(source)
    if title := page.css_first("head title"):
        document.add(title.text())
    for numbered in page.css("ol"):
        start = numbered.attributes.get("start") or ""
        items = (node for node in numbered.iter() if node.tag == "li")
        for number, item in enumerate(items, int(start) if start.isdecimal() else 1):
            item.attrs["value"] = item.attributes.get("value") or str(number)
    for line in _visible(page.root, document.links).split("\n"):
        # A cell begins with a tab. Other white space was squeezed, except in <pre>.
        line = re.sub(f"(?<!\\d){BOUNDARY}+", "", line)
        if "\t" in line:
            document.add_row(line.strip(" ").removeprefix("\t").split("\t"))
        elif line.strip():
            document.add(" ".join(filter(None, line.split(" "))).replace("\xa0", " "))


def _visible(root: LexborNode | None, links: dict[str, str]) -> str:
    """Without recursion, since tags that are never closed can nest very deep."""
    pieces: list[str] = []
    pending: list[tuple[LexborNode | str, _Place]] = [(root or "", _Place())]
    while pending:
        node, place = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            text = node.text_content or ""
            if place.in_pre and not place.in_row:
                pieces.append(text.expandtabs().replace(" ", "\xa0"))
            else:
                pieces.append(re.sub(r"[ \t\r\n\f]+", " ", text))
        elif node.is_element_node and not _is_hidden(node):
            before, after = _AROUND.get(node.tag or "", (BOUNDARY, BOUNDARY))
            if place.in_row:
                before, after = before.replace("\n", " "), after.replace("\n", " ")
            pieces.append(before + _drawn_by(node))
            _note_link(node, links)
            place = _Place(place.in_pre or node.tag == "pre", place.in_row or _is_row_of_data(node))
            inside: list[LexborNode | str] = [*node.iter(include_text=True), after]
            pending += [(each, place) for each in reversed(inside)]
    return "".join(pieces)


def _is_hidden(node: LexborNode) -> bool:
    given = node.attributes
    is_styled_away = _HIDDEN.search(given.get("style") or "")
    is_marked = "hidden" in given or given.get("type") == "hidden"
    return bool(node.tag in _UNSEEN or is_marked or is_styled_away)


def _is_row_of_data(node: LexborNode) -> bool:
    """A row with one cell, or with a table or heading in it, only lays a page out."""
    if node.tag != "tr" or sum(cell.tag in ("td", "th") for cell in node.iter()) < 2:
        return False
    return node.css_first("table, h1, h2, h3") is None


def _drawn_by(node: LexborNode) -> str:
    """What a browser shows for a form's field or a numbered item, beside the element's own text."""
    given = node.attributes
    if node.tag == "select":
        chosen = node.css("option[selected]") or node.css("option")[:1]
        return f" {', '.join(' '.join(option.text().split()) for option in chosen)} "
    if node.tag == "li" and given.get("value"):
        return f"{given['value']}. "
    if node.tag != "input" or given.get("type") == "password":
        return ""
    if given.get("type") in ("checkbox", "radio"):
        return " [x] " if "checked" in given else " [ ] "
    return f" {given.get('value') or ''} "


def _note_link(node: LexborNode, links: dict[str, str]) -> None:
    to = "".join((node.attributes.get("href") or "").split()) if node.tag == "a" else ""
    if to and not to.startswith(("#", "javascript:", "data:")):
        links.setdefault(to, " ".join(node.text().split())[:80])
