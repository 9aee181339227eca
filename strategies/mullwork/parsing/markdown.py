"""Code fences and quotations, as models write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# Models also open a fence at the end of a sentence: "Here it is: ```python".
_FENCE = re.compile(
    r"(?P<prefix>[ \t]*+|[^`\n]*[:.][ \t]*+(?=`++[\w+#-]*+\s*+\Z))"
    r"(?P<marker>`{3,}+|~{3,}+)(?P<info>[^`]*+)"
)
_LANGUAGE = re.compile(r"[ \t]*+([\w+#.-]*+).*", re.DOTALL)
_INLINE = re.compile(r"(`++)([^`\n]++)\1")
HIDDEN = "\x1a"
_QUOTED = re.compile(
    r"""  \"{3}(?:[^"]|"(?!"")){0,20000}+\"{3} | '{3}(?:[^']|'(?!'')){0,20000}+'{3}
        | (?<!`)(`{1,3}+)[^`\n]++\1
        | (?:(?<=[=:,][ ])|(?<=[(]))`[^`]{1,20000}+`(?!`)
        | (?<![\d\\])"(?:[^"\\\n]|\\.)*+"
        | (?:(?<![\w\\])|(?<=\b[rbf]))'(?:[^'\\\n]|\\.)*+'(?!\w)
        | “[^“”\n]*+” | ‘[^‘’\n]*+’ | «[^«»\n]*+»
        | ^[ ]{0,3}>[ ][^\n]*+""",
    re.VERBOSE | re.MULTILINE,
)


class Fence(NamedTuple):
    """A line that may open or close a code block."""

    prefix: str
    """The indentation, or the sentence that leads up to the marker."""
    marker: str
    info: str


@dataclass(frozen=True)
class CodeBlock:
    """A fenced block of a reply."""

    language: str
    """In lower case; empty if the fence names none."""
    text: str
    closed: bool
    """False if the reply ended inside the block."""
    start: int
    end: int
    """With `start`, where the block and its fences lie in the reply."""


def parse_fence(line: str) -> Fence | None:
    return Fence(*found.groups()) if (found := _FENCE.fullmatch(line)) else None


def code_blocks(text: str) -> list[CodeBlock]:
    """The fenced blocks of a reply, in order."""
    lines = _LINE.finditer(text)
    blocks = []
    for line in lines:
        if opener := parse_fence(line[0]):
            block = _read_block(opener, line.span(), lines)
            if block.closed or block.text.strip():
                blocks.append(block)
    return blocks


def _read_block(opener: Fence, span: tuple[int, int], lines: Iterator[re.Match[str]]) -> CodeBlock:
    fence, indent = opener.marker, "" if opener.prefix.strip() else opener.prefix
    body: list[str] = []
    (start, end), closed = span, False
    for match in lines:
        line, end = match[0].rstrip("\r\n").removeprefix(indent), match.end()
        before = line.rstrip().rstrip(fence[0])
        # A deeply indented fence belongs to the code, as in a docstring.
        is_fence = len(line.rstrip()) - len(before) >= len(fence)
        closed = is_fence and (before.endswith(("}", "]")) or before in ("", " ", "  ", "   "))
        if closed:
            body += [before] if before.strip() else []
            break
        body.append(line)
    if not closed and body and body[-1].strip() == fence:
        closed = bool(body.pop())
    language = _LANGUAGE.sub(r"\1", opener.info).lower()
    return CodeBlock(language, "\n".join(body), closed, start + len(opener.prefix), end)


def unfence(text: str) -> str:
    """The last fenced block's text; with no fence, the text without the space around it."""
    if blocks := [block for block in code_blocks(text) if block.text.strip()]:
        return blocks[-1].text.strip("\n")
    inline = _INLINE.fullmatch(text.strip())
    return (inline[2] if inline else text).strip()


def hide_quoted(text: str) -> str:
    """The text with HIDDEN for each character in code, in quotes or in a block quote."""
    parts, position = [], 0
    for block in code_blocks(text):
        if block.closed:
            fenced = text[block.start : block.end].rstrip("\r\n")
            parts += [_hide(text[position : block.start]), HIDDEN * len(fenced)]
            position = block.start + len(fenced)
    return "".join([*parts, _hide(text[position:])])


def _hide(prose: str) -> str:
    return _QUOTED.sub(lambda quote: HIDDEN * len(quote[0]), prose)
