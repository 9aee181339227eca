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

    @property
    def place(self) -> str:
        return f"{self.path}, lines {self.first_line}-{self.last_line}"


async def retrieve(files: Sequence[File], question: str, limit: int) -> list[Passage]:
    """The best passages first. If none shares a word with the question, the opening ones."""
    return await anyio.to_thread.run_sync(_rank, files, question, limit)


def _rank(files: Sequence[File], question: str, limit: int) -> list[Passage]:
    passages = [passage for file in files for passage in _split(file)]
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


def _split(file: File) -> Iterator[Passage]:
    """Passages end at a blank line where they can, and within a line only if it is very long."""
    held: list[str] = []
    first = size = number = 0
    for number, line in enumerate(file.text.removesuffix("\n").split("\n"), 1):
        for at in range(0, max(1, len(line)), PASSAGE_LENGTH):
            piece = line[at : at + PASSAGE_LENGTH]
            if not held and not piece.strip():
                continue
            first = first if held else number
            held.append(piece)
            size += len(piece) + 1
            if size >= PASSAGE_LENGTH or (not piece.strip() and size >= PASSAGE_LENGTH // 2):
                yield Passage(file.path, first, number, "\n".join(held))
                held, size = [], 0
    if held:
        yield Passage(file.path, first, number, "\n".join(held))
