"""Code fences and quotations, as models write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# Models also open a fence at the end of a sentence: "Here it is: ```python".
_OPENER = re.compile(
    r"(?:(?P<indent>[ \t]*+)|[^`\n]*[:.][ \t]*+(?=`++[\w+#-]*+\s*+\Z))"
    r"(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<language>[\w+#.-]*+)[^`]*+"
)
_INLINE = re.compile(r"(`++)([^`\n]++)\1")


@dataclass(frozen=True)
class CodeBlock:
    language: str
    """In lower case; empty if the fence names none."""
    text: str
    closed: bool
    """False if the reply ended inside the block."""
    start: int
    end: int
    """With `start`, where the block and its fences lie in the reply."""


def code_blocks(text: str) -> list[CodeBlock]:
    """The fenced blocks of a reply, in order."""
    lines = _LINE.finditer(text)
    blocks = []
    for line in lines:
        if opener := _OPENER.fullmatch(text, line.start(), line.end()):
            block = _read_block(opener, lines)
            if block.closed or block.text.strip():
                blocks.append(block)
    return blocks


def _read_block(opener: re.Match[str], lines: Iterator[re.Match[str]]) -> CodeBlock:
    fence, indent = opener["fence"], opener["indent"] or ""
    body: list[str] = []
    end, closed = opener.end(), False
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
    language = opener["language"].lower()
    return CodeBlock(language, "\n".join(body), closed, opener.start("fence"), end)


def unfence(text: str) -> str:
    """The last fenced block's text; with no fence, the text without the space around it."""
    if blocks := [block for block in code_blocks(text) if block.text.strip()]:
        return blocks[-1].text.strip("\n")
    inline = _INLINE.fullmatch(text.strip())
    return (inline[2] if inline else text).strip()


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
