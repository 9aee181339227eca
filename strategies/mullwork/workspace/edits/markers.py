"""Finding the syntax of an edit format that would be written into a file."""

import re
from collections import Counter
from collections.abc import Iterator

from mullwork.core.types.task import File
from mullwork.workspace.edits.syntax import in_strings, is_code, is_prose

_MARKER = re.compile(
    r"""\\?(?: (?P<block>[<>+=-]{3,9}\ ?(SEARCH|REPLACE|ORIGINAL|UPDATED)\b\W*
                        | (<{3,9}|>{4,9})\ ?[A-Z]{2,}\W* | (SEARCH|REPLACE):)
             | (?P<escaped>`\\`\\`[\w+-]*)
             | (?P<conflict>(<{5,9}|>{5,9})(\ ?\w.*)?)
             | (?P<rule>={7}|-{7}) )
      | (?P<trailing>.*\S\ ?[>+]{7}\ REPLACE)
      | (?P<line>:(start|end)_line:.*)
      | (?P<envelope>\*{3}\ ((Begin|End)\ Patch|End\ of\ File|(Add|Update|Delete)\ File:).*)
      | (?P<diff>@@(\ .*)?|(---\ a|\+\+\+\ b|diff\ --git\ a)/.*|\\\ No\ newline\ at\ .*)
      | (?P<tag></?(search|replace|(old|new)_(str|string|text)|write_to_file|replace_in_file)>)""",
    re.X,
)
_CODE_MARKER = re.compile(
    r"(?P<fence>```[\w+-]*$)|(?P<sign>\+(?!\+))|(?P<number>\d+( ?[|→] |\t\S))"
    r"|(?P<wrapper></(file|content|code|diff)>$|<!\[CDATA\[$|[=-]{3,9} (?i:begin|start|end)\b)"
)
_PREFIX = re.compile(r"[-<]|\d+:")
_CONFLICT = re.compile(r"<{7} (?!SEARCH|ORIGINAL)")


def find_marker(file: File, text: str) -> str | None:
    if file.path.endswith((".diff", ".patch")):
        return None
    old = file.text.split("\n")
    known = {line.strip() for line in old} - {""}
    # A file that holds markers of some kind is about them, and may get more.
    allowed = {kind for kind, _ in _markers(old, file.path, set())}
    had = Counter(line.strip() for line in old)
    for kind, line in _markers(text.split("\n"), file.path, known):
        had[line] -= 1
        if kind not in allowed and had[line] < 0:
            return line
    return None


def _markers(lines: list[str], path: str, known: set[str]) -> Iterator[tuple[str | None, str]]:
    """Each marker and its kind, but for those that are quoted. `known`: the file's old lines."""
    prose, code = is_prose(path), is_code(path)
    quoted = in_strings(lines, path) if code else _in_fences(lines)
    padded = ["", *(line.strip() for line in lines), ""]
    example, closed = False, any(line.startswith(">" * 7) for line in lines)
    opened = {name for line in lines for name in re.findall(r"<(\w+)", line)}
    heredoc = any("<<" in line for line in lines)
    for at, raw in enumerate(lines):
        above, line, below = padded[at : at + 3]
        # A conflict whose first side is not from the file is an example of one, not an edit.
        example |= bool(prose and closed and _CONFLICT.match(line) and below not in known)
        found = _MARKER.fullmatch(line) or (_CODE_MARKER.match(raw) if code else None)
        if example or quoted[at]:
            example &= not line.startswith(">" * 7)
            if found and found.lastgroup in ("block", "line") and code and known & {above, below}:
                yield found.lastgroup, line
        elif found and found.lastgroup == "fence":
            # Between two new lines, it is more likely in a string than around the change.
            if not (above and below) or known & {above, below}:
                yield "fence", line
        elif found and not (found.lastgroup == "rule" and _is_rule(above, line, below, prose)):
            yield found.lastgroup, line
        elif (prefix := _PREFIX.match(raw)) and raw[prefix.end() :].strip() in known:
            # An old line behind a diff's sign or its number. Lists in YAML and prose look the same.
            if below[:1] == "+" or (code and not path.endswith((".yml", ".yaml"))):
                yield "sign", line
        elif (code and raw == "EOF" and not heredoc) or _closes_nothing(raw, opened):
            yield "wrapper", line


def _closes_nothing(line: str, opened: set[str]) -> bool:
    """A tag that began outside the file, as in the model's own prompt."""
    tag = re.fullmatch(r"</(\w+)>", line)
    return tag is not None and tag[1] not in opened


def _is_rule(above: str, line: str, below: str, prose: bool) -> bool:
    """Whether it underlines a title or parts a document, instead of parting old from new."""
    if prose and (line[0] == "-" or not above):
        return True
    return bool(re.fullmatch(r"[^=.]{1,60}" if prose else r"[\w ]{7}", above or below))


def _in_fences(lines: list[str]) -> list[bool]:
    inside, fenced = [], False
    for line in lines:
        inside.append(fenced)
        fenced ^= line.lstrip().startswith(("```", "~~~"))
    return inside
