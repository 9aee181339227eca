"""HTML: the text that a browser shows, and then where its links lead."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mullwork.workspace.decoding import decode
from mullwork.workspace.documents.document import Document

_UNSEEN = {"head", "script", "style", "template", "iframe", "noscript"}
_BLOCKS = (
    "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary "
    "table tr ul"
)
_BREAKS = dict.fromkeys(_BLOCKS.split(), "\n") | {"td": "\t", "th": "\t"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def read(document: Document, data: bytes) -> None:
    add_html(document, decode(data, document.name).text)


def add_html(document: Document, source: str) -> None:
    page = LexborHTMLParser(source)
    if title := page.css_first("head title"):
        document.add(title.text())
    links: dict[str, str] = {}
    for line in _visible(page.root, links).split("\n"):
        # A cell begins with a tab. Other white space was squeezed, except in <pre>.
        if "\t" in line:
            document.add_row(line.strip(" ").removeprefix("\t").split("\t"))
        elif line.strip():
            document.add(" ".join(filter(None, line.split(" "))).replace("\xa0", " "))
    if links:
        document.add("\n".join(["", "Links:", *(f"{text}: {to}" for to, text in links.items())]))


def _visible(root: LexborNode | None, links: dict[str, str]) -> str:
    """Without recursion, since tags that are never closed can nest very deep."""
    pieces: list[str] = []
    pending: list[tuple[LexborNode | str, bool]] = [(root or "", False)]
    while pending:
        node, in_pre = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            text = node.text_content or ""
            kept = text.expandtabs().replace(" ", "\xa0")
            pieces.append(kept if in_pre else re.sub(r"[ \t\r\n\f]+", " ", text))
        elif node.is_element_node and not _is_hidden(node):
            pieces.append(_opening(node, links))
            in_pre = in_pre or node.tag == "pre"
            after = _BREAKS.get(node.tag or "", "").strip("\t")
            inside: list[LexborNode | str] = [*node.iter(include_text=True), after]
            pending += [(each, in_pre) for each in reversed(inside)]
    return "".join(pieces)


def _is_hidden(node: LexborNode) -> bool:
    given = node.attributes
    is_styled_away = _HIDDEN.search(given.get("style") or "")
    is_marked = "hidden" in given or given.get("type") == "hidden"
    return bool(node.tag in _UNSEEN or is_marked or is_styled_away)


def _opening(node: LexborNode, links: dict[str, str]) -> str:
    given = node.attributes
    to = (given.get("href") or "").strip() if node.tag == "a" else ""
    if to and not to.startswith(("#", "javascript:", "data:")):
        links.setdefault(to, " ".join(node.text().split())[:80])
    if node.tag == "input" and given.get("type") not in ("password", "checkbox", "radio"):
        return f" {given.get('value') or ''} "
    return _BREAKS.get(node.tag or "", "")
