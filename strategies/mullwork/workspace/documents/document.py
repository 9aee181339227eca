"""What is read from a document, and the limits on it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from mullwork.core.text import fix_surrogates, one_line
from mullwork.core.types.errors import Refused
from mullwork.core.types.messages import Image
from mullwork.core.types.task import LINKS, Section

MAX_PAGES = 2_000
MAX_IMAGES = 50
MAX_UNPACKED_BYTES = 200_000_000
MAX_CHARS = 10_000_000
UNCALCULATED = "#UNCALCULATED"
"""Stands for a formula that no spreadsheet program has yet given a value."""
RAISED, BOUNDARY = "\ufdd0", "\ufdd1"
"""Readers put these where a superscript begins, and where a style ends. Between two digits they
become ^ and a space, so that $19 with a small 99 is not read as $1999. Elsewhere they vanish."""
_MARKS = re.compile(f"(?<=\\d)([{RAISED}{BOUNDARY}]+)(?=\\d)|[{RAISED}{BOUNDARY}]+")
_CONTROLS = dict.fromkeys(set(range(32)) - {9, 10}, " ") | {13: "\n", 11: "\n", 12: "\n"}


class Sheet(NamedTuple):
    """A worksheet's cells as text. Row 1 comes first, even if it is empty."""

    name: str
    rows: list[list[str]]


@dataclass
class Document:
    """A reader adds to it, in reading order."""

    name: str
    wants_images: bool = True
    lines: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The parts that were left out, such as an attachment."""
    links: dict[str, str] = field(default_factory=dict)
    """The words of each, by where it leads."""
    within: str = ""
    """Goes before the labels of an attachment's own sections."""
    _chars: int = 0

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def begin(self, label: str) -> None:
        """Start a page, slide, sheet or attachment."""
        label = fix_surrogates(one_line(self.within + label, 200))
        self.lines.append(f"[{label}]")
        self.sections.append(Section(label=label, line=len(self.lines)))

    def add(self, text: str) -> None:
        """Blank lines in a row become one."""
        self._chars += len(text)
        if self._chars > MAX_CHARS:
            raise Refused(f"{self.name} has more than the limit of {MAX_CHARS:,} characters.")
        text = _MARKS.sub(
            lambda mark: "^" if RAISED in (mark[1] or "") else " " * bool(mark[1]), text
        )
        for line in fix_surrogates(text).replace("\r\n", "\n").translate(_CONTROLS).split("\n"):
            if line.strip() or (self.lines and self.lines[-1]):
                self.lines.append(line.rstrip())

    def add_row(self, cells: Iterable[str]) -> None:
        """A table's row, on one line. An empty cell keeps its place."""
        squeezed = [" ".join(cell.split()) for cell in cells]
        while squeezed and not squeezed[-1]:
            squeezed.pop()
        if squeezed:
            self.add(" | ".join(squeezed))

    def end(self) -> None:
        if self.links:
            self.begin(LINKS)
            self.add("\n".join(f"{words}: {to}" for to, words in self.links.items()))

    def require_pages(self, count: int, unit: str = "pages") -> None:
        if count > MAX_PAGES:
            raise Refused(f"{self.name} has {count:,} {unit}, and the limit is {MAX_PAGES:,}.")

    def require_images(self, count: int) -> None:
        if self.wants_images and len(self.images) + count > MAX_IMAGES:
            raise Refused(
                f"{self.name} has {len(self.images) + count:,} scanned pages or images, and the "
                f"limit is {MAX_IMAGES}. Split it, or give it a text layer with OCR."
            )
