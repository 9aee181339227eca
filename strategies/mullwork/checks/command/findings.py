"""A linter's or a type checker's findings: read from its output, and listed for the model."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mullwork.core.text import one_line

MAX_LISTING_CHARS = 12_000
_MAX_LINE_CHARS = 1_000
_MAX_MESSAGE_CHARS = 400
_MAX_NOTES = 5
_MAX_FILES_NAMED = 10

_PATH = r"(?P<path>(?:[A-Za-z]:)?(?:(?! at )[^:\n])+?\.[A-Za-z]\w*)"
_SEVERITY = r"(?:fatal )?(?:error|warning|note|information)\b"
_SHAPES = [
    re.compile(shape)
    for shape in (
        # `a.py:3:5: …`. Test scripts and logs print `a.py:3: …` too, so that needs a severity.
        rf"(?!\s){_PATH}:(?P<line>\d+)(?:(?::\d+)+:? |: (?={_SEVERITY}))(?:- )?(?P<message>\S.*)",
        # `a.ts(3,5): error …`
        rf"(?!\s){_PATH}\((?P<line>\d+),\d+\): (?P<message>{_SEVERITY}.*)",
        # Indented under the file's name: `a.py:3:5 - error …`, or only `3:5  error …`.
        rf" ++(?:{_PATH}:)?(?P<line>\d+):\d+ +(?:- )?(?P<message>{_SEVERITY}.*)",
    )
]
_ARROW = re.compile(rf" *--> {_PATH}:(?P<line>\d+):\d+")
"""The place, on the line after the message."""
_WRAPPED = re.compile(r"^\S+:\d+: error: .*(?:\n(?!\S+:\d+:)\S.*){1,9}(?=\n {4})", re.M)
"""`mypy --pretty` breaks a message at a place that depends on the width of its line number."""
_ASIDE = re.compile(r"(?:note|help|information)\b")
_NOTE = re.compile(r"(?: +(?:= |\|[ |^_-]*+)?+|(?=help: ))(?P<note>[A-Za-z\"'`](?!.*https?://).*)")
_WARNING_COUNT = re.compile(r"\d+ errors?, \d+ warnings?")
_QUOTED = re.compile(r"(?<!\w)([\"'`]).+?\1(?!\w)")

_STOPPED_BY = re.compile(
    r"""(?:error:?[ ])?(?:
        (?:E999|E902|E0001|F00\d\d|invalid-syntax|SyntaxError|[Ss]yntax[ ]error|Parsing[ ]error)\b
        | .*\[syntax\]$
        | TS1\d+:.*(?i:expected|unterminated|invalid[ ]character|no[ ]corresponding)
        | too[ ]many[ ]errors$
    )
    | fatal[ ]error
    | error\[E\d+\]  # rustc stops before its later passes, which include the lints.
    """,
    re.X,
)
"""A finding that hides the others in its file, or all of them."""
_STOPPED = re.compile(
    r"""^(?:
        Found[ ].*\(errors[ ]prevented[ ]further[ ]checking\)
        | vet:[ ]  # A package does not compile.
        | \[output[ ]left[ ]out\]
        | Traceback[ ]\(most | panic:[ ] | thread[ ].*[ ]panicked[ ]at[ ] | [ \t]+at[ ].*:\d+\)?$
    )""",
    re.X | re.M,
)
_RUST_ERROR = re.compile(r"^error: .*\n *--> .*\.rs:.*(?:\n.+)*", re.M)
_RUST_LINT = re.compile(r"`-[DF] |#!?\[(?:deny|forbid)\(")


class Finding(NamedTuple):
    path: str
    line: int
    message: str
    notes: tuple[str, ...] = ()
    """What the tool adds in explanation. Some say it only once, so it identifies nothing."""


def read_findings(output: str) -> list[Finding]:
    """Empty if there are none, or if the tool stopped early, so that a count would mislead."""
    output = output.replace("\N{NO-BREAK SPACE}", " ")  # Pyright indents with these.
    output = "\n".join(line[:_MAX_LINE_CHARS] for line in output.splitlines())
    findings = _parse(_WRAPPED.sub(lambda found: found[0].replace("\n", " "), output))
    if _stopped_early(output, findings):
        return []
    # A compiler's warnings are not why the tests that ran after it failed.
    only_warnings = all(each.message.startswith("warning") for each in findings)
    return [] if only_warnings and not _WARNING_COUNT.search(output) else findings


def _parse(output: str) -> list[Finding]:
    findings: list[Finding] = []
    heading, explaining = "", False
    for text in output.split("\n"):
        finding, note = _finding_in(text, heading), ""
        if finding and not _ASIDE.match(finding.message):
            findings.append(finding)
            explaining = True
        elif finding:
            note = finding.message
        elif found := _NOTE.fullmatch(text):
            note = found["note"]
        elif not text:
            explaining = False
        if note and explaining and len((last := findings[-1]).notes) < _MAX_NOTES:
            findings[-1] = last._replace(notes=(*last.notes, one_line(note, _MAX_MESSAGE_CHARS)))
        if text[:1].strip():
            heading = text
    return findings


def _finding_in(text: str, heading: str) -> Finding | None:
    """`heading` is the last line that was not indented. It gives the part that `text` lacks."""
    if found := _ARROW.fullmatch(text):
        path, message = found["path"], heading
    elif found := next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None):
        path, message = found["path"] or heading, found["message"]
    else:
        return None
    # Columns are padded to fit the other findings, which must not make this one look new.
    return Finding(path.removeprefix("./"), int(found["line"]), " ".join(message.split()))


def _stopped_early(output: str, findings: Sequence[Finding]) -> bool:
    if _STOPPED.search(output) or any(_STOPPED_BY.match(each.message) for each in findings):
        return True
    # rustc's syntax errors have no code. They come first, and a first lint says what denied it.
    first = _RUST_ERROR.search(output)
    return bool(first and not _RUST_LINT.search(first[0]))


def listing(findings: Sequence[Finding]) -> str:
    """The findings as text for the model, in the fullest form that fits."""
    by_file = defaultdict[str, list[Finding]](list)
    for finding in findings:
        by_file[finding.path].append(finding)
    for form in (_with_notes, _plain, _by_pattern):
        rows = [row for path, found in by_file.items() for row in _rows(path, found, form)]
        if sum(len(row.text) + 1 for row in rows) <= MAX_LISTING_CHARS:
            return "\n".join(row.text for row in rows)
    return _cut(rows, Counter(finding.path for finding in findings))


class _Row(NamedTuple):
    text: str
    path: str
    findings: int


_Form = Callable[[Finding], tuple[str, str]]
"""Gives a finding's place and its text. The findings with the same text share a row."""


def _rows(path: str, findings: Sequence[Finding], form: _Form) -> Iterator[_Row]:
    places = defaultdict[str, list[str]](list)
    for place, text in map(form, sorted(findings, key=lambda finding: finding.line)):
        places[text].append(place)
    yield _Row(path, path, 0)
    for text, every in places.items():
        # A row of any length might be too long to show at all.
        for some in (every[start : start + 50] for start in range(0, len(every), 50)):
            yield _Row(f"  {', '.join(dict.fromkeys(some))}: {text}", path, len(some))


def _plain(finding: Finding) -> tuple[str, str]:
    message = finding.message.removeprefix("error: ").removeprefix("error ")
    return str(finding.line), one_line(message, _MAX_MESSAGE_CHARS)


def _with_notes(finding: Finding) -> tuple[str, str]:
    place, text = _plain(finding)
    return place, "\n    ".join((text, *finding.notes))


def _by_pattern(finding: Finding) -> tuple[str, str]:
    """Messages that differ only in the names that they quote share a row."""
    place, text = _plain(finding)
    names = " ".join(one_line(found[0], 60) for found in _QUOTED.finditer(text))
    return f"{place} {names}".strip(), _QUOTED.sub("_", text)


def _cut(rows: Sequence[_Row], left: Counter[str]) -> str:
    """The first rows, and how many findings of each file they leave out."""
    shown, room = [], MAX_LISTING_CHARS - 1_000
    for row in rows:
        if (room := room - len(row.text) - 1) < 0:
            break
        shown.append(row.text)
        left[row.path] -= row.findings
    files = [f"{count:,} in {one_line(path[-70:])}" for path, count in (+left).most_common()]
    more = f", in {len(files):,} files" if len(files) > _MAX_FILES_NAMED else ""
    ending = f"Left out: {left.total():,} more findings{more}"
    return "\n".join([*shown, f"{ending} ({', '.join(files[:_MAX_FILES_NAMED])})."])
