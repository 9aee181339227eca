"""Images, made small enough and plain enough for every provider."""

import base64
import io

from PIL import Image as Pillow
from PIL import ImageOps, ImageSequence, UnidentifiedImageError

from mullwork.core.types.errors import Refused
from mullwork.core.types.messages import Image
from mullwork.workspace.documents.document import Document

LONG_SIDE = 1_568
"""In pixels. Small print on a page is still legible, and most providers shrink what is larger."""
MAX_PIXELS = 120_000_000
_MIN_SCAN_SIDE = 400
"""An embedded image that is narrower than this is a logo or an ornament."""
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")


def read(document: Document, data: bytes) -> None:
    try:
        opened = Pillow.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError:
        raise ValueError("it is no PNG, JPEG, GIF, WebP, TIFF or BMP image") from None
    except Pillow.DecompressionBombError:
        raise _too_large(document) from None
    # A TIFF's frames are pages. Any other's are an animation, or a camera's previews.
    pages = getattr(opened, "n_frames", 1) if opened.format == "TIFF" else 1
    document.require_images(pages)
    for number, page in zip(range(1, pages + 1), ImageSequence.Iterator(opened), strict=False):
        if page.width * page.height > MAX_PIXELS:
            raise _too_large(document)
        if pages > 1:
            document.begin(f"page {number}")
        add_image(document, page)


def large_image(data: bytes) -> Pillow.Image | None:
    """An image inside a document, if it is large enough to be a scan or a photograph."""
    try:
        opened = Pillow.open(io.BytesIO(data), formats=_FORMATS)
    except (OSError, Pillow.DecompressionBombError):  # Such as a vector drawing.
        return None
    return opened if min(opened.size) >= _MIN_SCAN_SIDE else None


def add_embedded(document: Document, data: bytes, optional: bool = False) -> None:
    if opened := large_image(data):
        add_image(document, opened, optional)


def add_image(document: Document, picture: Pillow.Image, optional: bool = False) -> None:
    """It is named for the section that it is in."""
    if not document.wants_images:
        document.unread.append(f"the images in {document.name}")
        return
    document.require_images(1)
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # Converting would clip 16 bits, and not scale them.
        picture = picture.convert("I").point(lambda value: value / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    flat, saved = Pillow.new("RGB", picture.size, "white"), io.BytesIO()
    flat.paste(picture, mask=picture)
    flat.save(saved, "JPEG", quality=85)
    document.images.append(
        Image(
            source=document.name,
            section=document.sections[-1].label if document.sections else "",
            data=base64.b64encode(saved.getvalue()).decode(),
            pixels=flat.width * flat.height,
            optional=optional,
        )
    )


def _too_large(document: Document) -> Refused:
    return Refused(f"{document.name} is over the limit of {MAX_PIXELS:,} pixels.")
