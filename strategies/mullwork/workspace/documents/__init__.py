"""Reading PDF, Office, HTML, e-mail and image files as a person sees them."""

from mullwork.workspace.documents.document import UNCALCULATED, Document, Sheet
from mullwork.workspace.documents.kinds import IMAGE, MARKUP, kind_of
from mullwork.workspace.documents.process import read_document, read_sheets

__all__ = [
    "IMAGE",
    "MARKUP",
    "UNCALCULATED",
    "Document",
    "Sheet",
    "kind_of",
    "read_document",
    "read_sheets",
]
