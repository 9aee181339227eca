"""Which row is the header. It takes evidence to pass over a row, since it may be data."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from mullwork.workspace.tables.table import Location

Line = tuple[Location, list[str]]
"""A row that is not empty."""
VALUE = re.compile(r"[-+$€£]{0,2}\d[\d.,:/ -]*%?|\S+@\S+\.\w+")
"""A number, a date or an address, which is no name for a column."""
MAX_TITLE_LINES = 15
_PERIOD = re.compile(r"\d{1,4}|\d{4}-\d\d(-\d\d)?")
"""Columns after the first may be named for years, months or questions."""
_WORD = re.compile(r"[^\W\d]\w{0,29}")
_SENTENCE = re.compile(r"(?:\S+ ){4,}\S*\w{4}[.!]", re.DOTALL)


def header_index(lines: Sequence[Line]) -> int:
    rows = [cells for _, cells in lines]
    counts = [sum(map(bool, cells)) for cells in rows]
    gaps = [False, *(b[0].number - a[0].number > 1 for a, b in pairwise(lines))]
    places = list(range(min(len(lines) - 1, MAX_TITLE_LINES + 1)))
    if max(counts) == 1:  # Only a "#" or a gap sets a title apart from a single column's name.
        at = next((at for at in places if not rows[at][-1].startswith("# ")), 0)
        is_titled = gaps[1:3] == [True, False] and " " in rows[0][-1]
        return at or int(is_titled and bool(_WORD.fullmatch(rows[1][-1])))
    width = max(median_high(counts), median_high(counts[len(counts) // 2 :]))
    places = [at for at in places if counts[at] >= width or not rows[at][0].endswith(":")]
    for at in places:
        # Names over values show a header, if only a gap or narrower lines come before it.
        is_apart = gaps[at] or all(count < counts[at] for count in counts[:at])
        if is_apart and counts[at] > 1 and heads(rows[at:], rows[:at]):
            return at
    for at in places:
        # So does a gap under a block of short lines, such as an account's number and balance.
        is_wider = any(gaps[: at + 1]) and counts[at] >= 2 * max(counts[:at])
        if is_wider and not is_data(rows[at]):
            return at
    for at in places:
        is_indexed = not rows[at][0] and len(rows[at]) == len(rows[at + 1]) and not gaps[at + 1]
        is_narrow = counts[at] == 1 or (counts[at] < width and gaps[at + 1])
        if is_indexed or not is_narrow:
            return at
    return 0


def heads(rows: Sequence[Sequence[str]], above: Sequence[Sequence[str]] = ()) -> bool:
    """Whether the first row has a name where the next rows have values, and those above none."""

    def has_value(row: Sequence[str], at: int) -> bool:
        return at < len(row) and bool(VALUE.fullmatch(row[at]))

    header, below = rows[0], [row for row in rows[1:4] if row != rows[0]]
    if is_data(header) or not below:
        return False
    return any(
        all(has_value(row, at) for row in below)
        and not any(has_value(row, at) for row in (header, *above))
        for at, name in enumerate(header)
        if name
    )


def is_data(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if VALUE.fullmatch(cell)]
    is_prose = any(_SENTENCE.fullmatch(cell) for cell in cells[:2] if len(cell) < 2_000)
    return is_prose or cells[0] in values or not all(map(_PERIOD.fullmatch, values))
