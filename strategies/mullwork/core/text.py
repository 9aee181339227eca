"""Small operations on text that every layer needs."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

_SURROGATE = re.compile("[\ud800-\udfff]")
UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u1000-\u109f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u9fff"  # kana, Bopomofo and Han
    "\uac00-\ud7af"  # Korean, which joins particles to its words
    "\U00020000-\U0003ffff"  # rarer Han
)
"""The writing systems that put no space between words, as ranges for a character class."""


def fix_surrogates(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 cannot hold. Call it where text enters."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def map_strings(
    value: Any, change: Callable[[str], str], other: Callable[[Any], Any] = lambda leaf: leaf
) -> Any:
    """A copy of JSON or a record, with `change` run on its strings and `other` on the rest."""

    def walk(part: Any) -> Any:
        if isinstance(part, str):
            return change(part)
        if isinstance(part, dict):
            return {walk(key): walk(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return (list if isinstance(part, list) else tuple)(map(walk, part))
        if isinstance(part, BaseModel):
            return part.model_copy(update={name: walk(item) for name, item in vars(part).items()})
        return other(part)

    return walk(value)


def levels_of(value: object) -> Iterator[list[object]]:
    """A JSON value, then its keys and items, then theirs. It is safe at any depth."""
    level = [value]
    while level:
        yield level
        tables = (each for each in level if isinstance(each, dict))
        level = [part for each in level if isinstance(each, list | tuple | dict) for part in each]
        level += [item for table in tables for item in table.values()]


def unpasted(value: str) -> str:
    """A setting without the newline, invisible characters or quotes that pasting adds."""
    return value.strip(" \t\r\n\ufeff\u200b\xa0\"'")


def expand_user(path: str | Path) -> Path:
    # Path.expanduser raises for a user who does not exist.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def replace_folder(text: str, old: Path, new: Path) -> str:
    """With each path at or below `old` leading to `new`. A longer name is another folder."""
    return re.sub(re.escape(str(old)) + r"(?![\w.-])", lambda _: str(new), text)


def as_cell(value: object) -> str:
    """A JSON value as a table shows it: text as it is, and nothing for null."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of a long text."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 3 // 4], text[len(text) - limit // 4 :]
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters cut …]\n{tail}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
