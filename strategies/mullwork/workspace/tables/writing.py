"""A batch's result as a table: CSV, xlsx or JSONL."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from mullwork.core.text import as_cell, fix_surrogates
from mullwork.core.types.errors import Refused
from mullwork.parsing import unfence
from mullwork.parsing.json_values import finite

Records = list[dict[str, Any]]
"""Rows that all have the same columns, in the same order."""
MAX_FIELDS = 200
"""Answers with more distinct fields than this are keyed by their data, and stay whole."""
_MAX_XLSX_CHARS = 32_767
_AFTER_A_SEPARATOR = re.compile(r'(?<=[;\t\r\n])(?="*(?:=|[-+@]\S{0,99}[(|!]))')
"""Where Excel begins a new cell if it expects semicolons, as it does in much of Europe."""
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?%?")


def records_of(items: Sequence[Mapping[str, Any]]) -> Records:
    """From `data.items`: the input's columns, the answer's fields, the verdict and the detail."""
    items = sorted(items, key=lambda item: item.get("index", 0))
    inputs = [item.get("row", {"file": item["file"]}) for item in items]
    answers = [_fields(as_cell(item["answer"])) for item in items]
    if len(_columns(answers)) > MAX_FIELDS:
        answers = [{"answer": item["answer"]} for item in items]
    # With `dispatch` off, the route is the answer.
    routed = any(item.get("route") not in (None, item["answer"]) for item in items)
    own = ["route"] * routed + ["verdict", "detail"]
    taken = set(own)
    given = {name: _free(name, "input", taken) for name in _columns(inputs)}
    fields = {name: _free(name, "answer", taken) for name in _columns(answers) or ["answer"]}
    return [
        {column: row.get(name) for name, column in given.items()}
        | {column: answer.get(name) for name, column in fields.items()}
        | {name: item.get(name) for name in own}
        for item, row, answer in zip(items, inputs, answers, strict=True)
    ]


def _fields(answer: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        value = json.loads(unfence(answer), parse_constant=finite, parse_float=finite)
        if isinstance(value, dict):
            return value
    return {"answer": answer} if answer else {}


def _columns(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _free(name: str, prefix: str, taken: set[str]) -> str:
    while name in taken:
        name = f"{prefix}.{name}"
    taken.add(name)
    return name


def as_csv(records: Records) -> bytes:
    stream = io.StringIO()
    rows = [list(records[0]), *(record.values() for record in records)]
    csv.writer(stream).writerows([_inert(as_cell(value)) for value in row] for row in rows)
    return fix_surrogates(stream.getvalue()).encode()


def _inert(text: str) -> str:
    """CSV has no types, so only an apostrophe keeps a spreadsheet from running a cell."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" * is_formula + _AFTER_A_SEPARATOR.sub("'", text)


def as_jsonl(records: Records) -> bytes:
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return fix_surrogates("".join(lines)).encode()


def as_xlsx(records: Records) -> bytes:
    from xlsxwriter import Workbook

    stream, columns = io.BytesIO(), list(records[0])
    with Workbook(stream, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for row, values in enumerate([columns, *(record.values() for record in records)]):
            for column, value in enumerate(values):
                text = fix_surrogates(as_cell(value))
                if len(text) > _MAX_XLSX_CHARS:
                    raise Refused(
                        f"Row {row} has {len(text):,} characters under {columns[column]!r}, and a "
                        f"cell of xlsx holds {_MAX_XLSX_CHARS:,}. Export to CSV or JSONL."
                    )
                # Excel keeps 15 digits of a number.
                if type(value) is float or (type(value) is int and abs(value) < 10**15):
                    sheet.write_number(row, column, value)
                elif text:
                    sheet.write_string(row, column, text, None if row else bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(records), len(columns) - 1)
        sheet.autofit(400)
    return stream.getvalue()
