"""From rows of cells to a table with named columns."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain, islice, zip_longest

from mullwork.core.text import one_line
from mullwork.core.types.errors import Refused
from mullwork.parsing.numbers import numbers_in
from mullwork.workspace.tables.header import VALUE, Line, header_index, heads, is_data
from mullwork.workspace.tables.table import Location, Row, Table, too_many_rows

_SAMPLE_ROWS = 100
_UNIT = re.compile(r"\D{1,10}")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports stop Excel from dropping leading zeros."""


def table_of(lines: Iterable[Line], name: str, max_rows: int) -> Table:
    """The header's empty cells count, so a column need not have a name."""
    widths: dict[Location, int] = {}

    def tidied(line: Line) -> Line:
        widths[line[0]] = len(line[1])
        return line[0], _tidy(line[1])

    filled = (line for line in map(tidied, lines) if line[1])
    first = list(islice(filled, _SAMPLE_ROWS))
    if not first:
        return Table()
    at = header_index(first)
    location, header = first[at]
    shown = one_line(", ".join(header), 80)
    if is_data(header):
        raise Refused(
            f"{name} has no header: {location} holds {shown}. "
            "Add a first row that names the columns."
        )
    body = (each for each in chain(first[at + 1 :], filled) if each[1] != header or not header[1:])
    rows = list(islice(body, max_rows + 1))
    if len(rows) > max_rows:
        raise too_many_rows(name, max_rows)
    skipped = {f"a title of {at} line{'s' * (at > 1)}": first[:at]}
    if len(rows) > 1 and _is_units(rows[0][1], rows[1][1]):
        skipped["units"] = [rows.pop(0)]
    if len(rows) > 2 and _is_total(rows):
        skipped["a total"] = [rows.pop()]
    table = _with_names(header + [""] * (widths[location] - len(header)), rows)
    for what, own in skipped.items():
        if text := one_line(" ".join(cell for _, cells in own for cell in cells), 60):
            table.notes.append(f'{name}, {own[0][0]}: "{text}" was taken for {what}, and not read.')
    if not heads([header, *(cells for _, cells in rows[:3])]):
        table.notes.append(f'{name}, {location}: "{shown}" was taken for the header.')
    return table


def _tidy(cells: list[str]) -> list[str]:
    """Without empty cells at the end, or space around a cell. Several lines keep their indent."""
    cells = [cell.strip("\ufeff\u200b") for cell in cells]
    cells = [cell.rstrip() if "\n" in cell.strip() else cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return [kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell for cell in cells]


def _is_units(cells: Sequence[str], below: Sequence[str]) -> bool:
    pairs = [pair for pair in zip_longest(cells, below, fillvalue="") if pair[0]]
    is_sparse = not cells[0] and bool(below[0])
    return is_sparse and all(_UNIT.fullmatch(own) and VALUE.fullmatch(v) for own, v in pairs)


def _is_total(rows: Sequence[Line]) -> bool:
    """Whether the last row is one label, and numbers of which one is the sum of its column."""
    *above, last = (cells for _, cells in rows)
    labels = [cell for cell in last if cell and not VALUE.fullmatch(cell)]
    if len(labels) != 1 or not re.search(r"(?i)total|\bsum|gesamt|合計|итого", labels[0]):
        return False
    return any(
        _amount(cell) == sum(_amount(cells[at]) for cells in above if at < len(cells))
        for at, cell in enumerate(last)
        if VALUE.fullmatch(cell)
    )


def _amount(cell: str) -> Decimal:
    return next(numbers_in(cell), Decimal(0))


def _with_names(header: list[str], rows: Sequence[Line]) -> Table:
    used = {at for _, cells in rows for at, cell in enumerate(cells) if cell}
    columns: dict[str, int] = {}
    for at, given in enumerate(header):
        name = " ".join(given.split()) or f"column {at + 1}"
        if given or at in used:
            columns[f"{name} (column {at + 1})" if name in columns else name] = at
    table = Table()
    for location, cells in rows:
        if len(cells) > len(header):
            table.errors[location] = (
                f"It has more cells than the header's {len(header)}. Name every column, and put a "
                "cell that holds the delimiter in quotes."
            )
        else:
            cells += [""] * (len(header) - len(cells))
            table.rows.append(Row(location, {name: cells[at] for name, at in columns.items()}))
    return table
