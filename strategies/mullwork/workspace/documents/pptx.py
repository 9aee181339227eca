"""PowerPoint: each slide's text, tables and speaker's notes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pptx import Presentation
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from mullwork.workspace.documents.document import BOUNDARY, MAX_IMAGES, RAISED, Document
from mullwork.workspace.documents.image import add_embedded
from mullwork.workspace.documents.package import opened


def read(document: Document, data: bytes) -> None:
    slides = list(Presentation(opened(data, document.name)).slides)
    document.require_pages(len(slides), "slides")
    contents = [list(_ungrouped(slide.shapes)) for slide in slides]
    optional = sum(map(_has_text, contents)) * 2 > len(slides)
    for number, (slide, shapes) in enumerate(zip(slides, contents, strict=True), 1):
        document.begin(f"slide {number}")
        for shape in shapes:
            if shape.has_text_frame:
                document.add(_text_of(shape.text_frame))
            elif getattr(shape, "has_table", False):
                for row in shape.table.rows:
                    document.add_row(_text_of(cell.text_frame) for cell in row.cells)
            elif isinstance(shape, GraphicFrame):
                document.unread.append(f"the charts and diagrams of {document.name}")
        if not _has_text(shapes):
            _add_pictures(document, shapes, optional)
        notes = slide.has_notes_slide and slide.notes_slide.notes_text_frame
        if notes and notes.text.strip():
            document.add(f"Notes: {notes.text}")


def _ungrouped(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in shapes:
        yield from _ungrouped(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _text_of(frame: Any) -> str:
    """The presentation is never saved, so the marks may be written into it."""
    for run in (run for paragraph in frame.paragraphs for run in paragraph.runs):
        if run.font._element.get("baseline", "0").strip("0%"):  # noqa: SLF001 (it has no property)
            run.text = f"{RAISED}{run.text}{BOUNDARY}"
    return str(frame.text).replace(BOUNDARY + RAISED, "")


def _has_text(shapes: Iterable[Any]) -> bool:
    return any(
        getattr(shape, "has_table", False) or (shape.has_text_frame and shape.text.strip())
        for shape in shapes
    )


def _add_pictures(document: Document, shapes: Iterable[Any], optional: bool) -> None:
    for picture in (shape for shape in shapes if isinstance(shape, Picture)):
        if optional and len(document.images) == MAX_IMAGES:
            document.unread.append(f"an image in {document.name}, {document.sections[-1].label}")
            return
        with suppress(ValueError):  # It is linked, and not in the file.
            add_embedded(document, picture.image.blob, optional)
