"""Reading a table of cases, each with a tool's arguments and what answer is right."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from mullwork.core.text import as_cell
from mullwork.core.types.errors import Refused
from mullwork.workspace.tables import Location, Row, listed, read_table
from mullwork_server.calls.common_arguments import COMMON_ARGUMENTS
from mullwork_server.compare.expected import Expected, is_about_the_answer

MAX_BYTES = 100 * 2**20
MAX_CASES = 10_000
_NOT_FOR_CASES = {
    "each": "`each` cannot be compared. Write a case for each file.",
    "from_run": "`from_run` cannot be compared. Put the earlier turns in `messages`.",
}
_TEXTS = ("task", "system", "model")


@dataclass(frozen=True)
class Case:
    """A tool's arguments, and what answer is right."""

    location: Location
    id: str
    arguments: dict[str, Any]
    """With any extra columns."""
    expected: Expected
    row: dict[str, Any] = field(default_factory=dict)
    """What the task is about, if all cases share one task."""


@dataclass(frozen=True)
class CaseFile:
    """The cases that could be read, and an error for each that could not."""

    file: str
    valid: list[Case]
    errors: dict[Location, str]
    notes: list[str]


def read_cases(
    stream: BinaryIO, file: str, shared: Mapping[str, Any] = {}, sheet: str = ""
) -> CaseFile:
    """`shared` is what a case has unless it says otherwise. With a `task`, a case is a row."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refused(f"{file} is over the limit of {MAX_BYTES >> 20} MB. Use `files` for texts.")
    table = read_table(data, file, sheet, MAX_CASES)
    cases, seen = CaseFile(file, [], table.errors, table.notes), dict[str, Location]()
    for row in (row for row in table.rows if row.location not in table.errors):
        try:
            case = _case(row if table.is_json else _typed(row, "task" in shared), shared)
            if seen.setdefault(case.id, row.location) != row.location:
                raise ValueError(f"The id {case.id!r} is taken by {seen[case.id]}.")
        except ValueError as error:
            cases.errors[row.location] = str(error)
        else:
            cases.valid.append(case)
    if not (cases.valid or cases.errors):
        raise Refused(f'{file} has no cases. A line is like {{"task": "6 x 7?", "expected": 42}}.')
    return cases


def refusal(file: str, errors: Mapping[Location, str]) -> Refused:
    return Refused(f"{file} cannot be compared, and nothing was run.\n{listed(errors)}")


def _typed(row: Row, is_data: bool) -> Row:
    """A spreadsheet's header may have capitals, its cells hold JSON, and an empty one is absent."""
    cells = {}
    for given, cell in row.cells.items():
        kind, dot, rest = given.partition(".")
        name = kind.lower() + dot + rest
        if name == "id" or is_about_the_answer(name):
            cells[name] = cell
        elif is_data:
            cells[given] = cell
        elif cell:
            name = name if name in COMMON_ARGUMENTS else given
            cells[name] = cell if name in _TEXTS else _json_or_text(cell)
    return Row(row.location, cells)


def _json_or_text(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell) if cell.startswith(("[", "{")) else cell
    return cell


def _case(row: Row, shared: Mapping[str, Any]) -> Case:
    given = row.cells
    cells = dict(shared) | {k: v for k, v in given.items() if v != "" and is_about_the_answer(k)}
    own = _without(given, ["id"])
    name = as_cell(given.get("id")).strip() or str(row.location)
    if "task" in shared:
        return Case(row.location, name, _without(shared, ["wait"]), Expected.read(cells), own)
    for key, why in _NOT_FOR_CASES.items():
        if own.get(key):
            raise ValueError(why)
    arguments = _without(dict(shared) | own, [*_NOT_FOR_CASES, "wait"])
    return Case(row.location, name, arguments, Expected.read(cells))


def _without(cells: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {k: v for k, v in cells.items() if k not in keys and not is_about_the_answer(k)}
