"""Excel: each visible sheet, with its cells much as they are displayed."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from mullwork.core.types.errors import Refused
from mullwork.workspace.documents.document import UNCALCULATED, Document, Sheet
from mullwork.workspace.documents.package import opened

MAX_CELLS = 1_000_000
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].')
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹])|\"\s*([A-Z]{3})\s*\"")
_FIXED = re.compile(r"[#,]*0+(?:\.(0+))?")
_CODE = re.compile(r"0[0 -]*0")


def read(document: Document, data: bytes) -> None:
    for number, sheet in enumerate(sheets_of(data, document.name, as_displayed=True), 1):
        document.begin(f"sheet {number}: {sheet.name}")
        for row in sheet.rows:
            document.add_row(row)
        if any(UNCALCULATED in row for row in sheet.rows):
            document.unread.append(f"formulas in {document.name} that were never calculated")


def sheets_of(data: bytes, name: str, as_displayed: bool) -> list[Sheet]:
    """A workbook gives either its formulas or their values, so one with formulas is read twice."""
    sheets: dict[str, list[list[str]]] = {}
    formulas = set()
    for title, cell in _cells(data, name, data_only=False):
        rows = sheets.setdefault(title, [])
        rows += [[] for _ in range(cell.row - len(rows))]
        row = rows[cell.row - 1]
        row += [""] * (cell.column - len(row))
        if cell.data_type == "f":
            formulas.add((title, cell.row, cell.column))
        row[cell.column - 1] = UNCALCULATED if cell.data_type == "f" else _shown(cell, as_displayed)
    for title, cell in _cells(data, name, data_only=True) if formulas else ():
        if (title, cell.row, cell.column) in formulas:
            sheets[title][cell.row - 1][cell.column - 1] = _shown(cell, as_displayed)
    return [Sheet(*sheet) for sheet in sheets.items()]


def _cells(data: bytes, name: str, data_only: bool) -> Iterator[tuple[str, Any]]:
    """Those that hold something. A formula whose value is empty text has the type "str"."""
    book = load_workbook(opened(data, name), read_only=True, data_only=data_only, keep_links=False)
    count = 0
    for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
        sheet.reset_dimensions()  # Many programs state a wrong size.
        for row in sheet.iter_rows():
            held = [cell for cell in row if cell.value is not None or cell.data_type == "str"]
            count += held[-1].column if held else 0
            if count > MAX_CELLS:
                raise Refused(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
            yield from ((sheet.title, cell) for cell in held)


def _shown(cell: Any, as_displayed: bool) -> str:
    """Dates are ISO 8601. Only `as_displayed` rounds a number and adds its currency."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return "" if value is None else unescape(str(value))
    style = (cell.number_format or "").split(";")[0]
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    bare, code = _LITERAL.sub("", style), re.sub(r'[\\"]', "", style)
    text = f"{number:f}"
    if _CODE.fullmatch(code) and text.isdigit() and len(text) <= code.count("0"):
        digits = iter(text.zfill(code.count("0")))
        return "".join(next(digits) if mark == "0" else mark for mark in code)
    if is_percent := "%" in bare:
        number = (number * 100).normalize()
        text = f"{number:f}"
    if fixed := _FIXED.fullmatch(re.sub(r"[$€£¥₹%() -]", "", bare)):
        with localcontext(rounding=ROUND_HALF_UP):
            rounded = f"{number:.{len(fixed[1] or '')}f}"
        text = rounded if as_displayed else max(text, rounded, key=len)
    currency = as_displayed and _CURRENCY.search(style)
    return f"{text} {currency[currency.lastindex or 0]}" if currency else text + "%" * is_percent
