r"""Keeping the backslashes that a model forgot to escape in a JSON string.

`\sigma` is no JSON escape, so it can only be meant as written. `\frac` and `\times` begin with
real escapes, and would decode to a form feed or a tab and some letters.
"""

import re

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)", re.DOTALL)
_SURELY_LATEX = re.compile(
    r"\\(?:b(?:oxed|egin|eta|inom|ar|ig[a-z]*|mod|old[a-z]*|ullet|ot|f|ackslash|ecause)"
    r"|f(?:rac|orall|lat|box)|n(?:abla|eq|otin|mid|leq|geq)"
    r"|r(?:ho|ightarrow|angle|floor|ceil|ight(?=[)\]|\\]))"
    r"|t(?:imes|heta|frac|ilde|riangle|herefore|ext(?:bf|it|rm|tt)?(?=\{)))(?![a-zA-Z])"
)
_MAYBE_LATEX = re.compile(r"\\(?:n(?:e|eg|i|ot|u)|r(?:ight|m)|t(?:anh?|au|ext|o|op))(?![a-zA-Z])")
_WINDOWS_PATH = re.compile(r'"[A-Za-z]:\\[^\\]')


def keep_backslashes(json_text: str) -> str:
    """Escape each backslash in the text's strings that was not meant as an escape."""
    return _STRING.sub(lambda string: _mend(string[0]), json_text)


def _mend(string: str) -> str:
    if "\\" not in string:
        return string
    escapes = list(_ESCAPE.finditer(string))
    literal = {escape.start() for escape in escapes if _is_invalid(escape[0])}
    if literal and _WINDOWS_PATH.match(string):
        literal |= {escape.start() for escape in escapes if escape[0][1] in "bfnrt"}
    # One who escaped a backslash knows how to, and means the other escapes too.
    elif literal or all(escape[0] != "\\\\" for escape in escapes):
        literal |= _commands(_SURELY_LATEX, escapes)
        if literal:
            literal |= _commands(_MAYBE_LATEX, escapes)
    return _ESCAPE.sub(lambda m: "\\" + m[0] if m.start() in literal else m[0], string)


def _is_invalid(escape: str) -> bool:
    # An escaped apostrophe is sloppy JSON: nobody means the backslash.
    return len(escape) == 2 and escape[1] not in "\"'\\/bfnrt"


def _commands(command: re.Pattern[str], escapes: list[re.Match[str]]) -> set[int]:
    return {
        escape.start()
        for escape in escapes
        if command.match(escape.string, escape.start()) and not _is_indentation(escape)
    }


def _is_indentation(escape: re.Match[str]) -> bool:
    return escape[0] == "\\t" and escape.string.endswith(("\\n", "\\t"), 0, escape.start())
