"""Cutting files into parts that one request can read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from mullwork.core.types.model import estimate_images, estimate_tokens
from mullwork.core.types.task import File
from mullwork.workspace.retrieval import split

Part = Sequence[File]
"""Consecutive pieces, each of which is a passage or an image. A `path` says where it is from."""


def parts_of(files: Iterable[File], tokens: int) -> list[Part]:
    parts: list[list[File]] = []
    room = 0
    for piece in (piece for file in files for piece in _pieces(file)):
        size = estimate_tokens(piece.text) + estimate_images(piece.images)
        if size > room or not parts:
            parts.append([])
            room = tokens
        parts[-1].append(piece)
        room -= size
    return list(parts)


def as_files(part: Part) -> tuple[File, ...]:
    """With the passages of one page or file together again."""
    runs = (list(run) for _, run in groupby(part, key=lambda piece: (piece.path, piece.kind)))
    return tuple(
        run[0].model_copy(
            update={
                "text": "\n".join(piece.text for piece in run),
                "images": tuple(image for piece in run for image in piece.images),
            }
        )
        for run in runs
    )


def _pieces(file: File) -> Iterator[File]:
    places = {section.label: section.line for section in file.sections}
    texts = [
        (each.first_line, File(path=each.place if each.section else each.path, text=each.text))
        for each in split(file)
    ]
    images = [
        (places.get(each.section, 0), File(path=each.name, text="", kind="image", images=(each,)))
        for each in file.images
    ]
    return (piece for _, piece in sorted([*texts, *images], key=lambda pair: pair[0]))
