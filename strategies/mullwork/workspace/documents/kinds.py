"""The kinds of document, by suffix, and the reader of each."""

from importlib import import_module
from pathlib import PurePosixPath

from mullwork.workspace.documents.document import Document

IMAGE = "image"
MARKUP = ("html", "eml")
"""The kinds that are text files too, and so can be read as source."""
_KINDS = {
    "pdf": ".pdf",
    "docx": ".docx .docm",
    "xlsx": ".xlsx .xlsm",
    "pptx": ".pptx .pptm",
    "html": ".html .htm .xhtml",
    "eml": ".eml",
    IMAGE: ".png .jpg .jpeg .gif .webp .tif .tiff .bmp",
}
"""Each kind is read by the module of its name."""
_BY_SUFFIX = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}


def kind_of(name: str) -> str:
    """Empty for what is read as plain text."""
    return _BY_SUFFIX.get(PurePosixPath(name).suffix.lower(), "")


def read_into(document: Document, data: bytes, kind: str) -> None:
    import_module(f"{__package__}.{kind}").read(document, data)
