"""Reading a file of cases: one JSON object per line, each with a tool's arguments."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, NoReturn

from mullwork.core.text import one_line
from mullwork.core.types.errors import Refused
from mullwork.workspace.decoding import decode, guess_note

MAX_BYTES = 100 * 2**20
MAX_CASES = 10_000
OWN_KEYS = ("id", "expected")
_MAX_LISTED = 20
_NOT_FOR_CASES = {
    "each": "`each` cannot be compared. Write a case for each file.",
    "from_run": "`from_run` cannot be compared. Put the earlier turns in `messages`.",
}


@dataclass(frozen=True, order=True)
class Location:
    """Where a case is in its file: a line, or an index if the file is one JSON array."""

    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.unit} {self.number}"


@dataclass(frozen=True)
class Case:
    """A tool's arguments, and optionally the expected answer."""

    location: Location
    id: str
    arguments: dict[str, Any]
    expected: str | None


@dataclass(frozen=True)
class CaseFile:
    """The cases that could be read, and an error for each that could not."""

    file: str
    valid: list[Case]
    errors: dict[Location, str]
    note: str
    """Names the encoding, if it was guessed."""


def read_cases(stream: BinaryIO, file: str) -> CaseFile:
    """Bad lines are returned rather than raised, so that all of them can be named at once."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refused(f"{file} is over the limit of {MAX_BYTES >> 20} MB. Use `files` for texts.")
    text, encoding, _ = decode(data, file)
    cases, seen = CaseFile(file, [], {}, guess_note(file, encoding)), dict[str, Location]()
    for position, (location, value) in enumerate(_entries(text)):
        if position == MAX_CASES:
            raise Refused(f"{file} has more than the limit of {MAX_CASES:,} cases.")
        try:
            case = _case(location, _parsed(value) if location.unit == "line" else value)
            if seen.setdefault(case.id, location) != location:
                raise ValueError(f"The id {case.id!r} is taken by {seen[case.id]}.")
        except ValueError as error:
            cases.errors[location] = str(error)
        else:
            cases.valid.append(case)
    if not (cases.valid or cases.errors):
        raise Refused(f'{file} has no cases. A line is like {{"task": "6 x 7?", "expected": 42}}.')
    return cases


def refusal(file: str, errors: Mapping[Location, str]) -> Refused:
    """Lists each distinct error once, with the lines that have it."""
    locations: dict[str, list[str]] = {}
    for location, error in sorted(errors.items()):
        locations.setdefault(error, []).append(str(location))
    lines = [f"  {_listed(where)}: {error}" for error, where in locations.items()]
    if len(lines) > _MAX_LISTED:
        lines[_MAX_LISTED:] = [f"  and {len(lines) - _MAX_LISTED:,} more"]
    return Refused("\n".join([f"{file} cannot be compared, and nothing was run.", *lines]))


def _listed(locations: list[str]) -> str:
    rest = len(locations) - _MAX_LISTED
    return ", ".join(locations[:_MAX_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _entries(text: str) -> Iterator[tuple[Location, Any]]:
    """The items of a JSON array, or else the lines, which are still to be parsed."""
    try:
        whole = _parsed(text) if text.lstrip().startswith("[") else None
    except ValueError:
        whole = None
    if isinstance(whole, list):
        yield from ((Location(number, "case"), value) for number, value in enumerate(whole, 1))
        return
    # Not splitlines: a JSON string may hold U+2028 and its like.
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip().strip("\ufeff\x1a").removesuffix(",")
        if line and line not in ("[", "]") and not line.startswith(("#", "//", "```")):
            yield Location(number), line


def _parsed(text: str) -> Any:
    try:
        return json.loads(
            text,
            strict=False,
            object_pairs_hook=_unique,
            parse_constant=_reject_nan,
        )
    except json.JSONDecodeError as error:
        what = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"Not JSON ({what}). Write each case as an object on one line.") from None
    except RecursionError:
        raise ValueError("It nests too deeply.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"The key {one_line(key)!r} is given twice.")
        members[key] = value
    return members


def _reject_nan(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value. Use null, or put it in quotes.")


def _case(location: Location, value: Any) -> Case:
    if not isinstance(value, dict):
        raise ValueError('A case is a JSON object, such as {"task": "…", "check": {…}}.')
    for key, why in _NOT_FOR_CASES.items():
        if value.get(key):
            raise ValueError(why)
    name, expected = (_text(value.get(key)) for key in OWN_KEYS)
    ignored = (*OWN_KEYS, *_NOT_FOR_CASES, "wait")
    arguments = {key: item for key, item in value.items() if key not in ignored}
    return Case(location, name or str(location), arguments, expected or None)


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False)
