"""Reading a file of cases: a JSON object a line, each with a tool's arguments."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, NoReturn

from mullwork.core.text import one_line
from mullwork.core.types.errors import Refused
from mullwork.workspace.decoding import decode

MOST_BYTES = 100 * 2**20
MOST_CASES = 10_000
OWN_KEYS = ("id", "expected")
_MOST_NAMED = 20
_NOT_FOR_CASES = {
    "each": "`each` cannot be compared. Write a case for each file.",
    "from_run": "`from_run` cannot be compared. Put the earlier turns in `messages`.",
}


@dataclass(frozen=True, order=True)
class Place:
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.unit} {self.number}"


@dataclass(frozen=True)
class Case:
    place: Place
    id: str
    arguments: dict[str, Any]
    expected: str | None


@dataclass(frozen=True)
class Cases:
    file: str
    sound: list[Case]
    faults: dict[Place, str]


def read_cases(stream: BinaryIO, file: str) -> Cases:
    """Bad lines are returned rather than raised, so that all of them can be named at once."""
    data = stream.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise Refused(f"{file} is over the limit of {MOST_BYTES >> 20} MB. Use `files` for texts.")
    cases, taken = Cases(file, [], {}), dict[str, Place]()
    for position, (place, value) in enumerate(_entries(decode(data, file).text)):
        if position == MOST_CASES:
            raise Refused(f"{file} has more than the limit of {MOST_CASES:,} cases.")
        try:
            case = _case(place, _parsed(value) if isinstance(value, _Line) else value)
            if taken.setdefault(case.id, place) != place:
                raise ValueError(f"The id {case.id!r} is taken by {taken[case.id]}.")
        except ValueError as error:
            cases.faults[place] = str(error)
        else:
            cases.sound.append(case)
    if not (cases.sound or cases.faults):
        raise Refused(f'{file} has no cases. A line is like {{"task": "6 x 7?", "expected": 42}}.')
    return cases


def refusal(file: str, faults: Mapping[Place, str]) -> Refused:
    """Names the bad lines, and says each fault once."""
    places: dict[str, list[str]] = {}
    for place, fault in sorted(faults.items()):
        places.setdefault(fault, []).append(str(place))
    lines = [f"  {_some(where)}: {fault}" for fault, where in places.items()]
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"  and {len(lines) - _MOST_NAMED:,} more"]
    return Refused("\n".join([f"{file} cannot be compared, and nothing was run.", *lines]))


def _some(places: list[str]) -> str:
    rest = len(places) - _MOST_NAMED
    return ", ".join(places[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


class _Line(str):
    """Text that is still to be parsed."""


def _entries(text: str) -> Iterator[tuple[Place, Any]]:
    try:
        whole = _parsed(text) if text.lstrip().startswith("[") else None
    except ValueError:
        whole = None
    if isinstance(whole, list):
        yield from ((Place(number, "case"), value) for number, value in enumerate(whole, 1))
        return
    # Not splitlines: a JSON string may hold U+2028 and its like.
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip().strip("\ufeff\x1a").removesuffix(",")
        if line and line not in ("[", "]") and not line.startswith(("#", "//", "```")):
            yield Place(number), _Line(line)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_unique, parse_constant=_no_number)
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


def _no_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value. Use null, or put it in quotes.")


def _case(place: Place, value: Any) -> Case:
    if not isinstance(value, dict):
        raise ValueError('A case is a JSON object, such as {"task": "…", "check": {…}}.')
    for key, why in _NOT_FOR_CASES.items():
        if value.get(key):
            raise ValueError(why)
    name, expected = (_text(value.get(key)) for key in OWN_KEYS)
    ignored = (*OWN_KEYS, *_NOT_FOR_CASES, "wait")
    arguments = {key: item for key, item in value.items() if key not in ignored}
    return Case(place, name or str(place), arguments, expected or None)


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False)
