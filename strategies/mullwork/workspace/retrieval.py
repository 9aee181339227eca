"""Finding the passages of some files that bear on a question, by SQLite's BM25."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import anyio.to_thread

from mullwork.core.text import UNSPACED
from mullwork.core.types.task import File

PASSAGE_LENGTH = 1_000
_MAX_TERMS = 200
_UNSPACED = re.compile(f"[{UNSPACED}]+")


@dataclass(frozen=True)
class Passage:
    """Consecutive lines of a file."""

    path: str
    first_line: int
    last_line: int
    text: str
    section: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}, {self.section or f'lines {self.first_line}-{self.last_line}'}"


def share_read(files: Sequence[File], passages: Sequence[Passage]) -> str:
    """For `detail`: how much of the files these passages are. Empty if they are all of them."""
    whole = [passage for file in files for passage in split(file)]
    images = sum(len(file.images) for file in files)
    if len(passages) == len(whole) and not images:
        return ""
    share = sum(len(each.text) for each in passages) / (sum(len(each.text) for each in whole) or 1)
    percent = "under 1%" if share < 0.01 else f"{int(share * 100)}%"
    return (
        f"read {len(passages):,} of {len(whole):,} passages ({percent} of the text)"
        f"{f' and none of {images:,} images' if images else ''}; "
        'self_correct with strategy "map_reduce" reads it all'
    )


async def retrieve(files: Sequence[File], question: str, limit: int) -> list[Passage]:
    """The best passages first. If none shares a word with the question, the opening ones."""
    return await anyio.to_thread.run_sync(_rank, files, question, limit)


def _rank(files: Sequence[File], question: str, limit: int) -> list[Passage]:
    passages = [passage for file in files for passage in split(file)]
    terms = list(dict.fromkeys(re.findall(r"[^\W_]+", _spaced(question).lower())))[:_MAX_TERMS]
    query = " OR ".join(f'"{term}"' for term in terms) or '""'
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize='porter unicode61')")
        index.executemany(
            "INSERT INTO passages (rowid, text) VALUES (?, ?)",
            ((row, _spaced(f"{each.path} {each.text}")) for row, each in enumerate(passages)),
        )
        rows = index.execute(
            "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY rank, rowid LIMIT ?",
            (query, limit),
        )
        return [passages[row] for (row,) in rows] or passages[:limit]


def _spaced(text: str) -> str:
    """Write scripts that have no spaces as overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return " ".join(["", *(run[0][at : at + 2] for at in range(len(run[0]))), ""])

    return _UNSPACED.sub(pairs, text)


def split(file: File) -> Iterator[Passage]:
    """Passages end with a section, else at a blank line, and within a line only if it is long."""
    starts = {section.line for section in file.sections}
    held: list[str] = []
    first = last = size = 0

    def passage() -> Passage:
        return Passage(file.path, first, last, "\n".join(held), file.section_at(first))

    for number, line in enumerate(file.text.removesuffix("\n").split("\n"), 1):
        if number in starts:
            yield from [passage()] if held else ()
            held, size = [], 0
            continue
        for at in range(0, max(1, len(line)), PASSAGE_LENGTH):
            piece = line[at : at + PASSAGE_LENGTH]
            if not held and not piece.strip():
                continue
            first, last = first if held else number, number
            held.append(piece)
            size += len(piece) + 1
            if size >= PASSAGE_LENGTH or (not piece.strip() and size >= PASSAGE_LENGTH // 2):
                yield passage()
                held, size = [], 0
    if held:
        yield passage()
