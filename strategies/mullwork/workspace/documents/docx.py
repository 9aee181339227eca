"""Word: headers, body, footers and notes, with tracked changes accepted.

python-docx opens the package. Its own `text` leaves out insertions, content controls and text
boxes, so the elements are walked here.
"""

from collections.abc import Iterator
from typing import Any

from docx.opc.package import OpcPackage
from docx.oxml.parser import parse_xml

from mullwork.workspace.documents.document import BOUNDARY, RAISED, Document
from mullwork.workspace.documents.docx_numbering import Numbering, value_of
from mullwork.workspace.documents.image import add_embedded, large_image
from mullwork.workspace.documents.package import opened

_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
"""A Fallback is a second copy, for older programs. Properties hold tab stops, and no text."""
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MAX_CAPTION_CHARS = 200
"""With no more text than this, a document is its images."""
_MAX_NOTE_CHARS = 1_000
"""With no more than this, it may be a covering note to them."""


def read(document: Document, data: bytes) -> None:
    main = OpcPackage.open(opened(data, document.name)).main_document_part

    def related(kind: str) -> list[Any]:
        links = (link for link in main.rels.values() if not link.is_external)
        return [link.target_part for link in links if link.reltype.endswith(f"/{kind}")]

    def trees(*kinds: str) -> list[Any]:
        return [parse_xml(part.blob) for kind in kinds for part in related(kind)]

    body = parse_xml(main.blob)
    if _name(body) != "document":
        raise ValueError("it is no Word document")
    numbering = Numbering(trees("numbering"), trees("styles"))
    for tree in (*trees("header"), body, *trees("footer", "footnotes", "endnotes")):
        for line in _lines(tree, numbering):
            document.add(line)
    pictures, chars = [part.blob for part in related("image")], len(document.text)
    if chars <= _MAX_NOTE_CHARS:
        for picture in pictures:
            add_embedded(document, picture, optional=chars > _MAX_CAPTION_CHARS)
    elif any(map(large_image, pictures)):
        document.unread.append(f"the pictures in {document.name}")
    if related("aFChunk"):
        document.unread.append(f"a file that is embedded in {document.name}")


def _lines(parent: Any, numbering: Numbering) -> Iterator[str]:
    for node in _within(parent, {"p", "tr", "footnote", "endnote"}):
        if (name := _name(node)) == "p":
            text = "".join(map(_text, _within(node, {"r"})))
            yield numbering.label(node) + text.replace(BOUNDARY + RAISED, "").replace("~~~~", "")
            for box in _within(node, {"txbxContent"}):
                yield from _lines(box, numbering)
        elif name == "tr":
            cells = (" ".join(_lines(cell, numbering)) for cell in _within(node, {"tc"}))
            yield " | ".join(" ".join(cell.split()) for cell in cells).rstrip(" |")
        elif note := " ".join(_lines(node, numbering)).strip():
            yield f"[{name} {value_of(node, '.', 'id')}] {note}"


def _text(run: Any) -> str:
    if _is_on(run, "vanish"):
        return ""
    pieces = []
    for node in run:
        if (name := _name(node)) in ("footnoteReference", "endnoteReference"):
            pieces.append(f" [{name.removesuffix('Reference')} {value_of(node, '.', 'id')}]")
        elif name == "ruby":  # A word, with its reading in small letters above it.
            pieces += map(_text, node.iterfind("{*}rubyBase/{*}r"))
        else:
            pieces.append((node.text or "") if name == "t" else _MARKS.get(name, ""))
    text = "".join(pieces)
    if value_of(run, "{*}rPr/{*}vertAlign") in ("superscript", "subscript"):
        text = f"{RAISED}{text}{BOUNDARY}"
    return f"~~{text}~~" if text and (_is_on(run, "strike") or _is_on(run, "dstrike")) else text


def _is_on(run: Any, style: str) -> bool:
    return value_of(run, f"{{*}}rPr/{{*}}{style}", absent="0") not in ("0", "false", "off")


def _within(parent: Any, names: set[str]) -> Iterator[Any]:
    """The outermost elements of these names that a person sees."""
    for node in parent:
        if (name := _name(node)) in names:
            yield node
        elif name not in _UNSEEN:
            yield from _within(node, names)


def _name(node: Any) -> str:
    return str(node.tag).rpartition("}")[2]
