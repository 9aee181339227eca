"""The order in which a PDF page's text is read.

A file mostly stores its text in reading order, which keeps columns and addresses together. Forms
and some invoices store labels apart from their values, and those are sorted by position.
"""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from mullwork.workspace.documents.document import BOUNDARY, RAISED

_PROSE_LINE_CHARS = 45
_MAX_SORTED_CHARS = 10_000
_DISORDER = 0.15
"""The share of pieces that may lie above or before the one that they follow."""


@dataclass
class _Piece:
    """Letters that follow one another on one line."""

    text: str
    left: float
    right: float
    middle: float
    height: float

    def is_level_with(self, other: "_Piece") -> bool:
        return abs(self.middle - other.middle) * 2 < min(self.height, other.height)


def text_of(page: pdfium.PdfPage, is_form: bool) -> str:
    letters = page.get_textpage()
    marks = _changes_of_size(letters)
    text: str = letters.get_text_bounded()
    if marks:
        text = "".join(
            marks.get(at, "") + _letter(letters, at) for at in range(letters.count_chars())
        )
    in_prose = sum(len(line) for line in text.splitlines() if len(line) >= _PROSE_LINE_CHARS)
    if len(text) > _MAX_SORTED_CHARS or (in_prose * 4 > len(text) * 3 and not is_form):
        return text
    pieces = _pieces(letters, marks)
    words = [piece for piece in pieces if len(piece.text) > 3]  # Not the parts of a formula.
    if page.get_rotation() or len(words) * 2 < len(pieces) - 10:  # Turned text has no lines.
        return text
    jumps = sum(
        after.left < before.left if after.is_level_with(before) else after.middle > before.middle
        for before, after in pairwise(words)
    )
    return _by_position(pieces) if is_form or jumps > _DISORDER * len(words) else text


def _letter(letters: pdfium.PdfTextPage, index: int) -> str:
    return chr(raw.FPDFText_GetUnicode(letters, index))


def _changes_of_size(letters: pdfium.PdfTextPage) -> dict[int, str]:
    """The mark for each digit that follows one of another size, as cents and footnotes do."""

    def size(index: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(letters, index, matrix)
        return float(raw.FPDFText_GetFontSize(letters, index)) * math.hypot(matrix.c, matrix.d)

    marks = {}
    for pair in re.finditer(r"\d(?=\d)", letters.get_text_range()):
        index = raw.FPDFText_GetCharIndexFromTextIndex(letters, pair.end())
        if not math.isclose(before := size(index - 1), own := size(index), rel_tol=0.15):
            marks[index] = RAISED if own < before else BOUNDARY
    return marks


def _pieces(letters: pdfium.PdfTextPage, marks: dict[int, str]) -> list[_Piece]:
    pieces: list[_Piece] = []
    gap = ""
    for index in range(letters.count_chars()):
        letter = marks.get(index, "") + _letter(letters, index)
        if letter.isspace():
            gap = " "
            continue
        left, bottom, right, top = letters.get_charbox(index, loose=True)
        new = _Piece(letter, left, right, (top + bottom) / 2, max(top - bottom, 1))
        last = pieces[-1] if pieces else None
        if last and new.is_level_with(last) and abs(left - last.right) < new.height:
            last.text, last.right = last.text + gap + letter, right
        else:
            pieces.append(new)
        gap = ""
    return pieces


def _by_position(pieces: list[_Piece]) -> str:
    lines: list[list[_Piece]] = []
    for piece in sorted(pieces, key=lambda piece: -piece.middle):
        if lines and piece.is_level_with(lines[-1][0]):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    ordered = (sorted(line, key=lambda piece: piece.left) for line in lines)
    return "\n".join("  ".join(piece.text for piece in line) for line in ordered)
