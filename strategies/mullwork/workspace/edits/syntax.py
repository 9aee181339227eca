"""What can be told about a file's lines without a parser for its language."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_CODE = re.compile(
    r"""\.(pyi?|[cm]?[jt]sx?|go|rs|[ch](pp)?|cc|cs|java|kts?|scala|swift|dart|rb|php|pl|lua|r|exs?
        |zig|(ba|z)?sh|ps1|sql|s?css|less|json[c5]?|toml|ya?ml|ini|cfg|conf|tf|gradle|proto|mk)$
      | (^|/)(GNU)?makefile$ | (^|/)dockerfile$""",
    re.I | re.X,
)
_PROSE = re.compile(r"\.(mdx?|markdown|rst|txt|adoc)(\.\w+)?$|(^|/)readme$", re.I)
_COMMENT = re.compile(
    r"""\#(?![\[!]|(include|define|undef|if|ifn?def|else|elif|endif|pragma)\b|.*\{$)
      | // | /\* | \*(\s|/|$) | <!-- | \{(/\*|\#|-|\{/\*|\{!) | \(\* | <%\#
      | (--+|;+|%+|!|::|\.\.|(?i:rem))\s | ['"]\s[^'"]*$""",
    re.X,
)
_STRING_START = re.compile(
    r"""(?P<quotes>"{3}|'{3}) | (?P<raw>\br\#+") | ^\s*(?P<comment>/\*)
      | <<[<~-]?\ ?['"]?(?P<heredoc>[A-Z]{2}\w*+)['"]?(?=\s*$|\s[>|]|[.,)])""",
    re.X,
)
_FUNCTION = re.compile(
    r"""(\w+(\(\w+\))?\ ){0,3}(def|defp|fn|fun|func|function|sub)\b[ *]
      | (?!(if|elif|else|for|foreach|while|with|switch|match|try|catch|except)\b)
        (?!.*\b(class|record)\ )\w[^()]*\([^()]*\)[^()]*\{$
      | \w[\w<>\[\]*&:, ]*\ [*&]*[\w:]+\([^()]*\)$""",
    re.X,
)
_KEY = re.compile(r"(func \([^)]*\))?.+?(?=\s*([=({]|:\s|:$|$))")


def is_code(path: str) -> bool:
    """A file of unknown type is neither code nor prose."""
    return bool(_CODE.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and not is_code(path)


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line.strip()[:200]))


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def in_strings(lines: Sequence[str], path: str) -> list[bool]:
    """Whether each line, and then the end of the text, is in a multi-line string or comment."""
    backticks = bool(re.search(r"\.(go|[cm]?[jt]sx?)$", path))
    inside, closer = [], ""
    for line in lines:
        inside.append(bool(closer))
        if closer:
            closer = "" if line.replace("\\`", "").count(closer) % 2 else closer
        elif line.lstrip().startswith(("#", "//")):
            continue
        elif found := _STRING_START.search(line):
            closer = found["quotes"] or found["heredoc"] or ('"#' if found["raw"] else "*/")
            closer = "" if line.count(closer, found.end()) % 2 else closer
        elif backticks and line.count("`") % 2:
            closer = "`"
    return [*inside, bool(closer)]


@dataclass
class OutlineEntry:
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


def outline(lines: Iterable[str], path: str) -> list[OutlineEntry]:
    entries: list[OutlineEntry] = []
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
        entries.append(OutlineEntry(line, key[0] if key else short, not prose and is_comment(line)))
        function_depth = depth if not prose and _FUNCTION.match(short) else None
    return entries
