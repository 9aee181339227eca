"""PDF: each page's text, or an image of a page that has none."""

import ctypes
import unicodedata
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from mullwork.core.types.errors import Refused
from mullwork.workspace.documents.document import MAX_IMAGES, Document
from mullwork.workspace.documents.image import LONG_SIDE, add_image
from mullwork.workspace.documents.pdf_order import text_of

_STAMP_CHARS = 400
"""A scan may carry this much real text: the scanner's name, or a mail room's banner."""
_MIN_CHARS = 20
_MIN_OUTLINES = 50
"""A page with so many drawn shapes and no text may have its letters as outlines."""
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


class _Page(NamedTuple):
    text: str
    is_scan: bool


def read(document: Document, data: bytes) -> None:
    with _open(data, document.name) as pdf:
        document.require_pages(len(pdf))
        pdf.init_forms()
        pages = [_read_page(pdf, index) for index in range(len(pdf))]
        scans = sum(page.is_scan for page in pages)
        # Among pages of text, a page with none is more often a cover or a figure.
        bare = sum(page.is_scan and len(page.text.strip()) < _MIN_CHARS for page in pages)
        optional = bare * 2 < len(pages)
        too_many = optional and len(document.images) + scans > MAX_IMAGES
        left_out = too_many or not document.wants_images
        if scans and left_out:
            document.unread.append(f"{scans} of {len(pages)} pages of {document.name} (images)")
        else:
            document.require_images(scans)
        for index, page in enumerate(pages):
            document.begin(f"page {index + 1}")
            document.add(page.text)
            if page.is_scan and not left_out:
                drawn = pdf[index]
                bitmap = drawn.render(scale=LONG_SIDE / (max(drawn.get_size()) + 1))
                add_image(document, bitmap.to_pil(), optional)


def _open(data: bytes, name: str) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Refused(f"{name} is encrypted. Save a copy without its password.") from None
        raise


def _read_page(pdf: pdfium.PdfDocument, index: int) -> _Page:
    page = pdf[index]
    ticks = _ticks(pdf, page) if pdf.formenv else None
    # What is typed into a form is no part of its page's text until it is flattened.
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        page = pdf[index]
    # PDFium marks a hyphen that it took out at the end of a line.
    text = text_of(page, ticks is not None).replace("\x02", "").replace("\ufffe", "")
    letters = "".join(text.split())
    # A font with no table of its characters gives control codes or private ones.
    garbled = sum(unicodedata.category(letter)[0] == "C" for letter in letters) * 3 > len(letters)
    is_scan = garbled or (len(letters) < _STAMP_CHARS and _is_drawn(page, len(letters)))
    page.close()
    return _Page("\n".join(["" if garbled else text, *(ticks or ())]), is_scan)


def _ticks(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> list[str] | None:
    """A line for each box that is ticked, whose mark is no text. None if the page has no fields."""

    def said(read: Any, field: Any) -> str:
        buffer = (ctypes.c_ushort * 200)()
        read(pdf.formenv, field, buffer, ctypes.sizeof(buffer))
        return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")

    lines, is_form = [], False
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, index)
        is_form |= raw.FPDFAnnot_GetSubtype(field) == raw.FPDF_ANNOT_WIDGET
        if raw.FPDFAnnot_IsChecked(pdf.formenv, field):
            name = said(raw.FPDFAnnot_GetFormFieldName, field)
            lines.append(f"[x] {name}: {said(raw.FPDFAnnot_GetFormFieldExportValue, field)}")
        raw.FPDFPage_CloseAnnot(field)
    return lines if is_form else None


def _is_drawn(page: pdfium.PdfPage, letters: int) -> bool:
    images = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if letters < _MIN_CHARS:
        outlines = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH]))
        return bool(images) or outlines >= _MIN_OUTLINES
    bounds = (image.get_bounds() for image in images)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered * 2 > page.get_width() * page.get_height())
