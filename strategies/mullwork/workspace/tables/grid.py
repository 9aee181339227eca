"""Finding the header in rows of cells, and the rows under it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise, zip_longest

from mullwork.core.text import one_line
from mullwork.core.types.errors import Refused
from mullwork.workspace.tables.table import Location, Row, Table

Line = tuple[Location, list[str]]
_SAMPLE_ROWS = 100
_VALUE = re.compile(r"[-+$€£]?\d[\d.,:/ -]*%?|\S+@\S+\.\w+")
"""A number, a date or an address, which is no name for a column."""
_PERIOD = re.compile(r"\d{1,4}|\d{4}-\d\d(-\d\d)?")
"""Columns after the first may be named for years, months or questions."""
_NAME = re.compile(r"[^\W\d]\w{0,29}(?: \w{1,15})?")
_UNIT = re.compile(r"\D{1,10}")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports stop Excel from dropping leading zeros."""


def table_of(lines: Iterable[Line], name: str, max_rows: int) -> Table:
    tidy = ((location, _tidy(cells)) for location, cells in lines)
    filled = (line for line in tidy if line[1])
    first = list(islice(filled, _SAMPLE_ROWS))
    if not first:
        return Table()
    at = _header_index(first)
    location, header = first[at]
    if _is_data(header):
        raise Refused(
            f"{name} has no header: {location} holds {one_line(', '.join(header), 80)}. "
            "Add a first row that names the columns."
        )
    body = (line for line in chain(first[at + 1 :], filled) if line[1] != header)
    rows = list(islice(body, max_rows + 1))
    if len(rows) > max_rows:
        raise Refused(f"{name} has more than the limit of {max_rows:,} rows. Split it.")
    skipped = {"a title": first[:at]}
    if len(rows) > 1 and _is_units(rows[0][1], rows[1][1]):
        skipped["units"] = [rows.pop(0)]
    if len(rows) > 1 and _is_total(rows[-1][1]):
        skipped["a total"] = [rows.pop()]
    table = _with_names(header, rows)
    for what, own in skipped.items():
        if text := one_line(" ".join(cell for _, cells in own for cell in cells), 60):
            table.notes.append(f'{name}, {own[0][0]}: "{text}" was taken for {what}, and not read.')
    return table


def _tidy(cells: list[str]) -> list[str]:
    """Without space around a cell, or empty cells at the end."""
    cells = [cell.strip().strip("\ufeff\u200b") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return [kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell for cell in cells]


def _header_index(lines: Sequence[Line]) -> int:
    """The first row that is about as full as the table, and is no label with its value."""
    counts = [sum(map(bool, cells)) for _, cells in lines]
    if counts[0] > 1 and len(lines) <= 2:
        return 0
    # The fullest that a row gets more than once, since a single one may have a stray delimiter.
    width = max((count for count, n in Counter(counts).items() if n > 1), default=max(counts))
    if width == 1:
        width = max(counts) if counts.index(max(counts)) < len(counts) - 1 else 1
    if width == 1:
        return _under_a_title(lines)
    for at, (location, cells) in enumerate(lines):
        is_label = cells[0].endswith(":") or cells[0].startswith("#")
        if counts[at] >= width and not (is_label and len(cells) <= 2 and at + 1 < len(lines)):
            return at
        is_joined = at + 1 < len(lines) and lines[at + 1][0].number == location.number + 1
        # A data frame's first column has no name.
        is_indexed = is_joined and counts[at] + 1 == len(cells) == len(lines[at + 1][1]) == width
        is_nearly_full = is_indexed or (is_joined and counts[at] * 2 > width)
        if is_nearly_full and not (is_label or _is_data(cells)):
            return at
    return 0


def _under_a_title(lines: Sequence[Line]) -> int:
    """In a single column, only an empty line sets a title apart from the header."""
    gaps = [after[0].number - before[0].number > 1 for before, after in pairwise(lines[:6])]
    at = gaps.index(True) + 1 if True in gaps else 0
    return at if gaps[at : at + 1] == [False] and _NAME.fullmatch(lines[at][1][0]) else 0


def _is_units(cells: Sequence[str], below: Sequence[str]) -> bool:
    pairs = [pair for pair in zip_longest(cells, below, fillvalue="") if pair[0]]
    return not cells[0] and all(_UNIT.fullmatch(own) and _VALUE.fullmatch(v) for own, v in pairs)


def _is_total(cells: Sequence[str]) -> bool:
    label, *sums = filter(None, cells)
    return bool(_TOTAL.fullmatch(label) and sums and all(map(_VALUE.fullmatch, sums)))


def _is_data(cells: Sequence[str]) -> bool:
    values = [bool(_VALUE.fullmatch(cell)) for cell in cells]
    later = (
        is_value and not _PERIOD.fullmatch(c) for c, is_value in zip(cells, values, strict=True)
    )
    return values[0] or any(later)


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
