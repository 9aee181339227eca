"""JSON Lines, or one JSON array of objects."""

import json
from collections.abc import Iterator
from typing import Any, NoReturn

from mullwork.core.text import fix_surrogates, levels_of, map_strings, one_line
from mullwork.parsing.json_values import finite
from mullwork.workspace.tables.table import Location, Row, Table, too_many_rows

_MAX_NESTING = 100


def read_json_lines(text: str, name: str, max_rows: int) -> Table:
    table = Table(is_json=True)
    for position, (location, value) in enumerate(_entries(text)):
        if position == max_rows:
            raise too_many_rows(name, max_rows)
        try:
            cells = _parsed(value) if location.unit == "line" else value
            if not isinstance(cells, dict):
                raise ValueError('A row is a JSON object, such as {"id": 1, "text": "…"}.')
            if sum(1 for _ in levels_of(cells)) > _MAX_NESTING:
                raise ValueError("It nests too deeply.")
        except ValueError as error:
            table.errors[location] = str(error)
        else:
            table.rows.append(Row(location, map_strings(cells, fix_surrogates)))
    return table


def _entries(text: str) -> Iterator[tuple[Location, Any]]:
    """The items of a JSON array, or else the lines, which are still to be parsed."""
    try:
        whole = _parsed(text) if text.lstrip().startswith("[") else None
    except ValueError:
        whole = None
    if isinstance(whole, list):
        yield from ((Location(number, "item"), value) for number, value in enumerate(whole, 1))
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
            parse_float=finite,
        )
    except json.JSONDecodeError as error:
        what = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"Not JSON ({what}). Write each row as an object on one line.") from None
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
