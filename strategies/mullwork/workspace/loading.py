"""A file's bytes as what a model is shown: its own text, or a document's as a person sees it."""

import hashlib
from enum import Enum, auto

from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace.decoding import decode
from mullwork.workspace.documents import IMAGE, MARKUP, kind_of, read_document
from mullwork.workspace.exclusions import holds_private_key

SOURCE = "#source"
"""After a path or a glob, it asks for HTML or an e-mail as it is stored."""


class Reading(Enum):
    """How a document is read."""

    AS_SEEN = auto()
    AS_CODE = auto()
    """Beside code that is edited, HTML is code too. Other documents are read as they are seen."""
    SOURCE = auto()


def kind_when(reading: Reading, path: str) -> str:
    kind = kind_of(path)
    is_source = reading is Reading.SOURCE or (reading is Reading.AS_CODE and kind in MARKUP)
    return "" if is_source else kind


def file_of(data: bytes, path: str, name: str, reading: Reading, wants_images: bool) -> File:
    """`name` is what the caller called it, which may be a link to `path`. Raises Refused."""
    digest, kind = hashlib.sha256(data).hexdigest(), kind_when(reading, path)
    if kind:
        file = _document(data, path, kind, wants_images).model_copy(update={"digest": digest})
    elif kind_of(path) not in ("", IMAGE, *MARKUP) and b"\0" in data:
        raise Refused(f"{name} is not text, so it cannot be edited. Name it in `files` to read it.")
    else:
        text, encoding, newline = decode(data, name)
        file = File(path=path, text=text, encoding=encoding, newline=newline, digest=digest)
    if holds_private_key(file.text):
        raise Refused(f"{name} holds a private key, so it is never read.")
    return file


def _document(data: bytes, path: str, kind: str, wants_images: bool) -> File:
    how = f"Name the file itself, or a glob that ends in .{path.rpartition('.')[2]}."
    if kind == IMAGE and not wants_images:
        raise Refused(f"{path} is an image. {how}")
    read = read_document(data, path, kind, wants_images)
    file = File(
        path=path,
        text=read.text,
        kind=kind,
        sections=tuple(read.sections),
        images=tuple(read.images),
        unread=tuple(dict.fromkeys(read.unread)),
    )
    if file.own_text.strip() or file.images:
        return file
    if kind in MARKUP:
        raise Refused(f"{path} shows no text. For its source, name it as {path}{SOURCE}.")
    if read.unread and not wants_images:
        raise Refused(f"{path} has no text. For its images: {how}")
    raise Refused(f"{path} has no text.")
