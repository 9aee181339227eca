"""Telling the markup that a reply uses from the markup that it only shows."""

import re

from mullwork.parsing.fences import code_blocks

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
