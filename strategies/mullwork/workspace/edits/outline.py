"""The lines that give a file its shape, in any language."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from mullwork.workspace.edits.syntax import indent_of, is_comment, is_prose

_FUNCTION = re.compile(
    r"""(\w+(\(\w+\))?\ ){0,3}(def|defp|fn|fun|func|function|sub)\b[ *]
      | (?!(if|elif|else|for|foreach|while|with|switch|match|try|catch|except)\b)
        (?!.*\b(class|record)\ )\w[^()]*\([^()]*\)[^()]*\{$
      | \w[\w<>\[\]*&:, ]*\ [*&]*[\w:]+\([^()]*\)$""",
    re.X,
)
_KEY = re.compile(r"(func \([^)]*\))?.+?(?=\s*([=({]|:\s|:$|$))")


@dataclass
class Entry:
    """A line of a file's outline. A function is one entry, so its body is free to change."""

    line: str
    key: str
    """What names it: the line without its value or parameters."""
    comment: bool
    body: list[str] = field(default_factory=list)

    @property
    def is_section(self) -> bool:
        """Whether it is a function, or a heading in a document."""
        return bool(self.body) or (self.line.startswith("##") and not self.comment)

    @property
    def name(self) -> str:
        return "".join(re.findall(r"\w+", self.key)[-1:])


def outline(lines: Iterable[str], path: str) -> list[Entry]:
    entries: list[Entry] = []
    prose = is_prose(path)
    function_depth: int | None = None
    for raw in lines:
        line, depth = raw.strip(), len(indent_of(raw).expandtabs(4))
        if not re.search(r"\w", line):
            continue
        if function_depth is not None and (depth > function_depth or line[0] == ")"):
            entries[-1].body.append(line)
            continue
        short = " ".join(line[:200].split())
        key = _KEY.match(short)
        entries.append(Entry(line, key[0] if key else short, not prose and is_comment(line)))
        function_depth = depth if not prose and _FUNCTION.match(short) else None
    return entries
